//! Transcendental functions. The `f32` ones are branch-free, so that loops over them vectorise;
//! the tests below hold them to their stated error.

mod elementary;
mod gamma;

pub use elementary::Elementary;
pub use gamma::digamma;

use crate::simd::Fma;

/// What the table of scalar functions needs beyond the float types' own methods.
pub trait Special: Copy {
    fn exponential(self, fma: Fma) -> Self;
    fn exponential_m1(self, fma: Fma) -> Self;
    fn power(self, exponent: Self, fma: Fma) -> Self;
    fn logarithm(self, fma: Fma) -> Self;
    fn logarithm_1p(self, fma: Fma) -> Self;
    fn hyperbolic_tangent(self, fma: Fma) -> Self;
    fn error_function(self, fma: Fma) -> Self;
    fn inverse_error_function(self, fma: Fma) -> Self;
}

impl Special for f64 {
    fn exponential(self, _: Fma) -> Self {
        self.exp()
    }

    fn exponential_m1(self, _: Fma) -> Self {
        self.exp_m1()
    }

    fn power(self, exponent: Self, _: Fma) -> Self {
        self.powf(exponent)
    }

    fn logarithm(self, _: Fma) -> Self {
        self.ln()
    }

    fn logarithm_1p(self, _: Fma) -> Self {
        self.ln_1p()
    }

    fn hyperbolic_tangent(self, _: Fma) -> Self {
        self.tanh()
    }

    fn error_function(self, _: Fma) -> Self {
        libm::erf(self)
    }

    fn inverse_error_function(self, _: Fma) -> Self {
        inverse_erf(self)
    }
}

/// Starts from Winitzki's approximation, and refines it to full precision with up to three steps of
/// Halley's method.
fn inverse_erf(y: f64) -> f64 {
    use std::f64::consts::{FRAC_2_PI, FRAC_2_SQRT_PI};
    const FIT: f64 = 0.147;
    let size = y.abs();
    if size == 1.0 {
        return y * f64::INFINITY;
    }
    let log = ((1.0 - size) * (1.0 + size)).ln().min(0.0);
    let middle = FRAC_2_PI / FIT + log / 2.0;
    let mut x =
        if size < 1.0 { ((middle * middle - log / FIT).sqrt() - middle).sqrt() } else { f64::NAN };
    for _ in 0..3 {
        // Near 1, `erf` loses precision, so `erfc` is used instead.
        let excess = if size < 0.5 { libm::erf(x) - size } else { 1.0 - size - libm::erfc(x) };
        let step = excess / (FRAC_2_SQRT_PI * (-x * x).exp() + x * excess);
        x -= step;
        // Each step triples the number of correct digits.
        if step.abs() < 1e-7 * x {
            break;
        }
    }
    x.copysign(y)
}

/// ln 2 in two parts; the first has few enough bits that its multiples are exact.
const LN2_HIGH: f32 = 355.0 / 512.0;
const LN2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;

trait MultiplyAdd: Copy {
    /// `self * factor + term`.
    fn times_plus(self, factor: Self, term: Self, fma: Fma) -> Self;
}

macro_rules! multiply_add {
    ($($type:ty),+) => {$(
        impl MultiplyAdd for $type {
            #[inline(always)]
            fn times_plus(self, factor: Self, term: Self, Fma(fused): Fma) -> Self {
                if fused { self.mul_add(factor, term) } else { self * factor + term }
            }
        }
    )+};
}

multiply_add!(f32, f64);

/// Horner's rule, with the constant term first.
#[inline(always)]
fn polynomial<T: MultiplyAdd, const N: usize>(fma: Fma, x: T, coefficients: [T; N]) -> T {
    let mut total = coefficients[N - 1];
    for i in (0..N - 1).rev() {
        total = total.times_plus(x, coefficients[i], fma);
    }
    total
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits((exponent.wrapping_add(127) << 23) as u32)
}

