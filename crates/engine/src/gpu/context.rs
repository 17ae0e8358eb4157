//! Shares the calling thread, and CUDA, with the host program and its other libraries.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use base::Result;
use cudarc::driver::sys::{self, CUcontext};

use super::{check, query};
use crate::library::{self};
use crate::nvidia;

/// Parts of the paths of libraries that mxrs never loads, and that other users of CUDA do.
const OTHER_USERS: [&str; 6] =
    ["/libcudart.", "/libcudart-", "/cudart64_", "/cupy", "xla_cuda", "/pycuda/"];

thread_local! {
    /// The context that was current before this call into the library first chose a device.
    static OF_HOST: Cell<Option<CUcontext>> = const { Cell::new(None) };
}

static HAS_SEEN_HOST: AtomicBool = AtomicBool::new(false);

/// Makes the context current on this thread, until [`restore_context`] is called.
pub(super) fn make_current(context: CUcontext) -> Result<()> {
    // SAFETY: a context exists, so the driver is loaded, and `query` passes a valid pointer.
    unsafe {
        let get = |current| nvidia!(sys::cuCtxGetCurrent(current));
        let current = query(ptr::null_mut(), "become current", get)?;
        if OF_HOST.get().is_none() {
            OF_HOST.set(Some(current));
            if !current.is_null() {
                HAS_SEEN_HOST.store(true, Relaxed);
            }
        }
        match current == context {
            true => Ok(()),
            false => check(nvidia!(sys::cuCtxSetCurrent(context)), "become current"),
        }
    }
}

/// Gives the thread back the context that the host had made current, or none.
pub fn restore_context() {
    if let Some(context) = OF_HOST.take() {
        // SAFETY: the driver gave it as this thread's own, earlier in this call.
        unsafe { nvidia!(sys::cuCtxSetCurrent(context)) };
    }
}

/// Whether there is any sign that something else in the process uses CUDA.
pub fn is_shared() -> bool {
    let is_other = |path: &String| OTHER_USERS.iter().any(|part| path.contains(part));
    let is_shared = HAS_SEEN_HOST.load(Relaxed)
        || library::DRIVER.was_loaded()
        || base::platform::library::loaded_paths().iter().any(is_other);
    HAS_SEEN_HOST.fetch_or(is_shared, Relaxed);
    is_shared
}
