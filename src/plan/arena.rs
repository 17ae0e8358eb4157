//! Packs a plan's scratch buffers into one block, reusing space once a buffer's last step has run.

use std::collections::BTreeMap;

use super::step::{Home, Schedule};

/// Satisfies the widest vector loads and NVIDIA's libraries.
pub const ALIGNMENT: usize = 256;

/// Each buffer's offset in the block (0 for those that live elsewhere), and the block's size.
pub fn pack(schedule: &Schedule) -> (Vec<usize>, usize) {
    let scratch_of = |step: usize| {
        let step = &schedule.steps[step];
        let buffers = step.inputs.iter().chain(&step.outputs).filter_map(|view| view.buffer());
        buffers.filter(|&buffer| schedule.buffers[buffer].home == Home::Scratch)
    };
    let mut last_step = vec![0; schedule.buffers.len()];
    for step in 0..schedule.steps.len() {
        scratch_of(step).for_each(|buffer| last_step[buffer] = step);
    }

    let mut offsets = vec![None; schedule.buffers.len()];
    // The ranges in use, by their start.
    let mut occupied = BTreeMap::new();
    let mut size = 0;
    for step in 0..schedule.steps.len() {
        for buffer in scratch_of(step) {
            offsets[buffer].get_or_insert_with(|| {
                let bytes = schedule.buffers[buffer].bytes.next_multiple_of(ALIGNMENT);
                let start = tightest_gap(&occupied, bytes);
                occupied.insert(start, start + bytes);
                size = size.max(start + bytes);
                start
            });
        }
        for offset in
            scratch_of(step).filter(|&buffer| last_step[buffer] == step).filter_map(|b| offsets[b])
        {
            occupied.remove(&offset);
        }
    }
    (offsets.into_iter().map(Option::unwrap_or_default).collect(), size)
}

fn tightest_gap(occupied: &BTreeMap<usize, usize>, bytes: usize) -> usize {
    let starts = [0].into_iter().chain(occupied.values().copied());
    let ends = occupied.keys().copied().chain([usize::MAX]);
    let gaps = starts.zip(ends).filter(|(start, end)| end - start >= bytes);
    gaps.min_by_key(|(start, end)| end - start).map_or(0, |(start, _)| start)
}
