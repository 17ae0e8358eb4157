//! Conversions between floats and integers, and from int32 to 8 bits.

use super::range::{self, Quantized, Range, eight_bits, largest, levels, rounded};
use crate::framework::dtypes::set;
use crate::prelude::*;

choices! {
    enum OutType { Auto = "auto", Int8 = "int8", Uint8 = "uint8" }
}

params! {
    struct Quantize {
        /// The dtype of the result.
        out_type: DTypeIn<{ set(&[DType::I8, DType::U8]) }> = DTypeIn(DType::U8),
    }

    struct Dequantize {
        /// The dtype of the result.
        out_type: DTypeIn<{ set(&[DType::F32]) }> = DTypeIn(DType::F32),
    }

    struct Calibrated {
        /// The dtype of the result; auto is uint8 for a calibrated range without negative numbers.
        out_type: OutType = OutType::Int8,
        /// The lower end of the range. Without both ends, the range is measured on every call.
        min_calib_range: Option<f32> = None,
        /// The upper end of the range.
        max_calib_range: Option<f32> = None,
    }

    struct Asymmetric {
        /// The number that becomes 0. Without both ends, the range is measured on every call.
        min_calib_range: Option<f32> = None,
        /// The number that becomes 255.
        max_calib_range: Option<f32> = None,
    }
}

const WITH_RANGE: &[&str] = &["data", "min_range", "max_range"];

pub fn register(registry: &mut Registry) {
    registry.add(
        conversion::<Quantize>("_contrib_quantize", "Floats as 8-bit integers in a given range.")
            .inputs(WITH_RANGE)
            .dtypes(|p, t| {
                range::range_dtypes(t, 0)?;
                t.set_output(0, p.out_type.0)
            })
            .body(|_, x| narrowed(x[0], Range::at(x, 1), x.dtype(), largest).outputs()),
    );
    registry.add(
        conversion::<Calibrated>(
            "_contrib_quantize_v2",
            "Floats as 8-bit integers, in a calibrated range or their own.",
        )
        .dtypes(|p, t| from_floats_or_bytes(t, p.dtype()))
        .body(quantize),
    );
    registry.add(
        conversion::<Asymmetric>(
            "_contrib_quantize_asym",
            "Floats as uint8, with the scale and the shift that take them there.",
        )
        .outputs(&["output", "scale", "shift"])
        .dtypes(|_, t| from_floats_or_bytes(t, DType::U8))
        .body(quantize_asymmetrically),
    );
    registry.add(
        conversion::<Calibrated>("_contrib_requantize", "Quantised int32 as 8-bit integers.")
            .inputs(WITH_RANGE)
            .dtypes(|p, t| {
                range::range_dtypes(t, 1)?;
                t.set_input(0, DType::I32)?;
                t.set_output(0, p.dtype())
            })
            .body(|p, x| {
                let real = Quantized::input(x, 0, 1).real();
                let reach = p.range(real).reach();
                let range = Range { min: reach.full_like(0), max: reach };
                narrowed(real, range, x.dtype(), largest).outputs()
            }),
    );
    registry.add(
        conversion::<Dequantize>(
            "_contrib_dequantize",
            "The floats that 8-bit integers stand for.",
        )
        .inputs(WITH_RANGE)
        .output_count(|_| 1)
        .dtypes(|p, t| {
            range::range_dtypes(t, 1)?;
            eight_bits(t, 0)?;
            t.set_output(0, p.out_type.0)
        })
        .body(|_, x| Quantized::input(x, 0, 1).real()),
    );
}

fn conversion<P: Params>(names: &'static str, help: &'static str) -> Op<P> {
    Op::new(names, help).output_count(|_| 3).zero_gradient().shapes(|_, s| {
        s.unify([0], [0])?;
        range::range_shapes(s, 1)
    })
}

impl Calibrated {
    fn dtype(&self) -> DType {
        match (self.out_type, self.min_calib_range.zip(self.max_calib_range)) {
            (OutType::Uint8, _) | (OutType::Auto, Some((0.0.., _))) => DType::U8,
            _ => DType::I8,
        }
    }

    fn range(&self, x: Val) -> Range {
        Range::calibrated_or_of(self.min_calib_range, self.max_calib_range, x)
    }
}

fn from_floats_or_bytes(t: &mut DTypes, output: DType) -> Result<()> {
    if let Some(dtype) = t.input(0) {
        let fits = matches!(dtype, DType::F32 | DType::I8 | DType::U8);
        ensure!(fits, "data must be float32, int8 or uint8, not {dtype}");
    }
    range::range_dtypes(t, 1)?;
    t.set_output(0, output)
}

/// Quantises floats to `dtype`. An int8 result reports its range as symmetric.
fn narrowed(x: Val, range: Range, dtype: DType, levels: fn(DType) -> f64) -> Quantized {
    let range = if dtype == DType::I8 { Range::symmetric(range.reach()) } else { range };
    Quantized::with_levels(x, range, dtype, levels(dtype))
}

/// Integer inputs are taken to be quantised already. Without a calibrated range, each integer
/// stands for its own value.
fn quantize(p: &Calibrated, x: &Args) -> Vec<Val> {
    let given = x[0].dtype();
    if given == DType::F32 {
        return narrowed(x[0], p.range(x[0]), x.dtype(), levels).outputs();
    }
    let end = levels(given) as f32;
    let own = (if given == DType::I8 { -end } else { 0.0 }, end);
    let (min, max) = p.min_calib_range.zip(p.max_calib_range).unwrap_or(own);
    let data = Quantized { values: x[0], range: Range::fixed(min, max) };
    if given == x.dtype() { data } else { narrowed(data.real(), data.range, x.dtype(), levels) }
        .outputs()
}

fn quantize_asymmetrically(p: &Asymmetric, x: &Args) -> Vec<Val> {
    let range = match x[0].dtype() {
        DType::U8 => Range::fixed(0.0, 255.0),
        DType::I8 => Range::fixed(-128.0, 127.0),
        _ => Range::calibrated_or_of(p.min_calib_range, p.max_calib_range, x[0]),
    };
    let length = range.max - range.min;
    let scale = length.select(255.0 / length, 1);
    let shift = 255.0 - range.max * scale;
    let shifted = x[0].cast(DType::F32) * scale.reshape(&[]) + shift.reshape(&[]);
    vec![rounded(shifted, DType::U8), scale, shift]
}
