//! Resampling images at a grid of points, whose x and y run from -1 to 1 across an image.

use super::{height_and_width, require_shape, sizes, stack, steps, unstack};
use crate::prelude::*;

choices! {
    enum Transform { Affine = "affine", Warp = "warp" }
    enum OnlyAffine { Affine = "affine" }
    enum OnlyBilinear { Bilinear = "bilinear" }
}

params! {
    struct BilinearSampler {
        /// Has no effect.
        cudnn_off: Option<bool> = None,
    }

    struct GridGenerator {
        /// Whether the data are 2 by 3 matrices, or a flow in pixels of shape (batch, 2, y, x).
        transform_type: Transform,
        /// The grid's height and width, for affine.
        target_shape: Ints = smallvec![0, 0],
    }

    struct SpatialTransformer {
        /// The result's height and width.
        target_shape: Ints = smallvec![0, 0],
        /// The kind of transform.
        transform_type: OnlyAffine,
        /// The kind of interpolation.
        sampler_type: OnlyBilinear,
        /// Has no effect.
        cudnn_off: Option<bool> = None,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<BilinearSampler>::new("BilinearSampler", "Interpolates images at a grid of points.")
            .inputs(&["data", "grid"])
            .outputs(&["output", "tmp"])
            .visible_outputs(|_| 1)
            .shapes_from_body()
            .dtypes(rules::same_float)
            .body(|_, x| {
                let [batch, ..] = sizes::<4>("data", x[0])?;
                require_shape("grid", x[1], [Some(batch), Some(2), None, None])?;
                Ok(vec![sampled(x[0], x[1].widen()), x[1].move_axis(1, 3)])
            }),
    );
    registry.add(
        Op::<GridGenerator>::new("GridGenerator", "The grid of an affine transform or of a flow.")
            .outputs(&["output", "grid_dst"])
            .visible_outputs(|_| 1)
            .shapes_from_body()
            .dtypes(rules::same_float)
            .body(|p, x| {
                let grids = match p.transform_type {
                    Transform::Affine => affine("data", x[0], &p.target_shape)?,
                    Transform::Warp => flow(x[0])?,
                };
                Ok(grids.map(|grid| grid.cast(x[0].dtype())).to_vec())
            }),
    );
    registry.add(
        Op::<SpatialTransformer>::new("SpatialTransformer", "Applies affine transforms to images.")
            .inputs(&["data", "loc"])
            .outputs(&["output", "grid_dst", "grid_src"])
            .visible_outputs(|_| 1)
            .shapes_from_body()
            .dtypes(rules::same_float)
            .body(|p, x| {
                let [batch, ..] = sizes::<4>("data", x[0])?;
                require_shape("loc", x[1], [Some(batch), Some(6)])?;
                let [grid, targets] = affine("loc", x[1], &p.target_shape)?;
                let sources = grid.reshape(&[batch, 2, targets.dim(1)]);
                Ok([sampled(x[0], grid), targets, sources].map(|y| y.cast(x[0].dtype())).to_vec())
            }),
    );
}

fn sampled(images: Val, grid: Val) -> Val {
    let (size, [x, y]) = ([images.dim(2), images.dim(3)], unstack(grid, 1));
    let in_pixels = |position: Val, size: usize| (position + 1) * (size as f64 - 1.0) / 2;
    images.sample(in_pixels(y, size[0]), in_pixels(x, size[1]))
}

/// The grid, and the homogeneous points that the matrices were applied to.
fn affine(name: &str, matrices: Val, target_shape: &[i64]) -> Result<[Val; 2]> {
    let [batch, _] = require_shape(name, matrices, [None, Some(6)])?;
    let size = height_and_width("target_shape", target_shape)?;
    let [by_x, by_y, shift] = unstack(matrices.widen().reshape(&[batch, 2, 3, 1]), 2);
    let [y, x] = [0, 1].map(|axis| {
        let spacing = 2.0 / (size[axis] - 1).max(1) as f64;
        steps(size[axis], axis + 2, 4, shift.dtype()) * spacing - 1
    });
    let targets = stack(&[x, y, x.full_like(1)], 1).reshape(&[3, size[0] * size[1]]);
    Ok([by_x * x + by_y * y + shift, targets])
}

/// The grid, and the pixels' own positions.
fn flow(data: Val) -> Result<[Val; 2]> {
    let [.., height, width] = require_shape("data", data, [None, Some(2), None, None])?;
    let flow = data.widen();
    let pixels = stack(&[steps(width, 2, 3, flow.dtype()), steps(height, 1, 3, flow.dtype())], 0);
    let half = |size: usize| Val::full((size as f64 - 1.0) / 2.0, flow.dtype(), &[1, 1, 1]);
    Ok([(flow + pixels) / stack(&[half(width), half(height)], 0) - 1, pixels])
}
