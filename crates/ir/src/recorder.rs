//! The recording in progress on this thread, and the handle to a value in it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};

use base::{DType, Error, Labels, Result, Scalar, Shape, Type, ensure, has_room, shape};

use super::{Func, Graph, Id, Node, Number, Prim};

/// A layer of a network takes tens of nodes, with its gradient.
const MAX_NODES: usize = 1 << 23;
/// About what a node takes by the time that it is planned.
const BYTES_PER_NODE: usize = 1 << 10;

struct Recording {
    graph: Graph,
    labels: Labels,
    random_streams: u32,
}

impl Recording {
    /// Makes room for `more` nodes, and for at least as many as it has.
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

/// Spares the recording from growing in steps. A rewriting usually adds a few nodes besides.
pub(super) fn expect_nodes(count: usize) -> Result<()> {
    with_recording(|recording| {
        let room = recording.graph.nodes.capacity() - recording.graph.nodes.len();
        if count > room { recording.grow(count + count / 8) } else { Ok(()) }
    })
}

thread_local! {
    /// Without a destructor, so that it still works while its thread is being torn down.
    static CURRENT: RefCell<ManuallyDrop<Option<Recording>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
}

fn with_recording<R>(action: impl FnOnce(&mut Recording) -> R) -> R {
    CURRENT
        .with_borrow_mut(|current| action(current.as_mut().expect("a Val lives inside `record`")))
}

fn swap_recording(new: Option<Recording>) -> Option<Recording> {
    ManuallyDrop::into_inner(CURRENT.replace(ManuallyDrop::new(new)))
}

/// Records the graph whose outputs `body` returns. Recordings nest.
pub fn record(body: impl FnOnce() -> Result<Vec<Val>>) -> Result<Graph> {
    resume(Graph::default(), body)
}

/// Like [`record`], appending to a graph whose nodes keep their ids.
pub fn resume(graph: Graph, body: impl FnOnce() -> Result<Vec<Val>>) -> Result<Graph> {
    struct Restore(Option<Recording>);

    impl Drop for Restore {
        fn drop(&mut self) {
            swap_recording(self.0.take());
        }
    }

    let recording = Recording { graph, labels: Labels::default(), random_streams: 0 };
    let _outer = Restore(swap_recording(Some(recording)));
    let outputs = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        Err(*payload.downcast().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    })?;
    let graph = with_recording(|recording| std::mem::take(&mut recording.graph));
    Ok(Graph { outputs: outputs.into_iter().map(Val::id).collect(), ..graph })
}

/// Makes [`record`] return an error at once. It unwinds the body, which has no effect but its
/// record, so that bodies can be plain arithmetic.
#[cold]
pub fn fail(error: Error) -> ! {
    panic::resume_unwind(Box::new(with_recording(|recording| recording.labels.blame(error))))
}

/// Names the operator that the next nodes belong to.
pub fn set_labels(labels: Labels) {
    with_recording(|recording| recording.labels = labels);
}

pub(super) fn labels() -> Labels {
    with_recording(|recording| recording.labels.clone())
}

/// How often the recording has drawn random numbers so far.
pub fn draws() -> u32 {
    with_recording(|recording| recording.random_streams)
}

/// An array in the current recording. It means nothing outside the [`record`] call that made it.
#[derive(Clone, Copy, Debug)]
pub struct Val(Id, PhantomData<*const ()>);

impl Val {
    pub fn at(id: Id) -> Self {
        Self(id, PhantomData)
    }

    pub fn id(self) -> Id {
        self.0
    }

    fn read<R>(self, part: impl FnOnce(&Node) -> R) -> R {
        with_recording(|recording| part(&recording.graph[self.0]))
    }

    pub(super) fn node(self) -> Node {
        self.read(Node::clone)
    }

    pub fn ty(self) -> Type {
        self.read(|node| Type::new(node.ty.dtype, &node.ty.shape))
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
        with_recording(|recording| recording.graph.inputs.push(value.0));
        value
    }

    /// Appends a node as it is given. Kernels never see an empty result: that is a constant.
    pub fn emit(prim: Prim, inputs: &[Val], ty: Type) -> Self {
        match shape::checked_count(&ty.shape) {
            Ok(0) if !matches!(prim, Prim::Check(_)) => Self::zeros(ty.dtype, &ty.shape),
            Ok(_) => Self::push(prim, inputs, ty),
            Err(error) => fail(error),
        }
    }

    pub(super) fn push(prim: Prim, inputs: &[Val], ty: Type) -> Self {
        let inputs = inputs.iter().map(|input| input.0).collect();
        let pushed = with_recording(|recording| {
            if recording.graph.nodes.len() == recording.graph.nodes.capacity() {
                recording.grow(1)?;
            }
            let Recording { graph, labels, .. } = recording;
            graph.nodes.push(Node { prim, inputs, ty, labels: labels.clone() });
            Ok(Self::at(graph.nodes.len() - 1))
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
        let stream = with_recording(|recording| {
            recording.random_streams += 1;
            recording.random_streams - 1
        });
        let dtype = if dtype == DType::F64 { dtype } else { DType::F32 };
        Self::emit(Prim::Random { stream }, &[], Type::new(dtype, shape))
    }

    /// Fresh draws by one of the variate functions, with this as their parameter. They are float64
    /// or int64, since only those hold a seed of 53 bits.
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
