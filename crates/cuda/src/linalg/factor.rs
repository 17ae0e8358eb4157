//! Matrix factorisations through cuSOLVER, and through cuBLAS for the LU of many small matrices.

use backend::{Kernel, Launch};
use base::{DType, Result, Type, bail};
use cudarc::cublas::sys as blas;
use cudarc::cusolver::sys::{self, cublasFillMode_t, cusolverEigMode_t};
use engine::{Address, Memory, nvidia};
use ir::Factorization;

use super::{Cuda, Helpers, Stack};

const LOWER: cublasFillMode_t = cublasFillMode_t::CUBLAS_FILL_MODE_LOWER;

pub struct Factor {
    helpers: Helpers,
    handle: Address,
    kind: Factorization,
    dtype: DType,
    /// The rows and columns of each matrix.
    size: [usize; 2],
}

impl Factor {
    pub fn new(cuda: &'static Cuda, kind: Factorization, input: &Type) -> Result<Self> {
        let (handle, helpers) = (cuda.solver()?, Helpers::new(cuda, input)?);
        Ok(Self {
            helpers,
            handle,
            kind,
            dtype: input.dtype,
            size: [input.shape[2], input.shape[1]],
        })
    }

    /// A stack of scratch space, which is valid while the memory is held.
    fn scratch(&self, matrix_bytes: usize) -> Result<(Stack, Memory)> {
        let memory = self.helpers.cuda.scratch(self.helpers.batch * matrix_bytes)?;
        Ok((Stack { first: memory.address(), matrix_bytes }, memory))
    }

    /// Asks a routine how many elements of workspace it needs, and then calls
    /// `run(matrix, workspace, its length)` for each matrix.
    fn each(
        &self, ask: impl FnOnce(*mut i32) -> Result<()>,
        run: impl Fn(usize, Address, i32) -> Result<()>,
    ) -> Result<()> {
        let mut len = 0;
        ask(&mut len)?;
        let workspace = self.helpers.cuda.scratch(len.max(0) as usize * self.dtype.size())?;
        (0..self.helpers.batch).try_for_each(|matrix| run(matrix, workspace.address(), len))
    }
}

impl Kernel for Factor {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let ([m, n], batch, mut end) = (self.size, self.helpers.batch, launch.outputs[0]);
        let place = |[rows, columns]: [usize; 2]| {
            let stack = Stack { first: end, matrix_bytes: rows * columns * self.dtype.size() };
            end = stack.at(batch);
            stack
        };
        let factors: Vec<_> = self.kind.factors(m, n).into_iter().map(place).collect();
        let (status, _held) = self.scratch(size_of::<i32>())?;
        // SAFETY: by the trait's contract the output holds these stacks, the first of which has the
        // input's size.
        unsafe {
            let (gpu, first) = (self.helpers.cuda.gpu, factors[0]);
            gpu.compute.copy(first.first, launch.inputs[0], batch * first.matrix_bytes)?;
            match (self.kind, &factors[..]) {
                (Factorization::Lu, &[a, order, sign]) => return self.lu(a, order, sign, status),
                (Factorization::Cholesky, &[a]) => self.cholesky(a, status)?,
                (Factorization::Qr, &[a, r]) => self.qr(a, r, status)?,
                (Factorization::SymmetricEigen, &[a, w]) => self.symmetric_eigen(a, w, status)?,
                (Factorization::Svd, &[a, s, vt]) => self.svd(a, s, vt, status)?,
                (kind, _) => bail!("internal error: {kind:?} reached cuSOLVER"),
            }
            self.helpers.run(c"mark_failures", batch, &[status.first, first.first, m * n, batch])
        }
    }
}

/// Each turns the matrices `a` into their first factors, and writes a status for each.
///
/// # Safety
/// The stacks must have the sizes of the factors, and the device must be current.
impl Factor {
    unsafe fn cholesky(&self, a: Stack, status: Stack) -> Result<()> {
        let (dtype, handle, [_, n]) = (self.dtype, self.handle, self.size);
        // SAFETY: by the contract above.
        unsafe {
            if self.helpers.prefers_batches(n) {
                return self.helpers.in_batches([a], |start, count, [a]| {
                    call!(dtype => sys::cusolverDnSpotrfBatched | cusolverDnDpotrfBatched,
                        handle, LOWER, n, a, n, status.at(start), count)
                });
            }
            self.each(
                |len| {
                    call!(dtype => sys::cusolverDnSpotrf_bufferSize | cusolverDnDpotrf_bufferSize,
                        handle, LOWER, n, a.first, n, len)
                },
                |i, work, len| {
                    call!(dtype => sys::cusolverDnSpotrf | cusolverDnDpotrf,
                        handle, LOWER, n, a.at(i), n, work, len, status.at(i))
                },
            )
        }
    }

