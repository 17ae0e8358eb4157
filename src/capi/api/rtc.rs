//! Compiling and launching a program's own CUDA kernels.

use std::ffi::CString;
use std::sync::Arc;

use base::{DType, ResultExt};
use cuda::user::{Argument, Parameter, Shape, Source, UserKernel, UserModule};

use super::{CudaKernelHandle, CudaModuleHandle};
use crate::capi::boundary::*;
use crate::runtime::NDArray;

impl Handle for Arc<UserModule> {
    const NAME: &str = "CudaModule";
}

impl Handle for UserKernel {
    const NAME: &str = "CudaKernel";
}

/// Compiles the CUDA C++ in `source` with NVRTC, which is given the command-line `options`.
/// `exports` names the kernels that are not `extern "C"`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRtcCudaModuleCreate(
    source: *const c_char, num_options: c_int, options: *mut *const c_char, num_exports: c_int,
    exports: *mut *const c_char, out: *mut CudaModuleHandle,
) -> c_int {
    guard(|| {
        let owned = |texts: Vec<&str>| texts.into_iter().map(c_string).collect::<Vec<CString>>();
        let source = Source {
            text: c_string(text!(source)?),
            options: owned(texts!(options, num_options)?),
            exports: owned(texts!(exports, num_exports)?),
            is_for_hopper: false,
        };
        out!(out)?.give(new_handle(Arc::new(UserModule::new(source).about(|| "CudaModule")?)))
    })
}

/// Frees a module. Its kernels still work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRtcCudaModuleFree(handle: CudaModuleHandle) -> c_int {
    free::<Arc<UserModule>>(handle)
}

/// The module's kernel `name`. For each of its `num_args` parameters, `is_ndarray` says whether it
/// is an array, `is_const` whether the kernel only reads it, and `arg_types` has its mxrs_dtype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRtcCudaKernelCreate(
    handle: CudaModuleHandle, name: *const c_char, num_args: c_int, is_ndarray: *mut c_int,
    is_const: *mut c_int, arg_types: *mut c_int, out: *mut CudaKernelHandle,
) -> c_int {
    guard(|| {
        let flags = list!(is_ndarray, num_args)?.iter().zip(list!(is_const, num_args)?);
        let parameter = |((&array, &constant), &code): ((&c_int, &c_int), &c_int)| {
            let dtype = DType::from_code(code)?;
            Ok(Parameter { dtype, is_array: array != 0, is_const: constant != 0 })
        };
        let parameters = flags.zip(list!(arg_types, num_args)?).map(parameter);
        let (name, parameters) = (c_string(text!(name)?), parameters.collect::<Result<_>>()?);
        out!(out)?.give(new_handle(get!(Arc<UserModule>, handle)?.kernel(name, parameters)))
    })
}

/// Frees a kernel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRtcCudaKernelFree(handle: CudaKernelHandle) -> c_int {
    free::<UserKernel>(handle)
}

/// Queues a kernel on GPU `dev_id`. `args` has for each parameter an array's handle, or the address
/// of a number. `grid_dim_...` count blocks, `block_dim_...` count the threads of a block, and
/// `shared_mem` is a block's dynamic shared memory in bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRtcCudaKernelCall(
    handle: CudaKernelHandle, dev_id: c_int, args: *mut *mut c_void, grid_dim_x: u32,
    grid_dim_y: u32, grid_dim_z: u32, block_dim_x: u32, block_dim_y: u32, block_dim_z: u32,
    shared_mem: u32,
) -> c_int {
    guard(|| {
        let kernel = get!(UserKernel, handle)?;
        let argument = |(&args, parameter): (&*mut c_void, &Parameter)| match parameter.is_array {
            true => get!(NDArray, args)?.tensor().map(Argument::Array),
            false => to_slice(args.cast(), parameter.dtype.size(), "args").map(Argument::Number),
        };
        let given = to_slice(args, kernel.parameters.len(), "args")?.iter().zip(&kernel.parameters);
        let shape = Shape {
            blocks: [grid_dim_x, grid_dim_y, grid_dim_z],
            threads: [block_dim_x, block_dim_y, block_dim_z],
            shared_bytes: shared_mem,
        };
        kernel.launch(size!(dev_id)?, &given.map(argument).collect::<Result<Vec<_>>>()?, shape)
    })
}
