//! Traces a product with its epilogue, after folding the stages of its chain into a few operands.

use backend::Role;
use base::{DType, Type, shape};
use ir::{Func, Graph, Id, Prim, Retraced, Val};

use super::chain::{Chain, Stage};

/// The operands that a chain's stages reduce to. The scale and the bias are at least float32.
#[derive(Default)]
pub struct Operands {
    start: Option<Val>,
    pub scale: Option<Val>,
    pub bias: Option<Val>,
    /// The residual has the product's shape, and is multiplied by `weight`.
    residual: Option<Val>,
    weight: Option<Val>,
    bounds: Option<[Val; 2]>,
}

fn number(value: f32) -> Val {
    Val::full(value, DType::F32, &[1])
}

fn unbounded() -> [Val; 2] {
    [f32::NEG_INFINITY, f32::INFINITY].map(number)
}

impl Chain<'_> {
    /// Folds the stages into operands. A stage is left out if `value` gives `None` for its operand.
    pub fn operands(&self, value: impl Fn(Id) -> Option<Val>) -> Operands {
        let (graph, requantizes) = (self.graph, self.epilogue().requantize);
        let (mut all, mut views) = (Operands::default(), Vec::new());
        let vector = |id| value(id).map(|operand| operand.flatten().widen());
        for &stage in &self.stages {
            match stage {
                Stage::View(id) => views.push(id),
                Stage::Start(id) => all.start = vector(id),
                Stage::Affine(func, id) => {
                    vector(id).into_iter().for_each(|it| all.apply(func, it))
                }
                Stage::Residual(id) => {
                    let (array, factor) = dequantized(graph, id).filter(|_| requantizes).unzip();
                    all.weight = factor.and_then(vector);
                    let undo_views =
                        |array| views.iter().rfold(array, |x, &view| undo(graph, view, x));
                    all.residual = value(array.unwrap_or(id)).map(undo_views);
                }
                Stage::Clamp([low, high]) if requantizes => {
                    all.bounds =
                        Some(all.bounds.unwrap_or_else(unbounded).map(|it| it.clip(low, high)));
                }
                Stage::Clamp(_) | Stage::ToFloat | Stage::Round => {}
            }
        }
        all
    }

    /// The axis of the product's weights along which its channels lie.
    pub fn weights_axis(&self, weights: Val) -> usize {
        if self.product().prim == Prim::Matmul { weights.rank() - 1 } else { 0 }
    }

    pub fn scaled(&self, weights: Val, scale: Val) -> Val {
        weights.widen() * scale.along(self.weights_axis(weights), weights.rank())
    }

    /// Traces the product with its epilogue, and returns the value of the chain's last node.
    pub fn trace(&self, values: &Retraced) -> Val {
        let (graph, product, epilogue) = (self.graph, self.product(), self.epilogue());
        // Trailing views often belong to the next layer, so the kernel does not take their labels.
        let last = self.nodes.iter().rposition(|&id| !graph[id].prim.is_view()).unwrap_or(0);
        ir::set_labels(graph.labels(&self.nodes[..=last]));
        let (dtype, all) = (graph[self.end()].ty.dtype, self.operands(|id| Some(values.get(id))));

        let mut inputs = values.of(&product.inputs);
        if let (Some(scale), false) = (all.scale, epilogue.requantize) {
            inputs[1] = self.scaled(inputs[1], scale).cast(dtype);
        }
        let by_channel = |vector: Option<Val>, neutral: f32, dtype: DType| {
            let channels = product.ty.shape[product.ty.shape.len() - 1];
            let vector = vector.unwrap_or_else(|| number(neutral)).cast(dtype);
            // Packing the broadcast makes it a copy that is prepared once, with the weights.
            if vector.count() == channels {
                vector
            } else {
                vector.broadcast_to(&[channels]).packed()
            }
        };
        let float = if epilogue.requantize { DType::F32 } else { dtype };
        inputs.extend(epilogue.roles().filter_map(|role| match role {
            Role::Start => Some(by_channel(all.start, 0.0, DType::I32)),
            Role::Scale => Some(by_channel(all.scale, 1.0, float)),
            Role::Bias => Some(by_channel(all.bias, 0.0, float)),
            Role::Limits => {
                let [low, high] = all.bounds.unwrap_or_else(unbounded);
                Some(Val::concat(&[low, high, all.weight.unwrap_or_else(|| number(1.0))], 0))
            }
            Role::Residual if epilogue.requantize => all.residual,
            Role::Residual => all.residual.map(|residual| residual.cast(dtype)),
        }));
        let ty = Type::new(dtype, &product.ty.shape);
        let result = Val::emit(epilogue.after(product.prim.clone()), &inputs, ty);

        ir::set_labels(graph[self.end()].labels.clone());
        self.stages.iter().fold(result, |x, stage| match *stage {
            Stage::View(id) => match &graph[id].prim {
                Prim::Permute(axes) => x.permute(axes),
                _ => x.reshape(&graph[id].ty.shape),
            },
            _ => x,
        })
    }
}

impl Operands {
    fn apply(&mut self, func: Func, operand: Val) {
        let times = |value: Option<Val>| Some(value.map_or(operand, |value| value * operand));
        match func {
            Func::Mul => {
                (self.scale, self.bias) = (times(self.scale), self.bias.map(|bias| bias * operand));
                self.weight = self.residual.and_then(|_| times(self.weight));
                // An infinite bound times zero would be NaN.
                let scaled = |bound: Val| operand.select(bound * operand, 0);
                self.bounds =
                    self.bounds.map(|it| it.map(scaled)).map(|[a, b]| [a.minimum(b), a.maximum(b)]);
            }
            Func::Sub => self.bias = Some(self.bias.map_or(-operand, |bias| bias - operand)),
            _ => self.bias = Some(self.bias.map_or(operand, |bias| bias + operand)),
        }
    }
}

/// If the node is an 8-bit array cast to float and times one number, returns the array and the
/// number.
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

/// Applies the inverse of a view: takes an array of the view's shape to the shape of its input.
fn undo(graph: &Graph, view: Id, x: Val) -> Val {
    match &graph[view].prim {
        Prim::Permute(axes) => x.permute(&shape::inverse(axes)),
        _ => x.reshape(&graph[graph[view].inputs[0]].ty.shape),
    }
}
