//! A schedule with its kernels compiled, and running it on tensors.

use std::ops::Range;
use std::sync::Arc;

use backend::{Backend, Kernel, Launch};
use base::shape::{self, Axes};
use base::{Labels, Result, Type, ensure};
use engine::fault::Fault;
use engine::random::Ticket;
use engine::{Access, Address, Memory, Tensor, profiler};
use ir::{Graph, Prim};
use once_cell::sync::OnceCell;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::hazards::Hazards;
use super::kernels::Kernels;
use super::milestones::Milestones;
use super::replay::Stretch;
use super::step::{self, Home, Schedule, Work};
use super::view::View;
use super::{Call, Tensors, arena, batches, rows, schedule};

/// Where an operand starts: in bytes from the start of its home.
#[derive(Clone, Copy)]
struct Location(Option<Home>, isize);

type Addresses = SmallVec<[Address; 8]>;

struct Step {
    kernel: Arc<dyn Kernel>,
    inputs: Vec<Location>,
    outputs: Vec<Location>,
    /// A copy that has nothing to do when both sides are the same memory.
    is_plain_copy: bool,
    labels: Vec<Labels>,
}

pub struct Executable {
    backend: &'static dyn Backend,
    /// Found after the first run. Their recordings refer to the steps' kernels, so they are dropped
    /// first.
    stretches: OnceCell<Vec<Stretch>>,
    steps: Vec<Step>,
    milestones: Milestones,
    input_types: Vec<Type>,
    /// With their axes in their order in memory.
    output_types: Vec<Type>,
    hazards: Hazards,
    pub output_orders: Vec<Axes>,
    scratch_bytes: usize,
    draws_random_numbers: bool,
    /// Whether running it takes a GPU far longer than issuing it.
    is_long: bool,
    /// Of all its nodes, for the profiler to find the operators that have no step.
    labels: Vec<Labels>,
}

/// The elements that a plan must produce to count as long.
const LONG_FROM: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Options {
    /// The other outputs, which come after these, may lie in any order.
    pub row_major_outputs: usize,
    pub fuses: bool,
    pub is_backward: bool,
}

/// What a run has left on the device.
#[derive(Default)]
struct Queued {
    faults: Vec<Arc<Fault>>,
    /// The number of the work before each milestone.
    serials: Vec<u64>,
}

impl Executable {
    pub fn new(graph: &Graph, options: Options, backend: &'static dyn Backend) -> Result<Self> {
        let Options { row_major_outputs, fuses, is_backward } = options;
        let mut schedule = schedule::schedule(graph, row_major_outputs, fuses);
        if let (true, Some(longest)) = (fuses, backend.longest_row()) {
            rows::join(&mut schedule, longest);
        }
        if fuses {
            batches::gather(&mut schedule, backend);
        }
        let milestones =
            if is_backward { Milestones::place(&mut schedule) } else { Milestones::default() };
        let (offsets, scratch_bytes) = arena::pack(&schedule)?;
        let hazards = Hazards::new(graph.inputs.len(), &schedule);
        let Schedule { buffers, steps, output_orders } = schedule;
        let locate = |view: &View| match view.buffer() {
            Some(b) => Location(
                Some(buffers[b].home),
                offsets[b] as isize + view.offset * view.dtype.size() as isize,
            ),
            None => Location(None, 0),
        };
        let produced = steps.iter().flat_map(|step| &step.outputs).map(|view| view.ty().count());
        let is_long = produced.fold(0, usize::saturating_add) >= LONG_FROM;
        let mut kernels = Kernels::new(backend);
        let compile = |step::Step { work, inputs, outputs, labels }| {
            let (is_plain_copy, kernel) = match work {
                Work::Map(loops) => {
                    let task = loops.task(&inputs, &outputs);
                    let copies = task.expr.terms.len() == 1 && outputs.len() == 1;
                    (copies && inputs[0].coincides_with(&outputs[0]), kernels.map(task))
                }
                Work::Batch(tasks) => (false, backend.compile_batch(tasks).map(Arc::from)),
                Work::Primitive(task) => (false, kernels.primitive(task)),
            };
            let (inputs, outputs) =
                (inputs.iter().map(locate).collect(), outputs.iter().map(locate).collect());
            Ok(Step { kernel: kernel?, inputs, outputs, is_plain_copy, labels })
        };
        let mut labels: Vec<_> = graph.nodes.iter().map(|node| node.labels.clone()).collect();
        labels.dedup();
        let steps: Vec<_> = steps.into_iter().map(compile).collect::<Result<_>>()?;
        let stored = |(&id, order): (&usize, &Axes)| {
            Type::new(graph[id].ty.dtype, &shape::permuted(&graph[id].ty.shape, order))
        };
        Ok(Self {
            backend,
            stretches: OnceCell::new(),
            steps,
            milestones,
            input_types: graph.inputs.iter().map(|&id| graph[id].ty.clone()).collect(),
            output_types: graph.outputs.iter().zip(&output_orders).map(stored).collect(),
            hazards,
            output_orders,
            scratch_bytes,
            is_long,
            labels,
            draws_random_numbers: graph
                .nodes
                .iter()
                .any(|node| matches!(node.prim, Prim::Random { .. })),
        })
    }

