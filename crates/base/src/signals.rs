//! The binding to libc's signal mask. A failed write can raise a signal; blocking it keeps the host
//! process alive and leaves only the error. Every write of the library goes through here.

use std::fs::File;
use std::io::{self, Write};
use std::mem::zeroed;
use std::ptr::null_mut;

/// The signals raised by writing to a pipe without a reader, and past the limit on a file's size.
/// By default both end the process.
const RAISED_BY_WRITES: [libc::c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];

/// Runs code that writes to a file or extends one, with those signals blocked on this thread.
pub fn writing<R>(body: impl FnOnce() -> R) -> R {
    let _blocked = Blocked::new();
    body()
}

/// A cheaper [`writing`] for frequent small writes: if one `write` takes all the bytes, the check
/// for a pending signal is skipped.
pub fn write_all(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let mut blocked = Blocked::new();
    let taken = match file.write(bytes) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
        taken => taken?,
    };
    blocked.may_be_pending = taken < bytes.len();
    file.write_all(&bytes[taken..])
}

struct Blocked {
    /// The signals that were blocked here, without those that the host had already blocked.
    signals: libc::sigset_t,
    may_be_pending: bool,
}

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
            Self { signals: ours, may_be_pending: true }
        }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: the set is valid, and zeros are a timeout that does not wait.
        unsafe {
            while self.may_be_pending
                && libc::sigtimedwait(&self.signals, null_mut(), &zeroed()) > 0
            {}
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &self.signals, null_mut());
        }
    }
}
