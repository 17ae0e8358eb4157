//! Symbols that are called like operators.

use std::sync::Arc;

use engine::gate;

use super::{CachedOpHandle, CachedOpMonitorCallback, NDArrayHandle, SymbolHandle, with_outputs};
use crate::capi::boundary::*;
use crate::runtime::{CachedOp, Detail, Monitor, NDArray, Observed};
use crate::symbol::Symbol;

/// Makes a symbol callable. Any number of threads may call it at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXCreateCachedOp(handle: SymbolHandle, out: *mut CachedOpHandle) -> c_int {
    MXCreateCachedOpEx(handle, 0, std::ptr::null_mut(), std::ptr::null_mut(), out)
}

/// MXCreateCachedOp, with flags in `keys` and `vals`. "param_indices" lists the positions of the
/// inputs that seldom change, as "[1, 2]", and "data_indices" those of the others. MXNet's other
/// flags, such as "static_alloc", are accepted but not needed for speed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXCreateCachedOpEx(
    handle: SymbolHandle, num_flags: c_int, keys: *mut *const c_char, vals: *mut *const c_char,
    out: *mut CachedOpHandle,
) -> c_int {
    guard(|| {
        out!(out)?.give(new_handle(CachedOp::new(
            get!(Symbol, handle)?,
            &pairs!(keys, vals, num_flags)?,
        )?))
    })
}

/// MXCreateCachedOpEx. The result is always thread-safe, so `thread_safe` is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXCreateCachedOpEX(
    handle: SymbolHandle, num_flags: c_int, keys: *mut *const c_char, vals: *mut *const c_char,
    out: *mut CachedOpHandle, _thread_safe: bool,
) -> c_int {
    MXCreateCachedOpEx(handle, num_flags, keys, vals, out)
}

/// Frees a CachedOp. What it recorded can still be differentiated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXFreeCachedOp(handle: CachedOpHandle) -> c_int {
    free::<CachedOp>(handle)
}

/// Calls a CachedOp. `inputs` has its arguments and auxiliary states together, in the order that
/// NNSymbolListInputNames gives with option 0. `outputs` is as for MXImperativeInvoke.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXInvokeCachedOp(
    handle: CachedOpHandle, num_inputs: c_int, inputs: *mut NDArrayHandle, num_outputs: *mut c_int,
    outputs: *mut *mut NDArrayHandle,
) -> c_int {
    MXInvokeCachedOpEx(handle, num_inputs, inputs, num_outputs, outputs, std::ptr::null_mut())
}

/// MXInvokeCachedOp, which also lists each output's mxrs_storage_type, unless `out_stypes` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXInvokeCachedOpEx(
    handle: CachedOpHandle, num_inputs: c_int, inputs: *mut NDArrayHandle, num_outputs: *mut c_int,
    outputs: *mut *mut NDArrayHandle, out_stypes: *mut *const c_int,
) -> c_int {
    guard(|| {
        let (cached, inputs) = (get!(CachedOp, handle)?, get_all!(NDArray, inputs, num_inputs)?);
        with_outputs(num_outputs, outputs, Out::optional(out_stypes), |given| {
            cached.call(&inputs, given)
        })
    })
}

/// Makes each call report each operator's outputs to `callback`, and with `monitor_all` its inputs
/// too. A NULL `callback` removes the hook.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXCachedOpRegisterOpHook(
    handle: CachedOpHandle, callback: CachedOpMonitorCallback, monitor_all: bool,
) -> c_int {
    guard(|| {
        get!(CachedOp, handle)?.set_hook(callback.map(|callback| {
            let report = move |Observed { name, operator, value }: Observed| {
                let (name, operator, array) =
                    (c_string(name), c_string(operator), new_handle(NDArray::from(value.clone())));
                gate::outside(|| callback(name.as_ptr(), operator.as_ptr(), array));
            };
            let detail = if monitor_all { Detail::Inputs } else { Detail::Outputs };
            Monitor { callback: Arc::new(report), detail, sees_gradients: false }
        }));
        Ok(())
    })
}
