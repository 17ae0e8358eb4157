//! What is sorted: integers with an element's key in their high bits and its position in the low
//! ones. No two are equal, so any sort of them is stable.

use std::ops::{BitOr, Shl, Shr};

use base::simd::vectorized;
use bytemuck::Pod;

use crate::keys::{Key, Keyed};

pub trait Entry:
    Pod
    + Ord
    + From<u64>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitOr<Output = Self>
    + Send
    + Sync
{
    /// The value of the lowest `bits` bits, which are fewer than 64.
    fn low(self, bits: u32) -> usize;
}

impl Entry for u64 {
    #[inline(always)]
    fn low(self, bits: u32) -> usize {
        self as usize & ((1 << bits) - 1)
    }
}

impl Entry for u128 {
    #[inline(always)]
    fn low(self, bits: u32) -> usize {
        (self as u64).low(bits)
    }
}

/// How the elements of some rows become entries.
#[derive(Clone, Copy)]
pub struct Format<T: Keyed> {
    mask: T::Key,
    /// This is subtracted from each key, so that close keys take few bits.
    least: u64,
    /// How many of each key's lowest bits are then left out.
    pub dropped_bits: u32,
    pub key_bits: u32,
    pub position_bits: u32,
}

impl<T: Keyed> Format<T> {
    /// The format for any rows of `len` elements.
    pub fn new(len: usize, descending: bool) -> Self {
        Self {
            mask: T::Key::mask(descending),
            least: 0,
            dropped_bits: 0,
            key_bits: bits(T::Key::GREATEST.into()),
            position_bits: bits(len as u64 - 1),
        }
    }

    /// The narrowest format that holds these elements.
    pub fn fitted(self, elements: &[T]) -> Self {
        let (least, greatest) = vectorized(
            #[inline(always)]
            || {
                let keys = elements.iter().map(|&x| self.key(x).into());
                keys.fold((u64::MAX, 0), |(low, high), key| (low.min(key), high.max(key)))
            },
        );
        Self { least, key_bits: bits(greatest - least), ..self }
    }

    /// The format of the keys' highest bits alone, at most this many.
    pub fn leading(self, most: u32) -> Self {
        let key_bits = self.key_bits.min(most);
        Self { key_bits, dropped_bits: self.key_bits - key_bits, ..self }
    }

    /// An entry of the bits that this format leaves out.
    pub fn trailing_entry(self, x: T, position: usize) -> u64 {
        let key = (self.key(x).into() - self.least).low(self.dropped_bits);
        (key << self.position_bits | position) as u64
    }

    pub fn bits(self) -> u32 {
        self.key_bits + self.position_bits
    }

    #[inline(always)]
    pub fn key(self, x: T) -> T::Key {
        x.key() ^ self.mask
    }

    #[inline(always)]
    pub fn entry<E: Entry>(self, x: T, position: usize) -> E {
        let key = (self.key(x).into() - self.least) >> self.dropped_bits;
        E::from(key) << self.position_bits | E::from(position as u64)
    }

    /// Makes entries of elements whose positions count from `first`.
    #[inline(always)]
    pub fn pack<E: Entry>(self, elements: &[T], first: usize, entries: &mut [E]) {
        for (i, (entry, &x)) in entries.iter_mut().zip(elements).enumerate() {
            *entry = self.entry(x, first + i);
        }
    }

    #[inline(always)]
    pub fn unpack<E: Entry>(self, entries: &[E], positions: &mut [i64]) {
        for (position, entry) in positions.iter_mut().zip(entries) {
            *position = entry.low(self.position_bits) as i64;
        }
    }
}

fn bits(greatest: u64) -> u32 {
    u64::BITS - greatest.leading_zeros()
}
