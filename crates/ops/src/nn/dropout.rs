//! Dropout.

use crate::prelude::*;

/// Random numbers of 16 bits meet a probability of at least this to within a thousandth of itself.
const COARSE_FROM: f32 = 1.0 / 128.0;

choices! {
    enum When { Always = "always", Training = "training" }
}

params! {
    struct Dropout {
        /// The probability of dropping an element.
        p: f32 = 0.5,
        /// Whether to drop elements outside training too.
        mode: When = When::Training,
        /// The axes along which elements are dropped together.
        axes: Ints = Ints::new(),
        /// Has no effect.
        cudnn_off: Option<bool> = Some(false),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Dropout>::new(
            "Dropout _npx_dropout",
            "Zeroes random elements, and scales the rest to keep the mean.",
        )
        .outputs(&["output", "mask"])
        .visible_outputs(|_| 1)
        .random()
        .check(|p| require_fraction("p", p.p))
        .shapes(|p, s| {
            let Some(mut dims) = s.unify([0], [0])?.dims().cloned() else { return Ok(()) };
            shape::axes(&p.axes, dims.len())?.into_iter().for_each(|axis| dims[axis] = Some(1));
            s.set_output(1, dims)
        })
        .dtypes(rules::same_float)
        .body(|p, x| {
            let mask_shape = &x.outputs[1].shape;
            if p.p == 0.0 || !(x.mode.training || p.mode == When::Always) {
                return vec![x[0], Val::full(1, x.dtype(), mask_shape)];
            }
            let mask = mask(p.p, x.dtype(), mask_shape);
            vec![x[0] * mask, mask]
        }),
    );
}

/// Random factors with mean 1, each 0 with the given probability. If that is 1 no such factors
/// exist, and as in MXNet they are NaN.
pub fn mask(probability: f32, dtype: DType, shape: &[usize]) -> Val {
    let kept = match probability.min(1.0 - probability) >= COARSE_FROM {
        true => Val::random_16_bits(shape)
            .cast(DType::F32)
            .greater_equal((probability * 65536.0).round()),
        false => Val::uniform(DType::F32, shape).greater_equal(probability),
    };
    // A backward pass then saves only the booleans.
    let kept = kept.cast(DType::Bool).cast(dtype);
    let dropped = if probability == 1.0 { f64::NAN } else { 0.0 };
    kept.select(Val::constant(1.0 / (1.0 - f64::from(probability)), dtype), dropped)
}
