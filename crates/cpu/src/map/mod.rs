//! Runs a fused expression block by block, each term as one vectorised slice kernel.
//!
//! A block is small enough for its registers to stay in the first-level cache. It is a run of
//! whole rows of the innermost loop, or a piece of one row.

mod convert;
mod reduce;
mod steps;
mod tiled;
mod worker;

use std::ops::Range;

use backend::{Kernel, Launch, MapOperand, MapResult, MapTask, Source};
use base::shape::{self, Strides};
use base::{Class, Result, Scalar};
use engine::{Address, parallel};
use reduce::Totals;
use steps::{Assignment, assign_registers, simplified};
pub use tiled::Tiled;

/// The elements in a block. A map with few registers, all of float32, has room for twice as many.
const BLOCK: usize = 1024;
const FEW_REGISTERS: usize = 4;
/// From this many elements on, a map's operands are not likely to be in a core's own cache.
const STREAMED_FROM: usize = 1 << 17;

/// The offsets of a block's rows.
type Starts = Vec<isize>;

pub struct Map {
    task: MapTask,
    steps: Vec<Assignment>,
    registers: usize,
    /// For each input and then each output, whether its blocks can be used without a copy to a
    /// register.
    in_place: Vec<bool>,
    /// For each operand, whether it is contiguous in loop order, so that a block's address is
    /// trivial.
    gapless: Vec<bool>,
    /// The operands whose next block is prefetched, a part before each function that is applied.
    streamed: Vec<usize>,
    /// How many elements each of those parts has.
    prefetched: usize,
    total_strides: Strides,
    block: usize,
    rows: usize,
    rows_per_block: usize,
    blocks_per_row: usize,
    blocks: usize,
    work: usize,
    /// For each reduced output, the map that copies its totals to it.
    finishers: Vec<Option<Map>>,
}

/// The addresses and scalars of one launch.
#[derive(Clone, Copy)]
struct Arguments<'a> {
    inputs: &'a [Address],
    outputs: &'a [Address],
    scalars: &'a [Scalar],
}

impl<'a> Arguments<'a> {
    fn of(launch: &Launch<'a>) -> Self {
        Self { inputs: launch.inputs, outputs: launch.outputs, scalars: launch.scalars }
    }
}

struct Block {
    rows: Range<usize>,
    columns: Range<usize>,
}

impl Block {
    fn len(&self) -> usize {
        self.rows.len() * self.columns.len()
    }
}

impl Map {
    pub fn new(task: MapTask) -> Self {
        let task = MapTask { expr: simplified(&task), ..task };
        let inner = task.sizes[task.sizes.len() - 1];
        let is_narrow = task.expr.terms.iter().all(|term| term.dtype.class() == Class::F32);
        let (mut block, (mut steps, mut registers)) = (BLOCK, assign_registers(&task, BLOCK));
        if is_narrow && registers <= FEW_REGISTERS && task.count() > 2 * BLOCK {
            (block, (steps, registers)) = (2 * BLOCK, assign_registers(&task, 2 * BLOCK));
        }
        let rows_per_block = (block / inner).max(1);
        let gapless = shape::contiguous_strides(&task.sizes);
        let in_place = |operand: &MapOperand| {
            let adjacent = operand.strides == gapless
                || rows_per_block == 1 && operand.strides.last() == Some(&1);
            adjacent && operand.source == Source::Memory && operand.dtype == operand.dtype.widened()
        };
        let finisher = |(result, output): (&MapResult, &MapOperand)| {
            let dtype = task.expr.terms[result.term].dtype;
            result.reduction.map(|kind| Self::new(Totals::finisher(&task, kind, dtype, output)))
        };
        let (rows, blocks_per_row) = (task.count() / inner, inner.div_ceil(block));
        let cost: usize = steps.iter().map(|step| step.instruction.cost()).sum();
        let functions = steps.iter().filter(|step| step.applies_function()).count();
        // A single function reads and writes all the time, so the processor's own prefetching suffices.
        let streams = task.count() >= STREAMED_FROM && functions > 1;
        let is_streamed = |(position, operand): (usize, &MapOperand)| {
            let is_whole = operand.source == Source::Memory && operand.strides == gapless;
            (streams && is_whole).then_some(position)
        };
        Self {
            streamed: task.operands().enumerate().filter_map(is_streamed).collect(),
            prefetched: block.div_ceil(functions.max(1)),
            work: task.count().saturating_mul(cost) / 4,
            steps,
            registers,
            in_place: task.operands().map(in_place).collect(),
            gapless: task.operands().map(|operand| operand.strides == gapless).collect(),
            total_strides: task.total_strides(),
            block,
            rows,
            rows_per_block,
            blocks_per_row,
            blocks: rows.div_ceil(rows_per_block) * blocks_per_row,
            finishers: task.expr.results.iter().zip(&task.outputs).map(finisher).collect(),
            task,
        }
    }

