//! The autograd tape: what recorded calls leave behind for the backward pass.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use base::sync::lock;
use base::{Context, Label, Result, Type};
use engine::Address;
use ops::{Operator, Pullback, Scalars};
use plan::{Derivative, Request};
use smallvec::SmallVec;
use tensor::{Tensor, Value};

use crate::symbol::Symbol;

/// An [`NDArray`](super::NDArray)'s contents at one moment.
#[derive(Clone)]
pub struct Array {
    pub value: Value,
    pub entry: Option<Entry>,
}

impl<T: Into<Value>> From<T> for Array {
    fn from(value: T) -> Self {
        Self { value: value.into(), entry: None }
    }
}

impl Array {
    /// The array on a context's device. It keeps its entry: the backward pass carries each gradient
    /// to the device where it belongs.
    pub(super) fn on(&self, context: Context) -> Result<Self> {
        Ok(Self { value: self.value.on(context)?, entry: self.entry.clone() })
    }

    /// The array in memory of its own, with the same entry.
    pub(super) fn copied(&self) -> Result<Self> {
        Ok(Self { value: self.value.copied_to(self.value.context())?, entry: self.entry.clone() })
    }
}

pub type Arrays = SmallVec<[Array; 2]>;

/// One output of a node of the tape.
#[derive(Clone)]
pub struct Entry {
    pub(super) node: Arc<Node>,
    pub(super) index: usize,
}

pub(super) struct Node {
    /// Serial numbers rise with time, so a node's is higher than those of all its inputs.
    pub serial: u64,
    /// Whether the node depends on any variable that wants a gradient.
    pub needs_gradient: bool,
    kind: Kind,
}

enum Kind {
    Variable(Variable),
    /// A recorded call, or `None` once a backward pass has released it.
    Invocation(Mutex<Option<Arc<Invocation>>>),
}

pub struct Variable {
    pub gradient: Value,
    pub request: Request,
    /// Set by each backward pass; frontends clear it to find stale gradients.
    pub fresh: AtomicBool,
    /// Set when the graph of a variable with a null request is released. As in MXNet, the variable
    /// then reports no gradient array.
    pub is_spent: AtomicBool,
}

pub(super) struct Invocation {
    pub context: Context,
    pub origin: Origin,
    pub sources: Vec<Source>,
    /// The positions of the sources that need a gradient.
    pub wanted: Vec<usize>,
    pub outputs: Vec<Type>,
    pub backward: Backward,
}

impl Invocation {
    /// Each input that needs a gradient, with its position.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.wanted
            .iter()
            .filter_map(|&position| Some((position, self.sources[position].entry.as_ref()?)))
    }

    /// The memory that the call's backward pass may read, besides the gradients of its outputs.
    pub fn reads(&self) -> impl Iterator<Item = Range<Address>> {
        let (saved, sources): (&[Tensor], &[Source]) = match &self.backward {
            Backward::Nothing => (&[], &[]),
            Backward::Derived { saved, .. } => (saved, &[]),
            Backward::Opaque(_) => (&[], &self.sources),
        };
        let inputs = sources.iter().map(|source| source.addresses.clone());
        saved.iter().map(Tensor::addresses).chain(inputs)
    }
}

/// An input of a recorded call. Arrays that no recorded call produced are told apart by identity.
pub(super) struct Source {
    pub entry: Option<Entry>,
    pub identity: (Option<u64>, usize),
    pub addresses: Range<Address>,
}

impl Source {
    pub fn of(array: &Array) -> Self {
        let Array { value, entry } = array;
        Self { entry: entry.clone(), identity: value.identity(), addresses: value.addresses() }
    }
}

/// What a recorded call was, for turning the tape into a symbol.
pub(super) enum Origin {
    /// Operators with their attributes. Each takes the outputs of the one before.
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
    /// The profiler's label for a call whose backward pass is opaque.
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
        saved: Vec<Tensor>,
        scalars: Scalars,
    },
    Opaque(Pullback<Value>),
}

impl Node {
    fn new(needs_gradient: bool, kind: Kind) -> Arc<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { serial: SERIAL.fetch_add(1, Relaxed), needs_gradient, kind })
    }

    pub fn of(step: Invocation) -> Arc<Self> {
        Self::new(!step.wanted.is_empty(), Kind::Invocation(Mutex::new(Some(Arc::new(step)))))
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Kind::Variable(_))
    }

    pub fn step(&self) -> Option<Arc<Invocation>> {
        if let Kind::Invocation(step) = &self.kind { lock(step).clone() } else { None }
    }

    pub fn release(&self) {
        let Kind::Invocation(step) = &self.kind else { return };
        let released = lock(step).take();
        let sources = released.iter().flat_map(|step| &step.sources);
        for variable in sources.filter_map(|source| source.entry.as_ref()?.as_variable()) {
            variable.is_spent.store(variable.request == Request::Null, Relaxed);
        }
    }

    fn take_inputs(&mut self) -> Vec<Entry> {
        let Kind::Invocation(step) = &mut self.kind else { return Vec::new() };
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

    /// Whether the entry is still on the tape. Once its graph is released, the array is a constant.
    pub fn is_live(&self) -> bool {
        self.node.is_variable() || self.node.step().is_some()
    }
}

/// A weak reference to a recorded call that has read an array.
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
