//! The kernel of [`Composite::Search`](ir::Composite::Search).

use std::hint::select_unpredictable;

use engine::parallel;

use super::real::Wide;
use super::{Body, infallible};

/// How many searches advance together, so that their loads overlap.
const TOGETHER: usize = 64;

/// Each row has `len` elements, and `sought` values.
pub fn kernel<T: Wide>(len: usize, sought: usize) -> Body {
    infallible(move |io| {
        let (rows, values) = (io.input::<T>(0), io.input::<T>(1));
        let steps = (len + 1).ilog2() as usize + 1;
        parallel::for_rows(io.output::<i64>(), 1, 4 * steps, |first, counts| {
            for (first, counts) in (first..).step_by(TOGETHER).zip(counts.chunks_mut(TOGETHER)) {
                let (mut row, mut column, mut starts) =
                    (first / sought, first % sought, [0; TOGETHER]);
                for start in &mut starts[..counts.len()] {
                    *start = row * len;
                    (row, column) =
                        if column + 1 == sought { (row + 1, 0) } else { (row, column + 1) };
                }
                // Each count is one of the `left` numbers from its place on.
                let (mut places, mut left) = (starts, len + 1);
                while left > 1 {
                    let half = left / 2;
                    for (place, value) in places.iter_mut().zip(&values[first..][..counts.len()]) {
                        *place += select_unpredictable(rows[*place + half - 1] <= *value, half, 0);
                    }
                    left -= half;
                }
                (0..counts.len()).for_each(|at| counts[at] = (places[at] - starts[at]) as i64);
            }
        });
    })
}
