//! Makes one kernel of convolutions that feed only each other, where the backend gains by it.

use backend::Backend;
use base::Result;
use ir::{Graph, Id, Link, Prim, Val};
use rustc_hash::FxHashMap;

pub fn link(graph: Graph, backend: &dyn Backend) -> Result<Graph> {
    let link = |id: Id| match &graph[id].prim {
        Prim::Conv(conv, epilogue, format) => Some(Link {
            conv: (**conv).clone(),
            epilogue: *epilogue,
            format: *format,
            result: graph[id].ty.shape.clone(),
        }),
        _ => None,
    };
    let convolutions: Vec<_> = (0..graph.nodes.len()).filter(|&id| link(id).is_some()).collect();
    if convolutions.len() < 2 {
        return Ok(graph);
    }
    let (users, is_output) = (graph.users(), graph.output_flags());
    let source = |id: Id| graph[id].inputs[0];
    // Each by its last member.
    let mut chains = FxHashMap::<Id, (Vec<Id>, Vec<Link>)>::default();
    for id in convolutions {
        let is_private = users[source(id)].len() == 1 && !is_output[source(id)];
        let (mut nodes, mut links) =
            chains.get(&source(id)).filter(|_| is_private).cloned().unwrap_or_default();
        nodes.push(id);
        links.extend(link(id));
        if nodes.len() > 1 && backend.chains(&graph[source(nodes[0])].ty, &links) {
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
        Some(Val::emit(Prim::Chain(links.clone()), &values.of(&inputs), graph[id].ty.clone()))
    });
    linked.map(Graph::pruned)
}
