//! The recording in progress on this thread, and the handle to a value in it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{CustomGradient, Func, Graph, Id, Labels, Node, Number, Prim, Type};
use crate::base::{DType, Error, Result, Scalar, Shape, shape};

struct Recording {
    graph: Graph,
    labels: Labels,
    random_streams: u32,
    /// The first mistake. Recording goes on after it, so that bodies can use plain arithmetic.
    failure: Option<Error>,
}

thread_local! {
    static CURRENT: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

fn with_recording<R>(action: impl FnOnce(&mut Recording) -> R) -> R {
    CURRENT
        .with_borrow_mut(|current| action(current.as_mut().expect("a Val lives inside `record`")))
}

/// Records the graph whose outputs `body` returns. Recordings nest.
pub fn record(body: impl FnOnce() -> Result<Vec<Val>>) -> Result<Graph> {
    resume(Graph::default(), body)
}

/// Like [`record`], appending to a graph whose nodes keep their ids.
pub(super) fn resume(graph: Graph, body: impl FnOnce() -> Result<Vec<Val>>) -> Result<Graph> {
    struct Restore(Option<Recording>);

    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }

    let recording =
        Recording { graph, labels: Labels::default(), random_streams: 0, failure: None };
    let _outer = Restore(CURRENT.replace(Some(recording)));
    let outputs = body();
    let (mut graph, failure) = with_recording(|r| (std::mem::take(&mut r.graph), r.failure.take()));
    if let Some(failure) = failure {
        return Err(failure);
    }
    graph.outputs = outputs?.into_iter().map(Val::id).collect();
    Ok(graph)
}

/// Names the operator that the next nodes belong to.
pub fn set_labels(labels: Labels) {
    with_recording(|recording| recording.labels = labels);
}

/// How often the recording has drawn random numbers so far.
pub fn draws() -> u32 {
    with_recording(|recording| recording.random_streams)
}

/// An array in the current recording. It means nothing outside the [`record`] call that made it.
#[derive(Clone, Copy, Debug)]
pub struct Val(Id, PhantomData<*const ()>);

impl Val {
    pub(super) fn at(id: Id) -> Self {
        Self(id, PhantomData)
    }

    pub fn id(self) -> Id {
        self.0
    }

    pub fn ty(self) -> Type {
        with_recording(|recording| recording.graph[self.0].ty.clone())
    }

    pub fn dtype(self) -> DType {
        with_recording(|recording| recording.graph[self.0].ty.dtype)
    }

    pub fn shape(self) -> Shape {
        self.ty().shape
    }

    pub fn rank(self) -> usize {
        self.shape().len()
    }

    pub fn dim(self, axis: usize) -> usize {
        self.shape()[axis]
    }

    pub fn count(self) -> usize {
        self.ty().count()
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
            // The stand-in keeps the rank, which the rest of a body relies on.
            Err(error) => {
                let zero = Self::number(Number::Const(0.into()), ty.dtype).fail(error);
                zero.broadcast_to(&Shape::from_elem(1, ty.shape.len()))
            }
        }
    }

    pub(super) fn push(prim: Prim, inputs: &[Val], ty: Type) -> Self {
        let inputs = inputs.iter().map(|input| input.0).collect();
        with_recording(|Recording { graph, labels, .. }| {
            graph.nodes.push(Node { prim, inputs, ty, labels: labels.clone() });
            Self::at(graph.nodes.len() - 1)
        })
    }

    /// Fails the recording. The value is returned only to let the body run to its end.
    pub fn fail(self, error: Error) -> Self {
        with_recording(|recording| {
            let error = recording.labels.blame(error);
            recording.failure.get_or_insert(error);
        });
        self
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

    /// This value, with a gradient that goes to `arguments` by `rule(arguments, result, head)`
    /// instead of through its own computation. The rule must not capture a `Val`.
    pub fn with_gradient(
        self, arguments: &[Val],
        rule: impl Fn(&[Val], Val, Val) -> Vec<Option<Val>> + Send + Sync + 'static,
    ) -> Self {
        let inputs = [&[self], arguments].concat();
        Self::emit(Prim::Custom(CustomGradient(Arc::new(rule))), &inputs, self.ty())
    }

    pub fn stop_gradient(self) -> Self {
        self.with_gradient(&[], |_, _, _| Vec::new())
    }
}
