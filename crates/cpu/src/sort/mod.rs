//! The positions of each row's first `k` elements in sorted order. Threads divide the rows, or
//! each row if that keeps more of them busy.

mod entry;
mod radix;
mod select;

use base::Result;
use base::simd::vectorized;
use engine::{Scratch, heap, parallel};

use self::entry::{Entry, Format};
use self::select::Selector;
use super::keys::Keyed;
use super::{Body, body, require_room_each};

/// The longest row that is sorted by comparing all pairs, which needs no branch.
const SHORT: usize = 32;
/// The shortest row that repays the buckets of a radix sort.
const LONG: usize = 1 << 12;
/// The cost of sorting an element, in simple operations.
const WORK: usize = 16;

pub fn kernel<T: Keyed>(n: usize, k: usize, descending: bool) -> Body {
    body(move |io| {
        let (input, output) = (io.input::<T>(0), io.output::<i64>());
        let mut format = Format::new(n, descending);
        if format.bits() > u64::BITS && n < Selector::<T, u64>::shortest(k) {
            format = format.fitted(input);
        }
        let rows = Rows { format, input, n, k };
        if format.bits() > u64::BITS {
            rows.order::<u128>(output)
        } else {
            rows.order::<u64>(output)
        }
    })
}

#[derive(Clone, Copy)]
struct Rows<'a, T: Keyed> {
    format: Format<T>,
    input: &'a [T],
    n: usize,
    k: usize,
}

impl<'a, T: Keyed> Rows<'a, T> {
    fn order<E: Entry>(self, output: &mut [i64]) -> Result<()> {
        if self.n <= SHORT {
            self.rank::<E>(output);
            Ok(())
        } else if self.n >= Selector::<T, E>::shortest(self.k) {
            self.select::<E>(output)
        } else {
            self.sort::<E>(output)
        }
    }

    fn count(self) -> usize {
        self.input.len() / self.n
    }

    /// The rows from `first` on, each with its part of `output`.
    #[inline(always)]
    fn paired(
        self, first: usize, output: &mut [i64],
    ) -> impl Iterator<Item = (&'a [T], &mut [i64])> {
        self.input[first * self.n..].chunks_exact(self.n).zip(output.chunks_exact_mut(self.k))
    }

    /// Puts each element after as many others as are smaller than it.
    fn rank<E: Entry>(self, output: &mut [i64]) {
        parallel::for_rows(output, self.k, 4 * self.n, |first, output| {
            vectorized(
                #[inline(always)]
                || {
                    let (mut entries, mut order) = ([E::zeroed(); SHORT], [0; SHORT]);
                    for (row, out) in self.paired(first, output) {
                        self.format.pack(row, 0, &mut entries);
                        for (group, first) in
                            entries.as_chunks::<8>().0.iter().zip((0..row.len()).step_by(8))
                        {
                            let mut ranks = [0usize; 8];
                            for &other in &entries[..row.len()] {
                                (0..8).for_each(|i| ranks[i] += usize::from(other < group[i]));
                            }
                            (first..row.len())
                                .zip(ranks)
                                .for_each(|(at, rank)| order[rank] = at as i64);
                        }
                        out.copy_from_slice(&order[..out.len()]);
                    }
                },
            );
        });
    }

    fn select<E: Entry>(self, output: &mut [i64]) -> Result<()> {
        let Self { format, n, k, .. } = self;
        let shortest = Selector::<T, E>::shortest(k);
        require_room_each::<E>(shortest)?;
        let finish = |entries: &mut [E], out: &mut [i64]| {
            entries.sort_unstable();
            format.unpack(entries, out);
        };
        let parts = parallel::threads_for(n).min(n / shortest);
        if parts <= self.count() {
            parallel::for_rows(output, k, n + 2 * WORK * k, |first, output| {
                let mut selector = Selector::new(k);
                for (row, out) in self.paired(first, output) {
                    finish(selector.smallest(format, row, 0), out);
                }
            });
            return Ok(());
        }
        let mut candidates = heap::zeros::<E>(parts * k)?;
        for (row, out) in self.paired(0, output) {
            candidates.resize(parts * k, E::zeroed());
            parallel::in_shares(parts, candidates.chunks_mut(k).enumerate(), |(index, found)| {
                let (part, mut selector) = (parallel::part(index, parts, n), Selector::new(k));
                found.copy_from_slice(selector.smallest(format, &row[part.clone()], part.start));
            });
            select::cut(&mut candidates, k);
            finish(&mut candidates, out);
        }
        Ok(())
    }

    fn sort<E: Entry>(self, output: &mut [i64]) -> Result<()> {
        let (n, rows) = (self.n, self.count());
        let for_a_row = parallel::threads_for(n);
        let (across, within) = match for_a_row > rows {
            true => (1, for_a_row),
            false => (parallel::threads_for(WORK * n * rows).min(rows), 1),
        };
        // A pass costs about as much as three levels of comparisons, but threads can share it.
        let passes = radix::passes(self.format.key_bits) as usize;
        let by_digits = n >= LONG && 3 * passes <= n.ilog2() as usize * within;
        let len = if by_digits { 2 * n } else { n };
        let scratch = (0..across).map(|_| Scratch::new(len * size_of::<E>()));
        let piece = rows.div_ceil(4 * across);
        let pieces = (0..).step_by(piece).zip(output.chunks_mut(piece * self.k));
        let scratch = scratch.collect::<Result<_>>()?;
        parallel::in_shares_with(scratch, pieces, |scratch, (first, output)| {
            let (entries, spare) = scratch.as_slice::<E>()[..len].split_at_mut(n);
            for (row, out) in self.paired(first, output) {
                self.sort_row(row, entries, spare, out, within);
            }
        });
        Ok(())
    }

    /// Sorts by digits if it has `spare` entries for that, and otherwise by comparisons.
    fn sort_row<E: Entry>(
        self, row: &[T], entries: &mut [E], spare: &mut [E], out: &mut [i64], threads: usize,
    ) {
        let Self { format, n, k, .. } = self;
        in_parts(entries, threads, |first, entries| format.pack(&row[first..], first, entries));
        let sorted = if spare.is_empty() {
            if k <= n / 2 {
                entries.select_nth_unstable(k).0.sort_unstable();
            } else {
                entries.sort_unstable();
            }
            entries
        } else {
            radix::sort(entries, spare, format.position_bits..format.bits(), threads)
        };
        in_parts(out, threads, |first, out| format.unpack(&sorted[first..], out));
    }
}

/// Calls `run(offset, part)` on one part of `data` for each thread.
fn in_parts<D: Send>(data: &mut [D], threads: usize, run: impl Fn(usize, &mut [D]) + Sync) {
    let len = data.len().div_ceil(threads);
    parallel::in_shares(threads, data.chunks_mut(len).enumerate(), |(index, part)| {
        vectorized(
            #[inline(always)]
            || run(index * len, part),
        );
    });
}
