//! Matrix factorisations, on the `faer` crate. Threads divide a stack by whole matrices, and
//! for Cholesky and LU factors also each large matrix.

mod blocked;
mod general;
pub mod svd;
mod tridiagonal;

use std::sync::OnceLock;

use base::{DType, Result, Type};
use engine::{Scratch, heap, parallel};
use faer::diag::DiagMut;
use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::householder;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::{Conj, MatMut, MatRef, Par, unzip, zip};
use ir::Factorization;
use smallvec::SmallVec;

use self::blocked::{cholesky, pivoted_lu};
use super::matmul::MULTIPLY_ADDS_PER_OPERATION;
use super::real::Real;
use super::{Body, body, interleaved, lanes};

/// Fills the factors of one matrix, on up to a number of threads, and says whether that was possible.
type Method<T> = fn(MatRef<T>, &mut [MatMut<T>], usize) -> Result<bool>;
type Orthogonal = fn(MatRef<f64>, &mut [MatMut<f64>]) -> Result<bool>;

/// The orthogonal factorisations compute in float64. In float32, `faer` would treat clearly
/// independent columns as dependent, and would take twice as long to compile.
pub fn kernel(kind: Factorization, input: &Type) -> Body {
    let shape = [input.shape[0], input.shape[2], input.shape[1]];
    let [batch, n, _] = shape;
    let is_small = match kind {
        Factorization::Cholesky => interleaved::suits_cholesky(batch, n),
        _ => interleaved::suits(batch, n),
    };
    match (kind, input.dtype) {
        (Factorization::Cholesky, DType::F32) if is_small => interleaved::cholesky::<f32>(n),
        (Factorization::Cholesky, _) if is_small => interleaved::cholesky::<f64>(n),
        (Factorization::Lu, DType::F32) if is_small => interleaved::lu::<f32>(batch, n),
        (Factorization::Lu, _) if is_small => interleaved::lu::<f64>(batch, n),
        (Factorization::Cholesky, DType::F32) => stacked::<f32>(kind, shape, cholesky),
        (Factorization::Cholesky, _) => stacked::<f64>(kind, shape, cholesky),
        (Factorization::Lu, DType::F32) => stacked::<f32>(kind, shape, pivoted_lu),
        (Factorization::Lu, _) => stacked::<f64>(kind, shape, pivoted_lu),
        (Factorization::Qr, _) => stacked::<f64>(kind, shape, |a, out, _| scaled(a, out, thin_qr)),
        (Factorization::SymmetricEigen, _) => {
            stacked::<f64>(kind, shape, |a, out, _| scaled(a, out, symmetric_eigen))
        }
        (Factorization::Eigen | Factorization::Eigenvalues, _) => {
            stacked::<f64>(kind, shape, |a, out, _| scaled(a, out, general::eigen))
        }
        (Factorization::Svd, DType::F32) => {
            stacked(kind, shape, |a, out, _| svd::of_float32(a, out))
        }
        (Factorization::Svd, _) => {
            stacked::<f64>(kind, shape, |a, out, _| scaled(a, out, svd::of_float64))
        }
    }
}

/// The kernel of [`Composite::SymmetricEigenvalues`](ir::Composite::SymmetricEigenvalues).
pub fn symmetric_eigenvalues(input: &Type) -> Body {
    let shape = [input.shape[0], input.shape[2], input.shape[1]];
    stacked::<f64>(Factorization::Eigenvalues, shape, |a, out, _| {
        scaled(a, out, tridiagonal::eigenvalues)
    })
}

