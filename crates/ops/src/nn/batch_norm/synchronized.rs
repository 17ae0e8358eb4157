//! SyncBatchNorm's training passes on several devices. Each pass sums over its own part of the batch,
//! gathers the sums of all parts, and finishes with their total.

use base::ResultExt;
use engine::pending::{Gathered, all_gather};
use plan::evaluate;
use tensor::Tensor;

use super::{SyncBatchNorm, mean_and_variance, moved_towards};
use crate::prelude::*;

pub fn forward(p: &SyncBatchNorm, arguments: &Arguments) -> Result<Forwarded> {
    let (context, inputs, devices) = (arguments.context, arguments.inputs, p.ndev as usize);
    let group = format!("_contrib_SyncBatchNorm '{}'", p.key);
    let own = evaluate(context, &inputs[..1], |x| vec![moments(x[0])])?;
    let Gathered { all, round } = all_gather(&group, &group, devices, &own[0]).about(|| &p.key)?;

    let results = evaluate(context, &[inputs, &[all]].concat(), |x| {
        let [mean, variance, count] = combined(x[5]).map(|total| total.cast(x[1].dtype()));
        let inverse_std = (variance + p.eps).rsqrt();
        let gamma = if p.fix_gamma { x[1].full_like(1) } else { x[1] };
        let y =
            normal(x[0], mean, inverse_std) * per_channel(gamma, x[0]) + per_channel(x[2], x[0]);
        let moved =
            [(x[3], mean), (x[4], variance)].map(|(old, new)| moved_towards(old, new, p.momentum));
        [&[y.cast(x[0].dtype()), mean, variance, inverse_std, count][..], &moved].concat()
    })?;
    if !arguments.mode.holds_statistics {
        inputs[3..].iter().zip(&results[5..]).try_for_each(|(to, from)| to.copy_from(from))?;
    }

    let saved = [&inputs[0], &inputs[1], &results[1], &results[3], &results[4]].map(Tensor::clone);
    let backward = Backward { saved, group, round, devices, fix_gamma: p.fix_gamma };
    Ok(Forwarded {
        outputs: results[..3].iter().cloned().collect(),
        pullback: Some(Box::new(move |heads| {
            heads[0].as_ref().map_or(Ok(Vec::new()), |head| backward.run(head))
        })),
    })
}

struct Backward {
    /// The data, gamma, the mean, the inverse standard deviation and the count.
    saved: [Tensor; 5],
    group: String,
    round: u64,
    devices: usize,
    fix_gamma: bool,
}

impl Backward {
    /// The gradients of gamma and beta are this device's share, which the trainer sums.
    fn run(&self, head: &Tensor) -> Result<Vec<Option<Tensor>>> {
        let (context, inputs) =
            (head.context(), [&self.saved[..], std::slice::from_ref(head)].concat());
        let sums = evaluate(context, &inputs, |x| {
            let sum = |terms: Val| terms.sum(&batch_axes(x[0])).flatten();
            let (d_beta, d_gamma) =
                (sum(x[5].widen()), sum(x[5].widen() * normal(x[0], x[2], x[3])));
            vec![
                stacked(&[d_beta, d_gamma]),
                if self.fix_gamma { d_gamma.full_like(0) } else { d_gamma },
                d_beta,
            ]
        })?;
        let key = format!("the gradient of round {}", self.round);
        let all =
            all_gather(&key, &format!("the gradient of {}", self.group), self.devices, &sums[0])?
                .all;

        let d_x = evaluate(context, &[&inputs[..], &[all]].concat(), |x| {
            let mean_of =
                |row| per_channel(total(row_of(x[6], row)).cast(x[4].dtype()) / x[4], x[0]);
            let scale = per_channel(if self.fix_gamma { x[3] } else { x[1] * x[3] }, x[0]);
            let centred = x[5].widen() - mean_of(0) - normal(x[0], x[2], x[3]) * mean_of(1);
            vec![(centred * scale).cast(x[0].dtype())]
        })?;
        Ok([&d_x[0], &sums[1], &sums[2]].map(|gradient| Some(gradient.clone())).into())
    }
}

fn batch_axes(x: Val) -> Axes {
    (0..x.rank()).filter(|&axis| axis != 1).collect()
}

fn per_channel(values: Val, x: Val) -> Val {
    values.along(1, x.rank())
}

fn normal(x: Val, mean: Val, inverse_std: Val) -> Val {
    (x.widen() - per_channel(mean, x)) * per_channel(inverse_std, x)
}

/// Values for each channel, as the rows of a float64 matrix.
fn stacked(rows: &[Val]) -> Val {
    let rows: Vec<_> =
        rows.iter().map(|row| row.cast(DType::F64).reshape(&[1, row.count()])).collect();
    Val::concat(&rows, 0)
}

/// One row of each device's matrix.
fn row_of(all: Val, row: usize) -> Val {
    all.narrow(1, row, 1)
}

fn total(rows: Val) -> Val {
    rows.sum(&[0]).flatten()
}

/// The mean, the variance and the count of each channel in one device's part.
fn moments(x: Val) -> Val {
    if x.count() == 0 {
        return Val::zeros(DType::F64, &[3, x.dim(1)]);
    }
    let (mean, variance) = mean_and_variance(x, &batch_axes(x));
    stacked(&[mean, variance, Val::full((x.count() / x.dim(1)) as i64, DType::F64, &[x.dim(1)])])
}

/// The moments of the whole batch, from those of its parts, which may differ in size.
fn combined(all: Val) -> [Val; 3] {
    let [means, variances, counts] = [0, 1, 2].map(|row| row_of(all, row));
    let average = |values: Val| total(values * counts) / total(counts);
    let mean = average(means);
    [mean, average(variances + (means - mean.along(2, 3)).square()), total(counts)]
}
