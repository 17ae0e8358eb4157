//! Packs a plan's scratch buffers into one block, reusing space once a buffer's last step has run.

use std::collections::{BTreeMap, BTreeSet};

use backend::{Home, Schedule};
use base::{Error, Result};

/// The alignment of each buffer, in bytes. It suits the widest vector loads and NVIDIA's libraries.
pub const ALIGNMENT: usize = 256;

/// Each buffer's offset in the block (0 for those that live elsewhere), and the block's size.
pub fn pack(schedule: &Schedule) -> Result<(Vec<usize>, usize)> {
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
    for step in 0..schedule.steps.len() {
        for buffer in scratch_of(step) {
            if offsets[buffer].is_none() {
                let start = gaps.take(bytes(buffer))?;
                (offsets[buffer], size) = (Some(start), size.max(start + bytes(buffer)));
            }
        }
        for buffer in scratch_of(step) {
            if let Some(start) = offsets[buffer].filter(|_| last_step[buffer] == step) {
                gaps.give(start, bytes(buffer));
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
    /// Allocates from the smallest gap that fits, and returns the start.
    fn take(&mut self, bytes: usize) -> Result<usize> {
        let tightest = self.by_len.range((bytes, 0)..).next();
        let &(len, start) = tightest
            .ok_or_else(|| Error::out_of_memory("the intermediate values are too large"))?;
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
