//! The fork gate: a lock that each thread holds for reading while it is inside the library, and
//! that `fork` takes for writing.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use base::sync;

static GATE: RwLock<()> = RwLock::new(());

// These have no destructors, so they still work while their thread is being torn down.
thread_local! {
    static INSIDE: Cell<ManuallyDrop<Option<RwLockReadGuard<'static, ()>>>> =
        const { Cell::new(ManuallyDrop::new(None)) };
    static FORKING: RefCell<ManuallyDrop<Option<RwLockWriteGuard<'static, ()>>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
}

#[inline]
fn set_inside(inside: bool) -> bool {
    INSIDE.with(|guard| {
        let held = ManuallyDrop::into_inner(guard.take());
        let was_inside = held.is_some();
        if inside {
            guard.set(ManuallyDrop::new(held.or_else(|| Some(sync::read(&GATE)))));
        }
        was_inside
    })
}

fn scoped<R>(inside: bool, body: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            set_inside(self.0);
        }
    }

    let _previous = Restore(set_inside(inside));
    body()
}

/// Runs library code, holding off `fork` on other threads.
pub fn inside<R>(body: impl FnOnce() -> R) -> R {
    scoped(true, body)
}

/// Runs a frontend's callback without the lock, since it may fork or wait for a thread that does.
pub fn outside<R>(callback: impl FnOnce() -> R) -> R {
    scoped(false, callback)
}

/// Waits until no other thread is inside the library, and keeps them out until [`open`].
pub(crate) extern "C" fn close() {
    // A driver that we called may fork. This thread is then inside, and must not wait for itself.
    let held = INSIDE.take();
    if held.is_none() {
        FORKING.with_borrow_mut(|forking| **forking = Some(sync::write(&GATE)));
    }
    INSIDE.set(held);
}

pub(crate) extern "C" fn open() {
    FORKING.with_borrow_mut(|forking| **forking = None);
}

/// Whether this thread has closed the gate.
pub(crate) fn is_closed() -> bool {
    FORKING.with_borrow(|forking| forking.is_some())
}
