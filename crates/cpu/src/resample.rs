//! Linear interpolation of images at given rows and columns.

use base::simd::vectorized;
use engine::{Scratch, heap, parallel};

use super::real::Real;
use super::{Body, body};

/// The two neighbours of a position, and their weights.
#[derive(Clone, Copy)]
struct Taps<T>([usize; 2], [T; 2]);

impl<T: Real + Into<f64>> Taps<T> {
    fn new(position: T, len: usize) -> Self {
        let position: f64 = position.into();
        let (low, share) = ((position as usize).min(len - 1), position - position.floor());
        Self([low, (low + 1).min(len - 1)], [1.0 - share, share].map(T::from_f64))
    }

    #[inline(always)]
    fn mix(self, low: T, high: T) -> T {
        low.times(self.1[0]).plus(high.times(self.1[1]))
    }
}

pub fn kernel<T: Real + Into<f64>>(images: &[usize]) -> Body {
    let (height, width) = (images[1], images[2]);
    body(move |io| {
        let (images, rows, columns) = (io.input::<T>(0), io.input::<T>(1), io.input::<T>(2));
        let mut across = heap::with_capacity(columns.len())?;
        across.extend(columns.iter().map(|&column| Taps::new(column, width)));
        let (output, len) = (io.output::<T>(), columns.len());
        let threads = parallel::threads_for(2 * output.len());
        let scratch = (0..threads).map(|_| Scratch::new(2 * len * size_of::<T>()));
        let piece = (output.len() / len).div_ceil(4 * threads);
        let pieces = (0..).step_by(piece).zip(output.chunks_mut(piece * len));
        let scratch = scratch.collect::<Result<_, _>>()?;
        parallel::in_shares_with(scratch, pieces, |scratch, (first, piece)| {
            // Two source rows, interpolated at the result's columns. The next result row often
            // reuses them.
            let (even, odd) = scratch.as_slice::<T>()[..2 * len].split_at_mut(len);
            let mut lines = [(usize::MAX, even), (usize::MAX, odd)];
            for (row, results) in (first..).zip(piece.chunks_exact_mut(len)) {
                let down = Taps::new(rows[row % rows.len()], height);
                let sources = down.0.map(|y| row / rows.len() * height + y);
                for source in sources {
                    let (held, line) = &mut lines[source % 2];
                    if std::mem::replace(held, source) != source {
                        let from = &images[source * width..][..width];
                        let mixed = across.iter().map(|at| at.mix(from[at.0[0]], from[at.0[1]]));
                        line.iter_mut().zip(mixed).for_each(|(to, value)| *to = value);
                    }
                }
                let [low, high] = sources.map(|source| &*lines[source % 2].1);
                let triples = results.iter_mut().zip(low).zip(high);
                vectorized(
                    #[inline(always)]
                    || triples.for_each(|((to, &low), &high)| *to = down.mix(low, high)),
                );
            }
        });
        Ok(())
    })
}
