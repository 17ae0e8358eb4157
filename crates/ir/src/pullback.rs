//! Differentiating a small function from inside a body or a gradient rule.

use base::Result;

use super::tracer::labels;
use super::{Val, differentiate, set_labels, trace_function};

/// The gradient of each input of `function`, given a gradient for each of its results. The function
/// is traced separately, so it must not capture a `Val`. The forward values that its VJP reads are
/// recomputed rather than saved.
pub fn pull_back(
    inputs: &[Val], heads: &[Val], function: impl FnOnce(&[Val]) -> Vec<Val>,
) -> Result<Vec<Val>> {
    let types = inputs.iter().map(|input| input.ty());
    let graph = trace_function(types, |x| Ok(function(x)))?.differentiable()?;
    let joint = differentiate(&graph, &graph.outputs, &vec![true; inputs.len()])?;
    let ids = graph.inputs.iter().chain(&joint.heads).copied();
    let known: Vec<_> = ids.zip(inputs.iter().chain(heads).copied()).collect();
    let own_labels = labels();
    let gradients = joint.graph.retrace(known, &joint.graph.outputs, |_, _| None);
    set_labels(own_labels);
    gradients
}
