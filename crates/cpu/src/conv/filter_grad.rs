//! The gradient of a convolution with respect to its filter.

use backend::geometry::Geometry;
use base::Result;
use engine::{Scratch, parallel};
use ndarray::{ArrayView2, Axis, s};

use super::depthwise;
use crate::real::Real;
use crate::{Body, body, matmul};

/// The unfolded input is built this many elements at a time, to stay in the last-level cache.
const UNFOLDED: usize = 1 << 20;

pub fn kernel<T: Real>(geometry: Geometry, groups: usize) -> Body {
    if groups == geometry.input_channels && groups == geometry.output_channels {
        return depthwise::filter_grad::<T>(geometry);
    }
    body(move |io| by_unfolding(&geometry, groups, io.input::<T>(0), io.input(1), io.output()))
}

/// Each group's gradient is `headᵀ · unfolded`, where a row of `unfolded` is a pixel's window.
fn by_unfolding<T: Real>(
    geometry: &Geometry, groups: usize, head: &[T], input: &[T], out: &mut [T],
) -> Result<()> {
    let (channels, filters) = (geometry.input_channels / groups, geometry.output_channels / groups);
    let (pixels, width) = (geometry.pixels(), geometry.taps() * channels);
    let head = ArrayView2::from_shape((pixels, geometry.output_channels), head)
        .expect("the plan sized it");
    let piece = (UNFOLDED / width).max(256).min(pixels);
    let mut scratch = Scratch::new(piece * width * size_of::<T>())?;

    for (group, out) in out.chunks_exact_mut(filters * width).enumerate() {
        for first in (0..pixels).step_by(piece) {
            let count = piece.min(pixels - first);
            let unfolded = &mut scratch.as_slice::<T>()[..count * width];
            parallel::for_rows(unfolded, width, width, |offset, rows| {
                for (pixel, row) in (first + offset..).zip(rows.chunks_exact_mut(width)) {
                    row.fill(T::ZERO);
                    geometry.for_each_tap(pixel, |tap, position| {
                        let from = position * geometry.input_channels + group * channels;
                        row[tap * channels..][..channels]
                            .copy_from_slice(&input[from..][..channels]);
                    });
                }
            });
            let unfolded =
                ArrayView2::from_shape((count, width), unfolded).expect("cut to this size");
            let head = head.slice(s![first..first + count, group * filters..(group + 1) * filters]);
            let (head, unfolded) = (head.reversed_axes(), unfolded.insert_axis(Axis(0)));
            matmul::multiply(out, head.insert_axis(Axis(0)), unfolded, first > 0)?;
        }
    }
    Ok(())
}
