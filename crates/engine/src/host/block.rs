//! A block of host memory, returned to the system when dropped.
//!
//! Blocks come straight from the system's allocator or from the kernel, so that arrays never draw
//! on the reserve.

use std::alloc::{GlobalAlloc, Layout, System};

use base::platform::memory::advise_huge_pages;
use memmap2::MmapMut;

use crate::{Address, gpu};

/// The alignment of all but small blocks: a cache line, which is also the widest vector.
const ALIGNMENT: usize = 64;
/// The alignment that `malloc` gives, which suits any element.
const SYSTEM_ALIGNMENT: usize = 16;
/// Zeroed blocks from this size up are mapped separately, since `free` might never return them to
/// the kernel.
pub const MAPPED_FROM: usize = 1 << 20;
const HUGE_PAGE: usize = 2 << 20;

pub struct Block {
    address: Address,
    size: usize,
    source: Source,
}

enum Source {
    /// The start of an allocation of [`outer_layout`], within which the block lies.
    Heap(Address),
    Mapped {
        pages: MmapMut,
        is_pinned: bool,
    },
}

impl Block {
    /// Allocates a block whose bytes are uninitialised.
    pub fn uninit(size: usize) -> Option<Self> {
        // SAFETY: the layout's size is above zero.
        Self::on_heap(size, |layout| unsafe { System.alloc(layout) })
    }

    pub fn zeroed(size: usize) -> Option<Self> {
        if size >= MAPPED_FROM {
            return Self::mapped(size, false);
        }
        // SAFETY: the layout's size is above zero.
        Self::on_heap(size, |layout| unsafe { System.alloc_zeroed(layout) })
    }

    /// Allocates a zeroed, pinned block, which GPUs copy at full speed. If the driver refuses to
    /// pin it, the block still works, at the speed of ordinary memory.
    pub fn pinned(size: usize) -> Option<Self> {
        let block = Self::mapped(size, true)?;
        // SAFETY: the block is a mapping of its own, which `drop` unpins first.
        let _ = gpu::in_use().next().map(|gpu| unsafe { gpu.pin(block.address, size) });
        Some(block)
    }

    fn on_heap(size: usize, allocate: impl FnOnce(Layout) -> *mut u8) -> Option<Self> {
        let outer = Some(allocate(outer_layout(size)?) as Address).filter(|&outer| outer != 0)?;
        let address = outer.next_multiple_of(alignment_of(size));
        Some(Self { address, size, source: Source::Heap(outer) })
    }

    fn mapped(size: usize, is_pinned: bool) -> Option<Self> {
        let mut pages = MmapMut::map_anon(size).ok()?;
        advise_huge_pages(&pages, 0..size, true);
        let address = pages.as_mut_ptr() as Address;
        Some(Self { address, size, source: Source::Mapped { pages, is_pinned } })
    }

    /// Keeps huge pages to those that the first `bytes` would fill. Writing one byte of a huge page
    /// makes all of it resident.
    pub fn limit_huge_pages(&self, bytes: usize) {
        let filled = bytes - bytes % HUGE_PAGE;
        if let Source::Mapped { pages, is_pinned: false } = &self.source
            && filled < self.size
        {
            advise_huge_pages(pages, filled..self.size, false);
        }
    }

    pub fn address(&self) -> Address {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match self.source {
            Source::Heap(outer) => {
                let Some(layout) = outer_layout(self.size) else { return };
                // SAFETY: `on_heap` got it from the system with this layout, and it is ours alone.
                unsafe { System.dealloc(outer as *mut u8, layout) };
            }
            Source::Mapped { is_pinned, .. } => {
                gpu::in_use().next().filter(|_| is_pinned).inspect(|gpu| gpu.unpin(self.address));
            }
        }
    }
}

/// Small blocks make do with the system's own alignment.
fn alignment_of(size: usize) -> usize {
    if size <= 4 * ALIGNMENT { SYSTEM_ALIGNMENT } else { ALIGNMENT }
}

/// The layout of the allocation that contains a block. Asking the system for more than its own
/// alignment is slow and fragments its heap without limit, so a block is aligned inside a larger
/// one.
fn outer_layout(size: usize) -> Option<Layout> {
    let slack = alignment_of(size) - SYSTEM_ALIGNMENT;
    Layout::from_size_align(size.checked_add(slack)?.max(1), SYSTEM_ALIGNMENT).ok()
}
