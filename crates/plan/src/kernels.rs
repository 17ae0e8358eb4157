//! Compiles a plan's tasks. Layers and time steps repeat the same few, which share their kernels.

use std::hash::Hash;
use std::sync::Arc;

use backend::{Backend, Kernel, MapTask, Task};
use base::Result;
use rustc_hash::FxHashMap;

type Compiled<T> = FxHashMap<T, Arc<dyn Kernel>>;

pub struct Kernels {
    backend: &'static dyn Backend,
    maps: Compiled<MapTask>,
    primitives: Compiled<Task>,
}

impl Kernels {
    pub fn new(backend: &'static dyn Backend) -> Self {
        Self { backend, maps: Compiled::default(), primitives: Compiled::default() }
    }

    pub fn map(&mut self, task: MapTask) -> Result<Arc<dyn Kernel>> {
        once(&mut self.maps, task, |task| self.backend.compile_map(task))
    }

    pub fn primitive(&mut self, task: Task) -> Result<Arc<dyn Kernel>> {
        once(&mut self.primitives, task, |task| self.backend.compile(task))
    }
}

fn once<T: Clone + Eq + Hash>(
    compiled: &mut Compiled<T>, task: T, compile: impl FnOnce(T) -> Result<Box<dyn Kernel>>,
) -> Result<Arc<dyn Kernel>> {
    if let Some(kernel) = compiled.get(&task) {
        return Ok(kernel.clone());
    }
    let kernel = Arc::<dyn Kernel>::from(compile(task.clone())?);
    compiled.insert(task, kernel.clone());
    Ok(kernel)
}
