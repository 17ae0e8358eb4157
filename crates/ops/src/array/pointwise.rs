//! Functions of each element, or of each pair of elements.

use std::f64::consts::PI;

use base::Scalar;

use crate::framework::idioms::in_floats;
use crate::prelude::*;
use crate::sparse::pointwise::*;
use crate::sparse::{self};

type Unary = fn(Val) -> Val;
type Binary = fn(Val, Val) -> Val;

/// The unary functions that are zero at zero, and so keep a sparse array sparse.
#[rustfmt::skip]
const ZERO_AT_ZERO: &[(&str, &str, Unary)] = &[
    ("_copy identity", "A copy of the array.", |x| x),
    ("BlockGrad _sparse_stop_gradient stop_gradient", "A copy through which no gradient flows.", Val::stop_gradient),
    ("negative _sparse_negative", "-x.", |x| -x),
    ("abs _sparse_abs", "The absolute value.", Val::abs),
    ("sign _sparse_sign", "-1, 0 or 1, by the sign.", Val::sign),
    ("square _sparse_square", "x * x.", Val::square),
    ("sqrt _sparse_sqrt", "The square root.", Val::sqrt),
    ("cbrt _sparse_cbrt", "The cube root.", Val::cbrt),
    ("expm1 _sparse_expm1", "exp(x) - 1, accurate near zero.", Val::expm1),
    ("log1p _sparse_log1p", "log(1 + x), accurate near zero.", Val::log1p),
    ("degrees _sparse_degrees", "Radians as degrees.", |x| in_floats(x, |x| x * (180.0 / PI))),
    ("radians _sparse_radians", "Degrees as radians.", |x| in_floats(x, |x| x * (PI / 180.0))),
    ("sin _sparse_sin", "The sine, of radians.", Val::sin),
    ("tan _sparse_tan", "The tangent, of radians.", |x| Func::Tan.apply(&[x])),
    ("arcsin _sparse_arcsin", "The inverse sine, in radians.", |x| Func::Arcsin.apply(&[x])),
    ("arctan _sparse_arctan", "The inverse tangent, in radians.", |x| Func::Arctan.apply(&[x])),
    ("sinh _sparse_sinh", "The hyperbolic sine.", |x| Func::Sinh.apply(&[x])),
    ("tanh _sparse_tanh", "The hyperbolic tangent.", Val::tanh),
    ("arcsinh _sparse_arcsinh", "The inverse hyperbolic sine.", |x| Func::Arcsinh.apply(&[x])),
    ("arctanh _sparse_arctanh", "The inverse hyperbolic tangent.", |x| Func::Arctanh.apply(&[x])),
    ("relu _sparse_relu", "max(x, 0).", Val::relu),
    ("floor _sparse_floor", "Rounds down.", Val::floor),
    ("ceil _sparse_ceil", "Rounds up.", |x| Func::Ceil.apply(&[x])),
    ("trunc _sparse_trunc", "Rounds towards zero.", |x| Func::Trunc.apply(&[x])),
    ("fix _sparse_fix", "Rounds towards zero.", |x| Func::Trunc.apply(&[x])),
    ("round _sparse_round", "Rounds to the nearest integer, halves away from zero.", |x| Func::RoundHalfAway.apply(&[x])),
    ("rint _sparse_rint", "Rounds to the nearest integer, halves down.", |x| Func::RoundHalfDown.apply(&[x])),
    ("_contrib_round_ste _sparse__contrib_round_ste", "round, with the gradient of a copy.", |x| straight_through(x, Func::RoundHalfAway)),
    ("_contrib_sign_ste _sparse__contrib_sign_ste", "sign, with the gradient of a copy.", |x| straight_through(x, Func::Sign)),
];

