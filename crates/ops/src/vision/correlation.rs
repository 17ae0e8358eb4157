//! Comparing patches of one image with displaced patches of another, as FlowNet does.

use ir::Pool;

use super::{require_shape, sizes};
use crate::framework::idioms::padded;
use crate::nn::window;
use crate::prelude::*;

params! {
    struct Correlation {
        /// A patch's side, which is odd.
        kernel_size: u32 = 1,
        /// The farthest that the second patch lies from the first, along each axis.
        max_displacement: u32 = 1,
        /// The distance between patches of the first image.
        stride1: u32 = 1,
        /// The distance between displacements.
        stride2: u32 = 1,
        /// The zeros added on every side.
        pad_size: u32 = 0,
        /// Averages products, instead of absolute differences.
        is_multiply: bool = true,
    }
}

/// The most displacements in each direction. They are bounded because each is traced separately.
const MAX_STEPS: u32 = 127;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Correlation>::new("Correlation", "Compares patches, with a channel per displacement.")
            .inputs(&["data1", "data2"])
            .outputs(&["output", "tmp1", "tmp2"])
            .visible_outputs(|_| 1)
            .check(|p| {
                ensure!(p.kernel_size % 2 == 1, "kernel_size must be odd, not {}", p.kernel_size);
                ensure!(p.stride1 > 0 && p.stride2 > 0, "stride1 and stride2 must be positive");
                ensure!(
                    p.max_displacement / p.stride2 <= MAX_STEPS,
                    "max_displacement can be at most {MAX_STEPS} times stride2"
                );
                Ok(())
            })
            .shapes_from_body()
            .dtypes(rules::same_float)
            .body(correlation),
    );
}

fn correlation(p: &Correlation, x: &Args) -> Result<Vec<Val>> {
    let [batch, channels, height, width] = sizes("data1", x[0])?;
    require_shape("data2", x[1], [batch, channels, height, width].map(Some))?;
    let [kernel, reach, stride, step, pad] =
        [p.kernel_size, p.max_displacement, p.stride1, p.stride2, p.pad_size].map(|n| n as usize);
    ensure!(
        height.min(width) + 2 * pad >= 2 * reach + kernel,
        "kernel_size and max_displacement do not fit in the padded image of {height} by {width}"
    );
    shape::checked_count(&[batch, height + 2 * pad, width + 2 * pad, channels])?;
    let widths = [[0; 2], [pad; 2], [pad; 2], [0; 2]];
    let images = [x[0], x[1]].map(|image| padded(image.widen().move_axis(1, 3), &widths, 0.0));
    // With patches of one pixel, the slice applies the stride. With larger ones, the pooling below
    // does.
    let skip = if kernel == 1 { stride } else { 1 };
    let part = |image: Val, corner: [usize; 2]| {
        let mut region = Region::whole(&image.shape());
        for (span, start) in region.0[1..].iter_mut().zip(corner) {
            *span = Span { start, len: (span.len - 2 * reach).div_ceil(skip), step: skip as isize };
        }
        image.slice(&region)
    };
    let first = part(images[0], [reach; 2]);
    let starts = || (reach % step..=2 * reach).step_by(step);
    let compare = |corner| {
        let second = part(images[1], corner);
        if p.is_multiply { (first * second).sum(&[3]) } else { distance(first, second) }
    };
    let sums: Vec<_> = starts().flat_map(|y| starts().map(move |x| [y, x])).map(compare).collect();
    let mut sums = Val::concat(&sums, 3);
    if kernel > 1 {
        let window = window::window(&[kernel as i64; 2], &[stride as i64; 2], &[], &[])?;
        let space = [1, 2].map(|axis| (sums.dim(axis) - kernel) / stride + 1);
        sums = sums.pool(Pool::Sum, &window, &space);
    }
    let means = sums.move_axis(3, 1) / (kernel * kernel * channels);
    Ok([means, images[0], images[1]].map(|y| y.cast(x[0].dtype())).to_vec())
}

/// The sum of absolute differences over the channels. Its VJP saves no differences, and treats a
/// tie as if `first` were larger.
fn distance(first: Val, second: Val) -> Val {
    (first - second).abs().sum(&[3]).with_gradient(&[first, second], |x, _, g| {
        let signed = x[0].greater_equal(x[1]).select(g, -g);
        vec![Some(signed), Some(-signed)]
    })
}
