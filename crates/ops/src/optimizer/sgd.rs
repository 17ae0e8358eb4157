//! Gradient descent, plain and with momentum.

use ir::Operand;

use super::{
    Limit, MIXED, MIXED_MOMENTUM, MOMENTUM, PLAIN, Rate, Slots, clipped, each_weight, lazy,
    multiple, operands, results, single,
};
use crate::prelude::*;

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

    struct Preloaded {
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// The number of weights.
        num_weights: i32 = 1,
    }

    struct PreloadedMomentum {
        /// The share of the last step that is repeated.
        momentum: Rate = Rate::new(0.0),
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// The number of weights.
        num_weights: i32 = 1,
    }

    struct Nesterov {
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
    }
}

const HELP: &str = "A step of stochastic gradient descent.";
const MULTI_HELP: &str = "A step of stochastic gradient descent for several weights.";
const PRELOADED_HELP: &str =
    "A step of stochastic gradient descent for several weights, with rates and decays in arrays.";
const RATES: Slots = &["lrs", "wds"];

/// One step of gradient descent.
#[derive(Clone, Copy)]
struct Descent {
    slots: Slots,
    momentum: Option<Rate>,
    rescale: Rate,
    clip: Limit,
}

pub fn register(registry: &mut Registry) {
    for (names, multi, preloaded, slots) in [
        ("sgd_update _sparse_sgd_update", "multi_sgd_update", "preloaded_multi_sgd_update", PLAIN),
        ("mp_sgd_update", "multi_mp_sgd_update", "preloaded_multi_mp_sgd_update", MIXED),
    ] {
        let descent = move |rescale, clip| Descent { slots, momentum: None, rescale, clip };
        registry.add(
            single(names, HELP, slots)
                .body(move |p: &Sgd, x| {
                    descent(p.rescale_grad, p.clip_gradient).apply(x, p.lr, p.wd)
                })
                .sparse(move |p, s| lazy::method(s, p.lazy_update).filter(|_| slots == PLAIN)),
        );
        registry.add(multiple(multi, MULTI_HELP, slots, &[], |p: &MultiSgd| p.num_weights).body(
            move |p, x| descent(p.rescale_grad, p.clip_gradient).apply_listed(x, &p.lrs, &p.wds),
        ));
        registry.add(
            multiple(preloaded, PRELOADED_HELP, slots, RATES, |p: &Preloaded| p.num_weights)
                .body(move |p, x| descent(p.rescale_grad, p.clip_gradient).apply_preloaded(x)),
        );
    }
    for (names, multi, preloaded, slots) in [
        (
            "sgd_mom_update _sparse_sgd_mom_update",
            "multi_sgd_mom_update",
            "preloaded_multi_sgd_mom_update",
            MOMENTUM,
        ),
        (
            "mp_sgd_mom_update",
            "multi_mp_sgd_mom_update",
            "preloaded_multi_mp_sgd_mom_update",
            MIXED_MOMENTUM,
        ),
    ] {
        let descent = move |momentum, rescale, clip| Descent {
            slots,
            momentum: Some(momentum),
            rescale,
            clip,
        };
        registry.add(
            single(names, HELP, slots)
                .body(move |p: &SgdMomentum, x| {
                    descent(p.momentum, p.rescale_grad, p.clip_gradient).apply(x, p.lr, p.wd)
                })
                .sparse(move |p, s| lazy::method(s, p.lazy_update).filter(|_| slots == MOMENTUM)),
        );
        registry.add(
            multiple(multi, MULTI_HELP, slots, &[], |p: &MultiSgdMomentum| p.num_weights).body(
                move |p, x| {
                    descent(p.momentum, p.rescale_grad, p.clip_gradient)
                        .apply_listed(x, &p.lrs, &p.wds)
                },
            ),
        );
        registry.add(
            multiple(preloaded, PRELOADED_HELP, slots, RATES, |p: &PreloadedMomentum| {
                p.num_weights
            })
            .body(move |p, x| {
                descent(p.momentum, p.rescale_grad, p.clip_gradient).apply_preloaded(x)
            }),
        );
    }
    for (name, slots) in [("nag_mom_update", MOMENTUM), ("mp_nag_mom_update", MIXED_MOMENTUM)] {
        let help = "A step of Nesterov's accelerated gradient.";
        registry.add(single(name, help, slots).body(move |p: &Nesterov, x| {
            let [weight, gradient, velocity] = operands(slots, x);
            let step = (clipped(gradient * p.rescale_grad, p.clip_gradient) + weight * p.wd) * p.lr;
            let velocity = velocity * p.momentum - step;
            results(slots, x, weight + (velocity * p.momentum - step), &[velocity])
        }));
    }
}

impl Descent {
    fn apply<T: Operand>(self, x: &[Val], lr: T, wd: T) -> Vec<Val> {
        let [weight, gradient] = operands(self.slots, x);
        let step = (clipped(gradient * self.rescale, self.clip) + weight * wd) * lr;
        let Some(momentum) = self.momentum else {
            return results(self.slots, x, weight - step, &[]);
        };
        let velocity = x[2].widen() * momentum - step;
        results(self.slots, x, weight + velocity, &[velocity])
    }

    fn apply_listed(self, x: &Args, lrs: &[Rate], wds: &[Rate]) -> Result<Vec<Val>> {
        let lists = [("lrs", lrs.len()), ("wds", wds.len())];
        each_weight(self.slots, x, &lists, |i, arrays| self.apply(arrays, lrs[i], wds[i]))
    }

    fn apply_preloaded(self, x: &Args) -> Result<Vec<Val>> {
        let (lrs, wds) = (x[x.len() - 2], x[x.len() - 1]);
        each_weight(self.slots, x, &[("lrs", lrs.count()), ("wds", wds.count())], |i, arrays| {
            let [weight] = operands(self.slots, arrays);
            let own = |all: Val| all.flatten().narrow(0, i, 1).reshape(&[]).cast(weight.dtype());
            self.apply(arrays, own(lrs), own(wds))
        })
    }
}
