//! The eigenvalues and eigenvectors of a matrix that need not be symmetric.

use base::Result;
use engine::heap;
use faer::diag::DiagMut;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::{ColRef, MatMut, MatRef, Par};

use super::{diagonal, with_scratch};

/// For a repeated eigenvalue, a number that rounds to zero now and then makes `faer` give a vector
/// that is zero or not finite. These multiples have the same eigenvectors, and round differently.
const MULTIPLES: [f64; 3] = [0.9, 0.7, 0.6];

/// Fills the eigenvectors if there are two factors, and the eigenvalues, which must be real.
pub fn eigen(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let (n, mut is_real) = (a.nrows(), attempt(a, factors)?);
    let is_usable = |vector: ColRef<f64>| vector.is_all_finite() && vector.norm_max() > 0.0;
    for multiple in MULTIPLES {
        if !is_real || factors.len() == 1 || factors[0].as_ref().col_iter().all(is_usable) {
            break;
        }
        let mut elements = heap::with_capacity(n * n)?;
        elements.extend(a.col_iter().flat_map(|column| column.iter()).map(|x| x * multiple));
        is_real = attempt(MatRef::from_column_major_slice(&elements, n, n), factors)?;
        (0..n).for_each(|i| factors[1][(0, i)] /= multiple);
    }
    Ok(is_real)
}

fn attempt(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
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
