//! Moves what follows a convolution or a matrix product into its epilogue: a bias, a residual, a
//! clamp, and a scale for each channel. That folds BatchNorm away in inference, and lets a
//! quantised layer give 8 bits again without storing its sums.

mod chain;
mod folds;
mod operands;

use backend::{Backend, Site};
use base::Result;
use chain::Chain;
pub use folds::Folds;
use ir::{Accumulator, Graph, Id, Prim, Retraced};
use rustc_hash::FxHashMap;

use crate::{lower, weights};

/// The most nodes in one product's chain. Finding a chain takes time quadratic in its length.
const LONGEST_CHAIN: usize = 64;

/// Absorbs the epilogue of each product. A scale is folded into a float product only if the weights
/// and the scale depend on `is_weight` inputs alone, and the product is not listed in `unscaled`.
pub fn absorb(
    graph: Graph, is_weight: &[bool], unscaled: &[Id], backend: &dyn Backend,
) -> Result<(Graph, Option<Folds>)> {
    let is_product = |&id: &Id| match graph[id].prim {
        Prim::Conv(_, Accumulator::Int32) => true,
        Prim::Conv(..) | Prim::Matmul => graph[id].ty.dtype.is_float(),
        _ => false,
    };
    let products: Vec<_> = (0..graph.nodes.len()).filter(is_product).collect();
    if products.is_empty() {
        return Ok((graph, None));
    }
    let (users, is_output) = (graph.users(), graph.output_flags());
    let mut stable = weights::stable_nodes(&graph, is_weight);
    stable.iter_mut().for_each(|stable| *stable &= !is_weight.is_empty());
    let reused = lower::reused_factors(&graph, is_weight);

    let (mut chains, mut claimed) = (FxHashMap::default(), vec![false; graph.nodes.len()]);
    for product in products {
        let (node, mut chain) = (&graph[product], Chain::new(&graph, product));
        let takes_scale = stable[node.inputs[1]] && !unscaled.contains(&product);
        let mut longest = None;
        while let [next] = users[chain.end()][..]
            && !is_output[chain.end()]
            && !claimed[next]
            && chain.nodes.len() < LONGEST_CHAIN
            && chain.extend(next, |scale| takes_scale && stable[scale]).is_some()
        {
            let (epilogue, weighted) = (chain.epilogue(), reused[node.inputs[1]]);
            let site = Site { prim: &node.prim, epilogue, ty: &node.ty, weighted };
            if !epilogue.is_empty() && !backend.absorbs(&site) {
                break;
            }
            claimed[next] = true;
            if !epilogue.is_empty() && chain.can_end() {
                longest = Some(chain.clone());
            }
        }
        chains.extend(longest.map(|chain| (chain.end(), chain)));
    }
    if chains.is_empty() {
        return Ok((graph, None));
    }
    let trace = |id, values: &Retraced| chains.get(&id).map(|chain| chain.trace(values));
    Ok((graph.rewrite(trace)?.pruned(), Folds::of(&graph, chains.values(), &stable)?))
}
