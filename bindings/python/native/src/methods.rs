//! The functions and methods that replace the frontend's. Each tries its fast path, and otherwise
//! calls the original.

use std::ffi::{CString, c_int};
use std::sync::OnceLock;

use pyo3::exceptions::PyValueError;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::assignment::Assignment;
use crate::frontend::{Frontend, Guard, frontend};
use crate::interpreter::{Attempt, Object, call, call_with, definition, enter, usual};
use crate::invoke::{self, Arithmetic};
use crate::references::{Kept, keep};
use crate::{allocation, attributes, views};

/// A fast path, by the arguments that Python passes it.
enum Path {
    /// A method without arguments.
    Getter(for<'py> fn(&Frontend, &Object<'py>) -> Attempt<'py>),
    /// A method with one argument.
    Binary(Binary),
    /// A function or a method with any arguments.
    Variadic(Variadic),
}

enum Binary {
    Arithmetic(Arithmetic),
    Index { slice: usize },
    SetFreshGrad,
}

enum Variadic {
    Invoke,
    VerifyNd,
    VerifyNp,
    Allocate,
    Assign(Assignment),
    Reshape,
    CachedOp,
    WaitAll,
}

impl Path {
    fn new(kind: &str, operators: &[usize]) -> PyResult<Self> {
        let arithmetic = |with_array, with_scalar, in_place| {
            Self::Binary(Binary::Arithmetic(Arithmetic { with_array, with_scalar, in_place }))
        };
        Ok(match (kind, operators) {
            ("asnumpy", []) => Self::Getter(attributes::asnumpy),
            ("context", []) => Self::Getter(attributes::context),
            ("dtype", []) => Self::Getter(attributes::dtype),
            ("_fresh_grad", []) => Self::Getter(attributes::fresh_grad),
            ("ndim", []) => Self::Getter(attributes::ndim),
            ("shape", []) => Self::Getter(attributes::shape),
            ("size", []) => Self::Getter(attributes::size),
            ("stype", []) => Self::Getter(attributes::stype),
            ("arithmetic", &[array, scalar]) => arithmetic(Some(array), scalar, false),
            ("arithmetic", &[scalar]) => arithmetic(None, scalar, false),
            ("in place", &[array, scalar]) => arithmetic(Some(array), scalar, true),
            ("index", &[slice]) => Self::Binary(Binary::Index { slice }),
            ("set _fresh_grad", []) => Self::Binary(Binary::SetFreshGrad),
            ("invoke", []) => Self::Variadic(Variadic::Invoke),
            ("verify nd", []) => Self::Variadic(Variadic::VerifyNd),
            ("verify np", []) => Self::Variadic(Variadic::VerifyNp),
            ("allocate", []) => Self::Variadic(Variadic::Allocate),
            ("assign", &[scalar_to_part, array_to_part, array_to_whole]) => {
                let operators = Assignment { scalar_to_part, array_to_part, array_to_whole };
                Self::Variadic(Variadic::Assign(operators))
            }
            ("reshape", []) => Self::Variadic(Variadic::Reshape),
            ("cached op", []) => Self::Variadic(Variadic::CachedOp),
            ("wait for all", []) => Self::Variadic(Variadic::WaitAll),
            _ => return Err(PyValueError::new_err(format!("there is no fast path for {kind}"))),
        })
    }
}

struct Replacement {
    path: Path,
    /// The class of a method. A function has none.
    owner: Option<Kept<PyType>>,
    original: Kept,
    /// The names that the original would look up, and the fast path does not.
    guards: Vec<Guard>,
}

impl Replacement {
    /// The frontend, unless it is still being imported or has been patched.
    #[inline]
    fn unpatched(&self, py: Python) -> PyResult<Option<&'static Frontend>> {
        for guard in &self.guards {
            if !guard.holds(py)? {
                return Ok(None);
            }
        }
        Ok(frontend())
    }

    fn attempt_fixed<'py>(&self, this: &Object<'py>, other: Option<&Object<'py>>) -> Attempt<'py> {
        let frontend = usual!(self.unpatched(this.py())?);
        match (&self.path, other) {
            (Path::Getter(get), None) => get(frontend, this),
            (Path::Binary(path), Some(other)) => match path {
                Binary::Arithmetic(arithmetic) => arithmetic.apply(frontend, this, other),
                Binary::Index { slice } => views::index(frontend, *slice, this, other),
                Binary::SetFreshGrad => attributes::set_fresh_grad(frontend, this, other),
            },
            _ => Ok(None),
        }
    }

    fn attempt_variadic<'py>(
        &self, this: Option<&Object<'py>>, arguments: &Bound<'py, PyTuple>,
    ) -> Attempt<'py> {
        let frontend = usual!(self.unpatched(arguments.py())?);
        let Path::Variadic(path) = &self.path else { return Ok(None) };
        match (path, this.zip(self.owner)) {
            (Variadic::Invoke, _) => invoke::imperative(frontend, arguments),
            (Variadic::VerifyNd, _) => invoke::verify(&frontend.nd, arguments),
            (Variadic::VerifyNp, _) => invoke::verify(&frontend.np, arguments),
            (Variadic::Allocate, _) => allocation::new_handle(frontend, arguments),
            (Variadic::WaitAll, _) if arguments.is_empty() => invoke::wait_all(arguments.py()),
            (Variadic::Assign(assign), Some((this, _))) => assign.apply(frontend, this, arguments),
            (Variadic::Reshape, Some((this, _))) => views::reshape(frontend, this, arguments),
            (Variadic::CachedOp, Some((this, owner))) if this.get_type().is(owner) => {
                invoke::cached(frontend, this, arguments)
            }
            _ => Ok(None),
        }
    }
}

