//! The trace in progress on this thread, and the handle to a value in it.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};

use base::{DType, Error, Labels, Result, Scalar, Shape, Type, ensure, has_room, shape};
use smallvec::SmallVec;

use super::{Func, Graph, Id, Node, Number, Prim, verify};

/// The most nodes in one graph. A layer of a network takes tens of nodes, including its gradient.
const MAX_NODES: usize = 1 << 23;
/// Roughly the memory that one node needs by the time that it has been planned.
const BYTES_PER_NODE: usize = 1 << 10;

struct Trace {
    graph: Graph,
    labels: Labels,
    random_streams: u32,
    /// Distinguishes this trace from the thread's other traces.
    serial: u32,
}

impl Trace {
    fn id_of(&self, value: Val) -> Id {
        assert!(value.serial == self.serial, "a value is used outside the trace that made it");
        value.id as Id
    }

    fn value(&self, id: Id) -> Val {
        Val { id: id as u32, serial: self.serial, thread: PhantomData }
    }

    /// Reserves room for `more` nodes, and at least doubles the capacity, up to the limit.
    #[cold]
    fn grow(&mut self, more: usize) -> Result<()> {
        let nodes = self.graph.nodes.len();
        ensure!(nodes < MAX_NODES, "the computation has more than {MAX_NODES} primitive steps");
        let more = more.max(nodes).clamp(8, (MAX_NODES - nodes).max(8));
        if more >= 1 << 12 && !has_room(more * BYTES_PER_NODE) {
            return Err(Error::out_of_memory(format_args!("cannot plan {more} primitive steps")));
        }
        self.graph.nodes.reserve_exact(more);
        Ok(())
    }
}

/// Reserves room for `count` nodes at once, and for those that a rewrite usually adds.
pub(super) fn expect_nodes(count: usize) -> Result<()> {
    with_trace(|trace| {
        let room = trace.graph.nodes.capacity() - trace.graph.nodes.len();
        if count > room { trace.grow(count + count / 2) } else { Ok(()) }
    })
}

thread_local! {
    /// It has no destructor, so that tracing still works while the thread is being torn down.
    static CURRENT: RefCell<ManuallyDrop<Option<Trace>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
    static LAST_SERIAL: Cell<u32> = const { Cell::new(0) };
}

fn with_trace<R>(action: impl FnOnce(&mut Trace) -> R) -> R {
    CURRENT.with_borrow_mut(|current| action(current.as_mut().expect("a Val lives inside `trace`")))
}

fn swap_trace(new: Option<Trace>) -> Option<Trace> {
    ManuallyDrop::into_inner(CURRENT.replace(ManuallyDrop::new(new)))
}

/// Traces the graph whose outputs `body` returns. Traces nest.
pub fn trace(body: impl FnOnce() -> Result<Vec<Val>>) -> Result<Graph> {
    resume(Graph::default(), body)
}

/// Like [`trace`], appending to a graph whose nodes keep their ids.
pub fn resume(graph: Graph, body: impl FnOnce() -> Result<Vec<Val>>) -> Result<Graph> {
    struct Restore(Option<Trace>);

    impl Drop for Restore {
        fn drop(&mut self) {
            swap_trace(self.0.take());
        }
    }

    let serial = LAST_SERIAL.get().wrapping_add(1);
    LAST_SERIAL.set(serial);
    let trace = Trace { graph, labels: Labels::default(), random_streams: 0, serial };
    let _outer = Restore(swap_trace(Some(trace)));
    let outputs = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        Err(*payload.downcast().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    })?;
    Ok(with_trace(|trace| Graph {
        outputs: outputs.into_iter().map(|output| trace.id_of(output)).collect(),
        ..std::mem::take(&mut trace.graph)
    }))
}

/// Inside a trace, traces `function` as a separate graph with inputs of these types. The function
/// must not capture a `Val`.
pub fn trace_function(
    types: impl IntoIterator<Item = Type>, function: impl FnOnce(&[Val]) -> Result<Vec<Val>>,
) -> Result<Graph> {
    let (types, labels): (Vec<_>, _) = (types.into_iter().collect(), labels());
    trace(|| {
        set_labels(labels);
        function(&types.into_iter().map(Val::input).collect::<Vec<_>>())
    })
}

/// Makes [`trace`] return an error at once, by unwinding the body. That is safe because a body has
/// no effect but its trace, and it lets bodies be plain arithmetic without `Result`s.
#[cold]
pub fn fail(error: Error) -> ! {
    panic::resume_unwind(Box::new(with_trace(|trace| trace.labels.blame(error))))
}

/// Names the operator that the next nodes belong to.
pub fn set_labels(labels: Labels) {
    with_trace(|trace| trace.labels = labels);
}

pub(super) fn labels() -> Labels {
    with_trace(|trace| trace.labels.clone())
}

/// How many times the current trace has drawn random numbers so far.
pub fn draws() -> u32 {
    with_trace(|trace| trace.random_streams)
}

/// An array in the current trace. Using it in any other trace panics.
#[derive(Clone, Copy, Debug)]
pub struct Val {
    id: u32,
    serial: u32,
    thread: PhantomData<*const ()>,
}

