//! Keeps freed blocks for reuse: a fresh one costs page faults on the CPU and a stall on a GPU.

use std::collections::{BTreeMap, BinaryHeap};
use std::ops::RangeInclusive;

use super::Address;

#[derive(Default)]
pub struct Pool {
    /// By size. Taking them by address gives a loop the same blocks however it frees them.
    idle: BTreeMap<usize, BinaryHeap<Address>>,
    idle_bytes: usize,
    live_bytes: usize,
    peak_live_bytes: usize,
}

impl Pool {
    pub const fn new() -> Self {
        Self { idle: BTreeMap::new(), idle_bytes: 0, live_bytes: 0, peak_live_bytes: 0 }
    }

    /// Rounds up to one of eight sizes per power of two, so that near sizes share blocks.
    pub fn block_size(bytes: usize) -> usize {
        bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(512))
    }

    /// The smallest idle block of these sizes, and its size.
    pub fn take(&mut self, sizes: RangeInclusive<usize>) -> Option<(Address, usize)> {
        self.remove(sizes).inspect(|&(_, size)| self.note_live(size))
    }

    /// Gives up an idle block that is too small for `size`, although both round to the same.
    pub fn give_up_outgrown(&mut self, size: usize) -> Option<(Address, usize)> {
        let is_near = |other: &usize| Self::block_size(*other) == Self::block_size(size);
        let smallest = self.idle.range(..size).map(|(&other, _)| other).rev().take_while(is_near);
        self.remove(smallest.last()?..=size - 1)
    }

    fn remove(&mut self, sizes: RangeInclusive<usize>) -> Option<(Address, usize)> {
        let block = self.idle.range_mut(sizes).find_map(|(&size, all)| Some((all.pop()?, size)));
        block.inspect(|(_, size)| self.idle_bytes -= size)
    }

    /// Counts a block that was just allocated.
    pub fn note_live(&mut self, size: usize) {
        self.live_bytes += size;
        self.peak_live_bytes = self.peak_live_bytes.max(self.live_bytes);
    }

    pub fn give(&mut self, address: Address, size: usize) {
        self.live_bytes -= size;
        self.idle_bytes += size;
        self.idle.entry(size).or_default().push(address);
    }

    /// Gives up idle blocks, so that the pool holds at most a quarter more than was ever in use.
    pub fn trim(&mut self) -> Vec<(Address, usize)> {
        self.release_down_to(self.peak_live_bytes + self.peak_live_bytes / 4 - self.live_bytes)
    }

    /// Gives up every idle block.
    pub fn drain(&mut self) -> Vec<(Address, usize)> {
        self.peak_live_bytes = self.live_bytes;
        self.release_down_to(0)
    }

    fn release_down_to(&mut self, idle_bytes: usize) -> Vec<(Address, usize)> {
        let mut released = Vec::new();
        for (&size, blocks) in self.idle.iter_mut().rev() {
            while self.idle_bytes > idle_bytes {
                let Some(address) = blocks.pop() else { break };
                self.idle_bytes -= size;
                released.push((address, size));
            }
        }
        released
    }
}

#[cfg(test)]
mod tests {
    use super::Pool;

    #[test]
    fn ever_changing_sizes_do_not_pile_up() {
        let mut pool = Pool::new();
        for (address, size) in (1..200).map(|n| Pool::block_size(n << 16)).enumerate() {
            let (address, _) = pool.take(size..=size).unwrap_or_else(|| {
                pool.note_live(size);
                pool.trim();
                (address, size)
            });
            pool.give(address, size);
            assert!(pool.idle_bytes <= size + size / 4);
        }
    }

    #[test]
    fn near_sizes_serve_or_replace_each_other() {
        let mut pool = Pool::new();
        for (address, size) in [256, 260, 270, 280].into_iter().enumerate() {
            pool.note_live(size << 20);
            pool.give(address, size << 20);
        }
        assert_eq!(pool.take(262 << 20..=288 << 20), Some((2, 270 << 20)));
        assert_eq!(pool.take(282 << 20..=288 << 20), None);
        let outgrown = [(); 3].map(|()| pool.give_up_outgrown(282 << 20));
        assert_eq!(outgrown, [Some((1, 260 << 20)), Some((3, 280 << 20)), None]);
        assert_eq!((pool.idle_bytes, pool.live_bytes), (256 << 20, 270 << 20));
    }
}
