//! Adding borders to an array, and cutting them off.

use crate::framework::idioms::{padded, stretched};
use crate::prelude::*;

choices! {
    enum Filling { Constant = "constant", Edge = "edge", Reflect = "reflect" }
}

params! {
    struct Pad {
        /// What the border holds: one value, the nearest element, or the array's mirror image.
        mode: Filling,
        /// The border's width before and after each axis in turn.
        pad_width: Ints,
        /// The value of a constant border.
        constant_value: f64 = 0.0,
    }

    struct Crop {
        /// 1 to crop to h_w, or 2 to crop to the height and width of a second input.
        num_args: i32,
        /// The first row and column that are kept.
        offset: Ints = smallvec![0, 0],
        /// The result's height and width.
        h_w: Ints = smallvec![0, 0],
        /// Keeps the middle, whatever offset is.
        center_crop: bool = false,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Pad>::new("Pad pad", "Adds a border along each axis.")
            .shapes(|p, s| {
                let Some(dims) = s.dims(0) else { return Ok(()) };
                let padded = |(dim, [before, after]): (&Dim, [usize; 2])| {
                    dim.map(|size| size + before + after)
                };
                s.set_output(
                    0,
                    dims.iter().zip(p.widths(dims.len())?).map(padded).collect::<Dims>(),
                )
            })
            .body(|p, x| {
                let widths = p.widths(x[0].rank())?;
                if p.mode == Filling::Constant {
                    return Ok(padded(x[0], &widths, p.constant_value));
                }
                let mut axes = widths.into_iter().enumerate();
                axes.try_fold(x[0], |x, (axis, widths)| extended(x, axis, widths, p.mode))
            }),
    );
    registry.add(
        Op::<Crop>::new("Crop", "Cuts a rectangle from images of shape (batch, channel, y, x).")
            .variadic("data", |p| p.num_args)
            .inputs_listed_as("Symbol or Symbol[]")
            .check(|p| {
                ensure!(matches!(p.num_args, 1 | 2), "it takes 1 or 2 inputs, not {}", p.num_args);
                ensure!(
                    p.offset.len() == 2 && p.h_w.len() == 2,
                    "offset and h_w must have 2 values"
                );
                ensure!(
                    p.num_args == 2 || p.h_w.iter().all(|&size| size > 0),
                    "h_w must be positive"
                );
                Ok(())
            })
            .shapes(|p, s| {
                (0..s.inputs.len())
                    .try_for_each(|input| s.set_input(input, PartialShape::of_rank(4)))?;
                let size = |axis: usize| {
                    s.inputs.get(1).map_or(Some(p.h_w[axis] as usize), |like| like.dim(2 + axis))
                };
                s.set_output(0, [s.input(0).dim(0), s.input(0).dim(1), size(0), size(1)])
            })
            .body(|p, x| (2..4).try_fold(x[0], |image, axis| p.cut(image, axis, x.shape()[axis]))),
    );
}

impl Pad {
    fn widths(&self, rank: usize) -> Result<Vec<[usize; 2]>> {
        let fits = |&width: &i64| (0..=shape::MAX_ELEMENTS as i64).contains(&width);
        ensure!(
            self.pad_width.len() == 2 * rank && self.pad_width.iter().all(fits),
            "pad_width {} must have two widths for each of {rank} axes, none negative",
            Tuple(&self.pad_width)
        );
        Ok(self.pad_width.chunks(2).map(|pair| [pair[0] as usize, pair[1] as usize]).collect())
    }
}

/// Pads `x` along one axis with its own elements, by reflection or by repeating the edge.
fn extended(x: Val, axis: usize, [before, after]: [usize; 2], mode: Filling) -> Result<Val> {
    let (size, widest) = (x.dim(axis), before.max(after));
    if widest == 0 {
        return Ok(x);
    }
    let fits = size > if mode == Filling::Reflect { widest } else { 0 };
    ensure!(fits, "axis {axis} of size {size} is too short for a border of {widest}");
    let mirrored = |start, len| x.narrow(axis, start, len).flip(&[axis]);
    let repeated = |position, len| stretched(x.narrow(axis, position, 1), axis, len);
    let parts = match mode {
        Filling::Reflect => [mirrored(1, before), x, mirrored(size - 1 - after, after)],
        _ => [repeated(0, before), x, repeated(size - 1, after)],
    };
    Ok(Val::concat(&parts, axis))
}

impl Crop {
    fn cut(&self, image: Val, axis: usize, len: usize) -> Result<Val> {
        let slack = image.dim(axis) as i64 - len as i64;
        let start = if self.center_crop { slack / 2 } else { self.offset[axis - 2] };
        ensure!(
            (0..=slack).contains(&start),
            "{len} positions from {start} do not fit axis {axis} of size {}",
            image.dim(axis)
        );
        Ok(image.narrow(axis, start as usize, len))
    }
}
