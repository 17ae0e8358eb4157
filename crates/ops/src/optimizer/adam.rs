//! Adam, and AdamW, which keeps the weight decay apart from the gradient.

use super::{
    Limit, MIXED_MOMENTS, MOMENTS, Rate, Slots, blend, clipped, each_weight, lazy, multiple,
    only_element, operands, results, single,
};
use crate::prelude::*;

params! {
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

    struct AdamW {
        /// The learning rate.
        lr: Rate,
        /// The decay of the gradient's mean.
        beta1: Rate = Rate::new(0.9),
        /// The decay of the mean of its square.
        beta2: Rate = Rate::new(0.999),
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-8),
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Scales the whole step.
        eta: Rate,
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
    }

    struct MultiAdamW {
        /// The learning rate of each weight.
        lrs: List<Rate>,
        /// The decay of the gradient's mean.
        beta1: Rate = Rate::new(0.9),
        /// The decay of the mean of its square.
        beta2: Rate = Rate::new(0.999),
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-8),
        /// The decay of each weight.
        wds: List<Rate>,
        /// Scales each weight's whole step.
        etas: List<Rate>,
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// The number of weights.
        num_weights: i32 = 1,
    }
}

const SCALE: &str = "rescale_grad";

pub fn register(registry: &mut Registry) {
    registry.add(
        single("adam_update _sparse_adam_update", "A step of Adam.", MOMENTS)
            .body(adam)
            .sparse(|p, s| lazy::method(s, p.lazy_update)),
    );

    const HELP: &str = "A step of AdamW, skipped if rescale_grad is zero or not finite.";
    for (name, multi, slots) in [
        ("_adamw_update", "_multi_adamw_update", MOMENTS),
        ("_mp_adamw_update", "_multi_mp_adamw_update", MIXED_MOMENTS),
    ] {
        registry.add(
            single(name, HELP, slots).inputs(&[slots, &[SCALE]].concat()).body(
                move |p: &AdamW, x| Ok(p.apply(slots, x, only_element(SCALE, x[slots.len()])?)),
            ),
        );
        registry.add(multiple(multi, HELP, slots, &[SCALE], |p: &MultiAdamW| p.num_weights).body(
            move |p, x| {
                let scale = only_element(SCALE, x[x.len() - 1])?;
                let lists = [("lrs", p.lrs.len()), ("wds", p.wds.len()), ("etas", p.etas.len())];
                each_weight(slots, x, &lists, |i, arrays| {
                    p.of_weight(i).apply(slots, arrays, scale)
                })
            },
        ));
    }
}

fn adam(p: &Adam, x: &Args) -> Vec<Val> {
    let [weight, gradient, mean, var] = operands(MOMENTS, x);
    let gradient = clipped(gradient * p.rescale_grad + weight * p.wd, p.clip_gradient);
    let (mean, var) = (blend(mean, gradient, p.beta1), blend(var, gradient.square(), p.beta2));
    results(MOMENTS, x, weight - mean * p.lr / (var.sqrt() + p.epsilon), &[mean, var])
}

impl AdamW {
    fn apply(&self, slots: Slots, x: &[Val], scale: Val) -> Vec<Val> {
        let [weight, gradient, old_mean, old_var] = operands(slots, x);
        let scale = scale.cast(weight.dtype());
        let gradient = clipped(gradient * scale, self.clip_gradient);
        let mean = blend(old_mean, gradient, self.beta1);
        let var = blend(old_var, gradient.square(), self.beta2);
        let step = (mean * self.lr / (var.sqrt() + self.epsilon) + weight * self.wd) * self.eta;

        let usable = scale.not_equal(0) * scale.abs().less(f64::INFINITY);
        let states = [usable.select(mean, old_mean), usable.select(var, old_var)];
        results(slots, x, usable.select(weight - step, weight), &states)
    }
}

impl MultiAdamW {
    fn of_weight(&self, i: usize) -> AdamW {
        let &Self { beta1, beta2, epsilon, clip_gradient, .. } = self;
        let (lr, wd, eta) = (self.lrs[i], self.wds[i], self.etas[i]);
        AdamW { lr, beta1, beta2, epsilon, wd, eta, clip_gradient }
    }
}
