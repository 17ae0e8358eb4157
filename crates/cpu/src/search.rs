//! The position of the first maximum or minimum along the middle axis of `[a, n, b]`. NaN counts as
//! the extreme.

use std::hint::select_unpredictable;
use std::ops::Range;

use base::simd::vectorized;
use engine::{heap, parallel};
use ir::Reduction;

use super::keys::{Key, Keyed};
use super::{Body, body};

/// The longest axis. Positions are 32 bits wide, so that they take the same lanes as float32.
pub const LONGEST: usize = u32::MAX as usize;
/// How many elements of a row, or how many columns, are searched at a time.
const CHUNK: usize = 512;
/// Fewer elements than this are not worth vector instructions.
const FEW: usize = 16;

#[derive(Clone, Copy)]
struct Search<'a, T: Keyed> {
    input: &'a [T],
    n: usize,
    b: usize,
    mask: T::Key,
}

pub fn kernel<T: Keyed>(shape: &[usize], kind: Reduction) -> Body {
    let (n, b) = (shape[1], shape[2]);
    body(move |io| {
        let mask = T::Key::mask(kind == Reduction::Min);
        let (search, output) = (Search { input: io.input::<T>(0), n, b, mask }, io.output::<i64>());
        let (threads, unit) = (parallel::threads_for(search.input.len()), b.min(CHUNK));
        if output.len().div_ceil(unit) >= 2 * threads - 1 {
            parallel::for_rows(output, unit, unit * n, |first, out| {
                search.find(0..n, first * unit, out)
            });
            return Ok(());
        }
        // There are too few results to share out, so each thread searches a part of the axis.
        let (parts, len) = (threads.min(n), output.len());
        let mut found = heap::zeros::<i64>(parts * len)?;
        parallel::in_shares(parts, found.chunks_mut(len).enumerate(), |(index, out)| {
            search.find(parallel::part(index, parts, n), 0, out);
        });
        for (result, out) in output.iter_mut().enumerate() {
            let line = &search.input[result / b * n * b + result % b..];
            let last_first = found[result..].iter().step_by(len).rev();
            *out = *last_first.max_by_key(|&&at| search.key(line[at as usize * b])).unwrap_or(&0);
        }
        Ok(())
    })
}

impl<T: Keyed> Search<'_, T> {
    /// The key that is greatest for the element sought.
    #[inline(always)]
    fn key(self, x: T) -> T::Key {
        (x.key() ^ self.mask) | x.nan_mask()
    }

    /// Fills the results from number `first` on, searching only a range of the axis.
    fn find(self, range: Range<usize>, mut first: usize, mut output: &mut [i64]) {
        let Self { input, n, b, .. } = self;
        vectorized(
            #[inline(always)]
            || {
                if b == 1 {
                    for (row, out) in input[first * n..].chunks_exact(n).zip(output) {
                        *out = (range.start + self.in_row(&row[range.clone()])) as i64;
                    }
                    return;
                }
                let (mut best, mut places) = ([T::Key::LEAST; CHUNK], [0; CHUNK]);
                while !output.is_empty() {
                    let (slab, column) = (first / b, first % b);
                    let len = (b - column).min(CHUNK).min(output.len());
                    let (best, places) = (&mut best[..len], &mut places[..len]);
                    best.fill(T::Key::LEAST);
                    places.fill(range.start as u32);
                    for row in range.clone() {
                        let values = &input[(slab * n + row) * b + column..][..len];
                        for i in 0..len {
                            let key = self.key(values[i]);
                            // Rows ascend, and a maximum is cheaper than a masked store.
                            places[i] = places[i].max(if key > best[i] { row as u32 } else { 0 });
                            best[i] = best[i].max(key);
                        }
                    }
                    let out = output.split_off_mut(..len).unwrap_or_default();
                    out.iter_mut().zip(places).for_each(|(out, place)| *out = i64::from(*place));
                    first += len;
                }
            },
        );
    }

    /// Finds the first chunk that holds the extreme, and then looks for it in that chunk alone.
    #[inline(always)]
    fn in_row(self, row: &[T]) -> usize {
        let (mut best, mut place) = (T::Key::LEAST, 0);
        if row.len() < FEW {
            for (at, &x) in row.iter().enumerate() {
                let key = self.key(x);
                (best, place) = (best.max(key), select_unpredictable(key > best, at, place));
            }
            return place;
        }
        for (index, chunk) in row.chunks(CHUNK).enumerate() {
            let mut greatest = T::Key::LEAST;
            for &x in chunk {
                greatest = greatest.max(self.key(x));
            }
            if greatest > best {
                (best, place) = (greatest, index * CHUNK);
            }
        }
        let mut offset = u32::MAX;
        for (at, &x) in row[place..row.len().min(place + CHUNK)].iter().enumerate() {
            offset = offset.min(if self.key(x) == best { at as u32 } else { u32::MAX });
        }
        place + offset as usize
    }
}
