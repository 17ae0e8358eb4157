//! The operators that exist for sparse arrays, and the sparse methods that others share.

pub mod pointwise;

use tensor::sparse::compute;
use tensor::{Sparse, Tensor, Value};

use crate::prelude::*;

params! {
    struct CastStorage {
        /// The result's storage type.
        stype: StorageName,
    }

    struct CountEntries {
        /// The axis to count along; both if None.
        axis: Option<i32> = None,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<CastStorage>::new(
            "cast_storage _sparse_cast_storage",
            "Converts to another storage type.",
        )
        .body(|_, x| x[0])
        .sparse(|p, s| match (s.inputs, p.stype.storage_type()) {
            (&[from], to) if from == to => pointwise::where_any_is_stored(s),
            (_, to) => Some(Method::new(to, move |a| {
                let output = a.inputs[0].stored_as(to)?;
                Ok(Forwarded::with_gradient(output, 0, |head| Ok(head.clone())))
            })),
        }),
    );
    registry.add(
        Op::<NoParams>::new("_sparse_retain", "A row-sparse array with only the given rows.")
            .inputs(&["data", "indices"])
            .shapes(rules::like_first)
            .dtypes(rules::like_first)
            .sparse(|_, _| Some(Method::new(RowSparse, retain).with_sparse_gradient(Some(0)))),
    );
    registry.add(
        Op::<CountEntries>::new(
            "_contrib_getnnz",
            "The number of elements that a CSR array stores.",
        )
        .shapes(|p, s| match (p.axis, s.dims(0).as_deref()) {
            (None, _) => s.set_output(0, [Some(1)]),
            (Some(axis), Some(dims @ [_, _])) => s.set_output(0, [dims[1 - shape::axis(axis, 2)?]]),
            _ => s.set_input(0, PartialShape::of_rank(2)),
        })
        .dtypes(|_, t| t.set_output(0, DType::I64))
        .sparse(|p, _| Some(Method::new(Dense, |a| count_entries(p, a)))),
    );
}

/// Runs the operator's body on dense copies. A sparse method falls back on it in the cases that it
/// does not handle.
pub fn on_dense_copies(a: &Arguments<Value>) -> Result<Value> {
    let inputs = a.inputs.iter().map(Value::to_dense).collect::<Result<Vec<Tensor>>>()?;
    (a.body)(&inputs).map(Value::from)
}

/// The sparse method of an operator whose result is all zeros.
pub fn zeros(storage: StorageType) -> Option<Method<'static>> {
    (storage != Dense)
        .then(|| Method::new(storage, move |a| Sparse::zeros(a.context, storage, a.ty()?)))
}

/// The contents of an input that must have this sparse storage type.
pub fn require_stored(storage: StorageType, name: &str, array: &Value) -> Result<Sparse> {
    let found = array.storage_type();
    ensure!(found == storage, "input '{name}' must have storage type {storage}, not {found}");
    array.sparse()
}

fn retain(a: &Arguments<Value>) -> Result<Forwarded<Value>> {
    require_stored(RowSparse, "data", &a.inputs[0])?;
    let retained = a.inputs[0].retain(&a.inputs[1].to_dense()?)?;
    let pattern = retained.clone();
    Ok(Forwarded::with_gradient(retained.into(), 0, move |head| {
        Ok(pattern.with_values(head.read_at(&pattern)?).into())
    }))
}

fn count_entries(p: &CountEntries, a: &Arguments<Value>) -> Result<Forwarded<Value>> {
    let matrix = require_stored(Csr, "data", &a.inputs[0])?;
    let [ones] = compute([&matrix.pattern.indices], |[indices]| [indices.full_like(1)])?;
    let axes = p.axis.map_or(Ok(vec![0, 1]), |axis| shape::axis(axis, 2).map(|axis| vec![axis]))?;
    let counts = matrix.with_values(ones).sum(&axes, &a.ty()?.shape)?;
    Ok(Forwarded::with_zero_gradient(vec![counts]))
}
