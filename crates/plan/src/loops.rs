//! Compiles a loop's body once, and runs it for each step, so a plan's size does not depend on the
//! number of steps.

use std::ops::Range;
use std::sync::OnceLock;

use backend::{Backend, Kernel, Launch, Sequence, Track, WholeLoop};
use base::{Device, Result, Type};
use engine::{Address, Scratch, parallel};
use ir::{Graph, Id, Loop, Node, Prim, Val};

use crate::arena::ALIGNMENT;
use crate::passes::Compiler;
use crate::routine::{Outputs, Routine};
use crate::scheduler;

/// Threads take whole steps only if each then needs no more scratch memory than this.
const MOST_SCRATCH_EACH: usize = 4 << 20;

/// Traces the loop with its body lowered to the kernel level. `is_reused` marks the operands that
/// are worth repacking; the repacking is hoisted out of the loop.
pub fn lower(
    looped: &Loop, operands: &[Val], is_read: &[bool], is_reused: &[bool], compiler: Compiler,
) -> Result<Vec<Option<Val>>> {
    let body = compiler.simplify(looped.body.clone())?;
    let body = match compiler.lower(body.clone(), is_reused, &[])? {
        // Folds into float16 weights cannot be checked inside a loop, so they are not made.
        (_, Some(folds)) => compiler.lower(body, is_reused, &folds.products)?.0,
        (lowered, None) => lowered,
    };
    Loop { body, ..*looped }.apply(operands, is_read)
}

/// Runs a loop. Its outputs are the loop's results that are read, and then its scratch memory.
pub struct LoopKernel {
    backend: &'static dyn Backend,
    body: Body,
    steps: usize,
    reverse: bool,
    guard: Option<usize>,
    /// The loop's work, if the CPU's threads can take its steps in any order, and otherwise 0.
    divisible_work: usize,
    /// For each sliced operand, the bytes in one row.
    row_bytes: Vec<usize>,
    /// Where each output of the body goes.
    destinations: Vec<Destination>,
    /// For each state whose final value is read, the position of that output and a kernel that
    /// copies to it.
    deliveries: Vec<Option<(usize, Sequence)>>,
    /// The size of the scratch memory: the body's own, followed by the alternating buffers.
    pub scratch_bytes: usize,
}

enum Body {
    /// The kernels of one step.
    Step(Sequence),
    Whole(Box<dyn WholeLoop>),
}

enum Destination {
    /// The rows of one of the kernel's outputs.
    Rows { output: usize, bytes: usize },
    /// Two places in the scratch memory, which the steps write in turn.
    Alternating([usize; 2]),
}

impl Body {
    /// With the size of its scratch memory.
    fn new(looped: &Loop, compiler: Compiler) -> Result<(Self, usize)> {
        let outputs = row_major(&looped.body);
        let schedule = scheduler::schedule(&looped.body, outputs.row_major, compiler)?;
        if compiler.fuses
            && let Some(whole) = compiler.backend.whole_loop(looped, &schedule)?
        {
            compiler.dump.schedule(&schedule);
            return Ok((Self::Whole(whole), 0));
        }
        let routine = Routine::of(&looped.body, schedule, outputs, compiler)?;
        Ok((Self::Step(Sequence(routine.commands)), routine.scratch_bytes))
    }
}

