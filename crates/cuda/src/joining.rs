//! Moves each step of a schedule into the one that makes its last input, where a pass can join the two.

use backend::{Home, Schedule, Step, View};

pub fn join(schedule: &mut Schedule, joined: impl Fn(&Step, &Step) -> Option<Step>) {
    if schedule.steps.len() < 2 {
        return;
    }
    let mut steps: Vec<Step> = Vec::new();
    // For each buffer, the last step that writes it, and the last that uses it at all.
    let [mut written, mut used] = [(); 2].map(|()| vec![None; schedule.buffers.len()]);
    for step in std::mem::take(&mut schedule.steps) {
        let [inputs, outputs]: [Vec<_>; 2] =
            [&step.inputs, &step.outputs].map(|it| it.iter().filter_map(View::buffer).collect());
        // A step can move up only if none since uses its outputs.
        let source = inputs.iter().filter_map(|&input| written[input]).max();
        let source = source.filter(|_| outputs.iter().all(|&output| used[output] < source));
        let position = match source.and_then(|at: usize| Some((at, joined(&steps[at], &step)?))) {
            Some((at, both)) => {
                steps[at] = both;
                at
            }
            None => {
                steps.push(step);
                steps.len() - 1
            }
        };
        outputs.iter().for_each(|&output| written[output] = Some(position));
        inputs.iter().chain(&outputs).for_each(|&it| used[it] = used[it].max(Some(position)));
    }
    schedule.steps = steps;
}

/// Tells whether a result must be stored. It need not be if only the step that it was joined with read it.
pub fn needed(schedule: &Schedule) -> impl Fn(&View) -> bool + use<> {
    let mut needed: Vec<_> = schedule.buffers.iter().map(|it| it.home != Home::Scratch).collect();
    let read = schedule.steps.iter().flat_map(|step| &step.inputs).filter_map(View::buffer);
    read.for_each(|buffer| needed[buffer] = true);
    move |view| view.buffer().is_some_and(|buffer| needed[buffer])
}
