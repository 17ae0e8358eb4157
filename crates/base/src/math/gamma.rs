//! The gamma function and its relatives for `f32`, computed in float64 without branches. Like the
//! [`Elementary`](super::Elementary) functions, they give NaN for the arguments that they leave out.
//!
//! Up to 4, each is a polynomial with the function's zeros as factors, which keeps the relative error
//! small near them. Stirling's series takes over from there, and reflection serves negative numbers.

use std::f64::consts::{LN_2, LOG2_E, PI};

use super::{Fma, half_turn_sine, polynomial, wide_exp2, wide_log2};

const SERIES_FROM: f64 = 4.0;
/// Reflection subtracts large terms. A result below this size would have lost too many digits.
const CANCELLED: f64 = 1.0 / 16.0;

/// A Chebyshev fit of `ln Γ(t) / ((t - 1) (t - 2))` on [1, 4], in `t - 2.5`.
#[rustfmt::skip]
const LOG_GAMMA: [f64; 20] = [
    3.795771606204e-1, -7.466357415057e-2, 1.990515520834e-2, -6.018768875841e-3, 1.949044348782e-3,
    -6.586346344800e-4, 2.291271969811e-4, -8.133068275e-5, 2.909208654e-5, -1.060235615e-5,
    4.261703964e-6, -1.584818038e-6, 2.271354317e-7, -8.165937729e-8, 2.581276625e-7,
    -9.898224197e-8, -4.832568028e-8, 1.869788604e-8, 1.081966361e-8, -4.164687478e-9,
];
const LOG_GAMMA_SERIES: [f64; 6] =
    [1. / 12., -1. / 360., 1. / 1260., -1. / 1680., 1. / 1188., -691. / 360360.];
const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

const DIGAMMA_ZERO: f64 = 1.461_632_144_968_362_2;
/// The same for `ψ(t) / (t - DIGAMMA_ZERO)`.
#[rustfmt::skip]
const DIGAMMA: [f64; 20] = [
    6.771748923803e-1, -1.799142138950e-1, 5.952823202521e-2, -2.138989790882e-2, 8.009218920238e-3,
    -3.070133047572e-3, 1.194976743614e-3, -4.689346993460e-4, 1.817639149945e-4, -7.203510204e-5,
    3.420980033e-5, -1.363196582e-5, -1.996711788e-7, 8.387351503e-8, 3.489848378e-6,
    -1.395551402e-6, -7.733788899e-7, 3.093576298e-7, 1.547366328e-7, -6.188887593e-8,
];
const DIGAMMA_SERIES: [f64; 7] =
    [1. / 12., -1. / 120., 1. / 252., -1. / 240., 1. / 132., -691. / 32760., 1. / 12.];

/// `ln Γ(x)` of a number that is not negative.
#[inline(always)]
fn positive_log_gamma(fma: Fma, x: f64) -> f64 {
    let (log, t) = (wide_log2(fma, x) * LN_2, if x < 1.0 { x + 1.0 } else { x });
    let fit = (t - 1.0) * (t - 2.0) * polynomial(fma, t - 2.5, LOG_GAMMA);
    let tail = polynomial(fma, (1.0 / x) * (1.0 / x), LOG_GAMMA_SERIES) * (1.0 / x);
    let series = (x - 0.5) * log - x + HALF_LN_TAU + tail;
    if x < SERIES_FROM { fit - if x < 1.0 { log } else { 0.0 } } else { series }
}

/// `-π / (x sin(π x))`, which is `Γ(x) Γ(-x)`.
#[inline(always)]
fn reflection(fma: Fma, x: f64) -> f64 {
    let whole = x.round_ties_even();
    let is_even = (whole * 0.5).trunc() == whole * 0.5;
    -PI / (x * half_turn_sine(fma, if is_even { x - whole } else { whole - x }))
}

#[inline(always)]
pub fn log_gamma(fma: Fma, x: f32) -> f32 {
    let x = f64::from(x);
    let positive = positive_log_gamma(fma, x.abs());
    let negative = wide_log2(fma, reflection(fma, x).abs()) * LN_2 - positive;
    let negative = if negative.abs() < CANCELLED { f64::NAN } else { negative };
    // Adding zero makes the result at 1 a positive zero.
    (if x < 0.0 { negative } else { positive + 0.0 }) as f32
}

#[inline(always)]
pub fn gamma(fma: Fma, x: f32) -> f32 {
    let x = f64::from(x);
    let positive = wide_exp2(fma, positive_log_gamma(fma, x.abs()) * LOG2_E);
    let negative = if x == x.trunc() { f64::NAN } else { reflection(fma, x) / positive };
    (if x > 0.0 { positive } else { negative }) as f32
}

/// The derivative of `ln Γ`, within 0.6 ULP.
#[inline(always)]
pub fn digamma(fma: Fma, x: f32) -> f32 {
    let size = f64::from(x.abs());
    let (inverse, t) = (1.0 / size, if size < 1.0 { size + 1.0 } else { size });
    let fit = (t - DIGAMMA_ZERO) * polynomial(fma, t - 2.5, DIGAMMA);
    let tail = 0.5 + inverse * polynomial(fma, inverse * inverse, DIGAMMA_SERIES);
    let series = wide_log2(fma, size) * LN_2 - inverse * tail;
    let near = fit - if size < 1.0 { inverse } else { 0.0 };
    let positive = if size < SERIES_FROM { near } else { series };

    let rest = size - size.round_ties_even();
    let cotangent = half_turn_sine(fma, 0.5 - rest.abs()) / half_turn_sine(fma, rest);
    let negative = positive + inverse + PI * cotangent;
    let negative = if (rest == 0.0) | (negative.abs() < CANCELLED) { f64::NAN } else { negative };
    (if x > 0.0 { positive } else { negative }) as f32
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_within_every;
    use super::{Fma, gamma, log_gamma};

    /// Of the positive numbers, only infinity may be left to the caller.
    fn assert_close(ours: fn(Fma, f32) -> f32, exact: fn(f64) -> f64) {
        let completed = |x: f32, fma| match ours(fma, x) {
            y if y.is_nan() && (x <= 0.0 || x.is_infinite()) => exact(x.into()) as f32,
            y => y,
        };
        assert_within_every(4093, 0.6, completed, exact);
    }

    #[test]
    fn they_meet_their_error_bounds() {
        assert_close(log_gamma, libm::lgamma);
        assert_close(gamma, libm::tgamma);
    }

    #[test]
    fn factorials_are_exact() {
        let mut factorial = 1.0;
        for n in 1..14 {
            assert_eq!(gamma(Fma(true), n as f32), factorial);
            factorial *= n as f32;
        }
        assert_eq!([1.0, 2.0].map(|x| log_gamma(Fma(true), x).to_bits()), [0, 0]);
    }
}
