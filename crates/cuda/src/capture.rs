//! Captures launches as a CUDA graph, which then costs the host one call and leaves no gaps.
//!
//! They are captured on streams of their own, one for each [lane](crate::lanes), so other threads can go on using the device's.

use std::cell::Cell;
use std::ptr;
use std::sync::{Arc, Mutex};

use backend::{Kernel, Launch};
use base::sync::lock;
use base::{Device, Result, ensure, env};
use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
use cudarc::driver::sys::{self};
use engine::gpu::{self, Event, Gpu, Stream, check, query};
use engine::{Address, Memory, nvidia};
use once_cell::sync::OnceCell;

use super::Cuda;
use super::lanes::{LANES, Slot};

/// Launches that need more are not captured, since a graph's workspace is never freed.
pub const WORKSPACE_LIMIT: usize = 64 << 20;

thread_local! {
    static CAPTURING: Cell<Option<&'static Lane>> = const { Cell::new(None) };
}

/// Where this thread's launches go.
pub fn stream(gpu: &Gpu) -> &Stream {
    CAPTURING.get().map_or(&gpu.compute, |lane| &lane.stream)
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

/// The lane that this thread is capturing on.
pub fn lane() -> Option<&'static Lane> {
    CAPTURING.get()
}

#[derive(Default)]
pub struct Capturer([OnceCell<Lane>; LANES]);

impl Capturer {
    fn lane(&self, index: usize) -> Result<&Lane> {
        let open = || Ok(Lane { stream: Stream::detached()?, workspaces: Mutex::default() });
        self.0[index].get_or_try_init(open)
    }
}

pub struct Lane {
    stream: Stream,
    /// With their sizes. All graphs share them, since they run one after the other.
    workspaces: Mutex<Vec<(usize, Arc<Memory>)>>,
}

impl Lane {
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

/// Ends the capture however its launches end. The other lanes branch off the first, and join it again.
struct Capture(Vec<&'static Lane>);

impl Capture {
    fn begin(lanes: Vec<&'static Lane>) -> Result<Self> {
        let first = &lanes[0].stream;
        // SAFETY: the stream is live. The relaxed mode lets any thread allocate meanwhile.
        let status = unsafe {
            nvidia!(sys::cuStreamBeginCapture_v2(first.raw(), CU_STREAM_CAPTURE_MODE_RELAXED))
        };
        check(status, "capture its work")?;
        CAPTURING.set(Some(lanes[0]));
        let capture = Self(lanes);
        capture.0[1..].iter().try_for_each(|lane| lane.stream.follow(&first.mark()?))?;
        Ok(capture)
    }

    fn end(&self) -> Result<Address> {
        CAPTURING.set(None);
        let first = &self.0[0].stream;
        // If a lane fails to join, so does the capture's end, which must be reached.
        let _ = self.0[1..].iter().try_for_each(|lane| first.follow(&lane.stream.mark()?));
        // SAFETY: `query` passes valid pointers, and the executable graph does not need the other.
        unsafe {
            let end = |graph| nvidia!(sys::cuStreamEndCapture(first.raw(), graph));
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
    /// Calls `launch` with the position of each slot. Nothing runs. The caller must hold the device's turn.
    pub(super) fn graph_of(
        &'static self, slots: &[Slot], launch: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Graph> {
        let count = slots.iter().map(|slot| slot.lane + 1).max().unwrap_or(1);
        let lanes = (0..count).map(|index| self.capturer.lane(index));
        let capture = Capture::begin(lanes.collect::<Result<_>>()?)?;
        let mut marks: Vec<Option<Event>> = Vec::new();
        for (at, slot) in slots.iter().enumerate() {
            let lane = capture.0[slot.lane];
            CAPTURING.set(Some(lane));
            slot.after
                .iter()
                .flat_map(|&it| &marks[it])
                .try_for_each(|it| lane.stream.follow(it))?;
            launch(at)?;
            marks.push(slot.is_awaited.then(|| lane.stream.mark()).transpose()?);
        }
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
