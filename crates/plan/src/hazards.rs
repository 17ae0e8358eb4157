//! Decides whether a plan can write an output where the caller wants it, or has to go through a
//! new tensor.

use backend::{Home, Schedule, View, Work};
use engine::Tensor;
use smallvec::SmallVec;

/// Up to this many pairs of arrays, comparing them all is quicker than sorting.
const FEW_PAIRS: usize = 256;

pub struct Hazards {
    /// For each input, the last step that reads it.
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
        let input_of = |view: &View| match home(view)? {
            Home::Input(input) => Some(input),
            _ => None,
        };
        let mut last_read = vec![None; inputs];
        let never = FirstWrite { step: usize::MAX, in_place_with: SmallVec::new() };
        let mut outputs = vec![never; schedule.output_orders.len()];

        for (now, step) in schedule.steps.iter().enumerate().rev() {
            let reads = || step.inputs.iter().filter_map(input_of);
            reads().for_each(|input| _ = last_read[input].get_or_insert(now));
            for (written, sources) in step.writes() {
                let Some(Home::Output(output)) = home(written) else { continue };
                let is_elementwise =
                    matches!(step.work, Work::Map(_) | Work::Batch(_)) && !written.is_broadcast();
                let alike = sources.iter().filter(|view| view.coincides_with(written));
                let alike = || alike.clone().filter_map(input_of);
                let is_safe = |&input: &usize| {
                    let is_it = |other: &usize| *other == input;
                    is_elementwise
                        && last_read[input] == Some(now)
                        && alike().filter(is_it).count() == reads().filter(is_it).count()
                };
                let in_place_with = alike().filter(is_safe).collect();
                outputs[output] = FirstWrite { step: now, in_place_with };
            }
        }
        Self { last_read, outputs }
    }

    /// The outputs, in order, whose destinations overlap an earlier one, or an input that is still
    /// to be read when they are written.
    pub fn blocked(&self, inputs: &[Tensor], destinations: &[Option<&Tensor>]) -> Vec<usize> {
        let mut blocked = Vec::new();
        if destinations.iter().all(Option::is_none) {
            return blocked;
        }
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
    // The inputs, and separately the destinations, whose memory extends past the current address.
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
