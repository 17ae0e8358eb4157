//! Moves what follows an integer convolution into it: scales and biases, a residual, a clamp, and
//! the rounding back to 8 bits.

use backend::{Backend, Site};
use base::{DType, Result, Type, shape};
use ir::{Func, Graph, Id, Prim, Replayed, Val};
use rustc_hash::FxHashMap;

use super::epilogue::LONGEST_CHAIN;

#[derive(Clone, Copy)]
enum Step {
    /// A permutation or a reshape.
    View(Id),
    /// An addition, subtraction or multiplication, by one value for each channel or for all.
    Affine(Func, Id),
    Residual(Id),
    Clamp([f64; 2]),
    Round,
}

/// The nodes that only serve to finish one product.
#[derive(Clone)]
struct Chain {
    product: Id,
    end: Id,
    /// From the product to the end.
    nodes: Vec<Id>,
    /// The end's axis that is the product's last, while there is one.
    channel_axis: Option<usize>,
    steps: Vec<Step>,
}

pub fn absorb(graph: Graph, backend: &dyn Backend) -> Result<Graph> {
    let absorbs = |&id: &Id| {
        let (prim, ty) = (&graph[id].prim, &graph[id].ty);
        matches!(prim, Prim::IntegerConv(..))
            && backend.absorbs(&Site { prim, ty, weighted: false })
    };
    let products: Vec<_> = (0..graph.nodes.len()).filter(absorbs).collect();
    if products.is_empty() {
        return Ok(graph);
    }
    let (users, is_output) = (graph.users(), graph.output_flags());
    let (mut chains, mut claimed) = (FxHashMap::default(), vec![false; graph.nodes.len()]);
    for product in products {
        let channel_axis = Some(graph[product].ty.shape.len() - 1);
        let mut chain =
            Chain { product, end: product, nodes: vec![product], channel_axis, steps: Vec::new() };
        let mut longest = None;
        while let [next] = users[chain.end][..]
            && !is_output[chain.end]
            && !claimed[next]
            && chain.nodes.len() < LONGEST_CHAIN
            && chain.extend(&graph, next).is_some()
        {
            claimed[next] = true;
            // Kernels round only on the way to an integer.
            match graph[next].ty.dtype {
                DType::I32 => {}
                DType::F32 if chain.has(|step| matches!(step, Step::Round)) => {}
                _ => longest = Some(chain.clone()),
            }
        }
        chains.extend(longest.map(|chain| (chain.end, chain)));
    }
    let record = |id, values: &Replayed| chains.get(&id).map(|it| it.record(&graph, values));
    graph.rewrite(record).map(Graph::pruned)
}

impl Chain {
    fn has(&self, kind: impl Fn(&Step) -> bool) -> bool {
        self.steps.iter().any(kind)
    }

    /// Takes in the only user of the end, if it fits.
    fn extend(&mut self, graph: &Graph, next: Id) -> Option<()> {
        let (node, end) = (&graph[next], &graph[self.end].ty);
        let leads = node.inputs[0] == self.end;
        let other = node.inputs.iter().copied().find(|&input| input != self.end);
        let clamped = self.has(|step| matches!(step, Step::Clamp(_)));
        let added = self.has(|step| matches!(step, Step::Residual(_)));
        let step = match (&node.prim, end.dtype, node.ty.dtype) {
            (Prim::Permute(axes), ..) => {
                self.channel_axis = axes.iter().position(|&axis| Some(axis) == self.channel_axis);
                Some(Step::View(next))
            }
            (Prim::Reshape, ..) => {
                let stays = node.ty.shape.last() == end.shape.last()
                    && self.channel_axis.map(|axis| axis + 1) == Some(end.shape.len());
                self.channel_axis = stays.then(|| node.ty.shape.len() - 1);
                Some(Step::View(next))
            }
            (Prim::Cast, DType::I32, DType::F32) => None,
            (Prim::Cast, DType::F32, to @ (DType::I8 | DType::U8)) => {
                let [.., Step::Clamp([low, high]), Step::Round] = self.steps[..] else {
                    return None;
                };
                let least = if to == DType::I8 { -128.0 } else { 0.0 };
                (least <= low && high <= least + 255.0).then_some(None)?
            }
            (Prim::Map(func), DType::F32, _)
                if node.ty.shape == end.shape && !self.has(|step| matches!(step, Step::Round)) =>
            {
                let operand = other.map(|other| &graph[other].ty);
                let by_channel = operand.is_some_and(|ty| self.is_per_channel(ty, end));
                Some(match func {
                    Func::Relu => Step::Clamp([0.0, f64::INFINITY]),
                    Func::Clip if leads => {
                        let [low, high] = [1, 2].map(|bound| graph[node.inputs[bound]].constant());
                        (low? <= high?).then_some(Step::Clamp([low?, high?]))?
                    }
                    Func::RoundHalfEven => Step::Round,
                    Func::Mul if operand?.count() == 1 => Step::Affine(*func, other?),
                    _ if clamped => return None,
                    Func::Mul if by_channel && !added => Step::Affine(*func, other?),
                    Func::Add if by_channel => Step::Affine(*func, other?),
                    Func::Sub if by_channel && leads => Step::Affine(*func, other?),
                    Func::Add if !added && operand?.shape == end.shape => Step::Residual(other?),
                    _ => return None,
                })
            }
            _ => return None,
        };
        self.steps.extend(step);
        self.end = next;
        self.nodes.push(next);
        Some(())
    }

