//! Moves what follows a convolution or a matrix product into it: a bias, a residual, a clamp and,
//! when the weights are fixed, a scale for each channel. That folds BatchNorm away in inference.
//!
//! Float16 has too little range for some scales, and only the weights' values can tell. So each such
//! fold comes with a check, and a product that fails it keeps its scale apart, in float32.

use backend::{Backend, Site};
use base::shape::{self, Axes};
use base::{Class, DType, Result, Scalar};
use ir::{Epilogue, Func, Graph, Id, Prim, Replayed, Val};
use rustc_hash::FxHashMap;

use super::{lower, weights};

/// The most nodes that one product takes in. Looking for them is quadratic in this.
pub(super) const LONGEST_CHAIN: usize = 64;

/// The pointwise nodes that only serve to finish one product.
#[derive(Clone)]
struct Chain {
    product: Id,
    end: Id,
    /// From the product to the end.
    nodes: Vec<Id>,
    /// Takes the product's axes to those of the end.
    permutation: Axes,
    /// Additions, subtractions and multiplications by one value for each channel.
    affine: Vec<(Func, Id)>,
    /// With the permutation that takes it to the product's axes.
    residual: Option<(Id, Axes)>,
    clamp: Option<[f64; 2]>,
}

/// The float16 products whose weights have taken in a scale.
pub struct Folds {
    pub products: Vec<Id>,
    /// It has the graph's inputs, and gives a boolean for each product: whether the fold is faithful.
    pub check: Graph,
}

/// The products that are `unscaled` take in no scale.
pub fn absorb(
    graph: Graph, is_weight: &[bool], unscaled: &[Id], backend: &dyn Backend,
) -> Result<(Graph, Option<Folds>)> {
    let is_product = |id: &Id| {
        graph[*id].ty.dtype.is_float()
            && matches!(graph[*id].prim, Prim::Conv(..) | Prim::Matmul(_))
    };
    let products: Vec<_> = (0..graph.nodes.len()).filter(is_product).collect();
    if products.is_empty() {
        return Ok((graph, None));
    }
    let (users, is_output) = (graph.users(), graph.output_flags());
    let mut stable = weights::stable_nodes(&graph, is_weight);
    stable.iter_mut().for_each(|stable| *stable &= !is_weight.is_empty());

    let reused = lower::reused_factors(&graph, is_weight);

    let mut claimed = vec![false; graph.nodes.len()];
    let mut chains = FxHashMap::default();
    for product in products {
        let (ty, weighted) = (&graph[product].ty, reused[graph[product].inputs[1]]);
        let permutation = shape::identity(ty.shape.len());
        let mut chain = Chain {
            product,
            end: product,
            nodes: vec![product],
            permutation,
            affine: Vec::new(),
            residual: None,
            clamp: None,
        };
        let takes_scale = stable[graph[product].inputs[1]] && !unscaled.contains(&product);
        let is_foldable = |scale: Id| takes_scale && stable[scale];
        let mut longest = None;
        while let [next] = users[chain.end][..]
            && !is_output[chain.end]
            && !claimed[next]
            && chain.nodes.len() < LONGEST_CHAIN
            && chain.extend(&graph, next, is_foldable).is_some()
        {
            let prim = chain.prim(&graph);
            if !chain.epilogue().is_empty() && !backend.absorbs(&Site { prim: &prim, ty, weighted })
            {
                break;
            }
            claimed[next] = true;
            if graph[next].ty.dtype == ty.dtype && !chain.epilogue().is_empty() {
                longest = Some(chain.clone());
            }
        }
        chains.extend(longest.map(|chain| (chain.end, chain)));
    }
    if chains.is_empty() {
        return Ok((graph, None));
    }
    let record = |id, values: &Replayed| chains.get(&id).map(|it| it.record(&graph, values));
    Ok((graph.rewrite(record)?.pruned(), Folds::of(&graph, chains.values(), &stable)?))
}

