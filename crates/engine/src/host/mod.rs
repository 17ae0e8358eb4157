//! Host memory: small blocks straight from the system, and large ones through pools.

mod block;
mod shelves;

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use base::sync::lock;
use base::{Error, Result};
pub use block::Block;
use shelves::{Moment, Shelves};

use super::gate;
use super::pool::Pool;

/// Expired idle blocks are freed after every so many allocations, and also at this interval.
const SWEEP_ALLOCATIONS: u64 = 16;
const SWEEP_PERIOD: Duration = Duration::from_millis(250);

/// The largest request that is rounded up to a power of two.
const ROUNDED_UP_TO: usize = 256 << 20;

pub static PAGEABLE: HostPool = HostPool::new(Block::zeroed, pageable_size);
/// The pool of pinned blocks. It is swept only when it is used, since unpinning calls the driver.
pub static PINNED: HostPool = HostPool::new(Block::pinned, Pool::block_size);

/// Counts allocations of any size. It only serves as a clock, so racing threads may lose counts.
static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
/// Whether the thread that sweeps [`PAGEABLE`] is running. It runs while that pool has idle blocks.
static HAS_SWEEPER: AtomicBool = AtomicBool::new(false);

/// A pool of host blocks. They start as zeros, so their bytes are always initialised.
pub struct HostPool {
    shelves: Mutex<Shelves<Block>>,
    fresh: fn(usize) -> Option<Block>,
    /// The size of the blocks that serve a request.
    block_size: fn(usize) -> usize,
}

/// Pages cost nothing until they are written, so one mapping can serve all sizes up to a power of
/// two. A program whose shapes keep changing then finds its old pages again. A very large request
/// stays near its size, since the system may refuse twice the addresses.
fn pageable_size(bytes: usize) -> usize {
    match bytes {
        block::MAPPED_FROM..=ROUNDED_UP_TO => bytes.next_power_of_two(),
        _ => Pool::block_size(bytes),
    }
}

impl HostPool {
    const fn new(fresh: fn(usize) -> Option<Block>, block_size: fn(usize) -> usize) -> Self {
        Self { shelves: Mutex::new(Shelves::new()), fresh, block_size }
    }

    pub fn allocate(&self, bytes: usize) -> Result<Block> {
        let size = (self.block_size)(bytes);
        count_allocation();
        if let Some(block) = self.with_shelves(|shelves| shelves.take(size, now())) {
            return Ok(block);
        }
        let block = attempt(bytes, || (self.fresh)(size))?;
        block.limit_huge_pages(bytes);
        self.with_shelves(|shelves| shelves.add(size));
        Ok(block)
    }

    /// Takes back a block that this pool allocated.
    pub fn release(&'static self, block: Block) {
        let size = block.size();
        let is_kept = self.with_shelves(|shelves| shelves.put(block, size, now())).is_none();
        if !std::ptr::eq(self, &PAGEABLE) {
            self.sweep();
        } else if is_kept && !HAS_SWEEPER.swap(true, Relaxed) {
            let builder = std::thread::Builder::new().name("mxrs-memory".into());
            HAS_SWEEPER
                .fetch_and(builder.stack_size(256 << 10).spawn(keep_sweeping).is_ok(), Relaxed);
        }
    }

    fn sweep(&self) {
        self.with_shelves(|shelves| shelves.expire(now()));
    }

    /// Blocks that `action` returns are freed after the lock is released.
    fn with_shelves<R>(&self, action: impl FnOnce(&mut Shelves<Block>) -> R) -> R {
        action(&mut lock(&self.shelves))
    }
}

fn now() -> Moment {
    Moment { allocations: ALLOCATIONS.load(Relaxed), time: Instant::now() }
}

fn count_allocation() {
    let count = ALLOCATIONS.load(Relaxed) + 1;
    ALLOCATIONS.store(count, Relaxed);
    if count.is_multiple_of(SWEEP_ALLOCATIONS) && HAS_SWEEPER.load(Relaxed) {
        PAGEABLE.sweep();
    }
}

fn keep_sweeping() {
    let goes_on = || {
        PAGEABLE.sweep();
        PAGEABLE.with_shelves(|shelves| {
            HAS_SWEEPER.store(!shelves.is_empty(), Relaxed);
            !shelves.is_empty()
        })
    };
    while gate::inside(goes_on) {
        std::thread::sleep(SWEEP_PERIOD);
    }
}

/// Notes in a forked child that the sweeper thread is gone, so that the child starts its own.
pub(super) fn forget_sweeper() {
    HAS_SWEEPER.store(false, Relaxed);
}

/// Allocates an uninitialised block straight from the system.
pub fn allocate_small(size: usize) -> Result<Block> {
    count_allocation();
    attempt(size, || Block::uninit(size))
}

/// Returns the pools' idle blocks to the system.
pub fn empty_pools() {
    [&PAGEABLE, &PINNED].into_iter().for_each(|pool| _ = pool.with_shelves(Shelves::drain));
}

/// Runs an allocation. After a failure it frees the pools' idle blocks and tries once more.
pub fn attempt<T>(bytes: usize, mut allocate: impl FnMut() -> Option<T>) -> Result<T> {
    let allocated = allocate().or_else(|| {
        empty_pools();
        allocate()
    });
    allocated.ok_or_else(|| {
        Error::out_of_memory(format_args!("cannot allocate {bytes} bytes on the CPU"))
    })
}
