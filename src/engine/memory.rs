//! A block of memory on a device, returned to its pool when dropped.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;

use super::gpu::{self, Gpu};
use super::pool::Pool;
use super::{Address, heap, profiler, reserve};
use crate::base::sync::lock;
use crate::base::{Device, Result};

/// A cache line, which is also the widest vector.
const ALIGNMENT: usize = 64;
/// That of `malloc`, which suits any element.
const SYSTEM_ALIGNMENT: usize = 16;
/// Below this size the system allocator is as good as the pool, and pinning gains nothing.
const POOLED_FROM: usize = 64 << 10;
const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

static PAGEABLE: HostPool = HostPool { pool: Mutex::new(Pool::new()), pins: false };
static PINNED: HostPool = HostPool { pool: Mutex::new(Pool::new()), pins: true };

#[derive(Clone, Copy)]
enum Home {
    System,
    Host(&'static HostPool),
    Gpu(&'static Gpu),
}

/// Uninitialised when new: it may hold the bytes of an earlier array.
pub struct Memory {
    home: Home,
    address: Address,
    size: usize,
}

impl Memory {
    pub fn new(device: Device, bytes: usize) -> Result<Self> {
        let Device::Gpu(id) = device else { return Self::on_host(&PAGEABLE, bytes) };
        let gpu = gpu::get(id)?;
        gpu.allocate(bytes).map(|(address, size)| Self::counted(Home::Gpu(gpu), address, size))
    }

    /// Host memory that GPUs copy at full speed; without a GPU, ordinary memory.
    pub fn pinned(gpu_id: usize, bytes: usize) -> Result<Self> {
        let can_pin =
            bytes >= POOLED_FROM && (gpu::in_use().next().is_some() || gpu::get(gpu_id).is_ok());
        Self::on_host(if can_pin { &PINNED } else { &PAGEABLE }, bytes)
    }

    fn on_host(pool: &'static HostPool, bytes: usize) -> Result<Self> {
        reserve::require_whole()?;
        if bytes < POOLED_FROM {
            let size = bytes.max(1);
            return Ok(Self::counted(Home::System, allocate_host(size, alignment_of(size))?, size));
        }
        let size = Pool::block_size(bytes);
        Ok(Self::counted(Home::Host(pool), pool.allocate(size)?, size))
    }

    fn counted(home: Home, address: Address, size: usize) -> Self {
        let memory = Self { home, address, size };
        profiler::count_memory(memory.device(), size as i64);
        memory
    }

    fn device(&self) -> Device {
        if let Home::Gpu(gpu) = self.home { Device::Gpu(gpu.id) } else { Device::Cpu }
    }

    pub fn address(&self) -> Address {
        self.address
    }

    /// The block as a kernel's scratch space, which it must write before it reads.
    pub fn as_host_slice<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        assert_eq!(self.device(), Device::Cpu);
        // SAFETY: the block is ours alone, aligned for any element, and any bits are a valid `T`.
        unsafe {
            std::slice::from_raw_parts_mut(self.address as *mut T, self.size / size_of::<T>())
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        profiler::count_memory(self.device(), -(self.size as i64));
        match self.home {
            Home::System => free_host(self.address, self.size, alignment_of(self.size)),
            Home::Host(host) => lock(&host.pool).give(self.address, self.size),
            // A forked child leaves its parent's GPUs alone.
            Home::Gpu(gpu) => _ = gpu::get(gpu.id).map(|gpu| gpu.release(self.address, self.size)),
        }
    }
}

/// Returns a device's idle blocks to the system.
pub fn empty_cache(device: Device) -> Result<()> {
    match device {
        Device::Cpu => [&PAGEABLE, &PINNED].into_iter().for_each(|host| host.shrink(Pool::drain)),
        Device::Gpu(id) => gpu::get(id)?.empty_cache()?,
    }
    Ok(())
}

struct HostPool {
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

    fn allocate(&self, size: usize) -> Result<Address> {
        if let Some((address, _)) = lock(&self.pool).take(size..=size) {
            return Ok(address);
        }
        let address = allocate_host(size, self.alignment())?;
        // SAFETY: a pooled block is whole pages, and `shrink` unpins it. One that the driver
        // refuses to pin still works, at the speed of ordinary memory.
        let _ = self.pinning_gpu().map(|gpu| unsafe { gpu.pin(address, size) });
        self.shrink(|pool| {
            pool.note_live(size);
            pool.trim()
        });
        Ok(address)
    }

    fn shrink(&self, give_up: impl FnOnce(&mut Pool) -> Vec<(Address, usize)>) {
        let blocks = give_up(&mut lock(&self.pool));
        for (address, size) in blocks {
            self.pinning_gpu().inspect(|gpu| gpu.unpin(address));
            free_host(address, size, self.alignment());
        }
    }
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
fn allocate_host(size: usize, alignment: usize) -> Result<Address> {
    let outer = heap::attempt(size, || {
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

fn free_host(address: Address, size: usize, alignment: usize) {
    let Some(layout) = outer_layout(size, alignment) else { return };
    // SAFETY: `allocate_host` returned this block for the same arguments, and nothing refers to it.
    unsafe {
        let is_inner = alignment > SYSTEM_ALIGNMENT;
        let outer = if is_inner { (address as *const Address).sub(1).read() } else { address };
        System.dealloc(outer as *mut u8, layout);
    }
}
