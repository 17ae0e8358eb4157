//! The eigenvalues and eigenvectors of a symmetric matrix, by QL iterations on its tridiagonal form.

use std::ops::Range;

use base::Result;
use base::simd::{keep_iterations_apart, vectorized};
use engine::heap;
use faer::linalg::evd::tridiag;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::{MatMut, MatRef, Par};

use super::{reflect_back, with_scratch};

/// For the eigenvectors of a larger matrix, `faer`'s divide and conquer is faster.
pub const LARGEST: usize = 300;
/// How many rows of the eigenvectors are rotated together.
const STRIP: usize = 32;
/// An eigenvalue usually takes two iterations.
const MOST_ITERATIONS: usize = 60;
/// Below these, the square of an element beside the diagonal and that of a cosine count as zero. That
/// keeps their products from underflow, and is far below any rounding error.
const LEAST_SQUARE: f64 = 1e-60;
const LEAST_COSINE: f64 = 1e-200;
/// The same for the square of the vector that a rotation turns.
const LEAST_LENGTH: f64 = 1e-280;

/// A matrix that has been reflected to tridiagonal form. The reflections are below that.
struct Reduced {
    n: usize,
    elements: Vec<f64>,
    coefficients: Vec<f64>,
}

impl Reduced {
    fn new(a: MatRef<f64>) -> Result<Self> {
        let n = a.nrows();
        let block = recommended_block_size::<f64>(n, n);
        let (mut elements, mut coefficients) = (heap::zeros(n * n)?, heap::zeros(block * (n - 1))?);
        let mut matrix = MatMut::from_column_major_slice_mut(&mut elements, n, n);
        let blocks = MatMut::from_column_major_slice_mut(&mut coefficients, block, n - 1);
        matrix.copy_from_triangular_lower(a);
        let size = tridiag::tridiag_in_place_scratch::<f64>(n, Par::Seq, Default::default());
        with_scratch(size, |stack| {
            tridiag::tridiag_in_place(matrix, blocks, Par::Seq, stack, Default::default())
        })?;
        Ok(Self { n, elements, coefficients })
    }

    /// The diagonal, and the elements beside it with a zero after them.
    fn bands(&self) -> [Vec<f64>; 2] {
        let band = |first| self.elements.iter().copied().skip(first).step_by(self.n + 1);
        [band(0).collect(), band(1).chain([0.0]).collect()]
    }

    /// Turns the tridiagonal form's eigenvectors into those of the matrix.
    fn reflect(&self, vectors: MatMut<f64>) -> Result<()> {
        let (n, block) = (self.n, recommended_block_size::<f64>(self.n, self.n));
        let coefficients = MatRef::from_column_major_slice(&self.coefficients, block, n - 1);
        reflect_back(MatRef::from_column_major_slice(&self.elements, n, n), coefficients, vectors)
    }
}

/// Fills the one factor with the ascending eigenvalues of a matrix whose elements are at most near 1.
pub fn eigenvalues(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let (n, [mut diagonal, mut squares]) = (a.nrows(), Reduced::new(a)?.bands());
    squares.iter_mut().for_each(|x| *x *= *x);
    let converged =
        (0..n).all(|first| isolate(&mut diagonal[first..], &mut squares[first..], |x| x, iterate));
    diagonal.sort_unstable_by(f64::total_cmp);
    (0..n).for_each(|i| factors[0][(0, i)] = diagonal[i]);
    Ok(converged)
}

/// Like [`eigenvalues`], with the eigenvectors as a factor before them.
pub fn eigenvectors(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let [vectors, values] = factors else { unreachable!("there are vectors and values") };
    let (n, reduced) = (a.nrows(), Reduced::new(a)?);
    let [mut diagonal, mut beside] = reduced.bands();
    let (mut sweeps, mut rotations) = (Vec::with_capacity(2 * n), heap::with_capacity(2 * n * n)?);
    let converged = (0..n).all(|first| {
        isolate(
            &mut diagonal[first..],
            &mut beside[first..],
            |x| x * x,
            |diagonal, beside| {
                let known = rotations.len();
                sweeps.push(first..first + diagonal.len());
                rotations.resize(known + beside.len(), [0.0; 2]);
                iterate_by_rotations(diagonal, beside, &mut rotations[known..]);
            },
        )
    });
    let mut order: Vec<_> = (0..n).collect();
    order.sort_by(|&i, &j| diagonal[i].total_cmp(&diagonal[j]));
    (0..n).for_each(|i| values[(0, i)] = diagonal[order[i]]);
    let mut strip = vec![Column::default(); n];
    for first in (0..n).step_by(STRIP) {
        let rows = STRIP.min(n - first);
        strip.fill(Column::default());
        (0..rows).for_each(|row| strip[first + row].0[row] = 1.0);
        rotate(&mut strip, &sweeps, &rotations);
        for (column, &from) in order.iter().enumerate() {
            (0..rows).for_each(|row| vectors[(first + row, column)] = strip[from].0[row]);
        }
    }
    reduced.reflect(vectors.as_mut())?;
    Ok(converged)
}

