//! Finds the modules that kernels ask for, and compiles those of one plan in parallel.
//!
//! A kernel whose module is missing fails to be made, and leaves its source behind. When all have
//! been tried, those sources are compiled together and their kernels are made again.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::CStr;
use std::thread;

use backend::{Job, Kernel};
use base::{Result, bail};
use engine::parallel;

use super::module::{Function, Module};
use super::{Cuda, nvrtc};

/// NVRTC recurses deeply on a long kernel, and a worker's own stack is small.
const STACK_BYTES: usize = 64 << 20;

thread_local! {
    /// It is there while this thread is collecting sources.
    static WANTED: RefCell<Option<Wanted>> = const { RefCell::new(None) };
}

#[derive(Default)]
struct Wanted {
    missing: BTreeSet<String>,
    foreseen: BTreeSet<String>,
}

/// Names sources that later plans are likely to need. They are compiled if there are cores to spare.
pub fn foresee(sources: impl FnOnce() -> Vec<String>) {
    WANTED.with_borrow_mut(|wanted| wanted.as_mut().map(|it| it.foreseen.extend(sources())));
}

impl Cuda {
    pub(super) fn function(&self, source: &str, name: &CStr) -> Result<Function> {
        let load = || {
            if WANTED
                .with_borrow_mut(|it| it.as_mut().map(|it| it.missing.insert(source.into())))
                .is_some()
            {
                bail!("internal error: a kernel was used before it was compiled");
            }
            Module::load(self.gpu, &nvrtc::image(source, self.gpu.architecture)?)
        };
        // The driver puts a module's code on the device when a function is first looked up. A module
        // for which that has failed is in no known state, so it is never asked again.
        let module = || self.modules.get_or_make(source, load);
        let find = |module| Module::function(module, name).inspect_err(|_| self.modules.clear());
        find(module()?).or_else(|_| self.gpu.empty_cache().and_then(|()| find(module()?)))
    }

    pub(super) fn kernels(&'static self, jobs: &[Job]) -> Result<Vec<Box<dyn Kernel>>> {
        let mut kernels: Vec<_> = jobs.iter().map(|_| None).collect();
        let entries = &Default::default();
        // A kernel may ask for a second module only once it has its first.
        let mut tried = BTreeSet::new();
        loop {
            let Wanted { mut missing, mut foreseen } = collect(|| {
                for (kernel, job) in kernels.iter_mut().zip(jobs).filter(|(it, _)| it.is_none()) {
                    *kernel = self.kernel(job.clone(), entries).ok();
                }
            });
            missing.retain(|source| !tried.contains(source));
            if missing.is_empty() {
                break;
            }
            foreseen
                .retain(|source| !missing.contains(source) && self.modules.get(source).is_none());
            missing.extend(
                foreseen.into_iter().take(parallel::threads().saturating_sub(missing.len())),
            );
            self.load_all(&missing);
            tried.append(&mut missing);
        }
        // What is left reports its error, or falls back on other kernels.
        let finish = |(kernel, job): (Option<_>, &Job)| {
            kernel.map_or_else(|| self.kernel(job.clone(), entries), Ok)
        };
        kernels.into_iter().zip(jobs).map(finish).collect()
    }

    /// A source that fails is left out. Only the calling thread uses the device.
    pub(super) fn load_all(&self, sources: &BTreeSet<String>) {
        let mut images = vec![None; sources.len()];
        let threads = parallel::threads().min(sources.len());
        parallel::for_each(threads, sources.iter().zip(&mut images), |(source, image)| {
            *image =
                with_large_stack(|| nvrtc::image(source, self.gpu.architecture).ok()).flatten();
        });
        for (source, image) in sources.iter().zip(images) {
            if let Some(Ok(module)) = image.map(|image| Module::load(self.gpu, &image)) {
                self.modules.insert(source.clone(), module);
            }
        }
    }
}

fn collect(make_kernels: impl FnOnce()) -> Wanted {
    /// Ends the collection even after a panic.
    struct Collecting;

    impl Drop for Collecting {
        fn drop(&mut self) {
            WANTED.set(None);
        }
    }

    let _collecting = Collecting;
    WANTED.set(Some(Wanted::default()));
    make_kernels();
    WANTED.take().unwrap_or_default()
}

/// `None` if the system refuses another thread.
fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    let builder = thread::Builder::new().name("mxrs-nvrtc".into()).stack_size(STACK_BYTES);
    thread::scope(|scope| builder.spawn_scoped(scope, work).ok()?.join().ok())
}
