//! Gathers the like maps of one operator, such as an optimiser's updates of several weights, into
//! one launch.

use backend::{Backend, MapTask};

use super::step::{Schedule, Step, Work};

pub fn gather(schedule: &mut Schedule, backend: &dyn Backend) {
    schedule.steps.dedup_by(|next, step| {
        let Some(tasks) = together(step, next).filter(|it| backend.batches(it)) else {
            return false;
        };
        step.work = Work::Batch(tasks);
        step.inputs.append(&mut next.inputs);
        step.outputs.append(&mut next.outputs);
        step.labels.append(&mut next.labels);
        true
    });
}

/// The maps of both steps, if they could run at the same time.
fn together(step: &Step, next: &Step) -> Option<Vec<MapTask>> {
    let Work::Map(added) = &next.work else { return None };
    let disturbs = |writer: &Step, other: &Step| {
        let mut used = other.inputs.iter().chain(&other.outputs);
        used.any(|view| writer.outputs.iter().any(|written| written.place == view.place))
    };
    if step.labels.first() != next.labels.first() || disturbs(step, next) || disturbs(next, step) {
        return None;
    }
    let mut tasks = match &step.work {
        Work::Map(loops) if loops.expr == added.expr => {
            vec![loops.clone().task(&step.inputs, &step.outputs)]
        }
        Work::Batch(tasks) if tasks[0].expr == added.expr => tasks.clone(),
        _ => return None,
    };
    tasks.push(added.clone().task(&next.inputs, &next.outputs));
    // A copy may turn out to have nothing to do.
    Some(tasks).filter(|tasks| !tasks[0].is_copy())
}
