//! The polygamma functions, which `libm` lacks. `kernels/functions.cuh` has their CUDA form.

use base::math::digamma;
use base::simd::Fma;

pub trait Polygamma {
    /// The `f32` form has no branches, and leaves all but the digamma function to [`polygamma`] by
    /// giving NaN.
    fn polygamma_of_order(self, order: Self, fma: Fma) -> Self;
}

impl Polygamma for f64 {
    fn polygamma_of_order(self, order: Self, _: Fma) -> Self {
        polygamma(self, order)
    }
}

impl Polygamma for f32 {
    #[inline(always)]
    fn polygamma_of_order(self, order: Self, fma: Fma) -> Self {
        std::hint::select_unpredictable(order == 0.0, digamma(fma, self), f32::NAN)
    }
}

/// The derivative of ln Γ of order `order + 1`, so that order 0 is the digamma function.
pub fn polygamma(x: f64, order: f64) -> f64 {
    // The two sides of a pole disagree in sign. MXNet takes the positive one.
    if order == 0.0 && x <= 0.0 && x == x.floor() {
        return f64::INFINITY;
    }
    let parity = if order % 2.0 == 0.0 { 1.0 } else { -1.0 };
    let at = |x| hurwitz_zeta(order + 1.0, x);
    // By the reflection formula, `at(x) - parity * at(1 - x)` has period 1.
    let fraction = x - x.floor();
    let zeta =
        if x < 0.0 { at(fraction) + parity * (at(1.0 - x) - at(1.0 - fraction)) } else { at(x) };
    -parity * libm::tgamma(order + 1.0) * zeta
}

/// The sum of `(x + k)^-s` over k from 0, for `x >= 0`; its finite part where `s` is 1.
fn hurwitz_zeta(s: f64, mut x: f64) -> f64 {
    /// B(2k) / (2k)!, for the Euler-Maclaurin formula.
    const BERNOULLI: [f64; 6] = [
        1.0 / 12.0,
        -1.0 / 720.0,
        1.0 / 30240.0,
        -1.0 / 1209600.0,
        1.0 / 47900160.0,
        -691.0 / 1307674368000.0,
    ];
    let power = |x: f64| if s == 1.0 { 1.0 / x } else { x.powf(-s) };
    let mut total = 0.0;
    while x < 12.0 {
        total += power(x);
        x += 1.0;
    }
    total += power(x) / 2.0 + if s == 1.0 { -x.ln() } else { x.powf(1.0 - s) / (s - 1.0) };
    let (mut derivative, mut next) = (s * power(x) / x, s + 1.0);
    for coefficient in BERNOULLI {
        total += coefficient * derivative;
        derivative *= next * (next + 1.0) / (x * x);
        next += 2.0;
    }
    total
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{LN_2, PI};

    use super::*;

    #[test]
    fn the_float32_digamma_function_meets_its_error_bound() {
        for x in (0..=u32::MAX).step_by(4093).map(f32::from_bits).filter(|x| x.is_normal()) {
            let want = polygamma(x.into(), 0.0);
            let ulp = f64::from((want as f32).abs().next_up() - (want as f32).abs());
            for got in [false, true].map(|fused| x.polygamma_of_order(0.0, Fma(fused))) {
                // For a tiny negative number the reference is inexact, and the pole is all there is.
                let is_pole = x < 0.0 && x > -1e-6 && (f64::from(got * x) + 1.0).abs() < 1e-6;
                let is_close = (f64::from(got) - want).abs() <= 0.6 * ulp;
                assert!(is_close || is_pole || x < 0.0 && got.is_nan(), "at {x:e}: {got:e}");
            }
        }
    }

    #[test]
    fn polygamma_gives_its_closed_forms() {
        let (euler, apery) = (0.577_215_664_901_532_9, 1.202_056_903_159_594_2);
        for (x, order, want) in [
            (1.0, 0.0, -euler),
            (-0.5, 0.0, 2.0 - euler - 2.0 * LN_2),
            (1.0, 1.0, PI * PI / 6.0),
            (-0.5, 1.0, PI * PI / 2.0 + 4.0),
            (1.0, 2.0, -2.0 * apery),
            (-0.5, 2.0, 16.0 - 14.0 * apery),
        ] {
            assert!((polygamma(x, order) - want).abs() < 1e-13, "order {order} at {x}");
        }
    }
}
