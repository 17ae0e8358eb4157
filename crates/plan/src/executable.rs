//! A compiled graph, and running it on tensors.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use backend::{Backend, Kernel, Launch, Sequence};
use base::shape::{self, Axes};
use base::{Device, Labels, Result, Type, ensure};
use engine::fault::Fault;
use engine::random::{self, Draw, RngOffset};
use engine::{Access, Address, Memory, Tensor, profiler};
use ir::Graph;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::hazards::Hazards;
use crate::passes::Compiler;
use crate::routine::{Outputs, Routine};
use crate::{Call, Tensors};

pub struct Executable {
    backend: &'static dyn Backend,
    /// The commands, in parts. An event is recorded between consecutive parts.
    parts: Vec<Part>,
    /// The outputs in the order in which they are finished, each with the part that finishes it.
    finished: Vec<(usize, usize)>,
    input_types: Vec<Type>,
    /// The outputs' types, with their axes permuted into memory order.
    pub output_types: Vec<Type>,
    hazards: Hazards,
    pub output_orders: Vec<Axes>,
    scratch_bytes: usize,
    pub draws_random_numbers: bool,
    is_long: bool,
    /// The labels of all nodes, from which the profiler finds the operators that have no kernel.
    labels: Vec<Labels>,
    runs: AtomicUsize,
}

struct Part {
    sequence: Arc<Sequence>,
    /// The same sequence, in the form that the backend prefers to launch.
    linked: Arc<dyn Kernel>,
}

impl Executable {
    pub fn new(graph: &Graph, outputs: Outputs, compiler: Compiler) -> Result<Self> {
        let Routine { commands, events, hazards, output_orders, scratch_bytes, is_long } =
            Routine::new(graph, outputs, compiler)?;
        let ends = events.steps.iter().copied().chain([commands.len()]);
        let (mut commands, mut start) = (commands.into_iter(), 0);
        let part = |end: usize| {
            let count = end - std::mem::replace(&mut start, end);
            let sequence = Arc::new(Sequence(commands.by_ref().take(count).collect()));
            Part { linked: compiler.backend.link(sequence.clone()), sequence }
        };
        let mut labels: Vec<_> = graph.nodes.iter().map(|node| &node.labels).collect();
        labels.dedup();
        let stored = |(&id, order): (&usize, &Axes)| {
            Type::new(graph[id].ty.dtype, &shape::permuted(&graph[id].ty.shape, order))
        };
        Ok(Self {
            backend: compiler.backend,
            parts: ends.map(part).collect(),
            finished: events.outputs,
            input_types: graph.inputs.iter().map(|&id| graph[id].ty.clone()).collect(),
            output_types: graph.outputs.iter().zip(&output_orders).map(stored).collect(),
            hazards,
            output_orders,
            scratch_bytes,
            draws_random_numbers: graph.draws_random_numbers(),
            is_long,
            labels: labels.into_iter().cloned().collect(),
            runs: AtomicUsize::new(0),
        })
    }

    /// Writes each output into its destination, or into a new tensor where there is none. Without
    /// a `draw`, it takes one if it needs it. The pending calls before it must have run.
    pub fn run(
        &self, call: &Call, destinations: &[Option<&Tensor>], draw: Option<Draw>,
    ) -> Result<Tensors> {
        self.check_types(self.input_types.len(), call, destinations)?;
        call.inputs.iter().try_for_each(|input| input.storage().allocate())?;
        destinations.iter().flatten().try_for_each(|to| to.storage().allocate())?;
        let mut written = Tensors::new();
        let (blocked, mut temporaries) =
            (self.hazards.blocked(call.inputs, destinations), Vec::new());
        for (index, destination) in destinations.iter().enumerate() {
            written.push(match destination {
                Some(tensor) if blocked.binary_search(&index).is_err() => (*tensor).clone(),
                _ => {
                    temporaries.extend(destination.map(|tensor| (index, tensor)));
                    Tensor::new(call.context, self.output_types[index].clone())?
                }
            });
        }
        let scratch = (self.scratch_bytes > 0)
            .then(|| Memory::new(call.context.device(), self.scratch_bytes));
        let scratch = scratch.transpose()?;

        let writes = written.iter().chain(temporaries.iter().map(|&(_, tensor)| tensor));
        let mut access =
            Access::settled(call.inputs.iter().map(Tensor::storage), writes.map(Tensor::storage));
        let rng = if self.draws_random_numbers {
            access.draw(draw.unwrap_or_else(|| random::draw(call.context)))
        } else {
            RngOffset::default()
        };
        if !access.inherit_faults() {
            self.queue(
                call,
                &written,
                scratch.as_ref().map_or(0, Memory::address),
                rng,
                &mut access,
            );
            for &(index, destination) in &temporaries {
                destination.copy_within(&access, &written[index])?;
            }
        }
        drop(access);
        temporaries
            .into_iter()
            .for_each(|(index, destination)| written[index] = destination.clone());
        Ok(written)
    }

