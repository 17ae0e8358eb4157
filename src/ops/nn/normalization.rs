//! The normalisation layers.

use crate::ops::framework::rules::DTypes;
use crate::ops::prelude::*;

choices! {
    enum Extent { Channel = "channel", Instance = "instance", Spatial = "spatial" }
}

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

    struct LayerNorm {
        /// The axis to normalise along.
        axis: i32 = -1,
        /// Added to the variance.
        eps: f32 = 1e-5,
        /// Also returns the mean and the standard deviation.
        output_mean_var: bool = false,
    }

    struct L2Normalization {
        /// Added to the sum of squares.
        eps: f32 = 1e-10,
        /// What has length 1: the channels of a position, an example, or the space of a channel.
        mode: Extent = Extent::Instance,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<BatchNorm>::new(
            "BatchNorm _npx_batch_norm",
            "Normalises each channel by its statistics over the batch.",
        )
        .inputs(&["data", "gamma", "beta", "moving_mean", "moving_var"])
        .mutates(|_| vec![3, 4])
        .initializers(&[("moving_mean", r#"["zero", {}]"#), ("moving_var", r#"["one", {}]"#)])
        .outputs(&["output", "mean", "var"])
        .visible_outputs(|p| if p.output_mean_var { 3 } else { 1 })
        .shapes(|p, s| {
            let Some(dims) = s.unify([0], [0])?.dims().cloned() else { return Ok(()) };
            s.set_input(1, [dims[shape::axis(p.axis, dims.len())?]])?;
            s.unify(1..5, 1..3).map(drop)
        })
        .dtypes(batch_norm_dtypes)
        .body(batch_norm),
    );
    registry.add(
        Op::<LayerNorm>::new(
            "LayerNorm _npx_layer_norm",
            "Normalises each line along an axis by its own statistics.",
        )
        .inputs(&["data", "gamma", "beta"])
        .outputs(&["output", "mean", "std"])
        .visible_outputs(|p| if p.output_mean_var { 3 } else { 1 })
        .shapes(|p, s| {
            let Some(mut dims) = s.unify([0], [0])?.dims().cloned() else { return Ok(()) };
            let axis = shape::axis(p.axis, dims.len())?;
            let size = dims[axis].replace(1);
            s.set_input(1, [size])?;
            s.set_output(1, dims)?;
            s.unify([1, 2], []).and(s.unify([], [1, 2])).map(drop)
        })
        .dtypes(rules::same_float)
        .body(|p, x| {
            let axis = shape::axis(p.axis, x[0].rank())?;
            let [gamma, beta] = [x[1], x[2]].map(|vector| vector.widen().along(axis, x[0].rank()));
            let (mean, variance) = moments(x[0], &[axis]);
            let y = standardize(x[0], &[axis], [mean, (variance + p.eps).rsqrt(), gamma, beta]);
            Ok(vec![y, mean.cast(x.dtype()), (variance + p.eps).sqrt().cast(x.dtype())])
        }),
    );
    registry.add(
        Op::<L2Normalization>::new("L2Normalization", "Scales parts of the array to length 1.")
            .outputs(&["output", "norm"])
            .visible_outputs(|_| 1)
            .shapes(|p, s| {
                let Some(dims) = s.unify([0], [0])?.dims().cloned() else { return Ok(()) };
                let axes = p.axes(dims.len())?;
                s.set_output(
                    1,
                    (0..dims.len())
                        .filter(|axis| !axes.contains(axis))
                        .map(|axis| dims[axis])
                        .collect::<Dims>(),
                )
            })
            .dtypes(rules::same_float)
            .body(|p, x| {
                let length = (x[0].widen().square().sum(&p.axes(x[0].rank())?) + p.eps).sqrt();
                Ok(vec![
                    (x[0].widen() / length).cast(x.dtype()),
                    length.cast(x.dtype()).reshape(&x.outputs[1].shape),
                ])
            }),
    );
}

impl L2Normalization {
    fn axes(&self, rank: usize) -> Result<Axes> {
        let (axes, least_rank) = match self.mode {
            Extent::Instance => (1..rank, 1),
            Extent::Channel => (1..2, 2),
            Extent::Spatial => (2..rank, 3),
        };
        ensure!(rank >= least_rank, "this mode needs at least {least_rank} dimensions, not {rank}");
        Ok(axes.collect())
    }
}

/// Half data has float32 parameters and statistics.
fn batch_norm_dtypes(_: &BatchNorm, t: &mut DTypes) -> Result<()> {
    let data = t.unify([0], [0])?;
    rules::require_float(data)?;
    t.set_input(1, data.map(DType::widened))?;
    t.unify(1..5, 1..3).map(drop)
}

fn batch_norm(p: &BatchNorm, args: &Args) -> Result<Vec<Val>> {
    let (x, rank) = (args[0], args[0].rank());
    let axis = shape::axis(p.axis, rank)?;
    let [gamma, beta, moving_mean, moving_var] =
        [1, 2, 3, 4].map(|input| args[input].along(axis, rank));
    let gamma = if p.fix_gamma { gamma.full_like(1) } else { gamma };

    if !args.mode.training || p.use_global_stats || x.count() == 0 {
        let (mean, inverse_std) =
            (moving_mean.stop_gradient(), (moving_var + p.eps).rsqrt().stop_gradient());
        let y = ((x.widen() - mean) * (inverse_std * gamma) + beta).cast(x.dtype());
        return Ok(vec![y, mean.flatten(), inverse_std.flatten(), args[3], args[4]]);
    }
    let axes: Axes = (0..rank).filter(|&other| other != axis).collect();
    let (mean, variance) = moments(x, &axes);
    let inverse_std = (variance + p.eps).rsqrt();
    let y = standardize(x, &axes, [mean, inverse_std, gamma, beta]);
    let blend = |old: Val, new: Val| old * p.momentum + new * (1.0 - f64::from(p.momentum));
    let [mean, inverse_std, new_mean, new_var] =
        [mean, inverse_std, blend(moving_mean, mean), blend(moving_var, variance)]
            .map(Val::flatten);
    Ok(vec![y, mean.stop_gradient(), inverse_std.stop_gradient(), new_mean, new_var])
}

/// The mean and the variance, in two passes so that a large mean does not cancel the variance.
fn moments(x: Val, axes: &[usize]) -> (Val, Val) {
    let mean = x.widen().mean(axes);
    (mean, (x.widen() - mean).square().mean(axes))
}

/// Normalises `x` by its own `mean` and `inverse_std` over `axes`, then scales and shifts it.
///
/// The gradient is the usual closed form, which keeps nothing large but `x`, and takes two passes.
fn standardize(x: Val, axes: &[usize], [mean, inverse_std, gamma, beta]: [Val; 4]) -> Val {
    let axes = Axes::from_slice(axes);
    let y = (x.widen() - mean) * inverse_std * gamma + beta;
    y.cast(x.dtype()).with_gradient(&[x, gamma, beta, mean, inverse_std], move |saved, _, head| {
        let &[x, gamma, _, mean, inverse_std] = saved else { return Vec::new() };
        // Each use records it anew: computing it again costs less than storing it.
        let normal = || (x.widen() - mean) * inverse_std;
        let g = head.widen();
        let (d_beta, d_gamma) = (g.sum_to(&gamma.shape()), (g * normal()).sum_to(&gamma.shape()));
        let (shift, slope) = if gamma.shape() == mean.shape() {
            // Gamma is constant over the axes, so the two sums above serve again.
            let scale = gamma / (x.count() / mean.count().max(1));
            (d_beta * scale, d_gamma * scale)
        } else {
            let scaled = g * gamma;
            (scaled.mean(&axes), (scaled * normal()).mean(&axes))
        };
        let d_x = (head.widen() * gamma - shift - normal() * slope) * inverse_std;
        vec![Some(d_x.cast(x.dtype())), Some(d_gamma), Some(d_beta)]
    })
}