// Python passes a C method nothing that tells it from another, so each replacement has a place in
// a table, and entry points of its own that know the place.
macro_rules! entry_points {
    ($($place:literal)*) => {
        const ENTRY_POINTS: &[(ffi::PyCFunction, ffi::PyCFunctionWithKeywords)] =
            &[$((fixed::<$place>, variadic::<$place>)),*];
    };
}
entry_points!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
    35 36 37 38 39 40 41 42 43 44 45 46 47
);
static REPLACEMENTS: [OnceLock<Replacement>; ENTRY_POINTS.len()] =
    [const { OnceLock::new() }; ENTRY_POINTS.len()];

unsafe extern "C" fn fixed<const PLACE: usize>(
    this: *mut PyObject, other: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python has called this as a method.
    unsafe { call_fixed(&REPLACEMENTS[PLACE], this, other) }
}

unsafe extern "C" fn variadic<const PLACE: usize>(
    this: *mut PyObject, arguments: *mut PyObject, keywords: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python has called this as a function or a method.
    unsafe { call_variadic(&REPLACEMENTS[PLACE], this, arguments, keywords) }
}

#[inline(never)]
unsafe fn call_fixed(
    place: &OnceLock<Replacement>, this: *mut PyObject, other: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: The caller holds the GIL. A method without arguments gets null for `other`.
    unsafe {
        enter(|py| {
            let replacement = place.get().expect("its place was filled before it was made");
            let (this, other) =
                (Borrowed::from_ptr(py, this), Borrowed::from_ptr_or_opt(py, other));
            match (replacement.attempt_fixed(&this, other.as_deref())?, other) {
                (Some(result), _) => Ok(result),
                (None, None) => call_with(replacement.original.bind(py), &[&this]),
                (None, Some(other)) => call_with(replacement.original.bind(py), &[&this, &other]),
            }
        })
    }
}

#[inline(never)]
unsafe fn call_variadic(
    place: &OnceLock<Replacement>, this: *mut PyObject, arguments: *mut PyObject,
    keywords: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: The caller holds the GIL, and passes a tuple, and a dictionary or null. A function
    // gets the module for `this`.
    unsafe {
        enter(|py| {
            let replacement = place.get().expect("its place was filled before it was made");
            let this = replacement.owner.map(|_| Bound::from_borrowed_ptr(py, this));
            let mut arguments = Bound::from_borrowed_ptr(py, arguments).cast_into_unchecked();
            let keywords = Bound::from_borrowed_ptr_or_opt(py, keywords)
                .map(|keywords| keywords.cast_into_unchecked::<PyDict>());
            if keywords.as_ref().is_none_or(PyDictMethods::is_empty)
                && let Some(result) = replacement.attempt_variadic(this.as_ref(), &arguments)?
            {
                return Ok(result);
            }
            if let Some(this) = this {
                arguments =
                    PyTuple::new(py, [this].into_iter().chain(&arguments).collect::<Vec<_>>())?;
            }
            call(replacement.original.bind(py), &arguments, keywords.as_ref())
        })
    }
}

/// Makes a replacement from `(kind, owner, original, doc, guards, operators)`.
pub fn replacement<'py>(
    extension: &Object<'py>, arguments: &Bound<'py, PyTuple>,
) -> PyResult<Object<'py>> {
    let py = arguments.py();
    let kind: String = arguments.get_item(0)?.extract()?;
    let owner: Option<Bound<PyType>> = arguments.get_item(1)?.extract()?;
    let original = arguments.get_item(2)?;
    let doc: String = arguments.get_item(3)?.extract()?;
    let guards: Vec<Object> = arguments.get_item(4)?.extract()?;
    let operators: Vec<usize> = arguments.get_item(5)?.extract()?;
    let path = Path::new(&kind, &operators)?;
    let guards = guards.iter().map(Guard::new).collect::<PyResult<_>>()?;
    let leak = |text: String| PyResult::Ok(&*Box::leak(CString::new(text)?.into_boxed_c_str()));
    let (name, doc) = (leak(original.getattr("__name__")?.extract()?)?, leak(doc)?);
    let Some(place) = REPLACEMENTS.iter().position(|place| place.get().is_none()) else {
        return Err(PyValueError::new_err("the table of replacements is full"));
    };

    let (fixed, variadic) = ENTRY_POINTS[place];
    let flags: c_int = match path {
        Path::Getter(_) => ffi::METH_NOARGS,
        Path::Binary(_) => ffi::METH_O,
        Path::Variadic(_) => ffi::METH_VARARGS | ffi::METH_KEYWORDS,
    };
    let method = Box::leak(Box::new(definition(name, fixed, flags)));
    method.ml_doc = doc.as_ptr();
    if let Path::Variadic(_) = path {
        method.ml_meth = ffi::PyMethodDefPointer { PyCFunctionWithKeywords: variadic };
    } else if owner.is_none() {
        return Err(PyValueError::new_err(format!("{kind} is a method, and needs a class")));
    }
    let module = original.getattr("__module__")?;
    let replacement = REPLACEMENTS[place].get_or_init(|| Replacement {
        path,
        owner: owner.map(keep),
        original: keep(original),
        guards,
    });
    // SAFETY: The definition is static, and its function takes what its flags say.
    unsafe {
        let made = match &replacement.owner {
            Some(owner) => ffi::PyDescr_NewMethod(owner.as_ptr().cast(), method),
            None => ffi::PyCFunction_NewEx(method, extension.as_ptr(), module.as_ptr()),
        };
        Bound::from_owned_ptr_or_err(py, made)
    }
}
