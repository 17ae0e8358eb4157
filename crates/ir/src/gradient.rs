//! Reverse-mode differentiation of a graph.

use std::collections::BTreeMap;

use base::{Labels, Result, err};
use rustc_hash::FxHashMap;

use super::tracer::labels;
use super::{Graph, Id, Prim, Region, Span, Val, derivative, fail, resume, set_labels};

/// A forward graph with its backward pass appended. Forward nodes keep their ids, and the outputs
/// are the gradients.
pub struct Joint {
    pub graph: Graph,
    /// The inputs that receive the head gradients, one for each seed.
    pub heads: Vec<Id>,
}

impl Graph {
    /// Prepares the graph for [`differentiate`]: composites are matched, loops save the values that
    /// their VJPs read, and every result of a node with several gets its `Result` node.
    pub fn differentiable(self) -> Result<Self> {
        let graph = self.with_composites()?;
        if graph.nodes.iter().all(|node| node.prim.results().is_none()) {
            return Ok(graph);
        }
        graph.expand(|id, values, _| {
            let operands = || values.of(&graph[id].inputs);
            let results = match &graph[id].prim {
                Prim::Loop(looped) => {
                    looped.saving().unwrap_or_else(|it| fail(it)).emit(&operands())
                }
                Prim::Composite(composite) => composite.apply_differentiably(&operands()),
                _ => return None,
            };
            Some(results.into_iter().map(Some).collect())
        })
    }
}

/// Differentiates `seeds` with respect to the inputs that `wanted` marks. The graph must come from
/// [`Graph::differentiable`].
pub fn differentiate(forward: &Graph, seeds: &[Id], wanted: &[bool]) -> Result<Joint> {
    let (depends, results) = (forward.dependents(wanted), forward.results());
    let mut heads = Vec::new();
    let graph = resume(forward.clone(), || {
        let mut totals =
            Totals { sums: vec![None; forward.nodes.len()], tiles: Default::default() };
        for &seed in seeds {
            let head = Val::input(forward[seed].ty.clone());
            heads.push(head.id());
            totals.add(seed, head);
        }
        for (id, node) in forward.nodes.iter().enumerate().rev() {
            // A `Result` node's gradient is consumed by the node that produces that result.
            if !depends[id] || matches!(node.prim, Prim::Input | Prim::Result(_)) {
                continue;
            }
            let inputs: Vec<_> = node.inputs.iter().map(|&input| Val::at(input)).collect();
            let gradients = if let Some(results) = results.get(&id) {
                let heads: Vec<_> = results.iter().map(|result| totals.take((*result)?)).collect();
                let wanted: Vec<_> = node.inputs.iter().map(|&input| depends[input]).collect();
                set_labels(node.labels.clone());
                vjp_of_several(&node.prim, &inputs, results, &heads, &wanted)?
            } else {
                let Some(g) = totals.take(id) else { continue };
                set_labels(node.labels.clone());
                if totals.add_to_part(&node.prim, &inputs, g) {
                    continue;
                }
                derivative::vjp(&node.prim, &inputs, Val::at(id), g)
            };
            for (input, gradient) in inputs.iter().zip(gradients) {
                let Some(gradient) = gradient.filter(|_| depends[input.id()]) else { continue };
                if gradient.ty() != input.ty() {
                    fail(err!("internal error: a gradient's type differs from its input's"));
                }
                totals.add(input.id(), gradient);
            }
        }
        let targets = forward.inputs.iter().zip(wanted).filter(|(_, wanted)| **wanted);
        Ok(targets
            .map(|(&id, _)| totals.take(id).unwrap_or_else(|| Val::at(id).full_like(0)))
            .collect())
    })?;
    Ok(Joint { graph, heads })
}

