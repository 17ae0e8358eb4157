//! Convolutions through cuDNN's graph API.

mod config;
mod descriptor;
mod graph;
mod probe;

use std::ptr;
use std::sync::Arc;

use backend::{Kernel, Launch};
use base::cache::Cache;
use base::{DType, ErrorKind, Result, ensure, err};
use config::{Config, Engine};
use cudarc::cudnn::sys::{self, cudnnBackendHeurMode_t as Heuristic};
use descriptor::*;
use engine::{Address, library, nvidia};
use ir::Prim;

use super::algorithm::{Algorithm, Library, Request, Search};
use super::embedded::Embedded;
use super::{Cuda, capture, disk};

/// How many of the heuristic's suggestions are timed.
const TIMED: usize = 8;
/// An engine that compiles a kernel takes about a second to set up, so few of those are tried.
const TRIED_IF_COMPILED: usize = 1;
/// The oldest architecture that cuDNN 9.11 supports.
const TURING: u32 = 75;

/// It lives as long as the process.
pub struct Cudnn {
    handle: Address,
    version: usize,
    cuda: &'static Cuda,
    /// Whether each engine that has been probed is faithful.
    verdicts: Cache<probe::Use, bool>,
}

struct Plan {
    cudnn: &'static Cudnn,
    config: Config,
    plan: Arc<Descriptor>,
    workspace_bytes: usize,
    /// How many of the task's inputs the graph reads.
    inputs: usize,
    /// It follows an engine that spreads NaN.
    repair: Option<Embedded>,
}

impl Cudnn {
    pub fn new(cuda: &'static Cuda) -> Result<Self> {
        // cuDNN opens these by name, and ends the process if it cannot.
        library::CUBLASLT.load().and(library::NVRTC.load())?;
        let (is_old, usual_remedy) = (cuda.gpu.architecture < TURING, library::CUDNN.remedy());
        let remedy = if is_old { "pip install 'nvidia-cudnn-cu12<9.11'" } else { &usual_remedy };
        library::CUDNN
            .load()
            .map_err(|it| err!("{}", it.message().replace(&usual_remedy, remedy)))?;
        let mut handle = ptr::null_mut();
        // SAFETY: the library is loaded, and the pointer is valid.
        unsafe {
            let version = nvidia!(sys::cudnnGetVersion());
            ensure!(
                version >= 90000,
                "cuDNN 9 is needed, but the version found is {version}: {remedy} --upgrade"
            );
            let built_for = nvidia!(sys::cudnnGetCudartVersion()) / 1000;
            let major = library::major().number();
            ensure!(built_for == major, "cuDNN is for CUDA {built_for}, not {major}: {remedy}");
            ensure!(version < 91100 || !is_old, "cuDNN dropped this GPU in version 9.11: {remedy}");
            check(nvidia!(sys::cudnnCreate(&mut handle)))?;
            Ok(Self { handle: handle as Address, version, cuda, verdicts: Cache::new(1024) })
        }
    }

    fn handle(&self) -> sys::cudnnHandle_t {
        self.handle as sys::cudnnHandle_t
    }

    /// A plan, if the configuration is exact, faithful and within the workspace's limit. One that
    /// compiles a kernel uses up one of the `compilations`.
    ///
    /// # Safety
    /// As for [`Library::suggest`].
    unsafe fn admit(
        &'static self, config: Config, request: Request, compilations: &mut usize,
    ) -> Result<Option<Box<dyn Algorithm>>> {
        let problem = request.problem;
        let Ok(Some(Engine { index, compiles })) = config.assess(problem) else { return Ok(None) };
        if compiles && *compilations == 0 {
            return Ok(None);
        }
        // The fast engines for narrow groups spread NaN to the neighbouring groups, which can be undone.
        let is_repairable = request.epilogue().is_empty()
            && matches!(&problem.task.prim, Prim::Conv(it, _) | Prim::ConvInputGrad(it) if it.groups > 1);
        let mut built = None;
        for is_repaired in [false, true].into_iter().take(1 + usize::from(is_repairable)) {
            let usage = probe::Use::new(index, problem, request.epilogue(), is_repaired);
            let key = (usage.clone(), self.version, self.cuda.platform()?);
            let stored = || disk::load(&key).map(|bytes| bytes == [1]);
            let stored = || stored().inspect(|&it| self.verdicts.insert(usage.clone(), it));
            let verdict = self.verdicts.get(&usage).or_else(stored);
            if verdict == Some(false) {
                continue;
            }
            let build = || {
                let inputs = if request.fused { problem.task.inputs.len() } else { 2 };
                let fits = |plan: &Plan| plan.workspace_bytes <= problem.workspace_limit;
                let plan = self.plan(config.clone(), inputs).ok().filter(fits);
                plan.inspect(|_| *compilations -= usize::from(compiles))
            };
            let Some(mut plan) = built.take().or_else(build) else { break };
            plan.repair =
                is_repaired.then(|| Embedded::repairing(self.cuda, &problem.task)).transpose()?;
            if verdict.is_none()
                && problem.task.output.dtype != DType::F64
                // SAFETY: the contract is this function's own.
                && let Some(is_faithful) = unsafe { probe::is_faithful(self.cuda, &plan, problem, request.epilogue(), request.output)? }
            {
                self.verdicts.insert(usage, is_faithful);
                disk::store(&key, &[is_faithful.into()]);
                if !is_faithful {
                    built = Some(plan);
                    continue;
                }
            }
            return Ok(Some(Box::new(plan)));
        }
        Ok(None)
    }

