//! What computing in a frontend's callbacks needs from the runtime.

use super::NDArray;
use super::compute::filled;
use super::invoke::deliver;
use super::tape::{Application, Origin};
use crate::base::{Context, Result, mode};
use crate::engine::Access;
use crate::engine::fault::Fault;
use crate::ir::Type;
use crate::ops::{Forwarded, Pullback};
use crate::tensor::Tensor;

/// Runs a frontend's forward or backward pass: in the given mode, and never recording.
pub fn computing<R>(training: bool, callback: impl FnOnce() -> R) -> R {
    let (was_recording, was_training) = (mode::set_recording(false), mode::set_training(training));
    let result = callback();
    mode::set_recording(was_recording);
    mode::set_training(was_training);
    result
}

/// Runs a callback as a kernel is run: not at all after a failure upstream, and with its own
/// failure deferred to the next wait on what it writes.
pub fn deferred(reads: &[Tensor], writes: &[Tensor], callback: impl FnOnce() -> Result<()>) {
    let access =
        || Access::new(reads.iter().map(Tensor::storage), writes.iter().map(Tensor::storage));
    let skip = access().inherit_faults();
    if let Some(Err(error)) = (!skip).then(callback) {
        access().mark(&Fault::happened(error));
    }
}

/// The arrays of a backward callback.
pub struct Gradients {
    context: Context,
    inputs: Vec<Type>,
    outputs: Vec<Type>,
}

impl Gradients {
    pub fn new(context: Context, inputs: &[Tensor], outputs: &[Tensor]) -> Self {
        let [inputs, outputs] = [inputs, outputs]
            .map(|tensors| tensors.iter().map(|tensor| tensor.ty().clone()).collect());
        Self { context, inputs, outputs }
    }

    /// Calls `backward` with every output's gradient, and an array of zeros for each input's.
    pub fn compute(
        &self, heads: &[Option<Tensor>], backward: impl FnOnce(&[Tensor], &[Tensor]) -> Result<()>,
    ) -> Result<Vec<Option<Tensor>>> {
        let zeros = |ty: &Type| filled(self.context, ty, 0);
        let head =
            |(head, ty): (&Option<Tensor>, &Type)| head.clone().map_or_else(|| zeros(ty), Ok);
        let heads = heads.iter().zip(&self.outputs).map(head).collect::<Result<Vec<_>>>()?;
        let results = self.inputs.iter().map(zeros).collect::<Result<Vec<_>>>()?;
        deferred(&heads, &results, || backward(&heads, &results));
        Ok(results.into_iter().map(Some).collect())
    }
}

/// Records that a frontend computed `outputs`, of which there is at least one, from `inputs`.
pub fn record_function(
    inputs: &[&NDArray], outputs: &[&NDArray], pullback: Pullback,
) -> Result<()> {
    outputs.iter().try_for_each(|output| output.check_recordable())?;
    let inputs: Vec<_> = inputs.iter().map(|input| input.array()).collect::<Result<_>>()?;
    let tensors = outputs.iter().map(|output| output.tensor()).collect::<Result<_>>()?;
    let forwarded = Forwarded { outputs: tensors, pullback: Some(pullback) };
    let context = forwarded.outputs[0].context();
    let call =
        Application { context, inputs: &inputs, scalars: &[], record: Some(&|| Origin::Unknown) };
    deliver(call.adopt(forwarded), outputs);
    Ok(())
}
