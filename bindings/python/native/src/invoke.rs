//! Calls of operators and of cached graphs.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::{null, null_mut};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};
use smallvec::{SmallVec, smallvec};

use crate::array::{Array, pointer_in};
use crate::frontend::{Family, Frontend};
use crate::interpreter::{Attempt, List, Object, flag, float_of, integer, items, none, usual};
use crate::library::{Failed, Handle, Library, Owned, check, run};
use crate::parameters::Parameters;

/// New arrays, each with its storage type.
pub type Outputs = SmallVec<[(Owned, c_int); 1]>;

/// Calls a function that makes outputs, or writes into those that are `given`.
#[inline]
fn with_outputs(
    given: &mut [Handle],
    function: impl FnOnce(*mut c_int, *mut *mut Handle, *mut *const c_int) -> c_int,
) -> Result<Outputs, Failed> {
    let (mut count, mut stypes) = (given.len() as c_int, null());
    let mut handles = if given.is_empty() { null_mut() } else { given.as_mut_ptr() };
    check(function(&mut count, &mut handles, &mut stypes))?;
    let mut outputs = Outputs::new();
    if given.is_empty() {
        for index in 0..count as usize {
            // SAFETY: The library lists `count` new handles and their storage types.
            outputs.push(unsafe { (Owned::new(*handles.add(index)), *stypes.add(index)) });
        }
    }
    Ok(outputs)
}

impl Library {
    #[inline]
    pub fn invoke(
        &self, operator: usize, inputs: &[Handle], parameters: &[(&CStr, &CStr)],
        given: &mut [Handle],
    ) -> Result<Outputs, Failed> {
        let (mut keys, mut values) = (List::<*const c_char>::new(), List::<*const c_char>::new());
        for (key, value) in parameters {
            keys.push(key.as_ptr());
            values.push(value.as_ptr());
        }
        // SAFETY: Each list has the length that goes with it.
        with_outputs(given, |count, outputs, stypes| unsafe {
            (self.MXImperativeInvokeEx)(
                operator as Handle,
                inputs.len() as c_int,
                inputs.as_ptr(),
                count,
                outputs,
                keys.len() as c_int,
                keys.as_ptr(),
                values.as_ptr(),
                stypes,
            )
        })
    }
}

/// A single output stands alone, unless a list is asked for.
#[inline]
fn arrays<'py>(
    py: Python<'py>, family: &Family, mut outputs: Outputs, as_list: bool,
) -> Attempt<'py> {
    if outputs.len() == 1
        && let Some((handle, stype)) = outputs.pop()
    {
        let array = family.output(py, handle, stype)?;
        return Ok(Some(if as_list { PyList::new(py, [array])?.into_any() } else { array }));
    }
    let arrays = outputs.into_iter().map(|(handle, stype)| family.output(py, handle, stype));
    Ok(Some(PyList::new(py, arrays.collect::<PyResult<List<_>>>()?)?.into_any()))
}

#[inline]
fn handles(frontend: &Frontend, arrays: &[Object]) -> Option<List<Handle>> {
    let mut handles = List::new();
    for array in arrays {
        handles.push(frontend.handle(array)?);
    }
    Some(handles)
}

/// The arrays in an argument `out`, which is `None`, an array, or a list of some.
#[inline]
fn destinations<'py>(out: &Object<'py>) -> Option<List<Object<'py>>> {
    if out.is_none() {
        return Some(List::new());
    }
    items(out).map_or_else(|| Some(smallvec![out.clone()]), |all| (!all.is_empty()).then_some(all))
}

pub fn c_string<'a>(bytes: &'a Bound<PyBytes>) -> &'a CStr {
    // SAFETY: Python ends the contents of a `bytes` with a zero.
    unsafe { CStr::from_ptr(pyo3::ffi::PyBytes_AsString(bytes.as_ptr())) }
}

