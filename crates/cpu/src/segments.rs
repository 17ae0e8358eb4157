//! Weighted sums of rows: a CSR matrix times a dense one.

use base::simd::vectorized;
use engine::parallel;
use ndarray::Axis;

use super::real::{Wide, combine_rows};
use super::tiles::{self, NARROWEST};
use super::{Body, infallible};

pub fn sum<T: Wide>(table: &[usize], terms: usize, segments: usize) -> Body {
    let (size, width) = (table[0], table[1]);
    infallible(move |io| {
        let (table, weights) = (io.input::<T>(0), io.input::<T>(1));
        let (rows, offsets) = (io.input::<i64>(2), io.input::<i64>(3));
        let offset = move |segment: usize| offsets[segment].clamp(0, terms as i64) as usize;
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
                    for (segment, sum) in (first..).zip(sums.outer_iter_mut()) {
                        let sum = tiles::elements(sum);
                        sum.fill(T::ZERO);
                        for term in offset(segment)..offset(segment + 1) {
                            let (row, weight) = (rows[term] as usize, weights[term]);
                            if row < size {
                                let values = &table[row * width + column..];
                                combine_rows(sum, values, |total, x| total.plus(x.times(weight)));
                            }
                        }
                    }
                },
            );
        });
    })
}
