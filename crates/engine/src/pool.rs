//! Keeps a GPU's freed blocks for reuse, since a fresh one stalls the device.

use std::collections::{BTreeMap, BinaryHeap};
use std::ops::RangeInclusive;

use super::Address;

#[derive(Default)]
pub struct Pool {
    /// The idle blocks by size. They are handed out in order of address, so a loop gets the same
    /// blocks whatever order it frees them in.
    idle: BTreeMap<usize, BinaryHeap<Address>>,
}

impl Pool {
    /// Rounds up to one of eight sizes per power of two, so that near sizes share blocks.
    pub fn block_size(bytes: usize) -> usize {
        bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(512))
    }

    /// Takes the smallest idle block whose size is in the range, and returns its address and size.
    pub fn take(&mut self, sizes: RangeInclusive<usize>) -> Option<(Address, usize)> {
        self.idle.range_mut(sizes).find_map(|(&size, all)| Some((all.pop()?, size)))
    }

    /// Removes an idle block that is too small for `size`, although both round to one block size.
    pub fn give_up_outgrown(&mut self, size: usize) -> Option<(Address, usize)> {
        let is_near = |other: &usize| Self::block_size(*other) == Self::block_size(size);
        let smallest = self.idle.range(..size).map(|(&other, _)| other).rev().take_while(is_near);
        self.take(smallest.last()?..=size - 1)
    }

    /// Whether a block that is a little too small is idle, as it is when an array keeps growing.
    pub fn has_just_under(&self, size: usize) -> bool {
        self.idle.range(size - size / 4..size).any(|(_, all)| !all.is_empty())
    }

    pub fn give(&mut self, address: Address, size: usize) {
        self.idle.entry(size).or_default().push(address);
    }

    /// Gives up every idle block.
    pub fn drain(&mut self) -> Vec<(Address, usize)> {
        let sizes = std::mem::take(&mut self.idle).into_iter();
        sizes.flat_map(|(size, all)| all.into_iter().map(move |address| (address, size))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Pool;

    #[test]
    fn near_sizes_serve_or_replace_each_other() {
        let mut pool = Pool::default();
        for (address, size) in [256, 260, 270, 280].into_iter().enumerate() {
            pool.give(address, size << 20);
        }
        assert_eq!(pool.take(262 << 20..=288 << 20), Some((2, 270 << 20)));
        assert_eq!(pool.take(282 << 20..=288 << 20), None);
        assert!(pool.has_just_under(282 << 20) && !pool.has_just_under(400 << 20));
        let outgrown = [(); 3].map(|()| pool.give_up_outgrown(282 << 20));
        assert_eq!(outgrown, [Some((1, 260 << 20)), Some((3, 280 << 20)), None]);
        assert_eq!(pool.drain(), [(0, 256 << 20)]);
    }
}