/// `_imperative_invoke(handle, ndargs, keys, vals, out, is_np_op, output_is_list)`.
pub fn imperative<'py>(frontend: &Frontend, arguments: &Bound<'py, PyTuple>) -> Attempt<'py> {
    let py = arguments.py();
    if arguments.len() != 7 {
        return Ok(None);
    }
    let argument = |position| arguments.get_borrowed_item(position);
    let [operator, inputs, keys, values] =
        [&argument(0)?, &argument(1)?, &argument(2)?, &argument(3)?];
    let [out, is_np, as_list] = [&*argument(4)?, &*argument(5)?, &*argument(6)?];
    let operator = usual!(integer(operator)) as usize;
    let (is_np, as_list) = (usual!(flag(is_np)), usual!(flag(as_list)));
    let (keys, values) = (usual!(items(keys)), usual!(items(values)));
    // These lists keep the arrays alive while the GIL is released.
    let (inputs, given) = (usual!(items(inputs)), usual!(destinations(out)));
    let input_handles = usual!(handles(frontend, &inputs));
    let mut given_handles = usual!(handles(frontend, &given));
    if keys.len() != values.len() || !keys.iter().all(Bound::is_exact_instance_of::<PyString>) {
        return Ok(None);
    }

    let mut parameters = Parameters::default();
    keys.iter().zip(&values).try_for_each(|(key, value)| parameters.push(frontend, key, value))?;
    let outputs = run(py, |library| {
        library.invoke(operator, &input_handles, &parameters.pairs(), &mut given_handles)
    })?;
    if !given.is_empty() {
        return Ok(Some(out.clone()));
    }
    arrays(py, if is_np { &frontend.np } else { &frontend.nd }, outputs, as_list)
}

/// `CachedOp.__call__(*arrays)`.
pub fn cached<'py>(
    frontend: &Frontend, graph: &Object<'py>, inputs: &Bound<'py, PyTuple>,
) -> Attempt<'py> {
    let py = graph.py();
    let handle = usual!(pointer_in(&graph.getattr(pyo3::intern!(py, "handle"))?));
    let is_np = usual!(flag(&graph.getattr(pyo3::intern!(py, "is_np_sym"))?));
    let inputs: List<_> =
        usual!(inputs.iter_borrowed().map(|array| frontend.handle(&array)).collect());
    let outputs = run(py, |library| {
        // SAFETY: The list of inputs has the length that goes with it.
        with_outputs(&mut [], |count, outputs, stypes| unsafe {
            let length = inputs.len() as c_int;
            (library.MXInvokeCachedOpEx)(handle, length, inputs.as_ptr(), count, outputs, stypes)
        })
    })?;
    arrays(py, if is_np { &frontend.np } else { &frontend.nd }, outputs, false)
}

/// `waitall()`.
pub fn wait_all(py: Python) -> Attempt {
    // SAFETY: The function takes no arguments.
    run(py, |library| check(unsafe { (library.MXNDArrayWaitAll)() }))?;
    Ok(Some(none(py)))
}

/// The check that an operator's arrays are of its family, given `(op_name, func_name, args, out)`.
pub fn verify<'py>(family: &Family, arguments: &Bound<'py, PyTuple>) -> Attempt<'py> {
    if arguments.len() != 4 {
        return Ok(None);
    }
    let inputs = usual!(items(&arguments.get_item(2)?));
    let given = usual!(destinations(&arguments.get_item(3)?));
    let passes =
        inputs.iter().chain(&given).all(|array| Array::of_class(array, &family.class).is_some());
    Ok(passes.then(|| none(arguments.py())))
}

/// An arithmetic or comparison method, with its operators for an array and for a number.
pub struct Arithmetic {
    pub with_array: Option<usize>,
    pub with_scalar: usize,
    pub in_place: bool,
}

impl Arithmetic {
    #[inline]
    pub fn apply<'py>(
        &self, frontend: &Frontend, this: &Object<'py>, other: &Object<'py>,
    ) -> Attempt<'py> {
        let py = this.py();
        let array = usual!(frontend.array(this));
        let handle = usual!(array.handle());
        if self.in_place && array.writable() != Some(true) {
            return Ok(None);
        }
        let given = &mut [handle][..usize::from(self.in_place)];
        let outputs = if let Some(other) = frontend.array(other) {
            let (operator, inputs) = (usual!(self.with_array), [handle, usual!(other.handle())]);
            run(py, |library| library.invoke(operator, &inputs, &[], given))?
        } else {
            let scalar = usual!(float_of(other)).str()?.encode_utf8()?;
            let parameters = [(c"scalar", c_string(&scalar))];
            run(py, |library| library.invoke(self.with_scalar, &[handle], &parameters, given))?
        };
        if self.in_place {
            Ok(Some(this.clone()))
        } else {
            arrays(py, &frontend.nd, outputs, false)
        }
    }
}
