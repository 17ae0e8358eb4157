//! Makes a backward pass finish each gradient as early as it can, and places events after some of
//! them. Finished gradients can then be sent to other workers while the rest are computed.

use backend::{Home, Schedule, View};

/// The most events in a plan. Each one splits the captured CUDA graph, so they are few, and at
/// least `LEAST_BYTES` of gradients come before each.
const MOST_EVENTS: usize = 16;
const LEAST_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Events {
    /// How many steps come before each event.
    pub steps: Vec<usize>,
    /// The outputs in the order in which they are finished, each with the first event after it is.
    /// The plan's end counts as one more event.
    pub outputs: Vec<(usize, usize)>,
}

impl Events {
    pub fn place(schedule: &mut Schedule) -> Self {
        hoist_deliveries(schedule);
        // For each output, how many steps have run when it is finished, and its size in bytes.
        let mut costs = vec![(0, 0); schedule.output_orders.len()];
        for (done, step) in (1..).zip(&schedule.steps) {
            for buffer in step.outputs.iter().filter_map(View::buffer) {
                if let Home::Output(output) = schedule.buffers[buffer].home {
                    costs[output] = (done, schedule.buffers[buffer].bytes);
                }
            }
        }
        let least =
            costs.iter().map(|(_, bytes)| bytes / MOST_EVENTS).sum::<usize>().max(LEAST_BYTES);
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

/// Moves each step that writes only outputs to just after the last step that it depends on.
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