impl LoopKernel {
    pub fn new(looped: &Loop, is_read: &[bool], compiler: Compiler) -> Result<Self> {
        let &Loop { ref body, states, sliced, steps, reverse, guard } = looped;
        let (kernels, mut scratch_bytes) = Body::new(looped, compiler)?;
        let position = |result: usize| is_read[..result].iter().filter(|&&it| it).count();
        let destination = |(index, &id): (usize, &Id)| {
            let bytes = body[id].ty.bytes();
            if is_read[states + index] {
                return Destination::Rows { output: position(states + index), bytes };
            }
            Destination::Alternating([(); 2].map(|()| {
                let start = scratch_bytes;
                scratch_bytes += bytes.next_multiple_of(ALIGNMENT);
                start
            }))
        };
        let destinations = body.outputs.iter().enumerate().map(destination).collect();
        let delivery = |state: usize| {
            let deliver = || Ok((position(state), copier(&body[body.inputs[state]].ty, compiler)?));
            is_read[state].then(deliver).transpose()
        };
        let is_divisible = compiler.device == Device::Cpu
            && states == 0
            && guard.is_none()
            && scratch_bytes <= MOST_SCRATCH_EACH;
        Ok(Self {
            divisible_work: if is_divisible { work(looped) } else { 0 },
            backend: compiler.backend,
            body: kernels,
            steps,
            reverse,
            guard,
            row_bytes: body.inputs[states..][..sliced]
                .iter()
                .map(|&id| body[id].ty.bytes())
                .collect(),
            destinations,
            deliveries: (0..states).map(delivery).collect::<Result<_>>()?,
            scratch_bytes,
        })
    }

    /// Where the body's inputs and then its outputs lie, in a loop over so many rows.
    fn tracks(&self, launch: &Launch, rows: usize, scratch: Address) -> Vec<Track> {
        let by_rows = |start: Address, bytes: usize| match self.reverse {
            true => Track::new(start + rows.saturating_sub(1) * bytes, -(bytes as isize), 0),
            false => Track::new(start, bytes as isize, 0),
        };
        let outputs = self.destinations.iter().map(|destination| match *destination {
            Destination::Rows { output, bytes } => by_rows(launch.outputs[output], bytes),
            Destination::Alternating([even, odd]) => {
                Track::new(scratch + even, 0, (odd - even) as isize)
            }
        });
        let (states, others) = launch.inputs.split_at(self.deliveries.len());
        let (sliced, invariants) = others.split_at(self.row_bytes.len());
        let states = outputs.clone().zip(states).map(|(output, &first)| output.one_behind(first));
        let sliced =
            sliced.iter().zip(&self.row_bytes).map(|(&start, &bytes)| by_rows(start, bytes));
        let invariants = invariants.iter().map(|&address| Track::new(address, 0, 0));
        states.chain(sliced).chain(invariants).chain(outputs).collect()
    }

    /// Runs some of the steps, and returns the number of the first that it has not run.
    ///
    /// # Safety
    /// As for [`Kernel::launch`], with the tracks in that scratch memory, after the earlier steps that these read.
    unsafe fn run(
        &self, body: &Sequence, launch: &mut Launch, tracks: &[Track], scratch: Address,
        steps: Range<usize>,
    ) -> Result<usize> {
        let mut addresses = vec![scratch; tracks.len() + 1];
        for step in steps.clone() {
            addresses.iter_mut().zip(tracks).for_each(|(address, track)| *address = track.at(step));
            let (inputs, outputs) = addresses.split_at(launch.inputs.len());
            // SAFETY: every row lies within its array, and a step writes neither the row nor the half
            // of the scratch memory that it reads its states from.
            unsafe {
                if self.has_ended(&inputs[..self.deliveries.len()])? {
                    return Ok(step);
                }
                body.launch(&mut Launch { inputs, outputs, queued: launch.queued, ..*launch })?;
            }
        }
        Ok(steps.end)
    }