#[rustfmt::skip]
const UNARY: &[(&str, &str, Unary)] = &[
    ("ones_like", "Ones in the array's shape and dtype.", |x| x.full_like(1)),
    ("logical_not", "1 for zero, and 0 for anything else.", |x| x.equal(0)),
    ("reciprocal", "1 / x.", |x| 1.0 / x),
    ("rsqrt _sparse_rsqrt", "1 / sqrt(x).", Val::rsqrt),
    ("rcbrt", "1 / cbrt(x).", |x| in_floats(x, |x| 1.0 / x.cbrt())),
    ("exp _sparse_exp", "The exponential.", Val::exp),
    ("log _sparse_log", "The natural logarithm.", Val::log),
    ("log2 _sparse_log2", "The logarithm to base 2.", |x| Func::Log2.apply(&[x])),
    ("log10 _sparse_log10", "The logarithm to base 10.", |x| Func::Log10.apply(&[x])),
    ("cos _sparse_cos", "The cosine, of radians.", Val::cos),
    ("arccos _sparse_arccos", "The inverse cosine, in radians.", |x| Func::Arccos.apply(&[x])),
    ("cosh _sparse_cosh", "The hyperbolic cosine.", |x| Func::Cosh.apply(&[x])),
    ("arccosh _sparse_arccosh", "The inverse hyperbolic cosine.", |x| Func::Arccosh.apply(&[x])),
    ("erf _npx_erf", "The error function.", Val::erf),
    ("erfinv _npx_erfinv", "The inverse of the error function.", |x| Func::Erfinv.apply(&[x])),
    ("gamma _npx_gamma _sparse_gamma", "The gamma function.", |x| Func::Gamma.apply(&[x])),
    ("gammaln _npx_gammaln _sparse_gammaln", "log(abs(gamma(x))).", Val::log_gamma),
    ("_npx_sigmoid", "1 / (1 + exp(-x)).", Val::sigmoid),
    ("sigmoid _sparse_sigmoid", "1 / (1 + exp(-x)).", Val::sigmoid),
    ("_npx_relu", "max(x, 0).", Val::relu),
    ("softsign", "x / (1 + abs(x)).", |x| Func::Softsign.apply(&[x])),
];

/// One function of two arguments, with the names of its forms.
struct Forms {
    help: &'static str,
    function: Binary,
    /// The names of the forms: for arrays of one shape, for arrays that broadcast, with a scalar on
    /// the right, and with a scalar on the left.
    names: &'static [&'static str],
    /// The sparse rules of the first two forms.
    of_sparse: [Rule; 2],
    /// Whether the third form keeps a sparse array sparse, with this scalar.
    keeps_zeros: fn(f64) -> bool,
}

const DENSE: Forms = Forms {
    help: "",
    function: |a, _| a,
    names: &[],
    of_sparse: [none; 2],
    keeps_zeros: |_| false,
};

#[rustfmt::skip]
const ARITHMETIC: &[Forms] = &[
    Forms { help: "The sum.", function: |a, b| a + b, names: &[
        "elemwise_add _Plus _add _plus _sparse_elemwise_add",
        "broadcast_add _sparse_broadcast_add _sparse_broadcast_plus broadcast_plus",
        "_plus_scalar _PlusScalar",
    ], of_sparse: [sum, broadcast_sum], keeps_zeros: |s| s == 0.0 },
    Forms { help: "The difference.", function: |a, b| a - b, names: &[
        "elemwise_sub _Minus _minus _sparse_elemwise_sub _sub",
        "broadcast_sub _sparse_broadcast_minus _sparse_broadcast_sub broadcast_minus",
        "_minus_scalar _MinusScalar",
        "_rminus_scalar _RMinusScalar",
    ], of_sparse: [sum, broadcast_sum], keeps_zeros: |s| s == 0.0 },
    Forms { help: "The product.", function: |a, b| a * b, names: &[
        "elemwise_mul _Mul _mul _sparse_elemwise_mul", "broadcast_mul _sparse_broadcast_mul", "_mul_scalar _MulScalar",
    ], of_sparse: [product, scaling], keeps_zeros: |_| true },
    Forms { help: "The quotient; integers truncate.", function: |a, b| a / b, names: &[
        "elemwise_div _Div _div _sparse_elemwise_div", "broadcast_div _sparse_broadcast_div",
        "_div_scalar _DivScalar", "_rdiv_scalar _RDivScalar",
    ], of_sparse: [dense_result, scaling], keeps_zeros: |_| true },
    Forms { help: "The remainder, with the divisor's sign.", function: |a, b| a.modulo(b), names: &[
        "_mod _Mod", "broadcast_mod", "_mod_scalar _ModScalar", "_rmod_scalar _RModScalar",
    ], ..DENSE },
    Forms { help: "The power.", function: |a, b| a.pow(b), names: &[
        "_power _Power", "broadcast_power", "_power_scalar _PowerScalar", "_rpower_scalar _RPowerScalar",
    ], ..DENSE },
    Forms { help: "The hypotenuse of two legs.", function: |a, b| a.hypot(b), names: &[
        "_hypot _Hypot", "broadcast_hypot", "_hypot_scalar _HypotScalar _npi_hypot_scalar",
    ], of_sparse: [where_any_is_stored, none], ..DENSE },
];

