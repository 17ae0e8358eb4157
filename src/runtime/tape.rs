//! The autograd tape: what recorded calls leave behind for the backward pass.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use smallvec::SmallVec;

use super::Array;
use crate::base::sync::lock;
use crate::base::{Context, Result, Scalar};
use crate::ir::Type;
use crate::ops::{Forwarded, Pullback, Scalars};
use crate::plan::{Call, Derivative, Function, Kept, Request, Target};
use crate::tensor::Tensor;

pub type Arrays = SmallVec<[Array; 2]>;

/// One output of a node.
#[derive(Clone)]
pub struct Entry {
    pub(super) node: Arc<Node>,
    pub(super) index: usize,
}

pub(super) struct Node {
    /// Rises with time, so a node comes after all its inputs.
    pub serial: u64,
    /// Whether any variable that wants a gradient leads here.
    pub needs_gradient: bool,
    pub kind: Kind,
}

pub(super) enum Kind {
    Variable(Variable),
    /// Empty once a backward pass has released it.
    Step(Mutex<Option<Arc<Step>>>),
}

pub struct Variable {
    pub gradient: Tensor,
    pub request: Request,
    /// Set by each backward pass; frontends clear it to find stale gradients.
    pub fresh: AtomicBool,
}

pub(super) struct Step {
    pub context: Context,
    /// Each input that needs a gradient: its position and its entry.
    pub inputs: Vec<(usize, Entry)>,
    pub outputs: Vec<Type>,
    pub backward: Backward,
}

pub(super) enum Backward {
    /// No input needs a gradient.
    Nothing,
    Derived {
        derivative: Arc<Derivative>,
        kept: Vec<Tensor>,
        scalars: Scalars,
    },
    Opaque(Pullback),
}

impl Node {
    fn new(needs_gradient: bool, kind: Kind) -> Arc<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { serial: SERIAL.fetch_add(1, Relaxed), needs_gradient, kind })
    }

    pub fn step(&self) -> Option<Arc<Step>> {
        if let Kind::Step(step) = &self.kind { lock(step).clone() } else { None }
    }

    pub fn release(&self) {
        if let Kind::Step(step) = &self.kind {
            let _released = lock(step).take();
        }
    }

    fn take_inputs(&mut self) -> Vec<(usize, Entry)> {
        let Kind::Step(step) = &mut self.kind else { return Vec::new() };
        let step = step.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        step.and_then(Arc::into_inner).map(|step| step.inputs).unwrap_or_default()
    }
}

/// Frees a chain of any length without recursion.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = self.take_inputs();
        while let Some((_, entry)) = orphans.pop() {
            orphans.extend(
                Arc::into_inner(entry.node).into_iter().flat_map(|mut node| node.take_inputs()),
            );
        }
    }
}

impl Entry {
    /// A leaf whose gradient goes to `gradient`.
    pub fn variable(gradient: Tensor, request: Request) -> Self {
        let variable = Variable { gradient, request, fresh: AtomicBool::new(false) };
        Self { node: Node::new(request != Request::Null, Kind::Variable(variable)), index: 0 }
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        if let Kind::Variable(variable) = &self.node.kind { Some(variable) } else { None }
    }

    /// False once its graph has been released; the array is then a constant again.
    pub fn is_live(&self) -> bool {
        self.as_variable().is_some() || self.node.step().is_some()
    }
}

fn wanted(inputs: &[Array]) -> SmallVec<[bool; 8]> {
    let needs = |entry: &Entry| entry.node.needs_gradient && entry.is_live();
    inputs.iter().map(|input| input.entry.as_ref().is_some_and(needs)).collect()
}

/// Puts a step on the tape, and returns its first `results` outputs.
fn push(
    context: Context, inputs: &[Array], wanted: &[bool], outputs: &[Tensor], results: usize,
    backward: Backward,
) -> Arrays {
    let tracked = inputs.iter().enumerate().filter(|&(position, _)| wanted[position]);
    let inputs: Vec<_> =
        tracked.filter_map(|(position, x)| Some((position, x.entry.clone()?))).collect();
    let needs_gradient = !inputs.is_empty();
    let step = Step {
        context,
        inputs,
        outputs: outputs.iter().map(|tensor| tensor.ty().clone()).collect(),
        backward,
    };
    let node = Node::new(needs_gradient, Kind::Step(Mutex::new(Some(Arc::new(step)))));
    let array = |(index, tensor): (usize, &Tensor)| Array {
        tensor: tensor.clone(),
        entry: Some(Entry { node: node.clone(), index }),
    };
    outputs[..results].iter().enumerate().map(array).collect()
}

/// A call of a function on arrays.
pub(super) struct Application<'a> {
    pub context: Context,
    pub inputs: &'a [Array],
    pub scalars: &'a [Scalar],
    pub record: bool,
}

impl Application<'_> {
    /// Runs it, and if asked records it. A recorded call must write every result.
    pub fn run(&self, function: &Function, targets: &[Target]) -> Result<Arrays> {
        let tensors: SmallVec<[Tensor; 4]> =
            self.inputs.iter().map(|input| input.tensor.clone()).collect();
        let call = Call { context: self.context, inputs: &tensors, scalars: self.scalars };
        if !self.record {
            return Ok(function.run(&call, targets)?.into_iter().map(Array::from).collect());
        }
        self.record_with(function, |forward| forward.run(&call, targets))
    }

    fn record_with(
        &self, function: &Function, run: impl FnOnce(&Function) -> Result<crate::plan::Tensors>,
    ) -> Result<Arrays> {
        let wanted = wanted(self.inputs);
        let derivative =
            wanted.contains(&true).then(|| function.derivative(&wanted)).transpose()?;
        let outputs = run(derivative.as_ref().map_or(function, |derivative| &derivative.forward))?;
        let backward = derivative.map_or(Backward::Nothing, |derivative| {
            let keep = |&kept: &Kept| match kept {
                Kept::Input(position) => self.inputs[position].tensor.clone(),
                Kept::Output(position) => outputs[position].clone(),
            };
            Backward::Derived {
                kept: derivative.kept.iter().map(keep).collect(),
                derivative,
                scalars: self.scalars.into(),
            }
        });
        Ok(push(
            self.context,
            self.inputs,
            &wanted,
            &outputs,
            function.result_types().len(),
            backward,
        ))
    }

    /// Wraps what an opaque step gave, and if asked records it.
    pub fn adopt(&self, Forwarded { outputs, pullback }: Forwarded) -> Arrays {
        if !self.record {
            return outputs.into_iter().map(Array::from).collect();
        }
        let backward = Backward::Opaque(pullback.unwrap_or_else(|| Box::new(|_| Ok(Vec::new()))));
        push(self.context, self.inputs, &wanted(self.inputs), &outputs, outputs.len(), backward)
    }
}

/// Records `view` as the result of a function that only rearranges `source`.
pub(super) fn record_view(function: &Function, source: &Array, view: Tensor) -> Result<Array> {
    let call = Application {
        context: view.context(),
        inputs: std::slice::from_ref(source),
        scalars: &[],
        record: true,
    };
    Ok(call.record_with(function, |_| Ok([view].into_iter().collect()))?.remove(0))
}

/// The array on a context's device. It keeps its entry: the backward pass carries each gradient to
/// the device where it belongs.
pub(super) fn moved(array: &Array, context: Context) -> Result<Array> {
    Ok(Array { tensor: array.tensor.on(context)?, entry: array.entry.clone() })
}
