//! Circular and hyperbolic functions, and the other functions whose `f32` forms leave rare
//! arguments to the standard library.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};
use std::f64::consts::{FRAC_2_PI, LOG10_2};

use super::{Fma, MultiplyAdd, ROUND_WIDE, Special, gamma, polynomial, wide_log2, wide_power};

/// Declares the trait from a name for the [`Fma`], and each function's name, its `f64` form and its `f32` form.
macro_rules! elementary {
    ($fma:ident; $($(#[$doc:meta])* fn $name:ident($x:ident $(, $y:ident)?) = $wide:path, $narrow:block)+) => {
        /// The `f32` forms are branch-free, and give NaN for the rare arguments that they cannot
        /// handle. A caller must compute those results again in another way.
        pub trait Elementary: Copy {
            $($(#[$doc])* fn $name(self $(, $y: Self)?, fma: Fma) -> Self;)+
        }

        impl Elementary for f64 {
            $(#[inline(always)]
            fn $name(self $(, $y: Self)?, _: Fma) -> Self {
                $wide(self $(, $y)?)
            })+
        }

        impl Elementary for f32 {
            $(#[inline(always)]
            fn $name(self $(, $y: Self)?, $fma: Fma) -> Self {
                let ($x, _) = (self, $fma);
                $narrow
            })+
        }
    };
}

elementary! {
    fma;

    /// Within 2 ULP.
    fn sine(x) = f64::sin, {
        let (quarters, sine, cosine) = reduce_angle(fma, x);
        turned(quarters, sine, cosine)
    }

    /// Within 2 ULP.
    fn cosine(x) = f64::cos, {
        let (quarters, sine, cosine) = reduce_angle(fma, x);
        turned(quarters.wrapping_add(1), sine, cosine)
    }

    /// Within 4 ULP.
    fn tangent(x) = f64::tan, {
        let (quarters, sine, cosine) = reduce_angle(fma, x);
        turned(quarters, sine, cosine) / turned(quarters.wrapping_add(1), sine, cosine)
    }

    /// Within 3 ULP.
    fn arcsine(x) = f64::asin, {
        let angle = reduced_arcsine(fma, x.abs());
        if x.abs() > 0.5 { FRAC_PI_2 - 2.0 * angle } else { angle }.copysign(x)
    }

    /// Within 2 ULP.
    fn arccosine(x) = f64::acos, {
        let angle = reduced_arcsine(fma, x.abs());
        let far = if x < 0.0 { PI - 2.0 * angle } else { 2.0 * angle };
        if x.abs() > 0.5 { far } else { FRAC_PI_2 - angle.copysign(x) }
    }

    /// Within 3 ULP.
    fn arctangent(x) = f64::atan, {
        // The angle is measured from the nearest multiple of an eighth of a turn.
        let size = x.abs();
        let (is_steep, is_flat) = (size > SQRT_2 + 1.0, size < SQRT_2 - 1.0);
        let choose = |flat, middle, steep| if is_flat { flat } else if is_steep { steep } else { middle };
        let t = choose(size, size - 1.0, -1.0) / choose(1.0, size + 1.0, size);
        let tail = t * (t * t) * polynomial(fma, t * t, ARCTANGENT);
        (choose(0.0, FRAC_PI_4, FRAC_PI_2) + (t + tail)).copysign(x)
    }

    /// The angle of the point `(x, self)`, within 4 ULP.
    fn angle_from(y, x) = f64::atan2, {
        let angle = (y / x).abs().arctangent(fma);
        if x.is_sign_negative() { PI - angle } else { angle }.copysign(y)
    }

    /// Within 3 ULP.
    fn hyperbolic_sine(x) = f64::sinh, {
        let grown = x.abs().exponential_m1(fma);
        (0.5 * (grown + grown / (grown + 1.0))).copysign(x)
    }

    /// Within 2 ULP.
    fn hyperbolic_cosine(x) = f64::cosh, {
        let grown = finite_or_nan(x.abs().exponential(fma));
        0.5 * grown + 0.5 / grown
    }

    /// Within 3 ULP.
    fn area_sine(x) = libm::asinh, {
        (x.abs() + x * x / (1.0 + (1.0 + x * x).sqrt())).logarithm_1p(fma).copysign(x)
    }

    /// Within 3 ULP.
    fn area_cosine(x) = area_cosine, {
        let excess = if x < 1.0 { f32::NAN } else { x - 1.0 };
        finite_or_nan(excess + (excess * (excess + 2.0)).sqrt()).logarithm_1p(fma)
    }

    /// Within 3 ULP.
    fn area_tangent(x) = libm::atanh, {
        (0.5 * (2.0 * x.abs() / (1.0 - x.abs())).logarithm_1p(fma)).copysign(x)
    }

    /// Within 0.51 ULP, and so exact wherever the result can be.
    fn binary_logarithm(x) = f64::log2, {
        if x < 0.0 { f32::NAN } else { wide_log2(fma, x.into()) as f32 }
    }

    /// Within 0.51 ULP.
    fn decimal_logarithm(x) = f64::log10, {
        if x < 0.0 { f32::NAN } else { (wide_log2(fma, x.into()) * LOG10_2) as f32 }
    }

    /// Within 0.51 ULP.
    fn cube_root(x) = f64::cbrt, {
        (wide_power(fma, x.abs().into(), 1.0 / 3.0) as f32).copysign(x)
    }

    /// Within 0.51 ULP.
    fn hypotenuse(x, y) = f64::hypot, {
        let (x, y) = (f64::from(x), f64::from(y));
        (x * x + y * y).sqrt() as f32
    }

    /// Within 0.6 ULP.
    fn gamma_function(x) = libm::tgamma, {
        gamma::gamma(fma, x)
    }

    /// Within 0.6 ULP.
    fn log_gamma(x) = libm::lgamma, {
        gamma::log_gamma(fma, x)
    }

    /// Exactly `self % y`.
    fn remainder(x, y) = std::ops::Rem::rem, {
        // Such a quotient is never rounded up to a whole number, and its product with `y` is exact.
        let quotient = (f64::from(x) / f64::from(y)).trunc();
        let rest = (f64::from(x) - quotient * f64::from(y)) as f32;
        if quotient.abs() < f64::from(1 << 24) { rest.copysign(x) } else { f32::NAN }
    }
}

/// The Taylor series of `(atan(t) - t) / t³` in t².
const ARCTANGENT: [f32; 8] =
    [-1. / 3., 1. / 5., -1. / 7., 1. / 9., -1. / 11., 1. / 13., -1. / 15., 1. / 17.];
/// The Taylor series of `(asin(s) - s) / s³` in s².
const ARCSINE: [f32; 9] = [
    1. / 6.,
    3. / 40.,
    5. / 112.,
    35. / 1152.,
    63. / 2816.,
    231. / 13312.,
    143. / 10240.,
    6435. / 557056.,
    12155. / 1245184.,
];

fn area_cosine(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

#[inline(always)]
fn finite_or_nan(x: f32) -> f32 {
    if x < f32::INFINITY { x } else { f32::NAN }
}

/// Splits an angle into a number of quarter turns, and the sine and the cosine of the rest.
#[inline(always)]
fn reduce_angle(fma: Fma, x: f32) -> (u32, f32, f32) {
    // A quarter turn in two parts. The first has 33 bits, so its multiples below 2^20 are exact.
    const HIGH: f64 = f64::from_bits(std::f64::consts::FRAC_PI_2.to_bits() >> 20 << 20);
    const LOW: f64 = 6.077_100_506_506_192e-11;
    let shifted = f64::from(x).times_plus(FRAC_2_PI, ROUND_WIDE, fma);
    let quarters = shifted - ROUND_WIDE;
    let r = quarters.times_plus(-LOW, quarters.times_plus(-HIGH, x.into(), fma), fma) as f32;
    let r = if x.abs() < 1e6 { r } else { f32::NAN };
    let z = r * r;
    let tail = polynomial(fma, z, [-1. / 6., 1. / 120., -1. / 5040., 1. / 362880.]);
    let sine = (r * z).times_plus(tail, r, fma);
    let cosine = polynomial(fma, z, [1., -0.5, 1. / 24., -1. / 720., 1. / 40320., -1. / 3628800.]);
    (shifted.to_bits() as u32, sine.copysign(r), cosine)
}

/// The sine of an angle after some more quarter turns.
#[inline(always)]
fn turned(quarters: u32, sine: f32, cosine: f32) -> f32 {
    let size = if quarters & 1 == 0 { sine } else { cosine };
    f32::from_bits(size.to_bits() ^ (quarters & 2) << 30)
}

/// `asin(x)` up to a half, and above that `acos(x) / 2`.
#[inline(always)]
fn reduced_arcsine(fma: Fma, x: f32) -> f32 {
    let z = if x > 0.5 { 0.5 - 0.5 * x } else { x * x };
    let s = if x > 0.5 { z.sqrt() } else { x };
    s + s * z * polynomial(fma, z, ARCSINE)
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_within_every;
    use super::{Elementary, Fma, area_cosine};

    /// Only huge arguments may be left to the caller.
    fn assert_close(ulps: f64, ours: impl Fn(f32, Fma) -> f32, exact: impl Fn(f64) -> f64) {
        let completed = |x: f32, fma| match ours(x, fma) {
            y if y.is_nan() && x.abs() > 88.0 => exact(x.into()) as f32,
            y => y,
        };
        assert_within_every(16381, ulps, completed, &exact);
    }

    #[test]
    fn float32_functions_meet_their_error_bounds() {
        assert_close(2.0, f32::sine, f64::sin);
        assert_close(2.0, f32::cosine, f64::cos);
        assert_close(4.0, f32::tangent, f64::tan);
        assert_close(3.0, f32::arcsine, f64::asin);
        assert_close(2.0, f32::arccosine, f64::acos);
        assert_close(3.0, f32::arctangent, f64::atan);
        assert_close(4.0, |y, fma| y.angle_from(0.3, fma), |y| y.atan2(0.3f32.into()));
        assert_close(4.0, |x, fma| (-7.0).angle_from(x, fma), |x| (-7.0f64).atan2(x));
        assert_close(3.0, f32::hyperbolic_sine, f64::sinh);
        assert_close(2.0, f32::hyperbolic_cosine, f64::cosh);
        assert_close(3.0, f32::area_sine, libm::asinh);
        assert_close(3.0, f32::area_cosine, area_cosine);
        assert_close(3.0, f32::area_tangent, libm::atanh);
        assert_close(0.51, f32::binary_logarithm, f64::log2);
        assert_close(0.51, f32::decimal_logarithm, f64::log10);
        assert_close(0.51, f32::cube_root, f64::cbrt);
        assert_close(0.51, |x, fma| x.hypotenuse(3.0, fma), |x| x.hypot(3.0));
        assert_close(0.0, |x, fma| x.remainder(-0.7, fma), |x| x % f64::from(-0.7f32));
    }

    #[test]
    fn odd_functions_keep_the_sign_of_zero() {
        use Elementary as E;
        let odd = [E::sine, E::tangent, E::arcsine, E::arctangent, E::cube_root];
        for function in odd.into_iter().chain([E::hyperbolic_sine, E::area_sine, E::area_tangent]) {
            let bits = |x: f32| f32::to_bits(function(x, Fma(true)));
            assert_eq!([bits(0.0), bits(-0.0)], [0.0, -0.0].map(f32::to_bits));
        }
    }
}
