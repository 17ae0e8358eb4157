//! Functions of each element whose form is set by parameters.

use super::pointwise::WithScalar;
use crate::framework::idioms::in_floats;
use crate::prelude::*;
use crate::sparse::pointwise::where_any_is_stored;

params! {
    struct HardSigmoid {
        /// The slope.
        alpha: f32 = 0.2,
        /// The value at zero.
        beta: f32 = 0.5,
    }

    struct Quadratic {
        /// The factor of x * x.
        a: Runtime<f32> = Runtime::new(0.0),
        /// The factor of x.
        b: Runtime<f32> = Runtime::new(0.0),
        /// The constant term.
        c: Runtime<f32> = Runtime::new(0.0),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<HardSigmoid>::new("hard_sigmoid", "A straight line, limited to [0, 1].").body(
            |p, x| {
                in_floats(x[0], |x| {
                    let line = x * p.alpha + p.beta;
                    // Unlike the gradient of `clip`, this one is zero on the bounds.
                    (line.greater(0) * line.less(1)).select(line, line.clip(0, 1).stop_gradient())
                })
            },
        ),
    );
    registry.add(
        Op::<WithScalar>::new(
            "smooth_l1 _npx_smooth_l1",
            "A parabola within 1 / scalar^2 of zero, continued by lines of slope 1.",
        )
        .listed_as(|arguments| {
            arguments.truncate(2);
            arguments[1].type_info = "float".into();
            arguments[1].help = "The square root of the parabola's curvature.".into();
        })
        .body(|p, x| {
            in_floats(x[0], |x| {
                let curvature = p.scalar.val(x.dtype()).square();
                let outside = x.abs().greater(1.0 / curvature);
                let inner = outside.select(x.full_like(0), x);
                outside.select(x.abs() - 0.5 / curvature, inner.square() * (curvature / 2))
            })
        }),
    );
    registry.add(
        Op::<Quadratic>::new("_contrib_quadratic", "a * x * x + b * x + c.")
            .body(|p, x| in_floats(x[0], |x| (x * p.a + p.b) * x + p.c))
            .sparse(|p, s| where_any_is_stored(s).filter(|_| p.c.peek() == 0.0)),
    );
    registry.add(
        Op::<NoParams>::new(
            "_contrib_div_sqrt_dim",
            "Divides by the square root of the last axis's size.",
        )
        .body(|_, x| {
            let last = shape::axis(-1, x[0].rank())?;
            Ok(in_floats(x[0], |x| x / (x.dim(last) as f64).sqrt()))
        }),
    );
    registry.add(
        Op::<WithScalar>::new(
            "_contrib_gradientmultiplier",
            "A copy whose gradient is multiplied by the scalar.",
        )
        .body(|_, x| x[0])
        .sparse(|_, s| where_any_is_stored(s))
        .gradient(|p, _, _, g| vec![in_floats(g, |g| g * p.scalar)]),
    );
}
