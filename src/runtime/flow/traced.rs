//! Traces `foreach` and `while_loop` as a loop node.

use base::mode::Mode;
use base::{DType, Labels, Result, Type, bail, ensure};
use ir::{Graph, Prim, Scan, Val};
use ops::{Control, Flow};

use super::{Subprogram, row_type};
use crate::runtime::trace::trace_inline;

/// A loop node allocates its random numbers and saved tensors for all the steps that it might take.
/// Where running step by step would need no such memory, the node may have only this much.
const MOST_RESERVED_BYTES: usize = 64 << 20;

/// Traces a loop operator. Fails if its graphs cannot be traced, if a state changes its type from
/// step to step, or if the node would do more than running step by step does.
pub fn trace_loop(
    flow: &Flow, programs: &[impl Subprogram], inputs: Vec<Type>, labels: Labels, mode: Mode,
    is_recorded: bool,
) -> Result<Graph> {
    let trace = |graph: usize, inputs: &[Val]| {
        let variables: Vec<_> = flow.sources[graph].iter().map(|&input| inputs[input]).collect();
        trace_inline(programs[graph].graph(), &variables, mode)
    };
    let holds = |inputs: &[Val]| {
        let verdict = trace(0, inputs)?[0];
        ensure!(verdict.count() == 1, "the condition must be one value");
        Ok(verdict.stop_gradient().cast(DType::Bool).reshape(&[]))
    };
    let traced = ir::trace(|| {
        let inputs: Vec<_> = inputs.into_iter().map(Val::input).collect();
        let (steps, sliced, running) = match flow.control {
            Control::Foreach { sliced } => (inputs[0].dim(0), sliced, None),
            Control::While { limit } => (limit, 0, Some(holds(&inputs)?)),
            Control::Cond => bail!("a branch is no loop"),
        };
        let first = flow.states.iter().map(|&input| inputs[input]);
        let scan = Scan {
            steps,
            states: &running.into_iter().chain(first).collect::<Vec<_>>(),
            sliced: &inputs[..sliced],
            invariants: &inputs,
            reverse: false,
            is_conditional: running.is_some(),
        };
        let rows: Vec<_> = scan.sliced.iter().map(|array| row_type(&array.ty(), mode)).collect();
        let flags = usize::from(scan.is_conditional);
        ir::set_labels(labels);
        let (last, stacked) = scan.run(|states, slices, invariants| {
            let mut inputs = invariants.to_vec();
            let set_states = |inputs: &mut [Val], states: &[Val]| {
                flow.states.iter().zip(states).for_each(|(&input, &state)| inputs[input] = state);
            };
            (0..sliced).for_each(|input| inputs[input] = slices[input].reshape(&rows[input].shape));
            set_states(&mut inputs, &states[flags..]);
            let outputs = trace(programs.len() - 1, &inputs)?;
            let (rows, next) = outputs.split_at(flow.stacked());
            let mut pairs = next.iter().zip(&states[flags..]);
            ensure!(pairs.all(|(new, old)| new.ty() == old.ty()), "a state changes its type");
            set_states(&mut inputs, next);
            let goes_on = running.map(|_| holds(&inputs)).transpose()?;
            Ok([goes_on.as_slice(), next, rows].concat())
        })?;
        Ok([&stacked[last.len()..], &last[flags..]].concat())
    })?;
    let drawn = traced.nodes.iter().filter(|node| matches!(node.prim, Prim::Random { .. }));
    let drawn = drawn.map(|node| node.ty.bytes()).fold(0, usize::saturating_add);
    let reserved = match (flow.control, is_recorded) {
        (Control::While { limit }, true) => bytes_per_step(&traced).saturating_mul(limit),
        (_, true) => 0,
        (_, false) => drawn,
    };
    ensure!(reserved <= MOST_RESERVED_BYTES, "it would take too much memory");
    // Outside the node there is only the first test of a condition. The node tests it after its last
    // step too, where no check may fail.
    let has_checks = traced.nodes.iter().any(|node| matches!(node.prim, Prim::Check(_)));
    ensure!(!has_checks, "its condition may raise an error");
    Ok(traced)
}

/// An upper bound on the bytes that the graph's loop saves in each step.
fn bytes_per_step(graph: &Graph) -> usize {
    let bodies = graph.nodes.iter().filter_map(|node| match &node.prim {
        Prim::Loop(looped) => Some((&looped.body, looped.states + looped.sliced)),
        _ => None,
    });
    let bytes = |(body, varying): (&Graph, usize)| {
        let computed = body.nodes.iter().filter(|it| !it.inputs.is_empty() && !it.prim.is_view());
        let given = body.inputs[..varying].iter().map(|&id| &body[id]);
        computed.chain(given).map(|node| node.ty.bytes()).fold(0, usize::saturating_add)
    };
    bodies.map(bytes).fold(0, usize::saturating_add)
}
