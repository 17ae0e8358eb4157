//! Convolution and its transpose.

use ir::{Conv, Window};

use super::window::{self, Layout, Parts};
use crate::prelude::*;

choices! {
    enum Tuning { Fastest = "fastest", LimitedWorkspace = "limited_workspace", Off = "off" }
    enum LayoutName { Ncdhw = "NCDHW", Nchw = "NCHW", Ncw = "NCW", Ndhwc = "NDHWC", Nhwc = "NHWC" }
}

params! {
    struct Convolution {
        /// The kernel's size along 1, 2 or 3 spatial axes.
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
        /// Has no effect.
        workspace: u64 = 1024,
        /// Leaves out the bias.
        no_bias: bool = false,
        /// Has no effect.
        cudnn_tune: Option<Tuning> = None,
        /// Has no effect.
        cudnn_off: bool = false,
        /// The order of the axes of data, weight and result; channels first by default.
        layout: Option<LayoutName> = None,
    }

    struct Deconvolution {
        /// The kernel's size along 1, 2 or 3 spatial axes.
        kernel: Ints,
        /// The factor by which the output is larger; 1 by default.
        stride: Ints = Ints::new(),
        /// The distance between the kernel's taps; 1 by default.
        dilate: Ints = Ints::new(),
        /// The positions cut from both sides of the output.
        pad: Ints = Ints::new(),
        /// The positions added to the far side of the output.
        adj: Ints = Ints::new(),
        /// The output's spatial sizes, which then decide pad and adj.
        target_shape: Ints = Ints::new(),
        /// The number of output channels.
        num_filter: u32,
        /// The number of groups of channels that are convolved apart.
        num_group: u32 = 1,
        /// Has no effect.
        workspace: u64 = 512,
        /// Leaves out the bias.
        no_bias: bool = true,
        /// Has no effect.
        cudnn_tune: Option<Tuning> = None,
        /// Has no effect.
        cudnn_off: bool = false,
        /// The order of the axes of data, weight and result; channels first by default.
        layout: Option<LayoutName> = None,
    }
}

pub fn register(registry: &mut Registry) {
    let declare = |names| {
        Op::<Convolution>::new(names, "Correlates data with filters, over 1 to 3 spatial axes.")
            .inputs(&["data", "weight", "bias"])
            .input_count(|p| if p.no_bias { 2 } else { 3 })
            .check(|p| p.layer().map(drop))
            .shapes(|p, s| p.layer()?.convolution_shapes(s))
            .dtypes(rules::same_float)
            .body(|p, x| {
                let layer = p.layer()?;
                Ok(layer.apply(x, |data, filter| data.conv(filter, &layer.conv)))
            })
    };
    registry.add(declare("Convolution _npx_convolution"));
    registry.add(declare("Convolution_v1").listed_as(|arguments| {
        arguments
            .iter_mut()
            .for_each(|layout| layout.type_info = layout.type_info.replace("'NCW', ", ""));
    }));
    registry.add(
        Op::<Deconvolution>::new(
            "Deconvolution _npx_deconvolution",
            "The transpose of a convolution.",
        )
        .inputs(&["data", "weight", "bias"])
        .input_count(|p| if p.no_bias { 2 } else { 3 })
        .check(|p| p.layer().map(drop))
        .shapes(deconvolution_shapes)
        .dtypes(rules::same_float)
        .body(|p, x| {
            let mut layer = p.layer()?;
            let (mut shape, window) =
                (layer.layout.to_channels_last(x[0]).shape(), &mut layer.conv.window);
            for axis in 0..window.rank() {
                (shape[axis + 1], window.pad[axis]) =
                    p.size_and_pad(window, axis, shape[axis + 1])?;
            }
            shape[window.rank() + 1] = layer.filters;
            Ok(layer.apply(x, |data, filter| data.conv_input_grad(filter, &layer.conv, &shape)))
        }),
    );
}

struct Layer {
    conv: Conv,
    layout: Layout,
    filters: usize,
}

impl Convolution {
    fn layer(&self) -> Result<Layer> {
        Layer::new(
            window::window(&self.kernel, &self.stride, &self.pad, &self.dilate)?,
            self.layout,
            self.num_filter,
            self.num_group,
        )
    }
}

impl Deconvolution {
    fn layer(&self) -> Result<Layer> {
        Layer::new(
            window::window(&self.kernel, &self.stride, &self.pad, &self.dilate)?,
            self.layout,
            self.num_filter,
            self.num_group,
        )
    }

