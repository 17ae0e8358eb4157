//! Makes `fork` safe: it waits until no thread is inside the library, so the child inherits no
//! held lock and no half-written array.

use std::sync::Once;

use base::platform::process;

use crate::{gate, gpu, host, parallel, profiler};

/// Runs a call from the host, holding off `fork` on other threads.
pub fn guarded<R>(body: impl FnOnce() -> R) -> R {
    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(|| {
        process::stay_loaded();
        process::at_fork(gate::close, gate::open, resume_in_child);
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
