//! Turns a lowered graph into commands: schedules it, lays out its memory and compiles its kernels.

use std::sync::Arc;

use backend::{Command, Job, Kernel, Location, Schedule, Step, View, Work};
use base::Result;
use base::shape::Axes;
use ir::Graph;
use rustc_hash::FxHashMap;

use crate::events::Events;
use crate::hazards::Hazards;
use crate::passes::Compiler;
use crate::{arena, scheduler};

/// How many elements a routine must produce to count as long.
const LONG_FROM: usize = 1 << 20;

/// What is asked of a graph's outputs.
#[derive(Clone, Copy)]
pub struct Outputs {
    /// How many of the leading outputs must be row-major. The rest may have any order of axes.
    pub row_major: usize,
    /// Whether the outputs are gradients, each of which is finished as early as possible.
    pub are_gradients: bool,
}

pub struct Routine {
    pub commands: Vec<Command>,
    pub events: Events,
    pub hazards: Hazards,
    pub output_orders: Vec<Axes>,
    pub scratch_bytes: usize,
    /// Whether a GPU takes far longer to run the routine than the host takes to issue it.
    pub is_long: bool,
}

impl Routine {
    pub fn new(graph: &Graph, outputs: Outputs, compiler: Compiler) -> Result<Self> {
        Self::of(graph, scheduler::schedule(graph, outputs.row_major, compiler)?, outputs, compiler)
    }

    /// The same, once the graph has been scheduled.
    pub fn of(
        graph: &Graph, mut schedule: Schedule, outputs: Outputs, compiler: Compiler,
    ) -> Result<Self> {
        if compiler.fuses {
            compiler.backend.fuse_schedule(&mut schedule);
        }
        let events =
            if outputs.are_gradients { Events::place(&mut schedule) } else { Events::default() };
        compiler.dump.schedule(&schedule);
        let (offsets, scratch_bytes) = arena::pack(&schedule, compiler.backend.overlap())?;
        let hazards = Hazards::new(graph.inputs.len(), &schedule);
        let Schedule { buffers, mut steps, output_orders } = schedule;
        let produced = steps.iter().flat_map(|step| &step.outputs).map(|view| view.ty().count());
        let is_long = produced.fold(0, usize::saturating_add) >= LONG_FROM;

        let locate = |view: &View| match view.buffer() {
            Some(b) => Location {
                home: Some(buffers[b].home),
                first: offsets[b] as isize + view.offset * view.dtype.size() as isize,
                buffer: offsets[b]..offsets[b] + buffers[b].bytes,
            },
            None => Location::default(),
        };
        let copies: Vec<_> = steps.iter().map(is_plain_copy).collect();
        let kernels = compile(&mut steps, compiler)?;
        let command = |((step, kernel), is_plain_copy): ((Step, _), _)| Command {
            kernel,
            inputs: step.inputs.iter().map(locate).collect(),
            outputs: step.outputs.iter().map(locate).collect(),
            is_plain_copy,
            labels: step.labels,
        };
        let commands = steps.into_iter().zip(kernels).zip(copies).map(command).collect();
        Ok(Self { commands, events, hazards, output_orders, scratch_bytes, is_long })
    }
}

fn is_plain_copy(step: &Step) -> bool {
    matches!((&step.work, &step.inputs[..], &step.outputs[..]), (Work::Map(nest), [from], [to])
        if nest.expr.terms.len() == 1 && from.coincides_with(to))
}

/// Compiles a kernel for each step, taking the work out of the step. Layers repeat the same few
/// jobs, and equal jobs share one kernel.
fn compile(steps: &mut [Step], compiler: Compiler) -> Result<Vec<Arc<dyn Kernel>>> {
    let (mut positions, mut sources) = (FxHashMap::default(), Vec::new());
    for Step { work, inputs, outputs, .. } in steps {
        let job = match std::mem::replace(work, Work::Batch(Vec::new())) {
            Work::Map(nest) => Job::Map(nest.task(inputs, outputs)),
            Work::Batch(tasks) => Job::Batch(tasks),
            Work::Primitive(task) => Job::Primitive(task),
            Work::Followed(both) => Job::Followed(both),
            Work::Loop(kernel) => {
                sources.push(Source::Compiled(kernel));
                continue;
            }
        };
        let next = positions.len();
        sources.push(Source::Job(*positions.entry(job).or_insert(next)));
    }
    let mut jobs: Vec<_> = positions.into_iter().collect();
    jobs.sort_unstable_by_key(|&(_, position)| position);
    let kernels = compiler.backend.compile(jobs.into_iter().map(|(job, _)| job).collect())?;
    let kernels: Vec<Arc<dyn Kernel>> = kernels.into_iter().map(Arc::from).collect();
    let kernel = |source| match source {
        Source::Compiled(kernel) => kernel,
        Source::Job(position) => kernels[position].clone(),
    };
    Ok(sources.into_iter().map(kernel).collect())
}

/// Where a step's kernel comes from.
enum Source {
    Compiled(Arc<dyn Kernel>),
    Job(usize),
}
