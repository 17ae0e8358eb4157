//! The functions of `mxnet/c_predict_api.h`: inference with a saved model, through float arrays.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use super::api::{NDArrayHandle, monitor, named_codes, named_shapes, sized};
use super::boundary::*;
use crate::base::sync::lock;
use crate::base::{Context, DType, ResultExt};
use crate::ir::Type;
use crate::runtime::{Model, Predictor};
use crate::tensor::params::Saved;
use crate::tensor::{Tensor, Value};

/// Each thread may use one at the same time as others use theirs.
pub type PredictorHandle = *mut c_void;
/// The arrays of a .params file, as floats.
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

/// Loads a model for inputs of the given shapes. Input `i` has the sizes from
/// `input_shape_indptr[i]` to `input_shape_indptr[i + 1]` of `input_shape_data`.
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

/// MXPredCreate, with the dtypes of some inputs.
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

/// MXPredCreate, with the named nodes as the outputs.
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

/// MXPredCreate for `num_threads` predictors, which share their weights.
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

/// A new predictor of the same model for other input shapes. The old one stays usable.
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

/// An output's shape, valid until it is asked for again or the predictor is freed.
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

/// The code of an output's dtype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredGetOutputType(
    handle: PredictorHandle, out_index: u32, out_dtype: *mut c_int,
) -> c_int {
    guard(|| {
        out!(out_dtype)?
            .give(get!(Served, handle)?.predictor.output(out_index as usize)?.dtype().code())
    })
}

/// Copies `size` elements into an input. They have the input's dtype, which is float by default.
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

/// Computes the outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXPredForward(handle: PredictorHandle) -> c_int {
    guard(|| get!(Served, handle)?.predictor.executor().forward(false))
}

/// Step 0 computes the outputs, and leaves no steps.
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

/// Waits for an output and copies its `size` elements out, in the dtype of MXPredGetOutputType.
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

/// Reports each operator's outputs, and with `monitor_all` its inputs. NULL removes the monitor.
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

/// Reads the bytes of a .params file, such as a mean image.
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

/// One array's name, values and shape, valid until the list is freed.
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
        out!(out_data)?.set(item.values.expose() as *const f32);
        out!(out_ndim)?.set_number(item.shape.len())?;
        out!(out_shape)?.give(item.shape.as_ptr())
    })
}

/// Frees a list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDListFree(handle: NDListHandle) -> c_int {
    free::<Vec<Listed>>(handle)
}
