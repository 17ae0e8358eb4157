//! Has a backward pass finish each gradient as soon as it can, and places events after some. Other
//! workers can then be sent those while the rest are computed.

use backend::{Home, Schedule, View};

/// Each event interrupts the replay of the steps, so they are few, and only for much data.
const MOST: usize = 16;
const LEAST_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Events {
    /// How many steps come before each event.
    pub steps: Vec<usize>,
    /// The outputs in the order in which they are finished, each with the first event after
    /// that. The plan's end counts as one more.
    pub outputs: Vec<(usize, usize)>,
}

impl Events {
    pub fn place(schedule: &mut Schedule) -> Self {
        hoist_deliveries(schedule);
        // For each output, the steps that it takes and its bytes.
        let mut costs = vec![(0, 0); schedule.output_orders.len()];
        for (done, step) in (1..).zip(&schedule.steps) {
            for buffer in step.outputs.iter().filter_map(View::buffer) {
                if let Home::Output(output) = schedule.buffers[buffer].home {
                    costs[output] = (done, schedule.buffers[buffer].bytes);
                }
            }
        }
        let least = costs.iter().map(|(_, bytes)| bytes / MOST).sum::<usize>().max(LEAST_BYTES);
        let mut order: Vec<_> = (0..costs.len()).collect();
        order.sort_by_key(|&output| costs[output].0);

        let (mut events, mut gathered) = (Self::default(), 0);
        for outputs in order.chunk_by(|&a, &b| costs[a].0 == costs[b].0) {
            let (steps, next) = (costs[outputs[0]].0, events.steps.len());
            events.outputs.extend(outputs.iter().map(|&output| (output, next)));
            gathered += outputs.iter().map(|&output| costs[output].1).sum::<usize>();
            if gathered >= least && steps < schedule.steps.len() {
                events.steps.push(steps);
                gathered = 0;
            }
        }
        events
    }
}

/// Moves each step that only writes outputs up to the last one that it depends on.
fn hoist_deliveries(Schedule { steps, buffers, .. }: &mut Schedule) {
    // For each buffer, the position of the last step that writes it, and of the last that uses it.
    let [mut written, mut used] = [(); 2].map(|()| vec![0; buffers.len()]);
    let mut placed = Vec::new();
    for (now, step) in steps.drain(..).enumerate() {
        let [inputs, outputs] =
            [&step.inputs, &step.outputs].map(|views| views.iter().filter_map(View::buffer));
        let delivers = |buffer: usize| matches!(buffers[buffer].home, Home::Output(_));
        let position = if !step.outputs.is_empty() && outputs.clone().all(delivers) {
            let after = inputs.clone().map(|it| written[it]);
            after.chain(outputs.clone().map(|it| used[it])).max().unwrap_or(now)
        } else {
            now
        };
        outputs.clone().for_each(|it| written[it] = position);
        inputs.chain(outputs).for_each(|it| used[it] = used[it].max(position));
        placed.push((position, step));
    }
    placed.sort_by_key(|(position, _)| *position);
    steps.extend(placed.into_iter().map(|(_, step)| step));
}
