//! A block of memory on a device, returned to its pool when dropped.

use std::alloc::{self, Layout};
use std::sync::Mutex;

use super::gpu;
use super::pool::Pool;
use crate::base::sync::lock;
use crate::base::{Device, Result, err};

/// A host or device address.
pub type Address = usize;

/// A cache line, which is also the widest vector.
const ALIGNMENT: usize = 64;
/// The system allocator is as good as the pool below this size.
const POOLED_FROM: usize = 64 << 10;
const HUGE_PAGE: usize = 2 << 20;

static HOST_POOL: Mutex<Pool> = Mutex::new(Pool::new());

/// Uninitialised when new: it may hold the bytes of an earlier array.
pub struct Memory {
    device: Device,
    address: Address,
    size: usize,
}

impl Memory {
    pub fn new(device: Device, bytes: usize) -> Result<Self> {
        let small = device == Device::Cpu && bytes < POOLED_FROM / 2;
        let size = if small { bytes.max(1) } else { Pool::block_size(bytes) };
        let address = match device {
            Device::Cpu if size < POOLED_FROM => allocate_host(size)?,
            Device::Cpu => allocate_pooled(size)?,
            Device::Gpu(id) => gpu::get(id)?.allocate(size)?,
        };
        Ok(Self { device, address, size })
    }

    pub fn address(&self) -> Address {
        self.address
    }

    /// The block as a kernel's scratch space, which it must write before it reads.
    pub fn as_host_slice<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        assert_eq!(self.device, Device::Cpu);
        // SAFETY: the block is ours alone, aligned for any element, and any bits are a valid `T`.
        unsafe {
            std::slice::from_raw_parts_mut(self.address as *mut T, self.size / size_of::<T>())
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        match self.device {
            Device::Cpu if self.size < POOLED_FROM => free_host((self.address, self.size)),
            Device::Cpu => lock(&HOST_POOL).give(self.address, self.size),
            Device::Gpu(id) => gpu::release(id, self.address, self.size),
        }
    }
}

/// Returns a device's idle blocks to the system.
pub fn empty_cache(device: Device) -> Result<()> {
    match device {
        Device::Cpu => {
            let idle = lock(&HOST_POOL).drain();
            idle.into_iter().for_each(free_host);
            Ok(())
        }
        Device::Gpu(id) => gpu::get(id)?.empty_cache(),
    }
}

fn allocate_pooled(size: usize) -> Result<Address> {
    if let Some(address) = lock(&HOST_POOL).take(size) {
        return Ok(address);
    }
    let address = allocate_host(size).or_else(|_| {
        empty_cache(Device::Cpu)?;
        allocate_host(size)
    })?;
    let surplus = {
        let mut pool = lock(&HOST_POOL);
        pool.note_live(size);
        pool.trim()
    };
    surplus.into_iter().for_each(free_host);
    Ok(address)
}

fn host_layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size, ALIGNMENT).ok()
}

fn allocate_host(size: usize) -> Result<Address> {
    // SAFETY: every caller passes a size above zero.
    let address = host_layout(size).map_or(0, |layout| unsafe { alloc::alloc(layout) } as Address);
    if address == 0 {
        return Err(err!("out of memory: cannot allocate {size} bytes on the CPU"));
    }
    let (start, end) =
        (address.next_multiple_of(HUGE_PAGE), (address + size) / HUGE_PAGE * HUGE_PAGE);
    if start < end {
        // SAFETY: the range lies inside the block, and the advice does not change its contents.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
    }
    Ok(address)
}

fn free_host((address, size): (Address, usize)) {
    if let Some(layout) = host_layout(size) {
        // SAFETY: `allocate_host` returned this block for the same size, and nothing refers to it.
        unsafe { alloc::dealloc(address as *mut u8, layout) };
    }
}
