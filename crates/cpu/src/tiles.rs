//! Sharing a result of three axes between threads, along any of those axes.

use engine::parallel;
use ndarray::{ArrayViewMut1, ArrayViewMut3, Axis};

/// The fewest columns in a tile. Threads that write narrower ones would share cache lines.
pub const NARROWEST: usize = 16;

/// A box of the result, and the position there of its first element.
pub struct Tile<'a, T> {
    pub origin: [usize; 3],
    pub view: ArrayViewMut3<'a, T>,
}

/// The length of the pieces that cut `len` into at most `count`, as a multiple of `unit`.
pub fn piece(len: usize, count: usize, unit: usize) -> usize {
    len.div_ceil(count.max(1)).next_multiple_of(unit)
}

/// Cuts row-major `data` of `shape` into tiles of at most `sizes`, in the order of their origins.
pub fn cut<T>(
    data: &mut [T], shape: [usize; 3], sizes: [usize; 3],
) -> impl Iterator<Item = Tile<'_, T>> {
    let view = ArrayViewMut3::from_shape(shape, data).expect("the plan sized it");
    let whole = Tile { origin: [0; 3], view };
    let rows = whole.along(0, sizes[0]).flat_map(move |slabs| slabs.along(1, sizes[1]));
    rows.flat_map(move |rows| rows.along(2, sizes[2]))
}

/// Calls `run` on each tile that [`cut`] gives.
pub fn for_each<T: Send>(
    threads: usize, data: &mut [T], shape: [usize; 3], sizes: [usize; 3],
    run: impl Fn(Tile<T>) + Sync,
) {
    let count: usize = (0..3).map(|axis| shape[axis].div_ceil(sizes[axis])).product();
    if count == 1 {
        let view = ArrayViewMut3::from_shape(shape, data).expect("the plan sized it");
        return run(Tile { origin: [0; 3], view });
    }
    parallel::in_shares(threads.min(count), cut(data, shape, sizes), run);
}

/// A row of a tile, whose elements are always adjacent.
#[inline(always)]
pub fn elements<T>(row: ArrayViewMut1<'_, T>) -> &mut [T] {
    row.into_slice().expect("the last axis is contiguous")
}

impl<'a, T> Tile<'a, T> {
    fn along(self, axis: usize, size: usize) -> impl Iterator<Item = Self> {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let Self { origin, view } = rest.take()?;
            if view.len_of(Axis(axis)) <= size {
                return Some(Self { origin, view });
            }
            let ((first, others), mut next) = (view.split_at(Axis(axis), size), origin);
            next[axis] += size;
            rest = Some(Self { origin: next, view: others });
            Some(Self { origin, view: first })
        })
    }
}
