//! Facts about a graph's backward pass that can be found without running it.

use base::Result;
use base::mode::Mode;
use plan::Derivative;

use super::trace::trace_segment;
use super::types::Types;
use super::{Array, segments};
use crate::symbol::{Indexed, IndexedNode};

/// The bytes of the intermediate values that gradients flow through, as a rough upper bound on what
/// a recorded forward pass saves. Values whose shapes depend on the data are left out.
pub fn saved_bytes(graph: &Indexed, inputs: &[Array], numpy: bool) -> Result<usize> {
    let types = Types::infer(graph, inputs, &[], numpy)?;
    let [mut is_wanted, mut is_reached] = [wanted_slots(graph, inputs), vec![false; graph.slots]];
    let passes_gradients = |node: &&IndexedNode| {
        node.call.as_ref().is_some_and(|it| it.operator.name() != "BlockGrad")
    };
    let nodes = graph.nodes.iter().filter(passes_gradients);
    for node in nodes.clone() {
        let depends = node.inputs.iter().any(|&slot| is_wanted[slot]);
        node.outputs.clone().for_each(|slot| is_wanted[slot] = depends);
    }
    graph.outputs.iter().for_each(|&slot| is_reached[slot] = true);
    for node in nodes.clone().rev() {
        let is_used = node.outputs.clone().any(|slot| is_reached[slot]);
        node.inputs.iter().for_each(|&slot| is_reached[slot] |= is_used);
    }
    graph.outputs.iter().for_each(|&slot| is_reached[slot] = false);
    let saved =
        nodes.flat_map(|node| node.outputs.clone()).filter(|&it| is_wanted[it] && is_reached[it]);
    Ok(saved.filter_map(|slot| types.get(slot)).map(|ty| ty.bytes()).fold(0, usize::saturating_add))
}

fn wanted_slots(graph: &Indexed, inputs: &[Array]) -> Vec<bool> {
    let mut is_wanted = vec![false; graph.slots];
    for (input, array) in inputs.iter().enumerate() {
        is_wanted[graph.input_slot(input)] = array.entry.is_some();
    }
    is_wanted
}

/// Fails if an operator between a wanted input and the outputs has no gradient.
pub fn check_gradients(graph: &Indexed, inputs: &[Array], mode: Mode) -> Result<()> {
    let storage = graph
        .infer_storage(inputs.iter().map(|input| input.value.storage_type()), mode.training)?;
    let types = Types::infer(graph, inputs, &[], mode.numpy)?;
    let mut is_wanted = wanted_slots(graph, inputs);
    for segment in segments::cut(graph, &storage, &vec![None; graph.nodes.len()], false) {
        let wanted: Vec<_> = segment.inputs.iter().map(|&slot| is_wanted[slot]).collect();
        if !wanted.contains(&true) {
            continue;
        }
        segment.outputs.iter().for_each(|&slot| is_wanted[slot] = true);
        let mut slots = segment.inputs.iter().chain(&segment.outputs);
        if !segment.has_method && slots.all(|&slot| types.get(slot).is_some()) {
            let (traced, mutated) = trace_segment(graph, &segment, &types, mode)?;
            Derivative::check(traced, &mutated, &wanted)?;
        }
    }
    Ok(())
}
