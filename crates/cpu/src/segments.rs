//! Weighted sums of rows: a CSR matrix, or its transpose, times a dense one.

use std::fmt;
use std::ops::Range;

use base::Type;
use base::simd::{prefetch, vectorized};
use engine::parallel;
use ir::{Lowered, Prim, Val};
use ndarray::Axis;

use super::real::Wide;
use super::tiles::{self, NARROWEST};
use super::{Body, infallible};

/// How many terms ahead a row is asked for. Rows lie anywhere, so the processor cannot foresee them.
const AHEAD: usize = 12;
/// The most partial results of a transposed product, and the fewest terms for each of their rows.
const MOST_PARTS: usize = 16;
const TERMS_PER_ROW: usize = 16;

/// The operands of [`Prim::SumSegments`] after the table.
#[derive(Clone, Copy)]
struct Terms<'a, T> {
    weights: &'a [T],
    rows: &'a [i64],
    offsets: &'a [i64],
}

impl<'a, T: Wide> Terms<'a, T> {
    fn of(io: &super::Io<'a>) -> Self {
        Self { weights: io.input(1), rows: io.input(2), offsets: io.input(3) }
    }

    #[inline(always)]
    fn segment(self, segment: usize) -> Range<usize> {
        let offset = |at: usize| self.offsets[at].max(0).min(self.rows.len() as i64) as usize;
        offset(segment)..offset(segment + 1).max(offset(segment))
    }

    /// Calls `visit(row, weight)` for each term in the range, and asks for the rows of later terms
    /// from `table`, where rows start `width` apart.
    #[inline(always)]
    fn for_each(
        self, terms: Range<usize>, table: *const T, width: usize, mut visit: impl FnMut(usize, T),
    ) {
        let later = self
            .rows
            .get(terms.start + AHEAD..terms.end + AHEAD)
            .unwrap_or(&self.rows[terms.clone()]);
        for ((&row, &weight), &later) in
            self.rows[terms.clone()].iter().zip(&self.weights[terms]).zip(later)
        {
            prefetch(table.wrapping_add((later as usize).wrapping_mul(width)));
            visit(row as usize, weight);
        }
    }
}

pub fn sum<T: Wide>(table: &[usize], terms: usize, segments: usize) -> Body {
    let (size, width) = (table[0], table[1]);
    infallible(move |io| {
        let (table, all) = (io.input::<T>(0), Terms::of(&io));
        let threads = parallel::threads_for((terms + segments).saturating_mul(width + 4));
        let sizes = [
            1,
            tiles::piece(segments, if threads == 1 { 1 } else { 4 * threads }, 1),
            tiles::piece(width, threads.div_ceil(segments), NARROWEST),
        ];
        tiles::for_each(threads, io.output::<T>(), [1, segments, width], sizes, |tile| {
            let ([_, first, column], mut sums) = (tile.origin, tile.view.remove_axis(Axis(0)));
            vectorized(
                #[inline(always)]
                move || {
                    for (segment, sums) in (first..).zip(sums.outer_iter_mut()) {
                        let (table, sums) = (&table[column..], tiles::elements(sums));
                        let terms = all.segment(segment);
                        in_steps(Sum { table, size, width, sums, all, terms });
                    }
                },
            );
        });
    })
}

/// One segment's work on the columns that are still to do.
trait Columns {
    /// Does `N` columns at a time, in registers, for as long as that many are left.
    fn take<const N: usize>(&mut self);
}

#[inline(always)]
fn in_steps(mut columns: impl Columns) {
    columns.take::<64>();
    columns.take::<16>();
    columns.take::<8>();
    columns.take::<4>();
    columns.take::<3>();
    columns.take::<1>();
}

struct Sum<'a, T> {
    table: &'a [T],
    size: usize,
    width: usize,
    sums: &'a mut [T],
    all: Terms<'a, T>,
    terms: Range<usize>,
}

