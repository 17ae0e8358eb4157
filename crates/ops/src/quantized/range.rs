//! How integers stand for real numbers: zero stands for zero, and the largest integer stands for
//! the end of the range that is farther from zero.

use crate::prelude::*;

pub const OUTPUTS: &[&str] = &["output", "min_output", "max_output"];

/// The ends of a range, as two float32 arrays of one element.
#[derive(Clone, Copy)]
pub struct Range {
    pub min: Val,
    pub max: Val,
}

impl Range {
    /// The range that the inputs `first` and `first + 1` give.
    pub fn at(inputs: &[Val], first: usize) -> Self {
        Self { min: inputs[first], max: inputs[first + 1] }
    }

    pub fn fixed(min: f32, max: f32) -> Self {
        let [min, max] = [min, max].map(|end| Val::full(end, DType::F32, &[1]));
        Self { min, max }
    }

    /// The range from the least element of `x` to the greatest. Both ends are zero if `x` is empty.
    pub fn of(x: Val) -> Self {
        if x.count() == 0 {
            return Self::fixed(0.0, 0.0);
        }
        let axes = shape::identity(x.rank());
        let [min, max] = [x.min(&axes), x.max(&axes)].map(|end| end.cast(DType::F32).flatten());
        Self { min, max }
    }

    /// The calibrated range if both of its ends are given, and otherwise that of the values.
    pub fn calibrated_or_of(min: Option<f32>, max: Option<f32>, x: Val) -> Self {
        min.zip(max).map_or_else(|| Self::of(x), |(min, max)| Self::fixed(min, max))
    }

    pub fn symmetric(reach: Val) -> Self {
        Self { min: -reach, max: reach }
    }

    pub fn reach(self) -> Val {
        self.min.abs().maximum(self.max.abs())
    }

    /// The factor that maps the range to `levels` integers on each side of zero.
    pub fn scale(self, levels: f64) -> Val {
        let reach = self.reach();
        reach.select(levels / reach, 0)
    }
}

/// The largest integer of a dtype.
pub fn largest(dtype: DType) -> f64 {
    match dtype {
        DType::I8 => i8::MAX.into(),
        DType::U8 => u8::MAX.into(),
        _ => i32::MAX.into(),
    }
}

/// The quantised value of the end of a range. MXNet puts it half a step past the largest 8-bit
/// integer, except in the operators that use [`largest`].
pub fn levels(dtype: DType) -> f64 {
    largest(dtype) + if dtype == DType::I32 { 0.0 } else { 0.5 }
}

/// Rounds to the nearest integer of `dtype`, with ties to even, and saturates at its limits.
pub fn rounded(x: Val, dtype: DType) -> Val {
    let low = if dtype == DType::U8 { 0.0 } else { -largest(dtype) - 1.0 };
    let high = match (x.dtype(), dtype) {
        // The largest int32 that a float32 holds.
        (DType::F32, DType::I32) => largest(dtype) - 127.0,
        _ => largest(dtype),
    };
    Func::RoundHalfEven.apply(&[x.clip(low, high)]).cast(dtype)
}

#[derive(Clone, Copy)]
pub struct Quantized {
    pub values: Val,
    pub range: Range,
}

impl Quantized {
    /// Input number `index` of `count` arrays, which are followed by their ranges.
    pub fn input(inputs: &[Val], index: usize, count: usize) -> Self {
        Self { values: inputs[index], range: Range::at(inputs, count + 2 * index) }
    }

    pub fn new(x: Val, range: Range, dtype: DType) -> Self {
        Self::with_levels(x, range, dtype, levels(dtype))
    }

    pub fn with_levels(x: Val, range: Range, dtype: DType, levels: f64) -> Self {
        Self { values: rounded(x * range.scale(levels).reshape(&[]), dtype), range }
    }

    /// The real distance between neighbouring integers, as a scalar.
    pub fn step(self) -> Val {
        (self.range.reach() / levels(self.values.dtype())).reshape(&[])
    }

    pub fn real(self) -> Val {
        self.values.cast(DType::F32) * self.step()
    }

    /// The range of an int32 array that holds the unscaled products of two arrays' integers.
    pub fn range_of_products(self, other: Self) -> Range {
        let [a, b] = [self, other].map(|x| x.range.reach() / largest(x.values.dtype()));
        Range::symmetric(a * b * largest(DType::I32))
    }

    pub fn outputs(self) -> Vec<Val> {
        vec![self.values, self.range.min, self.range.max]
    }
}

/// Gives the shape `(1,)` to the ends of ranges: all but the first `arrays` inputs and the first
/// output.
pub fn range_shapes(s: &mut Shapes, arrays: usize) -> Result<()> {
    (arrays..s.inputs.len()).try_for_each(|input| s.set_input(input, [Some(1)]))?;
    (1..s.outputs.len()).try_for_each(|output| s.set_output(output, [Some(1)]))
}

/// Gives float32 to the ends of ranges: all but the first `arrays` inputs and the first output.
pub fn range_dtypes(t: &mut DTypes, arrays: usize) -> Result<()> {
    (arrays..t.inputs.len()).try_for_each(|input| t.set_input(input, DType::F32))?;
    (1..t.outputs.len()).try_for_each(|output| t.set_output(output, DType::F32))
}

/// Returns the dtype of an input that must be int8 or uint8. The default is int8.
pub fn eight_bits(t: &mut DTypes, input: usize) -> Result<DType> {
    rules::default_input(t, input, Some(DType::I8))?;
    match t.input(input) {
        Some(dtype @ (DType::I8 | DType::U8)) => Ok(dtype),
        other => {
            bail!("input {input} must be int8 or uint8, not {}", other.map_or("", DType::name))
        }
    }
}
