//! An expression as instructions on registers.

use super::BLOCK;
use super::convert::{self, Conversion, Fill, Transfer};
use crate::backend::{MapOperand, MapResult, MapTask, Source, TermKind};
use crate::base::{Class, DType};
use crate::ir::{Func, Number};

pub enum Instruction {
    Fill(Number, Fill),
    Load(usize, Transfer),
    Cast(usize, Conversion),
    /// The conversion wraps the result to a narrow integer type.
    Apply(Func, Option<Conversion>),
}

pub struct Step {
    pub instruction: Instruction,
    pub register: usize,
    /// The same in every block, so it is computed only for the first.
    pub invariant: bool,
    pub is_result: bool,
    /// The first output that stores it.
    pub output: Option<usize>,
}

/// Translates the terms, reusing a register once its term has had its last use.
pub fn assign_registers(task: &MapTask, whole_rows: bool) -> (Vec<Step>, usize) {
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
            TermKind::Total(..) => unreachable!("the CPU asks for no rows"),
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
        let stores = |result: &MapResult| result.term == index && result.reduction.is_none();
        let output = task.expr.results.iter().position(stores);
        let is_result = last_use[index] == usize::MAX;
        steps.push(Step { instruction, register, invariant, is_result, output });
    }
    (steps, count)
}
