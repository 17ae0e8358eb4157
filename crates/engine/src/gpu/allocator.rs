//! A GPU's memory, pooled as MXNet's environment variables say.

use std::sync::Mutex;

use base::sync::lock;
use base::{Error, Result, bail, env};
use cudarc::driver::sys::{self, CUresult};

use super::{Gpu, check, query};
use crate::pool::Pool;
use crate::{Address, nvidia};

/// The driver hands out large blocks in multiples of this.
const DRIVER_PAGE: usize = 2 << 20;
/// Above this size, rounding a block up to a power of two would waste too much.
const MOST_DOUBLED: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    /// Uses the pool's own block sizes. A large block is rounded up that far only when it replaces
    /// a nearly equal one, so fixed sizes waste nothing and changing sizes still share blocks.
    Naive,
    /// Powers of two up to this size, and its multiples above.
    Round(usize),
    /// Exact sizes, each returned to the driver at once.
    Unpooled,
}

pub(super) struct Allocator {
    strategy: Strategy,
    /// Every pooled block's size is a multiple of the first granule. A size above the second
    /// granule is a multiple of the second too.
    granules: [usize; 2],
    /// The percentage of the device's memory that idle blocks must leave free.
    reserve: usize,
    pool: Mutex<Pool>,
}

impl Allocator {
    pub fn from_environment() -> Result<Self> {
        let cutoff = env::within("MXNET_GPU_MEM_POOL_ROUND_LINEAR_CUTOFF", 24, 20..=34)?;
        let strategy = match env::get::<String>("MXNET_GPU_MEM_POOL_TYPE").as_deref() {
            None | Some("" | "Naive") => Strategy::Naive,
            Some("Round") => Strategy::Round(1 << cutoff),
            Some("Unpooled") => Strategy::Unpooled,
            Some(other) => {
                bail!("MXNET_GPU_MEM_POOL_TYPE='{other}' must be Naive, Round or Unpooled")
            }
        };
        let granule = |name| env::within(name, 1, 1..=1 << 34);
        Ok(Self {
            strategy,
            granules: [
                granule("MXNET_GPU_MEM_POOL_PAGE_SIZE")?,
                granule("MXNET_GPU_MEM_LARGE_ALLOC_ROUND_SIZE")?,
            ],
            reserve: env::within("MXNET_GPU_MEM_POOL_RESERVE", 5, 0..=100)?,
            pool: Mutex::default(),
        })
    }

    /// The least and the greatest size of a block for that many bytes.
    fn block_sizes(&self, bytes: usize) -> [usize; 2] {
        let [page, large] = self.granules;
        let sizes = match self.strategy {
            Strategy::Unpooled => return [bytes.max(1); 2],
            Strategy::Naive => {
                let rounded = Pool::block_size(bytes);
                [rounded.min(bytes.max(1).next_multiple_of(DRIVER_PAGE)), rounded]
            }
            Strategy::Round(step) if bytes > step => [bytes.next_multiple_of(step); 2],
            Strategy::Round(_) => [bytes.next_power_of_two(); 2],
        };
        let granule = if sizes[0] > large { large } else { 1 };
        sizes.map(|size| size.next_multiple_of(granule).next_multiple_of(page))
    }

    /// A block for an array that keeps growing, as in decoding. Each size on its way would otherwise
    /// take a call to the driver, and leave an idle block.
    fn size_with_room_to_grow(&self, size: usize) -> Option<usize> {
        let is_plain = self.strategy == Strategy::Naive && self.granules == [1; 2];
        (is_plain && size <= MOST_DOUBLED).then(|| size.next_power_of_two())
    }
}

impl Gpu {
    /// Free and total bytes. The pool's idle blocks do not count as free.
    pub fn memory(&self) -> Result<(usize, usize)> {
        self.bind()?;
        let mut total = 0;
        // SAFETY: both pointers are valid.
        let report = |free| unsafe { nvidia!(sys::cuMemGetInfo_v2(free, &mut total)) };
        Ok((query(0, "report its memory", report)?, total))
    }

