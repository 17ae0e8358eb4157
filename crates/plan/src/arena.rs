//! Packs a plan's scratch buffers into one block, reusing space once a buffer's last step has run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use backend::{Home, Schedule};
use base::{Error, Result};

/// The alignment of each buffer, in bytes. It suits the widest vector loads and NVIDIA's libraries.
pub const ALIGNMENT: usize = 256;

/// Each buffer's offset in the block (0 for those that live elsewhere), and the block's size.
///
/// A step that reuses space must wait for the steps that last used it. So where that takes no larger block,
/// freed space first stays unused for `rest` steps.
pub fn pack(schedule: &Schedule, rest: usize) -> Result<(Vec<usize>, usize)> {
    let tight = place(schedule, 0, 0)?;
    if rest == 0 || tight.1 == 0 {
        return Ok(tight);
    }
    let loose = place(schedule, rest, tight.1)?;
    Ok(if loose.1 <= tight.1 { loose } else { tight })
}

/// Space rests only while the buffers fit in `room` bytes without it.
fn place(schedule: &Schedule, rest: usize, room: usize) -> Result<(Vec<usize>, usize)> {
    let scratch_of = |step: usize| {
        let step = &schedule.steps[step];
        let buffers = step.inputs.iter().chain(&step.outputs).filter_map(|view| view.buffer());
        buffers.filter(|&buffer| schedule.buffers[buffer].home == Home::Scratch)
    };
    let mut last_step = vec![0; schedule.buffers.len()];
    for step in 0..schedule.steps.len() {
        scratch_of(step).for_each(|buffer| last_step[buffer] = step);
    }

    let bytes = |buffer: usize| schedule.buffers[buffer].bytes.max(1).next_multiple_of(ALIGNMENT);
    let (mut offsets, mut gaps, mut size) = (vec![None; last_step.len()], Gaps::default(), 0);
    gaps.give(0, isize::MAX as usize);
    // Each freed range, after the last step of its rest.
    let mut resting = VecDeque::new();
    for step in 0..schedule.steps.len() {
        for buffer in scratch_of(step) {
            if offsets[buffer].is_none() {
                while let Some(&(until, start, len)) = resting.front()
                    && (until < step || gaps.tightest(bytes(buffer))?.1 + bytes(buffer) > room)
                {
                    gaps.give(start, len);
                    resting.pop_front();
                }
                let start = gaps.take(bytes(buffer))?;
                (offsets[buffer], size) = (Some(start), size.max(start + bytes(buffer)));
            }
        }
        for buffer in scratch_of(step) {
            if let Some(start) = offsets[buffer].filter(|_| last_step[buffer] == step) {
                resting.push_back((step + rest, start, bytes(buffer)));
                // A step can name one buffer twice.
                last_step[buffer] = usize::MAX;
            }
        }
    }
    Ok((offsets.into_iter().map(Option::unwrap_or_default).collect(), size))
}

/// The free ranges of the block. Adjacent ranges are always merged.
#[derive(Default)]
struct Gaps {
    len_by_start: BTreeMap<usize, usize>,
    by_len: BTreeSet<(usize, usize)>,
}

impl Gaps {
    /// The length and the start of the smallest gap that fits.
    fn tightest(&self, bytes: usize) -> Result<(usize, usize)> {
        let gap = self.by_len.range((bytes, 0)..).next().copied();
        gap.ok_or_else(|| Error::out_of_memory("the intermediate values are too large"))
    }

    /// Allocates from that gap, and returns the start.
    fn take(&mut self, bytes: usize) -> Result<usize> {
        let (len, start) = self.tightest(bytes)?;
        self.remove(start);
        if len > bytes {
            self.insert(start + bytes, len - bytes);
        }
        Ok(start)
    }

    fn give(&mut self, start: usize, bytes: usize) {
        let end = start + bytes + self.remove(start + bytes);
        let before = self.len_by_start.range(..start).next_back();
        let start = before.filter(|&(at, len)| at + len == start).map_or(start, |(&at, _)| at);
        self.remove(start);
        self.insert(start, end - start);
    }

    fn insert(&mut self, start: usize, len: usize) {
        self.len_by_start.insert(start, len);
        self.by_len.insert((len, start));
    }

    /// Removes the gap that begins at `start`, and returns its length; 0 if there is none.
    fn remove(&mut self, start: usize) -> usize {
        let len = self.len_by_start.remove(&start).unwrap_or(0);
        self.by_len.remove(&(len, start));
        len
    }
}
