//! Softmax and normalisation of float32 along the last axis, and their gradients. Each row is read
//! from memory once, and the further passes find it in the cache.

use backend::Operand;
use base::math::Special;
use base::simd::{Fma, vectorized, vectorized_with};
use base::{DType, Type};
use engine::parallel;
use ir::Composite;
use smallvec::SmallVec;

use crate::{Body, Io, infallible, lanes};

/// The row lengths that these kernels take. Shorter rows are faster in a fused map, which handles
/// many at once, and longer ones are worth splitting between threads.
const LENGTHS: std::ops::RangeInclusive<usize> = 32..=1 << 16;
/// So few short rows take less time here than several maps take to start.
const FEW_ROWS: usize = 8;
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
            axes[..] == [last]
                && operands[1].shape == operands[2].shape
                && operands[1..].iter().all(|it| is_affine(&it.shape, &x.shape))
        }
        _ => false,
    };
    let is_long_softmax =
        matches!(composite, Composite::Softmax { .. }) && x.dtype == DType::F32 && is_long(x);
    is_along_rows && (takes(x) || is_long_softmax)
}

fn is_long(x: &Type) -> bool {
    x.shape.last().is_some_and(|len| len > LENGTHS.end())
}

/// Whether these kernels take the rows of such an array.
pub fn takes(x: &Type) -> bool {
    let suits = |len: &usize| {
        LENGTHS.contains(len) || (2..*LENGTHS.start()).contains(len) && x.count() <= FEW_ROWS * len
    };
    x.dtype == DType::F32 && x.shape.last().is_some_and(suits)
}

/// Whether a scale or a shift of this shape has a value for each column of `x`, or else one for each
/// row that repeats after some rows.
pub fn is_affine(shape: &[usize], x: &[usize]) -> bool {
    match shape[shape.iter().take_while(|&&size| size == 1).count()..] {
        [] => true,
        [ref rows @ .., 1] => x[..x.len() - 1].ends_with(rows),
        ref columns => columns.len() == 1,
    }
}

/// A scale or a shift, as [`is_affine`] allows it.
#[derive(Clone, Copy)]
struct Affine<'a> {
    values: &'a [f32],
    by_rows: bool,
}

impl Affine<'_> {
    fn by_rows(operand: &Operand) -> bool {
        operand.ty.shape.last().is_none_or(|&size| size == 1)
    }

    /// Sets each element of a row of the result from `x` and its scale and shift.
    #[inline(always)]
    fn map(
        self, shift: Self, row: usize, x: &[f32], out: &mut [f32],
        function: impl Fn(f32, f32, f32) -> f32,
    ) {
        let pairs = out.iter_mut().zip(x);
        if self.by_rows {
            let [scale, shift] =
                [self.values[row % self.values.len()], shift.values[row % shift.values.len()]];
            for (out, &x) in pairs {
                *out = function(x, scale, shift);
            }
        } else {
            for ((out, &x), (&scale, &shift)) in pairs.zip(self.values.iter().zip(shift.values)) {
                *out = function(x, scale, shift);
            }
        }
    }
}

fn length(operands: &[Operand]) -> usize {
    operands[0].ty.shape[operands[0].ty.shape.len() - 1]
}

pub fn kernel(composite: &Composite, operands: &[Operand]) -> Body {
    let len = length(operands);
    match *composite {
        Composite::Normalize { eps, .. } => {
            let by_rows = Affine::by_rows(&operands[1]);
            infallible(move |io| normalize(io, len, by_rows, eps.to_f64() as f32))
        }
        Composite::LogSoftmax { .. } => infallible(move |io| softmax::<true>(io, len)),
        _ if is_long(&operands[0].ty) => infallible(move |io| long_softmax(io, len)),
        _ => infallible(move |io| softmax::<false>(io, len)),
    }
}

fn softmax<const LOGARITHM: bool>(io: Io, len: usize) {
    let input = io.input::<f32>(0);
    parallel::for_rows(io.output::<f32>(), len, WORK * len, |first, rows| {
        vectorized_with(
            #[inline(always)]
            |fma| {
                for (x, y) in input[first * len..].chunks(len).zip(rows.chunks_mut(len)) {
                    let most = maximum(x);
                    let total = weigh(x, most, y, fma) as f32;
                    if LOGARITHM {
                        let logarithm = total.logarithm(fma);
                        y.iter_mut().zip(x).for_each(|(y, x)| *y = x - most - logarithm);
                    } else {
                        y.iter_mut().for_each(|y| *y /= total);
                    }
                }
            },
        );
    });
}

