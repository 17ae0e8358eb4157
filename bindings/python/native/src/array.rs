//! `NDArrayBase`, the base class of the frontend's arrays, which owns a handle.

use std::ffi::{CStr, c_int, c_void};
use std::mem::offset_of;
use std::ptr::null_mut;
use std::sync::OnceLock;

use pyo3::ffi::{self, PyObject, PyTypeObject};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};

use crate::interpreter::{Object, call_with, enter, flag, none};
use crate::library::{Handle, Owned, check, library, run};
use crate::references::{Kept, keep};

/// Most arrays are never asked for their `handle`, so its `c_void_p` is made on demand.
#[repr(C)]
struct Fields {
    header: PyObject,
    /// The library's handle while there is no `handle` object, and null afterwards.
    pointer: Handle,
    /// The attribute `handle`, or null. Its holder may change its value, so that is not cached.
    handle: *mut PyObject,
    /// The attribute `writable`, or null.
    writable: *mut PyObject,
}

static CLASS: OnceLock<Kept> = OnceLock::new();
static VALUE: OnceLock<Kept<PyString>> = OnceLock::new();

/// An instance of `NDArrayBase`. The GIL guards its fields.
#[derive(Clone, Copy)]
pub struct Array<'a, 'py>(&'a Object<'py>);

impl<'a, 'py> Array<'a, 'py> {
    /// Takes only an instance of the class itself, since a subclass may override anything.
    #[inline]
    pub fn of_class(object: &'a Object<'py>, class: &ArrayClass) -> Option<Self> {
        (object.get_type_ptr() == class.pointer()).then_some(Self(object))
    }

    fn fields(self) -> *mut Fields {
        self.0.as_ptr().cast()
    }

    /// The library's handle, unless the attribute is missing or is not a pointer.
    #[inline]
    pub fn handle(self) -> Option<Handle> {
        // SAFETY: The object has these fields.
        let (pointer, handle) = unsafe { ((*self.fields()).pointer, (*self.fields()).handle) };
        if !pointer.is_null() {
            return Some(pointer);
        }
        // SAFETY: The field is null or a live object.
        pointer_in(&unsafe { Bound::from_borrowed_ptr_or_opt(self.0.py(), handle) }?)
    }

    /// The attribute `writable`, if it is a `bool`.
    #[inline]
    pub fn writable(self) -> Option<bool> {
        // SAFETY: The object has the field, which is null or a live object.
        let writable = unsafe { Borrowed::from_ptr_or_opt(self.0.py(), (*self.fields()).writable) };
        flag(&*writable?)
    }
}

/// The value of a `c_void_p`, unless it is null.
pub fn pointer_in(handle: &Object) -> Option<Handle> {
    let py = handle.py();
    if !is_handle(handle) {
        return None;
    }
    let value = handle.getattr(VALUE.get()?.bind(py)).ok()?;
    // SAFETY: The value is an `int` that came from a pointer.
    value.is_exact_instance_of::<PyInt>().then(|| unsafe { ffi::PyLong_AsVoidPtr(value.as_ptr()) })
}

fn is_handle(object: &Object) -> bool {
    // SAFETY: Both are live objects, and the second is a class.
    unsafe { ffi::PyObject_TypeCheck(object.as_ptr(), library().handle_class.as_ptr().cast()) != 0 }
}

/// A new `c_void_p`.
pub fn handle_object(py: Python, pointer: Handle) -> PyResult<Object> {
    call_with(library().handle_class.bind(py), &[&PyInt::new(py, pointer as usize)])
}

/// One of the frontend's subclasses of `NDArrayBase`.
pub struct ArrayClass(Kept);

impl ArrayClass {
    pub fn new(class: Object) -> PyResult<Self> {
        let base = CLASS.get().expect("`connect` has made the class").bind(class.py());
        if !class.cast::<pyo3::types::PyType>()?.is_subclass(base)? {
            return Err(pyo3::exceptions::PyTypeError::new_err("not a subclass of NDArrayBase"));
        }
        Ok(Self(keep(class)))
    }

