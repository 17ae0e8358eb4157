//! Traces the operators of a symbol as primitives.

use base::mode::Mode;
use base::{Result, ResultExt, StorageType, Type, ensure, err};
use ir::{Graph, Val};
use rustc_hash::FxHashMap;

use super::segments::Segment;
use super::types::Types;
use crate::symbol::{Callee, Indexed, IndexedNode, Slot};

/// Traces a segment. Returns the graph and the positions of the inputs that it mutates, whose new
/// values follow the segment's outputs among the graph's outputs.
pub fn trace_segment(
    graph: &Indexed, segment: &Segment, types: &Types, mode: Mode,
) -> Result<(Graph, Vec<usize>)> {
    let mut mutated = Vec::new();
    let traced = ir::trace(|| {
        let mut values = FxHashMap::default();
        for &slot in &segment.inputs {
            values.insert(slot, Val::input(known(types, slot)?));
        }
        let written = trace_operators(segment.operators(graph), &mut values, types, mode)?;
        mutated.extend(written.iter().filter_map(|slot| segment.inputs.binary_search(slot).ok()));
        mutated.sort_unstable();
        mutated.dedup();
        let states = mutated.iter().map(|&input| &segment.inputs[input]);
        Ok(segment.outputs.iter().chain(states).map(|slot| values[slot]).collect())
    })?;
    Ok((traced, mutated))
}

/// Adds a whole graph to the current trace, and returns its outputs. It fails if an operator has to
/// run by a method, or mutates an input.
pub fn trace_inline(graph: &Indexed, inputs: &[Val], mode: Mode) -> Result<Vec<Val>> {
    let storage = graph.infer_storage(inputs.iter().map(|_| StorageType::Dense), mode.training)?;
    ensure!(!storage.has_method.contains(&true), "an operator cannot be traced");
    let types: Vec<_> = inputs.iter().map(|input| input.ty()).collect();
    let types = Types::from_types(graph, types.iter(), &[], mode.numpy)?;
    let mut values =
        (0..).zip(inputs).map(|(input, &value)| (graph.input_slot(input), value)).collect();
    let operators = graph.nodes.iter().filter_map(|node| Some((node, node.call.as_ref()?)));
    let written = trace_operators(operators, &mut values, &types, mode)?;
    ensure!(written.is_empty(), "an operator mutates its input");
    Ok(graph.outputs.iter().map(|slot| values[slot]).collect())
}

/// Traces the operators, stores their outputs in `values`, and returns the slots that they mutate.
fn trace_operators<'a>(
    operators: impl Iterator<Item = (&'a IndexedNode, &'a Callee)>,
    values: &mut FxHashMap<Slot, Val>, types: &Types, mode: Mode,
) -> Result<Vec<Slot>> {
    let mut written = Vec::new();
    for (node, call) in operators {
        ir::set_labels(call.labelled(&node.name).into());
        let inputs: Vec<_> = node.inputs.iter().map(|slot| values[slot]).collect();
        let outputs: Result<Vec<_>> = node.outputs.clone().map(|slot| known(types, slot)).collect();
        let traced =
            outputs.and_then(|outputs| ops::trace(&*call.configured, &inputs, &outputs, mode));
        let traced = traced.about(|| node.label())?;
        values.extend(node.outputs.clone().zip(traced.outputs));
        for (input, new) in traced.mutations {
            // A later operator that shares the state sees the new value.
            values.insert(node.inputs[input], new);
            written.push(node.inputs[input]);
        }
    }
    Ok(written)
}

fn known(types: &Types, slot: Slot) -> Result<Type> {
    types.get(slot).ok_or_else(|| err!("cannot infer its output's shape"))
}