    /// Writes each output into its destination, or into a new tensor where there is none.
    pub fn run(&self, call: &Call, destinations: &[Option<&Tensor>]) -> Result<Tensors> {
        // Kernels trust the types that they were compiled for, so nothing else may reach them.
        let fits = |tensor: &Tensor, ty: &Type| {
            tensor.ty() == ty && tensor.device() == call.context.device()
        };
        ensure!(
            call.inputs.len() == self.input_types.len()
                && call.inputs.iter().zip(&self.input_types).all(|(tensor, ty)| fits(tensor, ty))
                && destinations.len() == self.output_types.len()
                && destinations
                    .iter()
                    .zip(&self.output_types)
                    .all(|(to, ty)| to.is_none_or(|to| fits(to, ty))),
            "an array's shape, dtype or device differs from what the computation expects"
        );

        let mut written = Tensors::new();
        let (blocked, mut detours) = (self.hazards.blocked(call.inputs, destinations), Vec::new());
        for (index, destination) in destinations.iter().enumerate() {
            written.push(match destination {
                Some(tensor) if blocked.binary_search(&index).is_err() => (*tensor).clone(),
                _ => {
                    detours.extend(destination.map(|tensor| (index, tensor)));
                    Tensor::new(call.context, self.output_types[index].clone())?
                }
            });
        }
        let scratch = (self.scratch_bytes > 0)
            .then(|| Memory::new(call.context.device(), self.scratch_bytes));
        let scratch = scratch.transpose()?;

        let writes = written.iter().chain(detours.iter().map(|&(_, tensor)| tensor));
        let mut access =
            Access::new(call.inputs.iter().map(Tensor::storage), writes.map(Tensor::storage));
        let ticket =
            if self.draws_random_numbers { access.draw(call.context) } else { Ticket::default() };
        if !access.inherit_faults() {
            let mut queued = Queued::default();
            let scratch = scratch.as_ref().map_or(0, Memory::address);
            let launched = self.launch(call, &written, scratch, ticket, &mut queued);
            access.note_queued();
            if !queued.serials.is_empty() {
                for &(output, milestone) in &self.milestones.outputs {
                    let serial = queued.serials.get(milestone).copied();
                    access.note_written_by(written[output].storage(), serial);
                }
            }
            queued.faults.extend(launched.err().map(Fault::happened));
            queued.faults.iter().for_each(|fault| access.mark(fault));
            for &(index, destination) in &detours {
                destination.copy_within(&access, &written[index])?;
            }
        }
        drop(access);
        detours.into_iter().for_each(|(index, destination)| written[index] = destination.clone());
        Ok(written)
    }

