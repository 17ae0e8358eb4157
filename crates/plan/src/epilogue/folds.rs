//! Checks the scales that are folded into weights. A dtype has too little range for some scales,
//! above all float16, and only the weights' values can tell. So each fold comes with a check, and a product
//! that fails its check applies the scale separately.

use base::shape::Axes;
use base::{DType, Result};
use ir::{Func, Graph, Id, Val};
use rustc_hash::FxHashMap;

use super::chain::{Chain, Stage};
use super::operands::Operands;

/// The products that have a scale folded into their weights.
pub struct Folds {
    pub products: Vec<Id>,
    /// A graph with the same inputs that gives a boolean for each product: whether its fold is
    /// accurate.
    pub check: Graph,
}

impl Folds {
    pub(super) fn of<'a>(
        graph: &Graph, chains: impl Iterator<Item = &'a Chain<'a>>, stable: &[bool],
    ) -> Result<Option<Self>> {
        let is_at_risk = |chain: &&Chain| {
            chain.product().ty.dtype.is_float()
                && chain.has(|stage| matches!(stage, Stage::Affine(Func::Mul, _)))
        };
        let mut chains: Vec<_> = chains.filter(is_at_risk).collect();
        if chains.is_empty() {
            return Ok(None);
        }
        chains.sort_unstable_by_key(|chain| chain.nodes[0]);
        let check = ir::trace(|| {
            let is_value = |id: Id| graph[id].prim.results().is_none();
            let fixed: Vec<_> =
                (0..graph.nodes.len()).filter(|&id| stable[id] && is_value(id)).collect();
            let values = graph.retrace(graph.declare(&graph.inputs), &fixed, |_, _| None)?;
            let values: FxHashMap<_, _> = fixed.into_iter().zip(values).collect();
            let verdict = |chain: &&Chain| is_faithful(chain, |id| values.get(&id).copied());
            Ok(vec![Val::concat(&chains.iter().map(verdict).collect::<Vec<_>>(), 0)])
        })?;
        Ok(Some(Self { products: chains.iter().map(|chain| chain.nodes[0]).collect(), check }))
    }
}

/// Whether the scaled weights are finite. In float16 the bias must be finite too, and the scaled weights
/// of each input channel and of each output channel must fit to within the usual rounding error.
fn is_faithful(chain: &Chain, value: impl Fn(Id) -> Option<Val>) -> Val {
    const PRECISION: f64 = 1.0 / 1024.0;
    let weights = value(chain.product().inputs[1]).expect("scaled weights are fixed");
    let Operands { scale, bias, .. } = chain.operands(value);
    let exact = chain.scaled(weights, scale.expect("a scale is fixed too"));
    if chain.product().ty.dtype != DType::F16 {
        return exact.abs().less(f64::INFINITY).all().reshape(&[1]);
    }
    // The squared rounding errors could underflow in float32.
    let [exact, rounded] = [exact, exact.cast(DType::F16)].map(|it| it.cast(DType::F64));
    let excess = (rounded - exact).square() - (exact * PRECISION).square();
    let (outputs, rank) = (chain.weights_axis(weights), weights.rank());
    let inputs = if outputs == 0 { rank - 1 } else { rank - 2 };
    let [by_output, by_input] = [outputs, inputs].map(|kept| {
        let others: Axes = (0..rank).filter(|&axis| axis != kept).collect();
        excess.sum(&others).less_equal(0).all()
    });
    let fits = |bias: Val| bias.cast(DType::F16).abs().less(f64::INFINITY).all();
    bias.map(fits).into_iter().fold(by_output * by_input, Val::minimum).reshape(&[1])
}