fn stacked<T: Real>(kind: Factorization, [batch, m, n]: [usize; 3], method: Method<T>) -> Body {
    let sizes = kind.factors(m, n);
    let work = (batch * m * n).saturating_mul(64 + n / MULTIPLY_ADDS_PER_OPERATION);
    body(move |io| {
        let (input, mut rest) = (io.input::<T>(0), io.output::<T>());
        let mut stacks = Vec::new();
        for &[rows, columns] in &sizes {
            let stack = rest.split_off_mut(..batch * rows * columns).expect("the plan sized it");
            let view = move |factor| MatMut::from_column_major_slice_mut(factor, rows, columns);
            stacks.push(stack.chunks_exact_mut(rows * columns).map(view));
        }
        let tasks = input.chunks_exact(m * n).map(|matrix| {
            let factors: SmallVec<[_; 3]> = stacks.iter_mut().filter_map(Iterator::next).collect();
            (MatRef::from_column_major_slice(matrix, m, n), factors)
        });
        let failure = OnceLock::new();
        let threads = parallel::threads_for(work);
        // Sharing a matrix gains less than sharing the stack, so it must bring in many more threads.
        let is_shared = matches!(kind, Factorization::Cholesky | Factorization::Lu)
            && n >= blocked::SMALLEST
            && threads.min(n / 64) >= 2 * batch;
        let (across, within) = if is_shared { (1, threads) } else { (threads.min(batch), 1) };
        parallel::for_each(across, tasks, |(a, mut factors)| {
            match method(a, &mut factors, within) {
                Ok(true) => {}
                Ok(false) => factors[0][(0, 0)] = T::from_f64(f64::NAN),
                Err(error) => drop(failure.set(error)),
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    })
}

fn with_scratch<R>(size: StackReq, run: impl FnOnce(&mut MemStack) -> R) -> Result<R> {
    let mut bytes = heap::with_capacity::<u8>(size.unaligned_bytes_required())?;
    Ok(run(MemStack::new(bytes.spare_capacity_mut())))
}

/// Factors the matrix scaled to a magnitude near 1, which `faer`'s thresholds assume and at which
/// squares neither overflow nor underflow. The scale is then multiplied back into the second
/// factor, or into the only one.
fn scaled<T: Copy + Into<f64>>(
    a: MatRef<T>, factors: &mut [MatMut<f64>], method: Orthogonal,
) -> Result<bool> {
    let mut scratch = Scratch::new(a.nrows() * a.ncols() * size_of::<f64>())?;
    let unit = &mut scratch.as_slice::<f64>()[..a.nrows() * a.ncols()];
    zip!(MatMut::from_column_major_slice_mut(unit, a.nrows(), a.ncols()), a)
        .for_each(|unzip!(to, from)| *to = (*from).into());
    let largest = lanes::fold(unit, f64::MIN_POSITIVE, f64::abs, f64::max);
    let scale = libm::scalbn(1.0, libm::ilogb(largest));
    unit.iter_mut().for_each(|x| *x *= scale.recip());
    let done = method(MatRef::from_column_major_slice(unit, a.nrows(), a.ncols()), factors)?;
    factors[1.min(factors.len() - 1)]
        .as_mut()
        .col_iter_mut()
        .flat_map(|column| column.iter_mut())
        .for_each(|x| *x *= scale);
    Ok(done)
}

fn thin_qr(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    let [q, r] = factors else { unreachable!("QR has two factors") };
    let (m, n) = a.shape();
    let block = qr::recommended_block_size::<f64>(m, n);
    let (mut reflectors, mut coefficients) = (heap::zeros(m * n)?, heap::zeros(block * n)?);
    let mut reflectors = MatMut::from_column_major_slice_mut(&mut reflectors, m, n);
    let mut coefficients = MatMut::from_column_major_slice_mut(&mut coefficients, block, n);
    reflectors.copy_from(a);
    q.fill(0.0);
    q.as_mut().diagonal_mut().fill(1.0);
    let size = qr::qr_in_place_scratch::<f64>(m, n, block, Par::Seq, Default::default()).or(
        householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>(
            m, block, n,
        ),
    );
    with_scratch(size, |stack| {
        qr::qr_in_place(
            reflectors.as_mut(),
            coefficients.as_mut(),
            Par::Seq,
            stack,
            Default::default(),
        );
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
            reflectors.as_ref(),
            coefficients.as_ref(),
            Conj::No,
            q.as_mut(),
            Par::Seq,
            stack,
        );
    })?;
    r.copy_from(reflectors.as_ref().subrows(0, n));
    Ok(true)
}

/// Undoes on the vectors the reflections that lie below a Hessenberg or tridiagonal form.
fn reflect_back(
    reduced: MatRef<f64>, coefficients: MatRef<f64>, vectors: MatMut<f64>,
) -> Result<()> {
    let ((block, count), columns) = (coefficients.shape(), vectors.ncols());
    let size = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>(
        count, block, columns,
    );
    with_scratch(size, |stack| {
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
            reduced.submatrix(1, 0, count, count),
            coefficients,
            Conj::No,
            vectors.subrows_mut(1, count),
            Par::Seq,
            stack,
        )
    })
}

/// Views a factor of one row as the diagonal matrix that `faer` expects.
fn diagonal<'a>(row: &'a mut MatMut<f64>) -> DiagMut<'a, f64> {
    row.as_mut().row_mut(0).transpose_mut().as_diagonal_mut()
}

fn symmetric_eigen(a: MatRef<f64>, factors: &mut [MatMut<f64>]) -> Result<bool> {
    if a.nrows() <= tridiagonal::LARGEST {
        return tridiagonal::eigenvectors(a, factors);
    }
    let [v, w] = factors else { unreachable!("there are vectors and values") };
    let wanted = ComputeEigenvectors::Yes;
    let size =
        evd::self_adjoint_evd_scratch::<f64>(a.nrows(), wanted, Par::Seq, Default::default());
    let converged = with_scratch(size, |stack| {
        evd::self_adjoint_evd(a, diagonal(w), Some(v.as_mut()), Par::Seq, stack, Default::default())
            .is_ok()
    })?;
    // `faer` gives up on some matrices whose elements span very many orders of magnitude.
    Ok(converged || tridiagonal::eigenvectors(a, factors)?)
}
