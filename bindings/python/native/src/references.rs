//! The references to Python objects that this crate keeps in its statics.
//!
//! The garbage collector must see them. Otherwise a function that a program has added to `NDArray`
//! would keep the program's globals alive at exit, and its open files would never be flushed. So
//! the extension's module reports them as its own, and whatever uses them refers to that module.
//! They are never released, so none of them can dangle.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

pub type Kept<T = PyAny> = &'static Py<T>;

/// It is locked only with the GIL, so no thread waits for it or forks while it is locked.
static KEPT: Mutex<Vec<Kept>> = Mutex::new(Vec::new());
/// The module that reports them, since the extension may be loaded more than once.
static MODULE: AtomicPtr<PyObject> = AtomicPtr::new(null_mut());

pub fn keep<T: 'static>(object: Bound<T>) -> Kept<T> {
    let kept: Kept<T> = Box::leak(Box::new(object.unbind()));
    KEPT.lock().unwrap_or_else(PoisonError::into_inner).push(kept.as_any());
    kept
}

pub fn report_from(module: *mut PyObject) {
    MODULE.store(module, Relaxed);
}

pub unsafe extern "C" fn traverse(
    module: *mut PyObject, visit: ffi::visitproc, argument: *mut c_void,
) -> c_int {
    if module != MODULE.load(Relaxed) {
        return 0;
    }
    let kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: The objects are alive, and the collector has given this function and its argument.
    let mut statuses = kept.iter().map(|object| unsafe { visit(object.as_ptr(), argument) });
    statuses.find(|&status| status != 0).unwrap_or(0)
}

/// Python calls this when it frees a module.
pub unsafe extern "C" fn forget(module: *mut c_void) {
    if module.cast() == MODULE.load(Relaxed) {
        report_from(null_mut());
    }
}
