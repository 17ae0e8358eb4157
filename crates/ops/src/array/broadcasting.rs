//! Larger arrays made by repeating elements.

use crate::framework::idioms::{stretched, with_rank};
use crate::prelude::*;

params! {
    struct BroadcastTo {
        /// The result's shape, where 0 keeps the input's size.
        shape: Ints = Ints::new(),
    }

    struct BroadcastAxis {
        /// The axes to stretch, each of size 1.
        axis: Ints = Ints::new(),
        /// Their new sizes.
        size: Ints = Ints::new(),
    }

    struct BroadcastLike {
        /// The axes of lhs to stretch; all of them if None.
        lhs_axes: Option<Ints> = None,
        /// The axes of rhs that give their sizes.
        rhs_axes: Option<Ints> = None,
    }

    struct Tile {
        /// The number of copies along each of the last axes.
        reps: Ints,
    }

    struct Repeat {
        /// How often each element appears.
        repeats: i32,
        /// The axis to repeat along; the flattened array if None.
        axis: Option<i32> = None,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<BroadcastTo>::new("broadcast_to", "Stretches axes of size 1 to a shape.")
            .shapes(|p, s| {
                let Some(dims) = s.dims(0) else { return Ok(()) };
                ensure!(
                    p.shape.len() == dims.len(),
                    "cannot broadcast {} to {}",
                    s.input(0),
                    Tuple(&p.shape)
                );
                let given = (0..).zip(&p.shape).filter(|(_, size)| **size != 0 && **size != -1);
                stretch(s, new_sizes(given)?)
            })
            .body(|_, x| x[0].broadcast_to(x.shape())),
    );
    registry.add(
        Op::<BroadcastAxis>::new(
            "broadcast_axis broadcast_axes",
            "Stretches the given axes of size 1.",
        )
        .shapes(|p, s| {
            ensure!(p.axis.len() == p.size.len(), "axis and size must be equally long");
            stretch(s, new_sizes(p.axis.iter().copied().zip(&p.size))?)
        })
        .body(|_, x| x[0].broadcast_to(x.shape())),
    );
    registry.add(
        Op::<BroadcastLike>::new("broadcast_like", "Stretches axes of lhs to the sizes of rhs.")
            .inputs(&["lhs", "rhs"])
            .shapes(broadcast_like_shapes)
            .dtypes(rules::like_first)
            .body(|_, x| x[0].broadcast_to(x.shape())),
    );
    registry.add(
        Op::<Tile>::new("tile _npi_tile", "Repeats the whole array along each axis.")
            .shapes_from_body()
            .body(|p, x| {
                ensure!(x.mode.numpy || !p.reps.contains(&0), "reps must not contain 0");
                let mut tiled = with_rank(x[0], p.reps.len());
                let mut merged = tiled.shape();
                for (axis, &copies) in (0..tiled.rank()).rev().zip(p.reps.iter().rev()) {
                    let copies = non_negative("a count in reps", copies)?;
                    if copies != 1 {
                        // All the axes are merged at the end, in one copy, unless they become too many.
                        if tiled.rank() == shape::MAX_RANK {
                            tiled = tiled.reshape(&merged);
                        }
                        merged[axis] = merged[axis].saturating_mul(copies);
                        tiled = stretched(tiled.expand(axis), axis, copies);
                    }
                }
                Ok(tiled.reshape(&merged))
            }),
    );
    registry.add(
        Op::<Repeat>::new("repeat _np_repeat", "Repeats each element along an axis.")
            .shapes_from_body()
            .body(|p, x| {
                let data = if p.axis.is_none() || x[0].rank() == 0 { x[0].flatten() } else { x[0] };
                let axis = shape::axis(p.axis.unwrap_or(0), data.rank())?;
                let (copies, mut merged) = (non_negative("repeats", p.repeats)?, data.shape());
                merged[axis] = merged[axis].saturating_mul(copies);
                Ok(stretched(data.expand(axis + 1), axis + 1, copies).reshape(&merged))
            }),
    );
}

fn new_sizes<'a>(given: impl Iterator<Item = (i64, &'a i64)>) -> Result<Vec<(i64, Dim)>> {
    given.map(|(axis, &size)| Ok((axis, Some(non_negative("a size", size)?)))).collect()
}

/// The output is the first input with new sizes for some axes.
fn stretch(s: &mut Shapes, sizes: Vec<(i64, Dim)>) -> Result<()> {
    let Some(mut dims) = s.dims(0) else { return Ok(()) };
    for (axis, size) in sizes {
        let axis = shape::axis(axis, dims.len())?;
        if let (Some(from), Some(to)) = (dims[axis], size) {
            ensure!(
                from == 1 || from == to,
                "cannot broadcast axis {axis} of {} to size {to}",
                s.input(0)
            );
        }
        dims[axis] = size;
    }
    s.set_output(0, dims)
}

fn broadcast_like_shapes(p: &BroadcastLike, s: &mut Shapes) -> Result<()> {
    let (Some(lhs), Some(rhs)) = (s.dims(0), s.dims(1)) else { return Ok(()) };
    let sizes = match (&p.lhs_axes, &p.rhs_axes) {
        (None, None) => {
            ensure!(lhs.len() == rhs.len(), "cannot broadcast {} to {}", s.input(0), s.input(1));
            (0..).zip(rhs).collect()
        }
        (Some(ours), Some(theirs)) if ours.len() == theirs.len() && !ours.is_empty() => {
            let size =
                |(&ours, &theirs): (&i64, &i64)| Ok((ours, rhs[shape::axis(theirs, rhs.len())?]));
            ours.iter().zip(theirs).map(size).collect::<Result<_>>()?
        }
        _ => bail!("lhs_axes and rhs_axes must be equally long, and not empty"),
    };
    stretch(s, sizes)
}
