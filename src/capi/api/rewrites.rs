//! Quantising a symbol, mixing its precision, and rewriting it for a backend.

use base::{DType, env};

use super::{NDArrayHandle, SymbolHandle};
use crate::capi::boundary::*;
use crate::capi::extension::refuse_rewrite;
use crate::symbol::Symbol;
use crate::symbol::rewrite::{Backend, precision, quantize};

/// A symbol that computes in 8-bit integers, but for the nodes in `excluded_sym_names` and the
/// operators in `excluded_op_names`. `offline_params` names the parameters that will be given
/// already quantised. `quantized_dtype` is "int8", "uint8" or "auto"; `quantize_mode` is "full" or
/// "smart"; `quantize_granularity` is "tensor-wise" or "channel-wise". `*out_calib_names` lists the
/// float outputs whose ranges MXSetCalibTableToQuantizedSymbol wants. `dev_type` and
/// `calib_quantize` are ignored.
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
        let names = symbol.calibrated_outputs()?;
        out!(out_num_calib_names)?.set_number(names.len())?;
        out!(out_calib_names)?.set(Scratch::new(Kind::Names).strings(names));
        out!(ret_sym_handle)?.give(new_handle(symbol))
    })
}

/// A copy of a quantised symbol that uses fixed ranges where it would measure them. The output
/// `layer_names[i]` ranges from `low_quantiles[i]` to `high_quantiles[i]`.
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

/// A copy of a symbol with casts for mixed precision. The operators in `target_dtype_op_names`
/// compute in the 16-bit `*target_dtype`, those in `fp32_op_names` in float32, and those in
/// `widest_dtype_op_names` in their widest input's dtype. `conditional_fp32_op_names[i]` computes
/// in float32 if its parameter `conditional_param_names[i]` is among the `conditional_param_vals`
/// from `ind_ptr[i]` up to `ind_ptr[i + 1]`. `excluded_symbols` names nodes that stay in float32.
/// The inputs `arg_names` have the dtypes `arg_type_data`. With `cast_optional_params`, the
/// `model_param_names` are stored in 16 bits where that saves a cast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXReducePrecisionSymbol(
    sym_handle: SymbolHandle, ret_sym_handle: *mut SymbolHandle, num_args: u32,
    arg_type_data: *const c_int, num_ind_ptr: u32, ind_ptr: *const c_int,
    target_dtype: *const c_int, cast_optional_params: c_int, num_target_dtype_op_names: u32,
    num_fp32_op_names: u32, num_widest_dtype_op_names: u32, num_conditional_fp32_op_names: u32,
    num_excluded_symbols: u32, num_model_params: u32, target_dtype_op_names: *mut *const c_char,
    fp32_op_names: *mut *const c_char, widest_dtype_op_names: *mut *const c_char,
    conditional_fp32_op_names: *mut *const c_char, excluded_symbols: *mut *const c_char,
    conditional_param_names: *mut *const c_char, conditional_param_vals: *mut *const c_char,
    model_param_names: *mut *const c_char, arg_names: *mut *const c_char,
) -> c_int {
    guard(|| {
        let bounds = list!(ind_ptr, num_ind_ptr)?;
        let count = bounds.last().copied().unwrap_or(0);
        let values = texts!(conditional_param_vals, count)?;
        let condition = |((operator, key), bounds): (_, &[c_int])| {
            let range = to_size(bounds[0], "ind_ptr")?..to_size(bounds[1], "ind_ptr")?;
            let values = values.get(range).ok_or_else(|| err!("argument 'ind_ptr' must rise"))?;
            Ok((operator, key, values.to_vec()))
        };
        let conditions = pairs!(
            conditional_fp32_op_names,
            conditional_param_names,
            num_conditional_fp32_op_names
        )?;
        let dtypes = list!(arg_type_data, num_args)?.iter().map(|&code| DType::from_code(code));
        let dtypes = dtypes.collect::<Result<Vec<_>>>()?;
        let options = precision::Options {
            half: DType::from_code(to_slice(target_dtype, 1, "target_dtype")?[0])?,
            half_operators: texts!(target_dtype_op_names, num_target_dtype_op_names)?,
            float_operators: texts!(fp32_op_names, num_fp32_op_names)?,
            widest_operators: texts!(widest_dtype_op_names, num_widest_dtype_op_names)?,
            float_when: conditions
                .into_iter()
                .zip(bounds.windows(2))
                .map(condition)
                .collect::<Result<_>>()?,
            excluded: texts!(excluded_symbols, num_excluded_symbols)?,
            data: texts!(arg_names, num_args)?.into_iter().zip(dtypes).collect(),
            parameters: texts!(model_param_names, num_model_params)?,
            stores_half: cast_optional_params != 0,
        };
        let converted = get!(Symbol, sym_handle)?.with_mixed_precision(&options)?;
        out!(ret_sym_handle)?.give(new_handle(converted))
    })
}

/// A copy of a symbol, as the named `backend` rewrites it. An unknown name is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGenBackendSubgraph(
    sym_handle: SymbolHandle, backend: *const c_char, ret_sym_handle: *mut SymbolHandle,
) -> c_int {
    guard(|| {
        refuse_rewrite(text!(backend)?)?;
        let symbol = Backend::named(text!(backend)?)?.apply(get!(Symbol, sym_handle)?)?;
        out!(ret_sym_handle)?.give(new_handle(symbol))
    })
}

/// MXGenBackendSubgraph, but an unknown `backend_name` gives a warning and a plain copy. No backend
/// reads the device, the arrays, their types or the options, or makes new arrays. So those lists
/// may be NULL, and as in MXNet `new_args_cnt` and `new_aux_cnt` are not written: start them at 0.
/// Nothing after `vals` is touched, since DJL passes the shorter list of MXNet 1.7.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXOptimizeForBackend(
    sym_handle: SymbolHandle, backend_name: *const c_char, _dev_type: c_int,
    ret_sym_handle: *mut SymbolHandle, args_len: u32, _in_args_handle: *mut NDArrayHandle,
    aux_len: u32, _in_aux_handle: *mut NDArrayHandle, num_options: u32, _keys: *mut *const c_char,
    _vals: *mut *const c_char, _num_input_shapes: u32, _input_shape_names: *mut *const c_char,
    _input_shape_data: *const i64, _input_shape_idx: *const u32, _num_input_dtypes: u32,
    _input_dtype_names: *mut *const c_char, _input_dtypes: *const c_int, _num_input_stypes: u32,
    _input_stype_names: *mut *const c_char, _input_stypes: *const c_int, _skip_infer: bool,
    _new_args_cnt: *mut c_int, _new_args_handle: *mut *mut NDArrayHandle,
    _new_arg_names_handle: *mut *mut *mut c_char, _new_aux_cnt: *mut c_int,
    _new_aux_handle: *mut *mut NDArrayHandle, _new_aux_names_handle: *mut *mut *mut c_char,
) -> c_int {
    guard(|| {
        count!(args_len).and(count!(aux_len)).and(count!(num_options))?;
        let symbol = get!(Symbol, sym_handle)?;
        refuse_rewrite(text!(backend_name)?)?;
        let rewritten = match Backend::named(text!(backend_name)?) {
            Ok(backend) => backend.apply(symbol)?,
            Err(unknown) => {
                env::warn(format_args!("{}; the symbol stays as it is", unknown.message()));
                symbol.deep_copy()?
            }
        };
        out!(ret_sym_handle)?.give(new_handle(rewritten))
    })
}
