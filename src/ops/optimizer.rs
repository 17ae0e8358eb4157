//! Optimiser steps. Each returns the new weight and updates its states in place.
//!
//! Every number is a run-time scalar, so a changing learning rate never makes a new plan.

use super::framework::rules::DTypes;
use super::framework::values::{Limit, List};
use super::prelude::*;

type Rate = Runtime<f32>;

params! {
    struct Sgd {
        /// The learning rate.
        lr: Rate,
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// Updates only the rows that a row-sparse gradient has.
        lazy_update: bool = true,
    }

    struct SgdMomentum {
        /// The learning rate.
        lr: Rate,
        /// The share of the last step that is repeated.
        momentum: Rate = Rate::new(0.0),
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// Updates only the rows that a row-sparse gradient has.
        lazy_update: bool = true,
    }

    struct MultiSgd {
        /// The learning rate of each weight.
        lrs: List<Rate>,
        /// The decay of each weight.
        wds: List<Rate>,
        /// Scales the gradients first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradients' magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// The number of weights.
        num_weights: i32 = 1,
    }

    struct MultiSgdMomentum {
        /// The learning rate of each weight.
        lrs: List<Rate>,
        /// The decay of each weight.
        wds: List<Rate>,
        /// The share of the last step that is repeated.
        momentum: Rate = Rate::new(0.0),
        /// Scales the gradients first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradients' magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// The number of weights.
        num_weights: i32 = 1,
    }

    struct Adam {
        /// The learning rate, with the bias correction applied.
        lr: Rate,
        /// The decay of the gradient's mean.
        beta1: Rate = Rate::new(0.9),
        /// The decay of the mean of its square.
        beta2: Rate = Rate::new(0.999),
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-8),
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// Updates only the rows that a row-sparse gradient has.
        lazy_update: bool = true,
    }
}

/// The arrays that go with one weight: itself, its gradient, then the states.
type Slots = &'static [&'static str];

const PLAIN: Slots = &["weight", "grad"];
const MOMENTUM: Slots = &["weight", "grad", "mom"];
/// With mixed precision the last state is the weight in float32, and the weight is its rounding.
const MIXED: Slots = &["weight", "grad", "weight32"];
const MIXED_MOMENTUM: Slots = &["weight", "grad", "mom", "weight32"];

fn is_mixed(slots: Slots) -> bool {
    slots.ends_with(&["weight32"])
}

/// One step of gradient descent.
#[derive(Clone, Copy)]
struct Descent {
    lr: Rate,
    wd: Rate,
    momentum: Option<Rate>,
    rescale: Rate,
    clip: Limit,
}

pub fn register(registry: &mut Registry) {
    const HELP: &str = "A step of stochastic gradient descent.";
    for (names, slots) in [("sgd_update _sparse_sgd_update", PLAIN), ("mp_sgd_update", MIXED)] {
        registry.add(single(names, HELP, slots).body(move |p: &Sgd, x| {
            Descent {
                lr: p.lr,
                wd: p.wd,
                momentum: None,
                rescale: p.rescale_grad,
                clip: p.clip_gradient,
            }
            .apply(slots, x)
        }));
    }
    for (names, slots) in
        [("sgd_mom_update _sparse_sgd_mom_update", MOMENTUM), ("mp_sgd_mom_update", MIXED_MOMENTUM)]
    {
        registry.add(single(names, HELP, slots).body(move |p: &SgdMomentum, x| {
            let momentum = Some(p.momentum);
            Descent { lr: p.lr, wd: p.wd, momentum, rescale: p.rescale_grad, clip: p.clip_gradient }
                .apply(slots, x)
        }));
    }
    for (name, slots) in [("multi_sgd_update", PLAIN), ("multi_mp_sgd_update", MIXED)] {
        registry.add(multiple(name, slots, |p: &MultiSgd| p.num_weights).body(move |p, x| {
            descend_all(slots, x, [&p.lrs, &p.wds], None, p.rescale_grad, p.clip_gradient)
        }));
    }
    for (name, slots) in
        [("multi_sgd_mom_update", MOMENTUM), ("multi_mp_sgd_mom_update", MIXED_MOMENTUM)]
    {
        registry.add(multiple(name, slots, |p: &MultiSgdMomentum| p.num_weights).body(
            move |p, x| {
                descend_all(
                    slots,
                    x,
                    [&p.lrs, &p.wds],
                    Some(p.momentum),
                    p.rescale_grad,
                    p.clip_gradient,
                )
            },
        ));
    }
    registry.add(
        single(
            "adam_update _sparse_adam_update",
            "A step of Adam.",
            &["weight", "grad", "mean", "var"],
        )
        .body(adam),
    );
}