#[rustfmt::skip]
const COMPARISONS: &[Forms] = &[
    Forms { help: "The larger of the two.", function: |a, b| a.maximum(b), names: &[
        "_maximum _Maximum", "broadcast_maximum _npi_maximum", "_maximum_scalar _MaximumScalar _npi_maximum_scalar",
    ], of_sparse: [where_any_is_stored, none], ..DENSE },
    Forms { help: "The smaller of the two.", function: |a, b| a.minimum(b), names: &[
        "_minimum _Minimum", "broadcast_minimum _npi_minimum", "_minimum_scalar _MinimumScalar _npi_minimum_scalar",
    ], of_sparse: [where_any_is_stored, none], ..DENSE },
    Forms { help: "1 where the two are equal, else 0.", function: |a, b| a.equal(b), names: &[
        "_equal _Equal", "broadcast_equal", "_equal_scalar _EqualScalar",
    ], keeps_zeros: |s| s != 0.0, ..DENSE },
    Forms { help: "1 where the two differ, else 0.", function: |a, b| a.not_equal(b), names: &[
        "_not_equal _Not_Equal", "broadcast_not_equal", "_not_equal_scalar _NotEqualScalar",
    ], keeps_zeros: |s| s == 0.0, ..DENSE },
    Forms { help: "1 where the first is greater, else 0.", function: |a, b| a.greater(b), names: &[
        "_greater _Greater", "broadcast_greater", "_greater_scalar _GreaterScalar",
    ], keeps_zeros: |s| s >= 0.0, ..DENSE },
    Forms { help: "1 where the first is greater or equal, else 0.", function: |a, b| a.greater_equal(b), names: &[
        "_greater_equal _Greater_Equal", "broadcast_greater_equal", "_greater_equal_scalar _GreaterEqualScalar",
    ], keeps_zeros: |s| s > 0.0, ..DENSE },
    Forms { help: "1 where the first is less, else 0.", function: |a, b| a.less(b), names: &[
        "_lesser _Lesser", "broadcast_lesser", "_lesser_scalar _LesserScalar",
    ], keeps_zeros: |s| s <= 0.0, ..DENSE },
    Forms { help: "1 where the first is less or equal, else 0.", function: |a, b| a.less_equal(b), names: &[
        "_lesser_equal _Lesser_Equal", "broadcast_lesser_equal", "_lesser_equal_scalar _LesserEqualScalar",
    ], keeps_zeros: |s| s < 0.0, ..DENSE },
    Forms { help: "1 where both are nonzero, else 0.", function: |a, b| a.not_equal(0).minimum(b.not_equal(0)), names: &[
        "_logical_and _Logical_And", "broadcast_logical_and", "_logical_and_scalar _LogicalAndScalar",
    ], ..DENSE },
    Forms { help: "1 where either is nonzero, else 0.", function: |a, b| a.not_equal(0).maximum(b.not_equal(0)), names: &[
        "_logical_or _Logical_Or", "broadcast_logical_or", "_logical_or_scalar _LogicalOrScalar",
    ], ..DENSE },
    Forms { help: "1 where exactly one is nonzero, else 0.", function: |a, b| a.equal(0).not_equal(b.equal(0)), names: &[
        "_logical_xor _Logical_Xor", "broadcast_logical_xor", "_logical_xor_scalar _LogicalXorScalar",
    ], ..DENSE },
];

