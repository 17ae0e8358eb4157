//! The autograd tape: what recorded calls leave behind for the backward pass.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use smallvec::SmallVec;

use super::Array;
use crate::base::sync::lock;
use crate::base::{Context, Result, Scalar, mode};
use crate::engine::Address;
use crate::ir::{Label, Type};
use crate::ops::{Forwarded, Operator, Pullback, Scalars};
use crate::plan::{Call, Derivative, Function, Kept, Request, Target, Tensors};
use crate::symbol::Symbol;
use crate::tensor::{Tensor, Value};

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
    pub gradient: Value,
    pub request: Request,
    /// Set by each backward pass; frontends clear it to find stale gradients.
    pub fresh: AtomicBool,
    /// As in MXNet, a variable that wants no gradient has none to show once its graph is released.
    pub is_spent: AtomicBool,
}

pub(super) struct Step {
    pub context: Context,
    pub origin: Origin,
    pub sources: Vec<Source>,
    /// The positions of the sources that need a gradient.
    pub wanted: Vec<usize>,
    pub outputs: Vec<Type>,
    pub backward: Backward,
}

impl Step {
    /// Each input that needs a gradient, with its position.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.wanted
            .iter()
            .filter_map(|&position| Some((position, self.sources[position].entry.as_ref()?)))
    }
}

/// An input of a step. The address tells apart the arrays that no step made.
pub(super) struct Source {
    pub entry: Option<Entry>,
    pub address: Address,
}

/// What a step was, for turning the tape into a symbol.
pub(super) enum Origin {
    /// Each takes the outputs of the one before, and has these attributes.
    Operators(Vec<(&'static Operator, Vec<(String, String)>)>),
    Graph {
        symbol: Symbol,
        is_inlined: bool,
    },
    /// An operator of a symbol that ran by its own method.
    Method(Label),
    Unknown,
}

impl Origin {
    /// For a step whose backward pass is opaque.
    pub fn label(&self) -> Label {
        match self {
            Self::Operators(operators) => Label::new(operators[0].0.name()),
            Self::Method(label) => label.clone(),
            Self::Graph { .. } | Self::Unknown => Label::new("Function"),
        }
    }
}

pub(super) enum Backward {
    /// No input needs a gradient.
    Nothing,
    Derived {
        derivative: Arc<Derivative>,
        kept: Vec<Tensor>,
        scalars: Scalars,
    },
    Opaque(Pullback<Value>),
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
        let Kind::Step(step) = &self.kind else { return };
        let released = lock(step).take();
        let sources = released.iter().flat_map(|step| &step.sources);
        for variable in sources.filter_map(|source| source.entry.as_ref()?.as_variable()) {
            variable.is_spent.store(variable.request == Request::Null, Relaxed);
        }
    }

    fn take_inputs(&mut self) -> Vec<Entry> {
        let Kind::Step(step) = &mut self.kind else { return Vec::new() };
        let step = step.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        step.and_then(Arc::into_inner)
            .into_iter()
            .flat_map(|step| step.sources)
            .filter_map(|source| source.entry)
            .collect()
    }
}

/// Frees a chain of any length without recursion.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = self.take_inputs();
        while let Some(entry) = orphans.pop() {
            orphans.extend(
                Arc::into_inner(entry.node).into_iter().flat_map(|mut node| node.take_inputs()),
            );
        }
    }
}

impl Entry {
    /// A leaf whose gradient goes to `gradient`.
    pub fn variable(gradient: Value, request: Request) -> Self {
        let variable = Variable { gradient, request, fresh: false.into(), is_spent: false.into() };
        Self { node: Node::new(request != Request::Null, Kind::Variable(variable)), index: 0 }
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        if let Kind::Variable(variable) = &self.node.kind { Some(variable) } else { None }
    }

    /// Whether the gradient that reaches this entry can make any difference.
    pub(super) fn reads_gradient(&self) -> bool {
        self.node.step().is_none_or(|step| match &step.backward {
            Backward::Nothing => false,
            Backward::Derived { derivative, .. } => {
                derivative.reads_head.get(self.index) != Some(&false)
            }
            Backward::Opaque(_) => true,
        })
    }