fn vjp_of_several(
    prim: &Prim, inputs: &[Val], results: &[Option<Id>], heads: &[Option<Val>], wanted: &[bool],
) -> Result<Vec<Option<Val>>> {
    if heads.iter().all(Option::is_none) {
        return Ok(Vec::new());
    }
    match prim {
        Prim::Loop(looped) => {
            // An empty result has no node.
            let empty = |index| looped.result_type(index).map(|ty| Val::zeros(ty.dtype, &ty.shape));
            let value = |(index, id): (_, &Option<Id>)| id.map(Val::at).or_else(|| empty(index));
            let results: Vec<_> = results.iter().enumerate().filter_map(value).collect();
            looped.vjp(inputs, &results, heads, wanted)
        }
        Prim::Composite(composite) => {
            let results: Vec<_> = results.iter().flatten().map(|&id| Val::at(id)).collect();
            Ok(composite.vjp(inputs, &results, heads).into_iter().map(Some).collect())
        }
        _ => Ok(Vec::new()),
    }
}

/// The gradient that has reached each forward node so far.
struct Totals {
    sums: Vec<Option<Val>>,
    tiles: FxHashMap<Id, Tiles>,
}

/// The gradients of disjoint slices along one axis of a value, keyed by where each starts. They are
/// concatenated once all are known, so that each can be computed straight into its place.
struct Tiles {
    axis: usize,
    parts: BTreeMap<usize, Val>,
    labels: Labels,
}

impl Totals {
    fn add(&mut self, id: Id, gradient: Val) {
        self.sums[id] = Some(self.sums[id].map_or(gradient, |sum| sum + gradient));
    }

    /// Accumulates the gradient of a primitive that reads only a part of its first input, if that
    /// is possible without a pass over the whole input. Returns whether it was.
    fn add_to_part(&mut self, prim: &Prim, inputs: &[Val], g: Val) -> bool {
        if let Prim::Slice(region) = prim
            && self.add_tile(inputs[0], region, g)
        {
            return true;
        }
        let sum = &mut self.sums[inputs[0].id()];
        let added = sum.and_then(|sum| derivative::add_in_place(prim, inputs, sum, g));
        *sum = added.or(*sum);
        added.is_some()
    }

    fn add_tile(&mut self, whole: Val, region: &Region, g: Val) -> bool {
        let spans = region.0.iter().zip(whole.shape()).enumerate();
        let mut cuts = spans.filter(|(_, (span, size))| **span != Span::range(0, *size));
        let (Some((axis, (&Span { start, len, step: 1 }, _))), None) = (cuts.next(), cuts.next())
        else {
            return false;
        };
        let new = || Tiles { axis, parts: BTreeMap::new(), labels: labels() };
        let tiles = self.tiles.entry(whole.id()).or_insert_with(new);
        let before = tiles.parts.range(..start + len).next_back();
        tiles.axis == axis
            && before.is_none_or(|(at, part)| at + part.dim(axis) <= start)
            && tiles.parts.insert(start, g).is_none()
    }

    fn take(&mut self, id: Id) -> Option<Val> {
        let Some(Tiles { axis, parts, labels }) = self.tiles.remove(&id) else {
            return self.sums[id];
        };
        set_labels(labels);
        let whole = Val::at(id);
        let covered: usize = parts.values().map(|part| part.dim(axis)).sum();
        if let Some(sum) = self.sums[id].filter(|_| covered < whole.dim(axis)) {
            let add = |sum: Val, (start, part): (usize, Val)| {
                let region =
                    Region::along(&whole.shape(), axis, Span::range(start, part.dim(axis)));
                sum.assign(&region, sum.slice(&region) + part)
            };
            return Some(parts.into_iter().fold(sum, add));
        }
        let (mut pieces, mut end) = (Vec::new(), 0);
        for (start, part) in parts {
            let gap = whole.narrow(axis, end, start - end).full_like(0);
            pieces.extend([gap, part]);
            end = start + part.dim(axis);
        }
        pieces.push(whole.narrow(axis, end, whole.dim(axis) - end).full_like(0));
        self.add(id, Val::concat(&pieces, axis));
        self.sums[id]
    }
}
