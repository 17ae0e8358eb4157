//! Predictors, and lists of saved arrays.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use base::sync::lock;
use base::{Context, DType, ResultExt, Type};
use tensor::params::Saved;
use tensor::{Tensor, Value};

use super::api::{NDArrayHandle, monitor, named_codes, named_shapes, sized};
use super::boundary::*;
use crate::runtime::{Model, Predictor};

/// A model with its inputs and outputs. MXPredFree frees it.
pub type PredictorHandle = *mut c_void;
/// The arrays of a .params file, as floats. MXNDListFree frees it.
pub type NDListHandle = *mut c_void;
/// Receives a value's name, a new handle to it that the callee frees, and the caller's context.
pub type PredMonitorCallback =
    Option<unsafe extern "C" fn(*const c_char, NDArrayHandle, *mut c_void)>;

struct Served {
    predictor: Predictor,
    /// The shape last returned for each output.
    shapes: Mutex<Vec<Vec<u32>>>,
}

impl Handle for Served {
    const NAME: &str = "Predictor";
}

fn serve(predictor: Predictor) -> PredictorHandle {
    let shapes = Mutex::new(vec![Vec::new(); predictor.executor().outputs().len()]);
    new_handle(Served { predictor, shapes })
}

fn short_shape(tensor: &Tensor) -> Result<Vec<u32>> {
    tensor.shape().iter().map(|&size| narrow(size)).collect()
}

/// What the ways of creating a predictor have in common.
struct Request {
    symbol_json_str: *const c_char,
    param_bytes: *const c_void,
    param_size: c_int,
    device: [c_int; 2],
    inputs: (u32, *mut *const c_char, *const u32, *const u32),
}

impl Request {
    unsafe fn create(
        self, dtypes: &[(&str, DType)], outputs: &[&str], count: usize, out: *mut PredictorHandle,
    ) -> Result<()> {
        let Self { symbol_json_str, param_bytes, param_size, device, inputs } = self;
        let (handles, param_bytes) = (to_mut_slice(out, count, "out")?, param_bytes.cast::<u8>());
        let shapes = named_shapes(inputs.0, inputs.1, inputs.2, inputs.3)?;
        let context = Context::from_codes(device[0], device[1])?;
        let model = Model::load(
            to_bytes(symbol_json_str, "symbol_json_str")?,
            to_slice(param_bytes, size!(param_size)?, "param_bytes")?,
            context,
            outputs,
        )?;
        let predictors = (0..count)
            .map(|_| Predictor::new(model.clone(), &shapes, dtypes))
            .collect::<Result<Vec<_>>>()?;
        handles
            .iter_mut()
            .zip(predictors)
            .for_each(|(handle, predictor)| *handle = serve(predictor));
        Ok(())
    }
}

/// Loads a model for inputs of the given shapes. `symbol_json_str` is the text of its -symbol.json
/// file, and `param_bytes` the `param_size` bytes of its .params file; neither is needed after the
/// call. `input_keys` names the `num_input_nodes` inputs, such as "data". Their shapes have the
/// sizes `input_shape_data` and the offsets `input_shape_indptr`. A variable that is neither an
/// input nor in the file is zero, with a warning unless its name ends in "label".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredCreate(
    symbol_json_str: *const c_char, param_bytes: *const c_void, param_size: c_int, dev_type: c_int,
    dev_id: c_int, num_input_nodes: u32, input_keys: *mut *const c_char,
    input_shape_indptr: *const u32, input_shape_data: *const u32, out: *mut PredictorHandle,
) -> c_int {
    MXPredCreateEx(
        symbol_json_str,
        param_bytes,
        param_size,
        dev_type,
        dev_id,
        num_input_nodes,
        input_keys,
        input_shape_indptr,
        input_shape_data,
        0,
        null_mut(),
        null(),
        out,
    )
}

