//! The binding to libc's signal mask. A failed write can raise a signal; blocking it keeps the host
//! process alive and leaves only the error. Every write of the library goes through here.

use std::fs::File;
use std::io::{self, Write};

/// Runs code that writes to a file or extends one, with those signals blocked on this thread.
pub fn writing<R>(body: impl FnOnce() -> R) -> R {
    blocking(|| (body(), true))
}

/// A cheaper [`writing`] for frequent small writes: if one `write` takes all the bytes, the check
/// for a pending signal is skipped.
pub fn write_all(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    blocking(|| match file.write(bytes) {
        Ok(taken) => (file.write_all(&bytes[taken..]), taken < bytes.len()),
        Err(error) if error.kind() == io::ErrorKind::Interrupted => (file.write_all(bytes), true),
        Err(error) => (Err(error), true),
    })
}

/// `body` gives its result, and whether it may have raised a signal. Windows has no such signals.
fn blocking<R>(body: impl FnOnce() -> (R, bool)) -> R {
    #[cfg(unix)]
    {
        let mut blocked = mask::Blocked::new();
        let result;
        (result, blocked.may_be_pending) = body();
        result
    }
    #[cfg(windows)]
    body().0
}

#[cfg(unix)]
mod mask {
    use std::mem::zeroed;
    use std::ptr::null_mut;

    /// The signals raised by writing to a pipe without a reader, and past the limit on a file's
    /// size. By default both end the process.
    const RAISED_BY_WRITES: [libc::c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];

    pub struct Blocked {
        /// The signals that were blocked here, without those that the host had already blocked.
        signals: libc::sigset_t,
        pub may_be_pending: bool,
    }

    impl Blocked {
        pub fn new() -> Self {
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

        /// Discards one of the signals, and returns whether any was pending.
        fn discard_one(&self) -> bool {
            #[cfg(target_os = "linux")]
            // SAFETY: the set is valid, and zeros are a timeout that does not wait.
            return unsafe { libc::sigtimedwait(&self.signals, null_mut(), &zeroed()) > 0 };
            #[cfg(target_os = "macos")]
            // SAFETY: the pointers are to our own variables. A set is a plain mask there.
            return unsafe {
                let mut pending = 0;
                libc::sigpending(&mut pending);
                pending & self.signals != 0 && libc::sigwait(&self.signals, &mut 0) == 0
            };
        }
    }

    impl Drop for Blocked {
        fn drop(&mut self) {
            while self.may_be_pending && self.discard_one() {}
            // SAFETY: the set is valid.
            unsafe { libc::pthread_sigmask(libc::SIG_UNBLOCK, &self.signals, null_mut()) };
        }
    }
}
