//! Captures launches as a CUDA graph, which then costs the host one call and leaves no gaps.
//!
//! They are captured on a stream of their own, so other threads can go on using the device's.

use std::cell::Cell;
use std::ptr;
use std::sync::{Arc, Mutex};

use backend::{Kernel, Launch};
use base::sync::lock;
use base::{Device, Result, ensure, env};
use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
use cudarc::driver::sys::{self};
use engine::gpu::{self, Gpu, Stream, check, query};
use engine::{Address, Memory, nvidia};
use once_cell::sync::OnceCell;

use super::Cuda;

/// Launches that need more are not captured, since a graph's workspace is never freed.
pub const WORKSPACE_LIMIT: usize = 64 << 20;

thread_local! {
    static CAPTURING: Cell<Option<&'static Stream>> = const { Cell::new(None) };
}

/// Where this thread's launches go.
pub fn stream(gpu: &Gpu) -> &Stream {
    CAPTURING.get().unwrap_or(&gpu.compute)
}

/// During a capture, any other thread's wait for the whole device fails. So by default there is none
/// where something else uses CUDA.
pub fn is_wanted() -> bool {
    let asked = ["MXRS_CUDA_GRAPHS", "MXNET_ENABLE_CUDA_GRAPHS"].into_iter().find_map(env::switch);
    asked.unwrap_or_else(|| !gpu::is_shared())
}

pub fn is_on() -> bool {
    CAPTURING.get().is_some()
}

#[derive(Default)]
pub struct Capturer {
    stream: OnceCell<Stream>,
    /// With their sizes. All graphs share them, since they run one after the other.
    workspaces: Mutex<Vec<(usize, Arc<Memory>)>>,
}

impl Capturer {
    /// A block that lives as long as the process, and that no other launch is holding.
    pub fn workspace(&self, device: Device, bytes: usize) -> Result<Arc<Memory>> {
        ensure!(bytes <= WORKSPACE_LIMIT, "the workspace is too large to keep");
        let mut workspaces = lock(&self.workspaces);
        let suits =
            |(size, block): &(usize, Arc<_>)| *size >= bytes && Arc::strong_count(block) == 1;
        let found = workspaces.iter().position(suits).unwrap_or(workspaces.len());
        if found == workspaces.len() {
            let size = bytes.next_power_of_two();
            workspaces.push((size, Arc::new(Memory::new(device, size)?)));
        }
        Ok(workspaces[found].1.clone())
    }
}

/// Ends the capture however its launches end.
struct Capture(&'static Stream);

impl Capture {
    fn begin(stream: &'static Stream) -> Result<Self> {
        // SAFETY: the stream is live. The relaxed mode lets any thread allocate meanwhile.
        let status = unsafe {
            nvidia!(sys::cuStreamBeginCapture_v2(stream.raw(), CU_STREAM_CAPTURE_MODE_RELAXED))
        };
        check(status, "capture its work")?;
        CAPTURING.set(Some(stream));
        Ok(Self(stream))
    }

    fn end(&self) -> Result<Address> {
        CAPTURING.set(None);
        // SAFETY: `query` passes valid pointers, and the executable graph does not need the other.
        unsafe {
            let end = |graph| nvidia!(sys::cuStreamEndCapture(self.0.raw(), graph));
            let graph = query(ptr::null_mut(), "capture its work", end)?;
            let instantiate = |it| nvidia!(sys::cuGraphInstantiateWithFlags(it, graph, 0));
            let executable = query(ptr::null_mut(), "make a graph", instantiate);
            nvidia!(sys::cuGraphDestroy(graph));
            Ok(executable? as Address)
        }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        if is_on() {
            // SAFETY: the graph has just been made, and nothing else knows of it.
            let _ = self.end().map(|graph| unsafe { nvidia!(sys::cuGraphExecDestroy(graph as _)) });
        }
    }
}

pub struct Graph {
    gpu: &'static Gpu,
    executable: Address,
}

impl Cuda {
    /// Nothing runs. The caller must hold the device's turn.
    pub(super) fn graph_of(
        &'static self, launches: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Graph> {
        let capture = Capture::begin(self.capturer.stream.get_or_try_init(Stream::detached)?)?;
        launches()?;
        Ok(Graph { gpu: self.gpu, executable: capture.end()? })
    }
}

impl Kernel for Graph {
    unsafe fn launch(&self, _: &mut Launch) -> Result<()> {
        // SAFETY: the contract holds for each of the captured launches.
        let status =
            unsafe { nvidia!(sys::cuGraphLaunch(self.executable as _, self.gpu.compute.raw())) };
        check(status, "launch a graph")
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // A forked child leaves its parent's GPUs alone.
        if gpu::get(self.gpu.id).and_then(Gpu::bind).is_ok() {
            // SAFETY: it is not launched again, and the driver lets a queued launch finish.
            unsafe { nvidia!(sys::cuGraphExecDestroy(self.executable as _)) };
        }
    }
}
