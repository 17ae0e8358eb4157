//! Inserting slices into an array, and deleting them.

use base::DType::{Bool, I64};
use base::Scalar;
use plan::evaluate;
use tensor::sparse::nonzero_positions;

use super::late;
use crate::array::slicing::Slice;
use crate::framework::idioms::with_rank;
use crate::prelude::*;

params! {
    struct Insert {
        /// The value to insert, which then takes the place of the input `values`.
        val: Option<Runtime<Scalar>> = None,
        /// The start of a slice of positions.
        start: Option<i32> = None,
        /// Its end, which is left out.
        stop: Option<i32> = None,
        /// Its step.
        step: Option<i32> = None,
        /// A single position.
        int_ind: Option<i32> = None,
        /// The axis to insert along; the flattened array if None.
        axis: Option<i32> = None,
    }

    struct Delete {
        /// The start of a slice of positions.
        start: Option<i32> = None,
        /// Its end, which is left out.
        stop: Option<i32> = None,
        /// Its step. Without it or a single position, the input `obj` holds the positions.
        step: Option<i32> = None,
        /// A single position.
        int_ind: Option<i32> = None,
        /// The axis to delete along; the flattened array if None.
        axis: Option<i32> = None,
    }
}

pub fn register(registry: &mut Registry) {
    let insertion = |name, help, positions: fn(&Insert, &[Val], usize) -> Result<Val>| {
        Op::<Insert>::new(name, help)
            .inputs(&["arr", "values"])
            .input_count(|p| 1 + usize::from(p.val.is_none()))
            .shapes_from_body()
            .dtypes(rules::like_first)
            .body(move |p, x| {
                let (shape, axis) = edited(&x[0].shape(), p.axis)?;
                let dtype = x[0].dtype();
                let values = p.val.map_or_else(|| x[1].cast(dtype), |value| value.val(dtype));
                insert(x[0].reshape(&shape), axis, positions(p, x, shape[axis])?, values)
            })
    };
    registry.add(insertion(
        "_npi_insert_scalar",
        "Inserts values before a position.",
        |p, _, len| {
            let position = p.int_ind.ok_or_else(|| err!("int_ind is required"))?;
            ensure!(
                position.unsigned_abs() as usize <= len,
                "cannot insert at {position} of {len}"
            );
            Ok(Val::constant(position, I64))
        },
    ));
    registry.add(insertion(
        "_npi_insert_slice",
        "Inserts values before each position of a slice.",
        |p, _, len| {
            let span = span([p.start, p.stop, p.step], len)?;
            Ok(Val::iota(span.len) * span.step as i64 + span.start)
        },
    ));
    registry.add(
        insertion("_npi_insert_tensor", "Inserts values before each given position.", |_, x, _| {
            Ok(x[x.len() - 1].cast(I64).stop_gradient())
        })
        .inputs(&["arr", "values", "obj"])
        .input_count(|p| 2 + usize::from(p.val.is_none()))
        .input_name(|p, index| match p.val {
            Some(_) => ["arr", "obj"][index].into(),
            None => ["arr", "values", "obj"][index].into(),
        }),
    );
    registry.add(
        Op::<Delete>::new(
            "_npi_delete",
            "The array without some positions. Those in obj that it does not have are ignored.",
        )
        .inputs(&["arr", "obj"])
        .input_count(|p| 1 + usize::from(p.step.is_none() && p.int_ind.is_none()))
        .shapes(|_, _| Ok(()))
        .dtypes(rules::like_first)
        .opaque(delete),
    );
}

/// The shape in which an array is edited, which is flat if there is no axis, and the axis to edit.
pub fn edited(shape: &[usize], axis: Option<i32>) -> Result<(Vec<usize>, usize)> {
    match axis {
        Some(axis) if !shape.is_empty() => Ok((shape.to_vec(), shape::axis(axis, shape.len())?)),
        _ => Ok((vec![shape::count(shape)], shape::axis(axis.unwrap_or(0), 1)?)),
    }
}

fn span(bounds: [Option<i32>; 3], len: usize) -> Result<Span> {
    let [begin, end, step] = bounds.map(|bound| smallvec![bound.map(i64::from)]);
    Slice { begin, end, step }.span(0, len)
}

fn insert(array: Val, axis: usize, positions: Val, values: Val) -> Result<Val> {
    ensure!(positions.rank() <= 1, "obj must be a scalar or a vector");
    let (len, sizes) = (array.dim(axis), values.shape());
    let (extra, own) = sizes.split_at(sizes.len().saturating_sub(array.rank()));
    ensure!(shape::count(extra) == 1, "values of shape {} have too many axes", Tuple(&sizes));
    let mut values = with_rank(values.reshape(own), array.rank());
    if positions.rank() == 0 {
        values = values.move_axis(0, axis);
    }
    // A lone position takes all the values.
    let added = if positions.count() == 1 { values.dim(axis) } else { positions.count() };
    let values =
        values.broadcast_to(&Region::along(&array.shape(), axis, Span::range(0, added)).shape());

    let wanted = positions.less(0).select(positions + len, positions).broadcast_to(&[1, added]);
    let order = wanted.arg_sort(added, false);
    let places = (wanted.take_from_rows(order) + Val::iota(added)).expand(2);
    let is_new =
        Val::zeros(I64, &[1, len + added, 1]).scatter(places, Val::constant(1, I64), false);
    let of_old = is_new.positions(1) - is_new.cumsum(1, false);
    let sources = of_old.scatter(places, order.expand(2) + len, false).flatten();
    let result = Val::concat(&[array, values], axis).take(axis, sources);
    let error = err!("a position in obj is out of range for an axis of size {len}");
    Ok(result.checked(positions.abs().less_equal(len), error))
}

fn delete(p: &Delete, &Arguments { context, inputs, .. }: &Arguments) -> Result<Forwarded> {
    let (shape, axis) = edited(inputs[0].shape(), p.axis)?;
    let len = shape[axis];
    let deleted = match p.int_ind {
        Some(position) if p.step.is_none() => {
            let found = shape::axis(position, len);
            Span::range(found.map_err(|_| err!("cannot delete position {position} of {len}"))?, 1)
        }
        _ => span([p.start, p.stop, p.step], len)?,
    };
    let kept = evaluate(context, &inputs[1..], |obj| {
        let (all, no) = (Val::full(1, Bool, &[len + 1]), Val::constant(0, Bool));
        let kept = match obj.first().map(|obj| obj.cast(I64).along(1, 3)) {
            // Positions that are out of range go to a spare element at the end.
            Some(obj) => {
                all.along(1, 3).scatter(obj.less(0).select(obj.full_like(len), obj), no, false)
            }
            None => all.assign(&Region(vec![deleted]), no),
        };
        vec![kept.flatten().narrow(0, 0, len)]
    })?;
    let arrays = [inputs[0].clone(), nonzero_positions(&kept[0])?];
    late::run(context, arrays, 0, move |array, kept| array.reshape(&shape).take(axis, kept))
}
