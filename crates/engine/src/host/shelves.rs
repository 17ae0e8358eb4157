//! Decides how long a freed block of host memory is kept.
//!
//! A fresh block costs page faults, so a loop should get its old blocks again; but one large
//! request must not leave a server large for good. So for each size we learn how long its blocks
//! wait until they are needed again, and keep a block for about twice that. A block whose size has
//! never been needed again is not kept at all.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

/// Page faults cost little beside a wait this long, so no block is kept for longer.
const LONGEST: Duration = Duration::from_secs(10);
/// The margin added to the time for which a block is kept, since a loop's iterations vary.
const SLACK: Wait = Wait { allocations: 16, time: Duration::from_millis(250) };

/// A point in time on two clocks: the count of allocations, which advances in a busy program, and
/// real time, which also advances in an idle one.
#[derive(Clone, Copy)]
pub struct Moment {
    pub allocations: u64,
    pub time: Instant,
}

#[derive(Clone, Copy, Default)]
struct Wait {
    allocations: u64,
    time: Duration,
}

impl Moment {
    fn since(self, earlier: Self) -> Wait {
        let allocations = self.allocations.saturating_sub(earlier.allocations);
        Wait { allocations, time: self.time.saturating_duration_since(earlier.time) }
    }
}

/// The blocks of one size. Both lists are in the order in which their blocks were freed.
struct Shelf<B> {
    idle: VecDeque<(B, Moment)>,
    /// For each block that has gone back to the system, when it was freed.
    returned: VecDeque<Moment>,
    /// The longest that a block has waited, or would have had it been kept.
    longest_wait: Option<Wait>,
}

impl<B> Shelf<B> {
    fn has_expired(&self, freed: Moment, now: Moment) -> bool {
        let waited = now.since(freed);
        self.longest_wait.is_none_or(|longest| {
            waited.allocations > 2 * longest.allocations + SLACK.allocations
                || waited.time > LONGEST.min(2 * longest.time + SLACK.time)
        })
    }

    fn give_up_oldest(&mut self) -> Option<B> {
        let (block, freed) = self.idle.pop_front()?;
        self.returned.push_back(freed);
        Some(block)
    }
}

/// The idle blocks, by size. Methods other than `take` return the blocks to give back to the
/// system.
pub struct Shelves<B> {
    by_size: BTreeMap<usize, Shelf<B>>,
    idle_bytes: usize,
    live_bytes: usize,
    peak_live_bytes: usize,
}