impl Folds {
    fn of<'a>(
        graph: &Graph, chains: impl Iterator<Item = &'a Chain>, stable: &[bool],
    ) -> Result<Option<Self>> {
        let is_at_risk = |chain: &&Chain| {
            graph[chain.product].ty.dtype == DType::F16
                && chain.affine.iter().any(|(func, _)| *func == Func::Mul)
        };
        let mut chains: Vec<_> = chains.filter(is_at_risk).collect();
        if chains.is_empty() {
            return Ok(None);
        }
        chains.sort_unstable_by_key(|chain| chain.product);
        let check = ir::record(|| {
            let fixed: Vec<_> = (0..graph.nodes.len()).filter(|&id| stable[id]).collect();
            let values = graph.replay(graph.declare(&graph.inputs), &fixed, |_, _| None)?;
            let values: FxHashMap<_, _> = fixed.into_iter().zip(values).collect();
            let verdict = |chain: &&Chain| chain.is_faithful(graph, |id| values.get(&id).copied());
            Ok(vec![Val::concat(&chains.iter().map(verdict).collect::<Vec<_>>(), 0)])
        })?;
        Ok(Some(Self { products: chains.iter().map(|chain| chain.product).collect(), check }))
    }
}

impl Chain {
    /// Takes in the only user of the end, if it fits.
    fn extend(&mut self, graph: &Graph, next: Id, is_foldable: impl Fn(Id) -> bool) -> Option<()> {
        let (node, product) = (&graph[next], &graph[self.product]);
        let constant = |id: Id| graph[id].constant().filter(|value| !value.is_nan());
        let leads = node.inputs[0] == self.end;
        let other = node.inputs.iter().copied().find(|&input| input != self.end);
        let open = self.residual.is_none() && self.clamp.is_none();
        match &node.prim {
            Prim::Permute(axes) => self.permutation = shape::permuted(&self.permutation, axes),
            Prim::Cast if product.ty.dtype.is_half() && node.ty.dtype.class() == Class::F32 => {}
            Prim::Map(_) if node.ty.shape != graph[self.end].ty.shape => return None,
            Prim::Map(Func::Relu) => self.narrow([0.0, f64::INFINITY])?,
            Prim::Map(Func::Max) => self.narrow([constant(other?)?, f64::INFINITY])?,
            Prim::Map(Func::Min) => self.narrow([f64::NEG_INFINITY, constant(other?)?])?,
            Prim::Map(Func::Clip) if leads => {
                self.narrow([constant(node.inputs[1])?, constant(node.inputs[2])?])?
            }
            Prim::Map(func) if open && self.is_per_channel(&graph[other?].ty.shape) => {
                let fits = *func == Func::Add
                    || (*func == Func::Sub && leads)
                    || (*func == Func::Mul && is_foldable(other?));
                self.affine.push(fits.then_some((*func, other?))?);
            }
            Prim::Map(Func::Add) if open && graph[other?].ty.shape == node.ty.shape => {
                self.residual = Some((other?, shape::inverse(&self.permutation)));
            }
            _ => return None,
        }
        self.end = next;
        self.nodes.push(next);
        Some(())
    }

    fn narrow(&mut self, [low, high]: [f64; 2]) -> Option<()> {
        let so_far = self.clamp.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        self.clamp = Some((low <= high).then(|| so_far.map(|bound| bound.clamp(low, high)))?);
        Some(())
    }

    /// Whether a shape, broadcast against the end, varies along the product's last axis alone.
    fn is_per_channel(&self, shape: &[usize]) -> bool {
        let rank = self.permutation.len();
        let axes = self.permutation[rank - shape.len()..].iter().zip(shape);
        axes.into_iter().all(|(&axis, &size)| size == 1 || axis == rank - 1)
    }

    fn epilogue(&self) -> Epilogue {
        Epilogue {
            bias: !self.affine.is_empty(),
            residual: self.residual.is_some(),
            clamp: self.clamp.map(|bounds| bounds.map(Scalar::Float)),
        }
    }

    fn prim(&self, graph: &Graph) -> Prim {
        match &graph[self.product].prim {
            Prim::Conv(conv, _, format) => Prim::Conv(conv.clone(), self.epilogue(), *format),
            _ => Prim::Matmul(self.epilogue()),
        }
    }

