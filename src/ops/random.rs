//! Random numbers.

use std::f64::consts::TAU;

use super::array::set_declared_shape;
use super::framework::dtypes::OrInferred;
use super::framework::rules::DTypes;
use super::framework::values::Placement;
use super::prelude::*;

params! {
    struct Uniform {
        /// The lower bound.
        low: Runtime<f32> = Runtime::new(0.0),
        /// The upper bound.
        high: Runtime<f32> = Runtime::new(1.0),
        /// The result's shape.
        shape: MaybeShape = MaybeShape(None),
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype; float32 unless inference finds another.
        dtype: OrInferred<FloatDType> = OrInferred(None),
    }

    struct Normal {
        /// The mean.
        loc: Runtime<f32> = Runtime::new(0.0),
        /// The standard deviation.
        scale: Runtime<f32> = Runtime::new(1.0),
        /// The result's shape.
        shape: MaybeShape = MaybeShape(None),
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype; float32 unless inference finds another.
        dtype: OrInferred<FloatDType> = OrInferred(None),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Uniform>::new(
            "_random_uniform random_uniform uniform",
            "Samples of a uniform distribution.",
        )
        .inputs(&[])
        .shapes(|p, s| set_declared_shape(&p.shape, s))
        .dtypes(|p, t| sample_dtype(p.dtype, t))
        .body(|p, x| {
            let unit = Val::uniform(x.dtype(), x.shape());
            (unit * (p.high.val(unit.dtype()) - p.low) + p.low).cast(x.dtype())
        }),
    );
    registry.add(
        Op::<Normal>::new(
            "_random_normal normal random_normal",
            "Samples of a normal distribution.",
        )
        .inputs(&[])
        .shapes(|p, s| set_declared_shape(&p.shape, s))
        .dtypes(|p, t| sample_dtype(p.dtype, t))
        .body(|p, x| {
            let unit = standard_normal(x.dtype(), x.shape());
            let valid = p.scale.val(unit.dtype()).greater_equal(0);
            (unit * p.scale + p.loc)
                .cast(x.dtype())
                .checked(valid, err!("scale must not be negative"))
        }),
    );
}

fn sample_dtype(given: OrInferred<FloatDType>, t: &mut DTypes) -> Result<()> {
    t.set_output(0, given.0.map(|dtype| dtype.0).or(t.output(0)).unwrap_or(DType::F32))?;
    rules::require_float(t.output(0))
}

/// The Box-Muller transform.
fn standard_normal(dtype: DType, shape: &[usize]) -> Val {
    let (radius, angle) = (Val::uniform(dtype, shape), Val::uniform(dtype, shape));
    ((1.0 - radius).log() * -2).sqrt() * (angle * TAU).cos()
}
