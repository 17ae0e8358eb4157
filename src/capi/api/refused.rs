//! Functions that always fail, with a message that gives the reason.

use super::{
    ContextHandle, EngineAsyncFunc, EngineFnPropertyHandle, EngineFuncParamDeleter, EngineSyncFunc,
    EngineVarHandle, NDArrayHandle, RtcHandle, SymbolHandle,
};
use crate::capi::boundary::*;

const OLD_RTC: &str = "MXNet removed it; use MXRtcCudaModuleCreate (mx.rtc.CudaModule)";
const ENGINE: &str = "it passes C++ objects of MXNet's engine; use MXCustomOpRegister, or wait for \
                      the arrays and compute on MXNDArrayGetData";

pub(crate) fn refuse(function: &str, reason: &str) -> c_int {
    guard(|| bail!("{function} is not supported: {reason}"))
}

/// Always fails; use MXRtcCudaModuleCreate.
#[unsafe(no_mangle)]
pub extern "C" fn MXRtcCreate(
    _name: *mut c_char, _num_input: u32, _num_output: u32, _input_names: *mut *mut c_char,
    _output_names: *mut *mut c_char, _inputs: *mut NDArrayHandle, _outputs: *mut NDArrayHandle,
    _kernel: *mut c_char, _out: *mut RtcHandle,
) -> c_int {
    refuse("MXRtcCreate", OLD_RTC)
}

/// Always fails; use MXRtcCudaKernelCall.
#[unsafe(no_mangle)]
pub extern "C" fn MXRtcPush(
    _handle: RtcHandle, _num_input: u32, _num_output: u32, _inputs: *mut NDArrayHandle,
    _outputs: *mut NDArrayHandle, _grid_x: u32, _grid_y: u32, _grid_z: u32, _block_x: u32,
    _block_y: u32, _block_z: u32,
) -> c_int {
    refuse("MXRtcPush", OLD_RTC)
}

/// Always fails; use MXRtcCudaModuleFree.
#[unsafe(no_mangle)]
pub extern "C" fn MXRtcFree(_handle: RtcHandle) -> c_int {
    refuse("MXRtcFree", OLD_RTC)
}

/// Always fails; use MXExecutorBackward or MXAutogradBackward.
#[unsafe(no_mangle)]
pub extern "C" fn MXSymbolGrad(
    _sym: SymbolHandle, _num_wrt: u32, _wrt: *mut *const c_char, _out: *mut SymbolHandle,
) -> c_int {
    refuse("MXSymbolGrad", "MXNet never built it; use an Executor's backward pass, or autograd")
}

/// Always fails; use MXCustomOpRegister.
#[unsafe(no_mangle)]
pub extern "C" fn MXEnginePushAsync(
    _async_func: EngineAsyncFunc, _func_param: *mut c_void, _deleter: EngineFuncParamDeleter,
    _ctx_handle: ContextHandle, _const_vars: EngineVarHandle, _num_const_vars: c_int,
    _mutable_vars: EngineVarHandle, _num_mutable_vars: c_int, _prop_handle: EngineFnPropertyHandle,
    _priority: c_int, _opr_name: *const c_char, _wait: bool,
) -> c_int {
    refuse("MXEnginePushAsync", ENGINE)
}

/// Always fails; use MXCustomOpRegister.
#[unsafe(no_mangle)]
pub extern "C" fn MXEnginePushSync(
    _sync_func: EngineSyncFunc, _func_param: *mut c_void, _deleter: EngineFuncParamDeleter,
    _ctx_handle: ContextHandle, _const_vars: EngineVarHandle, _num_const_vars: c_int,
    _mutable_vars: EngineVarHandle, _num_mutable_vars: c_int, _prop_handle: EngineFnPropertyHandle,
    _priority: c_int, _opr_name: *const c_char,
) -> c_int {
    refuse("MXEnginePushSync", ENGINE)
}

/// Always fails; use MXCustomOpRegister.
#[unsafe(no_mangle)]
pub extern "C" fn MXEnginePushAsyncND(
    _async_func: EngineAsyncFunc, _func_param: *mut c_void, _deleter: EngineFuncParamDeleter,
    _ctx_handle: ContextHandle, _const_nds: *mut NDArrayHandle, _num_const_nds: c_int,
    _mutable_nds: *mut NDArrayHandle, _num_mutable_nds: c_int,
    _prop_handle: EngineFnPropertyHandle, _priority: c_int, _opr_name: *const c_char, _wait: bool,
) -> c_int {
    refuse("MXEnginePushAsyncND", ENGINE)
}

/// Always fails; use MXCustomOpRegister.
#[unsafe(no_mangle)]
pub extern "C" fn MXEnginePushSyncND(
    _sync_func: EngineSyncFunc, _func_param: *mut c_void, _deleter: EngineFuncParamDeleter,
    _ctx_handle: ContextHandle, _const_nds: *mut NDArrayHandle, _num_const_nds: c_int,
    _mutable_nds: *mut NDArrayHandle, _num_mutable_nds: c_int,
    _prop_handle: EngineFnPropertyHandle, _priority: c_int, _opr_name: *const c_char,
) -> c_int {
    refuse("MXEnginePushSyncND", ENGINE)
}
