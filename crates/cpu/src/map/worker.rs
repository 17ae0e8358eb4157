//! One thread's part in a launch: a range of blocks.

use std::cell::Cell;
use std::ops::Range;

use backend::{MapOperand, Source};
use base::Result;
use base::simd::{CACHE_LINE, prefetch};
use engine::Address;
use smallvec::SmallVec;

use super::blocks::Block;
use super::convert::{self, Lane, Rows};
use super::reduce::Totals;
use super::steps::{Assignment, Changes, Instruction};
use super::{Arguments, BLOCK, Map, apply};

/// Room for a block of any lane. The padding keeps registers from sharing cache sets.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Register {
    _lanes: [u64; BLOCK + 8],
}

thread_local! {
    static KEPT: Cell<(Vec<Register>, Vec<isize>)> = const { Cell::new((Vec::new(), Vec::new())) };
}

struct Worker<'a> {
    map: &'a Map,
    arguments: Arguments<'a>,
    first_register: Address,
    /// Whether a stored output is also an input. It is then written only after the expression has
    /// read it.
    aliased: bool,
    /// The starts of the rows of all the map's walks.
    starts: &'a [isize],
    /// The first block. No other is larger, so what is computed for it can serve them all.
    first: Block,
}

/// A term's values for the current block.
#[derive(Clone, Copy)]
struct Values {
    address: Address,
    /// For a term that changes with the outer loops, the offset in its operand that they came from.
    offset: Option<isize>,
}

/// Computes a range of blocks, and returns the totals of each reduced output.
///
/// # Safety
/// As for [`Kernel::launch`](backend::Kernel::launch).
pub(super) unsafe fn run(
    map: &Map, blocks: Range<usize>, arguments: Arguments,
) -> Result<Vec<Totals>> {
    let (task, mut totals) = (&map.task, Vec::new());
    for (result, &summand) in task.expr.results.iter().zip(&map.summands) {
        if let Some(kind) = result.reduction {
            let (dtype, outermost) =
                (task.expr.terms[result.term].dtype, map.blocks.outermost(&task.sizes, &blocks));
            totals.push(Totals::new(task, kind, summand, dtype, outermost)?);
        }
    }
    let (mut registers, mut starts) = KEPT.try_with(Cell::take).unwrap_or_default();
    if registers.len() < map.registers {
        registers.resize(map.registers, Register { _lanes: [0; BLOCK + 8] });
    }
    map.list_starts(&mut starts);
    let mut stored = arguments.outputs.iter().zip(&task.expr.results);
    let worker = Worker {
        map,
        arguments,
        first_register: registers.as_mut_ptr() as Address,
        aliased: stored.any(|(to, it)| it.reduction.is_none() && arguments.inputs.contains(to)),
        starts: &starts,
        first: map.blocks.first(),
    };

    let mut values =
        SmallVec::<[_; 12]>::from_elem(Values { address: 0, offset: None }, map.steps.len());
    // SAFETY: the contract is this function's own.
    unsafe {
        if map.blocks.count == 1 {
            worker.compute(&worker.first, false, &mut values);
            worker.deliver(&worker.first, &values, &mut totals);
        } else {
            worker.compute(&worker.first, true, &mut values);
            let mut block = map.blocks.get(&task.sizes, blocks.start);
            for _ in blocks {
                worker.compute(&block, false, &mut values);
                worker.deliver(&block, &values, &mut totals);
                map.blocks.advance(&task.sizes, &mut block);
            }
        }
    }
    totals.iter_mut().for_each(Totals::settle);
    let _ = KEPT.try_with(|kept| kept.set((registers, starts)));
    Ok(totals)
}

impl<'a> Worker<'a> {
    /// The output that a term is computed straight into.
    #[inline]
    fn direct(&self, step: &Assignment) -> Option<usize> {
        let suits = |output: &usize| self.map.layouts[self.map.task.inputs.len() + output].in_place;
        step.output.filter(|it| !self.aliased && step.changes == Changes::Always && suits(it))
    }

    /// The operand at a position that counts the inputs first and then the outputs, with its
    /// address.
    #[inline]
    fn operand(&self, position: usize) -> (&'a MapOperand, Address) {
        match position.checked_sub(self.map.task.inputs.len()) {
            Some(output) => (&self.map.task.outputs[output], self.arguments.outputs[output]),
            None => (&self.map.task.inputs[position], self.arguments.inputs[position]),
        }
    }

    /// The address of a block's first element in an operand, or that element if it is an index.
    #[inline(always)]
    fn locate(&self, position: usize, block: &Block) -> Address {
        let (MapOperand { source, strides, dtype }, address) = self.operand(position);
        match (self.map.layouts[position].gapless, source) {
            (Some(size), _) => address + block.first * usize::from(size),
            (_, Source::Index(first)) => (first + block.offset(strides)) as Address,
            _ => address.wrapping_add_signed(block.offset(strides) * dtype.size() as isize),
        }
    }

