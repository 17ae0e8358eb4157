//! AdaGrad, RMSProp, FTRL and FTML, which scale each element's step by its past gradients.

use super::{Limit, Rate, Slots, blend, clipped, lazy, operands, results, single, warm_up};
use crate::prelude::*;

params! {
    struct AdaGrad {
        /// The learning rate.
        lr: Rate,
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-7),
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
    }

    struct GroupAdaGrad {
        /// The learning rate.
        lr: Rate,
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-5),
    }

    struct RmsProp {
        /// The learning rate.
        lr: Rate,
        /// The decay of the running averages.
        gamma1: Rate = Rate::new(0.95),
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-8),
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// Limits the new weight's magnitude, unless it is negative.
        clip_weights: Limit = Limit::OFF,
    }

    struct CenteredRmsProp {
        /// The learning rate.
        lr: Rate,
        /// The decay of the running averages.
        gamma1: Rate = Rate::new(0.95),
        /// The share of the last step that is repeated.
        gamma2: Rate = Rate::new(0.9),
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-8),
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// Limits the new weight's magnitude, unless it is negative.
        clip_weights: Limit = Limit::OFF,
    }

    struct Ftrl {
        /// The learning rate.
        lr: Rate,
        /// The strength of the L1 penalty.
        lamda1: Rate = Rate::new(0.01),
        /// Smooths each element's learning rate.
        beta: Rate = Rate::new(1.0),
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
    }

    struct Ftml {
        /// The learning rate.
        lr: Rate,
        /// The decay of the gradient's mean.
        beta1: Rate = Rate::new(0.6),
        /// The decay of the mean of its square.
        beta2: Rate = Rate::new(0.999),
        /// Keeps the divisor from zero.
        epsilon: Runtime<f64> = Runtime::new(1e-8_f32.into()),
        /// The number of this step, from 1.
        t: Runtime<i32>,
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_grad: Limit = Limit::OFF,
    }
}

const ADAGRAD: Slots = &["weight", "grad", "history"];
const RMSPROP: Slots = &["weight", "grad", "n"];
const CENTERED: Slots = &["weight", "grad", "n", "g", "delta"];
const FTRL: Slots = &["weight", "grad", "z", "n"];
const FTML: Slots = &["weight", "grad", "d", "v", "z"];

pub fn register(registry: &mut Registry) {
    registry.add(
        single("_sparse_adagrad_update", "A step of AdaGrad.", ADAGRAD)
            .body(adagrad)
            .sparse(|_, s| lazy::method(s, true)),
    );
    registry.add(
        single(
            "_contrib_group_adagrad_update",
            "A step of AdaGrad with one rate for each row.",
            ADAGRAD,
        )
        .shapes(group_shapes)
        .body(group_adagrad)
        .sparse(|_, s| lazy::method(s, true)),
    );
    registry.add(single("rmsprop_update", "A step of RMSProp.", RMSPROP).body(rmsprop));
    registry.add(
        single("rmspropalex_update", "A step of centred RMSProp with momentum.", CENTERED)
            .body(centered_rmsprop),
    );
    registry.add(
        single("ftrl_update _sparse_ftrl_update", "A step of FTRL-Proximal.", FTRL)
            .body(ftrl)
            .sparse(|_, s| lazy::method(s, s.inputs.first() == Some(&RowSparse))),
    );
    registry.add(single("ftml_update", "A step of Follow the Moving Leader.", FTML).body(ftml));
}

fn adagrad(p: &AdaGrad, x: &Args) -> Vec<Val> {
    let [weight, gradient, history] = operands(ADAGRAD, x);
    let gradient = clipped(gradient * p.rescale_grad, p.clip_gradient);
    let history = history + gradient.square();
    let step = gradient / (history + p.epsilon).sqrt() + weight * p.wd;
    results(ADAGRAD, x, weight - step * p.lr, &[history])
}

/// The history has an element for each row, as a vector or as a column.
fn group_shapes(_: &GroupAdaGrad, s: &mut Shapes) -> Result<()> {
    let Some(dims) = s.unify([0, 1], [0])?.dims().cloned() else { return Ok(()) };
    ensure!(!dims.is_empty(), "weight needs at least one dimension");
    match s.input(2).rank() {
        Some(1) => s.set_input(2, [dims[0]]),
        _ => s.set_input(2, [dims[0], Some(1)]),
    }
}

fn group_adagrad(p: &GroupAdaGrad, x: &Args) -> Vec<Val> {
    let [weight, gradient, history] = operands(ADAGRAD, x);
    let gradient = clipped(gradient * p.rescale_grad, p.clip_gradient);
    let row: Axes = (1..weight.rank()).collect();
    let history = history.along(0, weight.rank()) + gradient.square().mean(&row);
    let weight = weight - gradient * p.lr / (history + p.epsilon).sqrt();
    results(ADAGRAD, x, weight, &[history.reshape(&x[2].shape())])
}

fn rmsprop(p: &RmsProp, x: &Args) -> Vec<Val> {
    let [weight, gradient, power] = operands(RMSPROP, x);
    let gradient = clipped(gradient * p.rescale_grad + weight * p.wd, p.clip_gradient);
    let power = blend(power, gradient.square(), p.gamma1);
    let weight = weight - gradient / (power + p.epsilon).sqrt() * p.lr;
    results(RMSPROP, x, clipped(weight, p.clip_weights), &[power])
}

fn centered_rmsprop(p: &CenteredRmsProp, x: &Args) -> Vec<Val> {
    let [weight, gradient, power, mean, delta] = operands(CENTERED, x);
    let gradient = clipped(gradient * p.rescale_grad + weight * p.wd, p.clip_gradient);
    let (power, mean) =
        (blend(power, gradient.square(), p.gamma1), blend(mean, gradient, p.gamma1));
    let delta = delta * p.gamma2 - gradient * p.lr / (power - mean.square() + p.epsilon).sqrt();
    results(CENTERED, x, clipped(weight + delta, p.clip_weights), &[power, mean, delta])
}

fn ftrl(p: &Ftrl, x: &Args) -> Vec<Val> {
    let [weight, gradient, z, old_n] = operands(FTRL, x);
    let gradient = clipped(gradient * p.rescale_grad, p.clip_gradient);
    let n = old_n + gradient.square();
    let z = z + (gradient - (n.sqrt() - old_n.sqrt()) * weight / p.lr);
    let shrunk = (z.sign() * p.lamda1 - z) / ((n.sqrt() + p.beta) / p.lr + p.wd);
    results(FTRL, x, shrunk * z.abs().greater(p.lamda1), &[z, n])
}

fn ftml(p: &Ftml, x: &Args) -> Vec<Val> {
    let [weight, gradient, old_d, v, z] = operands(FTML, x);
    let gradient = clipped(gradient * p.rescale_grad + weight * p.wd, p.clip_grad);
    let [first, second] = [p.beta1, p.beta2].map(|beta| warm_up(beta, p.t, weight.dtype()));
    let v = blend(v, gradient.square(), p.beta2);
    let d = first / p.lr * ((v / second).sqrt() + p.epsilon);
    let z = blend(z, gradient, p.beta1) - (d - old_d * p.beta1) * weight;
    results(FTML, x, -z / d, &[d, v, z])
}
