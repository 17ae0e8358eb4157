//! Matrix products and convolutions: chooses among NVIDIA's algorithms and our own kernels.
//!
//! The choice is made at the first launch, when there are operands to time the candidates on.

use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys;
use once_cell::sync::OnceCell;

use super::embedded::Embedded;
use super::map::Map;
use super::{Cuda, allows_tf32};
use crate::backend::{
    Expr, Kernel, Launch, MapOperand, MapResult, MapTask, Source, Task, TermKind,
};
use crate::base::{Result, Scalar, env};
use crate::engine::gpu::{check, query};
use crate::engine::{Address, Memory};
use crate::ir::{Epilogue, Func, Number, Prim};

/// Below this many multiply-adds, timing algorithms would cost more than it could ever save.
const WORTH_TUNING: usize = 1 << 24;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    pub task: Arc<Task>,
    /// The largest power of two, up to 16 bytes, that divides every operand's address.
    pub alignment: usize,
    pub tf32: bool,
}

/// One of a library's ways to solve a problem.
pub trait Algorithm: Send + Sync {
    fn workspace_bytes(&self) -> usize;

    /// # Safety
    /// As for [`Kernel::launch`], with a workspace of the size that it asks for.
    unsafe fn run(&self, inputs: &[Address], output: Address, workspace: Address) -> Result<()>;
}

pub struct Choice {
    /// `None` is our own kernel.
    algorithm: Option<Box<dyn Algorithm>>,
    /// Whether the algorithm applies the epilogue too.
    fused: bool,
}

pub struct Product {
    cuda: &'static Cuda,
    task: Arc<Task>,
    tf32: bool,
    own: OnceCell<Embedded>,
    epilogue: OnceCell<Map>,
}

impl Product {
    pub fn new(cuda: &'static Cuda, task: Task) -> Self {
        Self {
            cuda,
            task: Arc::new(task),
            tf32: allows_tf32(),
            own: OnceCell::new(),
            epilogue: OnceCell::new(),
        }
    }

    /// The algorithms worth trying, the likeliest first. Each is built only when it is reached.
    fn candidates<'a>(
        &'a self, problem: &'a Problem, tune: bool,
    ) -> impl Iterator<Item = Choice> + 'a {
        let is_matmul = matches!(self.task.prim, Prim::Matmul(_));
        let worth_fusing = !self.task.epilogue().is_empty()
            && (is_matmul || self.task.multiply_adds() >= WORTH_TUNING);
        [true, false].into_iter().filter(move |&fused| worth_fusing || !fused).flat_map(
            move |fused| {
                let algorithms = match is_matmul {
                    true => self
                        .cuda
                        .cublas()
                        .and_then(|cublas| cublas.algorithm(self.cuda.gpu, problem, fused))
                        .into_iter()
                        .collect(),
                    false => self
                        .cuda
                        .cudnn()
                        .map_or_else(Vec::new, |cudnn| cudnn.algorithms(problem, fused, tune)),
                };
                algorithms
                    .into_iter()
                    .map(move |algorithm| Choice { algorithm: Some(algorithm), fused })
            },
        )
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn choose(&self, problem: &Problem, launch: &mut Launch) -> Choice {
        let tune = !matches!(self.task.prim, Prim::Matmul(_))
            && self.task.multiply_adds() >= WORTH_TUNING
            && env::get("MXNET_CUDNN_AUTOTUNE_DEFAULT").unwrap_or(1) != 0
            && !env::flag("MXNET_ENFORCE_DETERMINISM", false);
        // One that fails, for want of workspace or anything else, is passed over.
        let mut timed = self.candidates(problem, tune).filter_map(|choice| {
            // SAFETY: the contract is this function's own, and each run writes only the output.
            let mut run = || unsafe { self.run(&choice, launch) };
            run().ok()?;
            Some((if tune { self.time(&mut run).ok()? } else { 0.0 }, choice))
        });
        let best = if tune { timed.min_by(|a, b| a.0.total_cmp(&b.0)) } else { timed.next() };
        best.map_or(Choice { algorithm: None, fused: false }, |(_, choice)| choice)
    }

    /// Milliseconds on the device, for a few runs.
    fn time(&self, run: &mut dyn FnMut() -> Result<()>) -> Result<f32> {
        struct Event(sys::CUevent);

        impl Drop for Event {
            fn drop(&mut self) {
                // SAFETY: the event was created, and is not used again.
                unsafe { sys::cuEventDestroy_v2(self.0) };
            }
        }

        // SAFETY: the device is current, and each event is recorded before it is read.
        unsafe {
            let mark = || -> Result<Event> {
                let event = Event(query(ptr::null_mut(), "create an event", |event| {
                    sys::cuEventCreate(event, 0)
                })?);
                check(sys::cuEventRecord(event.0, self.cuda.gpu.stream()), "record an event")?;
                Ok(event)
            };
            let start = mark()?;
            (0..3).try_for_each(|_| run())?;
            let end = mark()?;
            self.cuda.gpu.synchronize()?;
            query(0.0, "time a kernel", |elapsed| elapsed_time(elapsed, start.0, end.0))
        }
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn run(&self, choice: &Choice, launch: &mut Launch) -> Result<()> {
        let (output, epilogue) = (launch.outputs[0], self.task.epilogue());
        // SAFETY: by the contract above; the epilogue's map may read the output that it writes.
        unsafe {
            match &choice.algorithm {
                Some(algorithm) => {
                    let workspace = self.cuda.workspace(algorithm.workspace_bytes())?;
                    algorithm.run(
                        launch.inputs,
                        output,
                        workspace.as_ref().map_or(0, Memory::address),
                    )?;
                }
                None => self
                    .own
                    .get_or_try_init(|| Embedded::new(self.cuda, &self.task))?
                    .launch(launch)?,
            }
            if choice.fused || epilogue.is_empty() {
                return Ok(());
            }
            let map = self
                .epilogue
                .get_or_try_init(|| Map::new(self.cuda, epilogue_task(&self.task, &epilogue)))?;
            let bounds = if epilogue.clamp.is_some() { &[0, 0][..] } else { &[] };
            let inputs = [&[output], &launch.inputs[2..], bounds].concat();
            map.launch(&mut Launch { inputs: &inputs, queued: launch.queued, ..*launch })
        }
    }
}

