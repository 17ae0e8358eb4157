//! Operators that look at which elements are nonzero. Where that decides a shape, they are opaque.

use crate::base::Context;
use crate::ops::prelude::*;
use crate::ops::{Arguments, Forwarded};
use crate::plan::evaluate;
use crate::tensor::Tensor;

params! {
    struct BooleanMask {
        /// The axis to select along.
        axis: i32 = 0,
    }

    struct ConstraintCheck {
        /// The error's message.
        msg: String = "Constraint violated.".into(),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<BooleanMask>::new(
            "_contrib_boolean_mask _npi_boolean_mask",
            "The slices whose index is nonzero.",
        )
        .inputs(&["data", "index"])
        .shapes(|p, s| {
            let Some(dims) = s.dims(0) else { return Ok(()) };
            s.set_input(1, [dims[shape::axis(p.axis, dims.len())?]])
        })
        .dtypes(rules::like_first)
        .opaque(boolean_mask),
    );
    registry.add(
        Op::<NoParams>::new(
            "_npx_nonzero _npi_nonzero",
            "The coordinates of each nonzero element, one to a row.",
        )
        .inputs(&["x"])
        .shapes(|_, _| Ok(()))
        .dtypes(|_, t| t.set_output(0, DType::I64))
        .opaque(nonzero),
    );
    registry.add(
        Op::<ConstraintCheck>::new(
            "_npx_constraint_check",
            "True, or a ValueError if any element is false.",
        )
        .inputs(&["input"])
        .shapes(|_, s| s.set_output_or_scalar(0, PartialShape::of_rank(0)))
        .dtypes(|_, t| t.set_output(0, DType::Bool))
        .body(|p, x| {
            Val::constant(1, DType::Bool).checked(x[0], Error::new(ErrorKind::Value, &p.msg))
        }),
    );
}

/// The flat int64 positions of the nonzero elements. It waits for the device, to learn how many.
pub fn nonzero_positions(context: Context, mask: &Tensor) -> Result<Tensor> {
    let counted = evaluate(context, std::slice::from_ref(mask), |x| {
        let hit = x[0].flatten().not_equal(0).cast(DType::I64);
        // Each hit's number, counting from 1, and 0 for the rest.
        vec![hit.cumsum(0, false) * hit, hit.sum(&[0])]
    })?;
    let mut count = [0; 8];
    counted[1].read(&mut count)?;
    let count = usize::from_ne_bytes(count);
    let mut positions = evaluate(context, &counted[..1], |x| {
        let column = |values: Val| values.along(1, 3);
        let slots = Val::zeros(DType::I64, &[1, count + 1, 1]).scatter(
            column(x[0]),
            column(x[0].positions(0)),
            false,
        );
        vec![slots.flatten().narrow(0, 1, count)]
    })?;
    Ok(positions.remove(0))
}

fn boolean_mask(
    p: &BooleanMask, &Arguments { context, inputs, .. }: &Arguments,
) -> Result<Forwarded> {
    let data = inputs[0].ty().clone();
    let axis = shape::axis(p.axis, data.shape.len())?;
    let positions = nonzero_positions(context, &inputs[1])?;
    let outputs = evaluate(context, &[inputs[0].clone(), positions.clone()], |x| {
        vec![x[0].take(axis, x[1])]
    })?;
    let pullback = move |heads: &[Option<Tensor>]| {
        let Some(head) = heads[0].clone() else { return Ok(Vec::new()) };
        let gradient = evaluate(context, &[head, positions.clone()], |x| {
            let rows = x[0].reshape(&shape::around(&x[0].shape(), axis));
            let zeros = Val::zeros(data.dtype, &shape::around(&data.shape, axis));
            vec![zeros.scatter(x[1].along(1, 3), rows, false).reshape(&data.shape)]
        })?;
        Ok(gradient.into_iter().map(Some).collect())
    };
    Ok(Forwarded { outputs, pullback: Some(Box::new(pullback)) })
}

fn nonzero(_: &NoParams, &Arguments { context, inputs, .. }: &Arguments) -> Result<Forwarded> {
    let shape = if inputs[0].shape().is_empty() { &[1] } else { inputs[0].shape() };
    let outputs = evaluate(context, &[nonzero_positions(context, &inputs[0])?], |x| {
        let coordinate =
            |axis: usize| (x[0] / shape::count(&shape[axis + 1..])).modulo(shape[axis]).expand(1);
        vec![Val::concat(&(0..shape.len()).map(coordinate).collect::<Vec<_>>(), 1)]
    })?;
    Ok(Forwarded { outputs, pullback: None })
}
