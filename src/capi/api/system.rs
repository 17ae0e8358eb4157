//! Versions, modes, devices and the state of the process.

use std::cell::Cell;
use std::ffi::CStr;

use base::mode::{self, NumpyScope};
use base::{Context, MXNET_VERSION, simd};
use engine::library::{self, CudaLibrary};
use engine::{gpu, parallel, profiler, random};
use once_cell::sync::Lazy;

use super::LibFeature;
use crate::capi::boundary::*;

/// The MXNet version whose ABI this is: 10901.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetVersion(out: *mut c_int) -> c_int {
    guard(|| out!(out)?.give(MXNET_VERSION))
}

/// Lines for people: the version of mxrs, the CPU's features, the GPUs, and each of NVIDIA's
/// libraries or how to get it. MXNet lacks this function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mxrs_report(out: *mut *const c_char) -> c_int {
    guard(|| {
        let features = feature_list().into_iter().filter(|&(_, enabled)| enabled);
        let features: Vec<_> =
            features.filter_map(|(name, _)| name.to_str().ok()?.strip_prefix("CPU_")).collect();
        let (arch, threads) = (simd::arch_name(), parallel::threads());
        let mut lines = vec![
            format!("Version: mxrs {}", env!("CARGO_PKG_VERSION")),
            format!("CPU: {threads} threads with {arch} ({})", features.join(" ")),
            match gpu::get(0) {
                Ok(_) => format!("GPUs: {}", gpu::count()),
                Err(error) => format!("GPUs: none ({})", error.message()),
            },
            format!("CUDA: {}", library::major().number()),
        ];
        lines.extend(library::TOOLKIT.map(CudaLibrary::describe));
        out!(out)?.give(Scratch::new(Kind::Report).string(&lines.join("\n")))
    })
}

/// What this build can do: `*features` has `*size` entries, and lasts as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXLibInfoFeatures(
    features: *mut *const LibFeature, size: *mut usize,
) -> c_int {
    struct Table(Vec<LibFeature>);
    // SAFETY: the names point at constant strings.
    unsafe impl Sync for Table {}
    // SAFETY: as above.
    unsafe impl Send for Table {}

    static TABLE: Lazy<Table> = Lazy::new(|| {
        let feature = |(name, enabled): (&CStr, _)| LibFeature { name: name.as_ptr(), enabled };
        Table(feature_list().into_iter().map(feature).collect())
    });
    guard(|| {
        out!(size)?.set(TABLE.0.len());
        out!(features)?.give(TABLE.0.as_ptr())
    })
}

