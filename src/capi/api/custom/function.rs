//! Autograd functions whose backward pass a frontend does, through a callback.

use base::mode;
use tensor::Value;

use super::callbacks::{Callbacks, WRITE, handle_to};
use crate::capi::api::CustomFunctionCallbacks::*;
use crate::capi::api::{CustomFunctionBwdFunc, MXCallbackList, NDArrayHandle};
use crate::capi::boundary::*;
use crate::runtime::NDArray;
use crate::runtime::foreign::{self, Gradients};

/// Records that `outputs` were computed from `inputs`, with the CustomFunctionCallbacks in
/// `callbacks` for their gradients. It fails unless this thread is recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXCustomFunctionRecord(
    num_inputs: c_int, inputs: *mut NDArrayHandle, num_outputs: c_int, outputs: *mut NDArrayHandle,
    callbacks: *mut MXCallbackList,
) -> c_int {
    guard(|| {
        let list = callbacks.as_ref().ok_or_else(|| err!("argument 'callbacks' is NULL"))?;
        let callbacks = Callbacks::new(list, kCustomFunctionDelete as usize)?;
        ensure!(
            mode::is_recording(),
            "a function can be recorded only while autograd is recording"
        );
        let (inputs, outputs) =
            (get_all!(NDArray, inputs, num_inputs)?, get_all!(NDArray, outputs, num_outputs)?);
        let values = |arrays: &[&NDArray]| {
            arrays.iter().map(|array| array.value()).collect::<Result<Vec<_>>>()
        };
        let results = values(&outputs)?;
        let context =
            results.first().ok_or_else(|| err!("a function needs at least one output"))?.context();
        let gradients = Gradients::new(context, &values(&inputs)?, &results);
        let pullback = move |heads: &[Option<Value>]| {
            gradients.compute(heads, |heads, results| {
                let (training, requests) = (mode::is_training(), vec![WRITE; results.len()]);
                let call = |backward: CustomFunctionBwdFunc, context| {
                    let mut handles: Vec<_> = heads.iter().chain(results).map(handle_to).collect();
                    let (arrays, requests) = (handles.as_mut_ptr(), requests.as_ptr());
                    backward(num_outputs, num_inputs, arrays, requests, training.into(), context)
                };
                let (slot, what) = (kCustomFunctionBackward as usize, "run a function's backward");
                foreign::computing(training, || callbacks.call(slot, what, call))
            })
        };
        foreign::record_function(&inputs, &outputs, Box::new(pullback))
    })
}
