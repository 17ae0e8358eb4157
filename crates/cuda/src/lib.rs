//! The CUDA backend. Nothing of CUDA is needed until a GPU is first used.

mod algorithm;
mod attention;
mod batch;
mod capture;
mod compile;
mod cublas;
mod cudnn;
mod depthwise;
mod disk;
mod embedded;
mod greedy;
mod hopper;
mod integer;
mod joining;
mod lanes;
mod linalg;
mod lower;
mod map;
mod map_pattern;
mod map_source;
mod module;
mod nvrtc;
mod patterns;
mod product;
mod recurrence;
mod replay;
mod rows;
mod scan;
mod sort;
mod tensor_map;
mod thin;
mod totals;
mod unfolding;
mod unfused;
pub mod user;
mod whole_loop;
pub mod widen;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use backend::{Backend, Followed, Job, Kernel, Schedule, Sequence, Site, Task, WholeLoop};
use base::cache::Cache;
use base::sync::lock;
use base::{DType, Device, Error, Result, Type, env};
use cudarc::driver::sys;
use engine::gpu::{self, Gpu};
use engine::{Address, Memory, nvidia};
use ir::{Accumulator, Composite, Graph, Loop, Prim, Reduction, Val, taps};
use once_cell::sync::OnceCell;
use product::contest::{self, Contest, Entries};
use sort::Order;

pub struct Cuda {
    gpu: &'static Gpu,
    /// Held while a plan is queued: the libraries' handles serve one thread at a time.
    issuing: Mutex<()>,
    /// By their source.
    modules: Cache<String, Arc<module::Module>>,
    maps: Cache<map_pattern::Pattern, (module::Function, Arc<[map_pattern::Constant]>)>,
    cublas: OnceCell<Option<cublas::Cublas>>,
    cudnn: OnceCell<Option<cudnn::Cudnn>>,
    linalg: linalg::Handles,
    capturer: capture::Capturer,
    /// The way chosen to compute each matrix product and convolution.
    methods: Cache<algorithm::Problem, Arc<product::Choice>>,
    tuning: product::tuning::Tuning,
    model: OnceCell<Vec<u8>>,
}

#[derive(Default)]
struct Workspace(Option<Arc<Memory>>);

impl Workspace {
    fn address(&self) -> Address {
        self.0.as_deref().map_or(0, Memory::address)
    }
}

pub fn for_gpu(id: usize) -> Result<&'static Cuda> {
    static BACKENDS: OnceCell<Vec<OnceCell<Cuda>>> = OnceCell::new();
    let gpu = gpu::get(id)?;
    let backends = BACKENDS.get_or_init(|| (0..gpu::count()).map(|_| OnceCell::new()).collect());
    Ok(backends[id].get_or_init(|| Cuda {
        gpu,
        issuing: Mutex::default(),
        modules: Cache::new(4096),
        maps: Cache::new(4096),
        cublas: OnceCell::new(),
        cudnn: OnceCell::new(),
        linalg: Default::default(),
        capturer: Default::default(),
        methods: Cache::new(4096),
        tuning: Default::default(),
        model: OnceCell::new(),
    }))
}

impl Cuda {
    fn kernel(&'static self, job: Job, entries: &Arc<Entries>) -> Result<Box<dyn Kernel>> {
        match job {
            Job::Map(task) => Ok(Box::new(unfused::FusedMap::new(self, task)?)),
            Job::Batch(tasks) => Ok(Box::new(batch::Batch::new(self, tasks)?)),
            Job::Primitive(task) => self.primitive(task, entries),
            Job::Followed(both) => self.product(both.product.clone(), Some(*both), entries),
        }
    }

    fn product(
        &'static self, task: Task, followed: Option<Followed>, entries: &Arc<Entries>,
    ) -> Result<Box<dyn Kernel>> {
        let factors = match followed {
            Some(_) => hopper::Factors::of(&task),
            None => self.is_hopper().then(|| contest::factors(&task)).flatten(),
        };
        let library = product::Product::new(self, task)?;
        Ok(match factors {
            Some(factors) => Box::new(Contest::new(self, library, factors, followed, entries)?),
            None => Box::new(library),
        })
    }

    fn is_hopper(&self) -> bool {
        self.gpu.architecture == nvrtc::HOPPER
    }