    fn launch(
        &self, call: &Call, outputs: &[Tensor], scratch: Address, ticket: Ticket,
        Queued { faults: queued, serials }: &mut Queued,
    ) -> Result<()> {
        let resolve = |&Location(home, offset): &Location| {
            let base = match home {
                Some(Home::Input(index)) => call.inputs[index].address(),
                Some(Home::Output(index)) => outputs[index].address(),
                Some(Home::Scratch) => scratch,
                None => 0,
            };
            base.wrapping_add_signed(offset)
        };
        let (device, mut profile) = (call.context.device(), profiler::Run::start());
        let stretches =
            self.stretches.get().filter(|_| profile.is_none()).map_or(&[][..], Vec::as_slice);
        let (mut inputs, mut written) = (Addresses::new(), Addresses::new());
        let mut run = |kernel: &dyn Kernel, step: Option<&Step>| {
            inputs.clear();
            written.clear();
            if let Some(step) = step {
                step.inputs.iter().for_each(|location| inputs.push(resolve(location)));
                step.outputs.iter().for_each(|location| written.push(resolve(location)));
                if step.is_plain_copy && inputs == written {
                    return Ok(());
                }
            }
            let scalars = call.scalars;
            let mut launch = Launch { inputs: &inputs, outputs: &written, scalars, ticket, queued };
            // SAFETY: `run` checked the tensors against the types that the schedule was made for,
            // holds their locks, and has led every harmful overlap through a new tensor. A
            // recording is of launches with the same addresses.
            let mut launch = || unsafe { kernel.launch(&mut launch) };
            let Some(Step { labels, .. }) = step else { return launch() };
            let launched = match &mut profile {
                Some(profile) => profile.time(device, labels, launch),
                None => launch(),
            };
            launched.map_err(|error| labels[0].blame(error))
        };
        let issued = self.backend.issue(self.is_long, &mut || {
            let key =
                if stretches.is_empty() { Vec::new() } else { replay_key(call, outputs, scratch) };
            let mut stretches = stretches.iter().peekable();
            for Range { start: mut next, end } in self.parts() {
                if next > 0 {
                    serials.extend(self.backend.milestone()?);
                }
                while let Some(stretch) = stretches.next_if(|it| it.steps.end <= end) {
                    let mut each = |steps: &[Step]| {
                        steps.iter().try_for_each(|step| run(&*step.kernel, Some(step)))
                    };
                    each(&self.steps[next..stretch.steps.start])?;
                    let steps = &self.steps[stretch.steps.clone()];
                    match stretch.recording(&key, || self.backend.record(&mut || each(steps))) {
                        Some(recording) => run(&*recording, None)?,
                        None => each(steps)?,
                    }
                    next = stretch.steps.end;
                }
                self.steps[next..end].iter().try_for_each(|step| run(&*step.kernel, Some(step)))?;
            }
            Ok(())
        });
        profile.into_iter().for_each(|profile| profile.finish(self.idle_operators()));
        let find = |part| Stretch::find(part, |step| self.steps[step].kernel.is_repeatable());
        issued.map(|()| _ = self.stretches.get_or_init(|| self.parts().flat_map(find).collect()))
    }

    /// The steps between the milestones.
    fn parts(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.milestones.steps.iter().copied().chain([self.steps.len()]);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
    }

    fn idle_operators(&self) -> Labels {
        let launched = self.steps.iter().flat_map(|step| &step.labels);
        let busy: FxHashSet<_> = launched.flat_map(|labels| labels.iter()).collect();
        let all = self.labels.iter().flat_map(|labels| labels.iter());
        all.filter(|label| !busy.contains(label)).cloned().collect()
    }
}

/// All that the launches of repeatable kernels depend on.
fn replay_key(call: &Call, outputs: &[Tensor], scratch: Address) -> Vec<u64> {
    let addresses = call.inputs.iter().chain(outputs).map(Tensor::address).chain([scratch]);
    let scalars = call.scalars.iter().flat_map(|scalar| scalar.words());
    addresses.map(|address| address as u64).chain(scalars).collect()
}