    /// An operand's rows from `base` on, as many as the block has.
    #[inline]
    fn rows(&self, position: usize, base: Address, block: &Block) -> Rows<'_> {
        let walk = &self.map.layouts[position].walk;
        let (starts, len) = walk.starts(block, self.starts);
        Rows { base, starts, len, stride: walk.stride }
    }

    /// Prefetches a part of what follows the block in each streamed operand. Otherwise memory would be
    /// idle in all of a block's passes but those that read it.
    fn prefetch(&self, block: &Block, part: usize) {
        let Map { streamed, prefetched, .. } = self.map;
        // Outputs that overwrite inputs come into the cache with those.
        let inputs = self.map.task.inputs.len();
        for &position in streamed.iter().filter(|&&position| position < inputs || !self.aliased) {
            let size = self.operand(position).0.dtype.size();
            let start = self.locate(position, block) + (block.len + part * prefetched) * size;
            for line in 0..(prefetched * size).div_ceil(CACHE_LINE) {
                prefetch((start + line * CACHE_LINE) as *const u8);
            }
        }
    }

    /// Computes either the terms that never change or the other terms, for one block.
    unsafe fn compute(&self, block: &Block, constant: bool, values: &mut [Values]) {
        let (map, len, mut passes) = (self.map, block.len, 0);
        for (index, (step, term)) in map.steps.iter().zip(&map.task.expr.terms).enumerate() {
            if (step.changes == Changes::Never) != constant {
                continue;
            }
            if !map.streamed.is_empty() && step.applies_function() {
                self.prefetch(block, passes);
                passes += 1;
            }
            let direct = self.direct(step);
            let mut to = match direct {
                Some(output) => self.locate(map.task.inputs.len() + output, block),
                None => self.first_register + step.register * size_of::<Register>(),
            };
            // An aliased result cannot be read in place: storing another result could overwrite it.
            let may_borrow = direct.is_none() && !(self.aliased && step.is_result);
            let arguments = term.kind.arguments();
            let argument = |at: usize| values[arguments[at.min(arguments.len() - 1)]].address;
            // SAFETY: registers hold a block of any lane, no term shares one with its arguments,
            // and by the contract of `run` the strides stay inside the operands.
            unsafe {
                match step.instruction {
                    Instruction::Fill(number, fill) => {
                        fill(number.resolve(self.arguments.scalars), to, len)
                    }
                    Instruction::Load(input, _) if may_borrow && map.layouts[input].in_place => {
                        to = self.locate(input, block)
                    }
                    Instruction::Load(input, load) if step.changes == Changes::Outside => {
                        let offset = block.offset(&map.task.inputs[input].strides);
                        if values[index].offset.replace(offset) != Some(offset) {
                            load(&self.rows(input, self.locate(input, block), &self.first), to);
                        }
                    }
                    Instruction::Load(input, load) => {
                        load(&self.rows(input, self.locate(input, block), block), to)
                    }
                    Instruction::Cast(convert) => convert(argument(0), to, len),
                    Instruction::Choose(choose) => choose(std::array::from_fn(argument), to, len),
                    Instruction::ByRows(combine, side, input) => combine(
                        &self.rows(input, self.locate(input, block), block),
                        argument(side),
                        to,
                    ),
                    Instruction::Skip => {}
                    Instruction::Apply(func, lane, wrap) => {
                        apply::function(func, lane, std::array::from_fn(argument), to, len);
                        wrap.inspect(|wrap| wrap(to, to, len));
                    }
                }
            }
            values[index].address = to;
        }
    }

    /// Stores or totals the results that were not computed into place.
    unsafe fn deliver(&self, block: &Block, values: &[Values], totals: &mut [Totals]) {
        let (map, mut totals) = (self.map, totals.iter_mut());
        for (output, result) in map.task.expr.results.iter().enumerate() {
            let (value, position) = (values[result.term].address, map.task.inputs.len() + output);
            if let Some(total) = result.reduction.and_then(|_| totals.next()) {
                let first = block.offset(&map.total_strides) as usize;
                // SAFETY: the term holds this block's values.
                unsafe { total.absorb(value, &self.rows(position, first, block)) };
            } else if self.direct(&map.steps[result.term]) != Some(output) {
                let lane = Lane::of(map.task.expr.terms[result.term].dtype);
                let store = convert::storer(map.task.outputs[output].dtype, lane);
                // SAFETY: as above, and the strides stay inside the output.
                unsafe { store(&self.rows(position, self.locate(position, block), block), value) };
            }
        }
    }
}
