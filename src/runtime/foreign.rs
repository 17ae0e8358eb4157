//! The runtime's support for operators and functions that a frontend computes in callbacks.

use base::{Context, Result, StorageType, Type, mode};
use engine::Access;
use engine::fault::Fault;
use ops::{Forwarded, Pullback};
use tensor::{Tensor, Value};

use super::NDArray;
use super::application::Application;
use super::invoke::deliver;

/// Runs a frontend's forward or backward callback in the given mode, with autograd recording off.
pub fn computing<R>(training: bool, callback: impl FnOnce() -> R) -> R {
    mode::without_recording(|| mode::with_training(training, callback))
}

/// Runs a callback with a kernel's error handling: it is skipped if an array that it reads has
/// failed, and its own failure is deferred to the next wait on an array that it writes.
pub fn deferred(
    reads: &[Value], writes: &[Value], callback: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let stored = |arrays: &[Value]| arrays.iter().map(Value::stored).collect::<Vec<_>>();
    let (reads, before) = (stored(reads), stored(writes));
    let skip = Access::new(reads.iter().map(Tensor::storage), before.iter().map(Tensor::storage))?
        .inherit_faults();
    if let Some(Err(error)) = (!skip).then(callback) {
        Access::new([], stored(writes).iter().map(Tensor::storage))?.mark(&Fault::happened(error));
    }
    Ok(())
}

/// The arrays of a backward callback.
pub struct Gradients {
    context: Context,
    inputs: Vec<Type>,
    outputs: Vec<Type>,
    /// The storage types of the leading inputs' gradients; the rest are dense.
    pub storage_types: Vec<StorageType>,
}

impl Gradients {
    pub fn new(context: Context, inputs: &[Value], outputs: &[Value]) -> Self {
        let [inputs, outputs] =
            [inputs, outputs].map(|arrays| arrays.iter().map(|array| array.ty().clone()).collect());
        Self { context, inputs, outputs, storage_types: Vec::new() }
    }

    /// Calls `backward` with a dense gradient for every output, and a zeroed array for each input's
    /// gradient. Returns the latter.
    pub fn compute(
        &self, heads: &[Option<Value>], backward: impl FnOnce(&[Value], &[Value]) -> Result<()>,
    ) -> Result<Vec<Option<Value>>> {
        let head = |(head, ty): (&Option<Value>, &Type)| match head {
            Some(head) => head.stored_as(StorageType::Dense),
            None => Value::zeros(self.context, StorageType::Dense, ty),
        };
        let zeros = |(input, ty): (usize, &Type)| {
            Value::zeros(
                self.context,
                self.storage_types.get(input).copied().unwrap_or_default(),
                ty,
            )
        };
        let heads = heads.iter().zip(&self.outputs).map(head).collect::<Result<Vec<_>>>()?;
        let results = self.inputs.iter().enumerate().map(zeros).collect::<Result<Vec<_>>>()?;
        deferred(&heads, &results, || backward(&heads, &results))?;
        Ok(results.into_iter().map(Some).collect())
    }
}

/// Records on the tape that a frontend computed `outputs`, at least one, from `handles`.
pub fn record_function(
    handles: &[&NDArray], outputs: &[&NDArray], pullback: Pullback<Value>,
) -> Result<()> {
    outputs.iter().try_for_each(|output| output.check_recordable(&[]))?;
    let inputs: Vec<_> = handles.iter().map(|input| input.array()).collect::<Result<_>>()?;
    let values = outputs.iter().map(|output| output.value()).collect::<Result<_>>()?;
    let forwarded = Forwarded { outputs: values, pullback: Some(pullback) };
    let context = forwarded.outputs[0].context();
    deliver(Application::unnamed(context, &inputs, true).adopt(forwarded), handles, outputs);
    Ok(())
}
