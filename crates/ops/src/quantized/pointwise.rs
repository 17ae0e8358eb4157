//! Sums and products of quantised arrays, element by element.

use super::range::{self, OUTPUTS, Quantized, Range, eight_bits, largest, levels, rounded};
use crate::prelude::*;

params! {
    struct Add {
        /// The lower end of the result's range. With both ends the result has 8 bits, not 32.
        min_calib_range: Option<f32> = None,
        /// The upper end of the result's range.
        max_calib_range: Option<f32> = None,
    }

    struct Multiply {
        /// The lower end of the result's range. With both ends the result is int8, not int32.
        min_calib_range: Option<f32> = None,
        /// The upper end of the result's range.
        max_calib_range: Option<f32> = None,
        /// Gives floats, without a range.
        enable_float_output: bool = false,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        binary::<Add>("_contrib_quantized_elemwise_add", "The sum of two quantised arrays.")
            .listed_as(|arguments| arguments.rotate_right(2))
            .dtypes(|p, t| {
                range::range_dtypes(t, 2)?;
                let (a, b) = (eight_bits(t, 0)?, eight_bits(t, 1)?);
                let narrow = if a == b { a } else { DType::I8 };
                t.set_output(
                    0,
                    p.min_calib_range.and(p.max_calib_range).map_or(DType::I32, |_| narrow),
                )
            })
            .body(add),
    );
    registry.add(
        binary::<Multiply>(
            "_contrib_quantized_elemwise_mul",
            "The product of two quantised arrays.",
        )
        .output_count(|p| if p.enable_float_output { 1 } else { 3 })
        .dtypes(|p, t| {
            range::range_dtypes(t, 2)?;
            (0..2).try_for_each(|input| eight_bits(t, input).map(drop))?;
            let integer =
                p.min_calib_range.and(p.max_calib_range).map_or(DType::I32, |_| DType::I8);
            t.set_output(0, if p.enable_float_output { DType::F32 } else { integer })
        })
        .body(multiply),
    );
}

fn binary<P: Params>(names: &'static str, help: &'static str) -> Op<P> {
    Op::new(names, help)
        .inputs(&["lhs", "rhs", "lhs_min", "lhs_max", "rhs_min", "rhs_max"])
        .outputs(OUTPUTS)
        .zero_gradient()
        .shapes(|_, s| {
            s.unify([0, 1], [0])?;
            range::range_shapes(s, 2)
        })
}

fn add(p: &Add, x: &Args) -> Vec<Val> {
    let [a, b] = [0, 1].map(|input| Quantized::input(x, input, 2));
    if let Some((min, max)) = p.min_calib_range.zip(p.max_calib_range) {
        return Quantized::new(a.real() + b.real(), Range::fixed(min, max), x.dtype()).outputs();
    }
    // The sum is made in float64, since float32 has fewer bits than the int32 result.
    let range = Range::symmetric(a.range.reach() + b.range.reach());
    let wide = |value: Val| value.cast(DType::F64);
    let share = |term: Quantized| {
        let part = wide(range.max).select(wide(term.range.reach()) / wide(range.max), 0);
        let scale = part * (largest(DType::I32) / levels(term.values.dtype()));
        wide(term.values) * scale.reshape(&[])
    };
    Quantized { values: rounded(share(a) + share(b), x.dtype()), range }.outputs()
}

fn multiply(p: &Multiply, x: &Args) -> Vec<Val> {
    let [a, b] = [0, 1].map(|input| Quantized::input(x, input, 2));
    match p.min_calib_range.zip(p.max_calib_range) {
        _ if p.enable_float_output => vec![a.real() * b.real()],
        Some((min, max)) => {
            Quantized::new(a.real() * b.real(), Range::fixed(min, max), x.dtype()).outputs()
        }
        None => {
            let values = a.values.cast(DType::I32) * b.values.cast(DType::I32);
            Quantized { values, range: a.range_of_products(b) }.outputs()
        }
    }
}
