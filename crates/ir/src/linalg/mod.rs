//! The primitives of linear algebra. They work on stacks of float32 or float64 matrices, of rank 3.

mod derivative;
mod lu;
mod structure;

use base::{Error, Type, err};
pub(super) use derivative::vjp;
pub use lu::Lu;

use super::{Composite, Prim, Val};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linalg {
    /// Factors finite matrices. As LAPACK does, it takes and gives them column-major: the input is
    /// `[batch, columns, rows]`, and the result is a vector of each factor's stack in turn.
    ///
    /// The other half of a triangular factor may hold anything. Where a matrix cannot be factored,
    /// its first factor starts with NaN.
    Factor(Factorization),
    /// `(a [batch, n, n], b [batch, n, k])` gives the solution x of `a x = b`, for a triangular
    /// `a`.
    Solve(Triangle),
    /// The unscaled Fourier transform of each row of `[rows, n, 2]`, with complex numbers as pairs.
    Fourier { inverse: bool },
}

/// The factors of a matrix `A`, which has no more columns than rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factorization {
    /// The lower triangular `L` with `A = L Lᵀ`.
    Cholesky,
    /// `L` and `U` in one matrix; the row permutation, as a column that gives for each row of `L U`
    /// the row of `A` that it equals; and the permutation's sign. A singular matrix leaves a zero
    /// on the diagonal, and arbitrary values after that zero.
    Lu,
    /// `Q` with orthonormal columns and the upper triangular `R`, with `A = Q R`.
    Qr,
    /// Orthonormal `V` and an ascending row `w`, with `A = V diag(w) Vᵀ`.
    SymmetricEigen,
    /// `V` and a row `w`, both real, with `A V = V diag(w)`. The columns have any length, so
    /// only float64 will do.
    Eigen,
    /// The `w` of `Eigen` alone, in any order. It has no gradient.
    Eigenvalues,
    /// `U`, a descending row `s` and `Vᵀ`, with `A = U diag(s) Vᵀ`.
    Svd,
}

/// The half of a matrix that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Triangle {
    pub lower: bool,
    /// Whether the diagonal is taken to be all ones, instead of being read.
    pub unit: bool,
}

impl Triangle {
    pub const LOWER: Self = Self { lower: true, unit: false };
    pub const UPPER: Self = Self { lower: false, unit: false };

    pub fn transposed(self) -> Self {
        Self { lower: !self.lower, ..self }
    }
}

impl Factorization {
    /// The rows and columns of each factor of an `m` by `n` matrix.
    pub fn factors(self, m: usize, n: usize) -> Vec<[usize; 2]> {
        match self {
            Self::Cholesky => vec![[n, n]],
            Self::Lu => vec![[n, n], [n, 1], [1, 1]],
            Self::Qr => vec![[m, n], [n, n]],
            Self::SymmetricEigen | Self::Eigen => vec![[n, n], [1, n]],
            Self::Eigenvalues => vec![[1, n]],
            Self::Svd => vec![[m, n], [1, n], [n, n]],
        }
    }

    /// Traces the primitive, for matrices that are already transposed.
    fn emit(self, transposed: Val) -> Val {
        let sizes = self.factors(transposed.dim(2), transposed.dim(1));
        let len = sizes.iter().map(|[rows, columns]| transposed.dim(0) * rows * columns).sum();
        let ty = Type::new(transposed.dtype(), &[len]);
        Val::emit(Prim::Linalg(Linalg::Factor(self)), &[transposed], ty)
    }

    /// The factors of `matrices`, as views of the primitive's result.
    fn unpack(self, packed: Val, matrices: Val) -> Vec<Val> {
        let (batch, mut end) = (matrices.dim(0), 0);
        let view = |[rows, columns]: [usize; 2]| {
            let len = batch * rows * columns;
            end += len;
            packed.narrow(0, end - len, len).reshape(&[batch, columns, rows]).transposed()
        };
        self.factors(matrices.dim(1), matrices.dim(2)).into_iter().map(view).collect()
    }

