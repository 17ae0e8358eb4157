//! The same elements in another order.

use crate::prelude::*;

params! {
    struct Transpose {
        /// For each axis of the result, the input's axis; reversed if none is given.
        axes: Ints = Ints::new(),
    }

    struct NumpyTranspose {
        /// For each axis of the result, the input's axis; reversed if None.
        axes: MaybeShape = MaybeShape(None),
    }

    struct SwapAxis {
        /// One axis.
        dim1: i32 = 0,
        /// The other.
        dim2: i32 = 0,
    }

    struct MoveAxis {
        /// The axes to move.
        source: Ints,
        /// Where each one goes.
        destination: Ints,
    }

    struct Reverse {
        /// The axes to reverse.
        axis: Ints,
    }

    struct Roll {
        /// How far to move along each axis.
        shift: Option<Ints> = None,
        /// The axes; the flattened array if None.
        axis: Option<Ints> = None,
    }
}

/// An operator that permutes axes. Sizes are inferred in both directions.
fn permuting<P: Params>(
    names: &'static str, help: &'static str, permutation: fn(&P, usize) -> Result<Axes>,
) -> Op<P> {
    Op::new(names, help).body(move |p, x| Ok(x[0].permute(&permutation(p, x[0].rank())?))).shapes(
        move |p, s| {
            if let Some(dims) = s.dims(0) {
                s.set_output(0, shape::permuted(&dims, &permutation(p, dims.len())?))?;
            }
            let Some(dims) = s.output_dims(0) else { return Ok(()) };
            s.set_input(0, shape::permuted(&dims, &shape::inverse(&permutation(p, dims.len())?)))
        },
    )
}

fn transposition(axes: &[i64], rank: usize) -> Result<Axes> {
    ensure!(
        axes.is_empty() || axes.len() == rank,
        "axes {} do not fit {rank} dimensions",
        Tuple(axes)
    );
    if axes.is_empty() { Ok((0..rank).rev().collect()) } else { shape::axes(axes, rank) }
}

pub fn register(registry: &mut Registry) {
    registry.add(permuting("transpose", "Permutes the axes.", |p: &Transpose, rank| {
        transposition(&p.axes, rank)
    }));
    registry.add(
        permuting("_np_transpose", "Permutes the axes.", |p: &NumpyTranspose, rank| {
            let axes = p.axes.0.as_deref().unwrap_or_default();
            // As in MXNet, a repeated axis is a ValueError and one out of range is not.
            let are_in_range = axes.iter().all(|&axis| shape::axis(axis, rank).is_ok());
            let repeats = are_in_range && axes.len() == rank;
            let kind = if repeats { ErrorKind::Value } else { ErrorKind::General };
            transposition(axes, rank).map_err(|error| Error::new(kind, error.message()))
        })
        .inputs(&["a"]),
    );
    registry.add(permuting(
        "SwapAxis _npi_swapaxes swapaxes",
        "Exchanges two axes.",
        |p: &SwapAxis, rank| {
            let mut axes = shape::identity(rank);
            axes.swap(shape::axis(p.dim1, rank)?, shape::axis(p.dim2, rank)?);
            Ok(axes)
        },
    ));
    registry.add(
        permuting("_np_moveaxis", "Moves axes to new positions.", |p: &MoveAxis, rank| {
            let (source, destination) =
                (shape::axes(&p.source, rank)?, shape::axes(&p.destination, rank)?);
            ensure!(
                source.len() == destination.len(),
                "source and destination must be equally long"
            );
            let mut others = (0..rank).filter(|axis| !source.contains(axis));
            let moved = |to| destination.iter().position(|&axis| axis == to).map(|i| source[i]);
            Ok((0..rank).filter_map(|to| moved(to).or_else(|| others.next())).collect())
        })
        .inputs(&["a"]),
    );
    registry.add(
        Op::<Reverse>::new("reverse flip", "Reverses the order along axes.")
            .body(|p, x| Ok(x[0].flip(&shape::axes(&p.axis, x[0].rank())?))),
    );
    registry.add(
        Op::<Roll>::new("_np_roll", "Moves elements along axes, wrapping round.")
            .body(|p, x| roll(p, x[0])),
    );
}

fn roll(p: &Roll, x: Val) -> Result<Val> {
    let shifts = p
        .shift
        .as_ref()
        .filter(|shifts| !shifts.is_empty())
        .ok_or_else(|| err!("shift is required"))?;
    let (mut rolled, axes) = p.axis.clone().map_or((x.flatten(), smallvec![0]), |axes| (x, axes));
    let fits = shifts.len() == 1 || shifts.len() == axes.len();
    ensure!(fits, "shift {} does not fit axis {}", Tuple(shifts), Tuple(&axes));
    for (&axis, &shift) in axes.iter().zip(shifts.iter().cycle()) {
        let axis = shape::axis(axis, rolled.rank())?;
        let len = rolled.dim(axis);
        let moved = shift.rem_euclid(len.max(1) as i64) as usize;
        rolled = Val::concat(
            &[rolled.narrow(axis, len - moved, moved), rolled.narrow(axis, 0, len - moved)],
            axis,
        );
    }
    Ok(rolled.reshape(&x.shape()))
}
