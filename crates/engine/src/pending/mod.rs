//! Calls that have returned to the caller, but have not run yet.
//!
//! A call is pending for one of two reasons. The compiler may have deferred it, to run it together
//! with the calls that follow; it then holds a [`Claim`] on each of its storages. Or it is in the
//! [`backlog`], because it needs data from a device whose calls have not been made yet. Every other
//! access to a storage first goes through [`settle`], so that neither can be seen.

pub mod backlog;
mod claim;
mod gather;

use std::cell::Cell;
use std::sync::OnceLock;

pub use claim::Claim;
pub(crate) use claim::Claims;
pub use gather::{Gathered, all_gather};

use crate::Storage;

/// A storage, and whether it is to be written.
pub type Use<'a> = (&'a Storage, bool);

/// Runs the deferred calls that must come before a use, or with `None` all of them.
static FLUSH: OnceLock<fn(Option<Use>)> = OnceLock::new();

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

pub fn set_flush(flush: fn(Option<Use>)) {
    FLUSH.get_or_init(|| flush);
}

/// Runs work whose turn has come. Its accesses do not look for pending calls again.
#[inline]
pub fn running<R>(work: impl FnOnce() -> R) -> R {
    struct Restore<'a>(&'a Cell<bool>, bool);

    impl Drop for Restore<'_> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    IS_RUNNING.with(|flag| {
        let _before = Restore(flag, flag.replace(true));
        work()
    })
}

/// Runs or waits for the pending calls that must come before this use. One that fails leaves a
/// deferred error.
#[inline]
pub fn settle(used: Use) {
    if is_claimed(used) || backlog::is_in_use() {
        settle_slowly(Some(used));
    }
}

/// Whether any deferred call must come before this use.
#[inline]
pub fn is_claimed((storage, writes): Use) -> bool {
    storage.claims.block(writes)
}

pub fn settle_all() {
    settle_slowly(None);
}

#[cold]
fn settle_slowly(used: Option<Use>) {
    if !IS_RUNNING.get() {
        flush(used);
        backlog::wait_for(used);
    }
}

/// Like [`settle`], for deferred calls alone.
pub fn flush(used: Option<Use>) {
    if used.is_none_or(is_claimed) {
        FLUSH.get().inspect(|flush| flush(used));
    }
}