fn single<P: Params>(names: &'static str, help: &'static str, slots: Slots) -> Op<P> {
    Op::new(names, help)
        .inputs(slots)
        .mutates(|_| (2..slots.len()).collect())
        .dtypes(move |_, t| dtypes(slots, t))
        .refused_gradient()
}

/// The arrays of several weights, one weight after another.
fn multiple<P: Params>(name: &'static str, slots: Slots, count: fn(&P) -> i32) -> Op<P> {
    let (width, inputs) = (slots.len(), move |p: &P| count(p).max(0) as usize * slots.len());
    Op::new(name, "A step of stochastic gradient descent for several weights.")
        .input_list("data", inputs, move |index| {
            format!("{}_{}", slots[index % width], index / width)
        })
        .numbered_outputs(count)
        .mutates(move |p| (0..inputs(p)).filter(|index| index % width >= 2).collect())
        .shapes(move |_, s| {
            (0..s.outputs.len())
                .try_for_each(|i| s.unify(i * width..(i + 1) * width, [i]).map(drop))
        })
        .dtypes(move |_, t| dtypes(slots, t))
        .refused_gradient()
}

fn dtypes(slots: Slots, t: &mut DTypes) -> Result<()> {
    let like_weight = if is_mixed(slots) { 2 } else { slots.len() };
    for weight in 0..t.outputs.len() {
        let first = weight * slots.len();
        rules::require_float(t.unify(first..first + like_weight, [weight])?)?;
        (like_weight..slots.len()).try_for_each(|state| t.set_input(first + state, DType::F32))?;
    }
    Ok(())
}

fn clipped(gradient: Val, limit: Limit) -> Val {
    limit.get().map_or(gradient, |limit| gradient.clip(-limit.val(gradient.dtype()), limit))
}

impl Descent {
    /// The new weight, then the new states.
    fn apply(self, slots: Slots, x: &[Val]) -> Vec<Val> {
        let weight = if is_mixed(slots) { x[x.len() - 1] } else { x[0].widen() };
        let gradient = clipped(x[1].cast(weight.dtype()) * self.rescale, self.clip);
        let step = (gradient + weight * self.wd) * self.lr;
        let velocity = self.momentum.map(|momentum| x[2].widen() * momentum - step);
        let weight = velocity.map_or_else(|| weight - step, |velocity| weight + velocity);

        let mut values = vec![weight.cast(x[0].dtype())];
        values.extend(velocity.map(|velocity| velocity.cast(x[2].dtype())));
        values.extend(is_mixed(slots).then_some(weight));
        values
    }
}

fn descend_all(
    slots: Slots, x: &Args, [lrs, wds]: [&[Rate]; 2], momentum: Option<Rate>, rescale: Rate,
    clip: Limit,
) -> Result<Vec<Val>> {
    let count = x.outputs.len();
    ensure!(
        lrs.len() == count && wds.len() == count,
        "lrs and wds must each have num_weights ({count}) values"
    );
    let (mut weights, mut states) = (Vec::new(), Vec::new());
    for (i, arrays) in x.chunks(slots.len()).enumerate() {
        let values =
            Descent { lr: lrs[i], wd: wds[i], momentum, rescale, clip }.apply(slots, arrays);
        weights.push(values[0]);
        states.extend(&values[1..]);
    }
    Ok([weights, states].concat())
}

fn adam(p: &Adam, x: &Args) -> Vec<Val> {
    let [weight, gradient, mean, var] = [0, 1, 2, 3].map(|input| x[input].widen());
    let gradient = clipped(gradient * p.rescale_grad + weight * p.wd, p.clip_gradient);
    let blend = |old: Val, new: Val, beta: Rate| old * beta + new * (1.0 - beta.val(old.dtype()));
    let (mean, var) = (blend(mean, gradient, p.beta1), blend(var, gradient.square(), p.beta2));
    let weight = weight - mean * p.lr / (var.sqrt() + p.epsilon);
    [weight, mean, var].map(|value| value.cast(x.dtype())).into()
}
