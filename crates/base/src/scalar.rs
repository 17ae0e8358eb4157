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

    /// The value for an array of integers of `size` bytes, before it wraps to those. It converts as in
    /// [`truncate`].
    pub fn to_integer(self, size: usize) -> i64 {
        match self {
            // Frontends pass scalars as doubles, which rounds the largest int64 up to this.
            Self::Float(value) if value == i64::MAX as f64 && size == size_of::<i64>() => i64::MAX,
            Self::Int(value) if size == size_of::<i64>() => value,
            _ => truncate(self.to_f64(), size),
        }
    }

    /// Two words that tell it from any other.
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
