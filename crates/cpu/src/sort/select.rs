//! Finding the few smallest of many elements, mostly with vector comparisons.

use base::simd::{keep_iterations_apart, vectorized};

use super::entry::{Entry, Format};
use crate::keys::{Key, Keyed};

/// How many elements are compared with the bound at once.
const CHUNK: usize = 32;
/// The number of groups is a multiple of this.
const GROUPS: usize = 16;

/// The memory that one thread selects in.
pub struct Selector<T: Keyed, E> {
    k: usize,
    minima: Vec<T::Key>,
    kept: Vec<E>,
}

impl<T: Keyed, E: Entry> Selector<T, E> {
    /// Selecting pays for rows of at least this length. It also bounds the entries held.
    pub fn shortest(k: usize) -> usize {
        4 * Self::groups(k)
    }

    fn groups(k: usize) -> usize {
        (2 * k).next_multiple_of(GROUPS)
    }

    pub fn new(k: usize) -> Self {
        let groups = Self::groups(k);
        Self {
            k,
            minima: vec![T::Key::GREATEST; groups],
            kept: Vec::with_capacity(2 * groups + CHUNK),
        }
    }

    /// The `k` smallest entries of at least `k` elements, whose positions count from `first`.
    pub fn smallest(&mut self, format: Format<T>, elements: &[T], first: usize) -> &mut [E] {
        vectorized(
            #[inline(always)]
            || {
                let mut bound = self.bound(format, elements);
                // After a cut, a later element that equals the bound has lost to an earlier one.
                let mut admits_ties = true;
                self.kept.clear();
                let (chunks, rest) = elements.as_chunks::<CHUNK>();
                for (index, chunk) in chunks.iter().enumerate() {
                    let mut least = T::Key::GREATEST;
                    for &x in chunk {
                        least = least.min(format.key(x));
                    }
                    if least > bound {
                        continue;
                    }
                    let mut admitted = 0u32;
                    for (lane, &x) in chunk.iter().enumerate() {
                        let key = format.key(x);
                        admitted |= u32::from((key < bound) | (key == bound) & admits_ties) << lane;
                    }
                    while admitted != 0 {
                        let lane = admitted.trailing_zeros() as usize;
                        self.kept.push(format.entry(chunk[lane], first + index * CHUNK + lane));
                        admitted &= admitted - 1;
                    }
                    if self.kept.len() > 2 * self.minima.len() {
                        let last = cut(&mut self.kept, self.k).low(format.position_bits);
                        (bound, admits_ties) = (format.key(elements[last - first]), false);
                    }
                }
                let rest = (first + chunks.len() * CHUNK..).zip(rest);
                let admitted = rest.filter(|&(_, &x)| format.key(x) <= bound);
                self.kept.extend(admitted.map(|(at, &x)| format.entry::<E>(x, at)));
            },
        );
        cut(&mut self.kept, self.k);
        &mut self.kept
    }

    /// A key that at least `k` elements do not exceed, and seldom many more: the elements are dealt
    /// into groups, and it is the `k`-th smallest of the groups' minima.
    #[inline(always)]
    fn bound(&mut self, format: Format<T>, elements: &[T]) -> T::Key {
        self.minima.fill(T::Key::GREATEST);
        for round in elements.chunks_exact(self.minima.len()) {
            let groups = self.minima.as_chunks_mut::<GROUPS>().0.iter_mut();
            for (minima, chunk) in groups.zip(round.as_chunks::<GROUPS>().0) {
                keep_iterations_apart();
                let (mut least, chunk) = (*minima, *chunk);
                for lane in 0..GROUPS {
                    least[lane] = least[lane].min(format.key(chunk[lane]));
                }
                *minima = least;
            }
        }
        *self.minima.select_nth_unstable(self.k - 1).1
    }
}

/// Keeps the `k` smallest entries, and returns the largest of them.
pub fn cut<E: Entry>(entries: &mut Vec<E>, k: usize) -> E {
    let last = *entries.select_nth_unstable(k - 1).1;
    entries.truncate(k);
    last
}