    /// The output's size along an axis, and the padding of the convolution that it transposes.
    fn size_and_pad(&self, window: &Window, axis: usize, input: usize) -> Result<(usize, usize)> {
        let full = input
            .saturating_sub(1)
            .saturating_mul(window.stride[axis])
            .saturating_add(window.extent(axis));
        if self.target_shape.iter().any(|&size| size != 0) {
            let target =
                window::per_axis("target_shape", &self.target_shape, window.rank(), 0)?[axis];
            ensure!(
                target <= full,
                "target_shape {} is too large: the most is {full}",
                Tuple(&self.target_shape)
            );
            return Ok((target, (full - target).div_ceil(2)));
        }
        let adj = window::per_axis("adj", &self.adj, window.rank(), 0)?[axis];
        ensure!(
            adj < window.stride[axis],
            "adj {} must be smaller than the stride",
            Tuple(&self.adj)
        );
        let size =
            full.saturating_add(adj).checked_sub(2 * window.pad[axis]).filter(|&size| size > 0);
        Ok((
            size.ok_or_else(|| err!("pad {} leaves no output", Tuple(&self.pad)))?,
            window.pad[axis],
        ))
    }
}

impl Layer {
    fn new(window: Window, layout: Option<LayoutName>, filters: u32, groups: u32) -> Result<Self> {
        ensure!(filters > 0 && groups > 0, "num_filter and num_group must be positive");
        ensure!(
            filters.is_multiple_of(groups),
            "num_filter {filters} is not a multiple of num_group {groups}"
        );
        let layout = Layout::new(layout, window.rank())?;
        Ok(Self {
            conv: Conv { window, groups: groups as usize },
            layout,
            filters: filters as usize,
        })
    }

    /// Runs `product` on channels-last data and weight, and adds the bias.
    fn apply(&self, x: &Args, product: impl FnOnce(Val, Val) -> Val) -> Val {
        let layout = self.layout;
        let y =
            layout.restore(product(layout.to_channels_last(x[0]), layout.to_channels_last(x[1])));
        x.get(2).map_or(y, |bias| y + bias.along(layout.channel_axis(), y.rank()))
    }

    /// Sets the shapes that convolution and deconvolution share, and returns the data's parts.
    fn data_parts(&self, s: &mut Shapes) -> Result<Parts> {
        s.set_input(0, PartialShape::of_rank(self.layout.rank + 2))?;
        s.set_input(2, [Some(self.filters)])?;
        let mut data = self.layout.parts(&s.input(0));
        data.outer = data.outer.or(s.output(0).dim(0));
        let groups = self.conv.groups;
        if let Some(channels) = data.channels {
            ensure!(
                channels % groups == 0,
                "the data's {channels} channels are not a multiple of num_group {groups}"
            );
        }
        Ok(data)
    }

    fn set_filter(&self, s: &mut Shapes, outer: Dim, channels: Dim) -> Result<()> {
        let space = self.conv.window.kernel.iter().copied().map(Some).collect();
        s.set_input(
            1,
            self.layout.shape(Parts {
                outer,
                channels: channels.map(|n| n / self.conv.groups),
                space,
            }),
        )
    }

    /// The data gives the weight and the output. Backwards, the output gives the batch, and with a
    /// stride of 1 a spatial size.
    fn convolution_shapes(&self, s: &mut Shapes) -> Result<()> {
        if s.input(0).rank().is_none() {
            return Ok(());
        }
        let (mut data, window) = (self.data_parts(s)?, &self.conv.window);
        self.set_filter(s, Some(self.filters), data.channels)?;
        let mut output = Parts { channels: Some(self.filters), ..self.layout.parts(&s.output(0)) };
        output.outer = data.outer;
        for axis in 0..window.rank() {
            match (data.space[axis], output.space[axis]) {
                (Some(size), _) => {
                    output.space[axis] = Some(window::positions(window, axis, size)?)
                }
                (None, Some(size)) if window.stride[axis] == 1 => {
                    data.space[axis] =
                        (size + window.extent(axis)).checked_sub(1 + 2 * window.pad[axis]);
                }
                _ => {}
            }
        }
        s.set_output(0, self.layout.shape(output))?;
        s.set_input(0, self.layout.shape(data))
    }
}

fn deconvolution_shapes(p: &Deconvolution, s: &mut Shapes) -> Result<()> {
    if s.input(0).rank().is_none() {
        return Ok(());
    }
    let layer = p.layer()?;
    let data = layer.data_parts(s)?;
    layer.set_filter(s, data.channels, Some(layer.filters))?;
    let size = |(axis, dim): (usize, &Dim)| {
        dim.map(|size| Ok(p.size_and_pad(&layer.conv.window, axis, size)?.0)).transpose()
    };
    let space = data.space.iter().enumerate().map(size).collect::<Result<_>>()?;
    s.set_output(
        0,
        layer.layout.shape(Parts { outer: data.outer, channels: Some(layer.filters), space }),
    )?;
    s.set_input(0, layer.layout.shape(data))
}
