//! The pass that finds the nodes which a GPU computes in fewer steps together.

use std::fmt;

use base::{Result, shape};
use ir::{Graph, Id, Lowered, Prim, Reduction, Retraced, Val};
use rustc_hash::FxHashMap;

use super::sort;

/// The elements of each row of `[rows, n]`, in sorted order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SortedValues {
    pub descending: bool,
}

impl fmt::Display for SortedValues {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.descending { "sort_descending" } else { "sort" })
    }
}

enum Match {
    /// The rows are gathered in their sorted order.
    Sort(SortedValues, Id),
    /// The product of these factors is transposed, as a dense layer's gradient is.
    TransposedProduct([Id; 2]),
    /// These updates are added to zeros and then summed, as in the gradient of a cross-entropy.
    SumOfScattered(Id),
}

pub fn replace(graph: Graph) -> Result<Graph> {
    let found = (0..graph.nodes.len()).filter_map(|id| Some((id, find(&graph, id)?)));
    let mut matches: FxHashMap<_, _> = found.collect();
    if matches.is_empty() {
        return Ok(graph);
    }
    let (users, is_output) = (graph.users(), graph.output_flags());
    let is_private = |&id: &Id| users[id].len() == 1 && !is_output[id];
    matches.retain(|_, (_, inner)| inner.iter().all(is_private));
    let replaced = graph
        .rewrite(|id, values| Some(matches.get(&id)?.0.trace(values).reshape(&graph[id].ty.shape)));
    replaced.map(Graph::pruned)
}

/// A match that ends at the node, with the other nodes that it replaces.
fn find(graph: &Graph, id: Id) -> Option<(Match, Vec<Id>)> {
    let source = |id: Id, prim: Prim| (graph[id].prim == prim).then(|| graph[id].inputs[0]);
    let inputs = &graph[id].inputs;
    match &graph[id].prim {
        Prim::Gather => {
            let (rows, order) =
                (source(inputs[0], Prim::Reshape)?, source(inputs[1], Prim::Reshape)?);
            let Prim::ArgSort { descending } = graph[order].prim else { return None };
            let shape = &graph[order].ty.shape;
            let is_whole = graph[order].inputs[0] == rows
                && graph[rows].ty.shape == *shape
                && inputs.iter().all(|&it| graph[it].ty.shape[..] == [shape[0], shape[1], 1]);
            let found = Match::Sort(SortedValues { descending }, rows);
            (is_whole && shape[1] > sort::SHORT).then(|| (found, vec![inputs[1], order]))
        }
        Prim::Permute(axes) if axes[..] == [1, 0] && graph[inputs[0]].prim == Prim::Matmul => {
            let factors = &graph[inputs[0]].inputs;
            Some((Match::TransposedProduct([factors[0], factors[1]]), vec![inputs[0]]))
        }
        Prim::Reduce(Reduction::Sum, axes) if axes.len() == 1 => {
            let scatter = &graph[source(inputs[0], Prim::Reshape)?];
            let is_alike = scatter.prim == Prim::Scatter { add: true }
                && graph[graph.viewed(scatter.inputs[0])].constant() == Some(0.0)
                && scatter.ty.shape[..] == shape::around(&graph[inputs[0]].ty.shape, axes[0]);
            is_alike.then(|| (Match::SumOfScattered(scatter.inputs[2]), Vec::new()))
        }
        _ => None,
    }
}

impl Match {
    fn trace(&self, values: &Retraced) -> Val {
        match *self {
            Self::Sort(sort, rows) => Val::emit(
                Prim::Lowered(Lowered::new(sort)),
                &[values.get(rows)],
                values.get(rows).ty(),
            ),
            Self::SumOfScattered(updates) => values.get(updates).sum(&[1]),
            Self::TransposedProduct([first, second]) => {
                values.get(second).transposed().matmul(values.get(first).transposed())
            }
        }
    }
}
