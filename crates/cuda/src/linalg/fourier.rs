//! Fourier transforms through cuFFT.

use std::ptr;

use backend::{Kernel, Launch};
use base::{DType, Result, Type};
use cudarc::cufft::sys::{self, cufftHandle, cufftType};
use engine::{library, nvidia};

use super::{Cuda, Status};

pub struct Fourier {
    cuda: &'static Cuda,
    plan: cufftHandle,
    workspace_bytes: usize,
    /// The sign of the exponent.
    direction: i32,
    ty: Type,
}

impl Fourier {
    pub fn new(cuda: &'static Cuda, inverse: bool, ty: &Type) -> Result<Self> {
        library::CUFFT.load()?;
        cuda.gpu.bind()?;
        let (rows, mut n, gapless) = (ty.shape[0] as i64, ty.shape[1] as i64, ptr::null_mut());
        let kind = if ty.dtype == DType::F64 { cufftType::CUFFT_Z2Z } else { cufftType::CUFFT_C2C };
        let (mut plan, direction) = (0, if inverse { 1 } else { -1 });
        // SAFETY: the library is loaded, the device is current, and the pointers are valid.
        unsafe {
            nvidia!(sys::cufftCreate(&mut plan)).check()?;
            let mut kernel = Self { cuda, plan, workspace_bytes: 0, direction, ty: ty.clone() };
            nvidia!(sys::cufftSetAutoAllocation(plan, 0)).check()?;
            let bytes = &mut kernel.workspace_bytes;
            nvidia!(sys::cufftMakePlanMany64(
                plan, 1, &mut n, gapless, 1, 0, gapless, 1, 0, kind, rows, bytes,
            ))
            .check()?;
            nvidia!(sys::cufftSetStream(plan, cuda.gpu.compute.raw().cast())).check()?;
            Ok(kernel)
        }
    }
}

impl Drop for Fourier {
    fn drop(&mut self) {
        if self.cuda.gpu.synchronize().is_ok() {
            // SAFETY: the plan was created, and its queued transforms have finished.
            unsafe { nvidia!(sys::cufftDestroy(self.plan)) };
        }
    }
}

impl Kernel for Fourier {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (dtype, bytes, output) = (self.ty.dtype, self.ty.bytes(), launch.outputs[0]);
        let workspace = self.cuda.scratch(self.workspace_bytes)?;
        // cuFFT wants whole complex numbers aligned, which a view of real ones need not be.
        let is_aligned = output.is_multiple_of(2 * dtype.size());
        let aligned = self.cuda.workspace(if is_aligned { 0 } else { bytes })?;
        let data = if is_aligned { output } else { aligned.address() };
        // SAFETY: by the trait's contract both operands have the size that was planned for.
        unsafe {
            self.cuda.gpu.compute.copy(data, launch.inputs[0], bytes)?;
            nvidia!(sys::cufftSetWorkArea(self.plan, workspace.address() as _)).check()?;
            call!(dtype => sys::cufftExecC2C | cufftExecZ2Z,
                self.plan, data, data, self.direction)?;
            if is_aligned { Ok(()) } else { self.cuda.gpu.compute.copy(output, data, bytes) }
        }
    }
}
