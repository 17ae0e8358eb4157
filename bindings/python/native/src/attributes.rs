//! What an array says about itself, and its copy in NumPy.

use std::ffi::{c_int, c_void};

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::frontend::Frontend;
use crate::interpreter::{Attempt, Object, call_with, flag, int, integer, none, usual};
use crate::library::{Library, Shape, check, run};

/// The number of elements, unless that overflows.
pub fn count(shape: &[i64]) -> Option<i64> {
    shape.iter().try_fold(1_i64, |count, &size| count.checked_mul(size))
}

fn tuple<'py>(py: Python<'py>, shape: &[i64]) -> PyResult<Object<'py>> {
    Ok(PyTuple::new(py, shape)?.into_any())
}

/// The shape of an `mx.nd.NDArray`. An `mx.np` array may have another `shape` than its base class.
fn known_shape(frontend: &Frontend, array: &Object) -> PyResult<Option<Shape>> {
    let handle = usual!(frontend.array(array).and_then(|array| array.handle()));
    run(array.py(), |library| library.shape(handle))
}

pub fn shape<'py>(frontend: &Frontend, array: &Object<'py>) -> Attempt<'py> {
    let handle = usual!(frontend.handle(array));
    let shape = usual!(run(array.py(), |library| library.shape(handle))?);
    tuple(array.py(), &shape).map(Some)
}

pub fn ndim<'py>(frontend: &Frontend, array: &Object<'py>) -> Attempt<'py> {
    Ok(known_shape(frontend, array)?.map(|shape| int(array.py(), shape.len() as i64)))
}

pub fn size<'py>(frontend: &Frontend, array: &Object<'py>) -> Attempt<'py> {
    let shape = usual!(known_shape(frontend, array)?);
    Ok(count(&shape).map(|count| int(array.py(), count)))
}

pub fn dtype<'py>(frontend: &Frontend, array: &Object<'py>) -> Attempt<'py> {
    let handle = usual!(frontend.handle(array));
    let code = run(array.py(), |library| library.dtype(handle))?;
    frontend.dtypes.bind(array.py()).get_item(code)
}

pub fn stype<'py>(frontend: &Frontend, array: &Object<'py>) -> Attempt<'py> {
    let handle = usual!(frontend.handle(array));
    let code = run(array.py(), |library| Library::code(library.MXNDArrayGetStorageType, handle))?;
    frontend.stypes.bind(array.py()).get_item(code)
}

pub fn context<'py>(frontend: &Frontend, array: &Object<'py>) -> Attempt<'py> {
    let (py, handle) = (array.py(), usual!(frontend.handle(array)));
    let (kind, id) = run(py, |library| library.context(handle))?;
    let kind = usual!(frontend.device_types.bind(py).get_item(kind)?);
    call_with(frontend.context_class.bind(py), &[&kind, &int(py, id.into())]).map(Some)
}

pub fn fresh_grad<'py>(frontend: &Frontend, array: &Object<'py>) -> Attempt<'py> {
    let handle = usual!(frontend.handle(array));
    let state = run(array.py(), |library| Library::code(library.MXNDArrayGetGradState, handle))?;
    Ok(Some(int(array.py(), state)))
}

pub fn set_fresh_grad<'py>(
    frontend: &Frontend, array: &Object<'py>, state: &Object<'py>,
) -> Attempt<'py> {
    let handle = usual!(frontend.handle(array));
    let state = flag(state).map(c_int::from).or_else(|| integer(state)?.try_into().ok());
    let state = usual!(state);
    // SAFETY: The function takes a handle and a number.
    run(array.py(), |library| check(unsafe { (library.MXNDArraySetGradState)(handle, state) }))?;
    Ok(Some(none(array.py())))
}

/// The start of a NumPy array, which is the same in the binary interfaces of NumPy 1 and 2.
/// Python's stable interface has no buffer protocol before 3.11.
#[repr(C)]
struct NumpyArray {
    header: pyo3::ffi::PyObject,
    data: *mut c_void,
}

pub fn asnumpy<'py>(frontend: &Frontend, array: &Object<'py>) -> Attempt<'py> {
    let (py, handle) = (array.py(), usual!(frontend.array(array).and_then(|array| array.handle())));
    let (shape, code) = run(py, |library| Ok((library.shape(handle)?, library.dtype(handle)?)))?;
    let (shape, dtype) = (usual!(shape), usual!(frontend.dtypes.bind(py).get_item(code)?));
    let count = usual!(count(&shape)) as usize;
    let copy = call_with(frontend.numpy_empty.bind(py), &[&tuple(py, &shape)?, &dtype])?;
    if !copy.get_type().is(frontend.numpy_class) {
        return Ok(None);
    }
    // SAFETY: It is a NumPy array, with room for `count` elements of the array's dtype.
    unsafe {
        let data = (*copy.as_ptr().cast::<NumpyArray>()).data;
        run(py, |library| check((library.MXNDArraySyncCopyToCPU)(handle, data, count)))?;
    }
    Ok(Some(copy))
}
