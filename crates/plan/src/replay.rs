//! Replays stretches of kernels that keep running on the same memory. On a GPU, issuing a short
//! kernel takes longer than running it, and even long ones then have gaps between them.

use std::ops::Range;
use std::sync::Arc;

use backend::Kernel;
use base::cache::Cache;

/// The fewest steps that are worth a recording.
const SHORTEST: usize = 6;
/// Recording costs as much as several runs, so it waits until the addresses have come up this often.
const RUNS_BEFORE_RECORDING: usize = 2;
/// The pools hand a loop the same few sets of addresses in turn.
const SETS_OF_ADDRESSES: usize = 8;

#[derive(Clone)]
enum State {
    Counting(usize),
    Recorded(Arc<dyn Kernel>),
    Refused,
}

pub struct Stretch {
    pub steps: Range<usize>,
    states: Cache<Vec<u64>, State>,
}

impl Stretch {
    /// The stretches in one part of a plan's steps.
    pub fn find(part: Range<usize>, is_repeatable: impl Fn(usize) -> bool) -> Vec<Self> {
        let (mut stretches, mut start) = (Vec::new(), part.start);
        for end in part.clone().filter(|&step| !is_repeatable(step)).chain([part.end]) {
            if end - start >= SHORTEST {
                stretches.push(Self { steps: start..end, states: Cache::new(SETS_OF_ADDRESSES) });
            }
            start = end + 1;
        }
        stretches
    }

    /// The kernel that stands for the steps, given everything that their launches depend on.
    pub fn recording(
        &self, key: &[u64], record: impl FnOnce() -> Option<Box<dyn Kernel>>,
    ) -> Option<Arc<dyn Kernel>> {
        let state = match self.states.get(key).unwrap_or(State::Counting(0)) {
            State::Recorded(kernel) => return Some(kernel),
            State::Refused => return None,
            State::Counting(runs) if runs < RUNS_BEFORE_RECORDING => State::Counting(runs + 1),
            State::Counting(_) => record().map_or(State::Refused, |it| State::Recorded(it.into())),
        };
        self.states.insert(key.into(), state.clone());
        if let State::Recorded(kernel) = state { Some(kernel) } else { None }
    }
}
