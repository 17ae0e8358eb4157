//! A schedule with its kernels compiled, and running it on tensors.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::replay::Stretch;
use super::step::{self, Home, Schedule, Work};
use super::view::View;
use super::{Call, Tensors, arena, rows, schedule};
use crate::backend::{Backend, Kernel, Launch};
use crate::base::shape::{self, Axes};
use crate::base::{Result, ensure};
use crate::engine::fault::Fault;
use crate::engine::random::Ticket;
use crate::engine::{Access, Address, Memory, profiler};
use crate::ir::{Graph, Labels, Prim, Type};
use crate::tensor::Tensor;

/// Where an operand starts: in bytes from the start of its home.
#[derive(Clone, Copy)]
struct Location(Option<Home>, isize);

type Addresses = SmallVec<[Address; 8]>;

struct Step {
    kernel: Box<dyn Kernel>,
    inputs: Vec<Location>,
    outputs: Vec<Location>,
    /// A copy that has nothing to do when both sides are the same memory.
    is_plain_copy: bool,
    labels: Vec<Labels>,
}

struct Output {
    /// With its axes in their order in memory.
    ty: Type,
    first_write: usize,
    /// Inputs that the first write reads element for element, and so may overwrite.
    in_place_with: SmallVec<[usize; 2]>,
}

