//! Known shapes and strides.

use std::fmt;

use smallvec::SmallVec;

use super::{Result, ensure, err};

pub type Shape = SmallVec<[usize; 5]>;
/// Distances between neighbouring elements, in elements.
pub type Strides = SmallVec<[isize; 5]>;
/// Axis numbers: a set in rising order, or a permutation.
pub type Axes = SmallVec<[usize; 5]>;

/// The largest number of dimensions that an array may have.
pub const MAX_RANK: usize = 32;
/// The largest number of elements; byte offsets of any dtype then fit in an `isize`.
pub const MAX_ELEMENTS: usize = 1 << 56;

pub fn count(shape: &[usize]) -> usize {
    shape.iter().product()
}

/// The element count of a shape that came from outside, refusing those past the limits.
pub fn checked_count(shape: &[usize]) -> Result<usize> {
    ensure!(shape.len() <= MAX_RANK, "{} dimensions exceed the limit of {MAX_RANK}", shape.len());
    // Sizes of zero count as 1, so that no product of a subset of the sizes can overflow.
    let bound = shape.iter().try_fold(1usize, |total, &dim| total.checked_mul(dim.max(1)));
    ensure!(bound.is_some_and(|n| n <= MAX_ELEMENTS), "shape {} is too large", Tuple(shape));
    Ok(count(shape))
}

/// The strides of a row-major array.
pub fn contiguous_strides(shape: &[usize]) -> Strides {
    strides_in_order(shape, &identity(shape.len()))
}

/// The strides of a gapless array whose axes lie in memory in `order`, outermost first.
pub fn strides_in_order(shape: &[usize], order: &[usize]) -> Strides {
    let mut strides = Strides::from_elem(0, shape.len());
    let mut stride = 1;
    for &axis in order.iter().rev() {
        strides[axis] = stride;
        stride *= shape[axis].max(1) as isize;
    }
    strides
}

pub fn identity(rank: usize) -> Axes {
    (0..rank).collect()
}

pub fn inverse(permutation: &[usize]) -> Axes {
    let mut inverse = identity(permutation.len());
    for (to, &from) in permutation.iter().enumerate() {
        inverse[from] = to;
    }
    inverse
}

pub fn permuted<T: Copy>(items: &[T], permutation: &[usize]) -> SmallVec<[T; 5]> {
    permutation.iter().map(|&axis| items[axis]).collect()
}

/// The shape to which NumPy's rules stretch both arguments.
pub fn broadcast(a: &[usize], b: &[usize]) -> Result<Shape> {
    let rank = a.len().max(b.len());
    let dim =
        |shape: &[usize], i: usize| (i + shape.len()).checked_sub(rank).map_or(1, |i| shape[i]);
    let mut shape = Shape::new();
    for i in 0..rank {
        shape.push(match (dim(a, i), dim(b, i)) {
            (1, n) | (n, 1) => n,
            (m, n) if m == n => n,
            _ => {
                return Err(err!(
                    "shapes {} and {} cannot be broadcast together",
                    Tuple(a),
                    Tuple(b)
                ));
            }
        });
    }
    Ok(shape)
}

/// Resolves an axis that may count from the end.
pub fn axis(axis: impl Into<i64>, rank: usize) -> Result<usize> {
    let (axis, signed_rank) = (axis.into(), rank as i64);
    ensure!(
        (-signed_rank..signed_rank).contains(&axis),
        "axis {axis} is out of range for an array of {rank} dimensions"
    );
    Ok(axis.rem_euclid(signed_rank) as usize)
}

/// Resolves a list of distinct axes, keeping their order.
pub fn axes(list: &[i64], rank: usize) -> Result<Axes> {
    let mut resolved = Axes::new();
    for &given in list {
        let next = axis(given, rank)?;
        ensure!(!resolved.contains(&next), "axis {given} is repeated in {}", Tuple(list));
        resolved.push(next);
    }
    Ok(resolved)
}

/// The element counts before, along and after `axis`.
pub fn around(shape: &[usize], axis: usize) -> [usize; 3] {
    [count(&shape[..axis]), shape[axis], count(&shape[axis + 1..])]
}

/// Prints a list as `(2, 3)`.
pub struct Tuple<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Tuple<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let items: Vec<_> = self.0.iter().map(T::to_string).collect();
        write!(f, "({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
    }
}
