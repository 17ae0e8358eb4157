//! Assignment through a basic index. As in `views`, the calls are those of the frontend.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::frontend::Frontend;
use crate::indexing::{Index, Key, Selection};
use crate::interpreter::{Attempt, Object, call_with, float_of, none, usual};
use crate::invoke::c_string;
use crate::library::{Failed, Handle, Library, run};

/// The operators that assign.
pub struct Assignment {
    pub scalar_to_part: usize,
    pub array_to_part: usize,
    pub array_to_whole: usize,
}

impl Assignment {
    /// `array[key] = value`.
    pub fn apply<'py>(
        &self, frontend: &Frontend, array: &Object<'py>, arguments: &Bound<'py, PyTuple>,
    ) -> Attempt<'py> {
        let py = array.py();
        let handle = usual!(frontend.array(array).and_then(|array| array.handle()));
        if arguments.len() != 2 || !frontend.nd.class.has_plain_constructor() {
            return Ok(None);
        }
        let (key, value) = (usual!(Key::parse(&arguments.get_item(0)?)?), arguments.get_item(1)?);
        if key.indices.iter().any(|index| matches!(index, Index::NewAxis)) {
            return Ok(None);
        }
        let shape = usual!(run(py, |library| library.shape(handle))?);
        let selection = usual!(Selection::new(&key.indices, &shape));

        if let Some(source) = frontend.array(&value) {
            let source = usual!(source.handle().filter(|&source| source != handle));
            usual!(run(py, |library| self.copy(library, handle, &selection, source))?);
        } else if let Some(scalar) = float_of(&value) {
            if selection.is_whole() {
                call_with(&array.getattr(intern!(py, "_full"))?, &[&value])?;
            } else {
                let (scalar, bounds) = (scalar.str()?.encode_utf8()?, selection.bounds());
                let [begin, end, step] = bounds.parameters();
                let parameters = [(c"scalar", c_string(&scalar)), begin, end, step];
                let operator = self.scalar_to_part;
                run(py, |library| library.invoke(operator, &[handle], &parameters, &mut [handle]))?;
            }
        } else if selection.is_whole()
            && value.get_type().is(frontend.numpy_class)
            && value.getattr(intern!(py, "shape"))?.eq(PyTuple::new(py, &shape)?)?
        {
            call_with(&array.getattr(intern!(py, "_sync_copyfrom"))?, &[&value])?;
        } else {
            return Ok(None);
        }
        Ok(Some(none(py)))
    }

    /// Copies an array that needs no conversion and no broadcasting.
    fn copy(
        &self, library: &Library, array: Handle, selection: &Selection, source: Handle,
    ) -> Result<Option<()>, Failed> {
        let counts = selection.counts();
        if library.shape(source)? != Some(selection.final_shape(&counts))
            || library.context(source)? != library.context(array)?
            || library.dtype(source)? != library.dtype(array)?
        {
            return Ok(None);
        }
        let source = library.reshape(source, &counts)?;
        if selection.is_whole() {
            library.invoke(self.array_to_whole, &[source.handle()], &[], &mut [array])?;
        } else {
            let (inputs, bounds) = ([array, source.handle()], selection.bounds());
            library.invoke(self.array_to_part, &inputs, &bounds.parameters(), &mut [array])?;
        }
        Ok(Some(()))
    }
}