    fn block(&self, index: usize) -> Block {
        let (run, piece) = divide(index, self.blocks_per_row);
        let (row, column) = (run * self.rows_per_block, piece * self.block);
        let inner = self.task.sizes[self.task.sizes.len() - 1];
        Block {
            rows: row..self.rows.min(row + self.rows_per_block),
            columns: column..inner.min(column + self.block),
        }
    }

    /// The position of a block's first element in a gapless operand.
    fn first_element(&self, block: &Block) -> usize {
        block.rows.start * self.task.sizes[self.task.sizes.len() - 1] + block.columns.start
    }

    /// Sets `starts` to the offset of `column` in each of the `rows`.
    fn starts(
        &self, strides: &[isize], mut rows: Range<usize>, column: usize, starts: &mut Starts,
    ) {
        let (sizes, outer) = (&self.task.sizes, strides.len() - 1);
        // Rows are evenly spaced until the loop around them wraps.
        let (size, step) = outer.checked_sub(1).map_or((1, 0), |axis| (sizes[axis], strides[axis]));
        starts.clear();
        while !rows.is_empty() {
            let (mut offset, mut rest) = (column as isize * strides[outer], rows.start);
            for axis in (0..outer).rev() {
                let position;
                (rest, position) = divide(rest, sizes[axis]);
                offset += position as isize * strides[axis];
            }
            let run = (size - divide(rows.start, size).1).min(rows.len());
            starts.extend((0..run).map(|i| offset + i as isize * step));
            rows.start += run;
        }
    }
}

/// The quotient and remainder. A division takes as long as a short kernel, and most are trivial.
fn divide(number: usize, divisor: usize) -> (usize, usize) {
    match divisor {
        1 => (number, 0),
        _ if number < divisor => (0, number),
        _ => (number / divisor, number % divisor),
    }
}

impl Kernel for Map {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        // SAFETY: the contract is this function's own.
        unsafe { self.run(Arguments::of(launch), usize::MAX) }
    }
}

impl Map {
    /// Runs the map on at most `most_threads` threads.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn run(&self, arguments: Arguments, most_threads: usize) -> Result<()> {
        let blocks = self.blocks;
        let threads = parallel::threads_for(self.work).min(blocks).min(most_threads);
        // SAFETY: the contract is this function's own, and pieces write different elements.
        let run = |blocks| unsafe { worker::run(self, blocks, arguments) };

        let totals = if threads == 1 {
            run(0..blocks)?
        } else {
            // Each piece of a reduction needs totals of its own, so a reduction has fewer pieces.
            let reduces = self.finishers.iter().any(Option::is_some);
            let pieces = blocks.min(if reduces { threads } else { 4 * threads });
            let mut partials: Vec<_> = (0..pieces).map(|_| Ok(Vec::new())).collect();
            parallel::in_shares(threads, partials.iter_mut().enumerate(), |(i, partial)| {
                *partial = run(parallel::part(i, pieces, blocks));
            });
            let mut totals: Vec<Totals> = partials.remove(0)?;
            for partial in partials {
                totals.iter_mut().zip(partial?).try_for_each(|(total, next)| total.merge(next))?;
            }
            totals
        };

        let finishers = self
            .finishers
            .iter()
            .zip(arguments.outputs)
            .filter_map(|(f, &to)| Some((f.as_ref()?, to)));
        for (total, (finisher, output)) in totals.iter().zip(finishers) {
            let copy = Arguments { inputs: &[total.address()], outputs: &[output], ..arguments };
            // SAFETY: the totals are whole and gapless, as the finisher expects.
            unsafe { finisher.run(copy, most_threads)? };
        }
        Ok(())
    }
}
