//! The table of scalar functions. Each row gives a function's CPU form, CUDA form and derivative.
//!
//! In a row, the arguments are `a`, `b` and `c`; `y` is the result and `g` its gradient. `float`
//! serves float32 and float64 (`T`); a function without an `int` form sends integers through
//! float64. Where `float` gives NaN, the CPU uses the slower `rare` form, if the row has one;
//! for float64 that is `rare64`.
//! An `int32` form is a faster way to the result of `int`, for arguments that fit in 32 bits.
//! Piecewise functions have rows of their own because each has its own convention at ties.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LN_10, TAU};
use std::hint::select_unpredictable;
use std::ops::Add;

use base::math::{Elementary, Special};
use base::simd::{truncate, truncate_to_i32, vectorized, vectorized_with};
use libm::Libm;

use super::special::{self, Polygamma};
use super::{Val, variates};

/// Fills the output from as many argument slices of its length as the function takes.
pub type SliceKernel<T> = fn([&[T]; 3], &mut [T]);

pub struct SliceKernels {
    pub f32: SliceKernel<f32>,
    pub f64: SliceKernel<f64>,
    pub i64: Option<SliceKernel<i64>>,
    pub i32: Option<SliceKernel<i32>>,
}

pub struct Row {
    pub arity: usize,
    pub cpu: SliceKernels,
    /// CUDA expressions of `a`, `b` and `c`, whose type is `T`.
    pub cuda_float: &'static str,
    pub cuda_int: Option<&'static str>,
    /// `(arguments, result, head)` gives the gradients of the leading arguments; the rest are zero.
    pub derivative: fn(&[Val], Val, Val) -> Vec<Val>,
}

macro_rules! slice_kernel {
    ($type:ty, $fma:ident, ($($argument:ident),+) => $value:expr, $rare:expr) => {
        |arguments: [&[$type]; 3], out: &mut [$type]| {
            (slice_kernel!($type, $fma, ($($argument),+) => $value))(arguments, out);
            if vectorized(#[inline(always)] || out.iter().fold(false, |any, y| any | y.is_nan())) {
                #[allow(dead_code, reason = "few forms name it")]
                type T = $type;
                let [$($argument,)+ ..] = arguments;
                for (i, out) in out.iter_mut().enumerate().filter(|(_, y)| y.is_nan()) {
                    $(let $argument = $argument[i];)+
                    *out = $rare;
                }
            }
        }
    };
    ($type:ty, $fma:ident, ($($argument:ident),+) => $value:expr) => {
        |[$($argument,)+ ..]: [&[$type]; 3], out: &mut [$type]| {
            type T = $type;
            vectorized_with(#[inline(always)] move |$fma| {
                let (len, _) = (out.len(), $fma);
                $(let $argument = &$argument[..len];)+
                // With an iterator a check of bounds would stay, and with it a scalar end of the loop.
                #[allow(clippy::needless_range_loop)]
                for i in 0..len {
                    $(let $argument = $argument[i];)+
                    out[i] = { let value: T = $value; value };
                }
            })
        }
    };
}

/// The kernel for int32. Without a form of its own it wraps the result for int64, which the compiler
/// reduces to 32-bit instructions where it can.
macro_rules! int32_kernel {
    ($fma:ident, $arguments:tt => $int:expr, $int32:expr) => {
        slice_kernel!(i32, $fma, $arguments => $int32)
    };
    ($fma:ident, ($($argument:ident),+) => $int:expr) => {
        slice_kernel!(i32, $fma, ($($argument),+) => {
            type T = i64;
            $(let $argument = T::from($argument);)+
            let wide: T = $int;
            wide as i32
        })
    };
}

/// The kernel for int64. It takes the `int32` form, if there is one, for slices of small numbers.
macro_rules! int64_kernel {
    ($fma:ident, ($($argument:ident),+) => $int:expr, $int32:expr) => {
        |arguments: [&[i64]; 3], out: &mut [i64]| {
            let [$($argument,)+ ..] = arguments;
            let kernel: SliceKernel<i64> = if $(are_small($argument))&&+ {
                slice_kernel!(i64, $fma, ($($argument),+) => {
                    $(let $argument = $argument as i32;)+
                    i64::from($int32)
                })
            } else {
                slice_kernel!(i64, $fma, ($($argument),+) => $int)
            };
            kernel(arguments, out)
        }
    };
    ($fma:ident, $arguments:tt => $int:expr) => {
        slice_kernel!(i64, $fma, $arguments => $int)
    };
}

macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

macro_rules! functions {
    ($fma:ident; $(
        $name:ident $arguments:tt {
            float: $float:expr, $cuda_float:literal;
            $(rare: $rare:expr;)?
            $(rare64: $rare_wide:expr;)?
            $(int: $int:expr, $cuda_int:literal; $(int32: $int32:expr;)?)?
            $(grad($y:pat, $g:pat): $($gradient:expr),+;)?
        }
    )+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Func {
            $($name),+
        }

        impl Func {
            pub const ALL: &[Func] = &[$(Func::$name),+];
        }

        static ROWS: &[Row] = &[$(Row {
            arity: arity!$arguments,
            cpu: SliceKernels {
                f32: slice_kernel!(f32, $fma, $arguments => $float $(, $rare)?),
                f64: slice_kernel!(f64, $fma, $arguments => $float $(, $rare_wide)?),
                i64: optional!($(int64_kernel!($fma, $arguments => $int $(, $int32)?))?),
                i32: optional!($(int32_kernel!($fma, $arguments => $int $(, $int32)?))?),
            },
            cuda_float: $cuda_float,
            cuda_int: optional!($($cuda_int)?),
            derivative: derivative!($arguments $(, $y, $g => $($gradient),+)?),
        }),+];
    };
}

macro_rules! arity {
    ($($argument:ident),+) => { [$(stringify!($argument)),+].len() };
}

macro_rules! derivative {
    ($arguments:tt) => { |_, _, _| Vec::new() };
    (($($argument:ident),+), $y:pat, $g:pat => $($gradient:expr),+) => {
        |arguments, $y, $g| {
            #[allow(unused_variables)]
            let &[$($argument),+] = arguments else { return Vec::new() };
            vec![$($gradient),+]
        }
    };
}

