//! Runs a fused expression block by block, each term as one vectorised slice kernel.
//!
//! A block is small enough for its registers to stay in the first-level cache. It is a run of
//! whole rows of the innermost loop, or a piece of one row.

use std::cell::Cell;
use std::ops::Range;
use std::slice;

use smallvec::SmallVec;

use super::convert::{self, Conversion, Fill, Rows, Transfer};
use super::reduce::Totals;
use crate::backend::{Kernel, Launch, MapOperand, MapTask, Source, TermKind};
use crate::base::{Class, DType, Result, Scalar, shape};
use crate::engine::{Address, parallel};
use crate::ir::{Func, Number, SliceKernel};

const BLOCK: usize = 1024;

/// Room for a block of any class. The padding keeps registers from sharing cache sets.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Register {
    _lanes: [u64; BLOCK + 8],
}

enum Instruction {
    Fill(Number, Fill),
    Load(usize, Transfer),
    Cast(usize, Conversion),
    /// The conversion wraps the result to a narrow integer type.
    Apply(Func, Option<Conversion>),
}

struct Step {
    instruction: Instruction,
    register: usize,
    /// The same in every block, so it is computed only for the first.
    invariant: bool,
}

pub struct Map {
    task: MapTask,
    steps: Vec<Step>,
    registers: usize,
    /// For each input and then each output, whether a block of it can be used where it lies.
    in_place: Vec<bool>,
    rows_per_block: usize,
    blocks_per_row: usize,
    /// For each reduced output, the copy from its totals.
    finishers: Vec<Option<Map>>,
}

/// The addresses and scalars of one launch.
#[derive(Clone, Copy)]
struct Arguments<'a> {
    inputs: &'a [Address],
    outputs: &'a [Address],
    scalars: &'a [Scalar],
}

struct Block {
    rows: Range<usize>,
    columns: Range<usize>,
}

impl Map {
    pub fn new(task: MapTask) -> Self {
        let inner = task.sizes[task.sizes.len() - 1];
        let rows_per_block = (BLOCK / inner).max(1);
        let gapless = shape::contiguous_strides(&task.sizes);
        let in_place = |operand: &MapOperand| {
            let adjacent = operand.strides == gapless
                || rows_per_block == 1 && operand.strides.last() == Some(&1);
            adjacent && operand.source == Source::Memory && operand.dtype == operand.dtype.widened()
        };
        let (steps, registers) = assign_registers(&task, inner <= BLOCK);
        let finisher = |(result, output): (&crate::backend::MapResult, &MapOperand)| {
            result.reduction.map(|_| Self::new(Totals::finisher(&task, output)))
        };
        Self {
            steps,
            registers,
            in_place: task.operands().map(in_place).collect(),
            rows_per_block,
            blocks_per_row: inner.div_ceil(BLOCK),
            finishers: task.expr.results.iter().zip(&task.outputs).map(finisher).collect(),
            task,
        }
    }

    fn inner(&self) -> usize {
        self.task.sizes[self.task.sizes.len() - 1]
    }

    fn block(&self, index: usize, rows: usize) -> Block {
        let (row, column) = (
            index / self.blocks_per_row * self.rows_per_block,
            index % self.blocks_per_row * BLOCK,
        );
        Block {
            rows: row..rows.min(row + self.rows_per_block),
            columns: column..self.inner().min(column + BLOCK),
        }
    }

    /// The offset of the start of each of a block's rows.
    fn starts(&self, strides: &[isize], block: &Block, starts: &mut SmallVec<[isize; 32]>) {
        starts.clear();
        let outer = strides.len() - 1;
        let mut row = block.rows.start;
        while row < block.rows.end {
            let (mut offset, mut rest) = (block.columns.start as isize * strides[outer], row);
            for axis in (0..outer).rev() {
                offset += (rest % self.task.sizes[axis]) as isize * strides[axis];
                rest /= self.task.sizes[axis];
            }
            // Rows are evenly spaced until the loop around them wraps.
            let (size, step) =
                outer.checked_sub(1).map_or((1, 0), |a| (self.task.sizes[a], strides[a]));
            let run = (size - row % size).min(block.rows.end - row);
            starts.extend((0..run as isize).map(|i| offset + i * step));
            row += run;
        }
    }

    /// Computes a range of blocks, and returns the totals of each reduced output.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn run(&self, blocks: Range<usize>, arguments: Arguments) -> Vec<Totals> {
        thread_local!(static REGISTERS: Cell<Vec<Register>> = const { Cell::new(Vec::new()) });
        let mut registers = REGISTERS.try_with(Cell::take).unwrap_or_default();
        if registers.len() < self.registers {
            registers.resize(self.registers, Register { _lanes: [0; BLOCK + 8] });
        }
        let first_register = registers.as_mut_ptr() as Address;