impl<B> Shelves<B> {
    pub const fn new() -> Self {
        Self { by_size: BTreeMap::new(), idle_bytes: 0, live_bytes: 0, peak_live_bytes: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.idle_bytes == 0
    }

    /// Takes the most recently freed block of this size, so that any surplus blocks can expire.
    pub fn take(&mut self, size: usize, now: Moment) -> Option<B> {
        let shelf = self.by_size.get_mut(&size)?;
        let (block, freed) = shelf.idle.pop_back().unzip();
        let waited = freed.or_else(|| shelf.returned.pop_back()).map(|freed| now.since(freed));
        if let Some(waited) = waited.filter(|waited| waited.time <= LONGEST) {
            let longest = shelf.longest_wait.get_or_insert_default();
            longest.allocations = longest.allocations.max(waited.allocations);
            longest.time = longest.time.max(waited.time);
        }
        block.inspect(|_| {
            self.idle_bytes -= size;
            self.count_live(size);
        })
    }

    /// Counts a block that was just allocated. Live and idle blocks together stay within 1.25 times
    /// the peak in use, or 1.5 times if this size recurs.
    pub fn add(&mut self, size: usize) -> Vec<B> {
        self.count_live(size);
        let recurs = self.by_size.get(&size).is_some_and(|shelf| shelf.longest_wait.is_some());
        let surplus = self.peak_live_bytes / if recurs { 2 } else { 4 };
        self.shrink_to(self.peak_live_bytes + surplus - self.live_bytes)
    }

    fn count_live(&mut self, size: usize) {
        self.live_bytes += size;
        self.peak_live_bytes = self.peak_live_bytes.max(self.live_bytes);
    }

    pub fn put(&mut self, block: B, size: usize, now: Moment) -> Option<B> {
        let empty = || Shelf { idle: [].into(), returned: [].into(), longest_wait: None };
        let shelf = self.by_size.entry(size).or_insert_with(empty);
        self.live_bytes -= size;
        if shelf.has_expired(now, now) {
            shelf.returned.push_back(now);
            return Some(block);
        }
        self.idle_bytes += size;
        shelf.idle.push_back((block, now));
        None
    }

    /// Gives up the blocks that have waited too long, and forgets the sizes that are out of use.
    pub fn expire(&mut self, now: Moment) -> Vec<B> {
        let mut expired = Vec::new();
        self.by_size.retain(|size, shelf| {
            while shelf.idle.front().is_some_and(|&(_, freed)| shelf.has_expired(freed, now)) {
                expired.extend(shelf.give_up_oldest());
                self.idle_bytes -= size;
            }
            let stale = shelf.returned.partition_point(|&freed| now.since(freed).time > LONGEST);
            shelf.returned.drain(..stale);
            stale == 0 || !shelf.idle.is_empty() || !shelf.returned.is_empty()
        });
        expired
    }

    /// Gives up every idle block.
    pub fn drain(&mut self) -> Vec<B> {
        self.peak_live_bytes = self.live_bytes;
        self.shrink_to(0)
    }

    fn shrink_to(&mut self, idle_bytes: usize) -> Vec<B> {
        let mut surplus = Vec::new();
        for (size, shelf) in self.by_size.iter_mut().rev() {
            while self.idle_bytes > idle_bytes
                && let Some(block) = shelf.give_up_oldest()
            {
                self.idle_bytes -= size;
                surplus.push(block);
            }
        }
        surplus
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A program whose every allocation takes a millisecond.
    struct Program {
        shelves: Shelves<()>,
        now: Moment,
        fresh_blocks: usize,
    }

    impl Program {
        fn new() -> Self {
            let now = Moment { allocations: 0, time: Instant::now() };
            Self { shelves: Shelves::new(), now, fresh_blocks: 0 }
        }

        fn pass(&mut self, allocations: u64, milliseconds: u64) {
            self.now.allocations += allocations;
            self.now.time += Duration::from_millis(milliseconds);
            self.shelves.expire(self.now);
        }

        /// Holds all of the sizes at once, and then frees them.
        fn request(&mut self, sizes: &[usize]) {
            for &size in sizes {
                self.pass(1, 1);
                if self.shelves.take(size, self.now).is_none() {
                    self.fresh_blocks += 1;
                    self.shelves.add(size);
                }
            }
            sizes.iter().for_each(|&size| _ = self.shelves.put((), size, self.now));
        }
    }

    #[test]
    fn a_steady_loop_soon_needs_no_fresh_block() {
        let mut program = Program::new();
        let fresh = [(); 5].map(|()| {
            program.request(&[100, 100, 7, 100]);
            program.request(&[7, 7]);
            program.pass(5000, 3000);
            std::mem::take(&mut program.fresh_blocks)
        });
        assert_eq!(fresh[2..], [0; 3]);
    }

    #[test]
    fn a_burst_is_given_back_by_a_busy_program_and_by_an_idle_one() {
        for (allocations, milliseconds) in [(40, 0), (0, 300)] {
            let mut program = Program::new();
            (0..3).for_each(|_| program.request(&[100, 100]));
            assert_eq!(program.shelves.idle_bytes, 200);
            program.pass(allocations, milliseconds);
            assert!(program.shelves.is_empty());
        }
    }

    #[test]
    fn a_size_that_is_seldom_needed_is_never_kept() {
        let mut program = Program::new();
        for _ in 0..3 {
            program.request(&[100]);
            assert!(program.shelves.is_empty());
            program.pass(0, 11_000);
        }
    }

    #[test]
    fn ever_changing_sizes_do_not_pile_up() {
        let mut program = Program::new();
        for size in (100..200).cycle().take(500) {
            program.request(&[size]);
            assert!(program.shelves.idle_bytes <= 300);
        }
    }
}
