//! Joining arrays along an axis, and splitting them.

use super::promotion::{Yields, in_common};
use crate::array::joining::{Concat, Stack, concat_shapes, split};
use crate::framework::idioms::with_rank;
use crate::prelude::*;

params! {
    struct Concatenate {
        /// The number of inputs.
        num_args: i32,
        /// The axis to join along; the flattened arrays are joined if None.
        axis: Option<i32> = Some(0),
    }
}

/// Gives an array the rank that a kind of stack needs, and says along which axis it is joined.
type Prepare = fn(Val) -> (Val, usize);

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Concatenate>::new("_npi_concatenate", "Joins arrays along an axis that they have.")
            .variadic("data", |p| p.num_args)
            .input_name(|_, index| format!("data{index}"))
            .outputs(&["out"])
            .listed_as(|arguments| arguments[1..].clone_from_slice(&Concat::arguments()))
            .shapes(concatenate_shapes)
            .dtypes(Yields::Same.rule())
            .body(|p, x| match p.axis {
                Some(axis) => {
                    let axis = shape::axis(axis, x[0].rank())?;
                    join(x, |part| (part, axis))
                }
                None => join(x, |part| (part.flatten(), 0)),
            }),
    );
    let classic = registry.get("stack");
    registry.add(
        Op::<Stack>::new("_npi_stack", classic.help)
            .variadic("data", |p| p.num_args)
            .configured_by(|attributes| classic.configure(attributes)),
    );

    let rows: Prepare = |x| (with_rank(x, 2), 0);
    let columns: Prepare = |x| (if x.rank() < 2 { x.along(0, 2) } else { x }, 1);
    for (name, help, prepare) in [
        ("_npi_vstack", "Joins arrays along axis 0; a vector is a row.", rows),
        ("_npi_column_stack", "Joins arrays along axis 1; a vector is a column.", columns),
    ] {
        registry.add(stack::<Count>(name, help, prepare).variadic("data", |p| p.num_args));
    }
    let sideways: Prepare = |x| (with_rank(x, 1), usize::from(x.rank() > 1));
    let layers: Prepare = |x| (if x.rank() < 3 { with_rank(x, 2).expand(2) } else { x }, 2);
    for (name, help, prepare) in [
        ("_npi_hstack", "Joins arrays along axis 1, and vectors end to end.", sideways),
        ("_npi_dstack", "Joins arrays along axis 2; a matrix is a layer.", layers),
    ] {
        registry.add(
            stack::<Concat>(name, help, prepare)
                .variadic("data", |p| p.num_args)
                .input_name(|_, index| format!("data{index}"))
                .outputs(&["out"]),
        );
    }

    registry.add(split("_npi_hsplit", "Splits an array along axis 1, or a vector.", |_, rank| {
        i32::from(rank > 1)
    }));
    registry.add(split("_npi_dsplit", "Splits an array along axis 2.", |_, _| 2));
}

fn stack<P: Params>(name: &'static str, help: &'static str, prepare: Prepare) -> Op<P> {
    Op::new(name, help)
        .shapes_from_body()
        .dtypes(Yields::Same.rule())
        .body(move |_, x| join(x, prepare))
}

fn join(arrays: &[Val], prepare: impl Fn(Val) -> (Val, usize)) -> Result<Val> {
    let (parts, axes): (Vec<_>, Vec<_>) = in_common(arrays).into_iter().map(prepare).unzip();
    let off_axis = |part: Val| {
        let mut shape = part.shape();
        shape.get_mut(axes[0]).map(std::mem::take);
        shape
    };
    if let Some(odd) = parts.iter().position(|&part| off_axis(part) != off_axis(parts[0])) {
        bail!(
            "cannot join shapes {} and {}",
            Tuple(&arrays[0].shape()),
            Tuple(&arrays[odd].shape())
        );
    }
    Ok(Val::concat(&parts, axes[0]))
}

fn concatenate_shapes(&Concatenate { num_args, axis }: &Concatenate, s: &mut Shapes) -> Result<()> {
    let Some(dim) = axis else {
        let add = |sum: usize, input: &PartialShape| {
            Some(sum.saturating_add(partial::product(input.dims()?)?))
        };
        return s.set_output(0, [s.inputs.iter().try_fold(0, add)]);
    };
    concat_shapes(&Concat { num_args, dim }, s, 1)
}
