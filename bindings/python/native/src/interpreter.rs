//! The boundary with Python: entering from it, calling it, and releasing the GIL.
//!
//! PyO3's own wrappers are not used for these. They find the thread's state with
//! `PyGILState_Ensure`, which hangs in a subinterpreter, and they cannot make a method whose name
//! and documentation are known only at run time.

use std::ffi::{CStr, c_int};
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use pyo3::exceptions::PySystemError;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyTuple};
use smallvec::SmallVec;

pub type Object<'py> = Bound<'py, PyAny>;
pub type List<T> = SmallVec<[T; 8]>;

/// The result of a fast path. `None` means that it has done nothing, and leaves the call to the
/// frontend.
pub type Attempt<'py> = PyResult<Option<Object<'py>>>;

/// Unwraps an option, or leaves the call to the frontend.
macro_rules! usual {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}
pub(crate) use usual;

/// Runs the body of a function that Python has called. A failure or a panic raises an exception.
///
/// # Safety
/// The caller holds the GIL.
#[inline]
pub unsafe fn enter(
    body: impl for<'py> FnOnce(Python<'py>) -> PyResult<Object<'py>>,
) -> *mut PyObject {
    // SAFETY: The caller holds the GIL.
    let py = unsafe { Python::assume_attached() };
    let error = match catch_unwind(AssertUnwindSafe(|| body(py))) {
        Ok(Ok(result)) => return result.into_ptr(),
        Ok(Err(error)) => error,
        Err(_) => PySystemError::new_err("mxrs's fast path failed: set MXNET_ENABLE_CYTHON=0"),
    };
    error.restore(py);
    null_mut()
}

pub fn definition(
    name: &'static CStr, function: ffi::PyCFunction, flags: c_int,
) -> ffi::PyMethodDef {
    ffi::PyMethodDef {
        ml_name: name.as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: function },
        ml_flags: flags,
        ml_doc: std::ptr::null(),
    }
}

/// Runs something that may wait for the GIL.
///
/// While Python exits, it ends each daemon thread that asks for the GIL by unwinding its stack,
/// which would abort the process in Rust's frames. The thread sleeps instead, as in Python 3.14.
#[inline]
fn outliving_python<T>(work: impl FnOnce() -> T) -> T {
    struct Sleep;
    impl Drop for Sleep {
        fn drop(&mut self) {
            loop {
                std::thread::sleep(std::time::Duration::MAX);
            }
        }
    }
    let on_unwinding = Sleep;
    let result = work();
    std::mem::forget(on_unwinding);
    result
}

/// Runs calls of the library without the GIL, since any of them may wait or call back into Python.
#[inline]
pub fn without_gil<T>(_: Python, work: impl FnOnce() -> T) -> T {
    type Restore = unsafe extern "C" fn(*mut ffi::PyThreadState);
    type Unwinding = unsafe extern "C-unwind" fn(*mut ffi::PyThreadState);
    unsafe extern "C" {
        fn PyEval_RestoreThread(state: *mut ffi::PyThreadState);
    }
    // SAFETY: This thread holds the GIL, and takes it back before it returns. The two function
    // types differ only in that one may unwind, which `black_box` keeps the compiler from denying.
    unsafe {
        let restore = std::mem::transmute::<Restore, Unwinding>(black_box(PyEval_RestoreThread));
        let state = ffi::PyEval_SaveThread();
        let result = catch_unwind(AssertUnwindSafe(work));
        outliving_python(|| restore(state));
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Calls a function that may run Python code.
pub fn call<'py>(
    function: &Object<'py>, arguments: &Bound<'py, PyTuple>, keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    type P = *mut PyObject;
    type Call = unsafe extern "C" fn(P, P, P) -> P;
    type Unwinding = unsafe extern "C-unwind" fn(P, P, P) -> P;
    let keywords = keywords.map_or(null_mut(), Bound::as_ptr);
    // SAFETY: The objects are alive and of the right types. The cast is as in `without_gil`.
    unsafe {
        let call = std::mem::transmute::<Call, Unwinding>(black_box(ffi::PyObject_Call));
        let result = outliving_python(|| call(function.as_ptr(), arguments.as_ptr(), keywords));
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

pub fn call_with<'py>(function: &Object<'py>, arguments: &[&Object<'py>]) -> PyResult<Object<'py>> {
    call(function, &PyTuple::new(function.py(), arguments)?, None)
}

pub fn none(py: Python) -> Object {
    pyo3::types::PyNone::get(py).to_owned().into_any()
}

/// The value of a `bool`.
#[inline]
pub fn flag(object: &Object) -> Option<bool> {
    Some(object.cast_exact::<PyBool>().ok()?.is_true())
}

/// `float(number)`, for a `float` or an `int` that fits 64 bits.
pub fn float_of<'py>(number: &Object<'py>) -> Option<Object<'py>> {
    if number.is_exact_instance_of::<PyFloat>() {
        return Some(number.clone());
    }
    Some(PyFloat::new(number.py(), integer(number)? as f64).into_any())
}

pub fn int(py: Python, value: i64) -> Object {
    PyInt::new(py, value).into_any()
}

/// The value of an `int` that fits. A `bool`, a NumPy integer or another subclass has none.
#[inline]
pub fn integer(object: &Object) -> Option<i64> {
    if !object.is_exact_instance_of::<PyInt>() {
        return None;
    }
    let mut overflow = 0;
    // SAFETY: The object is an `int`, so this cannot raise.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value)
}

/// The items of a plain list or tuple.
#[inline]
pub fn items<'py>(sequence: &Object<'py>) -> Option<List<Object<'py>>> {
    // For so few items, `push` is far cheaper than `collect`.
    let mut items = List::new();
    if let Ok(list) = sequence.cast_exact::<PyList>() {
        list.iter().for_each(|item| items.push(item));
    } else {
        sequence.cast_exact::<PyTuple>().ok()?.iter().for_each(|item| items.push(item));
    }
    Some(items)
}
