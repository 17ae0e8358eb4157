//! Attention as one operation, whatever its scale, masks and dropout.
//!
//! Its operands have the shape `[batch, heads, positions, features]`. Its results have the heads after the
//! positions, which is how the next layer wants them. The *sides* are further operands, such as masks,
//! which broadcast to the scores and get no gradient.

use std::sync::Arc;

use base::{DType, Result, Type};

use super::Composite;
use crate::verify::broadcasts;
use crate::{Graph, Prim, Val, differentiate, trace};

/// Swaps the heads and the positions.
pub const SWAP_HEADS: [usize; 4] = [0, 2, 1, 3];

/// A function of scalars, from the product of a query and a key, and from an element of each side.
/// It gives the input of the softmax, the factor on its output, and the derivative of that input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scoring(Arc<Graph>);

impl Scoring {
    /// Adds the derivative to a graph that has the first two results. `None` unless all is pointwise.
    pub fn new(graph: &Graph) -> Result<Option<Self>> {
        let wanted: Vec<_> = (0..graph.inputs.len()).map(|input| input == 0).collect();
        let joint = differentiate(graph, &graph.outputs[..1], &wanted)?;
        let whole = trace(|| {
            let mut known = graph.declare(&graph.inputs);
            known.push((joint.heads[0], Val::constant(1, DType::F32)));
            let results = [&graph.outputs[..], &joint.graph.outputs].concat();
            joint.graph.retrace(known, &results, |_, _| None)
        })?;
        let mut whole = whole.without_gradient_rules();
        whole.relabel(&|_| Default::default());
        let is_scalar =
            |prim: &Prim| prim.is_pointwise() || matches!(prim, Prim::Input | Prim::Number(_));
        Ok(whole.nodes.iter().all(|node| is_scalar(&node.prim)).then(|| Self(whole.into())))
    }

    /// The position of the first side among the operands of attention, or of its gradient.
    pub fn first_side(is_gradient: bool) -> usize {
        if is_gradient { 7 } else { 3 }
    }

    pub fn graph(&self) -> &Graph {
        &self.0
    }

    /// The three results for whole arrays.
    fn apply(&self, products: Val, sides: &[Val]) -> [Val; 3] {
        let (mut inputs, mut values) = ([&[products], sides].concat().into_iter(), Vec::new());
        for node in &self.0.nodes {
            let arguments: Vec<Val> = node.inputs.iter().map(|&input| values[input]).collect();
            values.push(match node.prim {
                Prim::Map(func) => func.apply(&arguments),
                Prim::Cast => arguments[0].cast(node.ty.dtype),
                Prim::Number(number) => Val::number(number, node.ty.dtype),
                _ => inputs.next().expect("there is an operand for each input"),
            });
        }
        [0, 1, 2].map(|result| values[self.0.outputs[result]])
    }

    /// The softmax, its two statistics, and the factor and the slope.
    fn weigh(&self, queries: Val, keys: Val, sides: &[Val]) -> [Val; 5] {
        let [logits, factor, slope] =
            self.apply(queries.widen().matmul(keys.widen().transposed()), sides);
        let most = logits.max(&[3]);
        let exponentials = (logits - most).exp();
        let inverse_sum = 1.0 / exponentials.sum(&[3]);
        [exponentials * inverse_sum, most, inverse_sum, factor, slope]
    }

    /// The body of [`Composite::Attention`].
    pub(super) fn attend(&self, operands: &[Val]) -> Vec<Val> {
        let [shares, most, inverse_sum, factor, _] =
            self.weigh(operands[0], operands[1], &operands[Self::first_side(false)..]);
        let mixed = (shares * factor).matmul(operands[2].widen());
        vec![mixed.cast(operands[0].dtype()).permute(&SWAP_HEADS), most, inverse_sum]
    }

    pub(super) fn vjp(&self, operands: &[Val], results: &[Val], head: Val) -> Vec<Val> {
        let overlap = (head.widen() * results[0].widen()).sum(&[3]).permute(&SWAP_HEADS);
        let saved = [head.permute(&SWAP_HEADS), results[1], results[2], overlap];
        let (factors, sides) = operands.split_at(Self::first_side(false));
        let operands = [factors, &saved, sides].concat();
        let gradients = Composite::AttentionGrad(self.clone()).apply(&operands);
        gradients.into_iter().map(|gradient| gradient.permute(&SWAP_HEADS)).collect()
    }

    /// The body of [`Composite::AttentionGrad`]. It ignores the statistics, so they need no gradient.
    pub(super) fn gradients(&self, operands: &[Val]) -> Vec<Val> {
        let [queries, keys, values, head] = [0, 1, 2, 3].map(|at| operands[at].widen());
        let [shares, _, _, factor, slope] =
            self.weigh(queries, keys, &operands[Self::first_side(true)..]);
        let of_shares = head.matmul(values.transposed()) * factor;
        let of_products = shares * (of_shares - (of_shares * shares).sum(&[3])) * slope;
        let gradients = [
            of_products.matmul(keys),
            of_products.transposed().matmul(queries),
            (shares * factor).transposed().matmul(head),
        ];
        gradients.map(|it| it.cast(operands[0].dtype()).permute(&SWAP_HEADS)).into()
    }

    /// The types of the results of attention or of its gradient, if it accepts such operands.
    pub(super) fn result_types(&self, operands: &[&Type], is_gradient: bool) -> Option<Vec<Type>> {
        let (leading, sides) = operands.split_at_checked(Self::first_side(is_gradient))?;
        let (&[batch, heads, queries, depth], &[_, _, keys, value_depth]) =
            (&leading[0].shape[..], &leading[2].shape[..])
        else {
            return None;
        };
        let dtype = leading[0].dtype;
        let matrices =
            [[queries, depth], [keys, depth], [keys, value_depth], [queries, value_depth]];
        let statistic = Type::new(DType::F32, &[batch, heads, queries, 1]);
        let expected = matrices.map(|[rows, width]| Type::new(dtype, &[batch, heads, rows, width]));
        let expected = expected.iter().chain(std::iter::repeat(&statistic));
        let fits = |(side, &input): (&&Type, &usize)| {
            side.dtype == self.0[input].ty.dtype
                && side.shape.len() == 4
                && broadcasts(&side.shape, &[batch, heads, queries, keys])
        };
        let suits = dtype.widened() == DType::F32
            && leading.iter().zip(expected).all(|(&given, expected)| given == expected)
            && sides.len() + 1 == self.0.inputs.len()
            && sides.iter().zip(&self.0.inputs[1..]).all(fits);
        let results = matrices.map(|[rows, width]| Type::new(dtype, &[batch, rows, heads, width]));
        suits.then(|| match is_gradient {
            true => results[..3].into(),
            false => vec![results[3].clone(), statistic.clone(), statistic.clone()],
        })
    }
}
