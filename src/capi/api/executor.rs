//! Running executors.

use std::sync::Arc;

use engine::gate;

use super::{ExecutorHandle, ExecutorMonitorCallback, NDArrayHandle, SymbolHandle};
use crate::capi::boundary::*;
use crate::runtime::{Detail, Executor, Monitor, NDArray, Observed};

/// Frees an executor. Its arrays live on while other handles refer to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorFree(handle: ExecutorHandle) -> c_int {
    free::<Executor>(handle)
}

/// A listing of the executor's nodes and its memory, for people to read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorPrint(
    handle: ExecutorHandle, out_str: *mut *const c_char,
) -> c_int {
    guard(|| {
        out!(out_str)?
            .give(Scratch::new(Kind::Listing).string(&get!(Executor, handle)?.describe()?))
    })
}

/// Computes the outputs from the bound arrays. `is_train` chooses the training behaviour of
/// operators such as Dropout and BatchNorm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorForward(handle: ExecutorHandle, is_train: c_int) -> c_int {
    guard(|| get!(Executor, handle)?.forward(is_train != 0))
}

/// Computes the gradients of the last forward pass, into the bound gradient arrays. `head_grads`
/// lists the gradients of the first `len` outputs. A missing or NULL one is all ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorBackward(
    handle: ExecutorHandle, len: u32, head_grads: *mut NDArrayHandle,
) -> c_int {
    MXExecutorBackwardEx(handle, len, head_grads, 1)
}

/// MXExecutorBackward, where `is_train` is the mode that custom operators' callbacks see.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorBackwardEx(
    handle: ExecutorHandle, len: u32, head_grads: *mut NDArrayHandle, is_train: c_int,
) -> c_int {
    guard(|| {
        let value =
            |&head| Ok(NDArray::borrow_optional(head, "head_grads")?.and_then(NDArray::try_value));
        let heads = list!(head_grads, len)?.iter().map(value).collect::<Result<Vec<_>>>()?;
        get!(Executor, handle)?.backward(&heads, is_train != 0)
    })
}

/// The outputs: `*out` lists `*out_size` new handles, to arrays that each forward pass rewrites.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorOutputs(
    handle: ExecutorHandle, out_size: *mut u32, out: *mut *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let outputs = get!(Executor, handle)?.outputs();
        out!(out_size)?.set_number(outputs.len())?;
        out!(out)?.give(Scratch::new(Kind::ExecutorOutputs).handles(outputs.iter().cloned()))
    })
}

/// A copy of the symbol that the executor runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorGetOptimizedSymbol(
    handle: ExecutorHandle, out: *mut SymbolHandle,
) -> c_int {
    guard(|| out!(out)?.give(new_handle(get!(Executor, handle)?.simplified().deep_copy()?)))
}

pub(crate) unsafe fn monitor(
    callback: ExecutorMonitorCallback, callback_handle: *mut c_void, inputs: bool,
) -> Option<Monitor> {
    let (callback, context) = (callback?, callback_handle as usize);
    let report = move |Observed { name, value, .. }: Observed| {
        let (name, array) = (c_string(name), new_handle(NDArray::from(value.clone())));
        gate::outside(|| callback(name.as_ptr(), array, context as *mut c_void));
    };
    let detail = if inputs { Detail::Variables } else { Detail::Outputs };
    Some(Monitor { callback: Arc::new(report), detail, sees_gradients: true })
}

/// Makes the executor call `callback` with each operator's outputs, and in the backward pass with
/// its inputs' gradients. `callback_handle` is the context that it receives, and may be NULL. A
/// NULL `callback` removes the monitor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorSetMonitorCallback(
    handle: ExecutorHandle, callback: ExecutorMonitorCallback, callback_handle: *mut c_void,
) -> c_int {
    MXExecutorSetMonitorCallbackEX(handle, callback, callback_handle, false)
}

/// MXExecutorSetMonitorCallback; with `monitor_all`, variables and inputs are reported too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorSetMonitorCallbackEX(
    handle: ExecutorHandle, callback: ExecutorMonitorCallback, callback_handle: *mut c_void,
    monitor_all: bool,
) -> c_int {
    guard(|| {
        get!(Executor, handle)
            .map(|executor| executor.set_monitor(monitor(callback, callback_handle, monitor_all)))
    })
}
