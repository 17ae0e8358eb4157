//! Chooses which values a forward pass saves, and which its backward pass computes again.

use std::iter::successors;

use base::DType;
use ir::{Graph, Id, Prim};

/// Marks the nodes of the `joint` graph that the backward pass needs, and the forward nodes that it does
/// not compute again. Those that are `known` are in memory anyway.
pub fn choose(graph: &Graph, joint: &Graph, known: &[bool]) -> (Vec<bool>, Vec<bool>) {
    let mut is_saved: Vec<_> =
        known.iter().enumerate().map(|(id, &is_known)| is_known || !is_free(graph, id)).collect();
    let needed =
        |is_saved: &[bool]| joint.reachable(&joint.outputs, |id| is_saved.get(id) == Some(&true));

    // Where several functions of one array are needed, that array is often less to save.
    let (sources, is_needed) = (sources(graph, known), needed(&is_saved));
    let mut bytes = vec![0usize; sources.len()];
    for (id, &source) in sources.iter().enumerate().filter(|&(id, _)| is_needed[id] && is_saved[id])
    {
        bytes[source] = bytes[source].saturating_add(graph[id].ty.bytes());
    }
    for (id, &source) in sources.iter().enumerate().filter(|&(id, &source)| source != id) {
        let is_stored = |&id: &Id| is_saved[id] || graph[id].inputs.is_empty();
        let stored =
            successors(Some(source), |&id| graph[id].inputs.first().copied()).find(is_stored);
        let stored = stored.unwrap_or(source);
        // The caller may overwrite an array of its own that no gradient is expected to read.
        let may_read = !known[stored] || is_needed[stored];
        is_saved[id] &= !may_read || bytes[source] <= graph[stored].ty.bytes();
    }
    (needed(&is_saved), is_saved)
}

/// Whether a node costs nothing to recompute from its inputs.
fn is_free(graph: &Graph, id: Id) -> bool {
    let node = &graph[id];
    match node.prim {
        Prim::Number(_) | Prim::Iota => true,
        Prim::Cast => node.ty.dtype == DType::F32 && graph[node.inputs[0]].ty.dtype.size() < 4,
        ref prim => prim.is_view(),
    }
}

/// For each node, the one array of which it is a pointwise function, or else the node itself. A node that
/// is stored anyway, or that is cast to a narrower dtype, is its own source.
fn sources(graph: &Graph, known: &[bool]) -> Vec<Id> {
    let (users, mut sources) = (graph.users(), Vec::<Id>::new());
    for (id, node) in graph.nodes.iter().enumerate() {
        let arrays = node.inputs.iter().filter(|&&input| graph[input].constant().is_none());
        let mut arrays = arrays.map(|&input| sources[input]);
        let is_fused = node.prim.is_pointwise()
            && !known[id]
            && users[id].iter().all(|&user| graph[user].prim.is_pointwise())
            && graph[node.inputs[0]].ty.dtype.size() <= node.ty.dtype.size();
        let source = arrays.next().filter(|&first| {
            is_fused
                && !matches!(graph[first].prim, Prim::Random { .. })
                && arrays.all(|it| it == first)
        });
        sources.push(source.unwrap_or(id));
    }
    sources
}