    fn pointer(&self) -> *mut PyTypeObject {
        self.0.as_ptr().cast()
    }

    /// Whether calling the class runs nothing but our `__init__`.
    #[inline]
    pub fn has_plain_constructor(&self) -> bool {
        let base = CLASS.get().map_or(null_mut(), |class| class.as_ptr().cast());
        // SAFETY: Both are classes on the heap.
        [ffi::Py_tp_init, ffi::Py_tp_new].into_iter().all(|slot| unsafe {
            ffi::PyType_GetSlot(self.pointer(), slot) == ffi::PyType_GetSlot(base, slot)
        })
    }

    /// Makes an instance as the plain constructor would.
    #[inline]
    pub fn instance<'py>(
        &self, py: Python<'py>, handle: Owned, writable: bool,
    ) -> PyResult<Object<'py>> {
        // SAFETY: The new object has our fields, which start as null.
        unsafe {
            let array = ffi::PyType_GenericAlloc(self.pointer(), 0);
            let array = Bound::from_owned_ptr_or_err(py, array)?;
            let fields = Array(&array).fields();
            (*fields).pointer = handle.release();
            (*fields).writable = PyBool::new(py, writable).to_owned().into_ptr();
            Ok(array)
        }
    }
}

/// Describes a field to Python, which then reads it as it does a name in `__slots__`.
fn member(name: &'static CStr, offset: usize) -> ffi::PyMemberDef {
    ffi::PyMemberDef {
        name: name.as_ptr(),
        type_code: ffi::Py_T_OBJECT_EX,
        offset: offset as ffi::Py_ssize_t,
        ..Default::default()
    }
}

pub fn make_class(py: Python) -> PyResult<Object> {
    let handle = ffi::PyGetSetDef {
        name: c"handle".as_ptr(),
        get: Some(get_handle),
        set: Some(set_handle),
        ..Default::default()
    };
    let attributes = Box::leak(Box::new([handle, Default::default()]));
    let writable = member(c"writable", offset_of!(Fields, writable));
    let members = Box::leak(Box::new([writable, Default::default()]));
    let mut slots = [
        (ffi::Py_tp_init, initialize as *mut c_void),
        (ffi::Py_tp_finalize, finalize as *mut c_void),
        (ffi::Py_tp_dealloc, deallocate as *mut c_void),
        (ffi::Py_tp_getset, attributes.as_mut_ptr().cast()),
        (ffi::Py_tp_members, members.as_mut_ptr().cast()),
        (0, null_mut()),
    ]
    .map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc });
    let mut specification = ffi::PyType_Spec {
        name: c"mxnet._cy3.ndarray.NDArrayBase".as_ptr(),
        basicsize: size_of::<Fields>() as c_int,
        itemsize: 0,
        flags: (ffi::Py_TPFLAGS_DEFAULT | ffi::Py_TPFLAGS_BASETYPE) as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: Each slot has a function of its type, and what the class keeps is static.
    let class =
        unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyType_FromSpec(&mut specification)) }?;
    VALUE.get_or_init(|| keep(PyString::intern(py, "value")));
    CLASS.get_or_init(|| keep(class.clone()));
    Ok(class)
}

// Python calls the functions below with the GIL, and with an instance of the class.

/// Stores a new reference to `value`, which may be null, in a field.
unsafe fn store(field: *mut *mut PyObject, value: *mut PyObject) {
    // SAFETY: The field holds null or a reference of its own.
    unsafe {
        ffi::Py_XINCREF(value);
        ffi::Py_XDECREF(field.replace(value));
    }
}

