//! Steps with a row-sparse gradient. A lazy one changes only the rows that the gradient has.

use tensor::{Sparse, Tensor, Value};

use crate::prelude::*;

/// Chooses the sparse method of a step whose inputs are a weight, its gradient, and states. The
/// step can be lazy only if the states have the weight's storage type.
pub fn method(s: &Storages, lazy: bool) -> Option<Method<'static>> {
    let &[weight @ (Dense | RowSparse), RowSparse, ref states @ ..] = s.inputs else { return None };
    Some(if lazy && states.iter().all(|&state| state == weight) {
        Method::new(weight, step)
    } else {
        Method::densely(weight)
    })
}

fn step(a: &Arguments<Value>) -> Result<Value> {
    let (weight, gradient) = (&a.inputs[0], a.inputs[1].sparse()?);
    let rows_of = |array: &Value| array.read_rows(&gradient.pattern.indices);
    let mut operands = vec![rows_of(weight)?, gradient.values.clone()];
    operands.extend(a.inputs[2..].iter().map(rows_of).collect::<Result<Vec<_>>>()?);
    let new_rows = (a.body)(&operands)?;

    let in_place = a.destination.is_some_and(|to| to.is(weight));
    let result = if in_place { weight.clone() } else { weight.copied_to(a.context)? };
    let write = |array: &Value, rows: &Tensor| {
        Sparse { values: rows.clone(), ..gradient.clone() }.write_into(&array.all_rows()?)
    };
    a.inputs.iter().zip(&operands).skip(2).try_for_each(|(state, rows)| write(state, rows))?;
    write(&result, &new_rows).map(|()| result)
}
