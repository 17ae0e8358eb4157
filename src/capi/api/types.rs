//! The types that `mxnet/c_api.h` declares.

use std::ffi::{c_char, c_int, c_uint, c_void};

pub type mx_uint = u32;
pub type mx_float = f32;
pub type dim_t = i64;

/// An array. The caller frees each handle once, with MXNDArrayFree.
pub type NDArrayHandle = *mut c_void;
/// A legacy function. The library owns it.
pub type FunctionHandle = *const c_void;
/// An operator. The library owns it, and aliases share one.
pub type AtomicSymbolCreator = *mut c_void;
pub type CachedOpHandle = *mut c_void;
pub type SymbolHandle = *mut c_void;
pub type AtomicSymbolHandle = *mut c_void;
pub type ExecutorHandle = *mut c_void;
/// A kind of data iterator. The library owns it.
pub type DataIterCreator = *mut c_void;
pub type DataIterHandle = *mut c_void;
pub type KVStoreHandle = *mut c_void;
pub type RecordIOHandle = *mut c_void;
pub type RtcHandle = *mut c_void;
pub type CudaModuleHandle = *mut c_void;
pub type CudaKernelHandle = *mut c_void;
pub type ProfileHandle = *mut c_void;
pub type DLManagedTensorHandle = *mut c_void;

/// What the refused MXEnginePush functions take.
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

#[repr(C)]
pub struct LibFeature {
    pub name: *const c_char,
    pub enabled: bool,
}

pub type MXGenericCallback = Option<unsafe extern "C" fn() -> c_int>;

/// A frontend's callbacks, each with its context.
#[repr(C)]
pub struct MXCallbackList {
    pub num_callbacks: c_int,
    pub callbacks: *mut MXGenericCallback,
    pub contexts: *mut *mut c_void,
}

#[repr(C)]
pub enum CustomOpCallbacks {
    kCustomOpDelete,
    kCustomOpForward,
    kCustomOpBackward,
}

#[repr(C)]
pub enum CustomOpPropCallbacks {
    kCustomOpPropDelete,
    kCustomOpPropListArguments,
    kCustomOpPropListOutputs,
    kCustomOpPropListAuxiliaryStates,
    kCustomOpPropInferShape,
    kCustomOpPropDeclareBackwardDependency,
    kCustomOpPropCreateOperator,
    kCustomOpPropInferType,
    kCustomOpPropInferStorageType,
    kCustomOpPropBackwardInferStorageType,
}

#[repr(C)]
pub enum CustomFunctionCallbacks {
    kCustomFunctionBackward,
    kCustomFunctionDelete,
}

pub type CustomOpCreateFunc = Option<
    unsafe extern "C" fn(
        *const c_char,
        c_int,
        *mut *mut c_uint,
        *const c_int,
        *const c_int,
        *mut MXCallbackList,
        *mut c_void,
    ) -> c_int,
>;
pub type CustomOpPropCreator = Option<
    unsafe extern "C" fn(
        *const c_char,
        c_int,
        *mut *const c_char,
        *mut *const c_char,
        *mut MXCallbackList,
    ) -> c_int,
>;

/// Receives a key, the pushed sum, the stored value, and the caller's context.
pub type MXKVStoreUpdater =
    Option<unsafe extern "C" fn(c_int, NDArrayHandle, NDArrayHandle, *mut c_void)>;
pub type MXKVStoreStrUpdater =
    Option<unsafe extern "C" fn(*const c_char, NDArrayHandle, NDArrayHandle, *mut c_void)>;
/// Receives a command's number and text, and the caller's context.
pub type MXKVStoreServerController =
    Option<unsafe extern "C" fn(c_int, *const c_char, *mut c_void)>;