    /// Lets threads take whole steps, each with scratch memory of its own. Returns how many steps that
    /// has run. Any others are too few to keep the threads busy, which do better to divide their kernels.
    ///
    /// # Safety
    /// As for [`Kernel::launch`], and the work must be divisible.
    unsafe fn divide(&self, body: &Sequence, launch: &Launch) -> Result<usize> {
        let threads = parallel::threads_for(self.divisible_work);
        let rest = self.steps % threads;
        let is_enough = 2 * rest > parallel::threads_for(self.divisible_work / self.steps);
        let steps = if is_enough { self.steps } else { self.steps - rest };
        if threads == 1 || steps == 0 {
            return Ok(0);
        }
        let scratch = (0..threads.min(steps)).map(|_| Scratch::new(self.scratch_bytes));
        let failure = OnceLock::new();
        parallel::in_shares_with(scratch.collect::<Result<_>>()?, 0..steps, |scratch, step| {
            let (tracks, queued) =
                (self.tracks(launch, self.steps, scratch.address()), &mut Vec::new());
            let launch = &mut Launch { queued, ..*launch };
            // SAFETY: by the contract, and no other step writes this one's rows.
            let result =
                unsafe { self.run(body, launch, &tracks, scratch.address(), step..step + 1) };
            result.map_or_else(|error| drop(failure.set(error)), drop);
        });
        failure.into_inner().map_or(Ok(steps), Err)
    }

    /// How many leading rows the loop runs over at most. A guarding state may end it earlier.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn rows(&self, operands: &[Address]) -> Result<usize> {
        let Some(guard) = self.guard.filter(|&guard| guard >= self.deliveries.len()) else {
            return Ok(self.steps);
        };
        let mut flags = engine::heap::zeros(self.steps)?;
        // SAFETY: a sliced guard has a flag for each step.
        unsafe { self.backend.read_flags(operands[guard], &mut flags)? };
        Ok(flags.partition_point(|&flag| flag != 0))
    }

    /// Whether a state that guards the loop has ended it.
    ///
    /// # Safety
    /// The addresses must be those of the states.
    unsafe fn has_ended(&self, states: &[Address]) -> Result<bool> {
        let Some(&address) = self.guard.and_then(|guard| states.get(guard)) else {
            return Ok(false);
        };
        let mut flag = [0];
        // SAFETY: a state that guards is one boolean.
        unsafe { self.backend.read_flags(address, &mut flag) }.map(|()| flag == [0])
    }
}

/// Roughly the simple operations of all steps, counted as the elements that they produce.
fn work(looped: &Loop) -> usize {
    let of_node = |node: &Node| match &node.prim {
        Prim::Loop(inner) => work(inner),
        prim if prim.is_view() || node.inputs.is_empty() => 0,
        _ => node.ty.count(),
    };
    looped
        .body
        .nodes
        .iter()
        .map(of_node)
        .fold(0, usize::saturating_add)
        .saturating_mul(looped.steps)
}

fn row_major(graph: &Graph) -> Outputs {
    Outputs { row_major: graph.outputs.len(), are_gradients: false }
}

fn copier(ty: &Type, compiler: Compiler) -> Result<Sequence> {
    let identity = ir::trace(|| Ok(vec![Val::input(ty.clone())]))?;
    Ok(Sequence(Routine::new(&identity, row_major(&identity), compiler)?.commands))
}

impl Kernel for LoopKernel {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let scratch = launch.outputs[launch.outputs.len() - 1];
        // SAFETY: the contract is this function's own.
        unsafe {
            let rows = self.rows(launch.inputs)?;
            let tracks = self.tracks(launch, rows, scratch);
            let steps = match &self.body {
                Body::Whole(whole) => whole.launch(&tracks, rows).map(|()| rows)?,
                Body::Step(body) => {
                    let done = if self.divisible_work > 0 { self.divide(body, launch)? } else { 0 };
                    self.run(body, launch, &tracks, scratch, done..rows)?
                }
            };
            for (state, delivery) in tracks.iter().zip(&self.deliveries) {
                let Some((output, copy)) = delivery else { continue };
                let (inputs, outputs) = (&[state.at(steps)], &[launch.outputs[*output], scratch]);
                copy.launch(&mut Launch { inputs, outputs, queued: launch.queued, ..*launch })?;
            }
        }
        Ok(())
    }

    fn is_repeatable(&self) -> bool {
        let Body::Step(body) = &self.body else { return true };
        self.guard.is_none() && body.is_repeatable()
    }

    fn launches(&self) -> usize {
        let Body::Step(body) = &self.body else { return 1 };
        self.steps.saturating_mul(body.launches())
    }
}
