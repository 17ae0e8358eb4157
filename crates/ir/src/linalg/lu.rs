//! Solving with square matrices, and their determinants.
//!
//! Gradient rules send the gradients straight to the matrices, and reuse the LU factors.

use base::{DType, err};

use super::{Factorization, Triangle};
use crate::{Reduction, Val};

const UNIT_LOWER: Triangle = Triangle { lower: true, unit: true };

/// A stack of matrices, with what [`Factorization::Lu`] gives for it.
#[derive(Clone, Copy)]
pub struct Lu {
    matrices: Val,
    factors: Val,
    order: Val,
    order_sign: Val,
}

impl Lu {
    pub fn new(matrices: Val) -> Self {
        let [factors, order, order_sign] = matrices.factor(Factorization::Lu);
        Self { matrices, factors, order, order_sign }
    }

    /// The fields as the leading arguments of a gradient rule.
    fn arguments(self) -> [Val; 4] {
        [self.matrices, self.factors, self.order, self.order_sign]
    }

    fn from_arguments(arguments: &[Val]) -> Self {
        let [matrices, factors, order, order_sign] = std::array::from_fn(|at| arguments[at]);
        Self { matrices, factors, order, order_sign }
    }

    /// Whether each matrix has an inverse, as `[batch, 1]`.
    fn is_regular(self) -> Val {
        self.factors.main_diagonal().not_equal(0).reduce(Reduction::Prod, &[1])
    }

    /// Raises a deferred error if a matrix is singular.
    pub fn checked(self) -> Self {
        let factors = self.factors.checked(self.is_regular(), err!("a matrix is singular"));
        Self { factors, ..self }
    }

    /// Solves `A x = b` for x, or `Aᵀ x = b` if `transposed`.
    pub fn solve(self, b: Val, transposed: bool) -> Val {
        let (lu, order) = (self.factors, self.order);
        let x = if transposed {
            let halfway = lu.solve_transposed(Triangle::UPPER, b);
            let rows = lu.solve_transposed(UNIT_LOWER, halfway);
            // A matrix of NaN has no valid row order, so rows that the scatter misses must be NaN.
            b.full_like(f64::NAN).scatter(order, rows, false)
        } else {
            lu.solve(Triangle::UPPER, lu.solve(UNIT_LOWER, b.gather(order)))
        };
        x.with_gradient(&[&self.arguments()[..], &[b]].concat(), move |arguments, x, g| {
            let of_b = Self::from_arguments(arguments).solve(g, !transposed);
            let (left, right) = if transposed { (x, of_b) } else { (of_b, x) };
            vec![Some(-left.matmul(right.transposed())), None, None, None, Some(of_b)]
        })
    }

    pub fn inverse(self) -> Val {
        self.solve(self.matrices.identity().broadcast_to(&self.matrices.shape()), false)
    }

    /// Each determinant's sign and the logarithm of its magnitude, as `[batch, 1]` of float64. A
    /// singular matrix gets no gradient.
    pub fn log_determinant(self) -> [Val; 2] {
        let (pivots, regular) = (self.factors.main_diagonal().cast(DType::F64), self.is_regular());
        let order_sign = self.order_sign.reshape(&regular.shape()).cast(DType::F64);
        let sign = pivots.sign().reduce(Reduction::Prod, &[1]) * order_sign;
        let log = regular.select(pivots.abs().log().sum(&[1]), f64::NEG_INFINITY);
        let log = log.with_gradient(&self.arguments(), |arguments, _, g| {
            let lu = Self::from_arguments(arguments);
            let gradient = lu.inverse().transposed() * g.expand(2).cast(lu.matrices.dtype());
            vec![Some(lu.is_regular().expand(2).select(gradient, 0))]
        });
        [regular.select(sign, 0).stop_gradient(), log]
    }
}
