//! Handles, and the types of callbacks.

use std::ffi::{c_char, c_int, c_void};

use super::NDArrayHandle;

/// The size of an axis.
pub type dim_t = i64;

/// An operator. The library owns it, and aliases share one.
pub type AtomicSymbolCreator = *mut c_void;
/// A graph of operators, with some of its values as outputs. MXSymbolFree frees it.
pub type SymbolHandle = *mut c_void;
/// A symbol that is bound to arrays. MXExecutorFree frees it.
pub type ExecutorHandle = *mut c_void;
/// A symbol that is called like an operator. MXFreeCachedOp frees it.
pub type CachedOpHandle = *mut c_void;
/// A kind of data iterator. The library owns it.
pub type DataIterCreator = *mut c_void;
/// A data iterator. MXDataIterFree frees it.
pub type DataIterHandle = *mut c_void;
/// A key-value store. MXKVStoreFree frees it.
pub type KVStoreHandle = *mut c_void;
/// An open file of records. MXRecordIOReaderFree or MXRecordIOWriterFree frees it.
pub type RecordIOHandle = *mut c_void;
/// Compiled CUDA code. MXRtcCudaModuleFree frees it.
pub type CudaModuleHandle = *mut c_void;
/// One kernel of a module. MXRtcCudaKernelFree frees it.
pub type CudaKernelHandle = *mut c_void;
/// A domain, span or counter of the profiler. MXProfileDestroyHandle frees it.
pub type ProfileHandle = *mut c_void;
/// The address of a DLManagedTensor. Its own deleter frees it.
pub type DLManagedTensorHandle = *mut c_void;
/// A legacy function. The library owns it.
pub type FunctionHandle = *const c_void;

/// No function takes one.
pub type AtomicSymbolHandle = *mut c_void;
/// Only functions that always fail take this type or the next six.
pub type RtcHandle = *mut c_void;
pub type ContextHandle = *const c_void;
pub type EngineFnPropertyHandle = *const c_void;
pub type EngineVarHandle = *mut c_void;
pub type EngineAsyncFunc = Option<unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_void)>;
pub type EngineSyncFunc = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;
pub type EngineFuncParamDeleter = Option<unsafe extern "C" fn(*mut c_void)>;

/// Receives a value's name, a new handle to it that the callee frees, and the caller's context.
pub type ExecutorMonitorCallback =
    Option<unsafe extern "C" fn(*const c_char, NDArrayHandle, *mut c_void)>;
/// Receives a value's name, its operator's name, and a new handle to it that the callee frees.
pub type CachedOpMonitorCallback =
    Option<unsafe extern "C" fn(*const c_char, *const c_char, NDArrayHandle)>;

/// Receives a key, the pushed sum, the stored value, and the caller's context. It updates the
/// stored value in place, and frees both handles.
pub type MXKVStoreUpdater =
    Option<unsafe extern "C" fn(c_int, NDArrayHandle, NDArrayHandle, *mut c_void)>;
/// MXKVStoreUpdater, with a name as the key.
pub type MXKVStoreStrUpdater =
    Option<unsafe extern "C" fn(*const c_char, NDArrayHandle, NDArrayHandle, *mut c_void)>;
/// It would receive a server's commands, but mxrs has no servers and never calls it.
pub type MXKVStoreServerController =
    Option<unsafe extern "C" fn(c_int, *const c_char, *mut c_void)>;

/// One entry of the table that MXLibInfoFeatures returns.
#[repr(C)]
pub struct LibFeature {
    pub name: *const c_char,
    pub enabled: bool,
}
