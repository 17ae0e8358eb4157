//! Batch normalisation and its variants.

mod synchronized;

use ir::Composite;

use crate::prelude::*;

params! {
    struct BatchNorm {
        /// Added to the variance.
        eps: f64 = 1e-3_f32.into(),
        /// The share of the running statistics that each training step keeps.
        momentum: f32 = 0.9,
        /// Uses a scale of 1, whatever gamma is.
        fix_gamma: bool = true,
        /// Uses the running statistics in training too.
        use_global_stats: bool = false,
        /// Also returns the mean and the inverse standard deviation.
        output_mean_var: bool = false,
        /// The axis of the channels.
        axis: i32 = 1,
        /// Has no effect.
        cudnn_off: bool = false,
        /// Has no effect on float data.
        min_calib_range: Option<f32> = None,
        /// Has no effect on float data.
        max_calib_range: Option<f32> = None,
    }

    struct BatchNormV1 {
        /// Added to the variance.
        eps: f32 = 1e-3,
        /// The share of the running statistics that each training step keeps.
        momentum: f32 = 0.9,
        /// Uses a scale of 1, whatever gamma is.
        fix_gamma: bool = true,
        /// Uses the running statistics in training too.
        use_global_stats: bool = false,
        /// Also returns the mean and the variance.
        output_mean_var: bool = false,
    }

    struct SyncBatchNorm {
        /// Added to the variance.
        eps: f32 = 1e-3,
        /// The share of the running statistics that each training step keeps.
        momentum: f32 = 0.9,
        /// Uses a scale of 1, whatever gamma is.
        fix_gamma: bool = true,
        /// Uses the running statistics in training too.
        use_global_stats: bool = false,
        /// Also returns the mean and the variance.
        output_mean_var: bool = false,
        /// The number of devices that share the batch.
        ndev: i32 = 1,
        /// Names the layer across devices.
        key: String,
    }
}

const MOST_DEVICES: i32 = 1 << 10;

/// The settings that the variants have in common.
struct Settings {
    eps: f64,
    momentum: f32,
    fix_gamma: bool,
    use_global_stats: bool,
    axis: i32,
    /// Whether the third output is the variance, not the inverse standard deviation.
    gives_variance: bool,
}

macro_rules! settings {
    ($p:ident, $($rest:tt)+) => {
        Settings {
            eps: f64::from($p.eps),
            momentum: $p.momentum,
            fix_gamma: $p.fix_gamma,
            use_global_stats: $p.use_global_stats,
            $($rest)+
        }
    };
}

pub fn register(registry: &mut Registry) {
    let identity: fn(Val) -> Val = |x| x;
    for (names, help, activation) in [
        (
            "BatchNorm _npx_batch_norm",
            "Normalises each channel by its statistics over the batch.",
            identity,
        ),
        ("_contrib_BatchNormWithReLU", "BatchNorm, then ReLU.", Val::relu),
    ] {
        registry.add(
            declare(names, help, |p: &BatchNorm| p.axis)
                .visible_outputs(|p| if p.output_mean_var { 3 } else { 1 })
                .body(move |p, x| {
                    let mut values =
                        batch_norm(settings!(p, axis: p.axis, gives_variance: false), x)?;
                    values[0] = activation(values[0]);
                    Ok(values)
                })
                .sparse(|p, s| {
                    let refused = p.fix_gamma && s.inputs.iter().any(|&input| input != Dense);
                    refused.then(|| {
                        Method::refusal("fix_gamma=True cannot be used with sparse arrays")
                    })
                }),
        );
    }
    registry.add(
        declare("BatchNorm_v1", "BatchNorm with the channels on axis 1.", |_: &BatchNormV1| 1)
            .listed_as(|arguments| drop(arguments.drain(3..5)))
            .visible_outputs(|p| if p.output_mean_var { 3 } else { 1 })
            .body(|p, x| batch_norm(settings!(p, axis: 1, gives_variance: true), x)),
    );
    registry.add(
        declare(
            "_contrib_SyncBatchNorm",
            "BatchNorm over a batch that devices share.",
            |_: &SyncBatchNorm| 1,
        )
        .visible_outputs(|p| if p.output_mean_var { 3 } else { 1 })
        .check(|p| {
            ensure!(
                (1..=MOST_DEVICES).contains(&p.ndev),
                "ndev must be from 1 to {MOST_DEVICES}, not {}",
                p.ndev
            );
            Ok(())
        })
        .body(|p, x| batch_norm(settings!(p, axis: 1, gives_variance: true), x))
        .sparse(|p, s| {
            let is_shared = s.training && p.ndev > 1 && !p.use_global_stats;
            is_shared.then(|| Method::opaque(|arguments| synchronized::forward(p, arguments)))
        }),
    );
}

