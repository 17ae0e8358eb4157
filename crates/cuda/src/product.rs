//! Matrix products and convolutions: chooses among NVIDIA's algorithms and our own kernels.
//!
//! The choice is made at the first launch, when there are operands to time the candidates on.

use std::sync::{Arc, Once};
use std::time::Duration;

use backend::{
    Epilogue, Expr, Kernel, Launch, MapOperand, MapResult, MapTask, Source, Task, TermKind,
};
use base::shape::Tuple;
use base::{Error, ErrorKind, Result, Scalar, env, err};
use engine::Address;
use ir::{Func, Number, Prim};
use once_cell::sync::OnceCell;

use super::cudnn::Cudnn;
use super::embedded::Embedded;
use super::unfused::FusedMap;
use super::{Cuda, capture, tuning};

/// Below this many multiply-adds, a launch takes longer than the arithmetic, so TF32 would only lose digits.
const WORTH_TF32: usize = 1 << 22;
/// What an algorithm may ask for, and then what it may if the device cannot spare that.
const WORKSPACE_LIMITS: [usize; 2] = [1 << 30, 0];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    pub task: Arc<Task>,
    /// The largest power of two, up to 16 bytes, that divides every operand's address.
    pub alignment: usize,
    pub tf32: bool,
    pub workspace_limit: usize,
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

impl Choice {
    fn has_large_workspace(&self) -> bool {
        self.algorithm.as_ref().is_some_and(|it| it.workspace_bytes() > capture::WORKSPACE_LIMIT)
    }
}

const OWN_KERNEL: Choice = Choice { algorithm: None, fused: false };

pub struct Product {
    cuda: &'static Cuda,
    task: Arc<Task>,
    tf32: bool,
    /// By the logarithm of the alignment, and then by the workspace's limit.
    choices: [[OnceCell<Arc<Choice>>; WORKSPACE_LIMITS.len()]; 5],
    own: OnceCell<Embedded>,
    epilogue: OnceCell<FusedMap>,
}

impl Product {
    pub fn new(cuda: &'static Cuda, task: Task) -> Self {
        // As in MXNet, float32 products may round their factors to TF32.
        let tf32 = task.multiply_adds() >= WORTH_TF32
            && env::flag("NVIDIA_TF32_OVERRIDE", true)
            && env::flag("MXNET_CUDA_ALLOW_TENSOR_CORE", true);
        let (choices, own, epilogue) = Default::default();
        Self { cuda, task: Arc::new(task), tf32, choices, own, epilogue }
    }

    fn is_matmul(&self) -> bool {
        matches!(self.task.prim, Prim::Matmul)
    }

    /// The algorithms worth trying, the likeliest first.
    ///
    /// # Safety
    /// `output` must be free for the result.
    unsafe fn candidates(
        &self, problem: &Problem, fused: bool, tune: bool, output: Address,
    ) -> Result<Vec<Choice>> {
        let algorithms = if self.is_matmul() {
            self.cuda.cublas()?.map(|it| it.algorithms(self.cuda.gpu, problem, fused, tune))
        } else {
            // SAFETY: the contract is this function's own.
            let find =
                |cudnn: &'static Cudnn| unsafe { cudnn.algorithms(problem, fused, tune, output) };
            self.cuda.cudnn()?.map(find).transpose()?
        };
        Ok(algorithms
            .into_iter()
            .flatten()
            .map(|it| Choice { algorithm: Some(it), fused })
            .collect())
    }