    /// Allocates a block of at least `bytes`, and returns its address and its size.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<(Address, usize)> {
        let Allocator { pool, reserve, .. } = &self.allocator;
        let [snug, roomy] = self.allocator.block_sizes(bytes);
        let doubled = self.allocator.size_with_room_to_grow(roomy);
        let (size, outgrown) = {
            let mut pool = lock(pool);
            if let Some(block) = pool.take(snug..=roomy).or_else(|| pool.take(doubled?..=doubled?))
            {
                return Ok(block);
            }
            match doubled.filter(|_| pool.has_just_under(snug)) {
                Some(doubled) => (doubled, None),
                None => {
                    let outgrown = (snug < roomy).then(|| pool.give_up_outgrown(snug)).flatten();
                    (if outgrown.is_some() { roomy } else { snug }, outgrown)
                }
            }
        };
        self.free(outgrown.into_iter().collect())?;
        let (free, total) = self.memory()?;
        if free < size.saturating_add(total / 100 * reserve) && size <= total {
            self.empty_cache()?;
        }
        Ok((self.making_room(|| self.allocate_unpooled(size))?, size))
    }

    pub(crate) fn release(&self, address: Address, size: usize) {
        lock(&self.allocator.pool).give(address, size);
        if self.allocator.strategy == Strategy::Unpooled {
            // A device that cannot free memory fails the next call too, which reports it.
            let _ = self.empty_cache();
        }
    }

    /// Returns the idle blocks to the driver.
    pub fn empty_cache(&self) -> Result<()> {
        let mut idle = lock(&self.allocator.pool).drain();
        idle.extend(lock(&self.staging).drain());
        self.free(idle)
    }

    /// Whether so little memory is free that it could explain a library's failure. Not all of
    /// NVIDIA's libraries report running out of memory as such.
    pub fn is_nearly_full(&self) -> bool {
        self.memory().is_ok_and(|(free, _)| free < 256 << 20)
    }

    /// Tries something that needs the device's memory. After a failure it returns the idle blocks
    /// to the driver and tries once more.
    pub fn making_room<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        attempt().or_else(|_| self.empty_cache().and_then(|()| attempt()))
    }

    pub(super) fn allocate_unpooled(&self, size: usize) -> Result<Address> {
        let mut address = 0;
        // SAFETY: the pointer is valid.
        let status = unsafe { nvidia!(sys::cuMemAlloc_v2(&mut address, size)) };
        if status == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
            let (id, (free, _)) = (self.id, self.memory()?);
            let detail =
                format!("cannot allocate {size} bytes on gpu({id}), where {free} are free");
            return Err(Error::out_of_memory(detail));
        }
        check(status, "allocate memory").map(|()| address as Address)
    }

    pub(super) fn free(&self, blocks: Vec<(Address, usize)>) -> Result<()> {
        if !blocks.is_empty() {
            self.synchronize()?;
        }
        // SAFETY: the blocks came from `cuMemAlloc`, and the work that used them has finished.
        let free = |(address, _)| unsafe { nvidia!(sys::cuMemFree_v2(address as u64)) };
        blocks.into_iter().try_for_each(|block| check(free(block), "free memory"))
    }

    /// Page-locks host memory, so that the driver can copy it without a buffer of its own.
    ///
    /// # Safety
    /// The range must be whole pages that stay valid until [`unpin`](Self::unpin).
    pub(crate) unsafe fn pin(&self, address: Address, size: usize) -> Result<()> {
        self.bind()?;
        let for_every_gpu = sys::CU_MEMHOSTREGISTER_PORTABLE;
        // SAFETY: by the contract above.
        check(
            unsafe { nvidia!(sys::cuMemHostRegister_v2(address as _, size, for_every_gpu)) },
            "pin memory",
        )
    }

    /// Undoes [`pin`](Self::pin). Memory that was never pinned is left alone.
    pub(crate) fn unpin(&self, address: Address) {
        // SAFETY: the driver only looks the address up.
        let _ = self.bind().map(|()| unsafe { nvidia!(sys::cuMemHostUnregister(address as _)) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_strategy_rounds_sizes_its_own_way() {
        let sizes = |strategy, granules| {
            let allocator = Allocator { strategy, granules, reserve: 0, pool: Mutex::default() };
            [1, 5000, (1 << 21) + 1].map(|bytes| allocator.block_sizes(bytes))
        };
        let only = |sizes: [usize; 3]| sizes.map(|size| [size; 2]);
        assert_eq!(sizes(Strategy::Naive, [1, 1]), only([512, 5120, 9 << 18]));
        assert_eq!(sizes(Strategy::Naive, [4096, 1 << 21]), only([4096, 8192, 1 << 22]));
        assert_eq!(sizes(Strategy::Round(1 << 20), [1, 1]), only([1, 8192, 3 << 20]));
        assert_eq!(sizes(Strategy::Unpooled, [4096, 1]), only([1, 5000, (1 << 21) + 1]));
    }

    #[test]
    fn a_large_block_may_be_snug() {
        let (strategy, pool) = (Strategy::Naive, Mutex::default());
        let allocator = Allocator { strategy, granules: [1, 1], reserve: 0, pool };
        assert_eq!(allocator.block_sizes(259 << 20), [260 << 20, 288 << 20]);
    }
}
