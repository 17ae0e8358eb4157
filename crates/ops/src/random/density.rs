//! Probability densities. The parameters' shape is a prefix of the samples' shape.
//!
//! They are computed as logarithms in float64, since their large terms nearly cancel. Samples are
//! taken to lie in the distribution's support.

use std::f64::consts::TAU;

use super::leading;
use crate::prelude::*;

params! {
    struct Density {
        /// Returns the density's logarithm.
        is_log: bool = false,
    }
}

/// Takes the samples and the parameters, and returns the logarithm of the density.
type LogDensity = fn(Val, &[Val]) -> Val;

#[rustfmt::skip]
const OF_NUMBERS: &[(&str, &str, &[&str], LogDensity)] = &[
    ("_random_pdf_uniform random_pdf_uniform", "The density of a uniform distribution.",
        &["sample", "low", "high"], |_, p| -(p[1] - p[0]).log()),
    ("_random_pdf_normal random_pdf_normal", "The density of a normal distribution.",
        &["sample", "mu", "sigma"], |x, p| ((x - p[0]) / p[1]).square() * -0.5 - (p[1] * TAU.sqrt()).log()),
    ("_random_pdf_exponential random_pdf_exponential", "The density of an exponential distribution with rate lam.",
        &["sample", "lam"], |x, p| p[0].log() - p[0] * x),
    ("_random_pdf_gamma random_pdf_gamma", "The density of a gamma distribution with shape alpha and rate beta.",
        &["sample", "alpha", "beta"], |x, p| p[0] * p[1].log() - p[0].log_gamma() + log_power(x, p[0] - 1) - p[1] * x),
    ("_random_pdf_poisson random_pdf_poisson", "The probability of a count under a Poisson distribution.",
        &["sample", "lam"], |x, p| poisson(x.stop_gradient(), p[0])),
    ("_random_pdf_negative_binomial random_pdf_negative_binomial",
        "The probability of a number of failures before k successes of probability p.",
        &["sample", "k", "p"], |x, p| negative_binomial(x.stop_gradient(), p[0], p[1])),
    ("_random_pdf_generalized_negative_binomial random_pdf_generalized_negative_binomial",
        "The probability of a count under a negative binomial distribution with mean mu and dispersion alpha.",
        &["sample", "mu", "alpha"], |x, p| negative_binomial(x.stop_gradient(), 1.0 / p[1], 1.0 / (p[0] * p[1] + 1))),
];

pub fn register(registry: &mut Registry) {
    for &(names, help, inputs, log_density) in OF_NUMBERS {
        registry.add(
            density(names, help, inputs, move |x| {
                let parameters: Vec<_> = x[1..].iter().map(|&p| leading(p, x[0].rank())).collect();
                log_density(x[0], &parameters)
            })
            .shapes(|_, s| {
                s.unify([0], [0])?;
                s.unify([1, 2], [])?;
                match_samples(s, 0)
            }),
        );
    }
    registry.add(
        density(
            "_random_pdf_dirichlet random_pdf_dirichlet",
            "The density of a Dirichlet distribution over the last axis.",
            &["sample", "alpha"],
            |x| dirichlet(x[0], x[1]),
        )
        .shapes(|_, s| {
            match_samples(s, 1)?;
            let Some(mut dims) = s.dims(0) else { return Ok(()) };
            dims.pop();
            if dims.is_empty() {
                dims.push(Some(1));
            }
            s.set_output(0, dims)
        }),
    );
}

fn density(
    names: &'static str, help: &'static str, inputs: &[&'static str],
    log_density: impl Fn(&[Val]) -> Val + Send + Sync + 'static,
) -> Op<Density> {
    Op::<Density>::new(names, help)
        .inputs(inputs)
        // A second parameter of the distribution is listed last.
        .listed_as(|arguments| arguments[2..].rotate_right(1))
        .dtypes(rules::same_float)
        .body(move |p, x| {
            let log = log_density(&x.iter().map(|x| x.cast(DType::F64)).collect::<Vec<_>>());
            let density = if p.is_log { log } else { log.exp() }.cast(x.dtype());
            // A uniform density does not depend on the sample, so it must be broadcast.
            let is_flat = density.count() != shape::count(x.shape());
            if is_flat { density.broadcast_to(x.shape()) } else { density.reshape(x.shape()) }
        })
}

/// Requires the parameters to have the samples' leading sizes, followed by the last `event` sizes,
/// which span one sample.
fn match_samples(s: &mut Shapes, event: usize) -> Result<()> {
    let (Some(mut dims), Some(rank)) = (s.dims(0), s.input(1).rank()) else { return Ok(()) };
    ensure!(
        (event..=dims.len()).contains(&rank),
        "parameters of shape {} do not fit samples of shape {}",
        s.input(1),
        s.input(0)
    );
    dims.drain(rank - event..dims.len() - event);
    (1..3).try_for_each(|input| s.set_input(input, dims.clone()))
}

/// The logarithm of `base^exponent`, where 0^0 is 1.
fn log_power(base: Val, exponent: Val) -> Val {
    exponent * (base + base.equal(0) * exponent.equal(0)).log()
}

fn poisson(count: Val, mean: Val) -> Val {
    log_power(mean, count) - mean - (count + 1).log_gamma()
}

fn negative_binomial(count: Val, k: Val, p: Val) -> Val {
    let orders = (count + k).log_gamma() - (count + 1).log_gamma() - k.log_gamma();
    orders + k * p.log() + log_power(1.0 - p, count)
}

fn dirichlet(x: Val, alpha: Val) -> Val {
    let last = [x.rank() - 1];
    let alpha = leading(alpha, x.rank()).move_axis(alpha.rank() - 1, last[0]);
    log_power(x, alpha - 1).sum(&last) + alpha.sum(&last).log_gamma() - alpha.log_gamma().sum(&last)
}