/// A strip's part of one eigenvector, in whole cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Column([f64; STRIP]);

/// Each sweep rotates the adjacent pairs in a range of columns, from the last pair to the first.
fn rotate(columns: &mut [Column], sweeps: &[Range<usize>], rotations: &[[f64; 2]]) {
    vectorized(
        #[inline(always)]
        || {
            let mut rotations = rotations.iter();
            for sweep in sweeps {
                let columns = &mut columns[sweep.clone()];
                let mut carried = columns[columns.len() - 1].0;
                for (i, &[cosine, sine]) in (1..columns.len()).rev().zip(&mut rotations) {
                    keep_iterations_apart();
                    let (left, mut right) = (columns[i - 1].0, carried);
                    for row in 0..STRIP {
                        right[row] = sine * left[row] + cosine * carried[row];
                        carried[row] = cosine * left[row] - sine * carried[row];
                    }
                    columns[i].0 = right;
                }
                columns[0].0 = carried;
            }
        },
    );
}

/// Iterates until the first element of a tridiagonal matrix is an eigenvalue. `beside` stands for the
/// elements beside the diagonal, whose squares `square` gives, and ends with a zero.
fn isolate(
    diagonal: &mut [f64], beside: &mut [f64], square: impl Fn(f64) -> f64,
    mut iterate: impl FnMut(&mut [f64], &mut [f64]),
) -> bool {
    for iteration in 0..MOST_ITERATIONS {
        // If it is slow to converge, the bound is taken relative to the whole matrix.
        let floor =
            if 2 * iteration < MOST_ITERATIONS { LEAST_SQUARE } else { f64::EPSILON.powi(2) };
        let is_negligible = |&i: &usize| {
            square(beside[i])
                <= floor + f64::EPSILON.powi(2) / 4.0 * (diagonal[i] * diagonal[i + 1]).abs()
        };
        let last = (0..diagonal.len() - 1).find(is_negligible).unwrap_or(diagonal.len() - 1);
        beside[last] = 0.0;
        if last == 0 {
            return true;
        }
        iterate(&mut diagonal[..=last], &mut beside[..last]);
    }
    false
}

/// The eigenvalue of the leading 2 by 2 block that is nearer to its first element.
fn wilkinson_shift(diagonal: &[f64], beside: f64) -> f64 {
    let ratio = (diagonal[1] - diagonal[0]) / (2.0 * beside);
    diagonal[0] - beside / (ratio + ratio.hypot(1.0).copysign(ratio))
}

/// One implicit QL iteration, which fills in the cosine and sine of each of its rotations.
fn iterate_by_rotations(diagonal: &mut [f64], beside: &mut [f64], rotations: &mut [[f64; 2]]) {
    let last = beside.len();
    let mut pivot = diagonal[last] - wilkinson_shift(diagonal, beside[0]);
    // `moved` is what the last rotation took from the diagonal element that the next one finishes.
    let (mut cosine, mut sine, mut moved) = (1.0, 1.0, 0.0);
    for (i, rotation) in (0..last).rev().zip(rotations) {
        let (bulge, kept) = (sine * beside[i], cosine * beside[i]);
        let square = pivot * pivot + bulge * bulge;
        let length = square.sqrt();
        // These divisions need not wait for the root.
        (cosine, sine) = (pivot / square * length, bulge / square * length);
        if square < LEAST_LENGTH {
            // This keeps the test a branch, which the next rotation does not wait for.
            (cosine, sine) = std::hint::black_box((1.0, 0.0));
        }
        if i + 1 < last {
            beside[i + 1] = length;
        }
        let lower = diagonal[i + 1] - moved;
        let mixed = (diagonal[i] - lower) * sine + 2.0 * cosine * kept;
        (moved, pivot) = (sine * mixed, cosine * mixed - kept);
        diagonal[i + 1] = lower + moved;
        *rotation = [cosine, sine];
    }
    (diagonal[0], beside[0]) = (diagonal[0] - moved, pivot);
}

/// One QL iteration in the form of Pal, Walker and Kahan. Its loop has no
/// square root, which makes it several times as fast as rotations.
fn iterate(diagonal: &mut [f64], squares: &mut [f64]) {
    let (last, shift) = (squares.len(), wilkinson_shift(diagonal, squares[0].sqrt()));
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
        // Dividing by the cosine below would have to wait for its own division.
        let secant = length / pivot;
        gamma = cosine * (diagonal[i] - shift) - sine * earlier_gamma;
        diagonal[i + 1] = earlier_gamma + (diagonal[i] - gamma);
        pivot =
            if cosine < LEAST_COSINE { earlier_cosine * square } else { gamma * (gamma * secant) };
    }
    (squares[0], diagonal[0]) = (sine * pivot, shift + gamma);
}
