//! A block of memory on a device, returned to its pool when dropped.

use base::{Device, Result};

use super::gpu::{self, Gpu};
use super::host::{self, Block, HostPool, PAGEABLE, PINNED};
use super::pool::Pool;
use super::{Address, profiler, reserve};

/// Below this size the system allocator is as good as the pool, and pinning gains nothing.
const POOLED_FROM: usize = 64 << 10;

enum Home {
    System {
        _block: Block,
    },
    /// A pooled host block. It is `None` only while the memory is being dropped.
    Pool(&'static HostPool, Option<Block>),
    Gpu(&'static Gpu),
}

/// A block of memory on a device. A new one is uninitialised, and may hold an earlier array's
/// bytes.
pub struct Memory {
    home: Home,
    address: Address,
    size: usize,
}

impl Memory {
    pub fn new(device: Device, bytes: usize) -> Result<Self> {
        let Device::Gpu(id) = device else { return Self::on_host(&PAGEABLE, bytes) };
        let gpu = gpu::get(id)?;
        gpu.allocate(bytes).map(|(address, size)| Self::counted(address, size, Home::Gpu(gpu)))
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
            let block = host::allocate_small(bytes)?;
            return Ok(Self::counted(block.address(), bytes, Home::System { _block: block }));
        }
        let block = pool.allocate(bytes)?;
        Ok(Self::counted(block.address(), Pool::block_size(bytes), Home::Pool(pool, Some(block))))
    }

    fn counted(address: Address, size: usize, home: Home) -> Self {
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
}

impl Drop for Memory {
    fn drop(&mut self) {
        profiler::count_memory(self.device(), -(self.size as i64));
        match &mut self.home {
            Home::System { .. } => {}
            Home::Pool(pool, block) => block.take().into_iter().for_each(|it| pool.release(it)),
            // A forked child leaves its parent's GPUs alone.
            Home::Gpu(gpu) => _ = gpu::get(gpu.id).map(|gpu| gpu.release(self.address, self.size)),
        }
    }
}

/// Host memory that can be used as a slice. Its contents are unspecified when it is new.
pub struct Scratch(Memory);

impl Scratch {
    pub fn new(bytes: usize) -> Result<Self> {
        Memory::new(Device::Cpu, bytes).map(Self::over)
    }

    /// It is pinned if a GPU is in use already. A program that has used none may never do so.
    pub fn for_upload(bytes: usize) -> Result<Self> {
        let Some(gpu) = gpu::in_use().next() else { return Self::new(bytes) };
        Memory::pinned(gpu.id, bytes).map(Self::over)
    }

    fn over(memory: Memory) -> Self {
        if let Home::System { .. } = memory.home {
            // SAFETY: the block is that long, and ours alone.
            unsafe { (memory.address as *mut u8).write_bytes(0, memory.size) };
        }
        Self(memory)
    }

    pub fn address(&self) -> Address {
        self.0.address
    }

    /// The memory as a slice, which may be longer than was asked for.
    pub fn as_slice<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        // SAFETY: the block is ours alone, and either `new` or its pool has initialised it.
        let bytes =
            unsafe { std::slice::from_raw_parts_mut(self.0.address as *mut u8, self.0.size) };
        bytemuck::cast_slice_mut(&mut bytes[..self.0.size / size_of::<T>() * size_of::<T>()])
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
