//! Weighted sums of rows: a CSR matrix times a dense one.

use base::simd::vectorized;
use engine::parallel;

use super::real::Wide;
use super::{Body, infallible};

pub fn sum<T: Wide>(table: &[usize], terms: usize, segments: usize) -> Body {
    let (size, width) = (table[0], table[1]);
    infallible(move |io| {
        let (table, weights) = (io.input::<T>(0), io.input::<T>(1));
        let (rows, offsets) = (io.input::<i64>(2), io.input::<i64>(3));
        let offset = |segment: usize| offsets[segment].clamp(0, terms as i64) as usize;
        let work = (terms / segments + 1) * (width + 4);
        parallel::for_rows(io.output::<T>(), width, work, |first, sums| {
            vectorized(
                #[inline(always)]
                || {
                    for (segment, sum) in (first..).zip(sums.chunks_exact_mut(width)) {
                        sum.fill(T::ZERO);
                        for term in offset(segment)..offset(segment + 1) {
                            let (row, weight) = (rows[term] as usize, weights[term]);
                            if row < size {
                                let pairs = sum.iter_mut().zip(&table[row * width..]);
                                pairs.for_each(|(total, &x)| *total = total.plus(x.times(weight)));
                            }
                        }
                    }
                },
            );
        });
    })
}
