//! Compiled kernels on a device, and launching them.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys;

use super::{Cuda, nvrtc};
use crate::base::{DType, Result, ensure};
use crate::engine::Address;
use crate::engine::gpu::{Gpu, check, query};

/// The threads of every block.
pub const THREADS: usize = 256;

pub struct Module {
    gpu: &'static Gpu,
    handle: Address,
}

impl Drop for Module {
    fn drop(&mut self) {
        if self.gpu.synchronize().is_ok() {
            // SAFETY: no function of the module is left, and its queued launches have finished.
            unsafe { sys::cuModuleUnload(self.handle as sys::CUmodule) };
        }
    }
}

pub struct Function {
    module: Arc<Module>,
    handle: Address,
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: [usize; 2],
    pub threads: [usize; 2],
}

impl Grid {
    /// For a kernel that loops over `count` items with `FOR_EACH`.
    pub fn covering(count: usize) -> Self {
        Self { blocks: [count.div_ceil(THREADS).clamp(1, 1 << 20), 1], threads: [THREADS, 1] }
    }
}

/// The type's name in `prelude.cuh`.
pub fn type_name(dtype: DType) -> &'static str {
    if dtype == DType::Bool { "boolean" } else { dtype.name() }
}

/// The integer type for offsets up to `extent`. The narrow one leaves room to step past the end.
pub fn index_type(extent: usize) -> &'static str {
    if extent < 1 << 30 { "int32" } else { "int64" }
}

impl Cuda {
    pub(super) fn function(&self, source: &str, name: &CStr) -> Result<Function> {
        self.gpu.bind()?;
        let module = self.modules.get_or_make(source, || {
            let image = nvrtc::image(source, self.gpu.architecture)?;
            // SAFETY: the image is NVRTC's own output.
            let load = |module| unsafe { sys::cuModuleLoadData(module, image.as_ptr().cast()) };
            Ok(Arc::new(Module {
                gpu: self.gpu,
                handle: query(ptr::null_mut(), "load a kernel", load)? as Address,
            }))
        })?;
        // SAFETY: the module is loaded, and the name is a C string.
        let find = |function| unsafe {
            sys::cuModuleGetFunction(function, module.handle as sys::CUmodule, name.as_ptr())
        };
        Ok(Function { handle: query(ptr::null_mut(), "find a kernel", find)? as Address, module })
    }
}

impl Function {
    /// Queues the kernel on the device's stream.
    ///
    /// # Safety
    /// `words` must be its arguments, and the device must be current.
    pub unsafe fn launch(&self, grid: Grid, words: &[u64]) -> Result<()> {
        /// The markers of the driver's `extra` list, which takes all the arguments as one block.
        const BUFFER: usize = 1;
        const BUFFER_SIZE: usize = 2;
        ensure!(grid.blocks[0] <= i32::MAX as usize, "the array is too large for one GPU kernel");
        let size = size_of_val(words);
        let mut extra =
            [BUFFER, words.as_ptr() as usize, BUFFER_SIZE, ptr::from_ref(&size) as usize, 0];
        let ([bx, by], [tx, ty]) = (grid.blocks.map(|n| n as u32), grid.threads.map(|n| n as u32));
        let (function, stream) = (self.handle as sys::CUfunction, self.module.gpu.stream());
        let extra = extra.as_mut_ptr().cast::<*mut c_void>();
        // SAFETY: by the contract above; the driver copies the arguments before it returns.
        let status = unsafe {
            sys::cuLaunchKernel(function, bx, by, 1, tx, ty, 1, 0, stream, ptr::null_mut(), extra)
        };
        check(status, "launch a kernel")
    }
}
