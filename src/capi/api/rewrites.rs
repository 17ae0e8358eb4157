//! Quantising a symbol, and rewriting one for a backend.

use super::{NDArrayHandle, SymbolHandle};
use crate::base::env;
use crate::capi::boundary::*;
use crate::symbol::Symbol;
use crate::symbol::rewrite::{Backend, quantize};

/// A symbol that computes in 8-bit integers, and the names of the float outputs whose ranges it
/// wants. It is the same for every device, and can always be calibrated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXQuantizeSymbol(
    sym_handle: SymbolHandle, ret_sym_handle: *mut SymbolHandle, _dev_type: *const c_int,
    num_excluded_sym_names: u32, excluded_sym_names: *mut *const c_char,
    num_excluded_op_names: u32, excluded_op_names: *mut *const c_char, num_offline: u32,
    offline_params: *mut *const c_char, quantized_dtype: *const c_char, _calib_quantize: bool,
    quantize_mode: *const c_char, quantize_granularity: *const c_char,
    out_num_calib_names: *mut u32, out_calib_names: *mut *mut *const c_char,
) -> c_int {
    guard(|| {
        let options = quantize::Options {
            excluded_nodes: texts!(excluded_sym_names, num_excluded_sym_names)?,
            excluded_operators: texts!(excluded_op_names, num_excluded_op_names)?,
            offline: texts!(offline_params, num_offline)?,
            dtype: text!(quantized_dtype)?,
            mode: text!(quantize_mode)?,
            granularity: text!(quantize_granularity)?,
        };
        let symbol = get!(Symbol, sym_handle)?.quantized(&options)?;
        let names = symbol.calibrated_outputs();
        out!(out_num_calib_names)?.set_number(names.len())?;
        out!(out_calib_names)?.set(Scratch::new(Kind::Names).strings(names));
        out!(ret_sym_handle)?.give(new_handle(symbol))
    })
}

/// A copy of a quantised symbol that has these ranges, where it would measure them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSetCalibTableToQuantizedSymbol(
    qsym_handle: SymbolHandle, num_layers: u32, layer_names: *mut *const c_char,
    low_quantiles: *const f32, high_quantiles: *const f32, ret_sym_handle: *mut SymbolHandle,
) -> c_int {
    guard(|| {
        let ends = list!(low_quantiles, num_layers)?.iter().zip(list!(high_quantiles, num_layers)?);
        let ranges = ends.map(|(&low, &high)| [low, high]);
        let table = texts!(layer_names, num_layers)?.into_iter().zip(ranges).collect();
        out!(ret_sym_handle)?.give(new_handle(get!(Symbol, qsym_handle)?.calibrated(&table)?))
    })
}

/// A copy of a symbol, as a backend rewrites it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGenBackendSubgraph(
    sym_handle: SymbolHandle, backend: *const c_char, ret_sym_handle: *mut SymbolHandle,
) -> c_int {
    guard(|| {
        let symbol = Backend::named(text!(backend)?)?.apply(get!(Symbol, sym_handle)?)?;
        out!(ret_sym_handle)?.give(new_handle(symbol))
    })
}

/// Like MXGenBackendSubgraph, but an unknown backend gives a warning and a plain copy. No backend
/// reads the arrays, their types or the options, or makes new arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXOptimizeForBackend(
    sym_handle: SymbolHandle, backend_name: *const c_char, _dev_type: c_int,
    ret_sym_handle: *mut SymbolHandle, _args_len: u32, _in_args_handle: *mut NDArrayHandle,
    _aux_len: u32, _in_aux_handle: *mut NDArrayHandle, _num_options: u32,
    _keys: *mut *const c_char, _vals: *mut *const c_char, _num_input_shapes: u32,
    _input_shape_names: *mut *const c_char, _input_shape_data: *const i64,
    _input_shape_idx: *const u32, _num_input_dtypes: u32, _input_dtype_names: *mut *const c_char,
    _input_dtypes: *const c_int, _num_input_stypes: u32, _input_stype_names: *mut *const c_char,
    _input_stypes: *const c_int, _skip_infer: bool, new_args_cnt: *mut c_int,
    _new_args_handle: *mut *mut NDArrayHandle, _new_arg_names_handle: *mut *mut *mut c_char,
    new_aux_cnt: *mut c_int, _new_aux_handle: *mut *mut NDArrayHandle,
    _new_aux_names_handle: *mut *mut *mut c_char,
) -> c_int {
    guard(|| {
        let symbol = get!(Symbol, sym_handle)?;
        let rewritten = match Backend::named(text!(backend_name)?) {
            Ok(backend) => backend.apply(symbol)?,
            Err(unknown) => {
                env::warn(format_args!("{}; the symbol stays as it is", unknown.message()));
                symbol.deep_copy()
            }
        };
        for count in [new_args_cnt, new_aux_cnt] {
            Out::optional(count).iter().for_each(|count| count.set(0));
        }
        out!(ret_sym_handle)?.give(new_handle(rewritten))
    })
}
