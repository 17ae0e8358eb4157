//! Convolutions whose taps each move by an offset of their own.

use ir::Window;
use ir::taps::Taps;

use super::{steps, unstack};
use crate::nn::window;
use crate::prelude::*;

choices! {
    enum LayoutName { Ncdhw = "NCDHW", Nchw = "NCHW", Ncw = "NCW" }
}

params! {
    struct Deformable {
        /// The kernel's height and width.
        kernel: Ints,
        /// The distance between windows; 1 by default.
        stride: Ints = Ints::new(),
        /// The distance between the kernel's taps; 1 by default.
        dilate: Ints = Ints::new(),
        /// The zeros added on both sides.
        pad: Ints = Ints::new(),
        /// The number of output channels.
        num_filter: i32,
        /// The number of groups of channels that are convolved apart.
        num_group: i32 = 1,
        /// The number of groups of channels that have offsets of their own.
        num_deformable_group: i32 = 1,
        /// Has no effect.
        workspace: u64 = 1024,
        /// Leaves out the bias.
        no_bias: bool = false,
        /// The order of the axes, which can only be NCHW.
        layout: Option<LayoutName> = None,
    }

    struct Modulated {
        /// The kernel's height and width.
        kernel: Ints,
        /// The distance between windows; 1 by default.
        stride: Ints = Ints::new(),
        /// The distance between the kernel's taps; 1 by default.
        dilate: Ints = Ints::new(),
        /// The zeros added on both sides.
        pad: Ints = Ints::new(),
        /// The number of output channels.
        num_filter: u32,
        /// The number of groups of channels that are convolved apart.
        num_group: u32 = 1,
        /// The number of groups of channels that have offsets and masks of their own.
        num_deformable_group: u32 = 1,
        /// Has no effect.
        workspace: u64 = 1024,
        /// Leaves out the bias.
        no_bias: bool = false,
        /// Has no effect.
        im2col_step: u32 = 64,
        /// The order of the axes, which can only be NCHW.
        layout: Option<LayoutName> = None,
    }
}

/// Declares either operator. Their parameters have the same names but not the same types.
macro_rules! declare {
    ($params:ty, $name:literal, $help:literal, $inputs:expr, masked: $masked:literal) => {{
        fn layer(p: &$params) -> Result<Layer> {
            ensure!(p.kernel.len() == 2, "kernel {} must have 2 values", Tuple(&p.kernel));
            ensure!(matches!(p.layout, None | Some(LayoutName::Nchw)), "layout must be NCHW");
            let window = window::window(&p.kernel, &p.stride, &p.pad, &p.dilate)?;
            let counts = [p.num_filter, p.num_group, p.num_deformable_group];
            Layer::new(window, counts.map(i64::from), $masked)
        }
        Op::<$params>::new($name, $help)
            .inputs(&$inputs)
            .input_count(|p| $inputs.len() - usize::from(p.no_bias))
            .check(|p| layer(p).map(drop))
            .shapes(|p, s| layer(p)?.shapes(s))
            .dtypes(rules::same_float)
            .body(|p, x| Ok(layer(p)?.apply(x)))
    }};
}

pub fn register(registry: &mut Registry) {
    registry.add(declare!(
        Deformable,
        "_contrib_DeformableConvolution",
        "A convolution that reads each tap at an offset.",
        ["data", "offset", "weight", "bias"],
        masked: false
    ));
    registry.add(declare!(
        Modulated,
        "_contrib_ModulatedDeformableConvolution",
        "A convolution that reads each tap at an offset, and scales it by a mask.",
        ["data", "offset", "mask", "weight", "bias"],
        masked: true
    ));
}

struct Layer {
    window: Window,
    filters: usize,
    groups: usize,
    offset_groups: usize,
    masked: bool,
}

impl Layer {
    fn new(window: Window, counts: [i64; 3], masked: bool) -> Result<Self> {
        ensure!(
            counts.iter().all(|&count| count > 0),
            "num_filter, num_group and num_deformable_group must be positive"
        );
        let [filters, groups, offset_groups] = counts.map(|count| count as usize);
        ensure!(filters % groups == 0, "num_group {groups} must divide num_filter {filters}");
        Ok(Self { window, filters, groups, offset_groups, masked })
    }

