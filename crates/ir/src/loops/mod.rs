//! The loop node: a body that runs once per row of some arrays, and carries states between steps.

mod hoist;
mod vjp;

use std::fmt;
use std::sync::Arc;

use base::{DType, Result, Type};

use super::{Graph, Prim, Val, trace_function};

/// A loop's operands are the initial states, then the arrays that it slices, then the invariants,
/// which are the same in every step. The body has an input for each operand, and its first outputs
/// are the next states.
///
/// A loop's results are the final states, then every output of the body, stacked over the steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    pub body: Graph,
    pub states: usize,
    pub sliced: usize,
    pub steps: usize,
    /// Whether it runs from the last row to the first.
    pub reverse: bool,
    /// The position among the operands of a boolean state or slice of rank 0. A step is skipped if
    /// that boolean is false: the states stay as they are, and the step's rows of the results are
    /// zero. The steps that run must be those of the leading rows.
    pub guard: Option<usize>,
}

/// The description of a loop to trace: its number of steps and its operands.
#[derive(Clone, Copy, Default)]
pub struct Scan<'a> {
    pub steps: usize,
    pub states: &'a [Val],
    pub sliced: &'a [Val],
    pub invariants: &'a [Val],
    /// Whether it runs from the last row to the first.
    pub reverse: bool,
    /// Whether the first state is a boolean of rank 0 that ends the loop by being false.
    pub is_conditional: bool,
}

impl Scan<'_> {
    /// Traces the loop. `step(states, rows, invariants)` gives the next states and any further
    /// values, and must not capture a `Val`. Returns the final states, and every result of `step`
    /// stacked over the steps.
    pub fn run(
        self, step: impl FnOnce(&[Val], &[Val], &[Val]) -> Result<Vec<Val>>,
    ) -> Result<(Vec<Val>, Vec<Val>)> {
        let Self { steps, reverse, .. } = self;
        let (states, sliced) = (self.states.len(), self.sliced.len());
        let operands = [self.states, self.sliced, self.invariants].concat();
        let mut types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        types[states..][..sliced].iter_mut().for_each(|ty| _ = ty.shape.remove(0));
        let body = trace_function(types, |x| {
            step(&x[..states], &x[states..][..sliced], &x[states + sliced..])
        })?;
        let is_read = vec![true; states + body.outputs.len()];
        let guard = self.is_conditional.then_some(0);
        let results = Loop { body, states, sliced, steps, reverse, guard }
            .apply_differentiably(&operands, &is_read)?;
        let mut last: Vec<_> = results.into_iter().flatten().collect();
        let stacked = last.split_off(states);
        Ok((last, stacked))
    }
}

impl Loop {
    /// Appends the loop to the trace without hoisting anything, and returns all its results.
    pub fn emit(self, operands: &[Val]) -> Vec<Val> {
        let types: Vec<_> = (0..).map_while(|index| self.result_type(index)).collect();
        if self.steps == 0 {
            let stacked = types[self.states..].iter().map(|ty| Val::zeros(ty.dtype, &ty.shape));
            return operands[..self.states].iter().copied().chain(stacked).collect();
        }
        Val::emit_several(Prim::Loop(Arc::new(self)), operands, types)
    }

    /// For each operand, whether it is the same in every step.
    pub fn invariants(&self) -> Vec<bool> {
        (0..self.body.inputs.len()).map(|input| input >= self.states + self.sliced).collect()
    }

    fn stacked(&self, row: &Type) -> Type {
        Type::new(row.dtype, &[&[self.steps], &row.shape[..]].concat())
    }

    pub(super) fn result_type(&self, index: usize) -> Option<Type> {
        let output = |at: usize| Some(&self.body[*self.body.outputs.get(at)?].ty);
        match index.checked_sub(self.states) {
            None => output(index).cloned(),
            Some(at) => output(at).map(|row| self.stacked(row)),
        }
    }

    pub(super) fn takes(&self, operands: &[&Type]) -> bool {
        let input = |at: usize| &self.body[self.body.inputs[at]].ty;
        let fits = |(at, &operand): (usize, &&Type)| match at {
            _ if at < self.states => {
                input(at) == operand && self.result_type(at).as_ref() == Some(operand)
            }
            _ if at < self.states + self.sliced => self.stacked(input(at)) == *operand,
            _ => input(at) == operand,
        };
        let varying = self.states + self.sliced;
        operands.len() == self.body.inputs.len()
            && varying <= operands.len()
            && operands.iter().enumerate().all(fits)
            && self.guard.is_none_or(|at| at < varying && *input(at) == Type::new(DType::Bool, &[]))
    }
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "loop(steps={} states={} sliced={}", self.steps, self.states, self.sliced)?;
        self.guard.iter().try_for_each(|guard| write!(f, " guard={guard}"))?;
        f.write_str(if self.reverse { " reverse)" } else { ")" })
    }
}