impl Func {
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

functions! {
    fma;

    Neg(a) {
        float: -a, "-a";
        int: a.wrapping_neg(), "-a";
        grad(_, g): -g;
    }
    Abs(a) {
        float: a.abs(), "fabs(a)";
        int: a.wrapping_abs(), "a < 0 ? -a : a";
        grad(_, g): g * a.sign();
    }
    Sign(a) {
        float: T::from(a > 0.0) - T::from(a < 0.0), "(a > 0) - (a < 0)";
        int: a.signum(), "(a > 0) - (a < 0)";
    }
    Square(a) {
        float: a * a, "a * a";
        int: a.wrapping_mul(a), "a * a";
        grad(_, g): g * (a * 2);
    }
    Sqrt(a) {
        float: a.sqrt(), "sqrt(a)";
        grad(y, g): g * (0.5 / y);
    }
    Rsqrt(a) {
        float: 1.0 / a.sqrt(), "1 / sqrt(a)";
        grad(y, g): g * (y * -0.5 / a);
    }
    Cbrt(a) {
        float: a.cube_root(fma), "cube_root(a)";
        grad(y, g): g / (y.square() * 3);
    }
    Exp(a) {
        float: a.exponential(fma), "exp(a)";
        grad(y, g): g * y;
    }
    Expm1(a) {
        float: a.exponential_m1(fma), "expm1(a)";
        grad(_, g): g * a.exp();
    }
    Log(a) {
        float: a.logarithm(fma), "log(a)";
        grad(_, g): g / a;
    }
    Log1p(a) {
        float: a.logarithm_1p(fma), "log1p(a)";
        grad(_, g): g / (a + 1);
    }
    Log2(a) {
        float: a.binary_logarithm(fma), "binary_log(a)";
        grad(_, g): g / (a * LN_2);
    }
    Log10(a) {
        float: a.decimal_logarithm(fma), "decimal_log(a)";
        grad(_, g): g / (a * LN_10);
    }
    Sin(a) {
        float: a.sine(fma), "sin(a)";
        rare: a.sin();
        grad(_, g): g * a.cos();
    }
    Cos(a) {
        float: a.cosine(fma), "cos(a)";
        rare: a.cos();
        grad(_, g): -g * a.sin();
    }
    Tan(a) {
        float: a.tangent(fma), "tan(a)";
        rare: a.tan();
        grad(y, g): g * (y.square() + 1);
    }
    Arcsin(a) {
        float: a.arcsine(fma), "asin(a)";
        grad(_, g): g * ((1.0 - a) * (1.0 + a)).rsqrt();
    }
    Arccos(a) {
        float: a.arccosine(fma), "acos(a)";
        grad(_, g): -g * ((1.0 - a) * (1.0 + a)).rsqrt();
    }
    Arctan(a) {
        float: a.arctangent(fma), "atan(a)";
        grad(_, g): g / (a.square() + 1);
    }
    Sinh(a) {
        float: a.hyperbolic_sine(fma), "sinh(a)";
        rare: a.sinh();
        grad(_, g): g * Func::Cosh.apply(&[a]);
    }
    Cosh(a) {
        float: a.hyperbolic_cosine(fma), "cosh(a)";
        rare: a.cosh();
        grad(_, g): g * Func::Sinh.apply(&[a]);
    }
    Tanh(a) {
        float: a.hyperbolic_tangent(fma), "tanh(a)";
        grad(y, g): g * (1.0 - y.square());
    }
    Arcsinh(a) {
        float: a.area_sine(fma), "asinh(a)";
        rare: Libm::<T>::asinh(a);
        grad(_, g): g / a.hypot(1);
    }
    Arccosh(a) {
        float: a.area_cosine(fma), "acosh(a)";
        rare: if a < 1.0 { T::NAN } else { Libm::<T>::acosh(a) };
        grad(_, g): g * ((a - 1).rsqrt() * (a + 1).rsqrt());
    }
    Arctanh(a) {
        float: a.area_tangent(fma), "atanh(a)";
        grad(_, g): g / ((1.0 - a) * (1.0 + a));
    }
    Erf(a) {
        float: a.error_function(fma), "erf(a)";
        grad(_, g): g * ((-a.square()).exp() * FRAC_2_SQRT_PI);
    }
    NormalCdf(a) {
        float: (a * FRAC_1_SQRT_2 as T).error_function(fma) * 0.5 + 0.5, "normal_cdf(a)";
        grad(_, g): g * ((a.square() * -0.5).exp() * TAU.sqrt().recip());
    }
    Erfinv(a) {
        float: a.inverse_error_function(fma), "erfinv(a)";
        grad(y, g): g * (y.square().exp() / FRAC_2_SQRT_PI);
    }
    Gamma(a) {
        float: a.gamma_function(fma), "gamma_function(a)";
        rare: libm::tgamma(a.into()) as T;
        grad(y, g): g * (y * a.polygamma(0));
    }
    LogGamma(a) {
        float: a.log_gamma(fma), "lgamma(a)";
        rare: libm::lgamma(a.into()) as T;
        grad(_, g): g * a.polygamma(0);
    }
    Polygamma(a, b) {
        float: a.polygamma_of_order(b, fma), "polygamma(a, b)";
        rare: special::polygamma(a.into(), b.into()) as T;
        grad(_, g): g * a.polygamma(b + 1);
    }
    Sigmoid(a) {
        float: 1.0 / (1.0 + (-a).exponential(fma)), "1 / (1 + exp(-a))";
        grad(y, g): g * (y * (1.0 - y));
    }
    Softplus(a) {
        float: a.max(0.0) + (-a.abs()).exponential(fma).logarithm_1p(fma),
            "fmax(a, T(0)) + log1p(exp(-fabs(a)))";
        grad(_, g): g * a.sigmoid();
    }
    Softsign(a) {
        float: a / (1.0 + a.abs()), "a / (1 + fabs(a))";
        grad(_, g): g / (a.abs() + 1).square();
    }
    Relu(a) {
        float: if a < 0.0 { 0.0 } else { a }, "a < 0 ? 0 : a";
        int: a.max(0), "a < 0 ? 0 : a";
        grad(y, g): g * Func::Step.apply(&[y]);
    }
    Step(a) {
        float: if a.is_nan() { a } else { T::from(a > 0.0) }, "a != a ? a : T(a > 0)";
        int: T::from(a > 0), "a > 0";
    }
    Leaky(a, b) {
        float: select_unpredictable(a > 0.0, a, a * b), "a > 0 ? a : a * b";
        grad(_, g): a.greater(0).select(g, g * b), a.greater(0).select(g.full_like(0), g * a);
    }
    Elu(a, b) {
        float: if a > 0.0 { a } else { b * a.exponential_m1(fma) }, "a > 0 ? a : b * expm1(a)";
        grad(y, g): y.greater(0).select(g, g * (y + b));
    }
    Floor(a) {
        float: a.floor(), "floor(a)";
        int: a, "a";
    }
    Ceil(a) {
        float: a.ceil(), "ceil(a)";
        int: a, "a";
    }
    Trunc(a) {
        float: a.trunc(), "trunc(a)";
        int: a, "a";
    }
    RoundHalfAway(a) {
        float: a.round(), "round(a)";
        int: a, "a";
    }
    RoundHalfEven(a) {
        float: a.round_ties_even(), "rint(a)";
        int: a, "a";
    }
    RoundHalfDown(a) {
        float: if a - a.floor() <= 0.5 { a.floor() } else { a.ceil() },
            "a - floor(a) <= T(0.5) ? floor(a) : ceil(a)";
        int: a, "a";
    }

    Add(a, b) {
        float: a + b, "a + b";
        int: a.wrapping_add(b), "a + b";
        grad(_, g): g, g;
    }
    Sub(a, b) {
        float: a - b, "a - b";
        int: a.wrapping_sub(b), "a - b";
        grad(_, g): g, -g;
    }
    Mul(a, b) {
        float: a * b, "a * b";
        int: a.wrapping_mul(b), "a * b";
        grad(_, g): g * b, g * a;
    }
    Div(a, b) {
        float: a / b, "a / b";
        int: if b == 0 { 0 } else { a.wrapping_div(b) }, "b == 0 ? 0 : a / b";
        int32: quotient(a, b);
        grad(_, g): g / b, -g * (a / b / b);
    }
    Mod(a, b) {
        float: modulo(a.remainder(b, fma), b), "b == 0 ? 0 : with_sign_of(fmod(a, b), b)";
        rare: modulo(a % b, b);
        int: match a.checked_rem(b).unwrap_or(0) {
            rest if rest != 0 && (rest < 0) != (b < 0) => rest + b,
            rest => rest,
        }, "b == 0 ? 0 : with_sign_of(a % b, b)";
        int32: modulo(a.wrapping_sub(quotient(a, b).wrapping_mul(b)), b);
        grad(_, g): if_float(g), if_float(-g * (a / b).floor());
    }
    Pow(a, b) {
        float: a.power(b, fma), "pow(a, b)";
        int: integer_power(a, b), "integer_power(a, b)";
        grad(y, g): g * (a.pow(b - 1) * b), g * (y * a.log());
    }
    Hypot(a, b) {
        float: a.hypotenuse(b, fma), "hypot(a, b)";
        rare: a.hypot(b);
        grad(y, g): g * (a / y), g * (b / y);
    }
    Arctan2(a, b) {
        float: a.angle_from(b, fma), "atan2(a, b)";
        rare: a.atan2(b);
        grad(_, g): g * (b / a.hypot(b) / a.hypot(b)), -g * (a / a.hypot(b) / a.hypot(b));
    }
    CopySign(a, b) {
        float: a.copysign(b), "copysign(a, b)";
        int: if (a < 0) == (b < 0) { a } else { a.wrapping_neg() }, "(a < 0) == (b < 0) ? a : -a";
        grad(y, g): y.equal(a).select(g, -g);
    }
    Max(a, b) {
        float: if a > b || a.is_nan() { a } else { b }, "a > b || a != a ? a : b";
        int: a.max(b), "a > b ? a : b";
        grad(_, g): g * a.greater_equal(b), g * a.less(b);
    }
    Min(a, b) {
        float: if a < b || a.is_nan() { a } else { b }, "a < b || a != a ? a : b";
        int: a.min(b), "a < b ? a : b";
        grad(_, g): g * a.less_equal(b), g * a.greater(b);
    }
    Eq(a, b) {
        float: T::from(a == b), "a == b";
        int: T::from(a == b), "a == b";
    }
    Ne(a, b) {
        float: T::from(a != b), "a != b";
        int: T::from(a != b), "a != b";
    }
    Lt(a, b) {
        float: T::from(a < b), "a < b";
        int: T::from(a < b), "a < b";
    }
    Le(a, b) {
        float: T::from(a <= b), "a <= b";
        int: T::from(a <= b), "a <= b";
    }
    Gt(a, b) {
        float: T::from(a > b), "a > b";
        int: T::from(a > b), "a > b";
    }
    Ge(a, b) {
        float: T::from(a >= b), "a >= b";
        int: T::from(a >= b), "a >= b";
    }

    // Functions of integers, to which floats are truncated.
    BitAnd(a, b) {
        float: (a as i64 & b as i64) as T, "int64(a) & int64(b)";
        int: a & b, "a & b";
    }
    BitOr(a, b) {
        float: (a as i64 | b as i64) as T, "int64(a) | int64(b)";
        int: a | b, "a | b";
    }
    BitXor(a, b) {
        float: (a as i64 ^ b as i64) as T, "int64(a) ^ int64(b)";
        int: a ^ b, "a ^ b";
    }
    Gcd(a, b) {
        float: common_divisor(a as i64, b as i64) as T, "common_divisor(a, b)";
        int: common_divisor(a, b), "common_divisor(a, b)";
    }

    // Random draws from a parameter and a seed; see `Val::draw`.
    VariateBelow(a, b) {
        float: variates::below(a as u64, b as u64) as T, "variate_below(a, b)";
        int: variates::below(a as u64, b as u64) as T, "variate_below(a, b)";
    }
    GammaVariate(a, b) {
        float: variates::quick_gamma(a as _, truncate(b as _, 8) as u64, fma) as T, "gamma_variate(a, b)";
        rare: variates::gamma(a.into(), b as u64) as T;
        rare64: variates::gamma(a, b as u64);
    }
    PoissonVariate(a, b) {
        float: variates::poisson(a as _, b as u64) as T, "poisson_variate(a, b)";
    }

    Select(a, b, c) {
        float: select_unpredictable(a != 0.0, b, c), "a != 0 ? b : c";
        int: select_unpredictable(a != 0, b, c), "a != 0 ? b : c";
        grad(_, g): a.full_like(0), a.select(g, 0), a.select(g.full_like(0), g);
    }
    Clip(a, b, c) {
        float: if a > c { c } else if a < b { b } else { a }, "a > c ? c : a < b ? b : a";
        int: if a > c { c } else { a.max(b) }, "a > c ? c : a < b ? b : a";
        grad(_, g): a.greater(c).maximum(a.less(b)).select(g.full_like(0), g);
    }
}

/// Gives a remainder the sign of its divisor. As in MXNet, a divisor of zero leaves zero.
#[inline(always)]
fn modulo<T: Copy + Default + PartialOrd + Add<Output = T>>(rest: T, divisor: T) -> T {
    let zero = T::default();
    let differs = (rest != zero) & ((rest < zero) != (divisor < zero));
    let rest = if differs { rest + divisor } else { rest };
    if divisor == zero { zero } else { rest }
}

/// Whether each number fits in int32, and so does its negation.
fn are_small(numbers: &[i64]) -> bool {
    vectorized(
        #[inline(always)]
        || numbers.iter().fold(0, |bits, x| bits | x.unsigned_abs()) <= i32::MAX as u64,
    )
}

/// Divides in float64, which is exact here and, unlike a division of integers, vectorises. A divisor
/// of zero gives zero.
#[inline(always)]
fn quotient(a: i32, b: i32) -> i32 {
    let ratio = select_unpredictable(b == 0, 0.0, f64::from(a) / f64::from(b));
    truncate_to_i32(ratio)
}

/// As in MXNet, the remainder of integers has no gradient.
fn if_float(gradient: Val) -> Val {
    if gradient.dtype().is_float() { gradient } else { gradient.full_like(0) }
}

/// The greatest common divisor, by Euclid's algorithm.
pub fn common_divisor(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a as i64
}

/// Wraps on overflow; a negative exponent gives the truncated reciprocal.
fn integer_power(base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.unsigned_abs() != 1 {
        return 0;
    }
    let bits = exponent.unsigned_abs();
    (0..u64::BITS - bits.leading_zeros()).rev().fold(1, |power: i64, bit| {
        power.wrapping_mul(power).wrapping_mul(if bits >> bit & 1 == 1 { base } else { 1 })
    })
}
