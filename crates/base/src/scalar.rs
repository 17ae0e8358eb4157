//! A single number that is exact for both floats and 64-bit integers.

use std::hash::{Hash, Hasher};

use super::simd::truncate;

#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    Float(f64),
    Int(i64),
}

impl Scalar {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Float(value) => value,
            Self::Int(value) => value as f64,
        }
    }

    /// Converts the value for an array of `size`-byte integers, without wrapping it to that size
    /// yet. Floats convert as in [`truncate`].
    pub fn to_integer(self, size: usize) -> i64 {
        match self {
            // Frontends pass scalars as doubles, in which the largest int64 rounds up to 2^63.
            Self::Float(value) if value == i64::MAX as f64 && size == size_of::<i64>() => i64::MAX,
            Self::Int(value) if size == size_of::<i64>() => value,
            _ => truncate(self.to_f64(), size),
        }
    }

    /// Two words that identify the scalar exactly: its kind and its bits.
    pub fn words(self) -> [u64; 2] {
        match self {
            Self::Float(value) => [0, value.to_bits()],
            Self::Int(value) => [1, value as u64],
        }
    }
}

/// Equality is by bits, so that scalars can key caches.
impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.words() == other.words()
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.words().hash(state);
    }
}

macro_rules! convertible {
    ($variant:ident($wide:ty): $($source:ty),+) => {$(
        impl From<$source> for Scalar {
            fn from(value: $source) -> Self {
                Self::$variant(value as $wide)
            }
        }
    )+};
}

convertible!(Float(f64): f32, f64);
convertible!(Int(i64): i32, i64, usize);
