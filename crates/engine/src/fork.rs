//! Makes `fork` safe: it waits until no thread is inside the library, so the child inherits no
//! held lock and no half-written array.

use std::sync::Once;

use crate::{gate, gpu, host, parallel, profiler};

/// Runs a call from the host, holding off `fork` on other threads.
pub fn guarded<R>(body: impl FnOnce() -> R) -> R {
    static HANDLERS: Once = Once::new();
    // SAFETY: the handlers take no arguments and do not unwind; glibc drops them if we are
    // unloaded.
    HANDLERS.call_once(|| unsafe {
        libc::pthread_atfork(Some(gate::close), Some(gate::open), Some(resume_in_child));
    });
    gate::inside(body)
}

extern "C" fn resume_in_child() {
    if gate::is_closed() {
        parallel::forget_workers();
        host::forget_sweeper();
        gpu::forget_devices();
        profiler::forget();
    }
    gate::open();
}
