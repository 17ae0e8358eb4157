//! The singular value decomposition of a matrix that is not wide.

use base::Result;
use engine::Scratch;
use faer::linalg::matmul::matmul;
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::{Accum, MatMut, MatRef, Par, unzip, zip};

use super::{cholesky, diagonal, scaled, symmetric_eigen, with_scratch};

/// If the least eigenvalue of `AᵀA` is this share of its norm, float64 gives it as precisely as float32 holds it.
const LEAST_EIGENVALUE: f64 = 4e-9;
/// With fewer columns, [`of_float32`] gains nothing.
pub const FEWEST_COLUMNS: usize = 6;

pub fn of_float64(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let [u, s, vt] = factors else { unreachable!("an SVD has three factors") };
    let ((m, n), thin) = (a.shape(), ComputeSvdVectors::Thin);
    let size = svd::svd_scratch::<f64>(m, n, thin, thin, Par::Seq, Default::default());
    let converged = with_scratch(size, |stack| {
        let (u, v) = (Some(u.as_mut()), Some(vt.as_mut()));
        svd::svd(a, diagonal(s), u, v, Par::Seq, stack, Default::default()).is_ok()
    })?;
    // Transposing afterwards is far cheaper than computing V along strided columns.
    for (i, j) in (0..n).flat_map(|j| (0..j).map(move |i| (i, j))) {
        (vt[(i, j)], vt[(j, i)]) = (vt[(j, i)], vt[(i, j)]);
    }
    Ok(converged)
}

/// It computes in float64, whose spare digits usually allow a faster method.
pub fn of_float32(a: MatRef<f32>, factors: &mut [MatMut<f32>]) -> Result<bool> {
    let (m, n) = a.shape();
    let mut room = Scratch::new((m * n + n + n * n) * size_of::<f64>())?;
    let mut results = matrices(room.as_slice(), [[m, n], [1, n], [n, n]]);
    let either =
        |a: MatRef<f64>, out: &mut [MatMut<f64>]| Ok(by_squares(a, out)? || of_float64(a, out)?);
    let done = scaled(a, &mut results, either)?;
    for (factor, result) in factors.iter_mut().zip(&results) {
        zip!(factor, result).for_each(|unzip!(to, from)| *to = *from as f32);
    }
    Ok(done)
}

/// V holds the eigenvectors of `AᵀA`. Squaring loses digits, so this refuses a matrix that is nearly singular.
fn by_squares(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let [u, s, vt] = factors else { unreachable!("an SVD has three factors") };
    let n = a.ncols();
    let mut room = Scratch::new((2 * n * n + n) * size_of::<f64>())?;
    let [mut gram, mut eigen @ ..] = matrices(room.as_slice(), [[n, n], [n, n], [1, n]]);
    matmul(gram.as_mut(), Accum::Replace, a.transpose(), a, 1.0, Par::Seq);
    // A matrix has a Cholesky factor only if all its eigenvalues are positive.
    let least = LEAST_EIGENVALUE * gram.norm_l2();
    (0..n).for_each(|i| gram[(i, i)] -= least);
    if !(cholesky(gram.as_ref(), &mut eigen[..1], 1)?
        && symmetric_eigen(gram.as_ref(), &mut eigen)?)
    {
        return Ok(false);
    }
    let [vectors, values] = &eigen;
    for (i, ascending) in (0..n).rev().enumerate() {
        s[(0, i)] = (values[(0, ascending)] + least).sqrt();
        for row in 0..n {
            vt[(i, row)] = vectors[(row, ascending)];
            gram[(row, i)] = vectors[(row, ascending)] / s[(0, i)];
        }
    }
    matmul(u.as_mut(), Accum::Replace, a, gram.as_ref(), 1.0, Par::Seq);
    Ok(true)
}

/// Divides the room among matrices of these shapes.
fn matrices<const N: usize>(mut room: &mut [f64], shapes: [[usize; 2]; N]) -> [MatMut<'_, f64>; N] {
    shapes.map(|[rows, columns]| {
        let elements = room.split_off_mut(..rows * columns).expect("there is room for all");
        MatMut::from_column_major_slice_mut(elements, rows, columns)
    })
}
