//! Finding an array's distinct values, and counting them. The data decides the results' sizes.

use base::DType::I64;
use plan::evaluate;
use tensor::host;

use super::editing::edited;
use super::late;
use crate::prelude::*;

params! {
    struct Unique {
        /// Also returns where each value first occurs.
        return_index: bool = false,
        /// Also returns each element's position among the distinct values.
        return_inverse: bool = false,
        /// Also returns how often each value occurs.
        return_counts: bool = false,
        /// Compares whole slices along this axis, instead of single elements.
        axis: Option<i32> = None,
    }

    struct Bincount {
        /// The least number of bins.
        minlength: i32 = 0,
        /// Whether each element counts with a weight, instead of once.
        has_weights: bool = false,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Unique>::new("_npi_unique", "The distinct values, ascending.")
            .output_count(|p| p.wanted().into_iter().map(usize::from).sum())
            .shapes(|_, _| Ok(()))
            .dtypes(|_, t| {
                t.unify([0], [0])?;
                (1..t.outputs.len()).try_for_each(|output| t.set_output(output, I64))
            })
            .opaque(unique),
    );
    registry.add(
        Op::<Bincount>::new("_npi_bincount", "How often each of 0, 1, 2, ... occurs.")
            .inputs(&["data", "weights"])
            .input_count(|p| 1 + usize::from(p.has_weights))
            .shapes(|_, s| s.unify([0, 1], []).map(drop))
            .dtypes(bincount_dtypes)
            .opaque(bincount),
    );
}

impl Unique {
    fn wanted(&self) -> [bool; 4] {
        [true, self.return_index, self.return_inverse, self.return_counts]
    }
}

/// Each row's sorted order, and each element's position among its row's distinct values.
fn ranked(rows: Val) -> (Val, Val) {
    let len = rows.dim(1);
    let order = rows.arg_sort(len, false);
    let sorted = rows.take_from_rows(order);
    let rises =
        sorted.not_equal(sorted.take(1, Val::iota(len) - 1)).cast(I64) * Val::iota(len).sign();
    let ranks = order.full_like(0).expand(2).scatter(
        order.expand(2),
        rises.cumsum(1, false).expand(2),
        false,
    );
    (order, ranks.reshape(&rows.shape()))
}

/// As [`ranked`], for whole columns in dictionary order. Each round merges pairs of rows into one.
fn ranked_columns(matrix: Val) -> (Val, Val) {
    let len = matrix.dim(1);
    let (mut order, mut ranks) = ranked(matrix.pad_to(0, matrix.dim(0).max(1)));
    while ranks.dim(0) > 1 {
        let half = ranks.dim(0).div_ceil(2);
        let pairs = ranks.pad_to(0, 2 * half).reshape(&[half, 2, len]);
        let keys = pairs.narrow(1, 0, 1) * len + pairs.narrow(1, 1, 1);
        (order, ranks) = ranked(keys.reshape(&[half, len]));
    }
    (order.flatten(), ranks.flatten())
}

/// The sum of the weights that fall into each bin.
fn totals(bins: usize, positions: Val, weights: Val) -> Val {
    let weights = weights.broadcast_to(&positions.shape()).along(1, 3);
    Val::zeros(weights.dtype(), &[1, bins, 1])
        .scatter(positions.along(1, 3), weights, true)
        .flatten()
}

fn unique(p: &Unique, &Arguments { context, inputs, .. }: &Arguments) -> Result<Forwarded> {
    let (shape, axis) = edited(inputs[0].shape(), p.axis)?;
    let found = evaluate(context, inputs, |x| {
        let [before, len, after] = shape::around(&shape, axis);
        let slices = x[0].reshape(&[before, len, after]).transposed();
        let (order, ranks) = ranked_columns(slices.reshape(&[before * after, len]));
        vec![order, ranks, (ranks + 1).pad_to(0, len.max(1)).max(&[0])]
    })?;
    let [distinct] = found[2].read_integers()?;
    let outputs = evaluate(context, &[&inputs[0], &found[0], &found[1]].map(Clone::clone), |x| {
        let (data, order, ranks) = (x[0].reshape(&shape), x[1], x[2]);
        let counts = totals(distinct as usize, ranks, Val::constant(1, I64));
        let firsts = order.take(0, counts.cumsum(0, false) - counts);
        let all = [data.take(axis, firsts), firsts, ranks, counts];
        all.into_iter()
            .zip(p.wanted())
            .filter_map(|(value, wanted)| wanted.then_some(value))
            .collect()
    })?;
    Ok(Forwarded::constant(outputs))
}

/// Counts have the data's dtype, unless that is too narrow to count in.
fn count_dtype(data: DType) -> DType {
    if data.size() < 4 { I64 } else { data }
}

fn bincount_dtypes(p: &Bincount, t: &mut DTypes) -> Result<()> {
    match p.has_weights {
        true => t.unify([1], [0]).map(drop),
        false => t.set_output(0, t.input(0).map(count_dtype)),
    }
}

/// Counts a few values on the host, unless they are invalid or need many bins.
fn few_counts(values: &[f64], least_bins: usize) -> Option<Vec<u16>> {
    let end = |x: f64| (0.0..host::FEW as f64).contains(&x).then(|| x as usize + 1);
    let bins = values.iter().try_fold(least_bins, |bins, &x| Some(bins.max(end(x)?)))?;
    (bins <= host::FEW).then(|| {
        let mut counts = vec![0; bins];
        values.iter().for_each(|&x| counts[x as usize] += 1);
        counts
    })
}

fn bincount(p: &Bincount, &Arguments { context, inputs, .. }: &Arguments) -> Result<Forwarded> {
    let (data, least_bins) = (&inputs[0], non_negative("minlength", p.minlength)?);
    let dtype = count_dtype(data.dtype());
    if !p.has_weights
        && let Some(values) = host::few_numbers(data)?
        && let Some(counts) = few_counts(&values, least_bins)
    {
        return Ok(Forwarded::constant([host::from_counts(context, dtype, &counts)?]));
    }
    let range = evaluate(context, &inputs[..1], |x| {
        let ends = (x[0].flatten().floor().cast(I64).minimum(shape::MAX_ELEMENTS) + 1)
            .pad_to(0, data.count().max(1));
        vec![Val::concat(&[ends.min(&[0]), ends.max(&[0])], 0)]
    })?;
    let [first_end, last_end] = range[0].read_integers()?;
    ensure!(first_end > 0 || data.count() == 0, "data must not be negative");
    let bins = least_bins.max(last_end as usize);
    if let Some(weights) = inputs.get(1) {
        let arrays = [weights.clone(), data.clone()];
        return late::run(context, arrays, 1, move |weights, data| totals(bins, data, weights));
    }
    let outputs =
        evaluate(context, inputs, |x| vec![totals(bins, x[0], Val::constant(1, I64)).cast(dtype)])?;
    Ok(Forwarded::constant(outputs))
}
