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
/// With this many more bits in a key than in a position, few keys of a row are equal.
const SPARE_BITS: u32 = 3;
/// The cost of sorting an element, in simple operations.
const WORK: usize = 16;

pub fn kernel<T: Keyed>(n: usize, k: usize, descending: bool) -> Body {
    body(move |io| {
        let (input, output) = (io.input::<T>(0), io.output::<i64>());
        let mut format = Format::new(n, descending);
        let selects = n >= Selector::<T, u64>::shortest(k);
        if format.bits() > u64::BITS && !selects {
            format = format.fitted(input);
        }
        let rows = Rows { format, input, n, k };
        if n >= LONG && !selects {
            rows.sort_by_digits(output)
        } else if format.bits() > u64::BITS {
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
            self.sort_by_comparing::<E>(output)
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

    /// Shares the rows among threads, and calls `sort(row, room, out)` with room for `len` entries.
    fn for_each<E: Entry>(
        self, output: &mut [i64], threads: usize, len: usize,
        sort: impl Fn(&[T], &mut [E], &mut [i64]) + Sync,
    ) -> Result<()> {
        let scratch = (0..threads).map(|_| Scratch::new(len * size_of::<E>()));
        let piece = self.count().div_ceil(4 * threads);
        let pieces = (0..).step_by(piece).zip(output.chunks_mut(piece * self.k));
        let scratch = scratch.collect::<Result<_>>()?;
        parallel::in_shares_with(scratch, pieces, |scratch, (first, output)| {
            for (row, out) in self.paired(first, output) {
                sort(row, &mut scratch.as_slice::<E>()[..len], out);
            }
        });
        Ok(())
    }

    fn threads_across(self) -> usize {
        parallel::threads_for(WORK * self.input.len()).min(self.count())
    }

    fn sort_by_comparing<E: Entry>(self, output: &mut [i64]) -> Result<()> {
        let Self { format, n, k, .. } = self;
        self.for_each(output, self.threads_across(), n, |row, entries: &mut [E], out| {
            vectorized(
                #[inline(always)]
                || format.pack(row, 0, entries),
            );
            if k <= n / 2 {
                entries.select_nth_unstable(k).0.sort_unstable();
            } else {
                entries.sort_unstable();
            }
            vectorized(
                #[inline(always)]
                || format.unpack(entries, out),
            );
        })
    }

    /// Sorts by as many of the keys' leading digits as usually tell them apart, and then breaks ties.
    fn sort_by_digits(self, output: &mut [i64]) -> Result<()> {
        let (n, Format { key_bits, position_bits, .. }) = (self.n, self.format);
        // Most floats of a row have one of a few exponents, so those bits tell little.
        let wanted = position_bits + SPARE_BITS + key_bits.saturating_sub(T::BITS_BELOW_EXPONENT);
        let format =
            self.format.leading(radix::in_whole_passes(wanted).min(u64::BITS - position_bits));
        let (across, within) = match parallel::threads_for(n) {
            for_a_row if for_a_row > self.count() => (1, for_a_row),
            _ => (self.threads_across(), 1),
        };
        self.for_each(output, across, 2 * n, |row, room: &mut [u64], out| {
            let (entries, spare) = room.split_at_mut(n);
            in_parts(entries, within, |first, entries| format.pack(&row[first..], first, entries));
            let [sorted, spare] = radix::sort(entries, spare, position_bits..format.bits(), within);
            if format.dropped_bits > 0 {
                break_ties(format, row, sorted, spare, within);
            }
            in_parts(out, within, |first, out| format.unpack(&sorted[first..], out));
        })
    }
}

/// Sorts each run of entries with equal keys by the bits that the format has left out.
fn break_ties<T: Keyed>(
    format: Format<T>, row: &[T], mut entries: &mut [u64], spare: &mut [u64], threads: usize,
) {
    let Format { position_bits, dropped_bits, .. } = format;
    let tie = |a: u64, b: u64| (a ^ b) >> position_bits == 0;
    while let Some(start) = entries.windows(2).position(|pair| tie(pair[0], pair[1])) {
        let len = entries[start..].iter().take_while(|&&entry| tie(entry, entries[start])).count();
        let run;
        (run, entries) = entries[start..].split_at_mut(len);
        for entry in &mut *run {
            let position = entry.low(position_bits);
            *entry = format.trailing_entry(row[position], position);
        }
        if len < LONG || run.is_sorted() {
            run.sort_unstable();
        } else {
            let (bits, spare) = (position_bits..position_bits + dropped_bits, &mut spare[..len]);
            let [sorted, other] = radix::sort(run, spare, bits, threads);
            other.copy_from_slice(sorted);
        }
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
