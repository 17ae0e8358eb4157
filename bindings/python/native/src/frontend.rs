//! The classes and tables of the frontend that the fast paths use.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::array::{Array, ArrayClass, handle_object};
use crate::interpreter::{Object, call, int};
use crate::library::{Handle, Owned};
use crate::references::{Kept, keep};

/// A name in a module or a class, and what it meant when the frontend had just been imported.
pub struct Guard {
    /// The dictionary of a module, or a class.
    namespace: Kept,
    name: Kept<PyString>,
    expected: Kept,
}

impl Guard {
    pub fn new(pair: &Object) -> PyResult<Self> {
        let (namespace, name) = (pair.get_item(0)?, pair.get_item(1)?.extract::<String>()?);
        let name = PyString::intern(pair.py(), &name);
        let expected = keep(look_up(&namespace, &name)?);
        Ok(Self { namespace: keep(namespace), name: keep(name), expected })
    }

    fn current<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        look_up(self.namespace.bind(py), self.name.bind(py))
    }

    /// Whether nothing has patched the name since.
    #[inline]
    pub fn holds(&self, py: Python) -> PyResult<bool> {
        Ok(self.current(py)?.is(self.expected))
    }
}

#[inline]
fn look_up<'py>(namespace: &Object<'py>, name: &Bound<'py, PyString>) -> PyResult<Object<'py>> {
    match namespace.cast_exact::<PyDict>().map(|names| names.get_item(name)) {
        Ok(Ok(Some(value))) => Ok(value),
        Ok(_) => namespace.get_item(name),
        Err(_) => namespace.getattr(name),
    }
}

/// The arrays of `mx.nd`, or those of `mx.np`.
pub struct Family {
    pub class: ArrayClass,
    /// The function that makes an array of an operator's output.
    pub factory: Guard,
}

impl Family {
    fn new(pair: &Object) -> PyResult<Self> {
        Ok(Self {
            class: ArrayClass::new(pair.get_item(0)?)?,
            factory: Guard::new(&pair.get_item(1)?)?,
        })
    }

    /// Makes the array for an output with this storage type.
    #[inline]
    pub fn output<'py>(&self, py: Python<'py>, handle: Owned, stype: i32) -> PyResult<Object<'py>> {
        const DENSE: i32 = 0;
        let factory = self.factory.current(py)?;
        if stype == DENSE && factory.is(self.factory.expected) && self.class.has_plain_constructor()
        {
            return self.class.instance(py, handle, true);
        }
        let keywords = PyDict::new(py);
        keywords.set_item("stype", int(py, stype.into()))?;
        let arguments = (handle_object(py, handle.release())?,).into_pyobject(py)?;
        call(&factory, &arguments, Some(&keywords))
    }
}

pub struct Frontend {
    pub nd: Family,
    pub np: Family,
    pub context_class: Kept,
    /// Its method `__str__`.
    pub context_text: Guard,
    /// These three map the library's codes to the frontend's values.
    pub device_types: Kept<PyDict>,
    pub dtypes: Kept<PyDict>,
    pub stypes: Kept<PyDict>,
    /// This maps NumPy's scalar types to the library's codes.
    pub dtype_codes: Kept<PyDict>,
    pub numpy_dtype: Kept,
    pub numpy_class: Kept,
    pub numpy_empty: Kept,
}

impl Frontend {
    /// The handle of a dense array of either family.
    #[inline]
    pub fn handle(&self, object: &Object) -> Option<Handle> {
        Array::of_class(object, &self.nd.class)
            .or_else(|| Array::of_class(object, &self.np.class))?
            .handle()
    }

    /// Takes only an `mx.nd.NDArray`.
    #[inline]
    pub fn array<'a, 'py>(&self, object: &'a Object<'py>) -> Option<Array<'a, 'py>> {
        Array::of_class(object, &self.nd.class)
    }
}

static FRONTEND: OnceLock<Frontend> = OnceLock::new();

/// Returns false if a frontend has been described already.
pub fn describe(frontend: &Object) -> PyResult<bool> {
    if FRONTEND.get().is_some() {
        return Ok(false);
    }
    let table = |name| PyResult::Ok(keep(frontend.getattr(name)?.cast_into::<PyDict>()?));
    let described = Frontend {
        nd: Family::new(&frontend.getattr("nd")?)?,
        np: Family::new(&frontend.getattr("np")?)?,
        context_class: keep(frontend.getattr("context_class")?),
        context_text: Guard::new(&frontend.getattr("context_text")?)?,
        device_types: table("device_types")?,
        dtypes: table("dtypes")?,
        stypes: table("stypes")?,
        dtype_codes: table("dtype_codes")?,
        numpy_dtype: keep(frontend.getattr("numpy_dtype")?),
        numpy_class: keep(frontend.getattr("numpy_class")?),
        numpy_empty: keep(frontend.getattr("numpy_empty")?),
    };
    Ok(FRONTEND.set(described).is_ok())
}

/// There is none until the frontend has been imported.
pub fn frontend() -> Option<&'static Frontend> {
    FRONTEND.get()
}
