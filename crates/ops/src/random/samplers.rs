//! The three operators of each distribution: with scalar parameters and a shape, with scalar
//! parameters and an array to resemble, and with arrays of parameters.

use super::distributions::{self, Distribution};
use super::{leading, set_drawn_dtype, shape_of_draws};
use crate::framework::dtypes::OrInferred;
use crate::prelude::*;

params! {
    struct FromArrays {
        /// The shape to draw from each distribution.
        shape: MaybeShape = MaybeShape::EMPTY,
        /// The result's dtype; float32 unless inference finds another.
        dtype: OrInferred<FloatDType> = OrInferred(None),
    }
}

/// Registers a distribution's operators, from its scalar parameters and any irregular aliases.
/// Parameters that are `sound` need no check on the device, so such calls can be deferred.
macro_rules! samplers {
    ($registry:ident: $($name:literal $(or $alias:literal)? => $distribution:ident {
        $($(#[doc = $help:literal])+ $field:ident: $type:ty = $default:literal,)+
    } $(sound if $sound:expr;)?)+) => {$({
        params! {
            struct Shaped {
                $($(#[doc = $help])+ $field: Runtime<$type> = Runtime::new($default),)+
                /// The result's shape.
                shape: MaybeShape = MaybeShape(None),
                /// The device, such as cpu(0), in an imperative call.
                ctx: Placement = Placement(None),
                /// The result's dtype; float32 unless inference finds another.
                dtype: OrInferred<FloatDType> = OrInferred(None),
            }

            struct Like {
                $($(#[doc = $help])+ $field: Runtime<$type> = Runtime::new($default),)+
            }
        }
        const OF: &Distribution = &distributions::$distribution;
        // The condition if there is one, and otherwise never.
        const IS_SOUND: fn(&[f64]) -> bool = [$($sound,)? |_: &[f64]| false][0];
        let names = concat!("_random_", $name, " random_", $name $(, " ", $alias)?);
        $registry.add(
            Op::<Shaped>::new(names, OF.help).random()
                .inputs(&[])
                .shapes(|p, s| rules::declared_shape(&p.shape, s))
                .dtypes(|p, t| set_float_dtype(p.dtype, t))
                .told_apart_by(|p| IS_SOUND(&[$(p.$field.peek()),+]))
                .body(|p, x| {
                    let is_sound = IS_SOUND(&[$(p.$field.peek()),+]);
                    from_scalars(OF, &[$(p.$field.val(x.dtype().widened())),+], is_sound, x)
                }),
        );
        $registry.add(
            Op::<Like>::new(concat!("_random_", $name, "_like"), OF.help).random()
                .listed_as(|arguments| arguments.rotate_left(1))
                .dtypes(rules::same_float)
                .told_apart_by(|p| IS_SOUND(&[$(p.$field.peek()),+]))
                .body(|p, x| {
                    let is_sound = IS_SOUND(&[$(p.$field.peek()),+]);
                    from_scalars(OF, &[$(p.$field.val(x.dtype().widened())),+], is_sound, x)
                }),
        );
        $registry.add(from_arrays(concat!("_sample_", $name, " sample_", $name), OF));
    })+};
}

pub fn register(registry: &mut Registry) {
    samplers! { registry:
        "uniform" or "uniform" => UNIFORM {
            /// The lower bound.
            low: f32 = 0.0,
            /// The upper bound.
            high: f32 = 1.0,
        } sound if |p: &[f64]| p[0] <= p[1];
        "normal" or "normal" => NORMAL {
            /// The mean.
            loc: f32 = 0.0,
            /// The standard deviation.
            scale: f32 = 1.0,
        } sound if |p: &[f64]| p[1] >= 0.0;
        "exponential" => EXPONENTIAL {
            /// The rate, which is 1 / mean.
            lam: f32 = 1.0,
        }
        "gamma" => GAMMA {
            /// The shape parameter.
            alpha: f32 = 1.0,
            /// The scale.
            beta: f32 = 1.0,
        }
        "poisson" => POISSON {
            /// The mean.
            lam: f32 = 1.0,
        }
        "negative_binomial" => NEGATIVE_BINOMIAL {
            /// The number of successes.
            k: i32 = 1,
            /// The probability of each.
            p: f32 = 1.0,
        }
        "generalized_negative_binomial" => GENERALIZED_NEGATIVE_BINOMIAL {
            /// The mean.
            mu: f32 = 1.0,
            /// The dispersion; 0 gives a Poisson distribution.
            alpha: f32 = 1.0,
        }
    }
}

fn set_float_dtype(given: OrInferred<FloatDType>, t: &mut DTypes) -> Result<()> {
    rules::require_float(Some(set_drawn_dtype(given.0.map(|dtype| dtype.0), DType::F32, t)?))
}

fn from_scalars(of: &Distribution, parameters: &[Val], is_sound: bool, x: &Args) -> Val {
    let drawn = of.sample(parameters, x.shape(), x.dtype());
    if is_sound { drawn } else { drawn.checked((of.valid)(parameters), err!("{}", of.requirement)) }
}

fn from_arrays(names: &'static str, of: &'static Distribution) -> Op<FromArrays> {
    Op::<FromArrays>::new(names, of.help)
        .random()
        .inputs(of.parameters)
        // A second input is listed last.
        .listed_as(|arguments| {
            let later_inputs = arguments.len() - 3;
            arguments[1..].rotate_left(later_inputs);
        })
        .shapes(|p, s| {
            let draws = shape_of_draws(&p.shape)?;
            if let Some(dims) = s.output_dims(0).filter(|dims| dims.len() > draws.len()) {
                s.set_input(0, Dims::from_slice(&dims[..dims.len() - draws.len()]))?;
            }
            let Some(mut dims) = s.unify([0, 1], [])?.dims().cloned() else { return Ok(()) };
            dims.extend(draws);
            s.set_output(0, dims)
        })
        .dtypes(|p, t| {
            t.unify([0, 1], [])?;
            set_float_dtype(p.dtype, t)
        })
        .body(|_, x| {
            let prepared = |input: &Val| leading(input.cast(x.dtype().widened()), x.shape().len());
            of.sample(&x.iter().map(prepared).collect::<Vec<_>>(), x.shape(), x.dtype())
        })
        .zero_gradient()
}
