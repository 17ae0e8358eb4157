//! Running sums along the middle axis of `[a, n, b]`.
//!
//! A long axis is summed in segments, and each segment then gains the total of those before it.
//! Segments have a fixed length, so the result does not depend on the number of threads. The sums
//! of numbers that are not negative never fall, and a zero repeats the sum before it exactly.

use base::Result;
use base::simd::vectorized;
use engine::{heap, parallel};
use ndarray::{ArrayViewMut2, Axis};

use super::real::Wide;
use super::tiles::{self, NARROWEST, Tile};
use super::{Body, body};

const SEGMENT: usize = 1 << 12;

#[derive(Clone, Copy)]
struct Scan {
    shape: [usize; 3],
    reverse: bool,
}

pub fn kernel<T: Wide>(shape: &[usize], reverse: bool) -> Body {
    let shape @ [a, n, b] = [shape[0], shape[1], shape[2]];
    let scan = Scan { shape, reverse };
    body(move |io| {
        let (input, output) = (io.input::<T>(0), io.output::<T>());
        let threads = parallel::threads_for(2 * input.len());
        let pieces = if threads == 1 { 1 } else { 4 * threads };
        let sizes = [
            tiles::piece(a, pieces, 1),
            tiles::piece(n, pieces.div_ceil(a), SEGMENT),
            tiles::piece(b, threads.div_ceil(a * n.div_ceil(SEGMENT)), NARROWEST),
        ];
        tiles::for_each(threads, output, shape, sizes, |tile| scan.within_segments(input, tile));
        if n > SEGMENT {
            let carries = scan.carries(output)?;
            tiles::for_each(threads, output, shape, sizes, |tile| scan.add(&carries, tile));
        }
        Ok(())
    })
}

impl Scan {
    fn within_segments<T: Wide>(self, input: &[T], mut tile: Tile<T>) {
        let [_, n, b] = self.shape;
        if let (1, true, Some(lines)) = (b, n <= SEGMENT, tile.view.as_slice_mut()) {
            let pairs = input[tile.origin[0] * n..].chunks_exact(n).zip(lines.chunks_exact_mut(n));
            return pairs.for_each(|(line, sums)| self.line(line, sums));
        }
        for_each_segment(
            tile,
            #[inline(always)]
            |[slab, row, column], mut sums| {
                let input = &input[(slab * n + row) * b + column..];
                if let (1, Some(sums)) = (b, sums.as_slice_mut()) {
                    return self.line(&input[..sums.len()], sums);
                }
                let (last, mut before) = (sums.nrows() - 1, None::<&[T]>);
                if self.reverse {
                    sums.invert_axis(Axis(0));
                }
                for (step, sums) in sums.outer_iter_mut().enumerate() {
                    let sums = tiles::elements(sums);
                    let row =
                        &input[if self.reverse { last - step } else { step } * b..][..sums.len()];
                    match before {
                        Some(before) => {
                            (0..row.len()).for_each(|i| sums[i] = before[i].plus(row[i]))
                        }
                        None => sums.copy_from_slice(row),
                    }
                    before = Some(sums);
                }
            },
        );
    }

    #[inline(always)]
    fn line<T: Wide>(self, line: &[T], sums: &mut [T]) {
        fn accumulate<'a, T: Wide>(mut pairs: impl Iterator<Item = (&'a T, &'a mut T)>) {
            let Some((&first, sum)) = pairs.next() else { return };
            *sum = first;
            pairs.fold(first, |before, (&x, sum)| {
                *sum = before.plus(x);
                *sum
            });
        }

        let pairs = line.iter().zip(sums);
        if self.reverse { accumulate(pairs.rev()) } else { accumulate(pairs) }
    }

    /// For each slab, segment and column, the total of the segments that are summed before it.
    fn carries<T: Wide>(self, sums: &[T]) -> Result<Vec<T>> {
        let [a, n, b] = self.shape;
        let segments = n.div_ceil(SEGMENT);
        let mut carries = heap::zeros::<T>(a * segments * b)?;
        for (carries, sums) in carries.chunks_mut(segments * b).zip(sums.chunks(n * b)) {
            for step in 1..segments {
                let (from, to, last_row) = match self.reverse {
                    true => (segments - step, segments - step - 1, (segments - step) * SEGMENT),
                    false => (step - 1, step, step * SEGMENT - 1),
                };
                for i in 0..b {
                    carries[to * b + i] = carries[from * b + i].plus(sums[last_row * b + i]);
                }
            }
        }
        Ok(carries)
    }

    fn add<T: Wide>(self, carries: &[T], tile: Tile<T>) {
        let [_, n, b] = self.shape;
        let segments = n.div_ceil(SEGMENT);
        let first = if self.reverse { segments - 1 } else { 0 };
        for_each_segment(
            tile,
            #[inline(always)]
            |[slab, row, column], mut sums| {
                if row / SEGMENT == first {
                    return;
                }
                let carries = &carries[(slab * segments + row / SEGMENT) * b + column..];
                if let (1, carry, Some(sums)) = (b, carries[0], sums.as_slice_mut()) {
                    return sums.iter_mut().for_each(|sum| *sum = carry.plus(*sum));
                }
                for sums in sums.outer_iter_mut() {
                    let pairs = tiles::elements(sums).iter_mut().zip(carries);
                    pairs.for_each(|(sum, carry)| *sum = carry.plus(*sum));
                }
            },
        );
    }
}

/// Calls `visit(origin, rows)` on each segment of each of the tile's slabs.
#[inline(always)]
fn for_each_segment<T>(mut tile: Tile<T>, visit: impl Fn([usize; 3], ArrayViewMut2<T>)) {
    let [first_slab, first_row, column] = tile.origin;
    vectorized(
        #[inline(always)]
        || {
            for (slab, mut rows) in (first_slab..).zip(tile.view.outer_iter_mut()) {
                for (index, rows) in rows.axis_chunks_iter_mut(Axis(0), SEGMENT).enumerate() {
                    visit([slab, first_row + index * SEGMENT, column], rows);
                }
            }
        },
    );
}
