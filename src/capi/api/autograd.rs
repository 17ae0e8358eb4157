//! Recording and differentiation.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use base::mode;
use plan::Request;

use super::{NDArrayHandle, SymbolHandle, storage_code};
use crate::capi::boundary::*;
use crate::runtime::NDArray;
use crate::runtime::backward::{self, Head, Options};
use crate::runtime::tape::Entry;

/// Turns this thread's recording of operator calls on or off. `*prev` is the previous setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradSetIsRecording(is_recording: c_int, prev: *mut c_int) -> c_int {
    guard(|| {
        if is_recording != 0 {
            plan::flush_this_thread();
        }
        out!(prev)?.give(mode::set_recording(is_recording != 0).into())
    })
}

/// Turns this thread's training mode on or off, which operators such as Dropout follow. `*prev` is
/// the previous setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradSetIsTraining(is_training: c_int, prev: *mut c_int) -> c_int {
    guard(|| out!(prev)?.give(mode::set_training(is_training != 0).into()))
}

/// Whether this thread is recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradIsRecording(curr: *mut bool) -> c_int {
    guard(|| out!(curr)?.give(mode::is_recording()))
}

/// Whether this thread is in training mode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradIsTraining(curr: *mut bool) -> c_int {
    guard(|| out!(curr)?.give(mode::is_training()))
}

/// Makes the arrays in `var_handles` variables, whose gradients a backward pass computes. Each has
/// an mxrs_request in `reqs_array`, and an array for its gradient in `grad_handles`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradMarkVariables(
    num_var: u32, var_handles: *mut NDArrayHandle, reqs_array: *mut u32,
    grad_handles: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let requests =
            get_all!(NDArray, grad_handles, num_var)?.into_iter().zip(list!(reqs_array, num_var)?);
        let mut variables = get_all!(NDArray, var_handles, num_var)?.into_iter().zip(requests);
        variables.try_for_each(|(variable, (gradient, &code))| {
            variable.attach_gradient(gradient, Request::from_code(code)?)
        })
    })
}

/// MXAutogradBackward, with head gradients of one and without `retain_graph`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradComputeGradient(
    num_output: u32, output_handles: *mut NDArrayHandle,
) -> c_int {
    MXAutogradBackward(num_output, output_handles, null_mut(), 0)
}

/// Differentiates the recorded `output_handles`, into the gradient arrays of the variables behind
/// them. `ograd_handles` has each output's head gradient; a NULL one, or a NULL list, stands for
/// ones. `retain_graph` keeps what was recorded for another backward pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradBackward(
    num_output: u32, output_handles: *mut NDArrayHandle, ograd_handles: *mut NDArrayHandle,
    retain_graph: c_int,
) -> c_int {
    MXAutogradBackwardEx(
        num_output,
        output_handles,
        ograd_handles,
        0,
        null_mut(),
        retain_graph,
        0,
        1,
        null_mut(),
        null_mut(),
    )
}

/// MXAutogradBackward, where `create_graph` records the pass itself, for higher derivatives, and
/// `is_train` is the mode that callbacks see. If `num_variables` is not 0, the gradients of
/// `var_handles` are returned instead of stored: `*grad_handles` lists a new array for each, and
/// `*grad_stypes` its mxrs_storage_type. Otherwise those two may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradBackwardEx(
    num_output: u32, output_handles: *mut NDArrayHandle, ograd_handles: *mut NDArrayHandle,
    num_variables: u32, var_handles: *mut NDArrayHandle, retain_graph: c_int, create_graph: c_int,
    is_train: c_int, grad_handles: *mut *mut NDArrayHandle, grad_stypes: *mut *mut c_int,
) -> c_int {
    guard(|| {
        let gradients =
            if ograd_handles.is_null() { &[] } else { list!(ograd_handles, num_output)? };
        let head = |(position, output): (usize, &NDArray)| -> Result<Head> {
            let gradient = NDArray::borrow_optional(
                gradients.get(position).copied().unwrap_or(null_mut()),
                "ograd_handles",
            )?;
            Ok((output.array()?, gradient.map(NDArray::array).transpose()?))
        };
        let heads = get_all!(NDArray, output_handles, num_output)?
            .into_iter()
            .enumerate()
            .map(head)
            .collect::<Result<Vec<_>>>()?;
        let options = Options {
            retain_graph: retain_graph != 0,
            create_graph: create_graph != 0,
            training: is_train != 0,
        };
        if num_variables == 0 {
            return backward::backward(&heads, options);
        }
        let (grad_handles, grad_stypes) = (out!(grad_handles)?, out!(grad_stypes)?);
        let variables = get_all!(NDArray, var_handles, num_variables)?
            .into_iter()
            .map(NDArray::array)
            .collect::<Result<Vec<_>>>()?;
        let gradients: Vec<_> = backward::gradients(&heads, &variables, options)?
            .into_iter()
            .map(NDArray::from)
            .collect();
        let mut scratch = Scratch::new(Kind::Gradients);
        grad_stypes.set(scratch.array(gradients.iter().map(storage_code)));
        grad_handles.give(scratch.handles(gradients))
    })
}

/// A new handle to a variable's gradient array, or NULL for any other array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetGrad(handle: NDArrayHandle, out: *mut NDArrayHandle) -> c_int {
    guard(|| {
        let entry = get!(NDArray, handle)?.entry();
        let variable = entry.as_ref().and_then(Entry::as_variable);
        let variable = variable.filter(|variable| !variable.is_spent.load(Relaxed));
        let gradient = variable.map(|variable| NDArray::from(variable.gradient.clone()));
        out!(out)?.give(gradient.map_or(null_mut(), new_handle))
    })
}

/// A handle to the same memory, outside the autograd graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayDetach(handle: NDArrayHandle, out: *mut NDArrayHandle) -> c_int {
    guard(|| {
        out!(out)?.give(new_handle(NDArray::or_placeholder(get!(NDArray, handle)?.try_value())))
    })
}

/// Marks a variable's gradient as fresh, or as stale if `state` is 0. A backward pass makes it
/// fresh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySetGradState(handle: NDArrayHandle, state: c_int) -> c_int {
    guard(|| {
        let entry = get!(NDArray, handle)?.entry();
        let variable = entry
            .as_ref()
            .and_then(Entry::as_variable)
            .ok_or_else(|| err!("the array has no gradient attached"))?;
        variable.fresh.store(state != 0, Relaxed);
        Ok(())
    })
}

/// Whether the array is a variable with a fresh gradient.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetGradState(handle: NDArrayHandle, out: *mut c_int) -> c_int {
    guard(|| {
        let entry = get!(NDArray, handle)?.entry();
        let variable = entry.as_ref().and_then(Entry::as_variable);
        out!(out)?.give(variable.is_some_and(|variable| variable.fresh.load(Relaxed)).into())
    })
}

/// The recorded computation behind an array, as a symbol.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAutogradGetSymbol(
    handle: NDArrayHandle, out: *mut SymbolHandle,
) -> c_int {
    guard(|| {
        out!(out)?.give(new_handle(crate::runtime::symbol_of(&get!(NDArray, handle)?.array()?)?))
    })
}