    fn failure(self) -> Option<Error> {
        match self {
            Self::Lu | Self::Qr => None,
            Self::Cholesky => Some(err!("a matrix is not positive definite")),
            Self::Eigen | Self::Eigenvalues => {
                Some(err!("a matrix has eigenvalues that are not real"))
            }
            Self::SymmetricEigen | Self::Svd => Some(err!("the decomposition did not converge")),
        }
    }
}

/// The first element of each matrix.
fn corner(matrices: Val) -> Val {
    matrices.narrow(1, 0, 1).narrow(2, 0, 1)
}

/// The body of [`Composite::SymmetricEigenvalues`].
pub(super) fn values_beside_vectors(matrices: Val) -> Val {
    let kind = Factorization::SymmetricEigen;
    let factors = kind.unpack(kind.emit(matrices), matrices);
    let corner = corner(factors[0]);
    corner.equal(corner).select(factors[1], corner)
}

impl Val {
    /// The `N` factors of each matrix. The factors of a matrix with a NaN or an infinity are all
    /// NaN, and any other matrix that cannot be factored raises a deferred error.
    pub fn factor<const N: usize>(self, kind: Factorization) -> [Val; N] {
        let (batch, sizes) = (self.dim(0), kind.factors(self.dim(1), self.dim(2)));
        if self.count() == 0 {
            let ones =
                |[rows, columns]: [usize; 2]| Val::full(1, self.dtype(), &[batch, rows, columns]);
            return std::array::from_fn(|at| ones(sizes[at]));
        }
        let (finite, one_or_nan) = self.finite_matrices();
        let mut packed = kind.emit(finite.transposed());
        if let Some(failure) = kind.failure() {
            let corner = corner(kind.unpack(packed, self)[0]);
            packed = packed.checked(corner.equal(corner), failure);
        }
        let factors = kind.unpack(packed, self);
        std::array::from_fn(|at| factors[at] * one_or_nan)
    }

    /// The `w` of [`Factorization::SymmetricEigen`]. Only its gradient needs the eigenvectors.
    pub fn symmetric_eigenvalues(self) -> Val {
        let kind = Factorization::SymmetricEigen;
        let [_, beside_vectors] = self.factor(kind);
        let Some(failure) = kind.failure().filter(|_| self.count() > 0) else {
            return beside_vectors;
        };
        let (finite, one_or_nan) = self.finite_matrices();
        let values = Composite::SymmetricEigenvalues.apply(&[finite.transposed()])[0];
        let values = values.checked(corner(values).equal(corner(values)), failure);
        (values * one_or_nan).standing_for(beside_vectors)
    }

    /// The solver libraries promise nothing for NaN, so they get the identity matrix for any that is
    /// not finite. Also gives a factor for each matrix, which is NaN for those and otherwise 1.
    fn finite_matrices(self) -> (Val, Val) {
        let one_or_nan = ((self * 0.0).sum(&[1, 2]) + 1).stop_gradient();
        (one_or_nan.equal(1).select(self, self.identity()).standing_for(self), one_or_nan)
    }

    /// Solves `self x = b` for x.
    pub fn solve(self, triangle: Triangle, b: Val) -> Val {
        Val::emit(Prim::Linalg(Linalg::Solve(triangle)), &[self, b], b.ty())
    }

    /// Solves `selfᵀ x = b` for x.
    pub fn solve_transposed(self, triangle: Triangle, b: Val) -> Val {
        self.transposed().solve(triangle.transposed(), b)
    }

    /// See [`Linalg::Fourier`].
    pub fn fourier(self, inverse: bool) -> Val {
        Val::emit(Prim::Linalg(Linalg::Fourier { inverse }), &[self], self.ty())
    }

    /// This value, with its gradient passed unchanged to `original`.
    pub fn standing_for(self, original: Val) -> Val {
        self.with_gradient(&[original], |_, _, g| vec![Some(g)])
    }
}
