//! Matrix products and convolutions, through NVIDIA's algorithms or our own kernels.
//!
//! A plan's first runs take a guess that costs the host little. The choice is settled when it recurs.

mod choose;
pub mod contest;
pub mod entry;
pub mod following;
mod timer;
pub mod tuning;

use std::sync::{Arc, Mutex, Once, Weak};

use backend::{Expr, Kernel, Launch, MapOperand, MapResult, MapTask, Source, Task, TermKind};
use base::shape::Tuple;
use base::sync::lock;
use base::{DType, Error, ErrorKind, Result, Scalar, env};
use choose::Chooser;
use ir::{Func, Number, Prim};
use once_cell::sync::OnceCell;
use tuning::Record;

use super::algorithm::{Algorithm, Library, Problem, Specialist, Switches};
use super::embedded::Embedded;
use super::unfused::FusedMap;
use super::{Cuda, capture, depthwise, recurrence, thin};

/// What an algorithm may ask for, and then what it may if the device cannot spare that.
const WORKSPACE_LIMITS: [usize; 2] = [1 << 30, 0];

pub struct Choice {
    /// `None` is our own plain kernel.
    algorithm: Option<Arc<dyn Algorithm>>,
    /// Whether the algorithm applies the epilogue too.
    fused: bool,
    /// Whether it serves only until its plan recurs.
    is_guess: bool,
}

impl Choice {
    fn new(algorithm: Arc<dyn Algorithm>, fused: bool) -> Self {
        Self { algorithm: Some(algorithm), fused, is_guess: false }
    }

    fn has_large_workspace(&self) -> bool {
        self.algorithm.as_ref().is_some_and(|it| it.workspace_bytes() > capture::WORKSPACE_LIMIT)
    }

    fn record(&self) -> Option<Record> {
        Some(Record { fused: self.fused, recipe: self.algorithm.as_ref()?.recipe().ok()? })
    }
}

const OWN_KERNEL: Choice = Choice { algorithm: None, fused: false, is_guess: false };

/// The choice for one problem. cuDNN takes some 200 KB for each, which no plan counts in its size, so they
/// belong to the backend's bounded cache.
#[derive(Default)]
struct Chosen {
    latest: Mutex<Weak<Choice>>,
    /// The one that a CUDA graph refers to.
    captured: OnceCell<Arc<Choice>>,
}

impl Chosen {
    fn get(&self) -> Option<Arc<Choice>> {
        self.captured.get().cloned().or_else(|| lock(&self.latest).upgrade())
    }

    fn settled(&self) -> Option<Arc<Choice>> {
        self.get().filter(|choice| !choice.is_guess)
    }
}

pub struct Product {
    cuda: &'static Cuda,
    task: Arc<Task>,
    switches: Switches,
    /// By the logarithm of the alignment, and then by the workspace's limit.
    choices: [[Chosen; WORKSPACE_LIMITS.len()]; 5],
    specialist: Option<Specialist>,
    own: OnceCell<Embedded>,
    epilogue: OnceCell<FusedMap>,
}

impl Product {
    pub fn new(cuda: &'static Cuda, task: Task) -> Result<Self> {
        let find = if task.prim == Prim::Matmul { thin::specialist } else { depthwise::specialist };
        let specialist = match find(cuda, &task) {
            Err(error) if error.kind() == ErrorKind::Compiler => None,
            kernel => kernel?,
        };
        let (switches, (choices, own, epilogue)) = (tuning::switches(&task), Default::default());
        Ok(Self { cuda, task: Arc::new(task), switches, choices, specialist, own, epilogue })
    }

    fn is_matmul(&self) -> bool {
        matches!(self.task.prim, Prim::Matmul)
    }