/// Splits `x` into `n` and `e^r - 1`, where `x = n ln 2 + r`.
#[inline(always)]
fn reduce_exponential(fma: Fma, x: f32) -> (i32, f32) {
    // Adding this constant rounds to an integer and leaves it in the low bits.
    const ROUND: f32 = 1.5 * (1 << 23) as f32;
    let shifted = x.times_plus(std::f32::consts::LOG2_E, ROUND, fma);
    let n = shifted - ROUND;
    let r = n.times_plus(-LN2_LOW, n.times_plus(-LN2_HIGH, x, fma), fma);
    let series = [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    let fraction = (r * r).times_plus(polynomial(fma, r, series), r, fma);
    (shifted.to_bits().wrapping_sub(ROUND.to_bits()) as i32, fraction)
}

/// Adding this constant rounds a small number to an integer and leaves it in the low bits.
const ROUND_WIDE: f64 = 1.5 * (1u64 << 52) as f64;

/// `sin(π x)` to fifteen digits, for `x` within a half of zero.
#[inline(always)]
pub fn half_turn_sine(fma: Fma, x: f64) -> f64 {
    #[rustfmt::skip]
    const SINE: [f64; 10] = [
        1., -1. / 6., 1. / 120., -1. / 5040., 1. / 362880., -1. / 39916800., 1. / 6227020800.,
        -1. / 1307674368000., 1. / 355687428096000., -1. / 121645100408832000.,
    ];
    let angle = std::f64::consts::PI * x;
    angle * polynomial(fma, angle * angle, SINE)
}

/// The binary logarithm, to thirteen digits, of a number that is neither negative nor subnormal.
#[inline(always)]
pub fn wide_log2(fma: Fma, x: f64) -> f64 {
    use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};
    const ARTANH: [f64; 8] = [1., 1. / 3., 1. / 5., 1. / 7., 1. / 9., 1. / 11., 1. / 13., 1. / 15.];

    let twos = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64 >> 52;
    let mantissa = f64::from_bits(x.to_bits().wrapping_sub((twos << 52) as u64));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let twos = f64::from_bits(ROUND_WIDE.to_bits().wrapping_add_signed(twos)) - ROUND_WIDE;
    let log = twos + 2.0 * LOG2_E * s * polynomial(fma, s * s, ARTANH);
    let log = if x < f64::INFINITY { log } else { x };
    if x == 0.0 { f64::NEG_INFINITY } else { log }
}

/// Raises a non-negative float32 to a power. The result has ten correct digits as long as it is in
/// float32's range.
#[inline(always)]
fn wide_power(fma: Fma, base: f64, exponent: f64) -> f64 {
    wide_exp2(fma, wide_log2(fma, base) * exponent)
}

/// Two to a power, to ten digits, for powers within 200 of zero. It stays level outside that range.
#[inline(always)]
fn wide_exp2(fma: Fma, power: f64) -> f64 {
    #[rustfmt::skip]
    const EXP: [f64; 10] = [
        1., 1., 1. / 2., 1. / 6., 1. / 24., 1. / 120., 1. / 720., 1. / 5040., 1. / 40320., 1. / 362880.,
    ];

    let y = power.clamp(-200.0, 200.0);
    let rounded = y + ROUND_WIDE;
    let scale = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    scale * polynomial(fma, (y - (rounded - ROUND_WIDE)) * std::f64::consts::LN_2, EXP)
}

impl Special for f32 {
    /// Within 2 ULP.
    #[inline(always)]
    fn exponential(self, fma: Fma) -> Self {
        let (n, fraction) = reduce_exponential(fma, self.clamp(-104.0, 89.0));
        // Scaling in two steps reaches both the subnormal numbers and infinity.
        let root = power_of_two(n >> 1);
        fraction.times_plus(root, root, fma) * power_of_two(n.wrapping_sub(n >> 1))
    }

    /// Within 2 ULP.
    #[inline(always)]
    fn exponential_m1(self, fma: Fma) -> Self {
        let (n, fraction) = reduce_exponential(fma, self.clamp(-20.0, 89.0));
        // Half of 2^n is used because, unlike 2^n, it cannot overflow before the result does.
        let half = power_of_two(n.wrapping_sub(1));
        if n == 0 { fraction.copysign(self) } else { 2.0 * (half * fraction + (half - 0.5)) }
    }

