//! Functions of each element, or of each pair of elements.

use crate::base::Scalar;
use crate::ops::framework::rules::DTypes;
use crate::ops::prelude::*;

type Unary = fn(Val) -> Val;
type Binary = fn(Val, Val) -> Val;

#[rustfmt::skip]
const UNARY: &[(&str, &str, Unary)] = &[
    ("_copy identity", "A copy of the array.", |x| x),
    ("BlockGrad _sparse_stop_gradient stop_gradient", "A copy through which no gradient flows.", Val::stop_gradient),
    ("zeros_like _sparse_zeros_like", "Zeros in the array's shape and dtype.", |x| x.full_like(0)),
    ("ones_like", "Ones in the array's shape and dtype.", |x| x.full_like(1)),
    ("negative _sparse_negative", "-x.", |x| -x),
    ("abs _sparse_abs", "The absolute value.", Val::abs),
    ("sign _sparse_sign", "-1, 0 or 1, by the sign.", Val::sign),
    ("logical_not", "1 for zero, and 0 for anything else.", |x| x.equal(0)),
    ("reciprocal", "1 / x.", |x| 1.0 / x),
    ("square _sparse_square", "x * x.", Val::square),
    ("sqrt _sparse_sqrt", "The square root.", Val::sqrt),
    ("rsqrt _sparse_rsqrt", "1 / sqrt(x).", Val::rsqrt),
    ("exp _sparse_exp", "The exponential.", Val::exp),
    ("expm1 _sparse_expm1", "exp(x) - 1, accurate near zero.", Val::expm1),
    ("log _sparse_log", "The natural logarithm.", Val::log),
    ("log1p _sparse_log1p", "log(1 + x), accurate near zero.", Val::log1p),
    ("sin _sparse_sin", "The sine, of radians.", Val::sin),
    ("cos _sparse_cos", "The cosine, of radians.", Val::cos),
    ("tanh _sparse_tanh", "The hyperbolic tangent.", Val::tanh),
    ("erf _npx_erf", "The error function.", Val::erf),
    ("sigmoid _sparse_sigmoid", "1 / (1 + exp(-x)).", Val::sigmoid),
    ("relu _sparse_relu", "max(x, 0).", Val::relu),
    ("softsign", "x / (1 + abs(x)).", |x| Func::Softsign.apply(&[x])),
    ("floor _sparse_floor", "Rounds down.", Val::floor),
    ("ceil _sparse_ceil", "Rounds up.", |x| Func::Ceil.apply(&[x])),
    ("trunc _sparse_trunc", "Rounds towards zero.", |x| Func::Trunc.apply(&[x])),
    ("fix _sparse_fix", "Rounds towards zero.", |x| Func::Trunc.apply(&[x])),
    ("round _sparse_round", "Rounds to the nearest integer, halves away from zero.", |x| Func::RoundHalfAway.apply(&[x])),
    ("rint _sparse_rint", "Rounds to the nearest integer, halves down.", |x| Func::RoundHalfDown.apply(&[x])),
];

/// One function of two arguments, with the names of its forms.
struct Forms {
    help: &'static str,
    function: Binary,
    /// For arrays of one shape; for arrays that broadcast; with a scalar on the right; with a
    /// scalar on the left.
    names: &'static [&'static str],
}

