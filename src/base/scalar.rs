//! A single number that is exact for both floats and 64-bit integers.

use std::hash::{Hash, Hasher};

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

    /// Floats truncate and saturate.
    pub fn to_i64(self) -> i64 {
        match self {
            Self::Float(value) => value as i64,
            Self::Int(value) => value,
        }
    }

    fn bits(self) -> (bool, u64) {
        match self {
            Self::Float(value) => (false, value.to_bits()),
            Self::Int(value) => (true, value as u64),
        }
    }
}

/// Equality is by bits, so that scalars can key caches.
impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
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