    /// False once its graph has been released; the array is then a constant again.
    pub fn is_live(&self) -> bool {
        self.as_variable().is_some() || self.node.step().is_some()
    }
}

/// A step that has read an array. It does not keep the step alive.
#[derive(Clone, Default)]
pub(super) struct Reader(Weak<Node>);

impl Reader {
    pub fn of(result: &Entry) -> Self {
        Self(Arc::downgrade(&result.node))
    }

    pub fn is_live(&self) -> bool {
        self.0.upgrade().is_some_and(|node| node.step().is_some())
    }
}

/// Whether a frontend's call on these arrays goes on the tape. One on constants alone does not.
pub(super) fn records(inputs: &[Array]) -> bool {
    mode::is_recording()
        && inputs.iter().filter_map(|input| input.entry.as_ref()).any(Entry::is_live)
}

/// A call on arrays.
#[derive(Clone, Copy)]
pub(super) struct Application<'a> {
    pub context: Context,
    pub inputs: &'a [Array],
    pub scalars: &'a [Scalar],
    /// If the call is to be recorded, what it was.
    pub record: Option<&'a dyn Fn() -> Origin>,
}

impl Application<'_> {
    /// A recorded call must write every result. Sparse inputs take part as dense copies.
    pub fn run(&self, function: &Function, targets: &[Target]) -> Result<Arrays> {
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

    /// There is a destination for each result, or for none. `None` stands for a new array.
    pub fn run_into(&self, function: &Function, destinations: &[Option<Value>]) -> Result<Arrays> {
        let target = |destination: &Option<Value>| match destination {
            Some(Value::Dense(tensor)) => Target::Write(tensor.clone()),
            _ => Target::New,
        };
        let targets: SmallVec<[_; 2]> = destinations.iter().map(target).collect();
        let mut results = self.run(function, &targets)?;
        for (result, destination) in results.iter_mut().zip(destinations) {
            if let Some(sparse @ Value::Sparse(_)) = destination {
                sparse.assign(&std::mem::replace(&mut result.value, sparse.clone()))?;
            }
        }
        Ok(results)
    }

    /// Takes `view` as the result of a function that only rearranges its input.
    pub fn adopt_view(&self, function: &Function, view: Tensor) -> Result<Array> {
        let run = |_: &Function| Ok([view].into_iter().collect());
        Ok(self.differentiable(function, &self.dense_inputs()?, run)?.remove(0))
    }

    /// Takes what a method's kernel gave.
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
        &self, function: &Function, inputs: &[Tensor],
        run: impl FnOnce(&Function) -> Result<Tensors>,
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
            let keep = |&kept: &Kept| match kept {
                Kept::Input(position) => inputs[position].clone(),
                Kept::Output(position) => outputs[position].clone(),
            };
            let kept = derivative.kept.iter().map(keep).collect();
            Backward::Derived { kept, derivative, scalars: self.scalars.into() }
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
        let source =
            |input: &Array| Source { entry: input.entry.clone(), address: input.value.address() };
        let step = Step {
            context: self.context,
            origin: origin(),
            sources: self.inputs.iter().map(source).collect(),
            wanted: (0..wanted.len()).filter(|&position| wanted[position]).collect(),
            outputs: outputs.iter().map(|output| output.ty().clone()).collect(),
            backward,
        };
        let node = Node::new(!step.wanted.is_empty(), Kind::Step(Mutex::new(Some(Arc::new(step)))));
        let array =
            |(index, value)| Array { value, entry: Some(Entry { node: node.clone(), index }) };
        outputs.into_iter().take(results).enumerate().map(array).collect()
    }
}

/// The array on a context's device. It keeps its entry: the backward pass carries each gradient to
/// the device where it belongs.
pub(super) fn moved(array: &Array, context: Context) -> Result<Array> {
    Ok(Array { value: array.value.on(context)?, entry: array.entry.clone() })
}
