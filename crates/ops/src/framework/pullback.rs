//! Differentiating a small function from inside a body or a gradient rule.

use base::Result;
use ir::Val;

/// The gradient of each input of `function`, given one for each of its results. The function is
/// recorded apart, so it must not capture a `Val`; what its gradient reads is computed again.
pub fn pull_back(
    inputs: &[Val], heads: &[Val], function: impl FnOnce(&[Val]) -> Vec<Val>,
) -> Result<Vec<Val>> {
    let types: Vec<_> = inputs.iter().map(|input| input.ty()).collect();
    let graph =
        ir::record(|| Ok(function(&types.into_iter().map(Val::input).collect::<Vec<_>>())))?;
    let joint = ir::differentiate(&graph, &graph.outputs, &vec![true; inputs.len()])?;
    let ids = graph.inputs.iter().chain(&joint.heads).copied();
    let known: Vec<_> = ids.zip(inputs.iter().chain(heads).copied()).collect();
    joint.graph.replay(known, &joint.graph.outputs, |_, _| None)
}