fn declare<P: Params>(names: &'static str, help: &'static str, axis: fn(&P) -> i32) -> Op<P> {
    Op::new(names, help)
        .inputs(&["data", "gamma", "beta", "moving_mean", "moving_var"])
        .mutates(|_| vec![3, 4])
        .initializers(&[("moving_mean", r#"["zero", {}]"#), ("moving_var", r#"["one", {}]"#)])
        .outputs(&["output", "mean", "var"])
        .shapes(move |p, s| {
            let Some(dims) = s.unify([0], [0])?.dims().cloned() else { return Ok(()) };
            s.set_input(1, [dims[shape::axis(axis(p), dims.len())?]])?;
            s.unify(1..5, 1..3).map(drop)
        })
        .dtypes(|_, t| {
            // Half data has float32 parameters and statistics.
            let data = t.unify([0], [0])?;
            rules::require_float(data)?;
            t.set_input(1, data.map(DType::widened))?;
            t.unify(1..5, 1..3).map(drop)
        })
}

fn batch_norm(p: Settings, args: &Args) -> Result<Vec<Val>> {
    let (x, rank) = (args[0], args[0].rank());
    let axis = shape::axis(p.axis, rank)?;
    let [gamma, beta, moving_mean, moving_var] =
        [1, 2, 3, 4].map(|input| args[input].along(axis, rank));
    let gamma = if p.fix_gamma { gamma.full_like(1) } else { gamma };

    if !args.mode.training || p.use_global_stats || x.count() == 0 {
        let (mean, inverse_std) =
            (moving_mean.stop_gradient(), (moving_var + p.eps).rsqrt().stop_gradient());
        let y = ((x.widen() - mean) * (inverse_std * gamma) + beta).cast(x.dtype());
        let spread = if p.gives_variance { moving_var.stop_gradient() } else { inverse_std };
        return Ok(vec![y, mean.flatten(), spread.flatten(), args[3], args[4]]);
    }
    let axes: Axes = (0..rank).filter(|&other| other != axis).collect();
    let (mean, variance) = mean_and_variance(x, &axes);
    let inverse_std = (variance + p.eps).rsqrt();
    // Tracing the updates before the first use of the statistics puts them in the same kernel.
    let [new_mean, new_var] = [(moving_mean, mean), (moving_var, variance)]
        .map(|(old, new)| moved_towards(old, new, p.momentum));
    let y = Composite::Standardize { axes, rectified: false }.apply(&[
        x,
        gamma,
        beta,
        mean,
        inverse_std,
    ])[0];
    let spread = if p.gives_variance { variance } else { inverse_std };
    let [mean, spread] = [mean, spread].map(|statistic| statistic.flatten().stop_gradient());
    Ok(match args.mode.holds_statistics {
        true => vec![y, mean, spread, args[3], args[4]],
        false => vec![y, mean, spread, new_mean.flatten(), new_var.flatten()],
    })
}

fn mean_and_variance(x: Val, axes: &[usize]) -> (Val, Val) {
    let both = Composite::Moments { axes: axes.into() }.apply(&[x]);
    (both[0], both[1])
}

/// A running statistic after one step.
fn moved_towards(old: Val, new: Val, momentum: f32) -> Val {
    old * momentum + new * (1.0 - f64::from(momentum))
}
