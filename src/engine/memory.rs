//! A block of memory on a device, returned to its pool when dropped.

use super::gpu::{self, Gpu};
use super::host::{self, HostPool, PAGEABLE, PINNED};
use super::pool::Pool;
use super::{Address, profiler, reserve};
use crate::base::{Device, Result};

/// Below this size the system allocator is as good as the pool, and pinning gains nothing.
const POOLED_FROM: usize = 64 << 10;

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
            return Ok(Self::counted(Home::System, host::allocate_small(size)?, size));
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
            // SAFETY: the block came from `allocate_small`, and is ours alone.
            Home::System => unsafe { host::free_small(self.address, self.size) },
            Home::Host(pool) => pool.release(self.address, self.size),
            // A forked child leaves its parent's GPUs alone.
            Home::Gpu(gpu) => _ = gpu::get(gpu.id).map(|gpu| gpu.release(self.address, self.size)),
        }
    }
}

/// Returns a device's idle blocks to the system.
pub fn empty_cache(device: Device) -> Result<()> {
    match device {
        Device::Cpu => host::empty_pools(),
        Device::Gpu(id) => gpu::get(id)?.empty_cache()?,
    }
    Ok(())
}
