//! LAMB and LARS, which scale each weight's step by the ratio of two norms.

use super::{
    Limit, MIXED_MOMENTS, MOMENTS, Rate, Slots, blend, clipped, each_weight, is_mixed, multiple,
    only_element, operands, results, single, warm_up,
};
use crate::prelude::*;

params! {
    struct LambDirection {
        /// The decay of the gradient's mean.
        beta1: Rate = Rate::new(0.9),
        /// The decay of the mean of its square.
        beta2: Rate = Rate::new(0.999),
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-6),
        /// The number of this step, from 1.
        t: Runtime<i32>,
        /// Corrects the running averages for having started at zero.
        bias_correction: bool = true,
        /// The weight decay.
        wd: Rate,
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
    }

    struct LambStep {
        /// The learning rate.
        lr: Rate,
        /// The least that the weight's norm counts as, unless it is negative.
        lower_bound: Limit = Limit::OFF,
        /// The most that it counts as, unless it is negative.
        upper_bound: Limit = Limit::OFF,
    }

    struct MultiLamb {
        /// The learning rate of each weight.
        learning_rates: List<Rate>,
        /// The decay of the gradient's mean.
        beta1: Rate = Rate::new(0.9),
        /// The decay of the mean of its square.
        beta2: Rate = Rate::new(0.999),
        /// Keeps the divisor from zero.
        epsilon: Rate = Rate::new(1e-6),
        /// The decay of each weight.
        wds: List<Rate>,
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
        /// The least that the weight's norm counts as, unless it is negative.
        lower_bound: Limit = Limit::OFF,
        /// The most that it counts as, unless it is negative.
        upper_bound: Limit = Limit::OFF,
        /// Limits the gradient's magnitude, unless it is negative.
        clip_gradient: Limit = Limit::OFF,
        /// Corrects the running averages for having started at zero.
        bias_correction: bool = true,
        /// The number of each weight's step, from 1.
        step_count: List<Runtime<i32>>,
        /// The number of weights.
        num_tensors: i32 = 1,
    }

    struct Lars {
        /// The trust coefficient.
        eta: Rate,
        /// Keeps the divisor from zero.
        eps: Rate,
        /// Scales the gradient first.
        rescale_grad: Rate = Rate::new(1.0),
    }
}

const STEP: Slots = &["weight", "g", "r1", "r2"];
const MIXED_STEP: Slots = &["weight", "g", "r1", "r2", "weight32"];

