//! Decides whether a plan can write an output where the caller wants it, or has to go through a
//! new tensor.

use smallvec::SmallVec;

use super::step::{Home, Schedule, Work};
use super::view::View;
use crate::tensor::Tensor;

/// Up to this many pairs of arrays, comparing them all is quicker than sorting.
const FEW_PAIRS: usize = 256;

pub struct Hazards {
    /// For each input, a step.
    last_read: Vec<Option<usize>>,
    outputs: Vec<FirstWrite>,
}

#[derive(Clone)]
struct FirstWrite {
    step: usize,
    /// Inputs that the step reads element for element, and so may overwrite.
    in_place_with: SmallVec<[usize; 2]>,
}

impl Hazards {
    pub fn new(inputs: usize, schedule: &Schedule) -> Self {
        let home = |view: &View| view.buffer().map(|buffer| schedule.buffers[buffer].home);
        let mut last_read = vec![None; inputs];
        let never = FirstWrite { step: usize::MAX, in_place_with: SmallVec::new() };
        let mut outputs = vec![never; schedule.output_orders.len()];

        for (now, step) in schedule.steps.iter().enumerate().rev() {
            let input = |view: &View| match home(view)? {
                Home::Input(input) => Some(input),
                _ => None,
            };
            let reads_of = |views: &[View], read: usize| {
                views.iter().filter(|view| input(view) == Some(read)).count()
            };
            step.inputs
                .iter()
                .filter_map(input)
                .for_each(|it| _ = last_read[it].get_or_insert(now));
            for (read, written) in step.members().flat_map(|(a, b)| b.iter().map(move |b| (a, b))) {
                let Some(Home::Output(output)) = home(written) else { continue };
                let elementwise =
                    !matches!(step.work, Work::Primitive(_)) && !written.is_broadcast();
                let safe = |&it: &usize| {
                    let alike =
                        |view: &&View| input(view) == Some(it) && view.coincides_with(written);
                    elementwise
                        && last_read[it] == Some(now)
                        && read.iter().filter(alike).count() == reads_of(&step.inputs, it)
                };
                let in_place_with = read.iter().filter_map(input).filter(safe).collect();
                outputs[output] = FirstWrite { step: now, in_place_with };
            }
        }
        Self { last_read, outputs }
    }

    /// The outputs, in order, whose destinations overlap an earlier one, or an input that is still
    /// to be read when they are written.
    pub fn blocked(&self, inputs: &[Tensor], destinations: &[Option<&Tensor>]) -> Vec<usize> {
        let mut blocked = Vec::new();
        for_each_overlap(inputs, destinations, |output, to, other| {
            let write = &self.outputs[output];
            let is_harmless = |input: usize| {
                self.last_read[input].is_none_or(|last| last < write.step)
                    || inputs[input].address() == to.address()
                        && write.in_place_with.contains(&input)
            };
            if !other.is_some_and(is_harmless) {
                blocked.push(output);
            }
        });
        blocked.sort_unstable();
        blocked.dedup();
        blocked
    }
}

/// Visits a destination with each input that it overlaps, and with `None` for each earlier
/// destination.
fn for_each_overlap(
    inputs: &[Tensor], destinations: &[Option<&Tensor>],
    mut visit: impl FnMut(usize, &Tensor, Option<usize>),
) {
    // The inputs and then the destinations are numbered in one run.
    let first = inputs.len();
    let given = (first..).zip(destinations).filter_map(|(number, to)| Some((number, (*to)?)));
    let all = inputs.iter().enumerate().chain(given.clone());
    let mut compare = |(earlier, a): (usize, &Tensor), (later, b): (usize, &Tensor)| {
        if a.overlaps(b) {
            visit(later - first, b, (earlier < first).then_some(earlier));
        }
    };
    if given.clone().count() * (first + destinations.len()) <= FEW_PAIRS {
        for later in given {
            all.clone().take_while(|it| it.0 < later.0).for_each(|it| compare(it, later));
        }
        return;
    }
    let mut all: Vec<_> = all.collect();
    all.sort_unstable_by_key(|(_, tensor)| tensor.address());
    // Of the inputs and of the destinations, those that reach the present address.
    let mut open = [Vec::new(), Vec::new()];
    for next @ (number, tensor) in all {
        let is_input = usize::from(number < first);
        for others in &mut open[is_input..] {
            others.retain(|(_, other): &(_, &Tensor)| other.addresses().end > tensor.address());
            for &other in &*others {
                if other.0 < number { compare(other, next) } else { compare(next, other) }
            }
        }
        open[1 - is_input].push(next);
    }
}
