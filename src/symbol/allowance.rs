//! Bounds what a symbol's JSON may expand to, since a few bytes can claim a million values that each
//! carry a copy of a long name.
//!
//! An attribute may hold a graph as text, so loads can nest. They share the outermost one's allowance.

use std::cell::Cell;

use base::{Result, ResultExt, ensure};
use engine::heap;

/// The inputs and outputs of all a file's nodes.
const MAX_VALUES: usize = 1 << 23;
/// More than the bytes that each one of the text becomes, even without spaces.
const EXPANSION: usize = 32;
/// What the implied names and variables of even the shortest file may take.
const LEAST_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
struct Allowance {
    values: usize,
    bytes: usize,
}

thread_local! {
    /// What is left to the load that this thread is in.
    static LEFT: Cell<Option<Allowance>> = const { Cell::new(None) };
}

/// Runs the load of a text of this length.
pub(super) fn within<T>(len: usize, load: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Outermost;

    impl Drop for Outermost {
        fn drop(&mut self) {
            LEFT.set(None);
        }
    }

    heap::require_room::<[u8; EXPANSION]>(len).about(|| "the symbol JSON")?;
    let _outermost = LEFT.get().is_none().then(|| {
        LEFT.set(Some(Allowance { values: MAX_VALUES, bytes: LEAST_BYTES + EXPANSION * len }));
        Outermost
    });
    load()
}

/// Comes before a load makes `count` copies of `size` bytes, or makes a node that lists them on request.
pub(super) fn spend_bytes(count: usize, size: usize) -> Result<()> {
    let (Some(left), bytes) = (LEFT.get(), count.saturating_mul(size)) else { return Ok(()) };
    ensure!(
        bytes <= left.bytes,
        "the names and attributes that the file implies exceed {EXPANSION} times its size, and {} MiB more",
        LEAST_BYTES >> 20
    );
    LEFT.set(Some(Allowance { bytes: left.bytes - bytes, ..left }));
    Ok(())
}

pub(super) fn spend_values(count: usize) -> Result<()> {
    let Some(left) = LEFT.get() else { return Ok(()) };
    ensure!(count <= left.values, "the nodes have more than {MAX_VALUES} inputs and outputs");
    LEFT.set(Some(Allowance { values: left.values - count, ..left }));
    Ok(())
}
