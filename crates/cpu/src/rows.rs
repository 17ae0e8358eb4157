//! Softmax and normalisation of float32 along the last axis. Each row is read from memory once, and
//! the further passes find it in the cache.

use base::math::Special;
use base::simd::vectorized;
use base::{DType, Type};
use engine::parallel;
use ir::Composite;

use crate::{Body, Io, infallible};

/// How many partial results a pass keeps, so that it vectorises.
const LANES: usize = 16;
/// The row lengths that these kernels take. Shorter rows are faster in a fused map, which handles
/// many at once, and longer ones are worth splitting between threads.
const LENGTHS: std::ops::RangeInclusive<usize> = 2 * LANES..=1 << 16;
/// The cost of an element, in simple operations.
const WORK: usize = 4;

pub fn suits(composite: &Composite, operands: &[&Type]) -> bool {
    let (x, last) = (operands[0], operands[0].shape.len().saturating_sub(1));
    let is_along_rows = match composite {
        Composite::Softmax { axis } | Composite::LogSoftmax { axis } => *axis == last,
        Composite::Normalize { axes, .. } => {
            let is_a_row =
                |it: &&Type| it.shape.last() == x.shape.last() && it.count() == x.shape[last];
            axes[..] == [last] && operands[1..].iter().all(is_a_row)
        }
        Composite::Standardize { .. } => false,
    };
    is_along_rows && x.dtype == DType::F32 && LENGTHS.contains(&x.shape[last])
}

pub fn kernel(composite: &Composite, shape: &[usize]) -> Body {
    let len = shape[shape.len() - 1];
    match *composite {
        Composite::Normalize { eps, .. } => {
            infallible(move |io| normalize(io, len, eps.to_f64() as f32))
        }
        Composite::LogSoftmax { .. } => infallible(move |io| softmax::<true>(io, len)),
        _ => infallible(move |io| softmax::<false>(io, len)),
    }
}

fn softmax<const LOGARITHM: bool>(io: Io, len: usize) {
    let input = io.input::<f32>(0);
    parallel::for_rows(io.output::<f32>(), len, WORK * len, |first, rows| {
        vectorized(
            #[inline(always)]
            || {
                for (x, y) in input[first * len..].chunks(len).zip(rows.chunks_mut(len)) {
                    // The maximum may ignore a NaN, since the NaN reaches the result through the
                    // sum.
                    let larger = |most: f32, x: f32| if x > most { x } else { most };
                    let most = fold(x, f32::NEG_INFINITY, larger)
                        .into_iter()
                        .fold(f32::NEG_INFINITY, larger);
                    for (y, x) in y.iter_mut().zip(x) {
                        *y = (x - most).exponential();
                    }
                    let total = sum(y, |weight| weight) as f32;
                    if LOGARITHM {
                        let logarithm = total.logarithm();
                        y.iter_mut().zip(x).for_each(|(y, x)| *y = x - most - logarithm);
                    } else {
                        y.iter_mut().for_each(|y| *y /= total);
                    }
                }
            },
        );
    });
}

fn normalize(mut io: Io, len: usize, eps: f32) {
    let [input, gamma, beta] = [0, 1, 2].map(|operand| io.input::<f32>(operand));
    let threads = parallel::threads_for(WORK * input.len());
    let rows = (input.len() / len).div_ceil(if threads == 1 { 1 } else { 4 * threads });
    let statistics = std::mem::take(&mut io.further_outputs).into_iter();
    let mut statistics: Vec<_> =
        statistics.map(|all| bytemuck::cast_slice_mut::<_, f32>(all).chunks_mut(rows)).collect();
    let pieces = input.chunks(rows * len).zip(io.output::<f32>().chunks_mut(rows * len));
    let pieces =
        pieces.map(|piece| (piece, [0, 1, 2].map(|at| statistics[at].next().unwrap_or_default())));
    parallel::in_shares(threads, pieces, |((x, y), [means, variances, inverse_stds])| {
        vectorized(
            #[inline(always)]
            || {
                for (row, (x, y)) in x.chunks(len).zip(y.chunks_mut(len)).enumerate() {
                    let mean = sum(x, |x| x) as f32 / len as f32;
                    let variance = sum(x, |x| (x - mean) * (x - mean)) as f32 / len as f32;
                    let inverse_std = 1.0 / (variance + eps).sqrt();
                    for (y, (x, (gamma, beta))) in
                        y.iter_mut().zip(x.iter().zip(gamma.iter().zip(beta)))
                    {
                        *y = (x - mean) * inverse_std * gamma + beta;
                    }
                    (means[row], variances[row], inverse_stds[row]) = (mean, variance, inverse_std);
                }
            },
        );
    });
}

/// Sums `term` over a row in float64, as every sum of floats on the CPU is.
#[inline(always)]
fn sum(row: &[f32], term: impl Fn(f32) -> f32) -> f64 {
    let mut totals = fold(row, 0.0, |total, x| total + f64::from(term(x)));
    for half in [8, 4, 2, 1] {
        (0..half).for_each(|lane| totals[lane] += totals[lane + half]);
    }
    totals[0]
}

/// Folds a row into `LANES` separate partial results.
#[inline(always)]
fn fold<T: Copy>(row: &[f32], start: T, combine: impl Fn(T, f32) -> T) -> [T; LANES] {
    let (mut lanes, (whole, rest)) = ([start; LANES], row.as_chunks::<LANES>());
    for chunk in whole {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], chunk[lane]);
        }
    }
    for (lane, &x) in lanes.iter_mut().zip(rest) {
        *lane = combine(*lane, x);
    }
    lanes
}
