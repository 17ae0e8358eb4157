//! The CUDA backend. Nothing of CUDA is needed until a GPU is first used.

mod batch;
mod colour;
mod cublas;
mod cudnn;
mod embedded;
mod greedy;
mod linalg;
mod lower;
mod map;
mod map_source;
mod module;
mod nvrtc;
mod product;
mod recording;
mod sort;
mod tuning;
mod unfused;
pub mod user;
pub mod widen;

use std::sync::{Arc, Mutex};

use backend::{Backend, Kernel, MapTask, Site, Task};
use base::cache::Cache;
use base::sync::lock;
use base::{Device, Error, Result, env};
use engine::gpu::{self, Gpu};
use engine::{Address, Memory};
use ir::{Prim, Val};
use once_cell::sync::OnceCell;

pub struct Cuda {
    gpu: &'static Gpu,
    /// Held while a plan is queued: the libraries' handles serve one thread at a time.
    issuing: Mutex<()>,
    /// By their source.
    modules: Cache<String, Arc<module::Module>>,
    cublas: OnceCell<Option<cublas::Cublas>>,
    cudnn: OnceCell<Option<cudnn::Cudnn>>,
    linalg: linalg::Handles,
    recorder: recording::Recorder,
    /// The way chosen to compute each matrix product and convolution.
    methods: Cache<product::Problem, Arc<product::Choice>>,
    tuning: tuning::Tuning,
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
        cublas: OnceCell::new(),
        cudnn: OnceCell::new(),
        linalg: Default::default(),
        recorder: Default::default(),
        methods: Cache::new(2048),
        tuning: Default::default(),
    }))
}

impl Cuda {
    /// Memory for one launch. It may be dropped as soon as that is queued.
    fn workspace(&self, bytes: usize) -> Result<Workspace> {
        let device = Device::Gpu(self.gpu.id);
        Ok(Workspace(match bytes {
            0 => None,
            _ if recording::is_on() => Some(self.recorder.workspace(device, bytes)?),
            _ => Some(Arc::new(Memory::new(device, bytes)?)),
        }))
    }

    fn cublas(&self) -> Result<Option<&cublas::Cublas>> {
        Ok(self.cublas.get_or_try_init(|| self.optional(cublas::Cublas::new))?.as_ref())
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
                env::warn(format_args!("{}; slower kernels stand in", error.message()));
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
    fn absorbs(&self, product: &Site) -> bool {
        match product.prim {
            // cuBLASLt's own ReLU turns NaN into 0.
            Prim::Matmul(epilogue) => epilogue.clamp.is_none(),
            Prim::IntegerConv(..) => false,
            _ => true,
        }
    }

    fn lower(&self, site: &Site, inputs: &[Val]) -> Option<Val> {
        lower::lower(self, site, inputs)
    }

    fn longest_row(&self) -> Option<usize> {
        Some(map::LONGEST_ROW)
    }

    fn compile_map(&'static self, task: MapTask) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(unfused::Resilient::new(self, task)?))
    }

    fn batches(&self, tasks: &[MapTask]) -> bool {
        batch::admits(tasks)
    }

    fn compile_batch(&'static self, tasks: Vec<MapTask>) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(batch::Batch::new(self, tasks)?))
    }

    fn compile(&'static self, task: Task) -> Result<Box<dyn Kernel>> {
        Ok(match task.prim {
            Prim::Matmul(_) | Prim::Conv(..) | Prim::ConvInputGrad(_) | Prim::ConvFilterGrad(_) => {
                Box::new(product::Product::new(self, task))
            }
            Prim::ArgSort { descending } => Box::new(sort::Sort::new(self, &task, descending)?),
            Prim::Greedy(conflict) => Box::new(greedy::Greedy::new(self, &task, conflict)?),
            Prim::Linalg(prim) => linalg::kernel(self, prim, task)?,
            _ => Box::new(embedded::Embedded::new(self, &task)?),
        })
    }

    fn issue(&self, is_long: bool, launches: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let _turn = lock(&self.issuing);
        if is_long {
            self.gpu.checkpoint()?;
        }
        self.gpu.bind()?;
        launches()
    }

    fn milestone(&self) -> Result<Option<u64>> {
        self.gpu.milestone().map(Some)
    }

    fn record(&'static self, launches: &mut dyn FnMut() -> Result<()>) -> Option<Box<dyn Kernel>> {
        recording::is_wanted().then(|| Some(Box::new(self.graph_of(launches).ok()?) as _))?
    }
}

#[cfg(test)]
mod tests;