    /// An algorithm that fails is passed over. If all do while memory is short, so does the choice,
    /// which is then made again on a later call.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn choose(&self, problem: &Problem, launch: &mut Launch) -> Result<Choice> {
        let tune = self.cuda.tuning.admits(&self.task);
        let is_large = tuning::is_large(&self.task);
        let worth_fusing = !self.task.epilogue.is_empty() && (self.is_matmul() || is_large);
        let (mut timed, mut shortage, mut failure) = (Vec::new(), None, None);
        for fused in [true, false].into_iter().skip(usize::from(!worth_fusing)) {
            // SAFETY: the contract is this function's own.
            for choice in unsafe { self.candidates(problem, fused, tune, launch.outputs[0])? } {
                // SAFETY: the contract is this function's own, and each run writes only the output.
                let mut run = || unsafe { self.run(&choice, launch) };
                match run() {
                    Ok(()) if tune => timed.push((self.time(&mut run)?, choice)),
                    Ok(()) => return Ok(choice),
                    Err(error) if error.kind() == ErrorKind::OutOfMemory => shortage = Some(error),
                    Err(error) => failure = Some(error),
                }
            }
            if self.is_matmul() && !timed.is_empty() {
                break;
            }
        }
        // The pool would otherwise keep a block of each size that was tried.
        if timed.iter().any(|(_, choice)| choice.has_large_workspace()) {
            self.cuda.gpu.empty_cache()?;
        }
        match timed.into_iter().min_by_key(|(time, _)| *time) {
            Some((_, fastest)) => Ok(fastest),
            None if self.cuda.gpu.is_nearly_full() => Err(Error::out_of_memory("no algorithm ran")),
            None => {
                shortage.map_or(Ok(OWN_KERNEL), Err).inspect(|_| self.warn_of_stand_in(failure))
            }
        }
    }

    /// A library that is missing or turned off has been spoken of, and none multiplies integers.
    fn warn_of_stand_in(&self, failure: Option<Error>) {
        static WARNING: Once = Once::new();
        let (name, is_open) = match self.is_matmul() {
            true => ("cuBLASLt", matches!(self.cuda.cublas(), Ok(Some(_)))),
            false => ("cuDNN", matches!(self.cuda.cudnn(), Ok(Some(_)))),
        };
        let output = &self.task.output;
        if is_open && tuning::is_large(&self.task) && output.dtype.is_float() {
            let (cause, fix) = match &failure {
                Some(error) if error.kind() == ErrorKind::OutOfMemory => {
                    (error.message(), "use a smaller batch")
                }
                Some(error) => (error.message(), "check its version with python -m mxrs"),
                None => ("it has no algorithm for it on this GPU", "try float32 or float16"),
            };
            WARNING.call_once(|| env::warn(format_args!(
                "a slow kernel stands in for {name} in a product of {} with result {}, since {cause}: {fix}",
                output.dtype, Tuple(&output.shape)
            )));
        }
    }

    /// On the device, for a few runs.
    fn time(&self, run: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        let start = self.cuda.gpu.compute.timed_mark()?;
        (0..3).try_for_each(|_| run())?;
        self.cuda.gpu.compute.timed_mark()?.since(&start)
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn run(&self, choice: &Choice, launch: &mut Launch) -> Result<()> {
        let (output, epilogue) = (launch.outputs[0], self.task.epilogue);
        // SAFETY: by the contract above; the epilogue's map may read the output that it writes.
        unsafe {
            match &choice.algorithm {
                Some(algorithm) => {
                    let workspace = self.cuda.workspace(algorithm.workspace_bytes())?;
                    algorithm.run(launch.inputs, output, workspace.address())?;
                }
                None => self
                    .own
                    .get_or_try_init(|| Embedded::new(self.cuda, &self.task))?
                    .launch(launch)?,
            }
            if choice.fused || epilogue.is_empty() {
                return Ok(());
            }
            let map = self.epilogue.get_or_try_init(|| {
                FusedMap::new(self.cuda, epilogue_task(&self.task, &epilogue))
            })?;
            let bounds = if epilogue.clamp.is_some() { &[0, 0][..] } else { &[] };
            let inputs = [&[output], &launch.inputs[2..], bounds].concat();
            map.launch(&mut Launch { inputs: &inputs, queued: launch.queued, ..*launch })
        }
    }
}

impl Kernel for Product {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let addresses =
            launch.inputs.iter().chain(launch.outputs).fold(16, |all, address| all | address);
        let (alignment, tf32) = (1 << addresses.trailing_zeros(), self.tf32);
        let choices = &self.choices[addresses.trailing_zeros() as usize];
        // SAFETY: the contract is this function's own, and each attempt writes only the output.
        unsafe {
            if capture::is_on() {
                // A stand-in must not be recorded, or it would outlast the shortage that it is for.
                return self.run(choices[0].get().ok_or_else(|| err!("none is chosen"))?, launch);
            }
            let mut failure = None;
            for (choice, workspace_limit) in choices.iter().zip(WORKSPACE_LIMITS) {
                let choice = choice.get_or_try_init(|| {
                    let task = self.task.clone();
                    let problem = Problem { task, alignment, tf32, workspace_limit };
                    let choose = || self.choose(&problem, launch).map(Arc::new);
                    self.cuda.methods.get_or_make(&problem, choose)
                });
                match choice.and_then(|choice| self.run(choice, launch)) {
                    Ok(()) => return Ok(()),
                    Err(error) => failure = Some(error),
                }
            }
            self.warn_of_stand_in(failure);
            self.run(&OWN_KERNEL, launch)
        }
    }

    fn is_repeatable(&self) -> bool {
        !self.choices.iter().filter_map(|it| it[0].get()).any(|it| it.has_large_workspace())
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