/// MXPredCreate, where each input in `dtype_names` has the mxrs_dtype beside it in `dtypes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredCreateEx(
    symbol_json_str: *const c_char, param_bytes: *const c_void, param_size: c_int, dev_type: c_int,
    dev_id: c_int, num_input_nodes: u32, input_keys: *mut *const c_char,
    input_shape_indptr: *const u32, input_shape_data: *const u32, num_dtypes: u32,
    dtype_names: *mut *const c_char, dtypes: *const c_int, out: *mut PredictorHandle,
) -> c_int {
    let inputs = (num_input_nodes, input_keys, input_shape_indptr, input_shape_data);
    let request =
        Request { symbol_json_str, param_bytes, param_size, device: [dev_type, dev_id], inputs };
    guard(|| {
        request.create(
            &named_codes(num_dtypes, dtype_names, dtypes, DType::from_code)?,
            &[],
            1,
            out,
        )
    })
}

/// MXPredCreate, with other outputs: `output_keys` names `num_output_nodes` nodes of the graph, as
/// "fc1" or "fc1_output".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredCreatePartialOut(
    symbol_json_str: *const c_char, param_bytes: *const c_void, param_size: c_int, dev_type: c_int,
    dev_id: c_int, num_input_nodes: u32, input_keys: *mut *const c_char,
    input_shape_indptr: *const u32, input_shape_data: *const u32, num_output_nodes: u32,
    output_keys: *mut *const c_char, out: *mut PredictorHandle,
) -> c_int {
    let inputs = (num_input_nodes, input_keys, input_shape_indptr, input_shape_data);
    let request =
        Request { symbol_json_str, param_bytes, param_size, device: [dev_type, dev_id], inputs };
    guard(|| request.create(&[], &texts!(output_keys, num_output_nodes)?, 1, out))
}

/// MXPredCreate for `num_threads` predictors, which share their weights. `out` must have room for
/// that many handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredCreateMultiThread(
    symbol_json_str: *const c_char, param_bytes: *const c_void, param_size: c_int, dev_type: c_int,
    dev_id: c_int, num_input_nodes: u32, input_keys: *mut *const c_char,
    input_shape_indptr: *const u32, input_shape_data: *const u32, num_threads: c_int,
    out: *mut PredictorHandle,
) -> c_int {
    let inputs = (num_input_nodes, input_keys, input_shape_indptr, input_shape_data);
    let request =
        Request { symbol_json_str, param_bytes, param_size, device: [dev_type, dev_id], inputs };
    guard(|| request.create(&[], &[], count!(num_threads)?, out))
}

/// A new predictor of the same model for other input shapes, which are given as for MXPredCreate.
/// It shares its weights with `handle`, which stays usable and must be freed too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredReshape(
    num_input_nodes: u32, input_keys: *mut *const c_char, input_shape_indptr: *const u32,
    input_shape_data: *const u32, handle: PredictorHandle, out: *mut PredictorHandle,
) -> c_int {
    guard(|| {
        let shapes =
            named_shapes(num_input_nodes, input_keys, input_shape_indptr, input_shape_data)?;
        out!(out)?.give(serve(get!(Served, handle)?.predictor.reshaped(&shapes)?))
    })
}

/// The shape of output `index`, counted from 0: `*shape_data` has `*shape_ndim` sizes. They are
/// valid until they are asked for again or the predictor is freed. A shape that depends on the
/// inputs' values is known only after MXPredForward.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredGetOutputShape(
    handle: PredictorHandle, index: u32, shape_data: *mut *mut u32, shape_ndim: *mut u32,
) -> c_int {
    guard(|| {
        let served = get!(Served, handle)?;
        let shape = short_shape(&served.predictor.output(index as usize)?)?;
        let kept = &mut lock(&served.shapes)[index as usize];
        kept.clone_from(&shape);
        out!(shape_ndim)?.set_number(kept.len())?;
        out!(shape_data)?.give(kept.as_mut_ptr())
    })
}

/// The mxrs_dtype of output `out_index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredGetOutputType(
    handle: PredictorHandle, out_index: u32, out_dtype: *mut c_int,
) -> c_int {
    guard(|| {
        out!(out_dtype)?
            .give(get!(Served, handle)?.predictor.output(out_index as usize)?.dtype().code())
    })
}

/// Copies `data` into the input named `key`. `size` counts elements, not bytes, and must be the
/// input's count. They are floats, unless the input has another dtype: then cast the pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredSetInput(
    handle: PredictorHandle, key: *const c_char, data: *const f32, size: u32,
) -> c_int {
    guard(|| {
        let key = text!(key)?;
        let input = get!(Served, handle)?.predictor.input(key)?;
        let bytes = sized(input, size as usize).about(|| format!("input '{key}'"))?;
        input.write(to_slice(data.cast(), bytes, "data")?)
    })
}

