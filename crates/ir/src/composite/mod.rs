//! Composites: operations that are defined in primitives, but stay one node until planning.
//!
//! A composite's body is its definition. If the backend has a kernel for a composite, the node is
//! kept; otherwise its body is inlined. Its VJP is a closed form, which needs few saved tensors.

mod attention;
mod normalization;
mod patterns;
mod resampling;
mod sampling;

use std::fmt;

pub use attention::{SWAP_HEADS, Scoring};
use base::shape::Axes;
use base::{DType, Scalar, Type};

use super::print::{joined, snake_case};
use super::taps::Taps;
use super::verify::broadcasts;
use super::{Prim, Reduction, Val, fail, linalg, ordering};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Composite {
    Softmax {
        axis: usize,
    },
    LogSoftmax {
        axis: usize,
    },
    /// `(x, gamma, beta)` gives `x` normalised over the axes, scaled and shifted; then its mean,
    /// its variance and its inverse standard deviation. All operands and results but `x` and the
    /// first result have the widened dtype.
    Normalize {
        axes: Axes,
        eps: Scalar,
    },
    /// `(x, gamma, beta, mean, inverse_std)` gives the first result of `Normalize`, for a caller
    /// that has computed the statistics of `x` itself. If `rectified` is set, a ReLU follows.
    Standardize {
        axes: Axes,
        rectified: bool,
    },
    /// The mean and the variance over the axes, in the widened dtype, from one pass over the operand.
    Moments {
        axes: Axes,
    },
    /// See [`Val::arg_reduce`].
    ArgReduce {
        reduction: Reduction,
        axis: usize,
    },
    /// See [`Val::count_up_to`].
    Search,
    /// `(head, rows, columns)` gives the gradient of [`Prim::Resample`] for images of this size.
    ResampleGrad {
        size: [usize; 2],
    },
    /// `(images, y, x)`, in one dtype. See [`Val::sample`].
    Sample,
    /// `(images, y, x, head)` gives the gradients of the first three.
    SampleGrad,
    /// The `w` of [`SymmetricEigen`](super::Factorization::SymmetricEigen) alone, for the same input.
    /// It has no gradient, and starts with NaN where a matrix cannot be factored.
    SymmetricEigenvalues,
    /// `(queries, keys, values, sides…)` gives the mixed values; then for each query a shift near its
    /// greatest logit, and the inverse of the sum of the shifted logits' exponentials.
    Attention(Scoring),
    /// `(queries, keys, values, head, shift, inverse sum, overlap, sides…)` gives the gradients of
    /// the first three. The overlap is each query's sum of the head times the result.
    AttentionGrad(Scoring),
}

impl Composite {
    pub fn apply(self, operands: &[Val]) -> Vec<Val> {
        if operands[0].count() == 0 {
            return self.body(operands);
        }
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let Some(mut types) = self.result_types(&types.iter().collect::<Vec<_>>()) else {
            fail(base::err!("internal error: {self} does not fit its operands"))
        };
        match self.results() {
            Some(_) => Val::emit_several(Prim::Composite(self.into()), operands, types),
            None => vec![Val::emit(Prim::Composite(self.into()), operands, types.remove(0))],
        }
    }

    /// Traces the composite's definition in primitives, and returns its results.
    pub fn body(&self, operands: &[Val]) -> Vec<Val> {
        let x = operands[0];
        // Subtracting the maximum prevents overflow. An empty array has no maximum.
        let most = |axis| if x.count() == 0 { x } else { x.max(&[axis]) };
        match *self {
            Self::Softmax { axis } => {
                let weights = (x - most(axis)).exp();
                vec![weights / weights.sum(&[axis])]
            }
            Self::LogSoftmax { axis } => {
                // Subtracting twice costs less than storing the differences.
                let most = most(axis);
                let total = (x - most).exp().sum(&[axis]).log();
                vec![x - most - total]
            }
            Self::Normalize { ref axes, eps } => normalization::normalize(operands, axes, eps),
            Self::Standardize { rectified, .. } => {
                let y = normalization::standardize(operands);
                vec![if rectified { y.relu() } else { y }]
            }
            Self::Moments { ref axes } => normalization::moments(x, axes),
            Self::ArgReduce { reduction, axis } => {
                let hit = x.equal(x.reduce(reduction, &[axis])).maximum(x.not_equal(x));
                vec![hit.select(x.positions(axis), x.dim(axis)).min(&[axis])]
            }
            Self::Search => vec![ordering::search(x, operands[1])],
            Self::ResampleGrad { size } => vec![resampling::transposed(operands, size)],
            Self::Sample => vec![sampling::sampled(operands, Taps::plain_sum)],
            Self::SampleGrad => sampling::gradients(operands),
            Self::SymmetricEigenvalues => vec![linalg::values_beside_vectors(x)],
            Self::Attention(ref scoring) => scoring.attend(operands),
            Self::AttentionGrad(ref scoring) => scoring.gradients(operands),
        }
    }