/// cudarc binds only the newer name of this function, which CUDA 12 drivers before 12.8 lack.
unsafe fn elapsed_time(
    milliseconds: *mut f32, start: sys::CUevent, end: sys::CUevent,
) -> sys::CUresult {
    type Function = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> sys::CUresult;
    // SAFETY: every driver exports the function with this signature; the caller vouches for the rest.
    unsafe {
        let function = sys::culib().get::<Function>(b"cuEventElapsedTime\0");
        function.map_or(sys::CUresult::CUDA_ERROR_NOT_FOUND, |function| {
            function(milliseconds, start, end)
        })
    }
}

impl Kernel for Product {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let addresses =
            launch.inputs.iter().chain(launch.outputs).fold(16, |all, address| all | address);
        let problem = Problem {
            task: self.task.clone(),
            alignment: 1 << addresses.trailing_zeros(),
            tf32: self.tf32,
        };
        // SAFETY: the contract is this function's own.
        unsafe {
            let choice = self
                .cuda
                .methods
                .get_or_make(&problem, || Ok(Arc::new(self.choose(&problem, launch))))?;
            self.run(&choice, launch)
        }
    }
}

/// The epilogue as a map over the result, the product's further inputs and the clamp's bounds.
fn epilogue_task(task: &Task, epilogue: &Epilogue) -> MapTask {
    let (dtype, channels) = (task.output.dtype, task.output.shape[task.output.shape.len() - 1]);
    let whole = MapOperand::memory(dtype, [channels as isize, 1][..].into());
    let (mut expr, mut inputs) = (Expr::default(), Vec::new());
    let mut load = |expr: &mut Expr, operand: MapOperand| {
        inputs.push(operand);
        expr.push(TermKind::Load(inputs.len() - 1), dtype)
    };
    let mut term = load(&mut expr, whole.clone());
    let bias = epilogue.bias.then(|| MapOperand::memory(dtype, [0, 1][..].into()));
    for addend in bias.into_iter().chain(epilogue.residual.then(|| whole.clone())) {
        let addend = load(&mut expr, addend);
        term = expr.push(TermKind::Apply(Func::Add, [term, addend][..].into()), dtype);
    }
    if let Some(bounds) = epilogue.clamp {
        let number = |bound: Scalar| MapOperand {
            source: Source::Number(Number::Const(bound)),
            dtype,
            strides: [0, 0][..].into(),
        };
        let [low, high] = bounds.map(|bound| load(&mut expr, number(bound)));
        term = expr.push(TermKind::Apply(Func::Clip, [term, low, high].into()), dtype);
    }
    expr.results.push(MapResult { term, reduction: None });
    let sizes = [task.output.count() / channels, channels][..].into();
    MapTask { expr, sizes, reduced: [false, false][..].into(), inputs, outputs: vec![whole] }
        .nested(&[0, 1])
}
