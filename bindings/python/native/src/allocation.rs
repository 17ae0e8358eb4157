//! The handle of a new array, which `empty`, `array`, `copy` and `astype` ask for.

use std::ffi::c_int;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::array::handle_object;
use crate::frontend::Frontend;
use crate::interpreter::{Attempt, Object, call_with, flag, integer, items, usual};
use crate::library::{Shape, check, run};

/// `_new_alloc_handle(shape, ctx, delay_alloc, dtype)`.
pub fn new_handle<'py>(frontend: &Frontend, arguments: &Bound<'py, PyTuple>) -> Attempt<'py> {
    let py = arguments.py();
    let [shape, context, delay, dtype] = &usual!(items(arguments))[..] else { return Ok(None) };
    if !context.get_type().is(frontend.context_class) {
        return Ok(None);
    }
    let small = |number: Object| c_int::try_from(integer(&number)?).ok();
    let shape: Shape = usual!(usual!(items(shape)).iter().map(integer).collect());
    let kind = usual!(small(context.getattr(intern!(py, "device_typeid"))?));
    let id = usual!(small(context.getattr(intern!(py, "device_id"))?));
    let delay = c_int::from(usual!(flag(delay)));
    let dtype = call_with(frontend.numpy_dtype.bind(py), &[dtype])?.getattr(intern!(py, "type"))?;
    let dtype = usual!(frontend.dtype_codes.bind(py).get_item(dtype)?.and_then(small));

    let (rank, mut handle) = (shape.len() as c_int, std::ptr::null_mut());
    // SAFETY: The function reads at most `rank` sizes, and writes one handle.
    run(py, |library| unsafe {
        let create = library.MXNDArrayCreateEx64;
        check(create(shape.as_ptr(), rank, kind, id, delay, dtype, &mut handle))
    })?;
    handle_object(py, handle).map(Some)
}