    fn plan(&'static self, config: Config, inputs: usize) -> Result<Plan> {
        let plan = Descriptor::new(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)?
            .with(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, self.handle())?
            .part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, &config.0)?
            .finish()?;
        let workspace_bytes = plan.get::<i64>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE)? as usize;
        Ok(Plan { cudnn: self, config, plan, workspace_bytes, inputs, repair: None })
    }
}

/// How many kernels cuDNN may compile for a search.
fn compilations(search: Search) -> usize {
    match search {
        Search::Precompiled | Search::Several { may_compile: false } => 0,
        _ => TRIED_IF_COMPILED,
    }
}

impl Library for Cudnn {
    fn version(&self) -> usize {
        self.version
    }

    unsafe fn suggest(
        &'static self, request: Request, search: Search,
    ) -> Result<Vec<Box<dyn Algorithm>>> {
        let Ok(graph) = graph::build(self.handle(), request.problem, request.epilogue()) else {
            return Ok(Vec::new());
        };
        let wanted = if matches!(search, Search::Several { .. }) { TIMED } else { 1 };
        let (mut plans, mut compilations, mut failure) = (Vec::new(), compilations(search), None);
        // As a guess, a good engine and a kernel for the epilogue are better than a fallback for both.
        let modes = if search == Search::Precompiled && request.fused { 1 } else { 2 };
        for &mode in &[Heuristic::CUDNN_HEUR_MODE_A, Heuristic::CUDNN_HEUR_MODE_FALLBACK][..modes] {
            for config in Config::suggestions(&graph, mode) {
                // SAFETY: the contract is this function's own.
                match unsafe { self.admit(config, request, &mut compilations) } {
                    Ok(plan) => plans.extend(plan),
                    Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
                    Err(error) => failure = Some(error),
                }
                if plans.len() == wanted {
                    break;
                }
            }
            if !plans.is_empty() {
                return Ok(plans);
            }
        }
        failure.map_or(Ok(plans), Err)
    }

    unsafe fn rebuild(
        &'static self, request: Request, recipe: &[u64], search: Search,
    ) -> Result<Option<Box<dyn Algorithm>>> {
        let graph = graph::build(self.handle(), request.problem, request.epilogue());
        let Ok(config) = graph.and_then(|graph| Config::from_recipe(&graph, recipe)) else {
            return Ok(None);
        };
        // SAFETY: the contract is this function's own.
        unsafe { self.admit(config, request, &mut compilations(search)) }
    }
}

impl Algorithm for Plan {
    fn workspace_bytes(&self) -> usize {
        self.workspace_bytes
    }

    fn recipe(&self) -> Result<Vec<u64>> {
        self.config.recipe()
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
            check(nvidia!(sys::cudnnBackendExecute(handle, self.plan.raw(), operands.raw())))?;
            let (outputs, rng, queued) = (&[output], Default::default(), &mut Vec::new());
            let mut launch = Launch { inputs, outputs, scalars: &[], rng, earlier_runs: 0, queued };
            self.repair.as_ref().map_or(Ok(()), |repair| repair.launch(&mut launch))
        }
    }
}