#[rustfmt::skip]
const ARITHMETIC: &[Forms] = &[
    Forms { help: "The sum.", function: |a, b| a + b, names: &[
        "elemwise_add _Plus _add _plus _sparse_elemwise_add",
        "broadcast_add _sparse_broadcast_add _sparse_broadcast_plus broadcast_plus",
        "_plus_scalar _PlusScalar",
    ] },
    Forms { help: "The difference.", function: |a, b| a - b, names: &[
        "elemwise_sub _Minus _minus _sparse_elemwise_sub _sub",
        "broadcast_sub _sparse_broadcast_minus _sparse_broadcast_sub broadcast_minus",
        "_minus_scalar _MinusScalar",
        "_rminus_scalar _RMinusScalar",
    ] },
    Forms { help: "The product.", function: |a, b| a * b, names: &[
        "elemwise_mul _Mul _mul _sparse_elemwise_mul", "broadcast_mul _sparse_broadcast_mul", "_mul_scalar _MulScalar",
    ] },
    Forms { help: "The quotient; integers truncate.", function: |a, b| a / b, names: &[
        "elemwise_div _Div _div _sparse_elemwise_div", "broadcast_div _sparse_broadcast_div",
        "_div_scalar _DivScalar", "_rdiv_scalar _RDivScalar",
    ] },
    Forms { help: "The remainder, with the divisor's sign.", function: |a, b| a.modulo(b), names: &[
        "_mod _Mod", "broadcast_mod", "_mod_scalar _ModScalar", "_rmod_scalar _RModScalar",
    ] },
    Forms { help: "The power.", function: |a, b| a.pow(b), names: &[
        "_power _Power", "broadcast_power", "_power_scalar _PowerScalar", "_rpower_scalar _RPowerScalar",
    ] },
];

#[rustfmt::skip]
const COMPARISONS: &[Forms] = &[
    Forms { help: "The larger of the two.", function: |a, b| a.maximum(b), names: &[
        "_maximum _Maximum", "broadcast_maximum _npi_maximum", "_maximum_scalar _MaximumScalar _npi_maximum_scalar",
    ] },
    Forms { help: "The smaller of the two.", function: |a, b| a.minimum(b), names: &[
        "_minimum _Minimum", "broadcast_minimum _npi_minimum", "_minimum_scalar _MinimumScalar _npi_minimum_scalar",
    ] },
    Forms { help: "1 where the two are equal, else 0.", function: |a, b| a.equal(b), names: &[
        "_equal _Equal", "broadcast_equal", "_equal_scalar _EqualScalar",
    ] },
    Forms { help: "1 where the two differ, else 0.", function: |a, b| a.not_equal(b), names: &[
        "_not_equal _Not_Equal", "broadcast_not_equal", "_not_equal_scalar _NotEqualScalar",
    ] },
    Forms { help: "1 where the first is greater, else 0.", function: |a, b| a.greater(b), names: &[
        "_greater _Greater", "broadcast_greater", "_greater_scalar _GreaterScalar",
    ] },
    Forms { help: "1 where the first is greater or equal, else 0.", function: |a, b| a.greater_equal(b), names: &[
        "_greater_equal _Greater_Equal", "broadcast_greater_equal", "_greater_equal_scalar _GreaterEqualScalar",
    ] },
    Forms { help: "1 where the first is less, else 0.", function: |a, b| a.less(b), names: &[
        "_lesser _Lesser", "broadcast_lesser", "_lesser_scalar _LesserScalar",
    ] },
    Forms { help: "1 where the first is less or equal, else 0.", function: |a, b| a.less_equal(b), names: &[
        "_lesser_equal _Lesser_Equal", "broadcast_lesser_equal", "_lesser_equal_scalar _LesserEqualScalar",
    ] },
];

params! {
    struct WithScalar {
        /// The other operand.
        scalar: Runtime<Scalar> = Runtime::new(Scalar::Int(1)),
        /// Whether it is an integer. If not, an integer array gives a float64 result.
        is_int: bool = true,
    }

    struct Cast {
        /// The result's dtype.
        dtype: AnyDType,
    }

    struct Clip {
        /// The lower bound.
        a_min: Runtime<f32>,
        /// The upper bound.
        a_max: Runtime<f32>,
    }

    struct Count {
        /// The number of inputs.
        num_args: i32,
    }
}