        let MapTask { expr, inputs, outputs, .. } = &self.task;
        let rows = self.task.count() / self.inner();
        let covered =
            self.block(blocks.start, rows).rows.start..self.block(blocks.end - 1, rows).rows.end;
        let reductions =
            expr.results.iter().filter_map(|r| Some((r.reduction?, expr.terms[r.term].dtype)));
        let mut totals: Vec<_> = reductions
            .map(|(kind, dtype)| Totals::new(&self.task, kind, dtype, &covered))
            .collect();
        let total_strides =
            if totals.is_empty() { SmallVec::new() } else { self.task.total_strides() };

        // An output that is also an input is written only after the whole expression has read it.
        let aliased = arguments.outputs.iter().any(|output| arguments.inputs.contains(output));
        let written_directly = |term: usize| {
            let output =
                expr.results.iter().position(|r| r.term == term && r.reduction.is_none())?;
            (!aliased && self.in_place[inputs.len() + output] && !self.steps[term].invariant)
                .then_some(output)
        };
        let direct: SmallVec<[Option<usize>; 16]> =
            (0..self.steps.len()).map(written_directly).collect();
        let mut values: SmallVec<[Address; 16]> = SmallVec::from_elem(0, self.steps.len());
        let mut starts = SmallVec::new();

        for index in blocks.clone() {
            let block = self.block(index, rows);
            let first = index == blocks.start;
            for (term, step) in
                self.steps.iter().enumerate().filter(|(_, step)| first || !step.invariant)
            {
                // An invariant term must serve later blocks too, which may be larger than this one.
                let block = if step.invariant { &self.block(0, rows) } else { &block };
                let len = block.rows.len() * block.columns.len();
                let mut locate = |operand: &MapOperand, base: Address| {
                    self.starts(
                        &operand.strides,
                        &Block {
                            rows: block.rows.start..block.rows.start + 1,
                            columns: block.columns.clone(),
                        },
                        &mut starts,
                    );
                    base.wrapping_add_signed(starts[0] * operand.dtype.size() as isize)
                };
                let to = match direct[term] {
                    Some(output) => locate(&outputs[output], arguments.outputs[output]),
                    None => first_register + step.register * size_of::<Register>(),
                };
                values[term] = to;
                // SAFETY: registers hold a block of any class, no term shares one with its
                // arguments, and by `launch`'s contract the strides stay inside the operands.
                unsafe {
                    match step.instruction {
                        Instruction::Fill(number, fill) => {
                            fill(number.resolve(arguments.scalars), to, len)
                        }
                        Instruction::Load(input, _)
                            if self.in_place[input] && !aliased && direct[term].is_none() =>
                        {
                            values[term] = locate(&inputs[input], arguments.inputs[input]);
                        }
                        Instruction::Load(input, load) => {
                            load(
                                &self.rows(input, arguments.inputs[input], block, &mut starts),
                                to,
                            );
                        }
                        Instruction::Cast(argument, convert) => convert(values[argument], to, len),
                        Instruction::Apply(func, wrap) => {
                            let term = &expr.terms[term];
                            let argument = |i: usize| {
                                values[term.kind.arguments()[i.min(func.row().arity - 1)]]
                            };
                            apply(func, term.dtype, [0, 1, 2].map(argument), to, len);
                            wrap.inspect(|wrap| wrap(to, to, len));
                        }
                    }
                }
            }

            let mut totals = totals.iter_mut();
            for (output, result) in expr.results.iter().enumerate() {
                let value = values[result.term];
                if let Some(total) = result.reduction.and_then(|_| totals.next()) {
                    self.starts(&total_strides, &block, &mut starts);
                    // SAFETY: the term holds this block's values.
                    unsafe { total.absorb(value, &starts, block.columns.len()) };
                } else if direct[result.term] != Some(output) {
                    let rows = self.rows(
                        inputs.len() + output,
                        arguments.outputs[output],
                        &block,
                        &mut starts,
                    );
                    // SAFETY: as above.
                    unsafe { convert::storer(outputs[output].dtype)(&rows, value) };
                }
            }
        }
        let _ = REGISTERS.try_with(|kept| kept.set(registers));
        totals
    }

    /// A block of the input or output with this position among the operands.
    fn rows<'a>(
        &self, operand: usize, base: Address, block: &Block, starts: &'a mut SmallVec<[isize; 32]>,
    ) -> Rows<'a> {
        let inputs = &self.task.inputs;
        let MapOperand { source, strides, .. } =
            inputs.get(operand).unwrap_or_else(|| &self.task.outputs[operand - inputs.len()]);
        let base = if let Source::Index(first) = source { *first as Address } else { base };
        let (mut rows, mut len) = (block.rows.clone(), block.columns.len());
        if self.in_place[operand] {
            (rows, len) = (rows.start..rows.start + 1, len * rows.len());
        }
        self.starts(strides, &Block { rows, columns: block.columns.clone() }, starts);
        Rows { base, starts, len, stride: strides[strides.len() - 1] }
    }
}