    fn primitive(&'static self, task: Task, entries: &Arc<Entries>) -> Result<Box<dyn Kernel>> {
        Ok(match task.prim {
            Prim::Matmul
            | Prim::Conv(_, Accumulator::Same)
            | Prim::ConvInputGrad(_)
            | Prim::ConvFilterGrad(_) => self.product(task, None, entries)?,
            Prim::CumSum { reverse } => Box::new(scan::Scan::new(self, &task, reverse)?),
            Prim::ArgSort { descending } => {
                Box::new(sort::Sort::new(self, &task, Order::new(descending))?)
            }
            Prim::Lowered(ref operation) => match operation.get() {
                Some(&patterns::SortedValues { descending }) => {
                    Box::new(sort::Sort::new(self, &task, Order::new(descending))?.giving_values())
                }
                None => Box::new(embedded::Embedded::new(self, &task)?),
            },
            Prim::Conv(ref conv, Accumulator::Int32) => {
                Box::new(integer::Convolution::new(self, &task, conv)?)
            }
            Prim::Composite(ref composite) => self.composite(composite, &task)?,
            Prim::Greedy(conflict) => Box::new(greedy::Greedy::new(self, &task, conflict)?),
            Prim::Linalg(prim) => linalg::kernel(self, prim, task)?,
            _ => Box::new(embedded::Embedded::new(self, &task)?),
        })
    }

    fn composite(&'static self, composite: &Composite, task: &Task) -> Result<Box<dyn Kernel>> {
        let attention = |scoring, is_gradient| {
            attention::Attention::new(
                self,
                attention::Layout::new(task, scoring, is_gradient, self.gpu.architecture),
            )
        };
        Ok(match composite {
            Composite::ArgReduce { reduction: Reduction::Max, .. } => {
                Box::new(sort::Sort::new(self, task, Order::Descending)?)
            }
            Composite::ArgReduce { .. } => {
                Box::new(sort::Sort::new(self, task, Order::AscendingAfterNan)?)
            }
            Composite::Attention(scoring) => Box::new(attention(scoring, false)?),
            Composite::AttentionGrad(scoring) => Box::new(attention(scoring, true)?),
            _ => Box::new(embedded::Embedded::new(self, task)?),
        })
    }

    /// What a timing or a verdict on disk holds for, besides its library: the release and the hardware.
    fn platform(&self) -> Result<impl std::hash::Hash> {
        let ask = || {
            let mut name = vec![0u8; 256];
            // SAFETY: the driver has started, and there is as much room for the name as it is told.
            let status = unsafe {
                let open = |device| nvidia!(sys::cuDeviceGet(device, self.gpu.ordinal as i32));
                let device = gpu::query(0, "describe itself", open)?;
                nvidia!(sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device))
            };
            gpu::check(status, "describe itself").map(|()| name)
        };
        let (model, gpu) = (self.model.get_or_try_init(ask)?, self.gpu);
        let versions = (env!("CARGO_PKG_VERSION"), engine::library::major().number());
        Ok((versions, model, gpu.architecture, gpu.multiprocessors))
    }

    /// Memory for one launch. It may be dropped as soon as that is queued.
    fn workspace(&self, bytes: usize) -> Result<Workspace> {
        let device = Device::Gpu(self.gpu.id);
        Ok(Workspace(match capture::lane() {
            _ if bytes == 0 => None,
            Some(lane) => Some(lane.workspace(device, bytes)?),
            None => Some(Arc::new(Memory::new(device, bytes)?)),
        }))
    }

    fn zeroed_workspace(&self, bytes: usize) -> Result<Workspace> {
        let workspace = self.workspace(bytes)?;
        if bytes > 0 {
            // SAFETY: the block is at least that long, and the stream orders its uses.
            unsafe { capture::stream(self.gpu).fill(workspace.address(), 0, bytes / 4)? };
        }
        Ok(workspace)
    }

    fn cublas(&self) -> Result<Option<&cublas::Cublas>> {
        Ok(self
            .cublas
            .get_or_try_init(|| self.optional(|| cublas::Cublas::new(self.gpu)))?
            .as_ref())
    }

    fn cudnn(&'static self) -> Result<Option<&'static cudnn::Cudnn>> {
        let open = || match env::flag("MXRS_USE_CUDNN", true) {
            true => self.optional(|| cudnn::Cudnn::new(self)),
            false => Ok(None),
        };
        Ok(self.cudnn.get_or_try_init(open)?.as_ref())
    }

    /// `None` for a library that will never open. One that lacks only memory is tried again later.
    fn optional<T>(&self, open: impl FnMut() -> Result<T>) -> Result<Option<T>> {
        match self.gpu.making_room(open) {
            Err(error) if self.gpu.is_nearly_full() => Err(Error::out_of_memory(error.message())),
            Err(error) => {
                // Each GPU opens the library for itself, and most fail for the same reason.
                static REASONS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
                if lock(&REASONS).insert(error.message().into()) {
                    env::warn(format_args!("{}; slower kernels stand in", error.message()));
                }
                Ok(None)
            }
            library => library.map(Some),
        }
    }
}

