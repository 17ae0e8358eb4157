//! Functions of each element.

use base::Scalar;

use super::promotion::Yields;
use crate::framework::idioms::{as_floats, in_floats, is_finite};
use crate::prelude::*;

/// These operators differ from the classic operator of the same name only in calling the input `x`.
/// Of several aliases, the last names the classic operator.
#[rustfmt::skip]
const CLASSIC: &[&str] = &[
    "_npi_absolute _npi_abs", "_npi_negative", "_npi_sign", "_npi_reciprocal", "_npi_square",
    "_npi_sqrt", "_npi_cbrt", "_npi_exp", "_npi_expm1", "_npi_log", "_npi_log1p", "_npi_log2",
    "_npi_log10", "_npi_degrees", "_npi_radians", "_npi_sin", "_npi_cos", "_npi_tan", "_npi_arcsin",
    "_npi_arccos", "_npi_arctan", "_npi_sinh", "_npi_cosh", "_npi_tanh", "_npi_arcsinh",
    "_npi_arccosh", "_npi_arctanh", "_npi_floor", "_npi_ceil", "_npi_trunc", "_npi_fix", "_npi_rint",
];

type Test = fn(Val) -> Val;

#[rustfmt::skip]
const TESTS: &[(&str, &str, Test)] = &[
    ("_npi_logical_not", "Whether each element is zero.", |x| x.equal(0)),
    ("_npi_isnan", "Whether each element is NaN.", |x| x.not_equal(x)),
    ("_npi_isinf", "Whether each element is infinite.", |x| x.abs().equal(f64::INFINITY)),
    ("_npi_isposinf", "Whether each element is plus infinity.", |x| x.equal(f64::INFINITY)),
    ("_npi_isneginf", "Whether each element is minus infinity.", |x| x.equal(f64::NEG_INFINITY)),
    ("_npi_isfinite", "Whether each element is neither infinite nor NaN.", is_finite),
];

params! {
    struct Around {
        /// The number of decimals to keep; a negative one rounds to tens, hundreds and so on.
        decimals: i32 = 0,
    }

    struct NanToNum {
        /// Has no effect: frontends choose the destination.
        copy: bool = true,
        /// What replaces NaN.
        nan: Runtime<Scalar> = Runtime::new(Scalar::Int(0)),
        /// What replaces plus infinity; the dtype's largest value if None.
        posinf: Option<Runtime<Scalar>> = None,
        /// What replaces minus infinity; the dtype's lowest value if None.
        neginf: Option<Runtime<Scalar>> = None,
    }
}

pub fn register(registry: &mut Registry) {
    for names in CLASSIC {
        let classic = registry.get(names.rsplit("_npi_").next().unwrap_or_default());
        registry.add(
            Op::<NoParams>::new(names, classic.help)
                .inputs(&["x"])
                .body(|_, x| classic.configure(&[])?.body(x)),
        );
    }
    for &(name, help, test) in TESTS {
        registry.add(
            Op::<NoParams>::new(name, help)
                .inputs(&["x"])
                .dtypes(test_dtypes)
                .body(move |_, x| test(as_floats(x[0])).cast(DType::Bool)),
        );
    }
    registry.add(
        Op::<NoParams>::new("_npi_bitwise_not", "Inverts each bit.")
            .inputs(&["x"])
            .dtypes(Yields::Integer.rule())
            .body(|_, x| Func::BitXor.apply(&[x[0], Val::constant(-1, x.dtype())]))
            .zero_gradient(),
    );
    registry.add(
        Op::<Around>::new("_npi_around", "Rounds to some decimals, halves to the even digit.")
            .inputs(&["x"])
            .body(|p, x| around(x[0], p.decimals))
            .zero_gradient(),
    );
    registry.add(
        Op::<NanToNum>::new("_npi_nan_to_num", "Replaces NaN and the infinities with numbers.")
            .body(|p, x| nan_to_num(p, x[0])),
    );
}

fn test_dtypes(_: &NoParams, t: &mut DTypes) -> Result<()> {
    t.set_output(0, DType::Bool).map_err(|error| Error::new(ErrorKind::Type, error.message()))
}

fn around(x: Val, decimals: i32) -> Val {
    if decimals >= 0 && !x.dtype().is_float() {
        return x;
    }
    let factor = 10f64.powf(f64::from(decimals).abs());
    let round = |x: Val| Func::RoundHalfEven.apply(&[x]);
    // The factor, or the product with it, may be infinite.
    in_floats(x, |x| match decimals {
        0.. => is_finite(x * factor).select(round(x * factor) / factor, x),
        _ => round(x / factor).select(round(x / factor) * factor, 0),
    })
}

fn nan_to_num(p: &NanToNum, x: Val) -> Val {
    let dtype = x.dtype();
    let largest = match dtype {
        DType::F16 => half::f16::MAX.to_f64(),
        DType::BF16 => half::bf16::MAX.to_f64(),
        DType::F32 => f32::MAX.into(),
        DType::F64 => f64::MAX,
        _ => return x,
    };
    let or = |given: Option<Runtime<Scalar>>, default: f64| {
        given.map_or(Val::constant(default, dtype), |given| given.val(dtype))
    };
    let finite = if p.posinf.is_none() && p.neginf.is_none() {
        x.clip(-largest, largest)
    } else {
        let otherwise = x.less(-largest).select(or(p.neginf, -largest), x);
        x.greater(largest).select(or(p.posinf, largest), otherwise)
    };
    x.equal(x).select(finite, p.nan)
}
