//! What a thread remembers of its earlier series, to decide which are worth deferring and compiling.
//!
//! It counts and never times, so a program takes the same paths, and rounds alike, in every run.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::series::Series;
use super::slots::Slot;

/// A table that grows past this many entries starts again.
const MOST_ENTRIES: usize = 1 << 16;
/// An estimate of the nanoseconds that it takes to compile a call.
const COST_PER_CALL: usize = 40_000;

/// An estimate of the nanoseconds that a plan saves each time, in launches and in memory traffic.
fn gain(series: &Series) -> usize {
    let (per_call, bytes_per_nanosecond) =
        if series.is_on_gpu() { (4000, 1000) } else { (300, 10) };
    series.prefixes.len() * per_call + series.bytes / bytes_per_nanosecond
}

#[derive(Default)]
pub struct History {
    /// How often each series, and each variant of one, has been seen.
    counts: FxHashMap<u64, usize>,
    /// The prefixes of the series that recur, each with whether one of them goes on after it.
    expected: FxHashMap<u64, bool>,
    /// The stamps that weights had at the end of a series.
    weights: FxHashSet<[u64; 2]>,
}

impl History {
    /// Whether the calls so far are the start of a series that recurs.
    pub fn expects(&self, series: &Series) -> bool {
        series.prefixes.last().is_some_and(|prefix| self.expected.contains_key(prefix))
    }

    /// Whether the calls so far are a whole series that recurs, and the start of no other.
    pub fn is_complete(&self, series: &Series) -> bool {
        series.prefixes.last().and_then(|prefix| self.expected.get(prefix)) == Some(&false)
    }

    /// Whether the slot is a weight that an earlier series has read with the same contents.
    pub fn is_unchanged_weight(&self, series: &Series, slot: &Slot) -> bool {
        series.slots.weight_stamp(slot).is_some_and(|stamp| self.weights.contains(&stamp))
    }

    /// Takes note of a series that has ended.
    pub fn learn(&mut self, series: &Series) {
        let [earlier @ .., last] = &series.prefixes[..] else { return };
        if self.weights.len() > MOST_ENTRIES {
            self.weights.clear();
        }
        self.weights.extend(series.slots.all.iter().filter_map(|it| series.slots.weight_stamp(it)));
        let may_gain = !earlier.is_empty() || series.slots.all.iter().any(|slot| slot.is_weight);
        if may_gain && !self.expects(series) && self.has_recurred(series, last, 0) {
            if self.expected.len() > MOST_ENTRIES {
                self.expected.clear();
            }
            self.expected.extend(earlier.iter().map(|&prefix| (prefix, true)));
            self.expected.insert(*last, false);
        }
    }

    /// Counts a sighting of `what`. Returns whether those so far, less `spare`, would have paid half
    /// the cost of compiling the series: one half earns its deferral, and the other its plan. The count
    /// then starts again, in case the plan is evicted.
    pub fn has_recurred(&mut self, series: &Series, what: impl Hash, spare: usize) -> bool {
        if self.counts.len() > MOST_ENTRIES {
            self.counts.clear();
        }
        let (key, calls) = (FxBuildHasher.hash_one(what), series.prefixes.len());
        let needed = (calls * COST_PER_CALL / 2).div_ceil(gain(series));
        let count = self.counts.entry(key).or_default();
        *count += 1;
        *count >= needed + spare && self.counts.remove(&key).is_some()
    }
}