    /// The gradients of the leading operands, given the gradients of some of the results.
    pub(super) fn vjp(&self, operands: &[Val], results: &[Val], heads: &[Option<Val>]) -> Vec<Val> {
        let y = results[0];
        let g = heads[0].unwrap_or_else(|| y.full_like(0));
        match *self {
            Self::Softmax { axis } => vec![y * (g - (g * y).sum(&[axis]))],
            Self::LogSoftmax { axis } => vec![g - y.exp() * g.sum(&[axis])],
            Self::Normalize { ref axes, .. } => {
                normalization::normalize_vjp(operands, axes, results, g, &heads[1..])
            }
            Self::Standardize { ref axes, rectified } => {
                normalization::standardize_vjp(operands, axes, g, rectified)
            }
            Self::Moments { .. } => vec![normalization::moments_vjp(operands[0], y, g, heads[1])],
            Self::ArgReduce { .. } | Self::Search | Self::SymmetricEigenvalues => Vec::new(),
            Self::Sample => Self::SampleGrad.apply(&[operands, &[g]].concat()),
            Self::ResampleGrad { .. } => vec![g.resample(operands[1], operands[2])],
            Self::Attention(ref scoring) => scoring.vjp(operands, results, g),
            Self::SampleGrad | Self::AttentionGrad(_) => {
                fail(base::err!("internal error: {self} was not inlined"))
            }
        }
    }

    /// Traces it in a form that has a VJP.
    pub(super) fn apply_differentiably(&self, operands: &[Val]) -> Vec<Val> {
        if let Self::SampleGrad | Self::AttentionGrad(_) = self {
            self.body(operands)
        } else {
            self.clone().apply(operands)
        }
    }

    /// Whether its kernels read operands with any strides, and not only row-major ones.
    pub fn reads_views(&self) -> bool {
        matches!(self, Self::Attention(_) | Self::AttentionGrad(_))
    }

    pub(super) fn results(&self) -> Option<usize> {
        match self {
            Self::Normalize { .. } => Some(4),
            Self::Moments { .. } => Some(2),
            Self::SampleGrad | Self::Attention(_) | Self::AttentionGrad(_) => Some(3),
            _ => None,
        }
    }

    /// The types of the results, or `None` if the composite does not accept such operands.
    pub fn result_types(&self, operands: &[&Type]) -> Option<Vec<Type>> {
        let (&x, others) = operands.split_first()?;
        let (axes, expected) = match self {
            Self::Softmax { axis } | Self::LogSoftmax { axis } => (std::slice::from_ref(axis), 0),
            Self::Normalize { axes, .. } => (&axes[..], 2),
            Self::Standardize { axes, .. } => (&axes[..], 4),
            Self::Moments { axes } => (&axes[..], 0),
            Self::Attention(scoring) => return scoring.result_types(operands, false),
            Self::AttentionGrad(scoring) => return scoring.result_types(operands, true),
            Self::Sample => return sampling::result_types(operands, false),
            Self::SampleGrad => return sampling::result_types(operands, true),
            Self::SymmetricEigenvalues => {
                let &[batch, n, columns] = &x.shape[..] else { return None };
                let values = Type::new(x.dtype, &[batch, 1, n]);
                return (columns == n && others.is_empty()).then(|| vec![values]);
            }
            Self::ArgReduce { axis, .. } => {
                let mut positions = Type::new(DType::I64, &x.shape);
                *positions.shape.get_mut(*axis)? = 1;
                return others.is_empty().then(|| vec![positions]);
            }
            Self::Search => {
                let [values] = others else { return None };
                let fits = matches!((&x.shape[..], &values.shape[..]), ([a, _], [b, _]) if a == b);
                return fits.then(|| vec![Type::new(DType::I64, &values.shape)]);
            }
            Self::ResampleGrad { size: [height, width] } => {
                let &[images, rows, columns] = &x.shape[..] else { return None };
                let positions = [rows, columns].map(|len| Type::new(x.dtype.widened(), &[len]));
                let ty = Type::new(x.dtype, &[images, *height, *width]);
                return others.iter().copied().eq(&positions).then(|| vec![ty]);
            }
        };
        let mut statistic = Type::new(x.dtype.widened(), &x.shape);
        axes.iter().try_for_each(|&axis| statistic.shape.get_mut(axis).map(|size| *size = 1))?;
        let fits =
            |other: &&Type| other.dtype == statistic.dtype && broadcasts(&other.shape, &x.shape);
        (others.len() == expected && others.iter().all(fits)).then(|| {
            let first = if let Self::Moments { .. } = self { &statistic } else { x };
            let others = std::iter::repeat_n(&statistic, self.results().unwrap_or(1) - 1);
            [first].into_iter().chain(others).cloned().collect()
        })
    }
}

impl fmt::Display for Composite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Softmax { axis } => write!(f, "softmax({axis})"),
            Self::LogSoftmax { axis } => write!(f, "log_softmax({axis})"),
            Self::Normalize { axes, .. } => write!(f, "normalize({})", joined(axes, ",")),
            Self::Standardize { axes, rectified } => {
                let suffix = if *rectified { "_relu" } else { "" };
                write!(f, "standardize{suffix}({})", joined(axes, ","))
            }
            Self::Moments { axes } => write!(f, "moments({})", joined(axes, ",")),
            Self::ArgReduce { reduction, axis } => {
                write!(f, "arg_{}({axis})", snake_case(reduction))
            }
            Self::Search => f.write_str("search"),
            Self::ResampleGrad { .. } => f.write_str("resample_grad"),
            Self::Sample => f.write_str("sample"),
            Self::SampleGrad => f.write_str("sample_grad"),
            Self::SymmetricEigenvalues => f.write_str("symmetric_eigenvalues"),
            Self::Attention(_) => f.write_str("attention"),
            Self::AttentionGrad(_) => f.write_str("attention_grad"),
        }
    }
}

impl Val {
    pub fn softmax(self, axis: usize) -> Val {
        Composite::Softmax { axis }.apply(&[self])[0]
    }

    pub fn log_softmax(self, axis: usize) -> Val {
        Composite::LogSoftmax { axis }.apply(&[self])[0]
    }
}
