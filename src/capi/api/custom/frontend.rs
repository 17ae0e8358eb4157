//! What Custom and the legacy operators have in common.

use std::sync::Arc;

use base::{DType, PartialShape, Result, StorageType, bail, ensure};
use ir::Val;
use ops::{Args, Arguments, Configured, Fact, Facts, Key, Method, Scalars, Storages};
use tensor::Value;

/// The names of an operator's arrays.
#[derive(Clone)]
pub struct Signature {
    pub arguments: Vec<String>,
    pub outputs: Vec<String>,
    pub states: Vec<String>,
}

impl Signature {
    pub fn new(arguments: Vec<String>, outputs: Vec<String>, states: Vec<String>) -> Result<Self> {
        ensure!(!outputs.is_empty(), "it needs at least one output");
        Ok(Self { arguments, outputs, states })
    }

    /// Asks the frontend, which lists arguments, outputs and then states, once it has something to
    /// go by.
    pub fn infer<T: Fact>(
        &self, facts: &mut Facts<T>, ask: impl FnOnce(&[T]) -> Result<Vec<T>>,
    ) -> Result<()> {
        let (arguments, states) = facts.inputs.split_at(self.arguments.len());
        if !arguments.is_empty() && !arguments.iter().any(T::is_known) {
            return Ok(());
        }
        let mut inputs = ask(&[arguments, facts.outputs, states].concat())?;
        let first = self.arguments.len();
        let outputs: Vec<_> = inputs.drain(first..first + self.outputs.len()).collect();
        inputs.into_iter().enumerate().try_for_each(|(at, fact)| facts.set_input(at, fact))?;
        outputs.into_iter().enumerate().try_for_each(|(at, fact)| facts.set_output(at, fact))
    }
}

/// An operator that a frontend infers and computes. It always runs by a method.
pub trait Frontend: Send + Sync + Sized + 'static {
    fn signature(&self) -> &Signature;
    /// Completes the shapes, as [`Signature::infer`] lists them.
    fn infer_shapes(&self, known: &[PartialShape], numpy: bool) -> Result<Vec<PartialShape>>;
    fn infer_dtypes(&self, facts: &mut Facts<Option<DType>>) -> Result<()>;
    fn method_for(&self, inputs: &[StorageType]) -> Result<Method<'_>>;

    /// See [`Configured::without_state`].
    fn without_state(&self) -> Option<Self> {
        None
    }
}

/// A [`Frontend`] operator as the runtime calls it.
pub struct Hosted<F>(pub F);

impl<F: Frontend> Configured for Hosted<F> {
    fn input_names(&self) -> Vec<String> {
        [&self.0.signature().arguments[..], &self.0.signature().states].concat()
    }

    fn output_names(&self) -> Vec<String> {
        self.0.signature().outputs.clone()
    }

    fn visible_outputs(&self) -> usize {
        self.0.signature().outputs.len()
    }

    fn mutated_inputs(&self) -> Vec<usize> {
        (self.0.signature().arguments.len()..).take(self.0.signature().states.len()).collect()
    }

    fn shapes(&self, facts: &mut Facts<PartialShape>) -> Result<()> {
        let numpy = facts.numpy;
        self.0.signature().infer(facts, |known| self.0.infer_shapes(known, numpy))
    }

    fn dtypes(&self, facts: &mut Facts<Option<DType>>) -> Result<()> {
        self.0.infer_dtypes(facts)
    }

    fn method(&self, storages: &Storages) -> Result<Option<Method<'_>>> {
        self.0.method_for(storages.inputs).map(Some)
    }

    fn body(&self, _: &Args) -> Result<Vec<Val>> {
        bail!("internal error: an opaque operator cannot be recorded")
    }

    fn key(&self, _: &mut Key) {}

    fn bind(&mut self, _: &mut Scalars) {}

    fn without_state(&self) -> Option<Arc<dyn Configured>> {
        Some(Arc::new(Self(self.0.without_state()?)))
    }
}

/// Zeros for a forward callback to write. Those past `storage_types` are dense.
pub fn new_outputs(call: &Arguments<Value>, storage_types: &[StorageType]) -> Result<Vec<Value>> {
    let zeros = |(at, ty): (usize, &Option<_>)| {
        let storage = storage_types.get(at).copied().unwrap_or_default();
        Value::zeros(call.context, storage, ty.as_ref().ok_or_else(ops::unknown_shape)?)
    };
    call.outputs.iter().enumerate().map(zeros).collect()
}
