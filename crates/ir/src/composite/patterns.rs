//! Finds the composites that a graph spells out in several nodes.

use base::Result;
use rustc_hash::FxHashMap;

use super::Composite;
use crate::{Func, Graph, Id, Prim, Reduction, set_labels};

/// A composite with its operands, and the nodes that it replaces.
struct Match {
    composite: Composite,
    operands: Vec<Id>,
    nodes: Vec<Id>,
}

impl Graph {
    pub fn with_composites(self) -> Result<Self> {
        let candidates = (0..self.nodes.len())
            .filter_map(|id| Some((id, softmax(&self, id).or_else(|| rectified(&self, id))?)));
        let mut matches: FxHashMap<_, _> = candidates.collect();
        if matches.is_empty() {
            return Ok(self);
        }
        // A match is dropped if an inner node has other readers: it would be computed twice.
        let (users, is_output) = (self.users(), self.output_flags());
        matches.retain(|&last, Match { nodes, .. }| {
            let is_private =
                |&id: &Id| !is_output[id] && users[id].iter().all(|it| nodes.contains(it));
            nodes.iter().filter(|&&id| id != last).all(is_private)
        });
        let matched = self.rewrite(|id, values| {
            let Match { composite, operands, nodes } = matches.remove(&id)?;
            set_labels(self.labels(&nodes));
            Some(composite.apply(&values.of(&operands))[0])
        });
        matched.map(Self::pruned)
    }
}

/// Matches a ReLU of a `Standardize`. As one node they have a cheaper VJP than as two.
fn rectified(graph: &Graph, relu: Id) -> Option<Match> {
    let &[normalized] = arguments(graph, relu, Func::Relu)? else { return None };
    let Prim::Composite(composite) = &graph[normalized].prim else { return None };
    let Composite::Standardize { axes, rectified: false } = &**composite else { return None };
    Some(Match {
        composite: Composite::Standardize { axes: axes.clone(), rectified: true },
        operands: graph[normalized].inputs.to_vec(),
        nodes: vec![normalized, relu],
    })
}

/// Matches `e / sum(e)`, where `e` is `exp(x - max(x))`.
fn softmax(graph: &Graph, quotient: Id) -> Option<Match> {
    let &[weights, total] = arguments(graph, quotient, Func::Div)? else { return None };
    let &[shifted] = arguments(graph, weights, Func::Exp)? else { return None };
    let &[x, most] = arguments(graph, shifted, Func::Sub)? else { return None };
    let axis_of = |id: Id, kind: Reduction, source: Id| match &graph[id].prim {
        Prim::Reduce(own, axes)
            if *own == kind && graph[id].inputs[0] == source && axes.len() == 1 =>
        {
            Some(axes[0])
        }
        _ => None,
    };
    let axis = axis_of(most, Reduction::Max, x)?;
    let dtype = graph[x].ty.dtype;
    let fits = dtype.is_float() && axis_of(total, Reduction::Sum, weights) == Some(axis);
    fits.then(|| Match {
        composite: Composite::Softmax { axis },
        operands: vec![x],
        nodes: vec![most, shifted, weights, total, quotient],
    })
}

fn arguments(graph: &Graph, id: Id, func: Func) -> Option<&[Id]> {
    matches!(graph[id].prim, Prim::Map(own) if own == func).then(|| &graph[id].inputs[..])
}
