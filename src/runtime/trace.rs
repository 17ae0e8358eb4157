//! Records a segment of a graph as primitives.

use base::mode::Mode;
use base::{Result, ResultExt, err};
use ir::{Graph, Val};
use rustc_hash::FxHashMap;

use super::segments::Segment;
use super::types::Types;
use crate::symbol::{Indexed, Slot};

/// The record, and the segment's inputs that it mutates; their new values follow its outputs.
pub fn trace(
    graph: &Indexed, segment: &Segment, types: &Types, mode: Mode,
) -> Result<(Graph, Vec<usize>)> {
    let ty = |slot: Slot| types.get(slot).ok_or_else(|| err!("cannot infer its output's shape"));
    let mut mutated = Vec::new();
    let record = ir::record(|| {
        let mut values = FxHashMap::default();
        for &slot in &segment.inputs {
            values.insert(slot, Val::input(ty(slot)?));
        }
        for (node, call) in segment.operators(graph) {
            ir::set_labels(call.labelled(&node.name).into());
            let inputs: Vec<_> = node.inputs.iter().map(|slot| values[slot]).collect();
            let outputs: Result<Vec<_>> = node.outputs.clone().map(ty).collect();
            let recorded =
                outputs.and_then(|outputs| ops::record(&*call.configured, &inputs, &outputs, mode));
            let recorded = recorded.about(|| node.label())?;
            values.extend(node.outputs.clone().zip(recorded.outputs));
            for (input, new) in recorded.mutations {
                // A later operator that shares the state sees the new value.
                values.insert(node.inputs[input], new);
                mutated.extend(segment.inputs.binary_search(&node.inputs[input]));
            }
        }
        mutated.sort_unstable();
        mutated.dedup();
        let states = mutated.iter().map(|&input| &segment.inputs[input]);
        Ok(segment.outputs.iter().chain(states).map(|slot| values[slot]).collect())
    })?;
    Ok((record, mutated))
}
