//! A thread that makes the driver's calls for a run of small kernels, while the caller prepares the next.
//!
//! The driver takes longer over a launch than we do. Any other use of the stream first waits for the
//! launcher, so the stream's work keeps the order in which it was asked for.

use std::cell::RefCell;
use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use base::platform::process::at_exit;
use base::{Result, err};
use cudarc::driver::sys::CUstream;
use once_cell::sync::OnceCell;

use super::{Gpu, LOST_IN_FORK};
use crate::team::wait_until;
use crate::{cores, is_naive};

/// The caller makes so many launches of a run itself, since it would soon have to wait for a shorter run.
const SHORT_RUN: usize = 4;
const MOST_WAITING: usize = 256;
/// The system may have ended the thread before the process's exit handlers run.
const WAIT_AT_EXIT: Duration = Duration::from_secs(1);

type Job = Box<dyn FnOnce(CUstream) -> Result<()> + Send>;

#[derive(Default)]
pub(super) struct Launcher {
    /// The launches since the stream's last other use.
    run: AtomicUsize,
    handed_over: AtomicUsize,
    launched: AtomicUsize,
    /// `None` if there is to be no thread.
    jobs: OnceCell<Option<SyncSender<Job>>>,
}

impl Launcher {
    /// Returns once the driver has all that was handed over so far.
    pub fn end_run(&self) {
        self.run.store(0, Relaxed);
        self.wait(|| false);
    }

    fn wait(&self, gives_up: impl Fn() -> bool) {
        let wanted = self.handed_over.load(Relaxed);
        let is_done =
            || self.launched.load(Acquire) >= wanted || LOST_IN_FORK.load(Relaxed) || gives_up();
        if !is_done() {
            wait_until(is_done, thread::yield_now);
        }
    }
}

impl Gpu {
    /// Calls `launch` with the compute stream, now or soon. If it fails later, the device is
    /// [condemned](Self::condemn), so it must be a launch that is known to work. The device must be current.
    pub fn launch_soon(
        &'static self, launch: impl FnOnce(CUstream) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let launcher = &self.compute.launcher;
        let is_long_run = launcher.run.fetch_add(1, Relaxed) >= SHORT_RUN;
        match is_long_run.then(|| launcher.jobs.get_or_init(|| self.start_launcher())) {
            Some(Some(jobs)) => {
                launcher.handed_over.fetch_add(1, Relaxed);
                jobs.send(Box::new(launch)).map_err(|_| err!("the GPU's launcher has ended"))
            }
            _ => {
                launcher.wait(|| false);
                launch(self.compute.handle())
            }
        }
    }

    fn start_launcher(&'static self) -> Option<SyncSender<Job>> {
        /// The driver must not be torn down under a launch. Its own handler is older, so it runs later.
        extern "C" fn finish() {
            let deadline = Instant::now() + WAIT_AT_EXIT;
            super::in_use().for_each(|gpu| gpu.compute.launcher.wait(|| Instant::now() > deadline));
        }
        static AT_EXIT: Once = Once::new();

        if is_naive() || cores::count() == 1 {
            return None;
        }
        AT_EXIT.call_once(|| at_exit(finish));
        let (jobs, receiver) = mpsc::sync_channel(MOST_WAITING);
        let builder = thread::Builder::new().name("mxrs-launcher".into());
        builder.spawn(move || self.serve(&receiver)).ok().map(|_| jobs)
    }

    fn serve(&self, jobs: &Receiver<Job>) {
        cores::unbind();
        let (bound, next) = (self.bind(), RefCell::new(None));
        loop {
            // Waking this thread would cost the caller as much as a launch, so it sleeps only after a while.
            let has_job = || {
                let mut next = next.borrow_mut();
                *next = next.take().or_else(|| jobs.try_recv().ok());
                next.is_some()
            };
            wait_until(has_job, || *next.borrow_mut() = jobs.recv().ok());
            let Some(job) = next.take() else { continue };
            if let Err(error) = bound.clone().and_then(|()| job(self.compute.handle())) {
                self.condemn(error);
            }
            self.compute.launcher.launched.fetch_add(1, Release);
        }
    }
}
