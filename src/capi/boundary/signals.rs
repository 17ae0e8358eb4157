//! Keeps the signals that a failed write raises from the host, so that only its error is left.

use std::mem::zeroed;
use std::ptr::null_mut;

/// Their default action ends the process: a pipe without a reader, and the limit on a file's size.
const RAISED_BY_WRITES: [libc::c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];

/// Runs code that writes to a file on this thread.
pub fn writing<R>(body: impl FnOnce() -> R) -> R {
    let _blocked = Blocked::new();
    body()
}

/// The signals that the host had not blocked itself.
struct Blocked(libc::sigset_t);

impl Blocked {
    fn new() -> Self {
        // SAFETY: the sets are our own, and zeros are an empty one.
        unsafe {
            let (mut ours, mut before) = (zeroed(), zeroed());
            RAISED_BY_WRITES.iter().for_each(|&signal| _ = libc::sigaddset(&mut ours, signal));
            libc::pthread_sigmask(libc::SIG_BLOCK, &ours, &mut before);
            for signal in RAISED_BY_WRITES {
                if libc::sigismember(&before, signal) == 1 {
                    libc::sigdelset(&mut ours, signal);
                }
            }
            Self(ours)
        }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: the set is valid, and zeros are a timeout that does not wait.
        unsafe {
            while libc::sigtimedwait(&self.0, null_mut(), &zeroed()) > 0 {}
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &self.0, null_mut());
        }
    }
}
