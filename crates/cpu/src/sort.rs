//! The positions of each row's first `k` elements in sorted order, in time `n + k log k`.

use engine::parallel;

use super::real::Wide;
use super::{Body, allocating};

pub trait Keyed: Wide {
    /// An integer that sorts as the element does, with both zeros equal and NaN the largest.
    fn key(self) -> i64;
}

impl Keyed for i64 {
    fn key(self) -> i64 {
        self
    }
}

impl Keyed for f64 {
    fn key(self) -> i64 {
        let size = self.abs().to_bits() as i64;
        if self.is_nan() {
            i64::MAX
        } else if self < 0.0 {
            -size
        } else {
            size
        }
    }
}

impl Keyed for f32 {
    fn key(self) -> i64 {
        f64::from(self).key()
    }
}

/// A key in the high 64 bits and a position in the low ones. No two are equal, so any sort is
/// stable.
type Entry = i128;

pub fn kernel<T: Keyed>(n: usize, k: usize, descending: bool) -> Body {
    let room = (2 * k).max(64).min(n + 1);
    allocating::<Entry>(room, move |io| {
        let input = io.input::<T>(0);
        parallel::for_rows(io.output::<i64>(), k, 4 * n + 32 * k, |first, rows| {
            let mut kept = Vec::with_capacity(room);
            for (row, out) in input[first * n..].chunks_exact(n).zip(rows.chunks_exact_mut(k)) {
                let keys = row.iter().map(|x| if descending { !x.key() } else { x.key() });
                let entries =
                    keys.zip(0..).map(|(key, position)| Entry::from(key) << 64 | position);
                keep_smallest(entries, k, room, &mut kept);
                out.iter_mut().zip(&kept).for_each(|(out, &entry)| *out = entry as i64);
            }
        });
    })
}

/// Leaves the `k` smallest entries in `kept`, in order, never holding more than `room`.
fn keep_smallest(
    entries: impl Iterator<Item = Entry>, k: usize, room: usize, kept: &mut Vec<Entry>,
) {
    let cut = |kept: &mut Vec<Entry>| {
        let last = *kept.select_nth_unstable(k - 1).1;
        kept.truncate(k);
        last
    };
    kept.clear();
    let mut bound = Entry::MAX;
    for entry in entries {
        if entry < bound {
            kept.push(entry);
            if kept.len() == room {
                bound = cut(kept);
            }
        }
    }
    cut(kept);
    kept.sort_unstable();
}
