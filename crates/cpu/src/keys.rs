//! Unsigned integers that are in the order of the elements that they stand for.

use std::ops::{BitOr, BitXor};

use super::real::Wide;

pub trait Key:
    Copy + Ord + BitOr<Output = Self> + BitXor<Output = Self> + Into<u64> + Send + Sync
{
    const LEAST: Self;
    const GREATEST: Self;

    /// The mask whose exclusive or with keys reverses their order, or else leaves it.
    fn mask(reverses: bool) -> Self {
        if reverses { Self::GREATEST } else { Self::LEAST }
    }
}

impl Key for u32 {
    const LEAST: Self = 0;
    const GREATEST: Self = Self::MAX;
}

impl Key for u64 {
    const LEAST: Self = 0;
    const GREATEST: Self = Self::MAX;
}

pub trait Keyed: Wide {
    type Key: Key;
    /// How many of a key's bits are below those of a float's exponent.
    const BITS_BELOW_EXPONENT: u32;

    /// Both zeros have the same key, and NaN has the greatest.
    fn key(self) -> Self::Key;
    /// The greatest key for NaN, and otherwise the least.
    fn nan_mask(self) -> Self::Key;
}

impl Keyed for i64 {
    type Key = u64;
    const BITS_BELOW_EXPONENT: u32 = u64::BITS;

    #[inline(always)]
    fn key(self) -> u64 {
        self as u64 ^ 1 << 63
    }

    #[inline(always)]
    fn nan_mask(self) -> u64 {
        0
    }
}

macro_rules! keyed_float {
    ($type:ty, $key:ty, $signed:ty) => {
        impl Keyed for $type {
            type Key = $key;
            const BITS_BELOW_EXPONENT: u32 = <$type>::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn key(self) -> $key {
                const LAST: u32 = <$key>::BITS - 1;
                let sign = (self.to_bits() as $signed >> LAST) as $key;
                ((self.abs().to_bits() ^ sign).wrapping_sub(sign) ^ 1 << LAST) | self.nan_mask()
            }

            /// A comparison of floats here would keep loops over keys from being vectorised.
            #[inline(always)]
            fn nan_mask(self) -> $key {
                let room = <$type>::INFINITY.to_bits().wrapping_sub(self.abs().to_bits());
                (room as $signed >> (<$key>::BITS - 1)) as $key
            }
        }
    };
}

keyed_float!(f32, u32, i32);
keyed_float!(f64, u64, i64);
