//! Choosing between elements by a condition.

use base::Scalar;

use super::promotion::{Yields, in_common};
use crate::prelude::*;

const ZERO: Runtime<Scalar> = Runtime::new(Scalar::Int(0));

params! {
    struct OneScalar {
        /// The other choice.
        scalar: Beside<Scalar> = Beside::new(Scalar::Int(0)),
    }

    struct TwoScalars {
        /// The value where the condition is nonzero.
        x: Runtime<Scalar> = ZERO,
        /// The value elsewhere.
        y: Runtime<Scalar> = ZERO,
    }

    struct AssignScalar {
        /// The value to write.
        value: Runtime<Scalar>,
        /// The axis of the data at which the mask's axes begin.
        start_axis: i32 = 0,
    }

    struct AssignArray {
        /// The axis of the data at which the mask's axes begin.
        start_axis: i32 = 0,
    }
}

pub fn register(registry: &mut Registry) {
    fn choice<P: Params>(name: &'static str, help: &'static str, inputs: &[&'static str]) -> Op<P> {
        Op::new(name, help)
            .inputs(inputs)
            .shapes(rules::broadcast)
            .dtypes(|_, t| Yields::Same.infer(1..t.inputs.len(), t))
    }
    registry.add(
        choice::<NoParams>(
            "_npi_where",
            "x where the condition is nonzero, and y elsewhere.",
            &["condition", "x", "y"],
        )
        .body(|_, x| {
            let choices = in_common(&x[1..]);
            x[0].select(choices[0], choices[1])
        }),
    );
    registry.add(
        choice::<OneScalar>(
            "_npi_where_lscalar",
            "The scalar where the condition is nonzero, and x elsewhere.",
            &["condition", "x"],
        )
        .dtypes(OneScalar::dtypes)
        .body(|p, x| x[0].select(p.scalar.val(x.dtype()), x[1].cast(x.dtype()))),
    );
    registry.add(
        choice::<OneScalar>(
            "_npi_where_rscalar",
            "y where the condition is nonzero, and the scalar elsewhere.",
            &["condition", "y"],
        )
        .dtypes(OneScalar::dtypes)
        .body(|p, x| x[0].select(x[1].cast(x.dtype()), p.scalar)),
    );
    registry.add(
        Op::<TwoScalars>::new("_npi_where_scalar2", "One of two scalars for each condition.")
            .inputs(&["condition"])
            .dtypes(|_, t| t.set_output(0, DType::F32))
            .body(|p, x| x[0].select(p.x.val(x.dtype()), p.y)),
    );

    registry.add(
        Op::<AssignScalar>::new(
            "_npi_boolean_mask_assign_scalar",
            "The data, with one value wherever the mask is nonzero.",
        )
        .inputs(&["data", "mask"])
        .listed_as(|arguments| {
            (arguments[2].type_info, arguments[3].type_info) = ("float".into(), "int".into());
        })
        .shapes(rules::like_first)
        .dtypes(rules::like_first)
        .body(|p, x| assign(x[0], x[1], p.value.val(x.dtype()), p.start_axis)),
    );
    registry.add(
        Op::<AssignArray>::new(
            "_npi_boolean_mask_assign_tensor",
            "The data, with the values in turn wherever the mask is nonzero.",
        )
        .inputs(&["data", "mask", "value"])
        .listed_as(|arguments| arguments[3].type_info = "int".into())
        .shapes(rules::like_first)
        .dtypes(|p, t| {
            rules::default_input(t, 0, t.output(0).or(t.input(2)))?;
            rules::default_input(t, 2, t.input(0))?;
            rules::like_first(p, t)
        })
        .body(|p, x| assign(x[0], x[1], x[2].cast(x.dtype()), p.start_axis)),
    );
}

impl OneScalar {
    fn dtypes(&self, t: &mut DTypes) -> Result<()> {
        match t.input(1) {
            Some(dtype) if !dtype.is_float() && !self.scalar.is_whole() => {
                t.set_output(0, DType::F64)
            }
            _ => Yields::Same.infer(1..2, t),
        }
    }
}

/// Assigns `values` where the mask is nonzero. They have one axis in place of the mask's axes, and
/// are broadcast.
fn assign(data: Val, mask: Val, mut values: Val, start_axis: i32) -> Result<Val> {
    let (whole, axis) = (data.shape(), start_axis as usize);
    let Some(after) = whole.get(axis..).and_then(|rest| rest.strip_prefix(&mask.shape()[..]))
    else {
        bail!(
            "a mask of shape {} does not fit shape {} from axis {start_axis}",
            Tuple(&mask.shape()),
            Tuple(&whole)
        )
    };
    let with_len = |len: usize| [&whole[..axis], &[len], after].concat();
    let data = data.reshape(&with_len(mask.count()));
    let mask = mask.cast(DType::Bool).along(axis, data.rank());
    if values.count() == 1 {
        return Ok(mask.select(values.reshape(&[]), data).reshape(&whole));
    }
    if values.rank() + 1 == data.rank() && values.rank() >= axis {
        values = values.expand(axis);
    }
    let len = (values.rank() + axis).checked_sub(data.rank()).map_or(1, |axis| values.dim(axis));
    let values = values.broadcast_to(&with_len(len));
    if len == 1 {
        return Ok(mask.select(values, data).reshape(&whole));
    }
    let hits = mask.flatten().cast(DType::I64);
    let (fits, is_clear) = (hits.sum(&[0]).equal(len), hits.sum(&[0]).equal(0));
    let spread = if len == 0 { data } else { values.take(axis, hits.cumsum(0, false) - 1) };
    let assigned = (mask * fits.cast(DType::Bool)).select(spread, data).reshape(&whole);
    Ok(assigned
        .checked(fits + is_clear, err!("the mask does not select {len} places for the values")))
}
