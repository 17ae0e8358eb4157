//! An expression as instructions on registers.

use backend::{Expr, MapOperand, MapResult, MapTask, Source, TermKind};
use base::{Class, DType};
use ir::{Func, Number};

use super::convert::{self, Conversion, Fill, Transfer};
use crate::lanes::LANES;

pub enum Instruction {
    Fill(Number, Fill),
    Load(usize, Transfer),
    Cast(usize, Conversion),
    /// Applies a function. The conversion, if any, wraps the result to a narrow integer type.
    Apply(Func, Option<Conversion>),
}

impl Instruction {
    /// Roughly its time for an element, in additions. A transcendental function is a long polynomial.
    pub fn cost(&self) -> usize {
        use Func::*;
        let Self::Apply(func, _) = self else { return 1 };
        match func {
            Exp | Expm1 | Log | Log1p | Log2 | Log10 | Pow | Cbrt | Sigmoid | Softplus | Elu => 24,
            Sin | Cos | Tan | Arcsin | Arccos | Arctan | Arctan2 | Hypot => 24,
            Sinh | Cosh | Tanh | Arcsinh | Arccosh | Arctanh | Erf | Erfinv => 24,
            Gamma | LogGamma | Polygamma | GammaVariate | PoissonVariate => 100,
            _ => 1,
        }
    }
}

pub struct Assignment {
    pub instruction: Instruction,
    pub register: usize,
    /// Whether the value is the same in every block, and so is computed only once.
    pub invariant: bool,
    pub is_result: bool,
    /// The first output that stores this term.
    pub output: Option<usize>,
}

impl Assignment {
    /// Whether it applies a function anew in each block.
    pub fn applies_function(&self) -> bool {
        !self.invariant && matches!(self.instruction, Instruction::Apply(..))
    }
}

fn is_narrow_integer(dtype: DType) -> bool {
    dtype.class() == Class::I64 && dtype != DType::I64
}

/// Whether an operand is contiguous across short rows, and there are enough of them to transpose.
fn is_across(sizes: &[usize], strides: &[isize]) -> bool {
    matches!(strides, [.., 1, step] if step.unsigned_abs() > 1)
        && matches!(sizes, [.., (LANES..), LANES..=convert::LONGEST_ACROSS])
}

fn is_only_stored(task: &MapTask, result: &MapResult, output: &MapOperand) -> bool {
    result.reduction.is_none() && output.dtype == task.expr.terms[result.term].dtype
}

/// Merges casts between narrow integers and float32 into the loads and stores next to them, which
/// saves a pass through 64-bit registers. Also drops divisions of integers by one, which are slow.
pub fn simplified(task: &MapTask) -> Expr {
    let (terms, mut merged) = (&task.expr.terms, task.expr.clone());
    for term in merged.terms.iter_mut().filter(|term| term.dtype == DType::F32) {
        if let TermKind::Cast(from) = term.kind
            && let TermKind::Load(input) = terms[from].kind
            && task.inputs[input].source == Source::Memory
            && is_narrow_integer(task.inputs[input].dtype)
        {
            term.kind = TermKind::Load(input);
        }
    }
    for term in merged.terms.iter_mut().filter(|term| term.dtype == DType::I64) {
        if let TermKind::Apply(Func::Div, ref arguments) = term.kind
            && let TermKind::Load(input) = terms[arguments[1]].kind
            && matches!(task.inputs[input].source, Source::Number(Number::Const(it)) if it.to_f64() == 1.0)
        {
            term.kind = TermKind::Cast(arguments[0]);
        }
    }
    for (result, output) in merged.results.iter_mut().zip(&task.outputs) {
        if let TermKind::Cast(from) = terms[result.term].kind
            && terms[from].dtype == DType::F32
            && is_narrow_integer(output.dtype)
            && is_only_stored(task, result, output)
        {
            result.term = from;
        }
    }
    merged.pruned()
}

/// Translates the terms into instructions, reusing a register after its term's last use. Also
/// returns the number of registers.
pub fn assign_registers(task: &MapTask, block: usize) -> (Vec<Assignment>, usize) {
    let (terms, whole_rows) = (&task.expr.terms, task.sizes[task.sizes.len() - 1] <= block);
    let mut last_use: Vec<_> = (0..terms.len()).collect();
    for (index, term) in terms.iter().enumerate() {
        term.kind.arguments().iter().for_each(|&argument| last_use[argument] = index);
    }
    let mut is_read: Vec<_> = last_use.iter().enumerate().map(|(term, &by)| by > term).collect();
    for (result, output) in task.expr.results.iter().zip(&task.outputs) {
        is_read[result.term] |= !is_only_stored(task, result, output);
        last_use[result.term] = usize::MAX;
    }

    let (mut steps, mut free, mut count) = (Vec::<Assignment>::new(), Vec::new(), 0);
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
                    Source::Random { .. } => unreachable!("the CPU stores its random numbers"),
                    Source::Index(_) => Instruction::Load(input, convert::load_indices),
                    Source::Memory if *dtype == DType::F32 && is_across(&task.sizes, strides) => {
                        Instruction::Load(input, convert::load_across)
                    }
                    Source::Memory => {
                        Instruction::Load(input, convert::loader(*dtype, term.dtype.class()))
                    }
                }
            }
            TermKind::Cast(from) => {
                Instruction::Cast(from, convert::conversion(terms[from].dtype.class(), term.dtype))
            }
            TermKind::Total(..) => unreachable!("the CPU asks for no rows"),
            TermKind::Apply(func, _) => {
                // A value that is only stored needs no wrapping, since the store does that.
                let wraps = is_narrow_integer(term.dtype) && is_read[index];
                Instruction::Apply(func, wraps.then(|| convert::conversion(Class::I64, term.dtype)))
            }
        };
        // With a single block, an invariant saves nothing and prevents writing an output directly.
        invariant &= task.count() > block;
        let register = if invariant { None } else { free.pop() }.unwrap_or_else(|| {
            count += 1;
            count - 1
        });
        for &argument in term.kind.arguments() {
            let Assignment { register, invariant, .. } = steps[argument];
            if last_use[argument] == index && !invariant && !free.contains(&register) {
                free.push(register);
            }
        }
        let stores = |result: &MapResult| result.term == index && result.reduction.is_none();
        let output = task.expr.results.iter().position(stores);
        let is_result = last_use[index] == usize::MAX;
        steps.push(Assignment { instruction, register, invariant, is_result, output });
    }
    (steps, count)
}
