//! What frontends ask while they load, about parts of the library that cannot be used yet.

use super::FunctionHandle;

use crate::capi::boundary::*;

/// The legacy functions, of which there are none: each is an operator too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXListFunctions(
    out_size: *mut u32, out_array: *mut *mut FunctionHandle,
) -> c_int {
    guard(|| {
        out!(out_size)?.set(0);
        out!(out_array)?.give(std::ptr::dangling_mut())
    })
}

/// A legacy function's name, help and arguments. No handle is valid, since none is listed.
#[unsafe(no_mangle)]
pub extern "C" fn MXFuncGetInfo(
    _fun: FunctionHandle, _name: *mut *const c_char, _description: *mut *const c_char,
    _num_args: *mut u32, _arg_names: *mut *mut *const c_char,
    _arg_type_infos: *mut *mut *const c_char, _arg_descriptions: *mut *mut *const c_char,
    _return_type: *mut *const c_char,
) -> c_int {
    guard(|| bail!("argument 'fun' is not a legacy function's handle"))
}