params! {
    pub struct WithScalar {
        /// The other operand.
        scalar: Beside<Scalar> = Beside::new(Scalar::Int(1)),
        /// Whether it is an integer. If not, an integer array gives a float64 result.
        is_int: bool = true,
    }

    struct Cast {
        /// The result's dtype.
        dtype: AnyDType,
    }

    struct Clip {
        /// The lower bound.
        a_min: Beside<f32>,
        /// The upper bound.
        a_max: Beside<f32>,
    }
}

pub fn register(registry: &mut Registry) {
    for (table, rule) in [(ZERO_AT_ZERO, where_any_is_stored as Rule), (UNARY, dense_result)] {
        for &(names, help, function) in table {
            let unary = Op::<NoParams>::new(names, help).body(move |_, x| function(x[0]));
            registry.add(unary.sparse(move |_, s| rule(s)));
        }
    }
    registry.add(
        Op::<NoParams>::new(
            "zeros_like _sparse_zeros_like",
            "Zeros in the array's shape and dtype.",
        )
        .body(|_, x| x[0].full_like(0))
        .sparse(|_, s| sparse::zeros(*s.inputs.first()?)),
    );
    registry.add(of_arrays("_grad_add", "The sum of two gradients.", |a, b| a + b, sum));
    registry.add(of_arrays(
        "_scatter_elemwise_div",
        "The quotient, at the rows that lhs stores.",
        |a, b| a / b,
        |s| (s.inputs.first() == Some(&RowSparse)).then(|| where_stored(0, RowSparse)),
    ));
    registry.add(of_arrays(
        "_identity_with_attr_like_rhs",
        "A copy of lhs, which inference takes to be like rhs.",
        |a, _| a,
        |s| s.inputs.get(1).filter(|&&like| like != Dense).map(|&like| Method::densely(like)),
    ));
    let scattered: [(_, _, Binary); 2] = [
        ("_scatter_plus_scalar", "Adds to each stored element.", |a, b| a + b),
        ("_scatter_minus_scalar", "Subtracts from each stored element.", |a, b| a - b),
    ];
    for (name, help, function) in scattered {
        registry.add(with_scalar(name, help, Val::widen, function, |_| true));
    }
    // A scalar that scales a half array must not be rounded to half. A scalar that is compared with
    // one must be rounded, or no element would ever equal 0.1.
    ARITHMETIC.iter().for_each(|forms| register_forms(registry, forms, Val::widen));
    COMPARISONS.iter().for_each(|forms| register_forms(registry, forms, |x| x));

    registry.add(
        Op::<NoParams>::new("_np_copy", "A copy of the array.").inputs(&["a"]).body(|_, x| x[0]),
    );
    registry.add(
        Op::<NoParams>::new("_CrossDeviceCopy", "Copies into an array on any device.")
            .listed_as(Vec::clear)
            .crosses_devices()
            .body(|_, x| x[0]),
    );
    registry.add(
        Op::<NoParams>::new(
            "_copyto _npi_copyto",
            "Copies into an array of any dtype, on any device.",
        )
        .inputs_listed_as("NDArray")
        .crosses_devices()
        .dtypes(|p, t| if t.output(0).is_some() { Ok(()) } else { rules::same(p, t) })
        .body(|_, x| x[0].cast(x.dtype()))
        .sparse(|_, s| {
            let &storage = s.inputs.first().filter(|&&input| input != Dense)?;
            Some(Method::new(storage, |a| {
                let dtype = a.ty()?.dtype;
                a.inputs[0].map(|x| x.cast(dtype))
            }))
        }),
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
        Op::<Clip>::new("clip _npi_clip _sparse_clip", "Limits each element to an interval.")
            .dtypes(|p, t| match t.input(0) {
                Some(dtype) if t.numpy && !dtype.is_float() && p.has_fraction() => {
                    t.set_output(0, DType::F64)
                }
                _ => rules::same(p, t),
            })
            .body(|p, x| p.apply(x[0].cast(x.dtype())))
            .sparse(|p, s| {
                where_any_is_stored(s).filter(|_| p.a_min.peek() <= 0.0 && 0.0 <= p.a_max.peek())
            }),
    );
    registry.add(
        Op::<Count>::new(
            "add_n ElementWiseSum _sparse_ElementWiseSum _sparse_add_n",
            "The sum of the arrays.",
        )
        .variadic("args", |p| p.num_args)
        .listed_as(|arguments| arguments.truncate(1))
        .body(|_, x| Val::total(x))
        .sparse(|_, s| if s.inputs.contains(&Csr) { dense_result(s) } else { sum(s) }),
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
        })
        .sparse(|_, s| dense_result(s)),
    );
}

