//! The one place where errors and panics become a status and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use base::platform::process::keeping_errno;
use base::{Result, catch_panic};
use engine::profiler::{self, Subject};
use engine::{fork, gpu, reserve};

use super::c_string;
use crate::kvstore;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Set by MXNotifyShutdown. After it, an interpreter may be gone, so nothing that is merely being
/// freed calls into one.
pub static SHUT_DOWN: AtomicBool = AtomicBool::new(false);

/// What has to hold before a function runs.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Needs {
    /// It frees, and so runs even when memory is exhausted.
    Nothing,
    /// It reads no array's elements, or takes its turn after a distributed store's queued work.
    Memory,
    Everything,
}

/// Returns 0, or -1 with the thread's last error set. `errno` and the current CUDA context stay as
/// they were.
pub fn guard(body: impl FnOnce() -> Result<()>) -> c_int {
    guard_for(Needs::Everything, body)
}

pub fn guard_for(needs: Needs, body: impl FnOnce() -> Result<()>) -> c_int {
    let (name, mut body) = (std::any::type_name_of_val(&body), Some(body));
    guard_dyn(name, needs, &mut || body.take().map_or(Ok(()), |body| body()))
}

/// Reports a call, if `closure` is the name of one that lies directly in a C function.
fn profiled(closure: &str, body: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    profiler::start_if_asked();
    if !profiler::watches(Subject::Calls) {
        return body();
    }
    let (start, result) = (Instant::now(), body());
    let is_listed = |name: &&str| name.starts_with(['M', 'N']) && !name.contains("Profile");
    closure.rsplit("::").nth(1).filter(is_listed).inspect(|name| profiler::call(name, start));
    result
}

/// Not generic, so that it is compiled once instead of for each function.
fn guard_dyn(closure: &str, needs: Needs, body: &mut dyn FnMut() -> Result<()>) -> c_int {
    let run = || {
        fork::guarded(|| {
            if needs >= Needs::Memory {
                reserve::require_half()?;
            }
            if needs == Needs::Everything {
                kvstore::settle()?;
            }
            profiled(closure, body)
        })
    };
    // Go takes any change of `errno` for a failure.
    keeping_errno(|| {
        let outcome = catch_panic(run).inspect_err(|error| set_last_error(&error.to_string()));
        gpu::restore_context();
        outcome.map_or(-1, |()| 0)
    })
}

pub fn set_last_error(message: &str) {
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(message)));
}

/// Valid until this thread's next failure.
pub fn last_error() -> *const c_char {
    let exiting = c"MXNetError: a call failed while its thread was exiting";
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(exiting.as_ptr())
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        assert_eq!(super::guard(|| panic!("index {} is wrong", 3)), -1);
        // SAFETY: the message is a live C string.
        let message = unsafe { CStr::from_ptr(super::last_error()) }.to_string_lossy();
        assert_eq!(message, "MXNetError: internal error (a bug in mxrs): index 3 is wrong");
        assert_eq!(super::guard(|| Ok(())), 0);
    }
}
