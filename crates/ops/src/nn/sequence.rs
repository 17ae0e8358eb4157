//! Operators on a batch of sequences of different lengths.

use crate::prelude::*;

params! {
    struct Sequence {
        /// Takes each sequence's length from a second input; otherwise all are full.
        use_sequence_length: bool = false,
        /// The axis of time, 0 or 1. The other of the two is the batch.
        axis: i32 = 0,
    }

    struct SequenceMask {
        /// Takes each sequence's length from a second input; otherwise all are full.
        use_sequence_length: bool = false,
        /// The value past each sequence's end.
        value: f32 = 0.0,
        /// The axis of time, 0 or 1. The other of the two is the batch.
        axis: i32 = 0,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        declare(
            "SequenceMask _npx_sequence_mask",
            "Overwrites the steps past each sequence's end.",
        )
        .input_count(|p: &SequenceMask| 1 + usize::from(p.use_sequence_length))
        .shapes(|p, s| s.unify([0], [0]).and_then(|_| length_shape(p.axis, s)))
        .body(|p, x| {
            let Some(length) = x.get(1) else { return x[0] };
            let time = p.axis as usize;
            let length = length.cast(DType::I64).along(1 - time, x[0].rank());
            x[0].positions(time).less(length).select(x[0], p.value)
        }),
    );
    registry.add(
        declare("SequenceLast", "The last step of each sequence.")
            .input_count(|p: &Sequence| 1 + usize::from(p.use_sequence_length))
            .shapes(|p, s| {
                length_shape(p.axis, s)?;
                let Some(mut dims) = s.dims(0) else { return Ok(()) };
                dims.remove(p.axis as usize);
                s.set_output(0, dims)
            })
            .body(|p, x| {
                let time = p.axis as usize;
                pick_steps(x[0], time, (lengths(x, time) - 1).maximum(0))
            }),
    );
    registry.add(
        declare("SequenceReverse", "Reverses each sequence, leaving the steps past its end.")
            .input_count(|p: &Sequence| 1 + usize::from(p.use_sequence_length))
            .check(|p| {
                ensure!(p.axis == 0, "axis must be 0, not {}", p.axis);
                Ok(())
            })
            .shapes(|p, s| s.unify([0], [0]).and_then(|_| length_shape(p.axis, s)))
            .body(|p, x| {
                if !p.use_sequence_length {
                    return x[0].flip(&[0]);
                }
                let (step, length) = (Val::iota(x[0].dim(0)).expand(1), lengths(x, 0));
                pick_steps(x[0], 0, step.less(length).select(length - 1 - step, step))
            }),
    );
}

fn declare<P: Params>(names: &'static str, help: &'static str) -> Op<P> {
    Op::new(names, help).inputs(&["data", "sequence_length"]).dtypes(|_, t| {
        let dtype = t.unify([0], [0])?;
        rules::default_input(t, 1, dtype)
    })
}

fn length_shape(axis: i32, s: &mut Shapes) -> Result<()> {
    ensure!(axis == 0 || axis == 1, "axis must be 0 or 1, not {axis}");
    let Some(dims) = s.dims(0) else { return Ok(()) };
    ensure!(dims.len() >= 2, "data needs at least 2 dimensions, not {}", dims.len());
    s.set_input(1, [dims[1 - axis as usize]])
}

fn lengths(x: &Args, time: usize) -> Val {
    let (steps, batch) = (x[0].dim(time), x[0].dim(1 - time));
    match x.get(1) {
        Some(&given) => checked_lengths("sequence_length", given, steps),
        None => Val::full(steps, DType::I64, &[batch]),
    }
}

/// Lengths as int64. One that is negative or above `most` is a deferred error.
pub fn checked_lengths(name: &str, given: Val, most: usize) -> Val {
    let given = given.cast(DType::I64);
    let fits = given.greater_equal(0) * given.less_equal(most);
    given.checked(fits, err!("each value of {name} must be between 0 and {most}"))
}

/// The slice at one position of the first axis, without that axis.
pub fn at(all: Val, position: usize) -> Val {
    all.narrow(0, position, 1).reshape(&all.shape()[1..])
}

/// The given steps of each sequence; the last axis of `steps` is the batch.
fn pick_steps(data: Val, time: usize, steps: Val) -> Val {
    let (shape, sequence) = (data.shape(), Val::iota(data.dim(1 - time)));
    let row = if time == 0 { steps * shape[1] + sequence } else { sequence * shape[1] + steps };
    data.reshape(&[&[shape[0] * shape[1]], &shape[2..]].concat()).take(0, row)
}
