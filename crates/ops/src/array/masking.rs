//! Operators that look at which elements are nonzero. Where that decides a shape, they are opaque.

use plan::evaluate;
use tensor::sparse::{nonzero_positions, of_nonzero_positions};
use tensor::{Tensor, host};

use crate::prelude::*;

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

fn boolean_mask(
    p: &BooleanMask, &Arguments { context, inputs, .. }: &Arguments,
) -> Result<Forwarded> {
    let data = inputs[0].ty().clone();
    let axis = shape::axis(p.axis, data.shape.len())?;
    let positions = nonzero_positions(&inputs[1])?;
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
    if let Some(positions) = host::few_nonzero_positions(&inputs[0])? {
        let mut coordinates = vec![0; positions.len() * shape.len()];
        for (row, mut flat) in coordinates.chunks_exact_mut(shape.len()).zip(positions) {
            for (coordinate, &size) in row[1..].iter_mut().zip(&shape[1..]).rev() {
                (flat, *coordinate) = (flat / size as i64, flat % size as i64);
            }
            row[0] = flat;
        }
        let shape = [coordinates.len() / shape.len(), shape.len()];
        return Ok(Forwarded::constant([Tensor::from_integers(context, &shape, &coordinates)?]));
    }
    let coordinates = of_nonzero_positions(&inputs[0], |positions| {
        let mut coordinates = vec![positions.expand(1)];
        for &size in shape[1..].iter().rev() {
            let (flat, outer) = (coordinates[0], coordinates[0] / size);
            coordinates.splice(..1, [outer, flat - outer * size]);
        }
        Val::concat(&coordinates, 1)
    })?;
    Ok(Forwarded::constant([coordinates]))
}