    fn library(&self) -> Result<Option<&'static dyn Library>> {
        Ok(match self.is_matmul() {
            true => self.cuda.cublas()?.map(|it| it as _),
            false => self.cuda.cudnn()?.map(|it| it as _),
        })
    }

    /// A library that is missing or turned off has been spoken of, and none multiplies integers.
    fn warn_of_stand_in(&self, failure: Option<Error>) {
        static WARNING: Once = Once::new();
        let (dtype, mut shape) = (self.task.output.dtype, self.task.output.shape.to_vec());
        if !matches!(self.library(), Ok(Some(_)))
            || !tuning::is_large(&self.task)
            || !dtype.is_float()
        {
            return;
        }
        let name = if self.is_matmul() { "cuBLASLt" } else { "cuDNN" };
        if !self.is_matmul() {
            // Users know the channels as the second axis.
            shape[1..].rotate_right(1);
        }
        let cause =
            failure.as_ref().map_or("it has no algorithm for it on this GPU", Error::message);
        let fix = match &failure {
            Some(error) if error.kind() == ErrorKind::OutOfMemory => "use a smaller batch",
            None if !matches!(dtype, DType::F32 | DType::F16) => "try float32 or float16",
            _ => "check its version with python -m mxrs",
        };
        WARNING.call_once(|| env::warn(format_args!(
            "a slow kernel stands in for {name} in a product of {dtype} with result {}, since {cause}: {fix}",
            Tuple(&shape)
        )));
    }

    /// Computes the result by the choice that suits the launch, and makes that choice if none is known.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn solve(
        &self, chosen: &Chosen, problem: impl Fn() -> Problem, launch: &mut Launch,
    ) -> Result<()> {
        let recurs = recurrence::recurs(launch);
        if let Some(choice) = chosen.get().filter(|it| !(it.is_guess && recurs)) {
            // SAFETY: the contract is this function's own.
            return unsafe { self.run(&choice, launch) };
        }
        let problem = problem();
        // SAFETY: as above.
        let choice = unsafe {
            match self.cuda.methods.get(&problem).filter(|it| !(it.is_guess && recurs)) {
                Some(choice) => self.run(&choice, launch).map(|()| choice)?,
                None => {
                    let choice = Arc::new(Chooser::new(self, &problem, launch).choose(recurs)?);
                    self.cuda.methods.insert(problem, choice.clone());
                    choice
                }
            }
        };
        *lock(&chosen.latest) = Arc::downgrade(&choice);
        Ok(())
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
                FusedMap::new(
                    self.cuda,
                    epilogue_task(&self.task, self.task.output.dtype).nested(&[0, 1]),
                )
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
        let (alignment, switches) = (1 << addresses.trailing_zeros(), self.switches);
        let choices = &self.choices[addresses.trailing_zeros() as usize];
        // SAFETY: the contract is this function's own, and each attempt writes only the output.
        unsafe {
            if capture::is_on() {
                // An earlier run has settled the choice unless memory was short. What stood in then
                // must not be captured, or it would outlast the shortage.
                let unsettled = || Error::out_of_memory("no algorithm is settled");
                let settled = || choices[0].settled().ok_or_else(unsettled);
                return self.run(choices[0].captured.get_or_try_init(settled)?, launch);
            }
            let mut failure = None;
            for (chosen, workspace_limit) in choices.iter().zip(WORKSPACE_LIMITS) {
                let problem =
                    || Problem { task: self.task.clone(), alignment, workspace_limit, switches };
                match self.solve(chosen, problem, launch) {
                    Ok(()) => return Ok(()),
                    Err(error) => failure = Some(error),
                }
            }
            self.warn_of_stand_in(failure);
            self.run(&OWN_KERNEL, launch)
        }
    }

    fn is_repeatable(&self) -> bool {
        !self.choices.iter().filter_map(|it| it[0].settled()).any(|it| it.has_large_workspace())
    }
}

/// The epilogue as a map over the sums, the product's further inputs and the clamp's bounds. It has a
/// loop for the rows and one for the columns.
fn epilogue_task(task: &Task, sums: DType) -> MapTask {
    let epilogue = task.epilogue;
    let (dtype, channels) = (task.output.dtype, task.output.shape[task.output.shape.len() - 1]);
    let whole = MapOperand::memory(dtype, [channels as isize, 1][..].into());
    let (mut expr, mut inputs) = (Expr::default(), Vec::new());
    let mut load = |expr: &mut Expr, operand: MapOperand| {
        let term = expr.push(TermKind::Load(inputs.len()), operand.dtype);
        inputs.push(operand);
        term
    };
    let mut term = load(&mut expr, MapOperand { dtype: sums, ..whole.clone() });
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
}
