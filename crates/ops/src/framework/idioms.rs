//! Small compositions that bodies of several families share.

use base::DType;
use ir::{Region, Span, Val};

/// Half types as float32, and integers as float64.
pub fn as_floats(x: Val) -> Val {
    if x.dtype().is_float() { x.widen() } else { x.cast(DType::F64) }
}

/// Computes on [`as_floats`], and converts back.
pub fn in_floats(x: Val, function: impl FnOnce(Val) -> Val) -> Val {
    function(as_floats(x)).cast(x.dtype())
}

pub fn is_finite(x: Val) -> Val {
    x.abs().less(f64::INFINITY)
}

/// A vector of one or more numbers.
pub fn vector(numbers: impl IntoIterator<Item = impl Into<f64>>, dtype: DType) -> Val {
    let elements: Vec<_> = numbers.into_iter().map(|n| Val::full(n.into(), dtype, &[1])).collect();
    Val::concat(&elements, 0)
}

/// Adds leading axes of size 1, up to `rank`.
pub fn with_rank(x: Val, rank: usize) -> Val {
    (x.rank()..rank).fold(x, |x, _| x.expand(0))
}

/// Stretches an axis of size 1.
pub fn stretched(x: Val, axis: usize, len: usize) -> Val {
    let mut shape = x.shape();
    shape[axis] = len;
    x.broadcast_to(&shape)
}

/// Pads `x` with one value. `widths` has the padding before and after each axis.
pub fn padded(x: Val, widths: &[[usize; 2]], value: f64) -> Val {
    let sized = || x.shape().into_iter().zip(widths);
    let shape: Vec<_> = sized().map(|(size, [before, after])| before + size + after).collect();
    let inside = sized().map(|(size, &[before, _])| Span::range(before, size));
    Val::full(value, x.dtype(), &shape).assign(&Region(inside.collect()), x)
}

/// Maps any positions into `0..len` by reflecting them at both ends, as reflection padding does.
pub fn reflected(positions: Val, len: usize, repeats_edge: bool) -> Val {
    // The reflections are periodic, and the second half of each period runs backwards.
    let far_end = 2 * len.saturating_sub(1) + usize::from(repeats_edge);
    let phase = positions.modulo(far_end + usize::from(repeats_edge));
    phase.minimum(-phase + far_end)
}

/// Scales for float64 values that are to be squared: 2^-600, 1 and 2^600. For any value, there is
/// one of them at which its square neither overflows nor underflows.
pub const LENGTH_SCALES: [f64; 3] =
    [f64::from_bits((1023 - 600) << 52), 1.0, f64::from_bits((1023 + 600) << 52)];

/// A Euclidean length, from its sums of squares at each of the [`LENGTH_SCALES`].
pub fn length_from([shrunk, plain, grown]: [Val; 3]) -> Val {
    let [shrinking, _, growing] = LENGTH_SCALES;
    let bounded = plain.less(shrinking).select(grown.sqrt() / growing, plain.sqrt());
    plain.greater(growing).select(shrunk.sqrt() / shrinking, bounded)
}

/// Converts a float to an int64 from 0 to `most`. A cast alone would make a huge float negative.
pub fn clipped_index(x: Val, most: usize) -> Val {
    x.widen().clip(0, 2f64.powi(62)).cast(DType::I64).clip(0, most)
}
