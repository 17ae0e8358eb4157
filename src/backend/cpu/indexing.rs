//! Gather, scatter and running sums, all along the middle axis of `[a, n, b]`.

use bytemuck::Pod;
use ndarray::{ArrayViewMut3, Axis};

use super::real::Wide;
use super::{Body, infallible};
use crate::engine::parallel;

/// How an index of shape `[a or 1, m, b or 1]` addresses data of shape `[a, n, b]`.
#[derive(Clone, Copy)]
struct Lookup {
    n: usize,
    b: usize,
    index: [usize; 3],
}

impl Lookup {
    fn new(data: &[usize], index: &[usize]) -> Self {
        Self { n: data[1], b: data[2], index: [index[0], index[1], index[2]] }
    }

    /// The indices for row `j` of slab `i`: one for the whole row, or one for each element.
    fn row<'a>(&self, indices: &'a [i64], i: usize, j: usize) -> &'a [i64] {
        let [slabs, rows, width] = self.index;
        &indices[(if slabs == 1 { j } else { i * rows + j }) * width..][..width]
    }

    /// Where an index's row starts in its slab.
    fn start(&self, index: i64) -> usize {
        index.clamp(0, self.n as i64 - 1) as usize * self.b
    }
}

pub fn gather<T: Pod + Send + Sync>(data: &[usize], index: &[usize]) -> Body {
    let lookup @ Lookup { n, b, index: [_, m, _] } = Lookup::new(data, index);
    infallible(move |io| {
        let (data, indices) = (io.input::<T>(0), io.input::<i64>(1));
        parallel::for_rows(io.output::<T>(), b, b + 4, |first, rows| {
            for (row, out) in (first..).zip(rows.chunks_exact_mut(b)) {
                let slab = &data[row / m * n * b..];
                match lookup.row(indices, row / m, row % m) {
                    &[index] => out.copy_from_slice(&slab[lookup.start(index)..][..b]),
                    each => (0..b).for_each(|k| out[k] = slab[lookup.start(each[k]) + k]),
                }
            }
        });
    })
}

pub fn scatter_add<T: Wide>(data: &[usize], index: &[usize]) -> Body {
    scatter(Lookup::new(data, index), T::plus)
}

/// Of several updates to one element, the last stays.
pub fn scatter_set<T: Pod + Send + Sync>(data: &[usize], index: &[usize]) -> Body {
    scatter(Lookup::new(data, index), |_, update: T| update)
}

fn scatter<T: Pod + Send + Sync>(
    lookup: Lookup, combine: impl Fn(T, T) -> T + Send + Sync + 'static,
) -> Body {
    let Lookup { n, b, index: [_, m, _] } = lookup;
    infallible(move |io| {
        let (indices, updates) = (io.input::<i64>(0), io.input::<T>(1));
        parallel::for_rows(io.output::<T>(), n * b, m * b, |first, slabs| {
            for (i, slab) in (first..).zip(slabs.chunks_exact_mut(n * b)) {
                for (j, row) in updates[i * m * b..][..m * b].chunks_exact(b).enumerate() {
                    let update = |target: &mut T, value: T| *target = combine(*target, value);
                    match lookup.row(indices, i, j) {
                        &[index] => slab[lookup.start(index)..]
                            .iter_mut()
                            .zip(row)
                            .for_each(|(t, &v)| update(t, v)),
                        each => (0..b)
                            .for_each(|k| update(&mut slab[lookup.start(each[k]) + k], row[k])),
                    }
                }
            }
        });
    })
}

pub fn scan<T: Wide>(shape: &[usize], reverse: bool) -> Body {
    let (n, b) = (shape[1], shape[2]);
    infallible(move |io| {
        let input = io.input::<T>(0);
        parallel::for_rows(io.output::<T>(), n * b, n * b, |first, slabs| {
            slabs.copy_from_slice(&input[first * n * b..][..slabs.len()]);
            let shape = (slabs.len() / (n * b), n, b);
            let mut view = ArrayViewMut3::from_shape(shape, slabs).expect("pieces are whole slabs");
            if reverse {
                view.invert_axis(Axis(1));
            }
            view.accumulate_axis_inplace(Axis(1), |&before, total| *total = before.plus(*total));
        });
    })
}
