//! Bounds what a symbol's JSON may expand to, since a few bytes can claim a million values that
//! each carry a copy of a long name.
//!
//! An attribute may hold a graph as text, so loads can nest. They share the outermost one's
//! allowance.

use std::cell::Cell;

use base::{Result, ResultExt, ensure};
use engine::heap;

/// The most inputs and outputs that all of a file's nodes may have together.
const MAX_VALUES: usize = 1 << 23;
/// An upper bound on the bytes of memory that one byte of JSON becomes, even without spaces.
const EXPANSION: usize = 32;
/// The bytes that implied names and variables may take, even in the shortest file.
const LEAST_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
struct Allowance {
    values: usize,
    bytes: usize,
}

thread_local! {
    /// The remaining allowance of the load that this thread is running.
    static LEFT: Cell<Option<Allowance>> = const { Cell::new(None) };
}

/// Runs `load` with the allowance for a text of `len` bytes.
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

/// Charges the allowance for `count` copies of `size` bytes. Call it before making the copies, or
/// before making a node that will list them on request.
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
