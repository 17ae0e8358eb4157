//! One thread's part in a launch: a range of blocks.

use std::cell::Cell;
use std::ops::Range;
use std::slice;

use backend::{MapOperand, Source};
use base::simd::{CACHE_LINE, prefetch};
use base::{Class, DType, Result};
use engine::Address;
use ir::{Func, SliceKernel};
use smallvec::SmallVec;

use super::convert::{self, Rows};
use super::reduce::Totals;
use super::steps::{Assignment, Instruction};
use super::{Arguments, BLOCK, Block, Map, Starts};

/// Room for a block of any class. The padding keeps registers from sharing cache sets.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Register {
    _lanes: [u64; BLOCK + 8],
}

thread_local! {
    static KEPT: Cell<(Vec<Register>, Starts)> = const { Cell::new((Vec::new(), Vec::new())) };
}

struct Worker<'a> {
    map: &'a Map,
    arguments: Arguments<'a>,
    first_register: Address,
    /// Whether an output is also an input. It is then written only after the expression has read
    /// it.
    aliased: bool,
    /// For each term, where its values for the current block are.
    values: SmallVec<[Address; 16]>,
    starts: Starts,
}

/// Computes a range of blocks, and returns the totals of each reduced output.
///
/// # Safety
/// As for [`Kernel::launch`](backend::Kernel::launch).
pub(super) unsafe fn run(
    map: &Map, blocks: Range<usize>, arguments: Arguments,
) -> Result<Vec<Totals>> {
    let (mut registers, starts) = KEPT.try_with(Cell::take).unwrap_or_default();
    if registers.len() < map.registers {
        registers.resize(map.registers, Register { _lanes: [0; BLOCK + 8] });
    }
    let mut worker = Worker::new(map, arguments, registers.as_mut_ptr() as Address, starts);
    let (expr, rows) =
        (&map.task.expr, || map.block(blocks.start).rows.start..map.block(blocks.end - 1).rows.end);
    let reduced = expr.results.iter().filter_map(|result| Some((result.reduction?, result.term)));
    let mut totals = Vec::new();
    for (kind, term) in reduced {
        totals.push(Totals::new(&map.task, kind, expr.terms[term].dtype, &rows())?);
    }

    // SAFETY: the contract is this function's own.
    unsafe {
        // No block is larger than the first, so invariants computed for it serve every block.
        worker.compute(&map.block(0), true);
        for block in blocks.map(|index| map.block(index)) {
            worker.compute(&block, false);
            worker.deliver(&block, &mut totals);
        }
    }
    totals.iter_mut().for_each(Totals::settle);
    let _ = KEPT.try_with(|kept| kept.set((registers, worker.starts)));
    Ok(totals)
}

impl<'a> Worker<'a> {
    fn new(
        map: &'a Map, arguments: Arguments<'a>, first_register: Address, starts: Starts,
    ) -> Self {
        let aliased = arguments.outputs.iter().any(|output| arguments.inputs.contains(output));
        let values = SmallVec::from_elem(0, map.steps.len());
        Self { map, arguments, first_register, aliased, values, starts }
    }

    /// The output that a term is computed straight into.
    fn direct(&self, term: usize) -> Option<usize> {
        let Assignment { output, invariant, .. } = self.map.steps[term];
        let suits = |output: &usize| self.map.in_place[self.map.task.inputs.len() + output];
        output.filter(|output| !self.aliased && !invariant && suits(output))
    }

    /// The operand at a position that counts the inputs first and then the outputs, with its
    /// address.
    fn operand(&self, position: usize) -> (&'a MapOperand, Address) {
        match position.checked_sub(self.map.task.inputs.len()) {
            Some(output) => (&self.map.task.outputs[output], self.arguments.outputs[output]),
            None => (&self.map.task.inputs[position], self.arguments.inputs[position]),
        }
    }

