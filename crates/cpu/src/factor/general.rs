//! The eigenvalues and eigenvectors of a matrix that need not be symmetric.

use base::Result;
use engine::heap;
use faer::diag::DiagMut;
use faer::linalg::evd::{self, ComputeEigenvectors, hessenberg};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::{ColRef, MatMut, MatRef, Par};

use super::{diagonal, reflect_back, with_scratch};

/// Fills the eigenvectors if there are two factors, and the eigenvalues, which must be real.
pub fn eigen(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let is_real = decompose(a, factors)?;
    if let (true, [vectors, values]) = (is_real, factors) {
        // `faer` may divide by zero or overflow where eigenvalues are equal or close.
        let is_usable = |vector: ColRef<f64>| vector.is_all_finite() && vector.norm_max() > 0.0;
        let spoilt: Vec<_> =
            (0..a.ncols()).filter(|&it| !is_usable(vectors.as_ref().col(it))).collect();
        if !spoilt.is_empty() {
            by_inverse_iteration(a, values.as_ref(), &spoilt, vectors.as_mut())?;
        }
    }
    Ok(is_real)
}

/// Computes these columns of the eigenvectors from their eigenvalues.
fn by_inverse_iteration(
    a: MatRef<f64>, values: MatRef<f64>, columns: &[usize], mut vectors: MatMut<f64>,
) -> Result<()> {
    let (n, block) = (a.nrows(), recommended_block_size::<f64>(a.nrows(), a.nrows()));
    let (mut reduced, mut coefficients) = (heap::zeros(n * n)?, heap::zeros(block * (n - 1))?);
    let mut reduced = MatMut::from_column_major_slice_mut(&mut reduced, n, n);
    let mut coefficients = MatMut::from_column_major_slice_mut(&mut coefficients, block, n - 1);
    reduced.copy_from(a);
    let size =
        hessenberg::hessenberg_in_place_scratch::<f64>(n, block, Par::Seq, Default::default());
    with_scratch(size, |stack| {
        hessenberg::hessenberg_in_place(
            reduced.as_mut(),
            coefficients.as_mut(),
            Par::Seq,
            stack,
            Default::default(),
        )
    })?;
    let (mut rows, mut found) = (heap::zeros(n * n)?, heap::zeros(n * columns.len())?);
    for (vector, &column) in found.chunks_exact_mut(n).zip(columns) {
        MatMut::from_row_major_slice_mut(&mut rows, n, n).copy_from(reduced.as_ref());
        rows.iter_mut().step_by(n + 1).for_each(|it| *it -= values[(0, column)]);
        // Each column starts from other numbers, so that a repeated eigenvalue gets independent vectors.
        (0..n).for_each(|row| vector[row] = (((row + 1) * (column + 1)) as f64).sin());
        null_vector(&mut rows, vector);
    }
    let mut found = MatMut::from_column_major_slice_mut(&mut found, n, columns.len());
    reflect_back(reduced.as_ref(), coefficients.as_ref(), found.as_mut())?;
    for (vector, &column) in found.as_ref().col_iter().zip(columns) {
        vectors.as_mut().col_mut(column).copy_from(vector);
    }
    Ok(())
}

/// Turns `x` into a vector that a singular Hessenberg matrix takes nearly to zero. The matrix is
/// row-major, and is overwritten.
fn null_vector(rows: &mut [f64], x: &mut [f64]) {
    let n = x.len();
    let pivot = |it: f64| it.abs().max(f64::EPSILON).copysign(it);
    for at in 0..n - 1 {
        let (upper, lower) = rows[at * n..][..2 * n].split_at_mut(n);
        let (upper, lower) = (&mut upper[at..], &mut lower[at..]);
        if lower[0].abs() > upper[0].abs() {
            upper.swap_with_slice(lower);
        }
        let factor = lower[0] / pivot(upper[0]);
        lower.iter_mut().zip(upper).for_each(|(it, above)| *it -= factor * *above);
    }
    for (at, row) in rows.chunks_exact(n).enumerate().rev() {
        let known: f64 = row[at + 1..].iter().zip(&x[at + 1..]).map(|(a, x)| a * x).sum();
        x[at] = (x[at] - known) / pivot(row[at]);
        let scale = x[at].abs().max(1.0).recip();
        x.iter_mut().for_each(|it| *it *= scale);
    }
}

fn decompose(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let (w, vectors) = factors.split_last_mut().expect("there are values");
    let (n, v) = (a.nrows(), vectors.first_mut().map(MatMut::as_mut));
    let wanted = if v.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let mut imaginary = heap::zeros(n)?;
    let mut params: evd::EvdParams = faer::Auto::<f64>::auto();
    params.schur.recommended_shift_count = shifts;
    params.schur.recommended_deflation_window = deflation_window;
    let size = evd::evd_scratch::<f64>(n, ComputeEigenvectors::No, wanted, Par::Seq, params.into());
    let converged = with_scratch(size, |stack| {
        let (real, imaginary) = (diagonal(w), DiagMut::from_slice_mut(&mut imaginary));
        evd::evd_real(a, real, imaginary, None, v, Par::Seq, stack, params.into()).is_ok()
    })?;
    // Rounding can split a repeated eigenvalue into a pair with tiny imaginary parts.
    let rounding = 8.0 * n as f64 * f64::EPSILON;
    Ok(converged && imaginary.iter().all(|part| part.abs() <= rounding))
}

/// The number of shifts in a sweep of the QR iteration.
extern "C" fn shifts(side: usize, _: usize) -> usize {
    side.isqrt() * 3 / 4
}

/// Without its `std` feature, `faer` would choose no window for sides from 150 to 589, and would then
/// take several times as long.
extern "C" fn deflation_window(side: usize, active: usize) -> usize {
    shifts(side, active) * 3 / 2
}
