//! Unsigned integers that are in the order of the elements that they stand for.

use std::ops::BitXor;

use super::real::Wide;

pub trait Key: Copy + Ord + BitXor<Output = Self> + Into<u64> + Send + Sync {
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

    /// Both zeros have the same key, and NaN has the greatest.
    fn key(self) -> Self::Key;
}

impl Keyed for i64 {
    type Key = u64;

    #[inline(always)]
    fn key(self) -> u64 {
        self as u64 ^ 1 << 63
    }
}

macro_rules! keyed_float {
    ($type:ty, $key:ty) => {
        impl Keyed for $type {
            type Key = $key;

            #[inline(always)]
            fn key(self) -> $key {
                const ZERO: $key = 1 << (<$key>::BITS - 1);
                let size = self.abs().to_bits();
                let key = if self.is_sign_negative() { ZERO - size } else { ZERO + size };
                if self.is_nan() { <$key>::MAX } else { key }
            }
        }
    };
}

keyed_float!(f32, u32);
keyed_float!(f64, u64);