    /// The scale and the bias of each channel, in at least float32. An operand without a `value` is
    /// left out.
    fn scale_and_bias(&self, graph: &Graph, value: impl Fn(Id) -> Option<Val>) -> [Option<Val>; 2] {
        let channels = graph[self.product].ty.shape[self.permutation.len() - 1];
        let (mut scale, mut bias) = (None::<Val>, None::<Val>);
        for (func, operand) in self.affine.iter().filter_map(|&(it, id)| Some((it, value(id)?))) {
            let operand = operand.flatten().broadcast_to(&[channels]).widen();
            match func {
                Func::Mul => {
                    scale = Some(scale.map_or(operand, |scale| scale * operand));
                    bias = bias.map(|bias| bias * operand);
                }
                Func::Sub => bias = Some(bias.map_or(-operand, |bias| bias - operand)),
                _ => bias = Some(bias.map_or(operand, |bias| bias + operand)),
            }
        }
        [scale, bias]
    }

    /// The axis of the product's weights along which its channels lie.
    fn channel_axis(&self, graph: &Graph, weights: Val) -> usize {
        if matches!(graph[self.product].prim, Prim::Conv(..)) { 0 } else { weights.rank() - 1 }
    }

    fn scaled(&self, graph: &Graph, weights: Val, scale: Val) -> Val {
        weights.widen() * scale.along(self.channel_axis(graph, weights), weights.rank())
    }

    /// Whether float16 holds the bias, and the scaled weights of each input and each output channel to
    /// within its usual rounding.
    fn is_faithful(&self, graph: &Graph, value: impl Fn(Id) -> Option<Val>) -> Val {
        const PRECISION: f64 = 1.0 / 1024.0;
        let weights = value(graph[self.product].inputs[1]).expect("scaled weights are fixed");
        let [scale, bias] = self.scale_and_bias(graph, value);
        let exact = self.scaled(graph, weights, scale.expect("a scale is fixed too"));
        // The squares of what float16 has lost could vanish in float32.
        let [exact, rounded] = [exact, exact.cast(DType::F16)].map(|it| it.cast(DType::F64));
        let excess = (rounded - exact).square() - (exact * PRECISION).square();
        let (outputs, rank) = (self.channel_axis(graph, weights), weights.rank());
        let inputs = if outputs == 0 { rank - 1 } else { rank - 2 };
        let [by_output, by_input] = [outputs, inputs].map(|kept| {
            let others: Axes = (0..rank).filter(|&axis| axis != kept).collect();
            excess.sum(&others).less_equal(0).all()
        });
        let fits = |bias: Val| bias.cast(DType::F16).abs().less(f64::INFINITY).all();
        bias.map(fits).into_iter().fold(by_output * by_input, Val::minimum).reshape(&[1])
    }

    fn record(&self, graph: &Graph, values: &Replayed) -> Val {
        // A last permutation is often the next layer's, which the kernel does not compute.
        let last = self.nodes.iter().rposition(|&id| !graph[id].prim.is_view()).unwrap_or(0);
        ir::set_labels(graph.labels(&self.nodes[..=last]));
        let product = &graph[self.product];
        let (dtype, channels) = (product.ty.dtype, product.ty.shape[self.permutation.len() - 1]);
        let [scale, bias] = self.scale_and_bias(graph, |id| Some(values.get(id)));

        let mut inputs = values.of(&product.inputs);
        if let Some(scale) = scale {
            inputs[1] = self.scaled(graph, inputs[1], scale).cast(dtype);
        }
        if self.epilogue().bias {
            inputs.push(bias.unwrap_or_else(|| Val::zeros(dtype, &[channels])).cast(dtype));
        }
        inputs.extend(
            self.residual.iter().map(|(id, axes)| values.get(*id).permute(axes).cast(dtype)),
        );
        let result = Val::emit(self.prim(graph), &inputs, product.ty.clone());
        ir::set_labels(graph[self.end].labels.clone());
        result.permute(&self.permutation)
    }
}
