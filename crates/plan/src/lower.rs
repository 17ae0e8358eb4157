//! Lets the backend rewrite each primitive into those that it has kernels for.

use backend::{Fused, Site};
use base::Result;
use ir::{Graph, Id, Prim};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::weights;
use crate::loops;
use crate::passes::Compiler;

/// How many products must share a factor before repacking it pays off.
const SHARED_BY: usize = 3;

/// For each node, whether it is worth repacking when it is the second factor of a product.
pub fn reused_factors(graph: &Graph, is_weight: &[bool]) -> Vec<bool> {
    let mut uses = vec![0; graph.nodes.len()];
    for node in graph.nodes.iter().filter(|node| *Fused::parts(&node.prim).0 == Prim::Matmul) {
        uses[node.inputs[1]] += 1;
    }
    let stable = weights::stable_nodes(graph, is_weight).into_iter().zip(uses);
    stable.map(|(stable, uses)| stable && !is_weight.is_empty() || uses >= SHARED_BY).collect()
}

pub fn lower(graph: &Graph, is_weight: &[bool], compiler: Compiler) -> Result<Graph> {
    let reused = reused_factors(graph, is_weight);
    let lowered = graph.expand(|id, values, is_read| {
        let (node, operands) = (&graph[id], values.of(&graph[id].inputs));
        if let Prim::Loop(looped) = &node.prim {
            let inputs = looped.invariants().into_iter().zip(&node.inputs);
            let is_reused = |(is_invariant, &input): (bool, &Id)| {
                is_invariant && (reused[input] || looped.steps >= SHARED_BY)
            };
            let is_reused: Vec<_> = inputs.map(is_reused).collect();
            let results = loops::lower(looped, &operands, is_read, &is_reused, compiler);
            return Some(results.unwrap_or_else(|error| ir::fail(error)));
        }
        let (prim, epilogue) = Fused::parts(&node.prim);
        let weighted = node.inputs.get(1).is_some_and(|&input| reused[input]);
        let site = Site { prim, epilogue, ty: &node.ty, weighted };
        compiler.backend.lower(&site, &operands).map(|value| vec![Some(value)])
    })?;
    Ok(share_movements(lowered))
}

/// Merges equal views, copies, concatenations and scalars, and drops casts that undo each other.
/// Equal arithmetic is left alone, since bodies repeat it on purpose where storing would cost more.
pub fn share_movements(graph: Graph) -> Graph {
    let graph = join_reshapes(graph);
    let needed = graph.reachable(&graph.outputs, |_| false);
    let (mut known, mut stand_ins) = (FxHashMap::default(), Vec::<Id>::new());
    for (id, node) in graph.nodes.iter().enumerate() {
        let moves = matches!(node.prim, Prim::Number(_) | Prim::Copy | Prim::Concat(_));
        stand_ins.push(if needed[id] && (moves || node.prim.is_view()) {
            let inputs: SmallVec<[_; 1]> = node.inputs.iter().map(|&it| stand_ins[it]).collect();
            *known.entry((&node.prim, &node.ty, inputs)).or_insert(id)
        } else {
            before_round_trip(&graph, id).map_or(id, |original| stand_ins[original])
        });
    }
    drop(known);
    graph.redirected(&stand_ins)
}

/// Skips a reshape that only another reads, since it may need a copy where the two together need none.
fn join_reshapes(mut graph: Graph) -> Graph {
    let is_reshape = |graph: &Graph, id: Id| graph[id].prim == Prim::Reshape;
    let is_second =
        |graph: &Graph, id| is_reshape(graph, id) && is_reshape(graph, graph[id].inputs[0]);
    let seconds: Vec<_> = (0..graph.nodes.len()).filter(|&id| is_second(&graph, id)).collect();
    let users = if seconds.is_empty() { Vec::new() } else { graph.users() };
    for id in seconds {
        let first = graph[id].inputs[0];
        if users[first].len() == 1 {
            graph.nodes[id].inputs[0] = graph[first].inputs[0];
        }
    }
    graph
}

/// If the node narrows a value that had only been widened from the same dtype, returns that value.
fn before_round_trip(graph: &Graph, id: Id) -> Option<Id> {
    let uncast = |id: Id| (graph[id].prim == Prim::Cast).then(|| graph[id].inputs[0]);
    let (dtype, wide) = (graph[id].ty.dtype, uncast(id)?);
    let original = uncast(wide)?;
    // Fused arithmetic leaves a half result unrounded, so after a map the round trip has an effect.
    let rounds = dtype.is_half() && matches!(graph[original].prim, Prim::Map(_));
    let is_exact = graph[original].ty.dtype == dtype && graph[wide].ty.dtype == dtype.widened();
    (is_exact && !rounds).then_some(original)
}