/// Whether a run must give the same bits as the last.
fn is_deterministic() -> bool {
    env::flag("MXNET_ENFORCE_DETERMINISM", false)
}

impl Backend for Cuda {
    fn has_kernel(&self, composite: &Composite, operands: &[&Type]) -> bool {
        let shape = &operands[0].shape;
        match *composite {
            // A map can hold a shorter row in its registers.
            Composite::ArgReduce { axis, .. } => {
                axis + 1 == shape.len() && shape[axis] > map::LONGEST_ROW
            }
            Composite::ResampleGrad { .. } => true,
            // With more channels, the body reads them side by side, and sorts where this adds atomically.
            Composite::Sample => shape[1] <= taps::FEW_CHANNELS,
            Composite::SampleGrad => shape[1] <= taps::FEW_CHANNELS && !is_deterministic(),
            Composite::Search => operands[0].dtype == operands[1].dtype,
            Composite::Attention(_) | Composite::AttentionGrad(_) => {
                attention::suits(self, operands)
            }
            _ => false,
        }
    }

    fn inline(&self, composite: &Composite, operands: &[Val]) -> Vec<Val> {
        match composite {
            Composite::Moments { axes }
                if self.is_hopper() && operands[0].dtype() != DType::F64 =>
            {
                lower::moments_in_float64(operands[0], axes)
            }
            _ => composite.body(operands),
        }
    }

    fn absorbs(&self, product: &Site) -> bool {
        // cuBLASLt's own ReLU turns NaN into 0.
        *product.prim != Prim::Matmul || product.epilogue.clamp.is_none()
    }

    fn lower(&self, site: &Site, inputs: &[Val]) -> Option<Val> {
        lower::lower(self, site, inputs)
    }

    fn fuse_graph(&self, graph: Graph) -> Result<Graph> {
        patterns::replace(graph)
    }

    fn maps_draw(&self) -> bool {
        true
    }

    fn whole_loop(&self, looped: &Loop, body: &Schedule) -> Result<Option<Box<dyn WholeLoop>>> {
        whole_loop::kernel(self, looped, body)
    }

    fn fuse_schedule(&self, schedule: &mut Schedule) {
        rows::join(schedule, map::LONGEST_ROW);
        if self.is_hopper() {
            product::following::join(schedule);
        }
        batch::gather(schedule);
        replay::check_inputs_first(schedule);
    }

    fn overlap(&self) -> usize {
        lanes::WINDOW
    }

    fn compile(&'static self, jobs: Vec<Job>) -> Result<Vec<Box<dyn Kernel>>> {
        self.kernels(&jobs)
    }

    fn link(&'static self, sequence: Arc<Sequence>) -> Arc<dyn Kernel> {
        Arc::new(recurrence::Recurrence::new(replay::link(self, sequence)))
    }

    fn issue(&self, is_long: bool, launches: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let _turn = lock(&self.issuing);
        if is_long {
            self.gpu.record_event()?;
        }
        self.gpu.bind()?;
        launches()
    }

    fn record_event(&self) -> Result<Option<u64>> {
        self.gpu.record_partial_event().map(Some)
    }

    unsafe fn read_flags(&self, address: Address, flags: &mut [u8]) -> Result<()> {
        self.gpu.synchronize()?;
        // SAFETY: the contract is this function's own, and the stream has finished.
        unsafe { self.gpu.download(flags.as_mut_ptr() as Address, address, flags.len()) }
    }
}

#[cfg(test)]
mod tests;
