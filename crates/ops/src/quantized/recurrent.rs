//! An LSTM whose matrix products are of 8-bit integers.

use base::Type;
use base::mode::Mode;
use ir::{Graph, Id, Loop, Prim};

use super::counterpart::{Counterpart, Like, add};
use super::products::{by_channel, stacked};
use super::range::{Quantized, Range};
use crate::prelude::*;
use crate::{Attributes, lookup};

#[derive(Clone)]
struct Lstm;

impl Counterpart for Lstm {
    const NAME: &str = "RNN";

    fn read(attributes: &Attributes) -> Result<Self> {
        let mode: String = lookup(attributes, "mode", None)?;
        ensure!(mode == "lstm", "mode must be lstm, not {mode}");
        let has_lengths = lookup(attributes, "use_sequence_length", Some(false))?;
        ensure!(!has_lengths, "use_sequence_length is not supported");
        Ok(Self)
    }
}

/// In a symbol the scale and the shift are named as a range would be.
const INPUTS: [&str; 6] = ["data", "parameters", "state", "state_cell", "min_data", "max_data"];

pub fn register(registry: &mut Registry) {
    add(
        registry,
        Op::<Like<Lstm>>::new("_contrib_quantized_rnn", "LSTM layers over asymmetric uint8 data.")
            .inputs(&["data", "parameters", "state", "state_cell", "data_scale", "data_shift"])
            .input_name(|_, input| INPUTS[input].into())
            // The last name is misspelt in MXNet, and symbols are read by it.
            .outputs(&["output", "state_output", "statecell_ouput"])
            .output_count(|p| p.float.output_names().len())
            .zero_gradient()
            .shapes(|p, s| {
                p.shapes(s, s.outputs.len())?;
                (4..6).try_for_each(|input| s.set_input(input, [Some(1)]))
            })
            .dtypes(|_, t| {
                t.set_input(0, DType::U8)?;
                t.set_input(1, DType::F32)?;
                t.unify(1..6, 0..t.outputs.len()).map(drop)
            })
            .body(layers),
    );
}

/// Traces the float layers with each matrix product in integers. The data is already quantised, and
/// every other factor is quantised in its own range.
fn layers(p: &Like<Lstm>, x: &Args) -> Result<Vec<Val>> {
    let types: Vec<_> = x[..4].iter().map(|x| Type::new(DType::F32, &x.shape())).collect();
    let graph = ir::trace(|| {
        let inputs: Vec<_> = types.into_iter().map(Val::input).collect();
        p.float.body(&Args { inputs: &inputs, mode: Mode { training: false, ..x.mode }, ..*x })
    })?;
    let (graph, scale, shift) = (with_integer_products(&graph, Some(graph.inputs[0]))?, x[4], x[5]);
    let real = (x[0].cast(DType::F32) - shift) / scale;
    let known = graph.inputs.iter().copied().zip([real, x[1], x[2], x[3]]);
    graph.retrace(known, &graph.outputs, |id, values| {
        let node = Some(&graph[id]).filter(|node| node.prim == Prim::Matmul)?;
        let (weight, steps) = by_channel(values.get(node.inputs[1]).transposed());
        let offsets = weight.cast(DType::F32).sum(&[1]).flatten() * shift;
        let rows = x[0].reshape(&graph[node.inputs[0]].ty.shape);
        Some((times(rows, weight) - offsets) * (steps / scale))
    })
}

/// Rewrites a graph's matrix products as integer products, but for those whose left factor is
/// `data`.
fn with_integer_products(graph: &Graph, data: Option<Id>) -> Result<Graph> {
    graph.expand(|id, values, is_read| {
        let operands = values.of(&graph[id].inputs);
        match &graph[id].prim {
            Prim::Loop(looped) => {
                let body = with_integer_products(&looped.body, None);
                let results =
                    body.and_then(|body| Loop { body, ..**looped }.apply(&operands, is_read));
                Some(results.unwrap_or_else(|error| fail(error)))
            }
            Prim::Matmul if Some(graph.viewed(graph[id].inputs[0])) != data => {
                let (weight, steps) = by_channel(operands[1].transposed());
                let rows = Quantized::new(operands[0], Range::of(operands[0]), DType::I8);
                Some(vec![Some(times(rows.values, weight) * (steps * rows.step()))])
            }
            _ => None,
        }
    })
}

/// The dot product of each 8-bit row with each row of the weight, as floats.
fn times(rows: Val, weight: Val) -> Val {
    let sums = stacked(rows.expand(1), weight.expand(0), Val::constant(0, DType::I32));
    sums.reshape(&[rows.dim(0), weight.dim(0)]).cast(DType::F32)
}