    /// Kernels trust the types that they were compiled for, so nothing else may reach them. The
    /// call must have the first `inputs` inputs.
    pub fn check_types(
        &self, inputs: usize, call: &Call, destinations: &[Option<&Tensor>],
    ) -> Result<()> {
        let fits = |tensor: &Tensor, ty: &Type| {
            tensor.ty() == ty && tensor.device() == call.context.device()
        };
        let mut outputs = destinations.iter().zip(&self.output_types);
        ensure!(
            call.inputs.len() == inputs
                && call.inputs.iter().zip(&self.input_types).all(|(tensor, ty)| fits(tensor, ty))
                && destinations.len() == self.output_types.len()
                && outputs.all(|(to, ty)| to.is_none_or(|to| fits(to, ty))),
            "an array's shape, dtype or device differs from what the computation expects"
        );
        Ok(())
    }

    /// Launches the kernels, and marks the outputs with the work that they wait for and any error.
    fn queue(
        &self, call: &Call, outputs: &[Tensor], scratch: Address, rng: RngOffset,
        access: &mut Access,
    ) {
        let mut addresses = SmallVec::<[Address; 16]>::new();
        for tensor in call.inputs.iter().chain(outputs) {
            addresses.push(tensor.address());
        }
        addresses.push(scratch);
        let (input_addresses, output_addresses) = addresses.split_at(call.inputs.len());
        // Racing threads may lose a count, which is harmless. An atomic addition would slow small
        // calls.
        let earlier_runs = self.runs.load(Relaxed);
        self.runs.store(earlier_runs + 1, Relaxed);
        let (mut faults, mut serials) = (Vec::new(), Vec::new());
        let mut launch = Launch {
            inputs: input_addresses,
            outputs: output_addresses,
            scalars: call.scalars,
            rng,
            earlier_runs,
            queued: &mut faults,
        };
        // SAFETY: `run` has checked the tensors against the types that the schedule was made for,
        // holds their locks, and has replaced each destination that overlaps unsafely with a new
        // tensor.
        let launched = unsafe { self.launch(call.context.device(), &mut launch, &mut serials) };
        access.note_queued();
        if !serials.is_empty() {
            for &(output, part) in &self.finished {
                access.note_written_by(outputs[output].storage(), serials.get(part).copied());
            }
        }
        faults.extend(launched.err().map(Fault::happened));
        faults.iter().for_each(|fault| access.mark(fault));
    }

    /// Launches the parts, and appends to `serials` the number of each event between them.
    ///
    /// # Safety
    /// As for [`Kernel::launch`] of each part.
    unsafe fn launch(
        &self, device: Device, launch: &mut Launch, serials: &mut Vec<u64>,
    ) -> Result<()> {
        let mut profile = profiler::Run::start();
        let issued = self.backend.issue(self.is_long, &mut || {
            for (position, part) in self.parts.iter().enumerate() {
                if position > 0 {
                    serials.extend(self.backend.record_event()?);
                }
                // SAFETY: the contract is this function's own.
                unsafe {
                    match &mut profile {
                        Some(profile) => launch_timed(&part.sequence, device, launch, profile)?,
                        None => part.linked.launch(launch)?,
                    }
                }
            }
            Ok(())
        });
        profile.into_iter().for_each(|profile| profile.finish(self.idle_operators()));
        issued
    }

    fn idle_operators(&self) -> Labels {
        let commands = self.parts.iter().flat_map(|part| &part.sequence.0);
        let launched = commands.flat_map(|command| &command.labels);
        let busy: FxHashSet<_> = launched.flat_map(|labels| labels.iter()).collect();
        let all = self.labels.iter().flat_map(|labels| labels.iter());
        all.filter(|label| !busy.contains(label)).cloned().collect()
    }
}

/// # Safety
/// As for [`Kernel::launch`].
unsafe fn launch_timed(
    sequence: &Sequence, device: Device, launch: &mut Launch, profile: &mut profiler::Run,
) -> Result<()> {
    for command in &sequence.0 {
        if !command.is_idle(launch) {
            // SAFETY: the contract is this function's own.
            profile.time(device, &command.labels, || unsafe { command.launch(launch) })?;
        }
    }
    Ok(())
}
