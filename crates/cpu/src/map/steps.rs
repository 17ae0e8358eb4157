//! An expression as instructions on registers.

use backend::{MapOperand, MapResult, MapTask, Source, TermKind};
use base::DType;
use ir::{Func, Number};

use super::apply::{self, ByRows, Choice};
use super::blocks::Blocks;
use super::convert::{self, Conversion, Fill, Lane, Transfer};
use crate::lanes::{LANES, WIDE};

pub enum Instruction {
    Fill(Number, Fill),
    Load(usize, Transfer),
    Cast(Conversion),
    Choose(Choice),
    /// Applies a function to a register and to an input that has one value for each row. The `usize`s are
    /// which argument is the register, and the input.
    ByRows(ByRows, usize, usize),
    /// A load that its one reader does for itself.
    Skip,
    /// Applies a function. The conversion, if any, wraps the result to a type of 8 bits.
    Apply(Func, Lane, Option<Conversion>),
}

impl Instruction {
    /// Roughly its time for an element, in additions. A transcendental function is a long polynomial.
    pub fn cost(&self) -> usize {
        use Func::*;
        let Self::Apply(func, ..) = self else { return 1 };
        match func {
            Exp | Expm1 | Log | Log1p | Log2 | Log10 | Pow | Cbrt | Sigmoid | Softplus | Elu => 24,
            Sin | Cos | Tan | Arcsin | Arccos | Arctan | Arctan2 | Hypot => 24,
            Sinh | Cosh | Tanh | Arcsinh | Arccosh | Arctanh | Erf | Erfinv => 24,
            Gamma | LogGamma | Polygamma => 48,
            GammaVariate | PoissonVariate => 100,
            _ => 1,
        }
    }
}

/// When a term's values differ from those for the block before.
#[derive(Clone, Copy, PartialEq)]
pub enum Changes {
    Never,
    /// Only when a loop outside the one that is cut moves on. This is noted for loads alone.
    Outside,
    Always,
}

pub struct Assignment {
    pub instruction: Instruction,
    pub register: usize,
    pub changes: Changes,
    pub is_result: bool,
    /// The first output that stores this term.
    pub output: Option<usize>,
}

impl Assignment {
    /// Whether it applies a function anew in each block.
    pub fn applies_function(&self) -> bool {
        self.changes == Changes::Always
            && matches!(
                self.instruction,
                Instruction::Apply(..) | Instruction::Choose(_) | Instruction::ByRows(..)
            )
    }
}

/// Whether an operand is contiguous across short rows, and there are enough of them to transpose.
fn is_across(sizes: &[usize], strides: &[isize]) -> bool {
    matches!(strides, [.., 1, step] if step.unsigned_abs() > 1)
        && matches!(sizes, [.., (LANES..), LANES..=convert::LONGEST_ACROSS])
}

/// Whether a term loads a float32 that stays the same along rows of a whole vector or more.
fn is_by_rows(task: &MapTask, term: usize) -> Option<usize> {
    let TermKind::Load(input) = task.expr.terms[term].kind else { return None };
    let MapOperand { source, dtype, strides } = &task.inputs[input];
    let has_rows = strides.last() == Some(&0) && task.sizes.last() >= Some(&WIDE);
    (has_rows && *source == Source::Memory && *dtype == DType::F32).then_some(input)
}

/// Lets arithmetic read such values where they lie, which saves a pass that repeats them in a register.
fn read_by_rows(task: &MapTask, steps: &mut [Assignment]) {
    let terms = &task.expr.terms;
    let Some(first) = (0..terms.len()).find(|&term| is_by_rows(task, term).is_some()) else {
        return;
    };
    let readers = task.expr.readers();
    for (index, term) in terms.iter().enumerate().skip(first) {
        let TermKind::Apply(func, ref arguments) = term.kind else { continue };
        let merged = |side: usize| {
            let (load, step) = (*arguments.get(side)?, &steps[*arguments.get(side)?]);
            let is_private = readers[load] == 1 && step.changes == Changes::Always;
            let input =
                is_by_rows(task, load).filter(|_| is_private && term.dtype == DType::F32)?;
            Some((load, Instruction::ByRows(apply::by_rows(func, side)?, 1 - side, input)))
        };
        if let Some((load, instruction)) = merged(1).or_else(|| merged(0)) {
            (steps[load].instruction, steps[index].instruction) = (Instruction::Skip, instruction);
        }
    }
}

