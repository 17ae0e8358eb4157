//! One call on arrays: runs it, and while autograd is recording puts it on the tape.

use std::sync::Arc;

use base::{Context, Result, Scalar, mode};
use ops::Forwarded;
use plan::{Call, Function, SavedTensor, Target, Tensors};
use smallvec::SmallVec;
use tensor::{Tensor, Value};

use super::tape::{Array, Arrays, Backward, Entry, Invocation, Node, Origin, Source};

/// Whether a frontend's call on these arrays goes on the tape. A call on constants alone does not.
pub fn records(inputs: &[Array]) -> bool {
    mode::is_recording()
        && inputs.iter().filter_map(|input| input.entry.as_ref()).any(Entry::is_live)
}

#[derive(Clone, Copy)]
pub struct Application<'a> {
    pub context: Context,
    pub inputs: &'a [Array],
    pub scalars: &'a [Scalar],
    /// Set if the call is to be recorded on the tape. It describes the call.
    pub record: Option<&'a dyn Fn() -> Origin>,
}

impl<'a> Application<'a> {
    /// A call that the runtime makes for itself, and that no symbol stands for.
    pub fn unnamed(context: Context, inputs: &'a [Array], record: bool) -> Self {
        Self { context, inputs, scalars: &[], record: record.then_some(&|| Origin::Unknown) }
    }

    /// Runs the function. A recorded call must write every result. Sparse inputs are copied to
    /// dense.
    pub fn run(&self, function: &Arc<Function>, targets: &[Target]) -> Result<Arrays> {
        let tensors = self.dense_inputs()?;
        let call = Call { context: self.context, inputs: &tensors, scalars: self.scalars };
        let results = self.differentiable(function, &tensors, |f| f.run(&call, targets))?;
        for &input in function.mutated() {
            if let state @ Value::Sparse(_) = &self.inputs[input].value {
                state.assign(&tensors[input].clone().into())?;
            }
        }
        Ok(results)
    }

    /// Runs the function with a destination for each result, or with no destinations at all. `None`
    /// stands for a new array.
    pub fn run_into(
        &self, function: &Arc<Function>, destinations: &[Option<Value>],
    ) -> Result<Arrays> {
        let target = |destination: &Option<Value>| match destination {
            Some(Value::Dense(tensor)) => Target::Write(tensor.clone()),
            _ => Target::New,
        };
        let mut targets = SmallVec::<[_; 2]>::new();
        destinations.iter().for_each(|destination| targets.push(target(destination)));
        let mut results = self.run(function, &targets)?;
        for (result, destination) in results.iter_mut().zip(destinations) {
            if let Some(sparse @ Value::Sparse(_)) = destination {
                sparse.assign(&std::mem::replace(&mut result.value, sparse.clone()))?;
            }
        }
        Ok(results)
    }

    /// Takes `view` as the result of a function that only rearranges its input.
    pub fn adopt_view(&self, function: &Arc<Function>, view: Tensor) -> Result<Array> {
        let run = |_: &Arc<Function>| Ok([view].into_iter().collect());
        Ok(self.differentiable(function, &self.dense_inputs()?, run)?.remove(0))
    }

    /// Wraps the outputs of a method's kernel, and records its pullback if the call is recorded.
    pub fn adopt(&self, Forwarded { outputs, pullback }: Forwarded<Value>) -> Arrays {
        let backward = Backward::Opaque(pullback.unwrap_or_else(|| Box::new(|_| Ok(Vec::new()))));
        self.push(&self.wanted(), outputs.len(), outputs, backward)
    }

    fn dense_inputs(&self) -> Result<SmallVec<[Tensor; 4]>> {
        let mut tensors = SmallVec::new();
        for input in self.inputs {
            tensors.push(input.value.to_dense()?);
        }
        Ok(tensors)
    }

    fn differentiable(
        &self, function: &Arc<Function>, inputs: &[Tensor],
        run: impl FnOnce(&Arc<Function>) -> Result<Tensors>,
    ) -> Result<Arrays> {
        if self.record.is_none() {
            let mut results = Arrays::new();
            let outputs = run(function)?;
            outputs.into_iter().for_each(|output| results.push(output.into()));
            return Ok(results);
        }
        let wanted = self.wanted();
        let derivative =
            wanted.contains(&true).then(|| function.derivative(&wanted)).transpose()?;
        let outputs = run(derivative.as_ref().map_or(function, |derivative| &derivative.forward))?;
        let backward = derivative.map_or(Backward::Nothing, |derivative| {
            let save = |&saved: &SavedTensor| match saved {
                SavedTensor::Input(position) => inputs[position].clone(),
                SavedTensor::Output(position) => outputs[position].clone(),
            };
            let saved = derivative.saved.iter().map(save).collect();
            Backward::Derived { saved, derivative, scalars: self.scalars.into() }
        });
        let outputs = outputs.into_iter().map(Value::from).collect();
        Ok(self.push(&wanted, function.result_types().len(), outputs, backward))
    }

    /// For each input, whether it needs a gradient; empty if the call is not recorded.
    pub fn wanted(&self) -> SmallVec<[bool; 8]> {
        let needs = |entry: &Entry| entry.node.needs_gradient && entry.is_live();
        let inputs = if self.record.is_some() { self.inputs } else { &[] };
        inputs.iter().map(|input| input.entry.as_ref().is_some_and(needs)).collect()
    }

    /// Returns the first `results` outputs, after putting a recorded call on the tape.
    fn push(
        &self, wanted: &[bool], results: usize, outputs: SmallVec<[Value; 2]>, backward: Backward,
    ) -> Arrays {
        let Some(origin) = self.record else {
            return outputs.into_iter().map(Array::from).collect();
        };
        let step = Invocation {
            context: self.context,
            origin: origin(),
            sources: self.inputs.iter().map(Source::of).collect(),
            wanted: (0..wanted.len()).filter(|&position| wanted[position]).collect(),
            outputs: outputs.iter().map(|output| output.ty().clone()).collect(),
            backward,
        };
        let node = Node::of(step);
        let array =
            |(index, value)| Array { value, entry: Some(Entry { node: node.clone(), index }) };
        outputs.into_iter().take(results).enumerate().map(array).collect()
    }
}
