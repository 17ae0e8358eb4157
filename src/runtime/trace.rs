//! Records a segment of a graph as primitives.

use super::Array;
use super::segments::Segment;
use crate::base::mode::Mode;
use crate::base::{DType, PartialShape, Result, ResultExt, err};
use crate::ir::{self, Graph, Type, Val};
use crate::ops;
use crate::symbol::{Indexed, Slot};

/// Each slot's type, where it follows from the graph's inputs and from types `learnt` while it runs.
/// A dtype that nothing decides is float32.
pub fn infer_types(
    graph: &Indexed, inputs: &[Array], learnt: &[(Slot, Type)], numpy: bool,
) -> Result<Vec<Option<Type>>> {
    let mut shapes = vec![PartialShape::default(); graph.slots];
    let mut dtypes = vec![None; graph.slots];
    let given =
        inputs.iter().enumerate().map(|(at, array)| (graph.input_slot(at), array.value.ty()));
    for (slot, ty) in given.chain(learnt.iter().map(|(slot, ty)| (*slot, ty))) {
        (shapes[slot], dtypes[slot]) = (ty.shape.clone().into(), Some(ty.dtype));
    }
    graph.propagate(&mut shapes, numpy)?;
    graph.propagate(&mut dtypes, numpy)?;
    while let Some(undecided) = dtypes.iter().position(Option::is_none) {
        dtypes[undecided] = Some(DType::F32);
        graph.propagate(&mut dtypes, numpy)?;
    }
    let ty = |(shape, dtype): (&PartialShape, Option<DType>)| {
        Some(Type { dtype: dtype?, shape: shape.known()? })
    };
    Ok(shapes.iter().zip(dtypes).map(ty).collect())
}

/// The record, and the segment's inputs that it mutates; their new values follow its outputs.
pub fn trace(
    graph: &Indexed, segment: &Segment, types: &[Option<Type>], mode: Mode,
) -> Result<(Graph, Vec<usize>)> {
    let ty =
        |slot: Slot| types[slot].clone().ok_or_else(|| err!("cannot infer its output's shape"));
    let value =
        |values: &[Option<Val>], slot: Slot| values[slot].expect("a node follows its inputs");
    let mut mutated = Vec::new();
    let record = ir::record(|| {
        let mut values = vec![None; graph.slots];
        for &slot in &segment.inputs {
            values[slot] = Some(Val::input(ty(slot)?));
        }
        for (node, call) in segment.operators(graph) {
            ir::set_labels(call.labelled(&node.name).into());
            let inputs: Vec<_> = node.inputs.iter().map(|&slot| value(&values, slot)).collect();
            let outputs: Result<Vec<_>> = node.outputs.clone().map(ty).collect();
            let recorded =
                outputs.and_then(|outputs| ops::record(&*call.configured, &inputs, &outputs, mode));
            let recorded = recorded.about(|| node.label())?;
            for (slot, output) in node.outputs.clone().zip(recorded.outputs) {
                values[slot] = Some(output);
            }
            for (input, new) in recorded.mutations {
                // A later operator that shares the state sees the new value.
                values[node.inputs[input]] = Some(new);
                mutated.extend(segment.inputs.binary_search(&node.inputs[input]));
            }
        }
        mutated.sort_unstable();
        mutated.dedup();
        let states = mutated.iter().map(|&input| &segment.inputs[input]);
        Ok(segment.outputs.iter().chain(states).map(|&slot| value(&values, slot)).collect())
    })?;
    Ok((record, mutated))
}