pub struct Executable {
    backend: &'static dyn Backend,
    /// Their recordings refer to the steps' kernels, so they are dropped first.
    stretches: Vec<Stretch>,
    steps: Vec<Step>,
    input_types: Vec<Type>,
    last_read: Vec<Option<usize>>,
    outputs: Vec<Output>,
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

impl Executable {
    pub fn new(
        graph: &Graph, row_major_outputs: usize, fuses: bool, backend: &'static dyn Backend,
    ) -> Result<Self> {
        let mut schedule = schedule::schedule(graph, row_major_outputs, fuses);
        if let (true, Some(longest)) = (fuses, backend.longest_row()) {
            rows::join(&mut schedule, longest);
        }
        let (offsets, scratch_bytes) = arena::pack(&schedule);
        let (last_read, outputs) = find_hazards(graph, &schedule);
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
        let compile = |step::Step { work, inputs, outputs, labels }| {
            let (is_plain_copy, kernel) = match work {
                Work::Map(loops) => {
                    let task = loops.task(&inputs, &outputs);
                    let copies = task.expr.terms.len() == 1 && outputs.len() == 1;
                    (copies && inputs[0].coincides_with(&outputs[0]), backend.compile_map(task))
                }
                Work::Primitive(task) => (false, backend.compile(task)),
            };
            let (inputs, outputs) =
                (inputs.iter().map(locate).collect(), outputs.iter().map(locate).collect());
            Ok(Step { kernel: kernel?, inputs, outputs, is_plain_copy, labels })
        };
        let mut labels: Vec<_> = graph.nodes.iter().map(|node| node.labels.clone()).collect();
        labels.dedup();
        let steps: Vec<_> = steps.into_iter().map(compile).collect::<Result<_>>()?;
        let repeatable: Vec<_> = steps.iter().map(|step| step.kernel.is_repeatable()).collect();
        Ok(Self {
            backend,
            stretches: Stretch::find(&repeatable),
            steps,
            input_types: graph.inputs.iter().map(|&id| graph[id].ty.clone()).collect(),
            last_read,
            outputs,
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
                && destinations.len() == self.outputs.len()
                && destinations
                    .iter()
                    .zip(&self.outputs)
                    .all(|(to, out)| to.is_none_or(|to| fits(to, &out.ty))),
            "an array's shape, dtype or device differs from what the computation expects"
        );

        let mut written = Tensors::new();
        let mut detours = Vec::new();
        for (index, destination) in destinations.iter().enumerate() {
            written.push(match destination {
                Some(tensor)
                    if self.can_write_directly(
                        index,
                        tensor,
                        call.inputs,
                        &destinations[..index],
                    ) =>
                {
                    (*tensor).clone()
                }
                _ => {
                    detours.extend(destination.map(|tensor| (index, tensor)));
                    Tensor::new(call.context, self.outputs[index].ty.clone())?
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
            let mut faults = Vec::new();
            let scratch = scratch.as_ref().map_or(0, Memory::address);
            let launched = self.launch(call, &written, scratch, ticket, &mut faults);
            access.note_queued();
            faults.extend(launched.err().map(Fault::happened));
            faults.iter().for_each(|fault| access.mark(fault));
            for &(index, destination) in &detours {
                destination.copy_within(&access, &written[index])?;
            }
        }
        drop(access);
        detours.into_iter().for_each(|(index, destination)| written[index] = destination.clone());
        Ok(written)
    }

    /// False if writing there could spoil an input that is still to be read, or an earlier output.
    fn can_write_directly(
        &self, index: usize, to: &Tensor, inputs: &[Tensor], earlier: &[Option<&Tensor>],
    ) -> bool {
        let output = &self.outputs[index];
        let harmless = |(input, tensor): (usize, &Tensor)| {
            !to.overlaps(tensor)
                || self.last_read[input].is_none_or(|last| last < output.first_write)
                || (tensor.address() == to.address() && output.in_place_with.contains(&input))
        };
        inputs.iter().enumerate().all(harmless)
            && !earlier.iter().flatten().any(|other| to.overlaps(other))
    }

    fn launch(
        &self, call: &Call, outputs: &[Tensor], scratch: Address, ticket: Ticket,
        queued: &mut Vec<Arc<Fault>>,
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
        let stretches = if profile.is_none() { &self.stretches[..] } else { &[] };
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
            let key = (!stretches.is_empty()).then(|| replay_key(call, outputs, scratch));
            let mut next = 0;
            for (stretch, key) in stretches.iter().zip(key.iter().cycle()) {
                let mut each = |steps: &[Step]| {
                    steps.iter().try_for_each(|step| run(&*step.kernel, Some(step)))
                };
                each(&self.steps[next..stretch.steps.start])?;
                let steps = &self.steps[stretch.steps.clone()];
                match stretch.recording(key, || self.backend.record(&mut || each(steps))) {
                    Some(recording) => run(&*recording, None)?,
                    None => each(steps)?,
                }
                next = stretch.steps.end;
            }
            self.steps[next..].iter().try_for_each(|step| run(&*step.kernel, Some(step)))
        });
        profile.into_iter().for_each(|profile| profile.finish(self.idle_operators()));
        issued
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
    let scalars = call.scalars.iter().flat_map(|it| [it.to_f64().to_bits(), it.to_i64() as u64]);
    addresses.map(|address| address as u64).chain(scalars).collect()
}

/// When each input is last read, and when and how each output is first written.
fn find_hazards(graph: &Graph, schedule: &Schedule) -> (Vec<Option<usize>>, Vec<Output>) {
    let home = |view: &View| view.buffer().map(|buffer| schedule.buffers[buffer].home);
    let mut last_read = vec![None; graph.inputs.len()];
    let describe = |(&id, order): (&usize, &Axes)| Output {
        ty: Type::new(graph[id].ty.dtype, &shape::permuted(&graph[id].ty.shape, order)),
        first_write: usize::MAX,
        in_place_with: SmallVec::new(),
    };
    let mut outputs: Vec<_> =
        graph.outputs.iter().zip(&schedule.output_orders).map(describe).collect();

    for (now, step) in schedule.steps.iter().enumerate().rev() {
        let reads = || {
            step.inputs.iter().filter_map(|view| match home(view)? {
                Home::Input(input) => Some((input, view)),
                _ => None,
            })
        };
        reads().for_each(|(input, _)| _ = last_read[input].get_or_insert(now));
        for written in &step.outputs {
            let Some(Home::Output(output)) = home(written) else { continue };
            let elementwise = matches!(step.work, Work::Map(_)) && !written.is_broadcast();
            let safe = |&input: &usize| {
                let mut views = reads().filter(|&(other, _)| other == input);
                elementwise
                    && last_read[input] == Some(now)
                    && views.all(|(_, view)| view.coincides_with(written))
            };
            outputs[output].first_write = now;
            outputs[output].in_place_with = reads().map(|(input, _)| input).filter(safe).collect();
        }
    }
    (last_read, outputs)
}
