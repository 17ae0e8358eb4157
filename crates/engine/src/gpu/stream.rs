//! The driver's streams and events. Their device must be current when they are used.

use std::ptr;
use std::time::Duration;

use base::{Result, err};
use cudarc::driver::sys::{self, CUevent_flags, CUresult, CUstream_flags};
use once_cell::sync::OnceCell;

use super::{check, query};
use crate::library::DRIVER;
use crate::{Address, nvidia};

/// A CUDA stream. It lives as long as the process.
pub struct Stream(Address);

/// A point in a stream's work.
pub struct Event(Address);

impl Stream {
    /// A stream that synchronises with CUDA's default stream, as MXNet's do. Other frameworks use
    /// the default stream to compute on the tensors that they share with us.
    pub(super) fn new() -> Result<Self> {
        Self::with(CUstream_flags::CU_STREAM_DEFAULT, 0)
    }

    /// A stream that does not synchronise with the default stream.
    pub fn detached() -> Result<Self> {
        Self::with(CUstream_flags::CU_STREAM_NON_BLOCKING, 0)
    }

    /// A detached stream of high priority, whose kernels start before others that are waiting.
    pub fn urgent() -> Result<Self> {
        Self::with(CUstream_flags::CU_STREAM_NON_BLOCKING, -1)
    }

    fn with(flags: CUstream_flags, priority: i32) -> Result<Self> {
        // SAFETY: `query` passes a valid pointer.
        let create = |stream| unsafe {
            nvidia!(sys::cuStreamCreateWithPriority(stream, flags as u32, priority))
        };
        Ok(Self(query(ptr::null_mut(), "create a stream", create)? as Address))
    }

    pub fn raw(&self) -> sys::CUstream {
        self.0 as sys::CUstream
    }

    pub(super) fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        check(unsafe { nvidia!(sys::cuStreamSynchronize(self.raw())) }, "finish its work")
    }

    pub(super) fn is_idle(&self) -> bool {
        // SAFETY: the stream is live.
        unsafe { nvidia!(sys::cuStreamQuery(self.raw())) == CUresult::CUDA_SUCCESS }
    }

    /// Records an event after the work that is queued so far.
    pub fn mark(&self) -> Result<Event> {
        self.record(CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    /// Like [`mark`](Self::mark), with an event that also notes when the device reaches it.
    pub fn timed_mark(&self) -> Result<Event> {
        self.record(CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn record(&self, flags: CUevent_flags) -> Result<Event> {
        // SAFETY: `query` passes a valid pointer, and the stream and the new event are live.
        unsafe {
            let create = |event| nvidia!(sys::cuEventCreate(event, flags as u32));
            let event = Event(query(ptr::null_mut(), "create an event", create)? as Address);
            check(nvidia!(sys::cuEventRecord(event.raw(), self.raw())), "record an event")
                .map(|()| event)
        }
    }

    /// Makes the stream's later work wait for the event, which may be another device's. The host
    /// does not wait.
    pub fn follow(&self, event: &Event) -> Result<()> {
        // SAFETY: the stream and the event are live.
        check(
            unsafe { nvidia!(sys::cuStreamWaitEvent(self.raw(), event.raw(), 0)) },
            "order its work",
        )
    }

    /// Queues a copy between any two of the host and the GPUs.
    ///
    /// # Safety
    /// Both ranges must be valid and apart, and stay so until the stream has passed the copy.
    pub unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: by the contract above; with unified addressing the driver knows each side.
        let status =
            unsafe { nvidia!(sys::cuMemcpyAsync(to as u64, from as u64, bytes, self.raw())) };
        check(status, "copy memory")
    }

    /// Queues the writing of `count` copies of a word.
    ///
    /// # Safety
    /// The range must be valid on the device, and stay so until the stream has passed.
    pub unsafe fn fill(&self, to: Address, word: u32, count: usize) -> Result<()> {
        // SAFETY: by the contract above.
        check(
            unsafe { nvidia!(sys::cuMemsetD32Async(to as u64, word, count, self.raw())) },
            "fill memory",
        )
    }
}

impl Event {
    fn raw(&self) -> sys::CUevent {
        self.0 as sys::CUevent
    }

    pub fn is_reached(&self) -> bool {
        // SAFETY: the event is live.
        unsafe { nvidia!(sys::cuEventQuery(self.raw())) == CUresult::CUDA_SUCCESS }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        check(unsafe { nvidia!(sys::cuEventSynchronize(self.raw())) }, "finish its work")
    }

    /// Waits for this timed event, and returns the device's time since an earlier one.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult;
        // cudarc binds only the newer name of this function, which drivers before 12.8 lack.
        static ELAPSED: OnceCell<Option<Elapsed>> = OnceCell::new();
        // SAFETY: every driver exports the function with this signature.
        let find = || unsafe { DRIVER.symbol("cuEventElapsedTime").ok() };
        let elapsed = ELAPSED.get_or_init(find).ok_or_else(|| err!("the driver has no timer"))?;
        self.wait()?;
        // SAFETY: the events are live, and `query` passes a valid pointer.
        let time = |milliseconds| unsafe { elapsed(milliseconds, earlier.raw(), self.raw()) };
        let milliseconds = query(0.0, "time its work", time)?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is not used again; the driver keeps it for whatever still waits on it.
        unsafe { nvidia!(sys::cuEventDestroy_v2(self.raw())) };
    }
}