/// OPENCV and LAPACK say that the operators which need them work. The CUDA features are built in,
/// and whether a GPU is present is MXGetGPUCount's to say.
#[rustfmt::skip]
fn feature_list() -> [(&'static CStr, bool); 32] {
    macro_rules! has {
        ($feature:tt) => {{
            #[cfg(target_arch = "x86_64")] { is_x86_feature_detected!($feature) }
            #[cfg(not(target_arch = "x86_64"))] { false }
        }};
    }
    [
        (c"CUDA", true), (c"CUDNN", true), (c"NCCL", true), (c"CUDA_RTC", true), (c"TENSORRT", false),
        (c"CPU_SSE", has!("sse")), (c"CPU_SSE2", has!("sse2")), (c"CPU_SSE3", has!("sse3")),
        (c"CPU_SSE4_1", has!("sse4.1")), (c"CPU_SSE4_2", has!("sse4.2")), (c"CPU_SSE4A", has!("sse4a")),
        (c"CPU_AVX", has!("avx")), (c"CPU_AVX2", has!("avx2")), (c"OPENMP", false), (c"SSE", has!("sse")),
        (c"F16C", has!("f16c")), (c"JEMALLOC", false), (c"BLAS_OPEN", false), (c"BLAS_ATLAS", false),
        (c"BLAS_MKL", false), (c"BLAS_APPLE", false), (c"LAPACK", true), (c"MKLDNN", false),
        (c"OPENCV", true), (c"CAFFE", false), (c"PROFILER", true), (c"DIST_KVSTORE", true),
        (c"CXX14", false), (c"INT64_TENSOR_SIZE", true), (c"SIGNAL_HANDLER", false), (c"DEBUG", false),
        (c"TVM_OP", false),
    ]
}

/// Seeds the random generators of all devices.
#[unsafe(no_mangle)]
pub extern "C" fn MXRandomSeed(seed: c_int) -> c_int {
    guard(|| {
        random::seed_all(seed as u32);
        Ok(())
    })
}

/// Seeds one device's random generator.
#[unsafe(no_mangle)]
pub extern "C" fn MXRandomSeedContext(seed: c_int, dev_type: c_int, dev_id: c_int) -> c_int {
    guard(|| {
        Context::from_codes(dev_type, dev_id).map(|context| random::seed(context, seed as u32))
    })
}

/// Waits for queued work, and saves the profile. The library stays usable, but calls no more delete
/// callbacks.
#[unsafe(no_mangle)]
pub extern "C" fn MXNotifyShutdown() -> c_int {
    guard(|| {
        // Nobody is left to handle a deferred error.
        let _ = engine::wait_all();
        profiler::shut_down();
        SHUT_DOWN.store(true, std::sync::atomic::Ordering::Relaxed);
        Ok(())
    })
}

/// Sets the number of threads that one CPU kernel may use.
#[unsafe(no_mangle)]
pub extern "C" fn MXSetNumOMPThreads(thread_num: c_int) -> c_int {
    guard(|| count!(thread_num).map(parallel::set_threads))
}

/// Stores `bulk_size` for this thread, and gives the previous one. It has no other effect.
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

/// MXGetGPUMemoryInformation64, which fails if a size does not fit an int, as from 2 GiB up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetGPUMemoryInformation(
    dev: c_int, free_mem: *mut c_int, total_mem: *mut c_int,
) -> c_int {
    guard(|| {
        let (free, total) = gpu::get(size!(dev)?)?.memory()?;
        out!(free_mem)?.set_number(free).and(out!(total_mem)?.set_number(total))
    })
}

/// The free and total memory of GPU number `dev`, in bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetGPUMemoryInformation64(
    dev: c_int, free_mem: *mut u64, total_mem: *mut u64,
) -> c_int {
    guard(|| {
        let (free, total) = gpu::get(size!(dev)?)?.memory()?;
        out!(free_mem)?.set_number(free).and(out!(total_mem)?.set_number(total))
    })
}

/// Frees all cached plans with their prepared weights, and returns a device's pooled memory to the
/// system.
#[unsafe(no_mangle)]
pub extern "C" fn MXStorageEmptyCache(dev_type: c_int, dev_id: c_int) -> c_int {
    guard(|| {
        let device = Context::from_codes(dev_type, dev_id)?.device();
        plan::forget_plans();
        engine::empty_cache(device)
    })
}

/// Where NumPy mode is on: 0 not on this thread, 1 on this thread, 2 on all threads. In that mode
/// rank 0 is a scalar and size 0 is an empty axis; outside it both mean unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXIsNumpyShape(curr: *mut c_int) -> c_int {
    guard(|| out!(curr)?.give(mode::numpy_scope() as c_int))
}

/// Turns NumPy mode on for this thread (1), on for all threads (2), or off for both (0). `*prev` is
/// 1 if it applied to this thread before, and otherwise 0.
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

/// No other thread may be reading the environment through C.
pub(crate) unsafe fn set_env(name: &str, value: Option<&str>) -> Result<()> {
    let is_valid = !name.is_empty() && !name.contains('=');
    ensure!(is_valid, "'{name}' is not the name of an environment variable");
    base::platform::process::set_variable(name, value);
    Ok(())
}