pub fn register(registry: &mut Registry) {
    for &(names, help, function) in UNARY {
        registry.add(Op::<NoParams>::new(names, help).body(move |_, x| function(x[0])));
    }
    // A scalar that scales a half array must not be rounded to half, but one that is compared with
    // it must be, or nothing would ever equal 0.1.
    ARITHMETIC.iter().for_each(|forms| register_forms(registry, forms, Val::widen));
    COMPARISONS.iter().for_each(|forms| register_forms(registry, forms, |x| x));

    registry.add(
        Op::<NoParams>::new("_np_copy", "A copy of the array.").inputs(&["a"]).body(|_, x| x[0]),
    );
    registry.add(
        Op::<NoParams>::new(
            "_copyto _npi_copyto",
            "Copies into an array of any dtype, on any device.",
        )
        .listed_as(|arguments| arguments[0].type_info = "NDArray".into())
        .crosses_devices()
        .dtypes(|p, t| if t.output(0).is_some() { Ok(()) } else { rules::same(p, t) })
        .body(|_, x| x[0].cast(x.dtype())),
    );
    registry.add(
        Op::<Cast>::new(
            "Cast _npi_cast _npx_cast cast",
            "Converts to another dtype; floats truncate.",
        )
        .dtypes(|p, t| t.set_output(0, p.dtype.0))
        .body(|p, x| x[0].cast(p.dtype.0)),
    );
    registry.add(
        Op::<Clip>::new("clip _npi_clip _sparse_clip", "Limits each element to an interval.").body(
            |p, x| {
                // A bound outside a narrow integer type's range must not wrap into it.
                let dtype = x.dtype();
                x[0].cast(if dtype.is_float() { dtype } else { DType::I64 })
                    .clip(p.a_min, p.a_max)
                    .cast(dtype)
            },
        ),
    );
    registry.add(
        Op::<Count>::new(
            "add_n ElementWiseSum _sparse_ElementWiseSum _sparse_add_n",
            "The sum of the arrays.",
        )
        .variadic("args", |p| p.num_args)
        .listed_as(|arguments| arguments.truncate(1))
        .body(|_, x| {
            x[1..].iter().fold(x[0].widen(), |sum, term| sum + term.widen()).cast(x.dtype())
        }),
    );
    registry.add(
        Op::<NoParams>::new(
            "where _sparse_where",
            "x where the condition, or its row, is nonzero, and y elsewhere.",
        )
        .inputs(&["condition", "x", "y"])
        .shapes(where_shapes)
        .dtypes(|_, t| t.unify([1, 2], [0]).map(drop))
        .body(|_, x| {
            let per_row = x[0].rank() != x[1].rank();
            if per_row { x[0].along(0, x[1].rank()) } else { x[0] }.select(x[1], x[2])
        }),
    );
}

fn register_forms(
    registry: &mut Registry, &Forms { help, function, names }: &Forms, prepare: Unary,
) {
    let of_arrays = |names| {
        Op::<NoParams>::new(names, help)
            .inputs(&["lhs", "rhs"])
            .body(move |_, x| function(x[0], x[1]))
    };
    registry.add(of_arrays(names[0]));
    registry.add(of_arrays(names[1]).shapes(rules::broadcast));
    for (&names, reversed) in names[2..].iter().zip([false, true]) {
        registry.add(Op::<WithScalar>::new(names, help).dtypes(scalar_dtypes).body(move |p, x| {
            let array = prepare(x[0].cast(x.dtype()));
            let scalar = p.scalar.val(array.dtype());
            if reversed { function(scalar, array) } else { function(array, scalar) }.cast(x.dtype())
        }));
    }
}

fn scalar_dtypes(p: &WithScalar, t: &mut DTypes) -> Result<()> {
    match t.input(0) {
        Some(dtype) if !dtype.is_float() && !p.is_int => t.set_output(0, DType::F64),
        Some(DType::Bool) => t.set_output(0, DType::I64),
        _ => rules::same(p, t),
    }
}

fn where_shapes(_: &NoParams, s: &mut Shapes) -> Result<()> {
    let data = s.unify([1, 2], [0])?;
    match (s.input(0).rank(), data.rank()) {
        (Some(1), Some(2..)) => s.set_input(0, [data.dim(0)]),
        (Some(1), None) => Ok(()),
        _ => s.unify(0..3, [0]).map(drop),
    }
}
