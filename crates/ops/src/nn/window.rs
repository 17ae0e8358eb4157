//! What convolution and pooling share: sliding windows, and where the channels are.

use ir::Window;
use smallvec::SmallVec;

use crate::framework::idioms::padded;
use crate::prelude::*;

/// The largest size in a window. It keeps every product of a window's sizes far from overflow.
const MAX_SIZE: i64 = 1 << 20;

/// Checks a parameter with one value for each of `rank` axes. `least` is the minimum and the
/// default.
pub fn per_axis(
    name: &str, values: &[i64], rank: usize, least: i64,
) -> Result<SmallVec<[usize; 3]>> {
    if values.iter().all(|&value| value == least) {
        return Ok(smallvec![least as usize; rank]);
    }
    ensure!(
        values.len() == rank,
        "{name} {} must have {rank} values, as the kernel has",
        Tuple(values)
    );
    let fits = values.iter().all(|value| (least..=MAX_SIZE).contains(value));
    ensure!(fits, "each value of {name} {} must be between {least} and {MAX_SIZE}", Tuple(values));
    Ok(values.iter().map(|&value| value as usize).collect())
}

pub fn window(kernel: &[i64], stride: &[i64], pad: &[i64], dilate: &[i64]) -> Result<Window> {
    let rank = kernel.len();
    ensure!((1..=3).contains(&rank), "kernel {} must have 1, 2 or 3 values", Tuple(kernel));
    Ok(Window {
        kernel: per_axis("kernel", kernel, rank, 1)?,
        stride: per_axis("stride", stride, rank, 1)?,
        pad: per_axis("pad", pad, rank, 0)?,
        dilate: per_axis("dilate", dilate, rank, 1)?,
    })
}

/// Where a layer's arrays have their channels.
#[derive(Clone, Copy)]
pub struct Layout {
    pub channels_last: bool,
    /// The number of spatial axes.
    pub rank: usize,
}

/// A shape taken apart by a [`Layout`]. For a filter, `outer` counts its first axis.
#[derive(Clone)]
pub struct Parts {
    pub outer: Dim,
    pub channels: Dim,
    pub space: Dims,
}

impl Layout {
    /// Reads a layout from a name such as `NCHW`. The default is channels first.
    pub fn new(name: Option<impl crate::Param>, rank: usize) -> Result<Self> {
        let Some(name) = name.map(|name| name.show().replace('\'', "")) else {
            return Ok(Self { channels_last: false, rank });
        };
        ensure!(name.len() == rank + 2, "layout {name} does not have {rank} spatial axes");
        Ok(Self { channels_last: name.ends_with('C'), rank })
    }

    pub fn channel_axis(self) -> usize {
        if self.channels_last { self.rank + 1 } else { 1 }
    }

    pub fn to_channels_last(self, x: Val) -> Val {
        x.move_axis(self.channel_axis(), self.rank + 1)
    }

    pub fn restore(self, x: Val) -> Val {
        x.move_axis(self.rank + 1, self.channel_axis())
    }

    pub fn spatial_axes(self) -> Axes {
        (1..self.rank + 2).filter(|&axis| axis != self.channel_axis()).collect()
    }

    pub fn parts(self, shape: &PartialShape) -> Parts {
        let space = self.spatial_axes().into_iter().map(|axis| shape.dim(axis)).collect();
        Parts { outer: shape.dim(0), channels: shape.dim(self.channel_axis()), space }
    }

    pub fn shape(self, Parts { outer, channels, mut space }: Parts) -> PartialShape {
        space.insert(0, outer);
        space.insert(self.channel_axis(), channels);
        space.into()
    }
}

/// How many windows fit along an axis. It is an error if none does.
pub fn positions(window: &Window, axis: usize, size: usize) -> Result<usize> {
    window.positions(axis, size).ok_or_else(|| {
        let padded = size + 2 * window.pad[axis];
        err!(
            "the kernel spans {} along spatial axis {axis}, more than the padded input's {padded}",
            window.extent(axis)
        )
    })
}

/// Pads a channels-first image with zeros, by the window's padding.
pub fn zero_padded(image: Val, window: &Window) -> Val {
    padded(image, &[0, 0].iter().chain(&window.pad).map(|&pad| [pad; 2]).collect::<Vec<_>>(), 0.0)
}
