//! Keeps freed blocks for reuse: a fresh one costs page faults on the CPU and a stall on a GPU.

use std::collections::{BTreeMap, BinaryHeap};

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

    pub fn take(&mut self, size: usize) -> Option<Address> {
        let address = self.idle.get_mut(&size)?.pop()?;
        self.idle_bytes -= size;
        self.note_live(size);
        Some(address)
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
            let address = pool.take(size).unwrap_or_else(|| {
                pool.note_live(size);
                pool.trim();
                address
            });
            pool.give(address, size);
            assert!(pool.idle_bytes <= size + size / 4);
        }
    }
}
