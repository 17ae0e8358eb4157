//! Diagonals and triangles of the matrices in the last two axes.

use base::DType;

use super::Triangle;
use crate::{Region, Span, Val};

impl Val {
    /// Each element's column minus its row, in a shape that broadcasts to this one.
    fn diagonal_offsets(self) -> Val {
        let position = |axis| self.positions(self.rank() - axis).cast(DType::F32).packed();
        position(1) - position(2)
    }

    /// An identity matrix in a shape that broadcasts to this one.
    pub fn identity(self) -> Val {
        self.diagonal_offsets().equal(0).cast(self.dtype())
    }

    /// Whether each element lies in the triangle.
    fn is_in(self, Triangle { lower, unit }: Triangle) -> Val {
        let offsets = self.diagonal_offsets();
        (if lower { -offsets } else { offsets }).greater_equal(i32::from(unit))
    }

    /// The matrices with zeros outside the triangle.
    pub fn triangle(self, triangle: Triangle) -> Val {
        self.is_in(triangle).select(self, 0)
    }

    /// The symmetric matrices that have this triangle.
    pub fn mirrored(self, triangle: Triangle) -> Val {
        self.is_in(triangle).select(self, self.transposed())
    }

    /// Like [`mirrored`](Self::mirrored), for matrices that the caller declares symmetric: only one
    /// triangle is read, but both get the gradient.
    pub fn symmetric(self, triangle: Triangle) -> Val {
        self.mirrored(triangle).standing_for(self)
    }

    /// The diagonal of each square matrix of a stack, as `[batch, n]`.
    pub fn main_diagonal(self) -> Val {
        let (batch, n) = (self.dim(0), self.dim(1));
        let diagonal = Span { start: 0, len: n, step: n as isize + 1 };
        self.reshape(&[batch, n * n]).slice(&Region(vec![Span::range(0, batch), diagonal]))
    }

    /// The reciprocal of each element, or zero where the element is zero.
    pub fn reciprocal_or_zero(self) -> Val {
        self.select(1.0 / self.select(self, 1), 0)
    }
}
