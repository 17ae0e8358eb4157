//! The derivatives of the primitives of linear algebra.
//!
//! Where two eigenvalues or singular values are equal, their vectors have no derivative. The terms
//! that would be infinite are left out, so what depends on the values alone keeps its gradient.

use super::{Factorization, Linalg, Lu, Triangle};
use crate::Val;

/// The inputs' gradients, given the result `y` and its gradient `g`.
pub fn vjp(prim: Linalg, inputs: &[Val], y: Val, g: Val) -> Vec<Val> {
    match prim {
        Linalg::Fourier { inverse } => vec![g.fourier(!inverse)],
        Linalg::Solve(triangle) => {
            let of_b = inputs[0].solve_transposed(triangle, g);
            vec![-of_b.matmul(y.transposed()).triangle(triangle), of_b]
        }
        Linalg::Factor(kind) => {
            let rule = match kind {
                // The users of these factors supply gradient rules that bypass them.
                Factorization::Lu | Factorization::Eigenvalues => return Vec::new(),
                Factorization::Cholesky => cholesky,
                Factorization::Qr => qr,
                Factorization::SymmetricEigen => symmetric_eigen,
                Factorization::Eigen => eigen,
                Factorization::Svd => svd,
            };
            let [factors, heads] = [y, g].map(|packed| kind.unpack(packed, inputs[0].transposed()));
            vec![rule(&factors, &heads).transposed()]
        }
    }
}

fn cholesky(factors: &[Val], heads: &[Val]) -> Val {
    let l = factors[0].triangle(Triangle::LOWER);
    let middle = l.transposed().matmul(heads[0]).mirrored(Triangle::LOWER);
    let divided = |x: Val| l.solve_transposed(Triangle::LOWER, x);
    divided(divided(middle).transposed()) * 0.5
}

fn qr(factors: &[Val], heads: &[Val]) -> Val {
    let (q, r) = (factors[0], factors[1].triangle(Triangle::UPPER));
    let middle = r.matmul(heads[1].transposed()) - heads[0].transposed().matmul(q);
    let times_r = heads[0] + q.matmul(middle.mirrored(Triangle::LOWER));
    r.solve(Triangle::UPPER, times_r.transposed()).transposed()
}

/// `1 / (w[j] - w[i])` at row `i` and column `j`.
fn inverse_gaps(w: Val) -> Val {
    (w - w.transposed()).reciprocal_or_zero()
}

fn skew(x: Val) -> Val {
    x - x.transposed()
}

fn symmetric_eigen(factors: &[Val], heads: &[Val]) -> Val {
    let (v, w) = (factors[0], factors[1]);
    let turn = skew(v.transposed().matmul(heads[0])) * inverse_gaps(w) * 0.5;
    v.matmul(turn + turn.identity() * heads[1]).matmul(v.transposed())
}

/// This VJP is right for any function that does not depend on the eigenvectors' lengths.
fn eigen(factors: &[Val], heads: &[Val]) -> Val {
    let (v, w) = (factors[0], factors[1]);
    let middle = v.transposed().matmul(heads[0]) * inverse_gaps(w) + v.identity() * heads[1];
    Lu::new(v).solve(middle.matmul(v.transposed()), true)
}

fn svd(factors: &[Val], heads: &[Val]) -> Val {
    let (u, s, vt) = (factors[0], factors[1], factors[2]);
    let (left, right) = (u.transposed().matmul(heads[0]), vt.matmul(heads[2].transposed()));
    let turn = skew(left) * s + s.transposed() * skew(right);
    let turn = turn * inverse_gaps(s) * (s + s.transposed()).reciprocal_or_zero();
    let mut before_vt = u.matmul(turn + turn.identity() * heads[1]);
    if u.dim(1) > u.dim(2) {
        before_vt = before_vt + (heads[0] - u.matmul(left)) * s.reciprocal_or_zero();
    }
    before_vt.matmul(vt)
}