    unsafe fn lu(&self, a: Stack, order: Stack, sign: Stack, status: Stack) -> Result<()> {
        let (dtype, handle, [_, n], batch) =
            (self.dtype, self.handle, self.size, self.helpers.batch);
        let (swaps, _held) = self.scratch(n * size_of::<i32>())?;
        // SAFETY: by the contract above.
        unsafe {
            if self.helpers.prefers_batches(n) {
                let handle = self.helpers.cuda.blas()?;
                self.helpers.in_batches([a], |start, count, [a]| {
                    call!(dtype => blas::cublasSgetrfBatched | cublasDgetrfBatched,
                        handle, n, a, n, swaps.at(start), status.at(start), count)
                })?;
            } else {
                self.each(
                    |len| {
                        call!(dtype => sys::cusolverDnSgetrf_bufferSize | cusolverDnDgetrf_bufferSize,
                            handle, n, n, a.first, n, len)
                    },
                    |i, work, _| {
                        call!(dtype => sys::cusolverDnSgetrf | cusolverDnDgetrf,
                            handle, n, n, a.at(i), n, work, swaps.at(i), status.at(i))
                    },
                )?;
            }
            self.helpers.run(
                c"apply_swaps",
                batch,
                &[swaps.first, order.first, sign.first, n, batch],
            )
        }
    }

    unsafe fn qr(&self, a: Stack, r: Stack, status: Stack) -> Result<()> {
        let (dtype, handle, [m, n]) = (self.dtype, self.handle, self.size);
        let ((tau, _held), columns) = (self.scratch(n * dtype.size())?, self.helpers.batch * n);
        // SAFETY: by the contract above.
        unsafe {
            self.each(
                |len| {
                    call!(dtype => sys::cusolverDnSgeqrf_bufferSize | cusolverDnDgeqrf_bufferSize,
                        handle, m, n, a.first, m, len)
                },
                |i, work, len| {
                    call!(dtype => sys::cusolverDnSgeqrf | cusolverDnDgeqrf,
                        handle, m, n, a.at(i), m, tau.at(i), work, len, status.at(i))
                },
            )?;
            self.helpers.run(c"leading_rows", columns * n, &[a.first, r.first, m, n, columns])?;
            self.each(
                |len| {
                    call!(dtype => sys::cusolverDnSorgqr_bufferSize | cusolverDnDorgqr_bufferSize,
                        handle, m, n, n, a.first, m, tau.first, len)
                },
                |i, work, len| {
                    call!(dtype => sys::cusolverDnSorgqr | cusolverDnDorgqr,
                        handle, m, n, n, a.at(i), m, tau.at(i), work, len, status.at(i))
                },
            )
        }
    }

    unsafe fn symmetric_eigen(&self, a: Stack, w: Stack, status: Stack) -> Result<()> {
        let (dtype, handle, [_, n]) = (self.dtype, self.handle, self.size);
        let vectors = cusolverEigMode_t::CUSOLVER_EIG_MODE_VECTOR;
        // SAFETY: by the contract above.
        unsafe {
            self.each(
                |len| {
                    call!(dtype => sys::cusolverDnSsyevd_bufferSize | cusolverDnDsyevd_bufferSize,
                        handle, vectors, LOWER, n, a.first, n, w.first, len)
                },
                |i, work, len| {
                    call!(dtype => sys::cusolverDnSsyevd | cusolverDnDsyevd,
                        handle, vectors, LOWER, n, a.at(i), n, w.at(i), work, len, status.at(i))
                },
            )
        }
    }

    unsafe fn svd(&self, a: Stack, s: Stack, vt: Stack, status: Stack) -> Result<()> {
        let (dtype, handle, [m, n], cuda) = (self.dtype, self.handle, self.size, self.helpers.cuda);
        let (spoiled, unconverged) = (cuda.scratch(a.matrix_bytes)?, cuda.scratch(s.matrix_bytes)?);
        let (spoiled, unconverged, thin) = (spoiled.address(), unconverged.address(), b'S');
        // SAFETY: by the contract above; the routine overwrites its matrix, so it gets a copy.
        unsafe {
            self.each(
                |len| {
                    call!(dtype => sys::cusolverDnSgesvd_bufferSize | cusolverDnDgesvd_bufferSize,
                        handle, m, n, len)
                },
                |i, work, len| {
                    cuda.gpu.compute.copy(spoiled, a.at(i), a.matrix_bytes)?;
                    call!(dtype => sys::cusolverDnSgesvd | cusolverDnDgesvd,
                        handle, thin, thin, m, n, spoiled, m, s.at(i), a.at(i), m, vt.at(i), n, work, len, unconverged, status.at(i))
                },
            )
        }
    }
}