pub fn register(registry: &mut Registry) {
    for (name, slots) in [("lamb_update_phase1", MOMENTS), ("mp_lamb_update_phase1", MIXED_MOMENTS)]
    {
        let declaration = single(name, "The direction of a step of LAMB.", slots)
            .mutates(|_| vec![2, 3])
            .body(move |p: &LambDirection, x| {
                p.apply(slots, x).map(|value| value.cast(x.dtype())).to_vec()
            });
        registry.add(match is_mixed(slots) {
            false => declaration,
            true => declaration.dtypes(|_, t| {
                let given = t.unify([0, 1], [])?;
                rules::require_float(given)?;
                (0..2).try_for_each(|input| t.set_input(input, given.unwrap_or(DType::F16)))?;
                t.set_output(0, DType::F32)?;
                t.unify(2..5, [0]).map(drop)
            }),
        });
    }
    for (name, slots) in [("lamb_update_phase2", STEP), ("mp_lamb_update_phase2", MIXED_STEP)] {
        let declaration =
            single(name, "A step of LAMB along g, given the norms of weight and g.", slots)
                .mutates(move |_| (4..slots.len()).collect())
                .shapes(|_, s| s.unify([0, 1, 4], [0]).map(drop))
                .body(move |p: &LambStep, x| {
                    let [weight, direction, r1, r2] = operands(slots, x);
                    let norms = [only_element("r1", r1)?, only_element("r2", r2)?];
                    Ok(results(slots, x, p.apply(weight, direction, norms), &[]))
                });
        registry.add(match is_mixed(slots) {
            false => declaration,
            true => declaration.dtypes(|_, t| {
                rules::require_float(t.unify([0], [0])?)?;
                (1..5).try_for_each(|input| t.set_input(input, DType::F32))
            }),
        });
    }
    for (name, slots) in [("_multi_lamb_update", MOMENTS), ("_multi_mp_lamb_update", MIXED_MOMENTS)]
    {
        let help = "A step of LAMB for several weights.";
        registry.add(
            multiple(name, help, slots, &[], |p: &MultiLamb| p.num_tensors)
                .listed_as(|arguments| {
                    let steps =
                        arguments.iter_mut().filter(|argument| argument.name == "step_count");
                    steps.for_each(|argument| argument.type_info = "Shape(tuple), required".into());
                })
                .body(move |p, x| {
                    let lists = [
                        ("learning_rates", p.learning_rates.len()),
                        ("wds", p.wds.len()),
                        ("step_count", p.step_count.len()),
                    ];
                    each_weight(slots, x, &lists, |i, arrays| p.apply(slots, arrays, i))
                }),
        );
    }
    registry.add(
        Op::<Lars>::new("multi_lars", "The learning rates that LARS gives to several weights.")
            .inputs(&["lrs", "weights_sum_sq", "grads_sum_sq", "wds"])
            .dtypes(rules::same_float)
            .refused_gradient()
            .body(|p, x| {
                let [rate, decay] = [x[0], x[3]].map(Val::widen);
                let [weight, gradient] = [x[1], x[2]].map(|squares| squares.widen().sqrt());
                let scaled =
                    rate * p.eta * weight / (gradient * p.rescale_grad + decay * weight + p.eps);
                (weight.greater(0) * gradient.greater(0)).select(scaled, rate).cast(x.dtype())
            }),
    );
}

impl LambDirection {
    /// Returns the step's direction, then the new mean and variance.
    fn apply(&self, slots: Slots, x: &[Val]) -> [Val; 3] {
        let [weight, gradient, mean, var] = operands(slots, x);
        let gradient = clipped(gradient * self.rescale_grad, self.clip_gradient);
        let mean = blend(mean, gradient, self.beta1);
        let var = blend(var, gradient.square(), self.beta2);
        let corrected = |average: Val, decay| match self.bias_correction {
            true => average / warm_up(decay, self.t, average.dtype()),
            false => average,
        };
        let spread = corrected(var, self.beta2).sqrt() + self.epsilon;
        [corrected(mean, self.beta1) / spread + weight * self.wd, mean, var]
    }
}

impl LambStep {
    fn apply(&self, weight: Val, direction: Val, [r1, r2]: [Val; 2]) -> Val {
        let r1 = self.lower_bound.get().map_or(r1, |bound| r1.maximum(bound));
        let r1 = self.upper_bound.get().map_or(r1, |bound| r1.minimum(bound));
        let trust = (r1.not_equal(0) * r2.not_equal(0)).select(r1 / r2, 1);
        weight - direction * (trust * self.lr)
    }
}

impl MultiLamb {
    /// Runs both phases of LAMB for weight number `i`.
    fn apply(&self, slots: Slots, x: &[Val], i: usize) -> Vec<Val> {
        let &Self {
            beta1,
            beta2,
            epsilon,
            rescale_grad,
            clip_gradient,
            bias_correction,
            lower_bound,
            upper_bound,
            ..
        } = self;
        let (lr, wd, t) = (self.learning_rates[i], self.wds[i], self.step_count[i]);
        let first = LambDirection {
            beta1,
            beta2,
            epsilon,
            t,
            bias_correction,
            wd,
            rescale_grad,
            clip_gradient,
        };
        let ([weight], [direction, mean, var]) = (operands(slots, x), first.apply(slots, x));
        let norm = |all: Val| all.square().sum(&shape::identity(all.rank())).sqrt();
        let second = LambStep { lr, lower_bound, upper_bound };
        results(
            slots,
            x,
            second.apply(weight, direction, [weight, direction].map(norm)),
            &[mean, var],
        )
    }
}
