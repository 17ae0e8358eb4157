//! The module `mxrs._native`, which makes the frontend's most frequent calls without ctypes.
//!
//! Each function here stands for one of the frontend's, and makes the same calls of the loaded
//! library. It takes only the usual arguments, and hands any others to the function that it stands
//! for. `mxrs/fast_path.py` says which functions those are.

mod allocation;
mod array;
mod assignment;
mod attributes;
mod frontend;
mod indexing;
mod interpreter;
mod invoke;
mod library;
mod methods;
mod parameters;
mod references;
mod views;

use std::ptr::null_mut;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyTuple};

use interpreter::{Object, enter};

/// Python calls this to import the module.
///
/// # Safety
/// The caller holds the GIL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PyInit__native() -> *mut ffi::PyObject {
    let functions = Box::leak(Box::new([
        interpreter::definition(c"connect", connect, ffi::METH_O),
        interpreter::definition(c"describe", describe, ffi::METH_O),
        interpreter::definition(c"replacement", replacement, ffi::METH_VARARGS),
        ffi::PyMethodDef::zeroed(),
    ]));
    let module = Box::leak(Box::new(ffi::PyModuleDef {
        m_base: ffi::PyModuleDef_HEAD_INIT,
        m_name: c"mxrs._native".as_ptr(),
        m_doc: std::ptr::null(),
        m_size: 0,
        m_methods: functions.as_mut_ptr(),
        m_slots: null_mut(),
        m_traverse: Some(references::traverse),
        m_clear: None,
        m_free: Some(references::forget),
    }));
    // SAFETY: The definition lives as long as the process.
    unsafe { ffi::PyModuleDef_Init(module) }
}

/// `connect(library)` returns the class `NDArrayBase`. One process can connect only once, and
/// gets `None` after that.
unsafe extern "C" fn connect(
    module: *mut ffi::PyObject, library: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python calls this with the GIL and one argument.
    unsafe {
        enter(|py| match library::connect(&Borrowed::from_ptr(py, library))? {
            true => {
                references::report_from(module);
                array::make_class(py)
            }
            false => Ok(interpreter::none(py)),
        })
    }
}

/// `describe(frontend)` takes the frontend's classes and tables, once they exist. It returns
/// whether this is its first call.
unsafe extern "C" fn describe(
    _: *mut ffi::PyObject, frontend: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python calls this with the GIL and one argument.
    unsafe {
        enter(|py| {
            let is_first = frontend::describe(&Borrowed::from_ptr(py, frontend))?;
            Ok(PyBool::new(py, is_first).to_owned().into_any())
        })
    }
}

/// `replacement(kind, owner, original, doc, guards, operators)` returns a function or a method.
unsafe extern "C" fn replacement(
    module: *mut ffi::PyObject, arguments: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python calls this with the GIL and a tuple of arguments.
    unsafe {
        enter(|py| -> PyResult<Object> {
            let arguments = Borrowed::from_ptr(py, arguments).cast_unchecked::<PyTuple>();
            methods::replacement(&Borrowed::from_ptr(py, module), &arguments)
        })
    }
}
