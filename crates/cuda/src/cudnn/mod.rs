//! Convolutions through cuDNN's graph API.

mod descriptor;
mod graph;
mod probe;

use std::ptr;
use std::sync::Arc;

use backend::Epilogue;
use base::cache::Cache;
use base::{DType, ErrorKind, Result, ensure, err};
use cudarc::cudnn::sys::{
    self, cudnnBackendBehaviorNote_t as Behavior, cudnnBackendHeurMode_t as Heuristic,
    cudnnBackendNumericalNote_t as Numerics,
};
use descriptor::*;
use engine::{Address, library, nvidia};

use super::product::{Algorithm, Problem};
use super::{Cuda, capture};

/// How many of the heuristic's suggestions are looked at, and how many of those are timed.
const CONSIDERED: usize = 32;
const TIMED: usize = 8;
/// An engine that compiles a kernel takes about a second to set up, so few of those are timed.
const TIMED_IF_COMPILED: usize = 1;

/// It lives as long as the process.
pub struct Cudnn {
    handle: Address,
    cuda: &'static Cuda,
    /// Whether each engine that has been probed is faithful.
    verdicts: Cache<probe::Use, bool>,
}

/// What cuDNN says of an engine that computes as exactly as is asked.
struct Engine {
    index: i64,
    compiles: bool,
}

struct Plan {
    cudnn: &'static Cudnn,
    plan: Arc<Descriptor>,
    workspace_bytes: usize,
    /// How many of the task's inputs the graph reads.
    inputs: usize,
}

impl Cudnn {
    pub fn new(cuda: &'static Cuda) -> Result<Self> {
        // cuDNN opens these by name, and ends the process if it cannot.
        library::CUBLASLT.load().and(library::NVRTC.load()).and_then(|()| library::CUDNN.load())?;
        let mut handle = ptr::null_mut();
        // SAFETY: the library is loaded, and the pointer is valid.
        unsafe {
            let version = nvidia!(sys::cudnnGetVersion());
            ensure!(version >= 90000, "cuDNN 9 is needed, but the version found is {version}");
            let built_for = nvidia!(sys::cudnnGetCudartVersion()) / 1000;
            let major = library::major().number();
            ensure!(
                built_for == major,
                "cuDNN is for CUDA {built_for}, not {major}: {}",
                library::CUDNN.remedy()
            );
            ensure!(
                version < 91100 || cuda.gpu.architecture >= 75,
                "cuDNN dropped this GPU in version 9.11: pip install 'nvidia-cudnn-cu12<9.11'"
            );
            check(nvidia!(sys::cudnnCreate(&mut handle)))?;
        }
        Ok(Self { handle: handle as Address, cuda, verdicts: Cache::new(1024) })
    }

    fn handle(&self) -> sys::cudnnHandle_t {
        self.handle as sys::cudnnHandle_t
    }

    /// The likeliest algorithm, or several to time; none if cuDNN refuses the problem.
    ///
    /// # Safety
    /// `output` must be free for the problem's result.
    pub unsafe fn algorithms(
        &'static self, problem: &Problem, fused: bool, several: bool, output: Address,
    ) -> Result<Vec<Box<dyn Algorithm>>> {
        let epilogue = if fused { problem.task.epilogue } else { Epilogue::default() };
        let Ok(graph) = graph::build(self.handle(), problem, epilogue) else {
            return Ok(Vec::new());
        };
        let inputs = if fused { problem.task.inputs.len() } else { 2 };
        let (mut plans, mut compiled) = (Vec::<Box<dyn Algorithm>>::new(), 0);
        for heuristic in [Heuristic::CUDNN_HEUR_MODE_A, Heuristic::CUDNN_HEUR_MODE_FALLBACK] {
            for config in suggestions(&graph, heuristic).unwrap_or_default() {
                let Ok(Some(Engine { index, compiles })) = assess(&config, problem) else {
                    continue;
                };
                let usage = probe::Use::new(index, problem, epilogue);
                let verdict = self.verdicts.get(&usage);
                if verdict == Some(false) || compiles && compiled == TIMED_IF_COMPILED {
                    continue;
                }
                let fits = |plan: &Plan| plan.workspace_bytes <= problem.workspace_limit;
                let Some(plan) = self.plan(&config, inputs).ok().filter(fits) else { continue };
                compiled += usize::from(compiles);
                if verdict.is_none() && problem.task.output.dtype != DType::F64 {
                    // SAFETY: the contract is this function's own.
                    let probed =
                        unsafe { probe::is_faithful(self.cuda, &plan, problem, epilogue, output) };
                    let verdict = match probed {
                        Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
                        Err(_) => continue,
                        Ok(verdict) => verdict,
                    };
                    if verdict.inspect(|&it| self.verdicts.insert(usage, it)) == Some(false) {
                        continue;
                    }
                }
                plans.push(Box::new(plan));
                if !several || plans.len() == TIMED {
                    break;
                }
            }
            if !plans.is_empty() {
                break;
            }
        }
        Ok(plans)
    }