unsafe extern "C" fn initialize(
    array: *mut PyObject, arguments: *mut PyObject, keywords: *mut PyObject,
) -> c_int {
    let mut names = [c"handle".as_ptr(), c"writable".as_ptr(), std::ptr::null()];
    // SAFETY: The format asks for two objects, which the arguments keep alive.
    unsafe {
        let (mut handle, mut writable) = (null_mut::<PyObject>(), ffi::Py_True());
        let (format, names) = (c"O|O:__init__".as_ptr(), names.as_mut_ptr().cast());
        if ffi::PyArg_ParseTupleAndKeywords(
            arguments,
            keywords,
            format,
            names,
            &raw mut handle,
            &raw mut writable,
        ) == 0
        {
            return -1;
        }
        let result = enter(|py| {
            let handle = Borrowed::from_ptr(py, handle);
            if !handle.is_none() && !is_handle(&handle) {
                // PyO3's lazy errors would leak, since it does not know that we hold the GIL.
                ffi::PyErr_SetNone(ffi::PyExc_AssertionError);
                return Err(PyErr::fetch(py));
            }
            // A subclass may define these attributes anew.
            let array = Borrowed::from_ptr(py, array);
            array.setattr(pyo3::intern!(py, "handle"), handle)?;
            array.setattr(pyo3::intern!(py, "writable"), Borrowed::from_ptr(py, writable))?;
            Ok(none(py))
        });
        ffi::Py_XDECREF(result);
        if result.is_null() { -1 } else { 0 }
    }
}

/// This is `__del__`, so a subclass that overrides that decides whether its handle is freed.
unsafe extern "C" fn finalize(array: *mut PyObject) {
    // SAFETY: See above. An exception that is on its way is put aside, and put back.
    unsafe {
        let [mut class, mut value, mut traceback] = [null_mut(); 3];
        ffi::PyErr_Fetch(&mut class, &mut value, &mut traceback);
        let result = enter(|py| {
            if let Some(handle) = Array(&Borrowed::from_ptr(py, array)).handle() {
                set_handle(array, ffi::Py_None(), null_mut());
                run(py, |library| check((library.MXNDArrayFree)(handle)))?;
            }
            Ok(none(py))
        });
        if result.is_null() {
            ffi::PyErr_WriteUnraisable(null_mut());
        }
        ffi::Py_XDECREF(result);
        ffi::PyErr_Restore(class, value, traceback);
    }
}

unsafe extern "C" fn deallocate(array: *mut PyObject) {
    // SAFETY: See above. Nothing else refers to the instance, which holds a reference to its class.
    unsafe {
        let (class, fields) = (ffi::Py_TYPE(array), array.cast::<Fields>());
        // Python has finalized an instance of a subclass already.
        if CLASS.get().is_some_and(|base| base.as_ptr() == class.cast()) {
            finalize(array);
        }
        store(&raw mut (*fields).handle, null_mut());
        store(&raw mut (*fields).writable, null_mut());
        let free = ffi::PyType_GetSlot(class, ffi::Py_tp_free);
        std::mem::transmute::<*mut c_void, ffi::freefunc>(free)(array.cast());
        ffi::Py_DECREF(class.cast());
    }
}

unsafe extern "C" fn get_handle(array: *mut PyObject, _: *mut c_void) -> *mut PyObject {
    let fields = array.cast::<Fields>();
    // SAFETY: See above.
    unsafe {
        enter(|py| {
            let pointer = (*fields).pointer;
            if !pointer.is_null() {
                let handle = handle_object(py, pointer)?;
                // Making it may have collected garbage, and so let another thread come first.
                if (*fields).pointer == pointer {
                    set_handle(array, handle.as_ptr(), null_mut());
                }
            }
            let mut member = member(c"handle", offset_of!(Fields, handle));
            Bound::from_owned_ptr_or_err(py, ffi::PyMember_GetOne(array.cast(), &mut member))
        })
    }
}

/// As in the frontend, setting the attribute does not free the handle that it had.
unsafe extern "C" fn set_handle(
    array: *mut PyObject, value: *mut PyObject, _: *mut c_void,
) -> c_int {
    let fields = array.cast::<Fields>();
    // SAFETY: See above.
    unsafe {
        (*fields).pointer = null_mut();
        store(&raw mut (*fields).handle, value);
    }
    0
}