    fn weight_input(&self) -> usize {
        2 + usize::from(self.masked)
    }

    fn shapes(&self, s: &mut Shapes) -> Result<()> {
        s.set_input(0, [s.output(0).dim(0), None, None, None])?;
        let (data, kernel) = (s.input(0), &self.window.kernel);
        ensure!(
            data.dim(1).is_none_or(|all| all % self.groups == 0 && all % self.offset_groups == 0),
            "num_group and num_deformable_group must divide the channels of data of shape {data}"
        );
        let positions = |axis: usize| {
            data.dim(axis + 2).map(|size| window::positions(&self.window, axis, size)).transpose()
        };
        let (height, width) = (positions(0)?, positions(1)?);
        let image = |channels: usize| [data.dim(0), Some(channels), height, width];
        let taps = shape::checked_count(&[self.offset_groups, kernel[0], kernel[1]])?;
        s.set_input(1, image(2 * taps))?;
        if self.masked {
            s.set_input(2, image(taps))?;
        }
        let channels = data.dim(1).map(|all| all / self.groups);
        let weight = [Some(self.filters), channels, Some(kernel[0]), Some(kernel[1])];
        s.set_input(self.weight_input(), weight)?;
        s.set_input(self.weight_input() + 1, [Some(self.filters)])?;
        s.set_output(0, image(self.filters))
    }

    fn apply(&self, x: &Args) -> Val {
        let [batch, _, height, width] = [0, 1, 2, 3].map(|axis| x.shape()[axis]);
        let (windows, taps) = (batch * height * width, shape::count(&self.window.kernel));
        let (groups, channels) = (self.groups, x[0].dim(1) / self.groups);
        let columns = self.columns(x).cast(x.dtype()).reshape(&[windows, taps, groups, channels]);
        let columns = columns.move_axis(2, 0).reshape(&[groups, windows, taps * channels]);
        let weight = x[self.weight_input()].move_axis(1, 3);
        let weight = weight.reshape(&[groups, self.filters / groups, taps * channels]);
        let sums = columns.matmul(weight.transposed()).move_axis(0, 1);
        let sums = sums.reshape(&[batch, height, width, self.filters]);
        x.get(self.weight_input() + 1).map_or(sums, |&bias| sums + bias).move_axis(3, 1)
    }

    /// What each tap reads, with axes (batch, y, x, tap's y, tap's x, offset group, channel).
    fn columns(&self, x: &Args) -> Val {
        let (Window { kernel, stride, pad, dilate }, groups) = (&self.window, self.offset_groups);
        let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| x[0].dim(axis));
        let points = [batch, x.shape()[2], x.shape()[3], kernel[0], kernel[1], groups];
        let by_point = |input: Val, fields: usize| {
            let shape = [batch, groups, kernel[0], kernel[1], fields, points[1], points[2]];
            input.widen().reshape(&shape).permute(&[0, 5, 6, 2, 3, 1, 4])
        };
        let offsets: [Val; 2] = unstack(by_point(x[1], 2), 6);
        let point = [0, 1].map(|axis| {
            let along = |axis: usize| steps(points[axis], axis, 6, DType::I64);
            let tap = along(axis + 1) * stride[axis] + along(axis + 3) * dilate[axis] - pad[axis];
            offsets[axis].reshape(&points) + tap.cast(offsets[axis].dtype())
        });
        let image = steps(batch, 0, 6, DType::I64) * groups + steps(groups, 5, 6, DType::I64);
        let taps = if self.masked {
            Taps::around(image, point, [height, width]).scaled(by_point(x[2], 1).reshape(&points))
        } else {
            let reaches = |position: Val, size| position.greater_equal(0) * position.less(size);
            Taps::extended(image, point, [height, width], reaches).0
        };
        let images = x[0].reshape(&[batch, groups, channels / groups, height, width]);
        taps.sum(images.move_axis(2, 4), &points)
    }
}
