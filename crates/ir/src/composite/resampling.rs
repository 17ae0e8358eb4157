//! The transpose of linear interpolation.

use base::{DType, shape};

use crate::Val;

/// The body of [`Composite::ResampleGrad`](super::Composite::ResampleGrad).
pub fn transposed(operands: &[Val], [height, width]: [usize; 2]) -> Val {
    let rows = spread(operands[0].widen(), 1, operands[1], height);
    spread(rows, 2, operands[2], width).cast(operands[0].dtype())
}

/// The transpose of interpolating at `positions` along an axis of `len`.
fn spread(g: Val, axis: usize, positions: Val, len: usize) -> Val {
    let [outer, _, inner] = shape::around(&g.shape(), axis);
    let (lines, positions) = (g.reshape(&[outer, g.dim(axis), inner]), positions.along(1, 3));
    let (low, share) = (positions.cast(DType::I64), positions - positions.floor());
    let sums =
        Val::zeros(g.dtype(), &[outer, len, inner]).scatter(low, lines * (1.0 - share), true);
    let mut shape = g.shape();
    shape[axis] = len;
    sums.scatter(low + 1, lines * share, true).reshape(&shape)
}
