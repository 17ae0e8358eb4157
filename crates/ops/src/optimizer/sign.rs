//! Optimisers that step by a sign alone.

use super::{Limit, MOMENTUM, PLAIN, Rate, blend, clipped, operands, results, single};
use crate::prelude::*;

params! {
    struct SignSgd {
        /// The learning rate.
        lr: Rate,
        /// The weight decay.
        wd: Rate = Rate::new(0.0),
        /// Has no effect.
        rescale_grad: Rate = Rate::new(1.0),
        /// Has no effect.
        clip_gradient: Limit = Limit::OFF,
    }

    struct Signum {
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
        /// A weight decay that bypasses the momentum.
        wd_lh: Rate = Rate::new(0.0),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(single("signsgd_update", "A step against the gradient's sign.", PLAIN).body(
        |p: &SignSgd, x| {
            let [weight, gradient] = operands(PLAIN, x);
            results(PLAIN, x, weight - (gradient.sign() + weight * p.wd) * p.lr, &[])
        },
    ));
    registry.add(single("signum_update", "A step along the momentum's sign.", MOMENTUM).body(
        |p: &Signum, x| {
            let [weight, gradient, velocity] = operands(MOMENTUM, x);
            let gradient = clipped(gradient * p.rescale_grad, p.clip_gradient) + weight * p.wd;
            let velocity = blend(velocity, -gradient, p.momentum);
            results(MOMENTUM, x, weight + (velocity.sign() - weight * p.wd_lh) * p.lr, &[velocity])
        },
    ));
}
