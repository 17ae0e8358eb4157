//! Keeps threads from interleaving their work on sparse arrays.
//!
//! A dense operator is one plan, which holds the locks of its arrays. A sparse operator is several
//! plans, and may replace an array's tensors between them, so a call that writes takes a global
//! lock.

use std::cell::Cell;
use std::sync::RwLock;

use base::sync;

static TURN: RwLock<()> = RwLock::new(());

thread_local! {
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which must not call a frontend, under the lock. If it `writes` an array that other
/// threads can see, it runs alone. Nested calls do not lock again.
pub fn in_turn<R>(writes: bool, work: impl FnOnce() -> R) -> R {
    struct Taken;

    impl Drop for Taken {
        fn drop(&mut self) {
            HAS_TURN.set(false);
        }
    }

    if HAS_TURN.replace(true) {
        return work();
    }
    let _turn = (Taken, writes.then(|| sync::write(&TURN)), (!writes).then(|| sync::read(&TURN)));
    work()
}
