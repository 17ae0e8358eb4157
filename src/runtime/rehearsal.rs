//! Differentiates a graph without running it.

use base::Result;
use base::mode::Mode;
use plan::Derivative;

use super::trace::trace;
use super::types::Types;
use super::{Array, segments};
use crate::symbol::Indexed;

/// The bytes that a recorded forward pass keeps for its backward pass, apart from those of steps
/// that depend on the data. It fails if an operator on the way has no gradient.
pub fn kept_bytes(graph: &Indexed, inputs: &[Array], mode: Mode) -> Result<usize> {
    let storage = graph.infer_storage(inputs.iter().map(|input| input.value.storage_type()))?;
    let types = Types::infer(graph, inputs, &[], mode.numpy)?;
    let (mut is_wanted, mut bytes) = (vec![false; graph.slots], 0);
    for (input, array) in inputs.iter().enumerate() {
        is_wanted[graph.input_slot(input)] = array.entry.is_some();
    }
    for segment in segments::cut(graph, &storage, &vec![None; graph.nodes.len()], false) {
        let wanted: Vec<_> = segment.inputs.iter().map(|&slot| is_wanted[slot]).collect();
        if !wanted.contains(&true) {
            continue;
        }
        segment.outputs.iter().for_each(|&slot| is_wanted[slot] = true);
        let mut slots = segment.inputs.iter().chain(&segment.outputs);
        if !segment.has_method && slots.all(|&slot| types.get(slot).is_some()) {
            let (record, mutated) = trace(graph, &segment, &types, mode)?;
            bytes += Derivative::kept_bytes(&record, &mutated, &wanted)?;
        }
    }
    Ok(bytes)
}
