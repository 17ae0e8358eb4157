//! The layers that normalise each example by itself.

use ir::{Composite, Pool};

use super::window;
use crate::prelude::*;

choices! {
    enum Extent { Channel = "channel", Instance = "instance", Spatial = "spatial" }
}

params! {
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

    struct GroupNorm {
        /// The number of groups of channels; gamma and beta have a value for each.
        num_groups: i32 = 1,
        /// Added to the variance.
        eps: f32 = 1e-5,
        /// Also returns the mean and the standard deviation.
        output_mean_var: bool = false,
    }

    struct InstanceNorm {
        /// Added to the variance.
        eps: f32 = 1e-3,
    }

    struct Lrn {
        /// Scales the mean of the squares.
        alpha: f32 = 1e-4,
        /// The divisor's exponent.
        beta: f32 = 0.75,
        /// Added to the scaled mean.
        knorm: f32 = 2.0,
        /// The number of channels in a window; it must be odd.
        nsize: u32,
    }
}

pub fn register(registry: &mut Registry) {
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
            let [y, mean, variance] = normalize([x[0], gamma, beta], axis, p.eps);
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
    registry.add(
        Op::<GroupNorm>::new("GroupNorm", "Normalises each group of channels of each example.")
            .inputs(&["data", "gamma", "beta"])
            .outputs(&["output", "mean", "std"])
            .visible_outputs(|p| if p.output_mean_var { 3 } else { 1 })
            .shapes(|p, s| group_shapes(Some(positive("num_groups", p.num_groups)?), s))
            .dtypes(rules::same_float)
            .body(|p, x| by_groups(x, p.eps, |variance| (variance + p.eps).sqrt())),
    );
    registry.add(
        Op::<InstanceNorm>::new("InstanceNorm", "Normalises each channel of each example.")
            .inputs(&["data", "gamma", "beta"])
            .outputs(&["output", "mean", "var"])
            .visible_outputs(|_| 1)
            .shapes(|_, s| group_shapes(s.unify([0], [0])?.dim(1), s))
            .dtypes(rules::same_float)
            .body(|p, x| by_groups(x, p.eps, |variance| variance)),
    );
    registry.add(
        Op::<Lrn>::new("LRN", "Divides each element by the energy of its neighbouring channels.")
            .outputs(&["output", "tmp_norm"])
            .visible_outputs(|_| 1)
            .dtypes(rules::same_float)
            .body(|p, x| {
                ensure!(p.nsize % 2 == 1, "nsize must be odd, not {}", p.nsize);
                let (data, size) = (x[0].widen(), i64::from(p.nsize));
                // Pooling runs along the middle axis, which here is that of the channels.
                let lines = shape::around(x.shape(), shape::axis(1, data.rank())?);
                let window = window::window(&[size], &[], &[size / 2], &[])?;
                let energy = data.reshape(&lines).square().pool(Pool::Sum, &window, &lines[1..2]);
                let norm = energy.reshape(x.shape()) * (p.alpha / size as f32) + p.knorm;
                // Roots cost far less than a power, so the default exponent is computed with them.
                let root = norm.rsqrt();
                let scale = match p.beta {
                    0.75 => root * root.sqrt(),
                    beta => norm.pow(-beta),
                };
                Ok(vec![(data * scale).cast(x.dtype()), norm.cast(x.dtype())])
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

fn group_shapes(groups: Dim, s: &mut Shapes) -> Result<()> {
    let Some(dims) = s.unify([0], [0])?.dims().cloned() else { return Ok(()) };
    ensure!(dims.len() >= 2, "data needs at least 2 dimensions, not {}", dims.len());
    if let (Some(channels), Some(groups)) = (dims[1], groups) {
        ensure!(
            channels.is_multiple_of(groups),
            "{channels} channels do not divide into {groups} groups"
        );
    }
    (1..3).try_for_each(|index| {
        s.set_input(index, [groups]).and(s.set_output(index, [dims[0], groups]))
    })
}

/// Normalises as many groups of channels as gamma has values. It also returns each group's mean,
/// and `spread` applied to its variance.
fn by_groups(x: &Args, eps: f32, spread: impl Fn(Val) -> Val) -> Vec<Val> {
    let (batch, groups) = (x[0].dim(0), x[1].count());
    let data = x[0].reshape(&[batch, groups, x[0].count() / (batch * groups).max(1)]);
    let [gamma, beta] = [x[1], x[2]].map(|vector| vector.widen().along(1, 3));
    let [y, mean, variance] = normalize([data, gamma, beta], 2, eps);
    let statistics =
        [mean, spread(variance)].map(|value| value.cast(x.dtype()).reshape(&[batch, groups]));
    vec![y.reshape(x.shape()), statistics[0], statistics[1]]
}

/// Normalises data along an axis, then scales and shifts it. Returns that, the mean and the
/// variance.
fn normalize(operands: [Val; 3], axis: usize, eps: f32) -> [Val; 3] {
    let results = Composite::Normalize { axes: smallvec![axis], eps: eps.into() }.apply(&operands);
    [results[0], results[1], results[2]]
}
