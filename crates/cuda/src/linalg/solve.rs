//! Solving with triangular matrices, through cuBLAS.
//!
//! It is column-major, so to it our `a x = b` reads `xᵀ aᵀ = bᵀ`, with the other triangle.

use backend::{Kernel, Launch};
use base::{DType, Result, Type};
use cudarc::cublas::sys::{
    self, cublasDiagType_t as Diagonal, cublasFillMode_t as Fill, cublasOperation_t,
    cublasSideMode_t,
};
use engine::{Address, nvidia};
use ir::Triangle;

use super::{Cuda, Helpers, Stack};

pub struct Solve {
    helpers: Helpers,
    handle: Address,
    triangle: Triangle,
    result: Type,
}

impl Solve {
    pub fn new(cuda: &'static Cuda, triangle: Triangle, result: &Type) -> Result<Self> {
        let (handle, helpers) = (cuda.blas()?, Helpers::new(cuda, result)?);
        Ok(Self { helpers, handle, triangle, result: result.clone() })
    }
}

impl Kernel for Solve {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (dtype, [batch, n, k]) = (self.result.dtype, [0, 1, 2].map(|i| self.result.shape[i]));
        let a = Stack { first: launch.inputs[0], matrix_bytes: n * n * dtype.size() };
        let x = Stack { first: launch.outputs[0], matrix_bytes: n * k * dtype.size() };
        let Triangle { lower, unit } = self.triangle;
        let fill = if lower { Fill::CUBLAS_FILL_MODE_UPPER } else { Fill::CUBLAS_FILL_MODE_LOWER };
        let diagonal =
            if unit { Diagonal::CUBLAS_DIAG_UNIT } else { Diagonal::CUBLAS_DIAG_NON_UNIT };
        let (side, plain) = (cublasSideMode_t::CUBLAS_SIDE_RIGHT, cublasOperation_t::CUBLAS_OP_N);
        // A float32 factor is the first half of its word.
        let one = if dtype == DType::F64 { 1f64.to_bits() } else { 1f32.to_bits().into() };
        let (handle, one) = (self.handle, &raw const one);
        // SAFETY: by the trait's contract the stacks have these sizes; the routines solve in place.
        unsafe {
            self.helpers.cuda.gpu.compute.copy(x.first, launch.inputs[1], self.result.bytes())?;
            if self.helpers.prefers_batches(n.max(k)) {
                return self.helpers.in_batches([a, x], |_, count, [a, x]| {
                    call!(dtype => sys::cublasStrsmBatched | cublasDtrsmBatched,
                        handle, side, fill, plain, diagonal, k, n, one, a, n, x, k, count)
                });
            }
            (0..batch).try_for_each(|i| {
                call!(dtype => sys::cublasStrsm_v2 | cublasDtrsm_v2,
                    handle, side, fill, plain, diagonal, k, n, one, a.at(i), n, x.at(i), k)
            })
        }
    }
}