fn register_forms(registry: &mut Registry, forms: &Forms, prepare: Unary) {
    let &Forms { help, function, names, of_sparse, keeps_zeros } = forms;
    registry.add(of_arrays(names[0], help, function, of_sparse[0]));
    registry.add(of_arrays(names[1], help, function, of_sparse[1]).shapes(rules::broadcast));
    registry.add(with_scalar(names[2], help, prepare, function, keeps_zeros));
    if let Some(reversed) = names.get(3) {
        registry.add(with_scalar(reversed, help, prepare, move |a, b| function(b, a), |_| false));
    }
}

fn of_arrays(
    names: &'static str, help: &'static str, function: Binary, rule: Rule,
) -> Op<NoParams> {
    let op = Op::new(names, help).inputs(&["lhs", "rhs"]);
    op.body(move |_, x| function(x[0], x[1])).sparse(move |_, s| rule(s))
}

fn with_scalar(
    names: &'static str, help: &'static str, prepare: Unary,
    function: impl Fn(Val, Val) -> Val + Send + Sync + 'static, keeps_zeros: fn(f64) -> bool,
) -> Op<WithScalar> {
    // `mx.np` shares a few of these with `mx.nd`, and only the mode tells who is calling.
    let is_shared = names.contains("_npi_");
    let dtypes = move |p: &WithScalar, t: &mut DTypes| p.dtypes(is_shared && t.numpy, t);
    let op = Op::<WithScalar>::new(names, help).dtypes(dtypes).sparse(move |p, s| {
        if keeps_zeros(p.scalar.peek()) { where_any_is_stored(s) } else { dense_result(s) }
    });
    op.body(move |p, x| {
        let array = prepare(x[0].cast(x.dtype()));
        function(array, p.scalar.val(array.dtype())).cast(x.dtype())
    })
}

fn straight_through(x: Val, function: Func) -> Val {
    function.apply(&[x]).with_gradient(&[x], |_, _, g| vec![Some(g)])
}

impl WithScalar {
    /// The dtype rule. Python never says that its scalar is not an integer. `mx.nd` then truncates
    /// the scalar, but under NumPy's rules (`by_value`) the scalar's value decides.
    pub fn dtypes(&self, by_value: bool, t: &mut DTypes) -> Result<()> {
        let is_int = self.is_int && (!by_value || self.scalar.is_whole());
        match t.input(0) {
            Some(dtype) if !dtype.is_float() && !is_int => t.set_output(0, DType::F64),
            Some(DType::Bool) => t.set_output(0, DType::I64),
            _ => rules::same(self, t),
        }
    }
}

impl Clip {
    fn has_fraction(&self) -> bool {
        self.a_min.is_fraction() || self.a_max.is_fraction()
    }

    fn apply(&self, x: Val) -> Val {
        let (low, high, dtype) = (self.a_min, self.a_max, x.dtype());
        if dtype.is_float() {
            return x.clip(low, high);
        }
        // Comparing in float64 makes a bound outside the integers' range one that they never reach.
        let real = x.cast(DType::F64);
        real.greater(high).select(high.val(dtype), real.less(low).select(low.val(dtype), x))
    }
}

fn where_shapes(_: &NoParams, s: &mut Shapes) -> Result<()> {
    // As in MXNet, nothing is inferred while the condition's own shape is only partly known.
    if s.input(0).rank().is_some() && !s.input(0).is_known() {
        return Ok(());
    }
    let data = s.unify([1, 2], [0])?;
    match (s.input(0).rank(), data.rank()) {
        (Some(1), Some(2..)) => s.set_input(0, [data.dim(0)]),
        (Some(1), None) => Ok(()),
        _ => s.unify(0..3, [0]).map(drop),
    }
}
