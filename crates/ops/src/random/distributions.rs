//! How each distribution is drawn from. Its parameters are float32 or float64.

use std::f64::consts::{SQRT_2, TAU};

use crate::prelude::*;

pub struct Distribution {
    pub help: &'static str,
    pub parameters: &'static [&'static str],
    /// Draws an array of the given shape, to which the parameters broadcast.
    pub draw: fn(&[Val], &[usize]) -> Val,
    /// Nonzero where the parameters meet the `requirement`.
    pub valid: fn(&[Val]) -> Val,
    pub requirement: &'static str,
    /// Whether the two parameters are the bounds of the samples, with the upper bound left out.
    pub is_half_open: bool,
}

impl Distribution {
    pub fn sample(&self, parameters: &[Val], shape: &[usize], dtype: DType) -> Val {
        let drawn = (self.draw)(parameters, shape).cast(dtype);
        if !self.is_half_open {
            return drawn;
        }
        // A sample can round up to the upper bound. The difference is NaN if that has overflowed.
        let [low, high] = [0, 1].map(|bound| parameters[bound].cast(dtype));
        (drawn - high).equal(0).select(previous(high).maximum(low), drawn)
    }
}

/// The largest float below a finite one.
fn previous(x: Val) -> Val {
    let (digits, least_exponent): (f64, f64) = match x.dtype() {
        DType::F16 => (11.0, -24.0),
        DType::BF16 => (8.0, -133.0),
        DType::F32 => (24.0, -149.0),
        _ => (53.0, -1074.0),
    };
    // This is from 0.625 to 1.25 times the gap to that float, so the difference rounds to it.
    let step = (x.widen().abs() * (1.25 * (-digits).exp2())).maximum(least_exponent.exp2());
    (x.widen() - step).cast(x.dtype())
}

pub const UNIFORM: Distribution = Distribution {
    help: "Samples of a uniform distribution.",
    parameters: &["low", "high"],
    draw: |p, shape| Val::uniform(p[0].dtype(), shape) * (p[1] - p[0]) + p[0],
    valid: |p| p[0].less_equal(p[1]),
    requirement: "low must not be above high",
    is_half_open: true,
};

pub const NORMAL: Distribution = Distribution {
    help: "Samples of a normal distribution.",
    parameters: &["mu", "sigma"],
    draw: |p, shape| standard_normal(p[0].dtype(), shape) * p[1] + p[0],
    valid: |p| p[1].greater_equal(0),
    requirement: "scale must not be negative",
    is_half_open: false,
};

pub const EXPONENTIAL: Distribution = Distribution {
    help: "Samples of an exponential distribution with rate lam.",
    parameters: &["lam"],
    draw: |p, shape| -(-Val::uniform(p[0].dtype(), shape)).log1p() / p[0],
    valid: |p| p[0].greater(0),
    requirement: "lam must be positive",
    is_half_open: false,
};

pub const GAMMA: Distribution = Distribution {
    help: "Samples of a gamma distribution with shape alpha and scale beta.",
    parameters: &["alpha", "beta"],
    draw: |p, shape| gamma(p[0], p[1], shape),
    valid: |p| p[0].minimum(p[1]).greater(0),
    requirement: "alpha and beta must be positive",
    is_half_open: false,
};

pub const POISSON: Distribution = Distribution {
    help: "Samples of a Poisson distribution with mean lam.",
    parameters: &["lam"],
    draw: |p, shape| p[0].draw(Func::PoissonVariate, shape),
    valid: |p| p[0].greater_equal(0),
    requirement: "lam must not be negative",
    is_half_open: false,
};

pub const NEGATIVE_BINOMIAL: Distribution = Distribution {
    help: "Samples of the number of failures before k successes of probability p.",
    parameters: &["k", "p"],
    draw: |p, shape| gamma(p[0], (1.0 - p[1]) / p[1], shape).draw(Func::PoissonVariate, shape),
    valid: |p| p[0].minimum(p[1]).greater_equal(0) * p[1].less_equal(1),
    requirement: "k must not be negative, and p must be between 0 and 1",
    is_half_open: false,
};

pub const GENERALIZED_NEGATIVE_BINOMIAL: Distribution = Distribution {
    help: "Samples of a negative binomial distribution with mean mu and dispersion alpha.",
    parameters: &["mu", "alpha"],
    draw: |p, shape| {
        let mean = p[1].select(gamma(1.0 / p[1], p[0] * p[1], shape), p[0].cast(DType::F64));
        mean.draw(Func::PoissonVariate, shape)
    },
    valid: |p| p[0].minimum(p[1]).greater_equal(0),
    requirement: "mu and alpha must not be negative",
    is_half_open: false,
};

/// In float32 it inverts the distribution function, which takes one uniform number. In float64, where that
/// is slow, it is the Box-Muller transform.
pub fn standard_normal(dtype: DType, shape: &[usize]) -> Val {
    if dtype == DType::F32 {
        // These are the midpoints of 2^24 equal steps from -1 to 1.
        let centred = Val::uniform(dtype, shape) * 2 - (1.0 - f64::from(f32::EPSILON) / 2.0);
        return Func::Erfinv.apply(&[centred]) * SQRT_2;
    }
    let (radius, angle) = (Val::uniform(dtype, shape), Val::uniform(dtype, shape));
    ((1.0 - radius).log() * -2).sqrt() * (angle * TAU).cos()
}

fn gamma(alpha: Val, scale: Val, shape: &[usize]) -> Val {
    alpha.draw(Func::GammaVariate, shape) * scale.cast(DType::F64)
}
