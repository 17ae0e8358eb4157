//! Functions of each pair of elements, from arrays of any two dtypes or an array and a scalar.

use base::DType::{Bool, F64, I64};

use super::promotion::{Yields, promoted};
use crate::array::pointwise::WithScalar;
use crate::framework::idioms::{as_floats, in_floats};
use crate::prelude::*;

/// The names for two arrays, for a scalar on the right and for one on the left; help; function.
type Row = (&'static [&'static str], &'static str, fn(Val, Val) -> Val);

#[rustfmt::skip]
const ARITHMETIC: &[Row] = &[
    (&["_npi_add", "_npi_add_scalar"], "The sum.", |a, b| a + b),
    (&["_npi_subtract", "_npi_subtract_scalar", "_npi_rsubtract_scalar"], "The difference.", |a, b| a - b),
    (&["_npi_multiply", "_npi_multiply_scalar"], "The product.", |a, b| a * b),
    (&["_npi_mod", "_npi_mod_scalar", "_npi_rmod_scalar"], "The remainder, with the divisor's sign.", remainder),
    (&["_npi_power", "_npi_power_scalar", "_npi_rpower_scalar"], "The power.", |a, b| a.pow(b)),
    (&["_npi_copysign", "_npi_copysign_scalar", "_npi_rcopysign_scalar"], "The first's size with the second's sign.", |a, b| Func::CopySign.apply(&[a, b])),
    (&["_npi_ldexp", "_npi_ldexp_scalar", "_npi_rldexp_scalar"], "The first times 2 to the power of the second.", ldexp),
];

#[rustfmt::skip]
const QUOTIENT: &[Row] = &[
    (&["_npi_true_divide", "_npi_true_divide_scalar", "_npi_rtrue_divide_scalar"], "The quotient, as a float.", |a, b| a / b),
];

#[rustfmt::skip]
const GEOMETRY: &[Row] = &[
    (&["_npi_arctan2", "_npi_arctan2_scalar", "_npi_rarctan2_scalar"], "The angle of the point (x2, x1), in radians.", |a, b| Func::Arctan2.apply(&[a, b])),
    (&["_npi_hypot"], "The hypotenuse of two legs.", |a, b| a.hypot(b)),
];

#[rustfmt::skip]
const OF_INTEGERS: &[Row] = &[
    (&["_npi_bitwise_and", "_npi_bitwise_and_scalar"], "The bits that both have.", |a, b| Func::BitAnd.apply(&[a, b])),
    (&["_npi_bitwise_or", "_npi_bitwise_or_scalar"], "The bits that either has.", |a, b| Func::BitOr.apply(&[a, b])),
    (&["_npi_bitwise_xor", "_npi_bitwise_xor_scalar"], "The bits that exactly one has.", |a, b| Func::BitXor.apply(&[a, b])),
    (&["_npi_lcm", "_npi_lcm_scalar"], "The least common multiple.", least_common_multiple),
];

#[rustfmt::skip]
const COMPARISONS: &[Row] = &[
    (&["_npi_equal", "_npi_equal_scalar"], "Whether the two are equal.", |a, b| a.equal(b)),
    (&["_npi_not_equal", "_npi_not_equal_scalar"], "Whether the two differ.", |a, b| a.not_equal(b)),
    (&["_npi_greater", "_npi_greater_scalar"], "Whether the first is greater.", |a, b| a.greater(b)),
    (&["_npi_greater_equal", "_npi_greater_equal_scalar"], "Whether the first is greater or equal.", |a, b| a.greater_equal(b)),
    (&["_npi_less", "_npi_less_scalar"], "Whether the first is less.", |a, b| a.less(b)),
    (&["_npi_less_equal", "_npi_less_equal_scalar"], "Whether the first is less or equal.", |a, b| a.less_equal(b)),
];

pub fn register(registry: &mut Registry) {
    for (rows, inputs, yields) in [
        (ARITHMETIC, ["lhs", "rhs"], Yields::Same),
        (QUOTIENT, ["lhs", "rhs"], Yields::Float),
        (GEOMETRY, ["x1", "x2"], Yields::Float),
        (OF_INTEGERS, ["lhs", "rhs"], Yields::Integer),
        (COMPARISONS, ["lhs", "rhs"], Yields::Truth),
    ] {
        for &(names, help, function) in rows {
            registry.add(
                Op::<NoParams>::new(names[0], help)
                    .inputs(&inputs)
                    .shapes(rules::broadcast)
                    .dtypes(yields.rule())
                    .body(move |_, x| {
                        let dtype = working_dtype(x[0].dtype(), x[1].dtype(), x.dtype());
                        function(x[0].cast(dtype), x[1].cast(dtype)).cast(x.dtype())
                    }),
            );
            for (name, reversed) in names[1..].iter().zip([false, true]) {
                let ordered = move |a, b| if reversed { function(b, a) } else { function(a, b) };
                registry.add(
                    Op::<WithScalar>::new(name, help)
                        .dtypes(move |p, t| scalar_dtypes(yields, p, t))
                        .body(move |p, x| with_scalar(yields, ordered, p, x).cast(x.dtype())),
                );
            }
        }
    }
}

/// The dtype in which to compute. For operands of different dtypes, it is one that holds both.
fn working_dtype(a: DType, b: DType, result: DType) -> DType {
    match result {
        Bool if a.is_float() != b.is_float() => F64,
        _ if a == b => promoted(a, result),
        _ => promoted(promoted(a, b), result).widened(),
    }
}

fn scalar_dtypes(yields: Yields, p: &WithScalar, t: &mut DTypes) -> Result<()> {
    match yields {
        Yields::Same if t.input(0).is_some() => p.dtypes(true, t),
        Yields::Integer if !p.scalar.is_whole() => bail!("it needs an integer scalar"),
        _ => yields.infer(0..1, t),
    }
}

fn with_scalar(
    yields: Yields, function: impl Fn(Val, Val) -> Val, p: &WithScalar, x: &Args,
) -> Val {
    let in_dtype = |dtype| function(x[0].cast(dtype), p.scalar.val(dtype));
    match yields {
        // The scalar is rounded to the array's dtype, or no element would ever equal 0.1.
        Yields::Truth if x[0].dtype().is_float() => in_dtype(x[0].dtype()),
        // A fractional scalar needs float64, and a whole one int64, to tell large neighbours apart.
        Yields::Truth => {
            x[0].cast(F64).equal(p.scalar).select(in_dtype(I64), in_dtype(F64).cast(I64))
        }
        _ => in_dtype(x.dtype().widened()),
    }
}

fn remainder(a: Val, b: Val) -> Val {
    if a.dtype().is_float() { a.modulo(b) } else { a.modulo(b).stop_gradient() }
}

fn ldexp(a: Val, b: Val) -> Val {
    in_floats(a, |a| a * Val::constant(2, a.dtype()).pow(as_floats(b)))
}

fn least_common_multiple(a: Val, b: Val) -> Val {
    let (dtype, a, b) = (a.dtype(), a.cast(I64), b.cast(I64));
    (a / Func::Gcd.apply(&[a, b]) * b).abs().cast(dtype).stop_gradient()
}
