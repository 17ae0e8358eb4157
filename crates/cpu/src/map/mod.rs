//! Runs a fused expression block by block, each term as one vectorised slice kernel.
//!
//! A block is small enough for its registers to stay in the first-level cache.

mod apply;
mod blocks;
mod convert;
mod reduce;
mod rewrite;
mod steps;
mod tiled;
mod worker;

use backend::{Expr, Kernel, Launch, MapOperand, MapResult, MapTask, Source, Term, TermKind};
use base::shape::{self, Strides};
use base::{Result, Scalar};
use blocks::{Blocks, Walk};
use convert::Lane;
use engine::{Address, parallel};
use reduce::{Summand, Totals};
use smallvec::SmallVec;
use steps::{Assignment, assign_registers};
pub use tiled::Tiled;

/// The elements in a block. A map with few registers, all of 32 bits, has room for twice as many.
const BLOCK: usize = 1024;
const FEW_REGISTERS: usize = 4;
/// The elements in a block of a map that needs no registers, since it only reduces whole arrays.
const LONG_BLOCK: usize = 8 * BLOCK;
/// From this many elements on, a map's operands are not likely to be in a core's own cache.
const STREAMED_FROM: usize = 1 << 17;
const FEW_FUNCTIONS: usize = 3;

pub struct Map {
    task: MapTask,
    steps: Vec<Assignment>,
    registers: usize,
    blocks: Blocks,
    /// The layout of each input and then each output.
    layouts: Vec<Layout>,
    /// The number of rows in all of their walks.
    starts: usize,
    /// The operands whose next block is prefetched, a part before each function that is applied.
    streamed: Vec<usize>,
    /// How many elements each of those parts has.
    prefetched: usize,
    total_strides: Strides,
    work: usize,
    /// For each output, what a sum makes of its values.
    summands: SmallVec<[Summand; 2]>,
    /// For each reduced output, the map that copies its totals to it.
    finishers: Vec<Option<Box<Map>>>,
}

/// How an operand meets the blocks.
struct Layout {
    /// That of a reduced output goes through its totals.
    walk: Walk,
    /// Whether its blocks can be used without a copy to a register.
    in_place: bool,
    /// If it is contiguous in the order of the loops, the size of an element.
    gapless: Option<u8>,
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

impl Map {
    pub fn new(task: MapTask) -> Self {
        let (task, summands) = rewrite::simplified(task);
        let gapless = shape::contiguous_strides(&task.sizes);
        let is_whole = |it: &MapOperand| it.source == Source::Memory && it.strides == gapless;
        let (blocks, (steps, registers)) = cut(&task, is_whole);
        let (total_strides, mut starts) = (task.total_strides(), 0);
        let layout = |(position, (operand, strides)): (usize, (&MapOperand, &Strides))| {
            let walk = Walk::new(blocks, &task.sizes, strides, &mut starts);
            let in_place = walk.is_contiguous() && is_like_its_registers(&task, position);
            Layout {
                walk,
                in_place,
                gapless: is_whole(operand).then(|| operand.dtype.size() as u8),
            }
        };
        let operands = task.operands().zip(walked_strides(&task, &total_strides));
        let layouts = operands.enumerate().map(layout).collect();
        let finisher = |(result, output): (&MapResult, &MapOperand)| {
            let dtype = task.expr.terms[result.term].dtype;
            let copy = Totals::finisher(&task, result.reduction?, dtype, output);
            Some(Box::new(Self::new(copy)))
        };
        let cost: usize = steps.iter().map(|step| step.instruction.cost()).sum();
        let functions = steps.iter().filter(|step| step.applies_function()).count();
        // With few functions, memory is in use most of the time, and the processor's own prefetching
        // suffices.
        let streams = task.count() >= STREAMED_FROM && functions > FEW_FUNCTIONS;
        let is_streamed = |(position, operand)| (streams && is_whole(operand)).then_some(position);
        Self {
            streamed: task.operands().enumerate().filter_map(is_streamed).collect(),
            prefetched: blocks.longest().div_ceil(functions.max(1)),
            work: task.count().saturating_mul(cost) / 4,
            finishers: task.expr.results.iter().zip(&task.outputs).map(finisher).collect(),
            steps,
            registers,
            blocks,
            layouts,
            starts,
            total_strides,
            summands,
            task,
        }
    }

    /// Lists the rows of all the walks. That is done on each launch, so that plans stay small.
    fn list_starts(&self, list: &mut Vec<isize>) {
        if self.starts == 0 {
            return;
        }
        list.resize(list.len().max(self.starts), 0);
        let strides = walked_strides(&self.task, &self.total_strides);
        for (layout, strides) in self.layouts.iter().zip(strides) {
            layout.walk.list_starts(self.blocks, &self.task.sizes, strides, list);
        }
    }
}

/// Whether the elements of the operand at a position are in memory, in the form that they have in the
/// registers that they go to or come from.
fn is_like_its_registers(task: &MapTask, position: usize) -> bool {
    let Expr { terms, results } = &task.expr;
    let fits = |operand: &MapOperand, term: &Term| {
        let lane = Lane::of(operand.dtype);
        operand.source == Source::Memory
            && operand.dtype.size() == lane.size()
            && lane == Lane::of(term.dtype)
    };
    match position.checked_sub(task.inputs.len()) {
        Some(output) => fits(&task.outputs[output], &terms[results[output].term]),
        None => terms
            .iter()
            .filter(|term| term.kind == TermKind::Load(position))
            .all(|term| fits(&task.inputs[position], term)),
    }
}

/// The strides of each operand, or for a reduced output those of its totals.
fn walked_strides<'a>(task: &'a MapTask, totals: &'a Strides) -> impl Iterator<Item = &'a Strides> {
    let outputs = task.outputs.iter().zip(&task.expr.results);
    let outputs =
        outputs.map(move |(output, result)| result.reduction.map_or(&output.strides, |_| totals));
    task.inputs.iter().map(|input| &input.strides).chain(outputs)
}

/// The longest blocks that suit the task, with its instructions and their number of registers.
fn cut(
    task: &MapTask, is_whole: impl Fn(&MapOperand) -> bool,
) -> (Blocks, (Vec<Assignment>, usize)) {
    let in_blocks_of = |room| {
        let blocks = Blocks::new(&task.sizes, room);
        (blocks, assign_registers(task, blocks))
    };
    let is_read_in_place = |term: &Term| {
        let TermKind::Load(input) = term.kind else { return false };
        let operand = &task.inputs[input];
        is_whole(operand) && operand.strides.ends_with(&[1]) && is_like_its_registers(task, input)
    };
    if task.expr.terms.iter().all(is_read_in_place)
        && task.expr.results.iter().all(|result| result.reduction.is_some())
    {
        return in_blocks_of(LONG_BLOCK);
    }
    let (blocks, (steps, registers)) = in_blocks_of(BLOCK);
    let is_narrow = task.expr.terms.iter().all(|term| Lane::of(term.dtype).size() == 4);
    if is_narrow && registers <= FEW_REGISTERS && task.count() > 2 * BLOCK {
        return in_blocks_of(2 * BLOCK);
    }
    (blocks, (steps, registers))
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
        let blocks = self.blocks.count;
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