impl<T: Wide> Columns for Sum<'_, T> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) {
        while self.sums.len() >= N {
            let (Self { table, size, width, .. }, mut totals) = (&*self, [T::ZERO; N]);
            self.all.for_each(
                self.terms.clone(),
                table.as_ptr(),
                *width,
                #[inline(always)]
                |row, weight| {
                    if row < *size {
                        let values = &table[row * width..][..N];
                        for lane in 0..N {
                            totals[lane] = totals[lane].plus(values[lane].times(weight));
                        }
                    }
                },
            );
            self.sums.split_off_mut(..N).unwrap_or_default().copy_from_slice(&totals);
            self.table = &self.table[N..];
        }
    }
}

/// The operation behind [`spread_segments`]. Its result is `[parts, size, width]`, with the sums of
/// an equal share of the terms in each part.
#[derive(PartialEq, Eq, Hash)]
pub struct Spread;

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("spread_segments")
    }
}

/// Traces the transpose of [`Val::sum_segments`], which only the CPU has a kernel for: each segment
/// adds its row of the matrix `values`, times each term's weight, to that term's row among `size`.
/// The order of the additions depends on the shapes alone.
pub fn spread_segments(values: Val, weights: Val, rows: Val, offsets: Val, size: usize) -> Val {
    let (dtype, width) = (values.dtype(), values.dim(1));
    let parts = (rows.count() / size.max(1) / TERMS_PER_ROW).clamp(1, MOST_PARTS);
    let ty = Type::new(dtype.widened(), &[parts, size, width]);
    let inputs = [values.cast(ty.dtype), weights.cast(ty.dtype), rows, offsets];
    let sums = Val::emit(Prim::Lowered(Lowered::new(Spread)), &inputs, ty).sum(&[0]);
    sums.cast(dtype).reshape(&[size, width])
}

pub fn spread<T: Wide>(shape: &[usize], terms: usize) -> Body {
    let shape @ [parts, size, width] = [shape[0], shape[1], shape[2]];
    infallible(move |io| {
        let (values, all) = (io.input::<T>(0), Terms::<T>::of(&io));
        let threads = parallel::threads_for(terms.saturating_mul(width + 4));
        let sizes = [1, tiles::piece(size, threads / parts, 1), width];
        tiles::for_each(threads, io.output::<T>(), shape, sizes, |tile| {
            let [part, first, _] = tile.origin;
            let (len, share) = (tile.view.dim().1, parallel::part(part, parts, terms));
            let sums = tile.view.into_slice().expect("a band has whole rows");
            sums.fill(T::ZERO);
            let started = all.offsets.partition_point(|&offset| offset <= share.start as i64);
            let segments = values.chunks_exact(width).enumerate().skip(started.saturating_sub(1));
            vectorized(
                #[inline(always)]
                move || {
                    for (segment, values) in segments {
                        let Range { start, end } = all.segment(segment);
                        if start >= share.end {
                            break;
                        }
                        let terms = start.max(share.start)..end.clamp(share.start, share.end);
                        in_steps(Spreading {
                            values,
                            band: first..first + len,
                            width,
                            sums,
                            all,
                            terms,
                        });
                    }
                },
            );
        });
    })
}

struct Spreading<'a, T> {
    values: &'a [T],
    /// The rows that `sums` holds.
    band: Range<usize>,
    width: usize,
    sums: &'a mut [T],
    all: Terms<'a, T>,
    terms: Range<usize>,
}

impl<T: Wide> Columns for Spreading<'_, T> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) {
        while let Some((&values, rest)) = self.values.split_first_chunk::<N>() {
            let (first, len, width) = (self.band.start, self.band.len(), self.width);
            let sums = &mut self.sums[width - self.values.len()..];
            self.all.for_each(
                self.terms.clone(),
                sums.as_ptr().wrapping_sub(first * width),
                width,
                #[inline(always)]
                move |row, weight| {
                    if row.wrapping_sub(first) < len {
                        let (sums, mut totals) = (&mut sums[(row - first) * width..][..N], values);
                        for lane in 0..N {
                            totals[lane] = sums[lane].plus(values[lane].times(weight));
                        }
                        sums.copy_from_slice(&totals);
                    }
                },
            );
            self.values = rest;
        }
    }
}