/// Threads share each row, in segments of a fixed length.
fn long_softmax(io: Io, len: usize) {
    const SEGMENT: usize = 1 << 13;
    let (input, threads) = (io.input::<f32>(0), parallel::threads_for(WORK * len));
    let (mut maxima, mut totals) =
        (vec![0.0; len.div_ceil(SEGMENT)], vec![0.0; len.div_ceil(SEGMENT)]);
    for (x, y) in input.chunks(len).zip(io.output::<f32>().chunks_mut(len)) {
        parallel::in_shares(threads, x.chunks(SEGMENT).zip(&mut maxima), |(x, most)| {
            *most = vectorized(
                #[inline(always)]
                || maximum(x),
            );
        });
        let (most, segments) = (maximum(&maxima), x.chunks(SEGMENT).zip(y.chunks_mut(SEGMENT)));
        parallel::in_shares(threads, segments.zip(&mut totals), |((x, y), total)| {
            *total = vectorized_with(
                #[inline(always)]
                |fma| weigh(x, most, y, fma),
            );
        });
        let total = totals.iter().sum::<f64>() as f32;
        parallel::in_shares(threads, y.chunks_mut(SEGMENT), |y| {
            vectorized(
                #[inline(always)]
                move || y.iter_mut().for_each(|y| *y /= total),
            );
        });
    }
}

/// It may ignore a NaN, since the NaN reaches a softmax through the sum.
#[inline(always)]
fn maximum(x: &[f32]) -> f32 {
    lanes::fold(x, f32::NEG_INFINITY, |x| x, |most, x| if x > most { x } else { most })
}

/// Sets the weights to the exponentials of `x - most`, and returns their sum.
#[inline(always)]
fn weigh(x: &[f32], most: f32, weights: &mut [f32], fma: Fma) -> f64 {
    for (weight, x) in weights.iter_mut().zip(x) {
        *weight = (x - most).exponential(fma);
    }
    sum(weights, |weight| weight)
}

fn normalize(mut io: Io, len: usize, by_rows: bool, eps: f32) {
    let [input, gamma, beta] = [0, 1, 2].map(|operand| io.input::<f32>(operand));
    let [gamma, beta] = [gamma, beta].map(|values| Affine { values, by_rows });
    let threads = parallel::threads_for(WORK * input.len());
    let rows = (input.len() / len).div_ceil(if threads == 1 { 1 } else { 4 * threads });
    let statistics = std::mem::take(&mut io.further_outputs).into_iter();
    let mut statistics: Vec<_> =
        statistics.map(|all| bytemuck::cast_slice_mut::<_, f32>(all).chunks_mut(rows)).collect();
    let pieces = input.chunks(rows * len).zip(io.output::<f32>().chunks_mut(rows * len));
    let pieces =
        pieces.map(|piece| (piece, [0, 1, 2].map(|at| statistics[at].next().unwrap_or_default())));
    parallel::in_shares(
        threads,
        pieces.enumerate(),
        |(piece, ((x, y), [means, variances, inverse_stds]))| {
            vectorized(
                #[inline(always)]
                || {
                    for (row, (x, y)) in x.chunks(len).zip(y.chunks_mut(len)).enumerate() {
                        let mean = sum(x, |x| x) as f32 / len as f32;
                        let variance = sum(x, |x| (x - mean) * (x - mean)) as f32 / len as f32;
                        let inverse_std = 1.0 / (variance + eps).sqrt();
                        gamma.map(beta, piece * rows + row, x, y, |x, gamma, beta| {
                            (x - mean) * inverse_std * gamma + beta
                        });
                        (means[row], variances[row], inverse_stds[row]) =
                            (mean, variance, inverse_std);
                    }
                },
            );
        },
    );
}

pub fn gradient(kind: Gradient, operands: &[Operand]) -> Body {
    let (len, by_rows) = (length(operands), operands.get(2).is_some_and(Affine::by_rows));
    infallible(move |io| {
        let inputs: SmallVec<[_; 5]> = (0..io.inputs.len()).map(|at| io.input::<f32>(at)).collect();
        parallel::for_rows(io.output::<f32>(), len, WORK * len, |first, rows| {
            vectorized_with(
                #[inline(always)]
                |fma| {
                    for (row, out) in (first..).zip(rows.chunks_exact_mut(len)) {
                        let (g, y) =
                            (&inputs[0][row * len..][..len], &inputs[1][row * len..][..len]);
                        match kind {
                            Gradient::Softmax => softmax_gradient(g, y, out),
                            Gradient::LogSoftmax => log_softmax_gradient(g, y, out, fma),
                            Gradient::Normalize => {
                                let gamma = Affine { values: inputs[2], by_rows };
                                gamma.map(gamma, row, g, out, |g, gamma, _| g * gamma);
                                normalize_gradient(y, inputs[3][row], inputs[4][row], out);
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
    let total = sum_pairs(g, y, |g, y| g * y) as f32;
    for (out, (g, y)) in out.iter_mut().zip(g.iter().zip(y)) {
        *out = y * (g - total);
    }
}

#[inline(always)]
fn log_softmax_gradient(g: &[f32], y: &[f32], out: &mut [f32], fma: Fma) {
    let total = sum(g, |g| g) as f32;
    for (out, (g, y)) in out.iter_mut().zip(g.iter().zip(y)) {
        *out = g - y.exponential(fma) * total;
    }
}

/// `out` starts as the head gradient times gamma.
#[inline(always)]
fn normalize_gradient(x: &[f32], mean: f32, inverse_std: f32, out: &mut [f32]) {
    let (len, normal) = (out.len() as f32, |x: f32| (x - mean) * inverse_std);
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
    lanes::fold_pairs([row, other], 0.0, |x, y| f64::from(term(x, y)), |a, b| a + b)
}
