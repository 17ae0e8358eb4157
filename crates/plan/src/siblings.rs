//! Merges dense layers that share their input, such as attention's queries, keys and values, into
//! one product. Their weights must be fixed, so that they are concatenated only once.

use std::collections::BTreeMap;

use backend::{Backend, Fused, Site};
use base::{Result, Type};
use ir::{Graph, Id, Prim, Retraced, Val};
use rustc_hash::FxHashMap;

use super::weights;

/// Widths that are multiples of this keep every part aligned for vectors.
const WIDTH_STEP: usize = 8;

pub fn merge(graph: Graph, is_weight: &[bool], backend: &dyn Backend) -> Result<Graph> {
    let families = families(&graph, is_weight, backend);
    if families.is_empty() {
        return Ok(graph);
    }
    let merged = ir::trace(|| {
        // A family is traced at its first member, so the later members' weights are traced first.
        let mut known = graph.declare(&graph.inputs);
        let fixed = families.values().flatten().flat_map(|&id| &graph[id].inputs[1..]);
        let fixed: Vec<_> = fixed.copied().collect();
        let values = graph.retrace(known.clone(), &fixed, |_, _| None)?;
        known.extend(fixed.into_iter().zip(values));
        let mut parts = FxHashMap::default();
        graph.retrace(known, &graph.outputs, |id, values| {
            parts.extend(families.get(&id).into_iter().flat_map(|it| joined(&graph, it, values)));
            parts.get(&id).copied()
        })
    })?;
    Ok(merged.pruned())
}

/// The families of products that can be merged, each keyed by its first product.
fn families(graph: &Graph, is_weight: &[bool], backend: &dyn Backend) -> BTreeMap<Id, Vec<Id>> {
    let mut by_input = FxHashMap::<_, Vec<Id>>::default();
    if is_weight.contains(&true) {
        let stable = weights::stable_nodes(graph, is_weight);
        for (id, node) in graph.nodes.iter().enumerate() {
            if let ((prim @ Prim::Matmul, epilogue), &[_, width]) =
                (Fused::parts(&node.prim), &node.ty.shape[..])
                && !epilogue.residual
                && width.is_multiple_of(WIDTH_STEP)
                && !stable[id]
                && node.inputs[1..].iter().all(|&input| stable[input])
                // A product that the backend leaves as it is would gain little for a copy of its weights.
                && backend.absorbs(&Site { prim, epilogue, ty: &node.ty, weighted: true })
            {
                by_input.entry((node.inputs[0], epilogue)).or_default().push(id);
            }
        }
    }
    by_input.into_values().filter(|it| it.len() > 1).map(|it| (it[0], it)).collect()
}

/// Traces a family as one product, and returns each member with its slice of the result.
fn joined(graph: &Graph, family: &[Id], values: &Retraced) -> Vec<(Id, Val)> {
    ir::set_labels(graph.labels(family));
    let first = &graph[family[0]];
    let each = |input: usize| family.iter().map(move |&id| values.get(graph[id].inputs[input]));
    // The weights get a row for each output column, as dense layers store them.
    let matrix = Val::concat(&each(1).map(Val::transposed).collect::<Vec<_>>(), 0);
    let mut inputs = vec![values.get(first.inputs[0]), matrix.transposed()];
    inputs.extend((first.inputs.len() > 2).then(|| Val::concat(&each(2).collect::<Vec<_>>(), 0)));
    let ty = Type::new(first.ty.dtype, &[first.ty.shape[0], matrix.dim(0)]);
    let (whole, mut end) = (Val::emit(first.prim.clone(), &inputs, ty), 0);
    let part = |&id: &Id| {
        let width = graph[id].ty.shape[1];
        end += width;
        (id, whole.narrow(1, end - width, width))
    };
    family.iter().map(part).collect()
}
