//! The primitives of object detection, whose loops depend on the data.

use base::{DType, Scalar, Type};

use super::{Prim, Val};

/// The rule by which two items of a greedy selection exclude each other. It also fixes which fields
/// an item has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conflict {
    /// Boxes `(group, left, top, right, bottom)` conflict if they are in the same group and their
    /// intersection over union is above this threshold.
    Overlap(Scalar),
    /// Cells `(row, column)` conflict if they are in the same row or the same column.
    Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegionPool {
    /// The int64 position among all pixels of the region's first maximum, or -1 if it is empty.
    /// Any number is larger than NaN.
    ArgMax,
    Sum,
}

impl Val {
    /// See [`Prim::Greedy`]. `self` marks the eligible items, and each field has the same shape.
    pub fn select_greedily(self, fields: &[Val], conflict: Conflict) -> Val {
        let rows: Vec<_> = fields.iter().map(|field| field.widen().expand(1)).collect();
        let eligible = self.not_equal(0).cast(rows[0].dtype());
        Val::emit(Prim::Greedy(conflict), &[eligible, Val::concat(&rows, 1)], eligible.ty())
    }

    /// See [`Prim::PoolRegions`].
    pub fn pool_regions(self, pool: RegionPool, regions: Val) -> Val {
        let (images, shape) = (self.widen(), [regions.dim(0), self.dim(3)]);
        let (dtype, empty) = match pool {
            RegionPool::ArgMax => (DType::I64, -1),
            RegionPool::Sum => (images.dtype(), 0),
        };
        if self.count() == 0 {
            return Val::full(empty, dtype, &shape);
        }
        let inputs = [images, regions.cast(DType::I64)];
        Val::emit(Prim::PoolRegions(pool), &inputs, Type::new(dtype, &shape))
    }
}

/// The transpose of [`RegionPool::Sum`]: each row of `values` is added to every pixel of its
/// region. Each value is written at its region's corners, and running sums in float64 spread it.
pub(super) fn spread_over_regions(values: Val, regions: Val, shape: &[usize]) -> Val {
    let [images, height, width, channels] = [0, 1, 2, 3].map(|axis| shape[axis]);
    let field = |at: usize| regions.narrow(1, at, 1).flatten();
    let range = |at: usize, size: usize| {
        let start = field(at).clip(0, size);
        [start, field(at + 1).clip(start, size)]
    };
    let (image, ys, xs) = (field(0).clip(0, images - 1), range(1, height), range(3, width));
    let wide = values.cast(DType::F64);
    let mut marks = Val::zeros(DType::F64, &[images * (height + 1) * (width + 1), channels]);
    for (y, x) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let corner = (image * (height + 1) + ys[y]) * (width + 1) + xs[x];
        marks = marks.put_rows(corner, if y == x { wide } else { -wide }, true);
    }
    let marks = marks.reshape(&[images, height + 1, width + 1, channels]);
    let spread = marks.cumsum(1, false).cumsum(2, false);
    spread.narrow(1, 0, height).narrow(2, 0, width).cast(values.dtype())
}