    /// Whether an operand, broadcast against the end, varies along the channels alone.
    fn is_per_channel(&self, operand: &Type, end: &Type) -> bool {
        let mut axes = (end.shape.len() - operand.shape.len()..).zip(&operand.shape);
        axes.all(|(axis, &size)| size == 1 || Some(axis) == self.channel_axis)
    }

    fn record(&self, graph: &Graph, values: &Replayed) -> Val {
        ir::set_labels(graph.labels(&self.nodes));
        let number = |value: f32| Val::full(value, DType::F32, &[1]);
        let (mut scale, mut bias, mut weight) = (number(1.0), number(0.0), number(1.0));
        let (mut bounds, mut residual, mut views) = (None::<[Val; 2]>, None, Vec::new());
        let open = || [f32::NEG_INFINITY, f32::INFINITY].map(number);
        for &step in &self.steps {
            match step {
                Step::View(id) => views.push(id),
                Step::Affine(Func::Mul, factor) => {
                    let factor = values.get(factor).flatten();
                    (scale, bias) = (scale * factor, bias * factor);
                    weight = if residual.is_some() { weight * factor } else { weight };
                    // An infinite bound times zero is no number.
                    let scaled = |bound: Val| factor.select(bound * factor, 0);
                    bounds = bounds.map(|bounds| bounds.map(scaled));
                    bounds = bounds.map(|[a, b]| [a.minimum(b), a.maximum(b)]);
                }
                Step::Affine(func, term) => bias = func.apply(&[bias, values.get(term).flatten()]),
                Step::Residual(id) => {
                    let (array, factor) = dequantized(graph, id).unzip();
                    weight = factor.map_or(weight, |factor| values.get(factor).flatten());
                    let array = values.get(array.unwrap_or(id));
                    residual = Some(views.iter().rfold(array, |x, &view| undo(graph, view, x)));
                }
                Step::Clamp([low, high]) => {
                    bounds = Some(bounds.unwrap_or_else(open).map(|bound| bound.clip(low, high)));
                }
                Step::Round => {}
            }
        }
        let (product, dtype) = (&graph[self.product], graph[self.end].ty.dtype);
        let channels = &product.ty.shape[product.ty.shape.len() - 1..];
        let [low, high] = bounds.unwrap_or_else(open);
        let mut inputs = values.of(&product.inputs);
        inputs.extend([scale, bias].map(|vector| vector.broadcast_to(channels).packed()));
        inputs.extend([Val::concat(&[low, high, weight], 0)].into_iter().chain(residual));
        let result = Val::emit(product.prim.clone(), &inputs, Type::new(dtype, &product.ty.shape));
        views.into_iter().fold(result, |x, view| {
            Val::emit(graph[view].prim.clone(), &[x], Type::new(dtype, &graph[view].ty.shape))
        })
    }
}

/// If the node is an 8-bit array as floats, times one number: that array and that number.
fn dequantized(graph: &Graph, id: Id) -> Option<(Id, Id)> {
    let (Prim::Map(Func::Mul), &[floats, factor]) = (&graph[id].prim, &graph[id].inputs[..]) else {
        return None;
    };
    let array = *graph[floats].inputs.first().filter(|_| graph[floats].prim == Prim::Cast)?;
    let fits = matches!(graph[array].ty.dtype, DType::I8 | DType::U8)
        && graph[array].ty.shape == graph[id].ty.shape
        && graph[factor].ty.count() == 1;
    fits.then_some((array, factor))
}

/// Takes an array of a view's shape to that of the view's input.
fn undo(graph: &Graph, view: Id, x: Val) -> Val {
    match &graph[view].prim {
        Prim::Permute(axes) => x.permute(&shape::inverse(axes)),
        _ => x.reshape(&graph[graph[view].inputs[0]].ty.shape),
    }
}