/// Computes the outputs from the inputs as they were last set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredForward(handle: PredictorHandle) -> c_int {
    guard(|| get!(Served, handle)?.predictor.executor().forward(false))
}

/// MXPredForward if `step` is 0; any other step does nothing. `*step_left` is always 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredPartialForward(
    handle: PredictorHandle, step: c_int, step_left: *mut c_int,
) -> c_int {
    guard(|| {
        let executor = get!(Served, handle)?.predictor.executor();
        out!(step_left)?.set(0);
        if step == 0 { executor.forward(false) } else { Ok(()) }
    })
}

/// Waits for output `index` and copies it into `data`. `size` counts elements, not bytes, and must
/// be the output's count. They have the dtype that MXPredGetOutputType gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredGetOutput(
    handle: PredictorHandle, index: u32, data: *mut f32, size: u32,
) -> c_int {
    guard(|| {
        let output = get!(Served, handle)?.predictor.output(index as usize)?;
        let bytes = sized(&output, size as usize).about(|| format!("output {index}"))?;
        output.read(to_mut_slice(data.cast(), bytes, "data")?)
    })
}

/// Makes each forward pass call `callback` with each operator's outputs, and with `monitor_all` its
/// inputs too. `callback_handle` is the context that it receives, and may be NULL. A NULL
/// `callback` removes the monitor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredSetMonitorCallback(
    handle: PredictorHandle, callback: PredMonitorCallback, callback_handle: *mut c_void,
    monitor_all: bool,
) -> c_int {
    guard(|| {
        get!(Served, handle).map(|served| {
            served.predictor.executor().set_monitor(monitor(callback, callback_handle, monitor_all))
        })
    })
}

/// Frees a predictor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredFree(handle: PredictorHandle) -> c_int {
    free::<Served>(handle)
}

struct Listed {
    key: CString,
    shape: Vec<u32>,
    values: Tensor,
}

impl Handle for Vec<Listed> {
    const NAME: &str = "NDList";
}

/// Reads the `nd_file_size` bytes of a .params file, such as a mean image, and converts its arrays
/// to floats. `*out_length` is the number of arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDListCreate(
    nd_file_bytes: *const c_char, nd_file_size: c_int, out: *mut NDListHandle, out_length: *mut u32,
) -> c_int {
    guard(|| {
        let Saved { arrays, names } =
            Saved::parse(to_slice(nd_file_bytes.cast(), size!(nd_file_size)?, "nd_file_bytes")?)?;
        let list = |(position, value): (usize, Option<Value>)| {
            let values = match value {
                Some(value) => value.on(Context::HOST)?.cast(DType::F32)?.to_dense()?,
                None => Tensor::new(Context::HOST, Type::new(DType::F32, &[0]))?,
            };
            let key = c_string(names.get(position).map_or("", String::as_str));
            Ok(Listed { key, shape: short_shape(&values)?, values })
        };
        let listed = arrays.into_iter().enumerate().map(list).collect::<Result<Vec<_>>>()?;
        out!(out_length)?.set_number(listed.len())?;
        out!(out)?.give(new_handle(listed))
    })
}

/// Array `index` of a list: its name, which may be empty, its elements, and the `*out_ndim` sizes
/// of its shape. All are valid until the list is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDListGet(
    handle: NDListHandle, index: u32, out_key: *mut *const c_char, out_data: *mut *const f32,
    out_shape: *mut *const u32, out_ndim: *mut u32,
) -> c_int {
    guard(|| {
        let list = get!(Vec<Listed>, handle)?;
        let item = list
            .get(index as usize)
            .ok_or_else(|| err!("index {index} is out of range for a list of {}", list.len()))?;
        out!(out_key)?.set(item.key.as_ptr());
        out!(out_data)?.set(item.values.expose()? as *const f32);
        out!(out_ndim)?.set_number(item.shape.len())?;
        out!(out_shape)?.give(item.shape.as_ptr())
    })
}

/// Frees a list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDListFree(handle: NDListHandle) -> c_int {
    free::<Vec<Listed>>(handle)
}
