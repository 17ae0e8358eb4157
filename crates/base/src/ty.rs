//! The type of an array: its dtype and its shape.

use crate::{DType, Shape, shape};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub dtype: DType,
    pub shape: Shape,
}

/// `SmallVec`'s own `clone` goes an element at a time, and planning copies types all the time.
impl Clone for Type {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.dtype, &self.shape)
    }
}

impl Type {
    #[inline]
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, shape: Shape::from_slice(shape) }
    }

    pub fn count(&self) -> usize {
        shape::count(&self.shape)
    }

    pub fn bytes(&self) -> usize {
        self.count() * self.dtype.size()
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} of shape {}", self.dtype, shape::Tuple(&self.shape))
    }
}
