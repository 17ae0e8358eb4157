//! Gathering along the middle axis of `[a, n, b]`.

use bytemuck::Pod;
use engine::parallel;

use super::{Body, infallible};

/// Threads may divide a row that is longer than this.
const LONG_ROW: usize = 1 << 12;

/// How an index of shape `[a or 1, m, b or 1]` addresses data of shape `[a, n, b]`.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub data: [usize; 3],
    pub index: [usize; 3],
}

impl Lookup {
    pub fn new(data: &[usize], index: &[usize]) -> Self {
        Self { data: [data[0], data[1], data[2]], index: [index[0], index[1], index[2]] }
    }

    /// The indices for slab `i`: either one for each row, or one for each element.
    #[inline(always)]
    pub fn slab(self, indices: &[i64], i: usize) -> &[i64] {
        let [slabs, rows, width] = self.index;
        &indices[if slabs == 1 { 0 } else { i * rows * width }..][..rows * width]
    }

    /// If the indices select one range of whole rows from every slab, its first row.
    fn range_start(self, indices: &[i64]) -> Option<usize> {
        let ([1, len, 1], first) = (self.index, self.row(*indices.first()?)) else { return None };
        let ascend = || (first as i64..).zip(indices).all(|(row, &index)| row == index);
        (first + len <= self.data[1] && ascend()).then_some(first)
    }

    /// The row of a slab that an index selects.
    #[inline(always)]
    pub fn row(self, index: i64) -> usize {
        index.max(0).min(self.data[1] as i64 - 1) as usize
    }
}

pub fn kernel<T: Pod + Send + Sync>(data: &[usize], index: &[usize]) -> Body {
    let lookup @ Lookup { data: [_, n, b], index: [_, m, _] } = Lookup::new(data, index);
    let unit = if b > LONG_ROW { 1 } else { b };
    infallible(move |io| {
        let (data, indices) = (io.input::<T>(0), io.input::<i64>(1));
        if m * b == 1 && indices.len() > 1 {
            return parallel::for_rows(io.output::<T>(), 1, 2, |first, out| {
                let lines = data[first * n..].chunks_exact(n).zip(&indices[first..]);
                out.iter_mut()
                    .zip(lines)
                    .for_each(|(out, (line, &at))| *out = line[lookup.row(at)]);
            });
        }
        let range = lookup.range_start(indices);
        parallel::for_rows(io.output::<T>(), unit, unit + 1, |first, mut rest| {
            let (mut i, mut start) = (first * unit / (m * b), first * unit % (m * b));
            while !rest.is_empty() {
                let out;
                (out, rest) = rest.split_at_mut(rest.len().min(m * b - start));
                let slab = &data[i * n * b..][..n * b];
                match range {
                    Some(row) => out.copy_from_slice(&slab[row * b + start..][..out.len()]),
                    None => from_slab(lookup, slab, lookup.slab(indices, i), start, out),
                }
                (i, start) = (i + 1, 0);
            }
        });
    })
}

/// Gathers a slab's results from element `start` on.
#[inline(always)]
fn from_slab<T: Copy>(
    lookup: Lookup, slab: &[T], indices: &[i64], start: usize, mut out: &mut [T],
) {
    let Lookup { data: [_, _, b], index: [_, _, width] } = lookup;
    // Threads never divide rows this short.
    match (b, width) {
        (1, _) => return short_rows::<T, 1>(slab, &indices[start..], out),
        (2, 1) => return short_rows::<T, 2>(slab, &indices[start / 2..], out),
        (3, 1) => return short_rows::<T, 3>(slab, &indices[start / 3..], out),
        (4, 1) => return short_rows::<T, 4>(slab, &indices[start / 4..], out),
        _ => {}
    }
    let (mut j, mut column) = (start / b, start % b);
    while !out.is_empty() {
        let row;
        (row, out) = out.split_at_mut(out.len().min(b - column));
        if width == 1 {
            row.copy_from_slice(&slab[lookup.row(indices[j]) * b + column..][..row.len()]);
        } else {
            for (k, (out, &index)) in (column..).zip(row.iter_mut().zip(&indices[j * b + column..]))
            {
                *out = slab[lookup.row(index) * b + k];
            }
        }
        (j, column) = (j + 1, 0);
    }
}

/// Gathers rows of `N` elements, such as pixels, for which a call to copy each would take longer.
#[inline(always)]
fn short_rows<T: Copy, const N: usize>(slab: &[T], indices: &[i64], out: &mut [T]) {
    let (rows, out) = (slab.as_chunks::<N>().0, out.as_chunks_mut::<N>().0);
    // Clamping to the slice's own length lets the compiler drop its check of bounds.
    let Some(last) = rows.len().checked_sub(1) else { return };
    out.iter_mut().zip(indices).for_each(|(out, &at)| *out = rows[(at.max(0) as usize).min(last)]);
}
