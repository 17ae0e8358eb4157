//! Warping images, pooling regions of them, and detecting objects.

mod align;
mod boxes;
mod correlation;
mod deformable;
mod matching;
mod multibox;
mod position_sensitive;
mod proposal;
mod rectangles;
mod regions;
mod suppression;
mod warping;

use base::Shape;

use crate::prelude::*;

type Floats = List<f32>;

pub fn register(registry: &mut Registry) {
    align::register(registry);
    boxes::register(registry);
    correlation::register(registry);
    deformable::register(registry);
    matching::register(registry);
    multibox::register(registry);
    position_sensitive::register(registry);
    proposal::register(registry);
    regions::register(registry);
    suppression::register(registry);
    warping::register(registry);
}

/// An input's sizes, or an error that names it.
fn sizes<const N: usize>(name: &str, input: Val) -> Result<[usize; N]> {
    let shape = input.shape();
    shape[..]
        .try_into()
        .map_err(|_| err!("input '{name}' must have {N} dimensions, not shape {}", Tuple(&shape)))
}

/// Fails unless an input has this shape, in which `None` is any size.
fn require_shape<const N: usize>(name: &str, input: Val, shape: [Dim; N]) -> Result<[usize; N]> {
    let merged = PartialShape::from(input.shape()).merge(&shape.into());
    merged.map_err(|error| error.about(format_args!("input '{name}'")))?;
    sizes(name, input)
}

/// A parameter that gives a height and a width.
fn height_and_width(name: &str, values: &[i64]) -> Result<[usize; 2]> {
    match *values {
        [height, width] if height > 0 && width > 0 => {
            let sizes = [height as usize, width as usize];
            shape::checked_count(&sizes).map(|_| sizes)
        }
        _ => bail!("{name} {} must have 2 positive values", Tuple(values)),
    }
}

/// The first `N` slices along an axis. Each keeps that axis with size 1.
fn unstack<const N: usize>(array: Val, axis: usize) -> [Val; N] {
    std::array::from_fn(|at| array.narrow(axis, at, 1))
}

/// Joins arrays along an axis on which each has size 1, after broadcasting them together.
fn stack(parts: &[Val], axis: usize) -> Val {
    let joint = |all: Shape, part: &Val| shape::broadcast(&all, &part.shape()).unwrap_or(all);
    let shape = parts.iter().fold(Shape::new(), joint);
    Val::concat(&parts.iter().map(|part| part.broadcast_to(&shape)).collect::<Vec<_>>(), axis)
}

/// The numbers 0, 1, 2, … along one axis of an array of the given rank.
fn steps(len: usize, axis: usize, rank: usize, dtype: DType) -> Val {
    Val::iota(len).along(axis, rank).cast(dtype)
}
