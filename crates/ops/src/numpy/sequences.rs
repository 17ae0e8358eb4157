//! Operators along a sequence: differences, and evaluating a polynomial from its coefficients.

use base::Scalar;

use super::promotion::{Yields, in_common};
use crate::prelude::*;

params! {
    struct Diff {
        /// How often differences are taken.
        n: i32 = 1,
        /// The axis to take them along.
        axis: i32 = -1,
    }

    struct FlatDiff {
        /// Whether the second input goes before the differences.
        to_begin_arr_given: bool = false,
        /// Whether the last input goes after them.
        to_end_arr_given: bool = false,
        /// A number to put before them instead.
        to_begin_scalar: Option<Runtime<Scalar>> = None,
        /// A number to put after them instead.
        to_end_scalar: Option<Runtime<Scalar>> = None,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Diff>::new("_npi_diff", "The differences of neighbours along an axis.")
            .inputs(&["a"])
            .shapes_from_body()
            .body(|p, x| {
                let axis = shape::axis(p.axis, x[0].rank())?;
                let rounds = non_negative("n", p.n)?.min(x[0].dim(axis));
                Ok((0..rounds).fold(x[0].widen(), |x, _| differences(x, axis)).cast(x[0].dtype()))
            }),
    );
    registry.add(
        Op::<FlatDiff>::new(
            "_npi_ediff1d",
            "The differences of neighbours in the flattened array.",
        )
        .inputs(&["input1", "input2", "input3"])
        .input_count(|p| 1 + usize::from(p.to_begin_arr_given) + usize::from(p.to_end_arr_given))
        .shapes_from_body()
        .body(|p, x| {
            let end = |array: Option<Val>, scalar: Option<Runtime<Scalar>>| {
                array.or(scalar.map(|scalar| scalar.val(x[0].dtype()))).map(Val::flatten)
            };
            let parts = [
                end(p.to_begin_arr_given.then(|| x[1]), p.to_begin_scalar),
                Some(differences(x[0].flatten(), 0)),
                end(p.to_end_arr_given.then(|| x[x.len() - 1]), p.to_end_scalar),
            ];
            Val::concat(&parts.into_iter().flatten().collect::<Vec<_>>(), 0)
        }),
    );
    registry.add(
        Op::<NoParams>::new("_npi_polyval", "The polynomial p, highest power first, at each x.")
            .inputs(&["p", "x"])
            .shapes(|_, s| s.unify([1], [0]).map(drop))
            .dtypes(Yields::Same.rule())
            .body(|_, x| {
                ensure!(
                    x[0].rank() <= 1,
                    "p must be a vector, not of shape {}",
                    Tuple(&x[0].shape())
                );
                let common = in_common(x);
                let (p, at) = (common[0].flatten().widen(), common[1].widen());
                let coefficients = (0..p.count()).map(|i| p.narrow(0, i, 1).reshape(&[]));
                let value = coefficients.reduce(|value, next| value * at + next);
                Ok(value.unwrap_or(at.full_like(0)).broadcast_to(x.shape()).cast(x.dtype()))
            }),
    );
}

fn differences(x: Val, axis: usize) -> Val {
    let len = x.dim(axis).saturating_sub(1);
    x.narrow(axis, 1, len) - x.narrow(axis, 0, len)
}
