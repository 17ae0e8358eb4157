//! Compiles a loop's body once, and runs it for each step, so a plan's size does not depend on the
//! number of steps.

use std::sync::OnceLock;

use backend::{Backend, Kernel, Launch, Sequence};
use base::{Device, Result, Type};
use engine::{Address, Scratch, parallel};
use ir::{Graph, Id, Loop, Node, Prim, Val};

use crate::arena::ALIGNMENT;
use crate::passes::Compiler;
use crate::routine::{Outputs, Routine};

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
    body: Sequence,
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

enum Destination {
    /// The rows of one of the kernel's outputs.
    Rows { output: usize, bytes: usize },
    /// Two places in the scratch memory, which the steps write in turn.
    Alternating([usize; 2]),
}

impl LoopKernel {
    pub fn new(looped: &Loop, is_read: &[bool], compiler: Compiler) -> Result<Self> {
        let &Loop { ref body, states, sliced, steps, reverse, guard } = looped;
        let routine = compile(body, compiler)?;
        let mut scratch_bytes = routine.scratch_bytes;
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
            body: Sequence(routine.commands),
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

    /// Points the body's sliced inputs and its outputs at the row of a step.
    fn aim(
        &self, launch: &Launch, step: usize, rows: usize, scratch: Address, inputs: &mut [Address],
        outputs: &mut [Address],
    ) {
        let row = if self.reverse { rows - 1 - step } else { step };
        for (input, bytes) in (self.deliveries.len()..).zip(&self.row_bytes) {
            inputs[input] = launch.inputs[input] + row * bytes;
        }
        for (address, destination) in outputs.iter_mut().zip(&self.destinations) {
            *address = match *destination {
                Destination::Rows { output, bytes } => launch.outputs[output] + row * bytes,
                Destination::Alternating(places) => scratch + places[step % 2],
            };
        }
        outputs[self.destinations.len()] = scratch;
    }

    /// Lets threads take whole steps, each with scratch memory of its own. Returns how many steps that
    /// has run. Any others are too few to keep the threads busy, which do better to divide their kernels.
    ///
    /// # Safety
    /// As for [`Kernel::launch`], and the work must be divisible.
    unsafe fn divide(&self, launch: &Launch) -> Result<usize> {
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
            let (mut inputs, mut outputs) =
                (launch.inputs.to_vec(), vec![0; self.destinations.len() + 1]);
            self.aim(launch, step, self.steps, scratch.address(), &mut inputs, &mut outputs);
            let (inputs, outputs, queued) = (&inputs[..], &outputs[..], &mut Vec::new());
            // SAFETY: the row lies within each array, and no other step writes it.
            let result =
                unsafe { self.body.launch(&mut Launch { inputs, outputs, queued, ..*launch }) };
            result.unwrap_or_else(|error| drop(failure.set(error)));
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

fn compile(graph: &Graph, compiler: Compiler) -> Result<Routine> {
    Routine::new(graph, Outputs { row_major: graph.outputs.len(), are_gradients: false }, compiler)
}

fn copier(ty: &Type, compiler: Compiler) -> Result<Sequence> {
    let identity = ir::trace(|| Ok(vec![Val::input(ty.clone())]))?;
    Ok(Sequence(compile(&identity, compiler)?.commands))
}

impl Kernel for LoopKernel {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (states, scratch) = (self.deliveries.len(), launch.outputs[launch.outputs.len() - 1]);
        let (operands, results) = (launch.inputs, launch.outputs);
        let (mut inputs, mut outputs) =
            (operands.to_vec(), vec![scratch; self.destinations.len() + 1]);
        // SAFETY: every row lies within its array, and a step writes neither the row nor the half
        // of the scratch memory that it reads its states from.
        unsafe {
            let rows = self.rows(operands)?;
            let done = if self.divisible_work > 0 { self.divide(launch)? } else { 0 };
            for step in done..rows {
                if self.has_ended(&inputs[..states])? {
                    break;
                }
                self.aim(launch, step, rows, scratch, &mut inputs, &mut outputs);
                let queued = &mut *launch.queued;
                self.body.launch(&mut Launch {
                    inputs: &inputs,
                    outputs: &outputs,
                    queued,
                    ..*launch
                })?;
                inputs[..states].copy_from_slice(&outputs[..states]);
            }
            for (&last, delivery) in inputs.iter().zip(&self.deliveries) {
                let Some((output, copy)) = delivery else { continue };
                let (inputs, outputs) = (&[last], &[results[*output], scratch]);
                copy.launch(&mut Launch { inputs, outputs, queued: launch.queued, ..*launch })?;
            }
        }
        Ok(())
    }

    fn is_repeatable(&self) -> bool {
        self.guard.is_none() && self.body.is_repeatable()
    }

    fn launches(&self) -> usize {
        self.steps.saturating_mul(self.body.launches())
    }
}
