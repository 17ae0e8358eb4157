//! Gather, scatter and running sums, all along the middle axis of `[a, n, b]`.

use bytemuck::Pod;
use engine::parallel;
use ndarray::{ArrayViewMut3, Axis};

use super::real::Wide;
use super::{Body, infallible};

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

    /// The indices for slab `i`: either one for each row, or one for each element.
    fn slab<'a>(&self, indices: &'a [i64], i: usize) -> &'a [i64] {
        let [slabs, rows, width] = self.index;
        &indices[if slabs == 1 { 0 } else { i * rows * width }..][..rows * width]
    }

    /// Calls `visit(offset in the data's slab, offset in the gathered rows, length)` for each
    /// contiguous run that the indices select.
    #[inline(always)]
    fn for_each_run(&self, indices: &[i64], mut visit: impl FnMut(usize, usize, usize)) {
        let b = self.b;
        if b == 1 {
            // A constant length of 1 lets the compiler drop the inner loop.
            (0..).zip(indices).for_each(|(j, &index)| visit(self.start(index), j, 1));
        } else if self.index[2] == 1 {
            (0..).zip(indices).for_each(|(j, &index)| visit(self.start(index), j * b, b));
        } else {
            for (j, row) in indices.chunks_exact(b).enumerate() {
                (0..b).for_each(|k| visit(self.start(row[k]) + k, j * b + k, 1));
            }
        }
    }

    /// Where an index's row starts in its slab.
    fn start(&self, index: i64) -> usize {
        index.clamp(0, self.n as i64 - 1) as usize * self.b
    }
}

pub fn gather<T: Pod + Send + Sync>(data: &[usize], index: &[usize]) -> Body {
    let lookup @ Lookup { n, b, index: [_, m, width] } = Lookup::new(data, index);
    infallible(move |io| {
        let (data, indices) = (io.input::<T>(0), io.input::<i64>(1));
        parallel::for_rows(io.output::<T>(), b, b + 1, |first, mut rest| {
            let (mut i, mut j) = (first / m, first % m);
            while !rest.is_empty() {
                let out;
                (out, rest) = rest.split_at_mut(rest.len().min((m - j) * b));
                let slab = &data[i * n * b..][..n * b];
                let indices = &lookup.slab(indices, i)[j * width..][..out.len() / b * width];
                lookup.for_each_run(
                    indices,
                    #[inline(always)]
                    |from, to, len| out[to..][..len].copy_from_slice(&slab[from..][..len]),
                );
                (i, j) = (i + 1, 0);
            }
        });
    })
}

pub fn scatter_add<T: Wide>(data: &[usize], index: &[usize]) -> Body {
    scatter(Lookup::new(data, index), T::plus)
}

/// If several updates go to one element, the last one wins.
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
                let updates = &updates[i * m * b..][..m * b];
                lookup.for_each_run(
                    lookup.slab(indices, i),
                    #[inline(always)]
                    |to, from, len| {
                        let pairs = slab[to..][..len].iter_mut().zip(&updates[from..][..len]);
                        pairs.for_each(|(target, &update)| *target = combine(*target, update));
                    },
                );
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
            if b == 1 {
                return slabs.chunks_exact_mut(n).for_each(|line| match reverse {
                    true => accumulate(line.iter_mut().rev()),
                    false => accumulate(line.iter_mut()),
                });
            }
            let shape = (slabs.len() / (n * b), n, b);
            let mut view = ArrayViewMut3::from_shape(shape, slabs).expect("pieces are whole slabs");
            if reverse {
                view.invert_axis(Axis(1));
            }
            view.accumulate_axis_inplace(Axis(1), |&before, total| *total = before.plus(*total));
        });
    })
}

fn accumulate<'a, T: Wide>(line: impl Iterator<Item = &'a mut T>) {
    line.fold(None, |before: Option<T>, x| {
        *x = before.map_or(*x, |before| before.plus(*x));
        Some(*x)
    });
}
