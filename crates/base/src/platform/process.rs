//! The bindings to the process and its threads: exit, `fork`, `errno`, and the environment.

use std::ffi::c_int;

/// Registers `handler` to run when the process exits, before the handlers registered earlier. On
/// Windows the other threads have ended by then.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler takes no arguments, and this library is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// Registers what runs before a `fork`, and after it in the parent and in the child. Windows has no
/// `fork`.
#[cfg_attr(windows, expect(unused_variables))]
pub fn at_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    #[cfg(unix)]
    // SAFETY: the handlers take no arguments and do not unwind, and this library is never unloaded.
    unsafe {
        libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child))
    };
}

/// Keeps the host from unloading this library, whose code our threads go on running. On Linux a
/// flag of the linker does that, and macOS unloads no library that has thread-local variables.
pub fn stay_loaded() {
    #[cfg(windows)]
    // SAFETY: with these flags the second argument is any address in the library.
    unsafe {
        use windows_sys::Win32::System::LibraryLoader::*;
        let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
        GetModuleHandleExW(flags, stay_loaded as *const u16, &mut std::ptr::null_mut())
    };
}

/// Runs `body`, and then puts C's `errno` back as it was.
#[inline(always)]
pub fn keeping_errno<R>(body: impl FnOnce() -> R) -> R {
    unsafe extern "C" {
        #[cfg_attr(target_os = "linux", link_name = "__errno_location")]
        #[cfg_attr(target_os = "macos", link_name = "__error")]
        #[cfg_attr(windows, link_name = "_errno")]
        safe fn errno_location() -> *mut c_int;
    }

    let errno = errno_location();
    // SAFETY: the location is this thread's own, and lives as long as it does.
    let (before, result) = (unsafe { *errno }, body());
    // SAFETY: as above.
    unsafe { *errno = before };
    result
}

/// Sets or removes an environment variable, for C's `getenv` too.
///
/// # Safety
/// As for [`std::env::set_var`].
pub unsafe fn set_variable(name: &str, value: Option<&str>) {
    // C's runtime has a copy of the environment there. It takes an empty value for a removal.
    #[cfg(windows)]
    {
        let wide = |text: &str| text.encode_utf16().chain([0]).collect::<Vec<_>>();
        // SAFETY: both strings end with a NUL.
        unsafe { libc::wputenv_s(wide(name).as_ptr(), wide(value.unwrap_or("")).as_ptr()) };
    }
    match value {
        // SAFETY: by the contract above.
        Some(value) => unsafe { std::env::set_var(name, value) },
        // SAFETY: by the contract above.
        None => unsafe { std::env::remove_var(name) },
    }
}

/// The number by which the system's own tools know this thread.
pub fn thread_id() -> u64 {
    #[cfg(target_os = "linux")]
    return rustix::thread::gettid().as_raw_pid() as u64;
    #[cfg(target_os = "macos")]
    {
        let mut id = 0;
        // SAFETY: the thread is this one, and the pointer is to our own variable.
        unsafe { libc::pthread_threadid_np(libc::pthread_self(), &mut id) };
        id
    }
    #[cfg(windows)]
    // SAFETY: the call has no arguments, and cannot fail.
    return unsafe { windows_sys::Win32::System::Threading::GetCurrentThreadId() }.into();
}

/// Lets this thread run on these cores, whichever its creator was bound to. Only on Linux does a
/// thread inherit such a binding. If the system refuses, the thread stays as it is.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn allow_cores(cores: &[usize]) {
    #[cfg(target_os = "linux")]
    {
        use rustix::thread::{CpuSet, sched_setaffinity};
        let mut set = CpuSet::new();
        cores.iter().filter(|&&core| core < CpuSet::MAX_CPU).for_each(|&core| set.set(core));
        let _ = sched_setaffinity(None, &set);
    }
}