    /// Within 0.51 ULP, and so exact wherever the result can be.
    #[inline(always)]
    fn power(self, exponent: Self, fma: Fma) -> Self {
        let size = wide_power(fma, self.abs().into(), exponent.into()) as f32;
        let is_whole = exponent.trunc() == exponent;
        let is_odd = is_whole & ((exponent * 0.5).trunc() != exponent * 0.5);
        let signed = if is_odd { size.copysign(self) } else { size };
        let is_complex = (self < 0.0) & (self > f32::NEG_INFINITY) & !is_whole;
        let is_one = (exponent == 0.0) | (self == 1.0) | (self == -1.0) & exponent.is_infinite();
        let ordinary = if is_complex { f32::NAN } else { signed };
        if is_one { 1.0 } else { ordinary }
    }

    /// Within 2 ULP.
    #[inline(always)]
    fn logarithm(self, fma: Fma) -> Self {
        let subnormal = self < f32::MIN_POSITIVE;
        let bits = if subnormal { self * (1 << 23) as f32 } else { self }.to_bits() as i32;
        // The mantissa is taken between the square roots of 1/2 and 2.
        let exponent = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
        let f = f32::from_bits(bits.wrapping_sub(exponent << 23) as u32) - 1.0;
        let n = (exponent - if subnormal { 23 } else { 0 }) as f32;
        // ln(1 + f) = 2 artanh(s), rearranged so that the leading term `f` is exact.
        let s = f / (2.0 + f);
        let tail = s * s * polynomial(fma, s * s, [2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
        let ordinary = n.times_plus(LN2_HIGH, f - s.times_plus(f - tail, n * -LN2_LOW, fma), fma);
        let exceptional = if self < 0.0 { f32::NAN } else { self };
        let exceptional = if self == 0.0 { f32::NEG_INFINITY } else { exceptional };
        if self > 0.0 && self < f32::INFINITY { ordinary } else { exceptional }
    }

    /// Within 3 ULP.
    #[inline(always)]
    fn logarithm_1p(self, fma: Fma) -> Self {
        let sum = 1.0 + self;
        // The quotient restores what rounding the sum lost.
        let lost = (self - (sum - 1.0)) / sum;
        sum.logarithm(fma) + if lost.is_finite() { lost } else { 0.0 }
    }

    /// Within 4 ULP.
    #[inline(always)]
    fn hyperbolic_tangent(self, fma: Fma) -> Self {
        let (n, fraction) = reduce_exponential(fma, 2.0 * self.abs().clamp(0.0, 10.0));
        let minus_one = power_of_two(n) * fraction + (power_of_two(n) - 1.0);
        (minus_one / (minus_one + 2.0)).copysign(self)
    }

    /// Within 4 ULP.
    #[inline(always)]
    fn error_function(self, fma: Fma) -> Self {
        let x = self.abs().clamp(0.0, 4.0);
        // Least-squares fits of erf(x) / x in x², and of ln(erfc(x)) + x² in x - 2.
        let near = x * polynomial(fma, x * x, ERF_NEAR);
        let far = 1.0 - (polynomial(fma, x - 2.0, ERF_FAR) - x * x).exponential(fma);
        if x < 1.0 { near } else { far }.copysign(self)
    }

    /// Within 4 ULP.
    #[inline(always)]
    fn inverse_error_function(self, fma: Fma) -> Self {
        // Following Giles, erfinv(x) / x is a fitted polynomial in w, or for large w in sqrt(w).
        let w = -((1.0 - self) * (1.0 + self)).logarithm(fma);
        let (near, far) =
            (polynomial(fma, w - 2.5, ERFINV_NEAR), polynomial(fma, w.sqrt() - 3.0, ERFINV_FAR));
        let far = if w < f32::INFINITY { far } else { w };
        self * if w < 5.0 { near } else { far }
    }
}

const ERF_NEAR: [f32; 7] = [
    std::f32::consts::FRAC_2_SQRT_PI,
    -0.3761263,
    0.11283626,
    -0.026855398,
    0.0051912167,
    -0.0008034828,
    7.9334226e-05,
];
const ERF_FAR: [f32; 8] = [
    -1.3649412,
    -0.41816056,
    0.07625005,
    -0.01646605,
    0.003566191,
    -0.000733009,
    0.00014064925,
    -1.9245019e-05,
];
const ERFINV_NEAR: [f32; 10] = [
    1.5014094,
    0.24664028,
    -0.0041773883,
    -0.0012527253,
    0.00021834589,
    -4.9730697e-06,
    -3.463093e-06,
    4.6826696e-07,
    2.32648e-08,
    -8.941413e-09,
];
const ERFINV_FAR: [f32; 10] = [
    2.8329768,
    1.0016751,
    0.009445821,
    -0.0076394863,
    0.0056820493,
    -0.0035862671,
    0.0014988163,
    -7.879152e-05,
    -0.000321172,
    0.0001309703,
];

#[cfg(test)]
mod tests {
    use super::{Fma, Special, inverse_erf};

    fn assert_within(ulps: f64, ours: impl Fn(f32, Fma) -> f32, exact: impl Fn(f64) -> f64) {
        assert_within_every(2039, ulps, ours, exact);
    }

    /// Tries every `step`-th float32, with and without fused multiply-adds.
    pub fn assert_within_every(
        step: usize, ulps: f64, ours: impl Fn(f32, Fma) -> f32, exact: impl Fn(f64) -> f64,
    ) {
        let specials = [0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        let all = (0..=u32::MAX).step_by(step).map(f32::from_bits).chain(specials);
        for (x, fma) in all.flat_map(|x| [(x, Fma(false)), (x, Fma(true))]) {
            let (got, want) = (ours(x, fma), exact(x.into()));
            let rounded = want as f32;
            if rounded.is_finite() {
                let ulp = f64::from(rounded.abs().next_up() - rounded.abs());
                assert!(
                    (f64::from(got) - want).abs() <= ulps * ulp,
                    "at {x:e}: {got:e}, not {want:e}"
                );
            } else {
                assert!(got == rounded || got.is_nan() && want.is_nan(), "at {x:e}: {got:e}");
            }
        }
    }

    #[test]
    fn a_power_is_the_rounded_exact_one() {
        assert_within(0.51, |x, fma| x.power(-0.75, fma), |x| x.powf(-0.75));
        assert_within(0.51, |x, fma| x.power(3.0, fma), |x| x.powi(3));
        assert_within(0.51, |x, fma| 1.001.power(x, fma), |x| f64::from(1.001f32).powf(x));
        let sizes = [0.0, 1e-40, 0.5, 1.0, 2.0, 3.0, 1e30, f32::INFINITY, f32::NAN];
        let edges = || sizes.into_iter().flat_map(|size| [size, -size]);
        for (base, exponent) in edges().flat_map(|base| edges().map(move |it| (base, it))) {
            let (got, want) =
                (base.power(exponent, Fma(true)), f64::from(base).powf(exponent.into()) as f32);
            let is_same = got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan();
            assert!(is_same, "{base} to the power {exponent} is {want}, not {got}");
        }
    }

    #[test]
    fn float32_functions_meet_their_error_bounds() {
        assert_within(2.0, f32::exponential, f64::exp);
        assert_within(2.0, f32::exponential_m1, f64::exp_m1);
        assert_within(2.0, f32::logarithm, f64::ln);
        assert_within(3.0, f32::logarithm_1p, f64::ln_1p);
        assert_within(4.0, f32::hyperbolic_tangent, f64::tanh);
        assert_within(4.0, f32::error_function, libm::erf);
        assert_within(4.0, f32::inverse_error_function, inverse_erf);
    }

    #[test]
    fn inverse_erf_is_accurate_at_both_ends() {
        for small in (1..53).map(|bits| 0.5f64.powi(bits)) {
            assert!((libm::erf(inverse_erf(-small)) / -small - 1.0).abs() < 1e-15, "at {small}");
            assert!((libm::erfc(inverse_erf(1.0 - small)) / small - 1.0).abs() < 1e-13, "{small}");
        }
    }
}
