//! `reshape` and basic indexing. Both make the calls that the frontend makes, in its order, so
//! that the same results are views and autograd records the same graph.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::attributes::count;
use crate::frontend::Frontend;
use crate::indexing::{Index, Key, Selection, position};
use crate::interpreter::{Attempt, Object, integer, items, usual};
use crate::library::{Failed, Handle, Library, Owned, Shape, run};

/// The handle of an array whose views need no Python code, and whether it is writable.
fn source(frontend: &Frontend, array: &Object) -> Option<(Handle, bool)> {
    let array = frontend.array(array).filter(|_| frontend.nd.class.has_plain_constructor())?;
    array.handle().zip(array.writable())
}

pub fn reshape<'py>(
    frontend: &Frontend, array: &Object<'py>, arguments: &Bound<'py, PyTuple>,
) -> Attempt<'py> {
    let (handle, writable) = usual!(source(frontend, array));
    let sizes = match &usual!(items(arguments))[..] {
        [] => return Ok(None),
        [only] if integer(only).is_none() => usual!(items(only)),
        sizes => sizes.into(),
    };
    let shape: Shape = usual!(sizes.iter().map(integer).collect());
    let view = run(array.py(), |library| {
        let view = library.reshape(handle, &shape)?;
        let [before, after] = [library.shape(handle)?, library.shape(view.handle())?]
            .map(|shape| shape.and_then(|shape| count(&shape)));
        // The frontends differ on a view with fewer elements.
        Ok((before.is_some() && before == after).then_some(view))
    })?;
    frontend.nd.class.instance(array.py(), usual!(view), writable).map(Some)
}

enum Indexed {
    View(Owned),
    Copy(Owned),
}

/// `array[key]`, where `slice` is the operator of that name.
pub fn index<'py>(
    frontend: &Frontend, slice: usize, array: &Object<'py>, key: &Object<'py>,
) -> Attempt<'py> {
    let (handle, writable) = usual!(source(frontend, array));
    let key = usual!(Key::parse(key)?);
    if !frontend.nd.factory.holds(array.py())? {
        return Ok(None);
    }
    let indexed = run(array.py(), |library| {
        let shape = usual!(library.shape(handle)?);
        if shape.is_empty() || shape.iter().any(|&size| size <= 0) {
            return Ok(None);
        }
        library.index(slice, handle, &shape, &key)
    })?;
    let (result, writable) = match usual!(indexed) {
        Indexed::View(view) => (view, writable),
        Indexed::Copy(copy) => (copy, true),
    };
    frontend.nd.class.instance(array.py(), result, writable).map(Some)
}

impl Library {
    fn index(
        &self, slice: usize, array: Handle, shape: &[i64], key: &Key,
    ) -> Result<Option<Indexed>, Failed> {
        let is_position = |index: &Index| matches!(index, Index::Position(_));
        match key.indices[..] {
            [Index::Slice(range)] if !key.is_tuple && range.step.unwrap_or(1) == 1 => {
                let rows = usual!(range.resolve(shape[0]));
                let end = rows.first + rows.count;
                // The frontend gives the array itself for `[:]`, and passes 32 bits otherwise.
                if (range.start, range.stop) == (None, None) || end > u32::MAX.into() {
                    return Ok(None);
                }
                Ok(Some(Indexed::View(self.rows(array, rows.first, end)?)))
            }
            ref indices
                if indices.iter().all(is_position)
                    && (!key.is_tuple || indices.len() == shape.len()) =>
            {
                let positions = indices.iter().zip(shape).map(|(index, &size)| match index {
                    Index::Position(index) => position(*index, size),
                    _ => None,
                });
                let mut view = None::<Owned>;
                for position in usual!(positions.collect::<Option<Shape>>()) {
                    view = Some(self.row(view.as_ref().map_or(array, Owned::handle), position)?);
                }
                Ok(view.map(Indexed::View))
            }
            ref indices => self.select(slice, array, &usual!(Selection::new(indices, shape))),
        }
    }

    /// One run of elements is a view, and any other selection is a copy.
    fn select(
        &self, slice: usize, array: Handle, selection: &Selection,
    ) -> Result<Option<Indexed>, Failed> {
        if let Some(run) = selection.run() {
            let flat = self.reshape(array, &[-1])?;
            let elements = self.rows(flat.handle(), run.start, run.end)?;
            let counts = selection.counts();
            let sliced = self.reshape(elements.handle(), &counts)?;
            let view = self.reshape(sliced.handle(), &selection.final_shape(&counts))?;
            return Ok(Some(Indexed::View(view)));
        }
        let bounds = selection.bounds();
        let (sliced, _) =
            usual!(self.invoke(slice, &[array], &bounds.parameters(), &mut [])?.pop());
        let counts = usual!(self.shape(sliced.handle())?);
        Ok(Some(Indexed::Copy(self.reshape(sliced.handle(), &selection.final_shape(&counts))?)))
    }
}
