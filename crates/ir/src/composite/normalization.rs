//! The bodies and the gradients of the normalisations.

use base::Scalar;

use crate::{Func, Region, Span, Val};

/// The body of `Normalize`. The variance takes a second pass over `x`, since a one-pass formula
/// would lose its precision when the mean is large.
pub(super) fn normalize(operands: &[Val], axes: &[usize], eps: Scalar) -> Vec<Val> {
    let x = operands[0];
    let mean = x.widen().mean(axes);
    let variance = (x.widen() - mean).square().mean(axes);
    let inverse_std = (variance + eps).rsqrt();
    vec![standardize(&[operands, &[mean, inverse_std]].concat()), mean, variance, inverse_std]
}

pub(super) fn standardize(operands: &[Val]) -> Val {
    let [x, gamma, beta, mean, inverse_std] = std::array::from_fn(|at| operands[at]);
    ((x.widen() - mean) * inverse_std * gamma + beta).cast(x.dtype())
}

/// The body of `Moments`. Elements are measured from the mean of a sample, which
/// is close enough to the true mean to avoid cancellation in the variance.
pub(super) fn moments(x: Val, axes: &[usize]) -> Vec<Val> {
    const SAMPLE: f64 = 64.0;
    let mut sample = Region::whole(&x.shape());
    for &axis in axes {
        let len = x.dim(axis).min(SAMPLE.powf(1.0 / axes.len() as f64).round() as usize);
        let step = x.dim(axis) / len;
        sample.0[axis] = Span { start: step / 2, len, step: step as isize };
    }
    let sample = x.slice(&sample).widen();
    let count: usize = axes.iter().map(|&axis| sample.dim(axis)).product();
    let origin = (sample / count).sum(axes);
    let distance = x.widen() - origin;
    let (sum, squares) = (distance.sum(axes), distance.square().sum(axes));
    let count = x.count() / origin.count();
    let shift = sum / count;
    vec![origin + shift, (squares / count - shift.square()).relu()]
}

pub(super) fn moments_vjp(x: Val, mean: Val, of_mean: Val, of_variance: Option<Val>) -> Val {
    let sum = of_variance.map_or(of_mean, |g| of_mean + g * 2 * (x.widen() - mean));
    (sum / (x.count() / mean.count())).broadcast_to(&x.shape()).cast(x.dtype())
}

/// The VJP of `Normalize`. `statistics_heads` are the gradients of the mean, the variance and the
/// inverse standard deviation, which only a second derivative or a user of those statistics gives.
pub(super) fn normalize_vjp(
    operands: &[Val], axes: &[usize], results: &[Val], head: Val, statistics_heads: &[Option<Val>],
) -> Vec<Val> {
    let (x, mean, inverse_std) = (operands[0], results[1], results[3]);
    let mut gradients =
        standardize_vjp(&[operands, &[mean, inverse_std]].concat(), axes, head, false);
    let of_mean = statistics_heads[0].map(|g| g.broadcast_to(&x.shape()));
    let of_variance = statistics_heads[1].map(|g| g * 2 * (x.widen() - mean));
    let of_inverse_std =
        statistics_heads[2].map(|g| -g * inverse_std.square() * inverse_std * (x.widen() - mean));
    let terms = [of_mean, of_variance, of_inverse_std].into_iter().flatten();
    if let Some(sum) = terms.reduce(|sum, term| sum + term) {
        gradients[0] = gradients[0] + (sum / (x.count() / mean.count())).cast(x.dtype());
    }
    gradients
}

/// The VJP of `Standardize`, in the usual closed form. It takes two passes, and `x` is the only
/// large tensor that it needs saved. If `rectified`, it recomputes the ReLU's mask from `x`.
pub(super) fn standardize_vjp(
    operands: &[Val], axes: &[usize], head: Val, rectified: bool,
) -> Vec<Val> {
    let [x, gamma, beta, mean, inverse_std] = std::array::from_fn(|at| operands[at]);
    // Each pass traces these two values anew, since recomputing costs less than storing them.
    let normal_and_head = || {
        let normal = (x.widen() - mean) * inverse_std;
        let passes = || Func::Step.apply(&[(normal * gamma + beta).cast(x.dtype())]);
        (normal, if rectified { head * passes() } else { head }.widen())
    };
    let (normal, g) = normal_and_head();
    let (d_beta, d_gamma) = (g.sum_to(&gamma.shape()), (g * normal).sum_to(&gamma.shape()));
    let d_x = if gamma.shape() == mean.shape() {
        // Gamma is constant over the reduced axes, so `d_beta` and `d_gamma` can be reused.
        let ((normal, g), count) = (normal_and_head(), x.count() / mean.count());
        (g - (d_beta + normal * d_gamma) * (count as f64).recip()) * gamma * inverse_std
    } else {
        let (normal, g) = normal_and_head();
        let scaled = g * gamma;
        let (shift, slope) = (scaled.mean(axes), (scaled * normal).mean(axes));
        let (normal, g) = normal_and_head();
        (g * gamma - shift - normal * slope) * inverse_std
    };
    vec![d_x.cast(x.dtype()), d_gamma, d_beta]
}