pub fn is_only_stored(task: &MapTask, result: &MapResult, output: &MapOperand) -> bool {
    result.reduction.is_none() && output.dtype == task.expr.terms[result.term].dtype
}

/// Translates the terms into instructions, reusing a register after its term's last use. Also
/// returns the number of registers.
pub fn assign_registers(task: &MapTask, blocks: Blocks) -> (Vec<Assignment>, usize) {
    let terms = &task.expr.terms;
    let mut last_use: Vec<_> = (0..terms.len()).collect();
    for (index, term) in terms.iter().enumerate() {
        term.kind.arguments().iter().for_each(|&argument| last_use[argument] = index);
    }
    let mut is_read: Vec<_> = last_use.iter().enumerate().map(|(term, &by)| by > term).collect();
    for (result, output) in task.expr.results.iter().zip(&task.outputs) {
        is_read[result.term] |= !is_only_stored(task, result, output);
        last_use[result.term] = usize::MAX;
    }

    let (mut steps, mut free, mut count) =
        (Vec::<Assignment>::with_capacity(terms.len()), Vec::new(), 0);
    for (index, term) in terms.iter().enumerate() {
        let is_constant = |&argument: &usize| steps[argument].changes == Changes::Never;
        let is_constant = term.kind.arguments().iter().all(is_constant);
        let mut changes = if is_constant { Changes::Never } else { Changes::Always };
        let lane = Lane::of(term.dtype);
        let instruction = match term.kind {
            TermKind::Load(input) => {
                let MapOperand { source, dtype, strides } = &task.inputs[input];
                if strides[..=blocks.axis].iter().any(|&step| step != 0) {
                    let stays = strides[blocks.axis] == 0 && blocks.are_several_in_a_row();
                    changes = if stays { Changes::Outside } else { Changes::Always };
                }
                match source {
                    Source::Number(number) => Instruction::Fill(*number, convert::filler(*dtype)),
                    Source::Random { .. } => unreachable!("the CPU stores its random numbers"),
                    Source::Index(_) => Instruction::Load(input, convert::load_indices),
                    Source::Memory if *dtype == DType::F32 && is_across(&task.sizes, strides) => {
                        Instruction::Load(input, convert::load_across)
                    }
                    Source::Memory => Instruction::Load(input, convert::loader(*dtype, lane)),
                }
            }
            TermKind::Cast(from) => {
                Instruction::Cast(convert::conversion(Lane::of(terms[from].dtype), term.dtype))
            }
            TermKind::Total(..) => unreachable!("the CPU asks for no rows"),
            TermKind::Apply(func, ref arguments) if arguments.len() == 4 => {
                Instruction::Choose(apply::choice(func, lane))
            }
            TermKind::Apply(func, _) => {
                // A value that is only stored needs no wrapping, since the store does that.
                let wraps = term.dtype.size() == 1 && is_read[index];
                Instruction::Apply(func, lane, wraps.then(|| convert::conversion(lane, term.dtype)))
            }
        };
        // With a single block, a constant saves nothing and prevents writing an output directly.
        if blocks.count == 1 {
            changes = Changes::Always;
        }
        let reused = if changes == Changes::Always { free.pop() } else { None };
        let register = reused.unwrap_or_else(|| {
            count += 1;
            count - 1
        });
        for &argument in term.kind.arguments() {
            let Assignment { register, changes, .. } = steps[argument];
            if last_use[argument] == index
                && changes == Changes::Always
                && !free.contains(&register)
            {
                free.push(register);
            }
        }
        let stores = |result: &MapResult| result.term == index && result.reduction.is_none();
        let output = task.expr.results.iter().position(stores);
        let is_result = last_use[index] == usize::MAX;
        steps.push(Assignment { instruction, register, changes, is_result, output });
    }
    read_by_rows(task, &mut steps);
    (steps, count)
}
