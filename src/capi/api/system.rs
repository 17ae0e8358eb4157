//! Errors, versions, modes, devices and the state of the process.

use std::cell::Cell;
use std::ffi::CStr;

use super::LibFeature;
use crate::base::mode::{self, NumpyScope};
use crate::base::{Context, MXNET_VERSION};
use crate::capi::boundary::*;
use crate::engine::{self, gpu, parallel, random};

/// The message of this thread's last failure. Other functions return 0, or -1 on failure.
#[unsafe(no_mangle)]
pub extern "C" fn MXGetLastError() -> *const c_char {
    last_error()
}

/// The MXNet version whose ABI this is: 10901.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetVersion(out: *mut c_int) -> c_int {
    guard(|| out!(out)?.give(MXNET_VERSION))
}

/// What this build can do. The table lives as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXLibInfoFeatures(
    features: *mut *const LibFeature, size: *mut usize,
) -> c_int {
    struct Table([LibFeature; 32]);
    // SAFETY: the names point at constant strings.
    unsafe impl Sync for Table {}

    const fn feature(name: &CStr, enabled: bool) -> LibFeature {
        LibFeature { name: name.as_ptr(), enabled }
    }
    const X86: bool = cfg!(target_arch = "x86_64");
    // The CUDA features are built in; whether a GPU is present is MXGetGPUCount's to say.
    #[rustfmt::skip]
    static TABLE: Table = Table([
        feature(c"CUDA", true), feature(c"CUDNN", true), feature(c"NCCL", false), feature(c"CUDA_RTC", false),
        feature(c"TENSORRT", false), feature(c"CPU_SSE", X86), feature(c"CPU_SSE2", X86), feature(c"CPU_SSE3", X86),
        feature(c"CPU_SSE4_1", X86), feature(c"CPU_SSE4_2", X86), feature(c"CPU_SSE4A", false),
        feature(c"CPU_AVX", X86), feature(c"CPU_AVX2", X86), feature(c"OPENMP", false), feature(c"SSE", X86),
        feature(c"F16C", X86), feature(c"JEMALLOC", false), feature(c"BLAS_OPEN", false),
        feature(c"BLAS_ATLAS", false), feature(c"BLAS_MKL", false), feature(c"BLAS_APPLE", false),
        feature(c"LAPACK", false), feature(c"MKLDNN", false), feature(c"OPENCV", false), feature(c"CAFFE", false),
        feature(c"PROFILER", false), feature(c"DIST_KVSTORE", false), feature(c"CXX14", false),
        feature(c"INT64_TENSOR_SIZE", true), feature(c"SIGNAL_HANDLER", false), feature(c"DEBUG", false),
        feature(c"TVM_OP", false),
    ]);
    guard(|| {
        out!(size)?.set(TABLE.0.len());
        out!(features)?.give(TABLE.0.as_ptr())
    })
}

/// Seeds the generators of all devices.
#[unsafe(no_mangle)]
pub extern "C" fn MXRandomSeed(seed: c_int) -> c_int {
    guard(|| {
        random::seed_all(seed as u32);
        Ok(())
    })
}

/// Seeds one device's generator.
#[unsafe(no_mangle)]
pub extern "C" fn MXRandomSeedContext(seed: c_int, dev_type: c_int, dev_id: c_int) -> c_int {
    guard(|| {
        Context::from_codes(dev_type, dev_id).map(|context| random::seed(context, seed as u32))
    })
}

/// Waits for queued work. The library stays usable, but calls no more delete callbacks.
#[unsafe(no_mangle)]
pub extern "C" fn MXNotifyShutdown() -> c_int {
    guard(|| {
        // Nobody is left to handle a deferred error.
        let _ = engine::wait_all();
        SHUT_DOWN.store(true, std::sync::atomic::Ordering::Relaxed);
        Ok(())
    })
}

/// Sets the number of threads that one CPU kernel may use.
#[unsafe(no_mangle)]
pub extern "C" fn MXSetNumOMPThreads(thread_num: c_int) -> c_int {
    guard(|| size!(thread_num).map(parallel::set_threads))
}

/// Stores a number and returns the previous one. Work is issued at once, so it has no effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXEngineSetBulkSize(
    bulk_size: c_int, prev_bulk_size: *mut c_int,
) -> c_int {
    thread_local!(static BULK_SIZE: Cell<c_int> = const { Cell::new(0) });
    guard(|| out!(prev_bulk_size)?.give(BULK_SIZE.replace(bulk_size)))
}

/// The number of GPUs; 0 without a driver.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetGPUCount(out: *mut c_int) -> c_int {
    guard(|| out!(out)?.set_number(gpu::count()))
}

/// A GPU's free and total memory, in bytes that must fit an int.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetGPUMemoryInformation(
    dev: c_int, free_mem: *mut c_int, total_mem: *mut c_int,
) -> c_int {
    guard(|| {
        let (free, total) = gpu::get(size!(dev)?)?.memory()?;
        out!(free_mem)?.set_number(free).and(out!(total_mem)?.set_number(total))
    })
}

/// A GPU's free and total memory, in bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetGPUMemoryInformation64(
    dev: c_int, free_mem: *mut u64, total_mem: *mut u64,
) -> c_int {
    guard(|| {
        let (free, total) = gpu::get(size!(dev)?)?.memory()?;
        out!(free_mem)?.set_number(free).and(out!(total_mem)?.set_number(total))
    })
}

/// Returns a device's pooled memory to the system.
#[unsafe(no_mangle)]
pub extern "C" fn MXStorageEmptyCache(dev_type: c_int, dev_id: c_int) -> c_int {
    guard(|| engine::empty_cache(Context::from_codes(dev_type, dev_id)?.device()))
}

/// Where NumPy shape semantics apply: 0 nowhere, 1 on this thread, 2 on all threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXIsNumpyShape(curr: *mut c_int) -> c_int {
    guard(|| out!(curr)?.give(mode::numpy_scope() as c_int))
}

/// Sets that, and reports whether they applied to this thread before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSetIsNumpyShape(is_np_shape: c_int, prev: *mut c_int) -> c_int {
    guard(|| {
        let scope = [NumpyScope::Off, NumpyScope::Thread, NumpyScope::Process]
            .into_iter()
            .find(|&s| s as c_int == is_np_shape);
        out!(prev)?.set(mode::is_numpy().into());
        scope
            .map(mode::set_numpy_scope)
            .ok_or_else(|| err!("is_np_shape must be 0, 1 or 2, not {is_np_shape}"))
    })
}