    /// An operand's part of a block; one long row if its rows are adjacent.
    fn rows(&mut self, position: usize, block: &Block) -> Rows<'_> {
        let (MapOperand { source, strides, .. }, address) = self.operand(position);
        let base = if let Source::Index(first) = source { *first as Address } else { address };
        let (mut rows, mut len) = (block.rows.clone(), block.columns.len());
        if self.map.gapless[position] || self.map.in_place[position] {
            (rows, len) = (rows.start..rows.start + 1, block.len());
        }
        self.map.starts(strides, rows, block.columns.start, &mut self.starts);
        Rows { base, starts: &self.starts, len, stride: strides[strides.len() - 1] }
    }

    /// The address of a block in an operand that can be used in place.
    #[inline(always)]
    fn locate(&mut self, position: usize, block: &Block) -> Address {
        let (operand, address) = self.operand(position);
        let size = operand.dtype.size();
        if self.map.gapless[position] {
            return address + self.map.first_element(block) * size;
        }
        let Rows { base, starts, .. } = self.rows(position, block);
        base.wrapping_add_signed(starts[0] * size as isize)
    }

    /// Prefetches a part of each streamed operand, from its element `first` on. Otherwise memory would
    /// be idle in all of a block's passes but those that read it.
    fn prefetch(&self, first: usize) {
        for (operand, address) in self.map.streamed.iter().map(|&it| self.operand(it)) {
            let [start, len] = [first, self.map.prefetched].map(|it| it * operand.dtype.size());
            (0..len)
                .step_by(CACHE_LINE)
                .for_each(|at| prefetch((address + start + at) as *const u8));
        }
    }

    /// Computes either the invariant terms or the other terms, for one block.
    unsafe fn compute(&mut self, block: &Block, invariant: bool) {
        let (map, len) = (self.map, block.len());
        let mut ahead = map.first_element(block) + len;
        for (index, step) in
            map.steps.iter().enumerate().filter(|(_, step)| step.invariant == invariant)
        {
            if !map.streamed.is_empty() && step.applies_function() {
                self.prefetch(ahead);
                ahead += map.prefetched;
            }
            let direct = self.direct(index);
            let mut to = match direct {
                Some(output) => self.locate(map.task.inputs.len() + output, block),
                None => self.first_register + step.register * size_of::<Register>(),
            };
            // An aliased result cannot be read in place: storing another result could overwrite it.
            let may_borrow = direct.is_none() && !(self.aliased && step.is_result);
            // SAFETY: registers hold a block of any class, no term shares one with its arguments,
            // and by the contract of `run` the strides stay inside the operands.
            unsafe {
                match step.instruction {
                    Instruction::Fill(number, fill) => {
                        fill(number.resolve(self.arguments.scalars), to, len)
                    }
                    Instruction::Load(input, _) if may_borrow && map.in_place[input] => {
                        to = self.locate(input, block)
                    }
                    Instruction::Load(input, load) => load(&self.rows(input, block), to),
                    Instruction::Cast(argument, convert) => convert(self.values[argument], to, len),
                    Instruction::Apply(func, wrap) => {
                        let term = &map.task.expr.terms[index];
                        let arguments = term.kind.arguments();
                        let argument =
                            |i: usize| self.values[arguments[i.min(arguments.len() - 1)]];
                        apply(func, term.dtype, [argument(0), argument(1), argument(2)], to, len);
                        wrap.inspect(|wrap| wrap(to, to, len));
                    }
                }
            }
            self.values[index] = to;
        }
    }

    /// Stores or totals the results that were not computed into place.
    unsafe fn deliver(&mut self, block: &Block, totals: &mut [Totals]) {
        let (map, mut totals) = (self.map, totals.iter_mut());
        for (output, result) in map.task.expr.results.iter().enumerate() {
            let value = self.values[result.term];
            if let Some(total) = result.reduction.and_then(|_| totals.next()) {
                map.starts(
                    &map.total_strides,
                    block.rows.clone(),
                    block.columns.start,
                    &mut self.starts,
                );
                // SAFETY: the term holds this block's values.
                unsafe { total.absorb(value, &self.starts, block.columns.len()) };
            } else if self.direct(result.term) != Some(output) {
                let class = map.task.expr.terms[result.term].dtype.class();
                let store = convert::storer(map.task.outputs[output].dtype, class);
                // SAFETY: as above, and the strides stay inside the output.
                unsafe { store(&self.rows(map.task.inputs.len() + output, block), value) };
            }
        }
    }
}

/// # Safety
/// Each address must hold `len` values of the dtype's class, and `to` must be apart from the rest.
unsafe fn apply(func: Func, dtype: DType, arguments: [Address; 3], to: Address, len: usize) {
    unsafe fn call<T>(kernel: SliceKernel<T>, arguments: [Address; 3], to: Address, len: usize) {
        // SAFETY: by the contract of `apply`.
        unsafe {
            let argument = |i: usize| slice::from_raw_parts(arguments[i] as *const T, len);
            kernel(
                [argument(0), argument(1), argument(2)],
                slice::from_raw_parts_mut(to as *mut T, len),
            );
        }
    }

    let kernels = &func.row().cpu;
    // SAFETY: by this function's contract.
    unsafe {
        match dtype.class() {
            Class::F32 => call(kernels.f32, arguments, to, len),
            Class::F64 => call(kernels.f64, arguments, to, len),
            Class::I64 => {
                call(kernels.i64.expect("tracing casts such integers"), arguments, to, len)
            }
        }
    }
}
