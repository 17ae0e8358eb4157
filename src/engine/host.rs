//! Blocks of host memory: small ones straight from the system, and large ones through pools.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;

use super::Address;
use super::gpu::{self, Gpu};
use super::pool::Pool;
use crate::base::sync::lock;
use crate::base::{Error, Result};

/// A cache line, which is also the widest vector.
const ALIGNMENT: usize = 64;
/// That of `malloc`, which suits any element.
const SYSTEM_ALIGNMENT: usize = 16;
const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

pub static PAGEABLE: HostPool = HostPool { pool: Mutex::new(Pool::new()), pins: false };
pub static PINNED: HostPool = HostPool { pool: Mutex::new(Pool::new()), pins: true };

pub struct HostPool {
    pool: Mutex<Pool>,
    pins: bool,
}

impl HostPool {
    fn alignment(&self) -> usize {
        if self.pins { PAGE } else { ALIGNMENT }
    }

    fn pinning_gpu(&self) -> Option<&'static Gpu> {
        gpu::in_use().next().filter(|_| self.pins)
    }

    pub fn allocate(&self, size: usize) -> Result<Address> {
        if let Some((address, _)) = lock(&self.pool).take(size..=size) {
            return Ok(address);
        }
        let address = allocate(size, self.alignment())?;
        // SAFETY: a pooled block is whole pages, and `shrink` unpins it. One that the driver
        // refuses to pin still works, at the speed of ordinary memory.
        let _ = self.pinning_gpu().map(|gpu| unsafe { gpu.pin(address, size) });
        self.shrink(|pool| {
            pool.note_live(size);
            pool.trim()
        });
        Ok(address)
    }

    pub fn release(&self, address: Address, size: usize) {
        lock(&self.pool).give(address, size);
    }

    fn shrink(&self, give_up: impl FnOnce(&mut Pool) -> Vec<(Address, usize)>) {
        let blocks = give_up(&mut lock(&self.pool));
        for (address, size) in blocks {
            self.pinning_gpu().inspect(|gpu| gpu.unpin(address));
            free(address, size, self.alignment());
        }
    }
}

/// Returns the pools' idle blocks to the system.
pub fn empty_pools() {
    [&PAGEABLE, &PINNED].into_iter().for_each(|host| host.shrink(Pool::drain));
}

/// Tries again without the pools' idle blocks.
pub fn attempt<T>(bytes: usize, mut allocate: impl FnMut() -> Option<T>) -> Result<T> {
    let allocated = allocate().or_else(|| {
        empty_pools();
        allocate()
    });
    allocated.ok_or_else(|| {
        Error::out_of_memory(format_args!("cannot allocate {bytes} bytes on the CPU"))
    })
}

pub fn allocate_small(size: usize) -> Result<Address> {
    allocate(size, alignment_of(size))
}

/// # Safety
/// `allocate_small` returned the block for this size, and nothing refers to it.
pub unsafe fn free_small(address: Address, size: usize) {
    free(address, size, alignment_of(size));
}

/// Small blocks make do with the system's own alignment.
fn alignment_of(size: usize) -> usize {
    if size <= 4 * ALIGNMENT { SYSTEM_ALIGNMENT } else { ALIGNMENT }
}

/// Asking the system for more than its own alignment is slow, and fragments its heap without end.
/// So such a block lies inside a larger one, whose address is stored just before it.
fn outer_layout(size: usize, alignment: usize) -> Option<Layout> {
    let slack = if alignment > SYSTEM_ALIGNMENT { alignment } else { 0 };
    Layout::from_size_align(size.checked_add(slack)?, SYSTEM_ALIGNMENT).ok()
}

/// Straight from the system, so that arrays never draw on the reserve.
fn allocate(size: usize, alignment: usize) -> Result<Address> {
    let outer = attempt(size, || {
        // SAFETY: every caller passes a size above zero.
        let block = unsafe { System.alloc(outer_layout(size, alignment)?) };
        (!block.is_null()).then_some(block as Address)
    })?;
    if alignment == SYSTEM_ALIGNMENT {
        return Ok(outer);
    }
    let address = (outer + 1).next_multiple_of(alignment);
    // SAFETY: at least `SYSTEM_ALIGNMENT` bytes of the outer block come before it.
    unsafe { (address as *mut Address).sub(1).write(outer) };
    let (start, end) =
        (address.next_multiple_of(HUGE_PAGE), (address + size) / HUGE_PAGE * HUGE_PAGE);
    if start < end {
        // SAFETY: the range lies inside the block, and the advice does not change its contents.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
    }
    Ok(address)
}

fn free(address: Address, size: usize, alignment: usize) {
    let Some(layout) = outer_layout(size, alignment) else { return };
    // SAFETY: `allocate` returned this block for the same arguments, and nothing refers to it.
    unsafe {
        let is_inner = alignment > SYSTEM_ALIGNMENT;
        let outer = if is_inner { (address as *const Address).sub(1).read() } else { address };
        System.dealloc(outer as *mut u8, layout);
    }
}