impl Val {
    pub fn at(id: Id) -> Self {
        with_trace(|trace| trace.value(id))
    }

    pub fn id(self) -> Id {
        self.id as Id
    }

    pub(super) fn read<R>(self, part: impl FnOnce(&Node) -> R) -> R {
        with_trace(|trace| part(&trace.graph[trace.id_of(self)]))
    }

    pub fn ty(self) -> Type {
        self.read(|node| node.ty.clone())
    }

    pub fn dtype(self) -> DType {
        self.read(|node| node.ty.dtype)
    }

    pub fn shape(self) -> Shape {
        self.read(|node| Shape::from_slice(&node.ty.shape))
    }

    pub fn rank(self) -> usize {
        self.read(|node| node.ty.shape.len())
    }

    pub fn dim(self, axis: usize) -> usize {
        self.read(|node| node.ty.shape[axis])
    }

    pub fn count(self) -> usize {
        self.read(|node| node.ty.count())
    }

    pub fn input(ty: Type) -> Self {
        let value = Self::push(Prim::Input, &[], ty);
        with_trace(|trace| trace.graph.inputs.push(value.id()));
        value
    }

    /// Appends a node and verifies it. An empty result becomes a constant, so kernels never see
    /// one.
    pub fn emit(prim: Prim, inputs: &[Val], ty: Type) -> Self {
        let value = match shape::checked_count(&ty.shape) {
            Ok(0) if !matches!(prim, Prim::Check(_)) => return Self::zeros(ty.dtype, &ty.shape),
            Ok(_) => Self::push(prim, inputs, ty),
            Err(error) => fail(error),
        };
        let verified = with_trace(|trace| verify::node(&trace.graph, value.id()));
        verified.map_or_else(|error| fail(error), |()| value)
    }

    /// Appends a primitive that has several results, of these types, and returns them.
    pub fn emit_several(prim: Prim, inputs: &[Val], types: Vec<Type>) -> Vec<Self> {
        let node = Self::emit(prim, inputs, Type::new(DType::Bool, &[]));
        let result = |(index, ty)| Self::emit(Prim::Result(index), &[node], ty);
        types.into_iter().enumerate().map(result).collect()
    }

    pub(super) fn push(prim: Prim, inputs: &[Val], ty: Type) -> Self {
        let pushed = with_trace(|trace| {
            if trace.graph.nodes.len() == trace.graph.nodes.capacity() {
                trace.grow(1)?;
            }
            let mut ids = SmallVec::new();
            inputs.iter().for_each(|&input| ids.push(trace.id_of(input)));
            let Trace { graph, labels, .. } = trace;
            graph.nodes.push(Node { prim, inputs: ids, ty, labels: labels.clone() });
            Ok(trace.value(trace.graph.nodes.len() - 1))
        });
        pushed.unwrap_or_else(|error| fail(error))
    }

    pub fn number(number: Number, dtype: DType) -> Self {
        Self::push(Prim::Number(number), &[], Type::new(dtype, &[]))
    }

    pub fn constant(value: impl Into<Scalar>, dtype: DType) -> Self {
        Self::number(Number::Const(value.into()), dtype)
    }

    pub fn full(value: impl Into<Scalar>, dtype: DType, shape: &[usize]) -> Self {
        Self::constant(value, dtype).broadcast_to(shape)
    }

    pub fn zeros(dtype: DType, shape: &[usize]) -> Self {
        Self::full(0, dtype, shape)
    }

    pub fn full_like(self, value: impl Into<Scalar>) -> Self {
        Self::full(value, self.dtype(), &self.shape())
    }

    pub fn iota(len: usize) -> Self {
        Self::emit(Prim::Iota, &[], Type::new(DType::I64, &[len]))
    }

    /// Fresh uniform numbers on [0, 1), as float64 if `dtype` is, and float32 otherwise.
    pub fn uniform(dtype: DType, shape: &[usize]) -> Self {
        Self::random(if dtype == DType::F64 { dtype } else { DType::F32 }, shape)
    }

    /// Fresh uniform integers below 2^16, as int32. They take half the time of other numbers.
    pub fn random_16_bits(shape: &[usize]) -> Self {
        Self::random(DType::I32, shape)
    }

    pub(crate) fn random(dtype: DType, shape: &[usize]) -> Self {
        let stream = with_trace(|trace| {
            trace.random_streams += 1;
            trace.random_streams - 1
        });
        Self::emit(Prim::Random { stream, draw: 0 }, &[], Type::new(dtype, shape))
    }

    /// Fresh draws from one of the variate functions, with `self` as the distribution's parameter.
    /// They are float64 or int64, since only those dtypes hold a seed of 53 bits.
    pub fn draw(self, variate: Func, shape: &[usize]) -> Self {
        let dtype = if self.dtype().is_float() { DType::F64 } else { DType::I64 };
        let seeds = Self::uniform(DType::F64, shape) * (1i64 << 53);
        variate.apply(&[self.cast(dtype), seeds.cast(dtype)])
    }

    /// This value, after checking at run time that no element of `ok` is zero.
    pub fn checked(self, ok: Val, error: Error) -> Self {
        if ok.count() == 0 {
            return self;
        }
        Self::emit(Prim::Check(error), &[self, ok.all()], self.ty())
    }
}
