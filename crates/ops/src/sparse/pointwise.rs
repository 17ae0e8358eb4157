//! The sparse methods of pointwise operators. Each runs the operator's own body on entries.

use tensor::sparse::Union;
use tensor::{Tensor, Value};

use crate::prelude::*;

/// Chooses a method, or with `None` leaves the call to the default.
pub type Rule = fn(&Storages) -> Option<Method<'static>>;

pub fn none(_: &Storages) -> Option<Method<'static>> {
    None
}

/// For an operator whose result is dense even if its inputs are sparse.
pub fn dense_result(s: &Storages) -> Option<Method<'static>> {
    s.inputs.iter().any(|&input| input != Dense).then(|| Method::densely(Dense))
}

/// For a function that is zero wherever all its inputs are. They must have the same sparse storage
/// type.
pub fn where_any_is_stored(s: &Storages) -> Option<Method<'static>> {
    let &storage = s.inputs.first().filter(|&&first| first != Dense)?;
    s.inputs.iter().all(|&input| input == storage).then(|| {
        Method::new(storage, |a| {
            let union = Union::of(a.inputs)?;
            Ok(union.first.with_values((a.body)(&union.values)?))
        })
    })
}

/// For a function that is zero wherever this sparse input is.
pub fn where_stored(input: usize, storage: StorageType) -> Method<'static> {
    Method::new(storage, move |a| {
        if a.outputs[0].as_ref().is_none_or(|ty| *ty.shape != *a.inputs[input].shape()) {
            return super::on_dense_copies(a);
        }
        let sparse = a.inputs[input].sparse()?;
        let entries = |(position, other): (usize, &Value)| {
            if position == input { Ok(sparse.values.clone()) } else { other.read_at(&sparse) }
        };
        let operands = a.inputs.iter().enumerate().map(entries).collect::<Result<Vec<Tensor>>>()?;
        Ok(sparse.with_values((a.body)(&operands)?).into())
    })
}

pub fn product(s: &Storages) -> Option<Method<'static>> {
    match *s.inputs {
        [Dense, Dense] => None,
        [storage, Dense] => Some(where_stored(0, storage)),
        [Dense, storage] => Some(where_stored(1, storage)),
        _ => where_any_is_stored(s),
    }
}

/// For a CSR matrix that is multiplied or divided by something that broadcasts to it.
pub fn scaling(s: &Storages) -> Option<Method<'static>> {
    (s.inputs == [Csr, Dense]).then(|| where_stored(0, Csr))
}

/// For a sum or difference of arrays of one shape.
pub fn sum(s: &Storages) -> Option<Method<'static>> {
    if s.inputs.contains(&Dense) { broadcast_sum(s) } else { where_any_is_stored(s) }
}

/// For a sum or difference whose result is dense. In place, it touches only the second term's
/// entries.
pub fn broadcast_sum(s: &Storages) -> Option<Method<'static>> {
    let [Dense, RowSparse | Csr] = s.inputs else {
        return dense_result(s).filter(|_| s.inputs.contains(&Dense));
    };
    Some(Method::new(Dense, |a| {
        let (total, term) = (&a.inputs[0], &a.inputs[1]);
        if total.ty() != term.ty() || !a.destination.is_some_and(|to| to.is(total)) {
            return super::on_dense_copies(a);
        }
        let term = term.sparse()?;
        let sums = (a.body)(&[total.read_at(&term)?, term.values.clone()])?;
        term.with_values(sums).write_into(total.require_dense()?)?;
        Ok(total.clone())
    }))
}
