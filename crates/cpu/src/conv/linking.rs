//! The pass that merges consecutive convolutions into a chain, where each result has no other
//! reader and the chain is faster.

use base::Result;
use ir::{Accumulator, Graph, Id, Lowered, Prim, Val};
use rustc_hash::FxHashMap;

use super::chain::{self, Chain, Link};
use super::pack::Packed;

pub fn link(graph: Graph) -> Result<Graph> {
    let link = |id: Id| {
        let Prim::Lowered(operation) = &graph[id].prim else { return None };
        let packed = operation.get::<Packed>().filter(|it| it.accumulator == Accumulator::Same)?;
        Some(Link { packed: packed.clone(), result: graph[id].ty.shape.clone() })
    };
    let convolutions: Vec<_> = (0..graph.nodes.len()).filter(|&id| link(id).is_some()).collect();
    if convolutions.len() < 2 {
        return Ok(graph);
    }
    let (users, is_output) = (graph.users(), graph.output_flags());
    let source = |id: Id| graph[id].inputs[0];
    // The nodes and the links of each chain, keyed by its last node.
    let mut chains = FxHashMap::<Id, (Vec<Id>, Vec<Link>)>::default();
    for id in convolutions {
        let is_private = users[source(id)].len() == 1 && !is_output[source(id)];
        let (mut nodes, mut links) =
            chains.get(&source(id)).filter(|_| is_private).cloned().unwrap_or_default();
        nodes.push(id);
        links.extend(link(id));
        if nodes.len() > 1 && chain::gains(&graph[source(nodes[0])].ty, &links) {
            chains.remove(&source(id));
        } else {
            (nodes, links) = (vec![id], links.split_off(links.len() - 1));
        }
        chains.insert(id, (nodes, links));
    }
    chains.retain(|_, (nodes, _)| nodes.len() > 1);
    if chains.is_empty() {
        return Ok(graph);
    }
    let linked = graph.rewrite(|id, values| {
        let (nodes, links) = chains.get(&id)?;
        ir::set_labels(graph.labels(nodes));
        let others = nodes.iter().flat_map(|&id| graph[id].inputs[1..].iter().copied());
        let inputs: Vec<_> = [source(nodes[0])].into_iter().chain(others).collect();
        Some(Val::emit(
            Prim::Lowered(Lowered::new(Chain(links.clone()))),
            &values.of(&inputs),
            graph[id].ty.clone(),
        ))
    });
    linked.map(Graph::pruned)
}
