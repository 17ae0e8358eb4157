//! The inference rules of control-flow operators, which follow from those of their graphs.

use base::{DType, PartialShape, Result, ensure};
use ops::{Control, Fact, Facts, Flow};

use super::subgraph::Subgraph;

pub(super) fn check_graphs(flow: &Flow, graphs: &[Subgraph]) -> Result<()> {
    for (number, (Subgraph { graph, .. }, sources)) in graphs.iter().zip(&flow.sources).enumerate()
    {
        let is_condition = number == 0 && graphs.len() > 1;
        let expected = (sources.len(), if is_condition { 1 } else { flow.outputs });
        ensure!(
            (graph.variables.len(), graph.outputs.len()) == expected,
            "graph {number} must have {} variables and {} outputs",
            expected.0,
            expected.1
        );
    }
    Ok(())
}

/// Applies a graph's rules to the facts of the operator's inputs and of the graph's outputs.
fn infer<T: Fact>(
    (graph, sources): (&Subgraph, &Vec<usize>), inputs: &mut [T], outputs: &mut [T], numpy: bool,
) -> Result<()> {
    let mut own: Vec<_> = sources.iter().map(|&input| inputs[input].clone()).collect();
    graph.infer(&mut own, outputs, numpy)?;
    sources.iter().zip(&own).try_for_each(|(&input, fact)| inputs[input].merge(fact))
}

pub(super) fn dtypes(flow: &Flow, graphs: &[Subgraph], t: &mut Facts<Option<DType>>) -> Result<()> {
    for (&input, output) in flow.states.iter().zip(flow.stacked()..) {
        t.unify([input], [output])?;
    }
    let mut graphs = graphs.iter().zip(&flow.sources);
    let condition = if graphs.len() > 1 { graphs.next() } else { None };
    graphs.try_for_each(|graph| infer(graph, t.inputs, t.outputs, t.numpy))?;
    condition.map_or(Ok(()), |graph| infer(graph, t.inputs, &mut [None], t.numpy))
}

pub(super) fn shapes(flow: &Flow, graphs: &[Subgraph], s: &mut Facts<PartialShape>) -> Result<()> {
    let graphs: Vec<_> = graphs.iter().zip(&flow.sources).collect();
    // A graph that does not fit its inputs is no error here, since it may never run.
    let mut outputs_of = |number: usize| {
        let mut outputs = vec![PartialShape::default(); flow.outputs];
        infer(graphs[number], s.inputs, &mut outputs, s.numpy).map_or(Vec::new(), |()| outputs)
    };
    match flow.control {
        Control::Foreach { sliced } => foreach_shapes(flow, graphs[0], sliced, s),
        // The states may change their shapes from step to step.
        Control::While { limit } => (0..flow.stacked())
            .zip(outputs_of(1))
            .try_for_each(|(output, row)| s.set_output(output, with_rows(Some(limit), &row))),
        Control::Cond => {
            let pairs = outputs_of(1).into_iter().zip(outputs_of(2)).enumerate();
            let mut agreed = pairs.filter(|(_, (first, second))| first == second);
            agreed.try_for_each(|(output, (shape, _))| s.set_output(output, shape))
        }
    }
}

fn foreach_shapes(
    flow: &Flow, body: (&Subgraph, &Vec<usize>), sliced: usize, s: &mut Facts<PartialShape>,
) -> Result<()> {
    for (&input, output) in flow.states.iter().zip(flow.stacked()..) {
        s.unify([input], [output])?;
    }
    let (mut inputs, mut outputs) = (s.inputs.to_vec(), s.outputs.to_vec());
    ensure!(inputs[..sliced].iter().all(|x| x.rank() != Some(0)), "it cannot run over a scalar");
    let steps = inputs[..sliced].iter().find_map(|shape| shape.dims()?[0]);
    for shape in inputs[..sliced].iter_mut().chain(&mut outputs[..flow.stacked()]) {
        *shape = shape.dims().and_then(|dims| dims.get(1..)).map_or_else(Default::default, |row| {
            if row.is_empty() && !s.numpy {
                [Some(1)].into()
            } else {
                row.iter().copied().collect()
            }
        });
    }
    infer(body, &mut inputs, &mut outputs, s.numpy)?;
    for (input, shape) in inputs.into_iter().enumerate() {
        let is_vector = s.inputs[input].rank() == Some(1);
        match input < sliced {
            true if is_vector => s.set_input(input, [steps])?,
            true => s.set_input(input, with_rows(steps, &shape))?,
            false => s.set_input(input, shape)?,
        }
    }
    outputs.into_iter().enumerate().try_for_each(|(output, shape)| {
        s.set_output(output, if output < flow.stacked() { with_rows(steps, &shape) } else { shape })
    })
}

fn with_rows(rows: Option<usize>, row: &PartialShape) -> PartialShape {
    row.dims()
        .map_or_else(PartialShape::default, |dims| [rows].iter().chain(dims).copied().collect())
}