    fn plan(&'static self, config: &Arc<Descriptor>, inputs: usize) -> Result<Plan> {
        let plan = Descriptor::new(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)?
            .with(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, self.handle())?
            .part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config)?
            .finish()?;
        let workspace_bytes =
            plan.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, &mut [0i64])?.iter().sum::<i64>()
                as usize;

        Ok(Plan { cudnn: self, plan, workspace_bytes, inputs })
    }
}

fn suggestions(graph: &Arc<Descriptor>, heuristic: Heuristic) -> Result<Vec<Arc<Descriptor>>> {
    Descriptor::new(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)?
        .part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)?
        .with(CUDNN_ATTR_ENGINEHEUR_MODE, heuristic)?
        .finish()?
        .children(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, CONSIDERED)
}

/// `None` if the engine's notes say that it computes less exactly than is allowed.
fn assess(config: &Arc<Descriptor>, problem: &Problem) -> Result<Option<Engine>> {
    let engines =
        config.children(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)?;
    let engine = engines.first().ok_or_else(|| err!("a configuration has no engine"))?;
    let (mut numerics, mut behavior) =
        ([NumericalNote::default(); 32], [BehaviorNote::default(); 32]);
    let numerics = engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, &mut numerics)?;
    let behavior = engine.read(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, &mut behavior)?;
    let banned = [
        (Numerics::CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, true),
        (Numerics::CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, true),
        // A transform spreads a large value's rounding over results that never read it.
        (Numerics::CUDNN_NUMERICAL_NOTE_FFT, true),
        (Numerics::CUDNN_NUMERICAL_NOTE_WINOGRAD, true),
        (Numerics::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4, true),
        (Numerics::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6, true),
        (Numerics::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13, true),
        (
            Numerics::CUDNN_NUMERICAL_NOTE_TENSOR_CORE,
            problem.task.output.dtype == DType::F32 && !problem.tf32,
        ),
        (Numerics::CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, super::is_deterministic()),
    ];
    let allowed = !banned
        .into_iter()
        .any(|(note, banned)| banned && numerics.contains(&NumericalNote(note as u32)));
    let index = engine.read(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, &mut [0i64])?.iter().sum();
    let compiling = BehaviorNote(Behavior::CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION as u32);
    Ok(allowed.then_some(Engine { index, compiles: behavior.contains(&compiling) }))
}

impl Algorithm for Plan {
    fn workspace_bytes(&self) -> usize {
        self.workspace_bytes
    }

    unsafe fn run(&self, inputs: &[Address], output: Address, workspace: Address) -> Result<()> {
        let ids: Vec<_> = (0..self.inputs as i64).chain([graph::OUTPUT_ID]).collect();
        let operands = Descriptor::new(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)?
            .list(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, &ids)?
            .list(
                CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS,
                &[&inputs[..self.inputs], &[output]].concat(),
            )?
            .with(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, workspace)?
            .finish()?;
        let (handle, stream) =
            (self.cudnn.handle(), capture::stream(self.cudnn.cuda.gpu).raw().cast());
        // SAFETY: by the trait's contract the addresses hold what the graph describes, and streams
        // live as long as the process.
        unsafe {
            let mut current = ptr::null_mut();
            check(nvidia!(sys::cudnnGetStream(handle, &mut current)))?;
            if current != stream {
                check(nvidia!(sys::cudnnSetStream(handle, stream)))?;
            }
            check(nvidia!(sys::cudnnBackendExecute(handle, self.plan.raw(), operands.raw())))
        }
    }
}
