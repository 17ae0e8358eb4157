//! The eigenvalues of a symmetric matrix, without its eigenvectors.

use base::Result;
use engine::heap;
use faer::linalg::evd::tridiag;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::{MatMut, MatRef, Par};

use super::with_scratch;

/// An eigenvalue usually takes two iterations.
const MOST_ITERATIONS: usize = 60;
/// Below these, the square of an element beside the diagonal and that of a cosine count as zero. That
/// keeps their products from underflow, and is far below any rounding error.
const LEAST_SQUARE: f64 = 1e-60;
const LEAST_COSINE: f64 = 1e-200;

/// Fills the one factor with the ascending eigenvalues of a matrix whose elements are at most near 1.
pub fn eigenvalues(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let n = a.nrows();
    let block = recommended_block_size::<f64>(n, n);
    let (mut reduced, mut coefficients) = (heap::zeros(n * n)?, heap::zeros(block * (n - 1))?);
    let mut reduced = MatMut::from_column_major_slice_mut(&mut reduced, n, n);
    let coefficients = MatMut::from_column_major_slice_mut(&mut coefficients, block, n - 1);
    reduced.copy_from_triangular_lower(a);
    let size = tridiag::tridiag_in_place_scratch::<f64>(n, Par::Seq, Default::default());
    with_scratch(size, |stack| {
        tridiag::tridiag_in_place(
            reduced.as_mut(),
            coefficients,
            Par::Seq,
            stack,
            Default::default(),
        )
    })?;
    let mut diagonal: Vec<_> = (0..n).map(|i| reduced[(i, i)]).collect();
    let mut squares: Vec<_> = (1..n).map(|i| reduced[(i, i - 1)].powi(2)).chain([0.0]).collect();
    let converged = (0..n).all(|first| isolate(&mut diagonal[first..], &mut squares[first..]));
    diagonal.sort_unstable_by(f64::total_cmp);
    (0..n).for_each(|i| factors[0][(0, i)] = diagonal[i]);
    Ok(converged)
}

/// Iterates until the first element of a tridiagonal matrix is an eigenvalue. `squares` are those of the
/// elements beside the diagonal, and end with a zero.
fn isolate(diagonal: &mut [f64], squares: &mut [f64]) -> bool {
    for iteration in 0..MOST_ITERATIONS {
        // If it is slow to converge, the bound is taken relative to the whole matrix.
        let floor =
            if 2 * iteration < MOST_ITERATIONS { LEAST_SQUARE } else { f64::EPSILON.powi(2) };
        let is_negligible = |&i: &usize| {
            squares[i] <= floor + f64::EPSILON.powi(2) / 4.0 * (diagonal[i] * diagonal[i + 1]).abs()
        };
        let last = (0..diagonal.len() - 1).find(is_negligible).unwrap_or(diagonal.len() - 1);
        squares[last] = 0.0;
        if last == 0 {
            return true;
        }
        iterate(&mut diagonal[..=last], &mut squares[..last]);
    }
    false
}

/// One QL iteration with Wilkinson's shift, in the form of Pal, Walker and Kahan. Its loop has no
/// square root, which makes it several times as fast as the rotations that `faer` would apply.
fn iterate(diagonal: &mut [f64], squares: &mut [f64]) {
    let (last, beside) = (squares.len(), squares[0].sqrt());
    let ratio = (diagonal[1] - diagonal[0]) / (2.0 * beside);
    let shift = diagonal[0] - beside / (ratio + ratio.hypot(1.0).copysign(ratio));
    // These are the squares of a rotation's cosine and sine.
    let (mut cosine, mut sine) = (1.0, 0.0);
    let mut gamma = diagonal[last] - shift;
    let mut pivot = gamma * gamma;
    for i in (0..last).rev() {
        let (square, earlier_cosine, earlier_gamma) = (squares[i], cosine, gamma);
        let length = pivot + square;
        if i + 1 < last {
            squares[i + 1] = sine * length;
        }
        (cosine, sine) = (pivot / length, square / length);
        gamma = cosine * (diagonal[i] - shift) - sine * earlier_gamma;
        diagonal[i + 1] = earlier_gamma + (diagonal[i] - gamma);
        pivot =
            if cosine < LEAST_COSINE { earlier_cosine * square } else { gamma * (gamma / cosine) };
    }
    (squares[0], diagonal[0]) = (sine * pivot, shift + gamma);
}
