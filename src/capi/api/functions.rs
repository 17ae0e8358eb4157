//! The legacy functions: a few operators that old frontends call in a way of their own.

use std::ptr;

use once_cell::sync::Lazy;

use super::{FunctionHandle, NDArrayHandle, give_arguments};
use crate::capi::boundary::*;
use crate::runtime::{LEGACY_FUNCTIONS, LegacyFunction, NDArray};

/// The bits of a function's type mask.
const ARRAYS_BEFORE_SCALARS: c_int = 1;
const ACCEPTS_PLACEHOLDER: c_int = 4;

fn handle_of(function: &'static LegacyFunction) -> FunctionHandle {
    ptr::from_ref(function).cast()
}

fn function_of(fun: FunctionHandle) -> Result<&'static LegacyFunction> {
    let function = LEGACY_FUNCTIONS.iter().find(|function| handle_of(function) == fun);
    function.ok_or_else(|| err!("argument 'fun' is NULL or not a legacy function's handle"))
}

/// The legacy functions. The list lasts as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXListFunctions(
    out_size: *mut u32, out_array: *mut *mut FunctionHandle,
) -> c_int {
    static HANDLES: Lazy<Vec<usize>> =
        Lazy::new(|| LEGACY_FUNCTIONS.iter().map(|it| handle_of(it) as usize).collect());
    guard(|| {
        out!(out_size)?.set_number(HANDLES.len())?;
        out!(out_array)?.give(HANDLES.as_ptr().cast_mut().cast())
    })
}

/// The legacy function with this name, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetFunction(name: *const c_char, out: *mut FunctionHandle) -> c_int {
    guard(|| {
        let name = text!(name)?;
        let function = LEGACY_FUNCTIONS.iter().find(|function| function.name == name);
        out!(out)?.give(function.map_or(ptr::null(), handle_of))
    })
}

/// A legacy function's name, help and arguments, as MXSymbolGetAtomicSymbolInfo gives an
/// operator's. `return_type` may be NULL; otherwise `*return_type` is set to an empty string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXFuncGetInfo(
    fun: FunctionHandle, name: *mut *const c_char, description: *mut *const c_char,
    num_args: *mut u32, arg_names: *mut *mut *const c_char,
    arg_type_infos: *mut *mut *const c_char, arg_descriptions: *mut *mut *const c_char,
    return_type: *mut *const c_char,
) -> c_int {
    guard(|| {
        let (function, mut scratch) = (function_of(fun)?, Scratch::new(Kind::OperatorInfo));
        let arguments = &function.operator()?.arguments;
        out!(name)?.set(scratch.string(function.name));
        out!(description)?.set(scratch.string(function.help()?));
        Out::optional(return_type).inspect(|out| out.set(c"".as_ptr()));
        give_arguments(
            &mut scratch,
            arguments,
            num_args,
            arg_names,
            arg_type_infos,
            arg_descriptions,
        )
    })
}

/// How many arrays a legacy function reads (`num_use_vars`), how many scalars it takes, and how
/// many arrays it writes (`num_mutate_vars`). `*type_mask` is 1, for arrays before scalars, plus 4
/// if it can fill a placeholder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXFuncDescribe(
    fun: FunctionHandle, num_use_vars: *mut u32, num_scalars: *mut u32, num_mutate_vars: *mut u32,
    type_mask: *mut c_int,
) -> c_int {
    guard(|| {
        let function = function_of(fun)?;
        out!(num_use_vars)?.set_number(function.inputs)?;
        out!(num_scalars)?.set_number(function.scalars)?;
        out!(num_mutate_vars)?.set(1);
        let creates = if function.creates_output { ACCEPTS_PLACEHOLDER } else { 0 };
        out!(type_mask)?.give(ARRAYS_BEFORE_SCALARS | creates)
    })
}

/// Calls a legacy function, which reads `use_vars` and `scalar_args` and writes `mutate_vars`.
/// MXFuncDescribe gives the lengths of the three lists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXFuncInvoke(
    fun: FunctionHandle, use_vars: *mut NDArrayHandle, scalar_args: *mut f32,
    mutate_vars: *mut NDArrayHandle,
) -> c_int {
    MXFuncInvokeEx(fun, use_vars, scalar_args, mutate_vars, 0, ptr::null_mut(), ptr::null_mut())
}

/// MXFuncInvoke, with parameters. Only `_imdecode` has one: `param_vals[0]` is the bytes of its
/// image. `param_keys` is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXFuncInvokeEx(
    fun: FunctionHandle, use_vars: *mut NDArrayHandle, scalar_args: *mut f32,
    mutate_vars: *mut NDArrayHandle, num_params: c_int, _param_keys: *mut *mut c_char,
    param_vals: *mut *mut c_char,
) -> c_int {
    guard(|| {
        let function @ &LegacyFunction { inputs, scalars, .. } = function_of(fun)?;
        let (scalars, outputs) = (list!(scalar_args, scalars)?, 1);
        let payload = match (function.payload_size(scalars), list!(param_vals, num_params)?) {
            (None, _) => &[],
            (Some(size), [bytes]) => to_slice(bytes.cast::<u8>(), size, "param_vals")?,
            _ => bail!("{}: it takes one parameter, the bytes of the image", function.name),
        };
        let output = get_all!(NDArray, mutate_vars, outputs)?[0];
        function.call(&get_all!(NDArray, use_vars, inputs)?, scalars, payload, output)
    })
}