impl Kernel for Map {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let arguments =
            Arguments { inputs: launch.inputs, outputs: launch.outputs, scalars: launch.scalars };
        let rows = self.task.count() / self.inner();
        let blocks = rows.div_ceil(self.rows_per_block) * self.blocks_per_row;
        let reduces = self.finishers.iter().any(Option::is_some);
        let threads = parallel::threads_for(self.task.count() * self.steps.len() / 4).min(blocks);
        // SAFETY: the contract is this function's own, and pieces write different elements.
        let run = |blocks| unsafe { self.run(blocks, arguments) };

        let totals = if threads == 1 {
            run(0..blocks)
        } else {
            // Each piece of a reduction has totals of its own, so it gets fewer pieces.
            let pieces = blocks.min(if reduces { threads } else { 4 * threads });
            let mut partials: Vec<_> = (0..pieces).map(|_| Vec::new()).collect();
            parallel::for_each(threads, partials.iter_mut().enumerate(), |(i, partial)| {
                *partial = run(i * blocks / pieces..(i + 1) * blocks / pieces);
            });
            let merge = |all: Vec<Totals>, next| {
                all.into_iter().zip(next).map(|(a, b)| a.merged(b)).collect()
            };
            partials.into_iter().reduce(merge).unwrap_or_default()
        };

        let finishers = self
            .finishers
            .iter()
            .zip(launch.outputs)
            .filter_map(|(f, &to)| Some((f.as_ref()?, to)));
        for (total, (finisher, output)) in totals.iter().zip(finishers) {
            let mut copy = Launch {
                inputs: &[total.address()],
                outputs: &[output],
                queued: launch.queued,
                ..*launch
            };
            // SAFETY: the totals are whole and gapless, as the finisher expects.
            unsafe { finisher.launch(&mut copy)? };
        }
        Ok(())
    }
}

/// Translates the terms, reusing a register once its term has had its last use.
fn assign_registers(task: &MapTask, whole_rows: bool) -> (Vec<Step>, usize) {
    let terms = &task.expr.terms;
    let mut last_use: Vec<_> = (0..terms.len()).collect();
    for (index, term) in terms.iter().enumerate() {
        term.kind.arguments().iter().for_each(|&argument| last_use[argument] = index);
    }
    task.expr.results.iter().for_each(|result| last_use[result.term] = usize::MAX);

    let (mut steps, mut free, mut count) = (Vec::<Step>::new(), Vec::new(), 0);
    for (index, term) in terms.iter().enumerate() {
        let mut invariant = term.kind.arguments().iter().all(|&argument| steps[argument].invariant);
        let instruction = match term.kind {
            TermKind::Load(input) => {
                let MapOperand { source, dtype, strides } = &task.inputs[input];
                invariant = strides[..strides.len() - usize::from(whole_rows)]
                    .iter()
                    .all(|&step| step == 0);
                match source {
                    Source::Number(number) => Instruction::Fill(*number, convert::filler(*dtype)),
                    Source::Index(_) => Instruction::Load(input, convert::load_indices),
                    Source::Memory => Instruction::Load(input, convert::loader(*dtype)),
                }
            }
            TermKind::Cast(from) => {
                Instruction::Cast(from, convert::conversion(terms[from].dtype.class(), term.dtype))
            }
            TermKind::Apply(func, _) => {
                let narrow = term.dtype.class() == Class::I64 && term.dtype != DType::I64;
                Instruction::Apply(
                    func,
                    narrow.then(|| convert::conversion(Class::I64, term.dtype)),
                )
            }
        };
        // With a single block nothing is gained, and an output could not be written directly.
        invariant &= task.count() > BLOCK;
        let register = if invariant { None } else { free.pop() }.unwrap_or_else(|| {
            count += 1;
            count - 1
        });
        for &argument in term.kind.arguments() {
            let Step { register, invariant, .. } = steps[argument];
            if last_use[argument] == index && !invariant && !free.contains(&register) {
                free.push(register);
            }
        }
        steps.push(Step { instruction, register, invariant });
    }
    (steps, count)
}

/// # Safety
/// Each address must hold `len` values of the dtype's class, and `to` must be apart from the rest.
unsafe fn apply(func: Func, dtype: DType, arguments: [Address; 3], to: Address, len: usize) {
    unsafe fn call<T>(kernel: SliceKernel<T>, arguments: [Address; 3], to: Address, len: usize) {
        // SAFETY: by the contract of `apply`.
        unsafe {
            let arguments = arguments.map(|at| slice::from_raw_parts(at as *const T, len));
            kernel(arguments, slice::from_raw_parts_mut(to as *mut T, len));
        }
    }

    let kernels = &func.row().cpu;
    // SAFETY: by this function's contract.
    unsafe {
        match dtype.class() {
            Class::F32 => call(kernels.f32, arguments, to, len),
            Class::F64 => call(kernels.f64, arguments, to, len),
            Class::I64 => {
                call(kernels.i64.expect("recording casts such integers"), arguments, to, len)
            }
        }
    }
}
