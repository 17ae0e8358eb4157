//! Softmax and normalisation of float32 along the last axis, and their gradients. Each row is read
//! from memory once, and the further passes find it in the cache.

use base::math::Special;
use base::simd::vectorized;
use base::{DType, Type};
use engine::parallel;
use ir::Composite;
use smallvec::SmallVec;

use crate::{Body, Io, infallible};

/// How many partial results a pass keeps, so that it vectorises.
const LANES: usize = 16;
/// The row lengths that these kernels take. Shorter rows are faster in a fused map, which handles
/// many at once, and longer ones are worth splitting between threads.
const LENGTHS: std::ops::RangeInclusive<usize> = 2 * LANES..=1 << 16;
/// The cost of an element, in simple operations.
const WORK: usize = 4;

/// The gradient of a composite's first operand. A kernel takes the head gradient and the result;
/// or for `Normalize` the head gradient, `x`, gamma, the mean and the inverse standard deviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gradient {
    Softmax,
    LogSoftmax,
    Normalize,
}

pub fn suits(composite: &Composite, operands: &[&Type]) -> bool {
    let (x, last) = (operands[0], operands[0].shape.len().saturating_sub(1));
    let is_along_rows = match composite {
        Composite::Softmax { axis } | Composite::LogSoftmax { axis } => *axis == last,
        Composite::Normalize { axes, .. } => {
            axes[..] == [last] && operands[1..].iter().all(|it| is_a_row(it, x.shape[last]))
        }
        Composite::Standardize { .. } => false,
    };
    is_along_rows && takes(x)
}

/// Whether these kernels take the rows of such an array.
pub fn takes(x: &Type) -> bool {
    x.dtype == DType::F32 && x.shape.last().is_some_and(|len| LENGTHS.contains(len))
}

pub fn is_a_row(operand: &Type, len: usize) -> bool {
    operand.shape.last() == Some(&len) && operand.count() == len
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
                    let most =
                        halve(fold(x, x, f32::NEG_INFINITY, |most, x, _| larger(most, x)), larger);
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

pub fn gradient(kind: Gradient, shape: &[usize]) -> Body {
    let len = shape[shape.len() - 1];
    infallible(move |io| {
        let inputs: SmallVec<[_; 5]> = (0..io.inputs.len()).map(|at| io.input::<f32>(at)).collect();
        parallel::for_rows(io.output::<f32>(), len, WORK * len, |first, rows| {
            vectorized(
                #[inline(always)]
                || {
                    for (row, out) in (first..).zip(rows.chunks_exact_mut(len)) {
                        let [g, y] = [0, 1].map(|at| &inputs[at][row * len..][..len]);
                        match kind {
                            Gradient::Softmax => softmax_gradient(g, y, out),
                            Gradient::LogSoftmax => log_softmax_gradient(g, y, out),
                            Gradient::Normalize => {
                                normalize_gradient(
                                    g,
                                    y,
                                    inputs[2],
                                    inputs[3][row],
                                    inputs[4][row],
                                    out,
                                );
                            }
                        }
                    }
                },
            );
        });
    })
}

#[inline(always)]
fn softmax_gradient(g: &[f32], y: &[f32], out: &mut [f32]) {
    for (out, (g, y)) in out.iter_mut().zip(g.iter().zip(y)) {
        *out = g * y;
    }
    let total = sum(out, |product| product) as f32;
    for (out, (g, y)) in out.iter_mut().zip(g.iter().zip(y)) {
        *out = y * (g - total);
    }
}

#[inline(always)]
fn log_softmax_gradient(g: &[f32], y: &[f32], out: &mut [f32]) {
    let total = sum(g, |g| g) as f32;
    for (out, (g, y)) in out.iter_mut().zip(g.iter().zip(y)) {
        *out = g - y.exponential() * total;
    }
}

#[inline(always)]
fn normalize_gradient(
    g: &[f32], x: &[f32], gamma: &[f32], mean: f32, inverse_std: f32, out: &mut [f32],
) {
    let (len, normal) = (out.len() as f32, |x: f32| (x - mean) * inverse_std);
    for (out, (g, gamma)) in out.iter_mut().zip(g.iter().zip(gamma)) {
        *out = g * gamma;
    }
    let shift = sum(out, |scaled| scaled) as f32 / len;
    let slope = sum_pairs(out, x, |scaled, x| scaled * normal(x)) as f32 / len;
    for (out, &x) in out.iter_mut().zip(x) {
        *out = (*out - shift - normal(x) * slope) * inverse_std;
    }
}

/// Sums `term` over a row in float64, as every sum of floats on the CPU is.
#[inline(always)]
fn sum(row: &[f32], term: impl Fn(f32) -> f32) -> f64 {
    sum_pairs(row, row, |x, _| term(x))
}

#[inline(always)]
fn sum_pairs(row: &[f32], other: &[f32], term: impl Fn(f32, f32) -> f32) -> f64 {
    let totals = fold(row, other, 0.0, |total, x, y| total + f64::from(term(x, y)));
    halve(totals, |a, b| a + b)
}

/// Folds two rows of one length into `LANES` separate partial results.
#[inline(always)]
fn fold<T: Copy>(
    row: &[f32], other: &[f32], start: T, combine: impl Fn(T, f32, f32) -> T,
) -> [T; LANES] {
    let (mut lanes, (whole, rest)) = ([start; LANES], row.as_chunks::<LANES>());
    let (other_whole, other_rest) = other[..row.len()].as_chunks::<LANES>();
    for (chunk, other) in whole.iter().zip(other_whole) {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], chunk[lane], other[lane]);
        }
    }
    // If the compiler saw what follows, it would use narrower vectors in the loop above.
    let mut lanes = std::hint::black_box(lanes);
    for (lane, (&x, &y)) in lanes.iter_mut().zip(rest.iter().zip(other_rest)) {
        *lane = combine(*lane, x, y);
    }
    lanes
}

#[inline(always)]
fn halve<T: Copy>(mut lanes: [T; LANES], combine: impl Fn(T, T) -> T) -> T {
    for half in [8, 4, 2, 1] {
        (0..half).for_each(|lane| lanes[lane] = combine(lanes[lane], lanes[lane + half]));
    }
    lanes[0]
}
