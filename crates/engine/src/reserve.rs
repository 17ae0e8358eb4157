//! The global allocator: the system's, with a reserve of memory for when the system refuses.
//!
//! Rust aborts when an ordinary allocation fails. Such allocations draw on the reserve instead, and
//! until it is refilled new arrays are refused, which stops a program with an error. The reserve is
//! never written, so it takes address space but no physical memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use base::sync::lock;
use base::{Error, Result};

use super::{Address, host};

/// The reserve is released in pieces, since the host may take whatever is left of a released one.
const PIECES: usize = 32;
const PIECE: Layout = Layout::new::<[u8; 2 << 20]>();
pub(super) const BYTES: usize = PIECES * PIECE.size();

/// The addresses of the pieces. Only the first `HELD` are valid.
static RESERVE: Mutex<[Address; PIECES]> = Mutex::new([0; PIECES]);
static HELD: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

struct Allocator;

// SAFETY: each method passes its arguments on to the system's, which changes nothing when it fails.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        insisting(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        insisting(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        insisting(size, || unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline(always)]
fn insisting(size: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    loop {
        let block = allocate();
        if !block.is_null() || size > BYTES || !release_piece() {
            return block;
        }
    }
}

#[cold]
fn release_piece() -> bool {
    let pieces = lock(&RESERVE);
    let Some(last) = HELD.load(Relaxed).checked_sub(1) else { return false };
    HELD.store(last, Relaxed);
    // SAFETY: `refill` allocated it, and it is no longer counted.
    unsafe { System.dealloc(pieces[last] as *mut u8, PIECE) };
    true
}

/// Fails unless the reserve is full. Call it before allocating an array, and before each step of a
/// loop that keeps what it allocates.
pub fn require_whole() -> Result<()> {
    require(PIECES)
}

/// Fails unless half of the reserve is there. Call it before any work but freeing. The lower bar
/// lets a program that cannot allocate arrays still read and save them.
pub fn require_half() -> Result<()> {
    require(PIECES / 2)
}

fn require(pieces: usize) -> Result<()> {
    if HELD.load(Relaxed) >= pieces || refill() >= pieces {
        return Ok(());
    }
    host::empty_pools();
    (refill() >= pieces)
        .then_some(())
        .ok_or_else(|| Error::out_of_memory("none is left on the CPU"))
}

/// Allocates as many of the missing pieces as it can, and returns how many are then held.
#[cold]
fn refill() -> usize {
    let mut pieces = lock(&RESERVE);
    for piece in &mut pieces[HELD.load(Relaxed)..] {
        // SAFETY: its size is above zero.
        *piece = unsafe { System.alloc(PIECE) } as Address;
        if *piece == 0 {
            break;
        }
        HELD.fetch_add(1, Relaxed);
    }
    HELD.load(Relaxed)
}
