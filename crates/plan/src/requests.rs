//! Makes a graph give its results as they are requested: dropped, written, or added to an array.

use base::Result;
use ir::{Func, Graph, Id, Prim, Val};

use crate::Request;

/// The most nodes that [`scattered_onto`] visits for one result.
const MOST_NODES: usize = 64;

/// Applies a request to each result. The graph gains an input for the old value of each result that
/// is added to. Results past the end of `requests` are written.
pub fn apply(graph: &Graph, requests: &[Request]) -> Result<Graph> {
    let requests = requests.iter().copied().chain(std::iter::repeat(Request::Write));
    ir::resume(graph.clone(), || {
        let store = |(&id, request): (&Id, _)| match request {
            Request::Null => None,
            Request::Write => Some(Val::at(id)),
            Request::Add => {
                ir::set_labels(graph[id].labels.clone());
                let sum = Val::input(graph[id].ty.clone());
                let mut budget = MOST_NODES;
                Some(
                    scattered_onto(sum, graph, id, &mut budget)
                        .unwrap_or_else(|| sum + Val::at(id)),
                )
            }
        };
        Ok(graph.outputs.iter().zip(requests).filter_map(store).collect())
    })
}

/// If the node only scatters onto zeros, as the gradient of an embedding does, traces the same
/// scatters onto `sum`. That touches only the rows that change.
fn scattered_onto(sum: Val, graph: &Graph, id: Id, budget: &mut usize) -> Option<Val> {
    *budget = budget.checked_sub(1)?;
    let node = &graph[id];
    match (&node.prim, &node.inputs[..]) {
        _ if graph[graph.viewed(id)].constant() == Some(0.0) => Some(sum),
        (Prim::Reshape, &[source]) => {
            let sum = sum.reshape(&graph[source].ty.shape);
            Some(scattered_onto(sum, graph, source, budget)?.reshape(&node.ty.shape))
        }
        (Prim::Scatter { add: true }, &[base, index, updates]) => {
            Some(scattered_onto(sum, graph, base, budget)?.scatter(
                Val::at(index),
                Val::at(updates),
                true,
            ))
        }
        (Prim::Map(Func::Add), &[a, b]) if graph[a].ty == node.ty && graph[b].ty == node.ty => {
            scattered_onto(scattered_onto(sum, graph, a, budget)?, graph, b, budget)
        }
        _ => None,
    }
}
