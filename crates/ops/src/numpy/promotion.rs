//! Type promotion: the dtype in which arrays of different dtypes are combined.

use std::ops::Range;

use base::DType::*;

use crate::prelude::*;

/// The common dtype of two operands. Unlike in NumPy, a float of any width wins over every integer.
pub fn promoted(a: DType, b: DType) -> DType {
    const RISING: [DType; 9] = [Bool, I8, U8, I32, I64, F16, BF16, F32, F64];
    match (a, b) {
        (I8, U8) | (U8, I8) => I32,
        (F16, BF16) | (BF16, F16) => F32,
        _ => std::cmp::max_by_key(a, b, |dtype| RISING.iter().position(|other| other == dtype)),
    }
}

/// Casts the values to their promoted dtype.
pub fn in_common(values: &[Val]) -> Vec<Val> {
    let dtype = values.iter().map(|value| value.dtype()).fold(Bool, promoted);
    values.iter().map(|value| value.cast(dtype)).collect()
}

/// How a result's dtype follows from the promoted dtype of the operands.
#[derive(Clone, Copy, PartialEq)]
pub enum Yields {
    Same,
    /// The result has the promoted dtype, and floats are refused.
    Integer,
    /// The result has the promoted dtype, or float32 if that is not a float.
    Float,
    Truth,
}

impl Yields {
    pub fn of(self, dtype: DType) -> Result<DType> {
        match self {
            Self::Integer if dtype.is_float() => {
                bail!("it needs integers or booleans, not {dtype}")
            }
            Self::Float if !dtype.is_float() => Ok(F32),
            Self::Truth => Ok(Bool),
            _ => Ok(dtype),
        }
    }

    /// The rule for operators whose inputs are all operands.
    pub fn rule<P>(self) -> impl Fn(&P, &mut DTypes) -> Result<()> {
        move |_, t| self.infer(0..t.inputs.len(), t)
    }

    /// Infers the result's dtype from the inputs in `operands`. An operand of unknown dtype takes
    /// that of the others, or else that of the result.
    pub fn infer(self, operands: Range<usize>, t: &mut DTypes) -> Result<()> {
        let known = t.inputs[operands.clone()].iter().flatten().copied().reduce(promoted);
        let Some(dtype) = known.or(t.output(0).filter(|_| self != Self::Truth)) else {
            return Ok(());
        };
        operands.into_iter().try_for_each(|input| rules::default_input(t, input, Some(dtype)))?;
        t.set_outputs(self.of(dtype)?)
    }
}
