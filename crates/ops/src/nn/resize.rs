//! Changing the height and width of images of shape (batch, channel, y, x).

use ir::Conv;

use super::window::{self, Layout};
use crate::prelude::*;

choices! {
    enum Sampling { Bilinear = "bilinear", Nearest = "nearest" }
    enum Joining { Concat = "concat", Sum = "sum" }
    enum Target {
        Like = "like", OddScale = "odd_scale", Size = "size", EvenDown = "to_even_down",
        EvenUp = "to_even_up", OddDown = "to_odd_down", OddUp = "to_odd_up",
    }
}

params! {
    struct UpSampling {
        /// The factor by which the first input grows.
        scale: i32,
        /// Has no effect.
        num_filter: i32 = 0,
        /// bilinear is a transposed convolution of each channel with a second input.
        sample_type: Sampling,
        /// How several inputs are joined once they have one size, for nearest.
        multi_input_mode: Joining = Joining::Concat,
        /// The number of inputs, for nearest.
        num_args: i32,
        /// Has no effect.
        workspace: u64 = 512,
    }

    struct AdaptivePooling {
        /// The result's height and width, or one value for both; 1 by default.
        output_size: Ints = Ints::new(),
    }

    struct BilinearResize {
        /// The result's height, for mode size.
        height: i32 = 1,
        /// The result's width, for mode size.
        width: i32 = 1,
        /// Gives the height as a multiple of the data's instead.
        scale_height: Option<f32> = None,
        /// Gives the width as a multiple of the data's instead.
        scale_width: Option<f32> = None,
        /// What decides the size: a second input, a scale that keeps odd sizes odd, the parameters
        /// above, or the nearest even or odd size.
        mode: Target = Target::Size,
        /// Aligns the centres of the corner pixels, instead of the image's edges.
        align_corners: bool = true,
    }
}

const SPACE: [usize; 2] = [2, 3];

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<UpSampling>::new("UpSampling", "Enlarges images by a whole factor.")
            .variadic("data", |p| if p.sample_type == Sampling::Nearest { p.num_args } else { 2 })
            .input_name(|p, index| match p.sample_type {
                Sampling::Nearest => format!("arg{index}"),
                Sampling::Bilinear => ["data", "weight"][index].into(),
            })
            .initializers(&[("weight", r#"["bilinear", {}]"#)])
            .check(|p| positive("scale", p.scale).map(drop))
            .shapes(upsampling_shapes)
            .body(|p, x| match p.sample_type {
                Sampling::Nearest => nearest(p, x),
                Sampling::Bilinear => transposed_convolution(p, x),
            }),
    );
    registry.add(
        Op::<AdaptivePooling>::new(
            "_contrib_AdaptiveAvgPooling2D",
            "Averages windows that give a result of a chosen size.",
        )
        .shapes(|p, s| {
            let [height, width] = match p.output_size[..] {
                [] => [1, 1],
                [side] if side > 0 => [side, side],
                [height, width] if height > 0 && width > 0 => [height, width],
                _ => bail!(
                    "output_size {} must have at most 2 positive values",
                    Tuple(&p.output_size)
                ),
            };
            set_space(s, [height, width].map(|size| Some(size as usize)))
        })
        .dtypes(rules::same_float)
        .body(|_, x| pooled(x)),
    );
    registry.add(
        Op::<BilinearResize>::new(
            "_contrib_BilinearResize2D",
            "Resizes images by linear interpolation.",
        )
        .inputs(&["data", "like"])
        .input_count(|p| if p.mode == Target::Like { 2 } else { 1 })
        .shapes(|p, s| {
            s.set_input(1, PartialShape::of_rank(4))?;
            let size = |axis| match s.inputs.get(1) {
                Some(like) => Ok(like.dim(axis)),
                None => s.input(0).dim(axis).map(|from| p.size(axis, from)).transpose(),
            };
            let space = [size(2)?, size(3)?];
            set_space(s, space)
        })
        .dtypes(rules::same_float)
        .body(|p, x| {
            let [rows, columns] = SPACE.map(|axis| p.positions(x[0], axis, x.shape()[axis]));
            if x[0].shape()[..] == *x.shape() { x[0] } else { x[0].resample(rows, columns) }
        }),
    );
}

/// The output has the data's batch and channels, and this height and width.
fn set_space(s: &mut Shapes, [height, width]: [Dim; 2]) -> Result<()> {
    s.set_input(0, PartialShape::of_rank(4))?;
    s.set_output(0, [s.input(0).dim(0), s.input(0).dim(1), height, width])
}

/// Averages along each axis whose size changes.
fn pooled(x: &Args) -> Val {
    // Pooling along the width reads single elements, so it is done when there are fewer rows.
    let order = if x.shape()[2] > x[0].dim(2) { [3, 2] } else { SPACE };
    let changed = order.into_iter().filter(|&axis| x[0].dim(axis) != x.shape()[axis]);
    changed.fold(x[0].widen(), |image, axis| averaged(image, axis, x.shape()[axis])).cast(x.dtype())
}

impl UpSampling {
    fn kernel(&self) -> i64 {
        i64::from(self.scale) * 2 - i64::from(self.scale % 2)
    }
}

fn upsampling_shapes(p: &UpSampling, s: &mut Shapes) -> Result<()> {
    s.set_input(0, PartialShape::of_rank(4))?;
    let data = s.input(0);
    let space = SPACE.map(|axis| data.dim(axis).map(|size| size.saturating_mul(p.scale as usize)));
    if p.sample_type == Sampling::Bilinear {
        let kernel = Some(p.kernel() as usize);
        s.set_input(1, [data.dim(1), Some(1), kernel, kernel])?;
        return set_space(s, space);
    }
    let shared = data.dim(1).filter(|_| p.multi_input_mode == Joining::Sum);
    (0..s.inputs.len())
        .try_for_each(|input| s.set_input(input, [data.dim(0), shared, None, None]))?;
    let total =
        s.inputs.iter().try_fold(0usize, |sum, input| Some(sum.saturating_add(input.dim(1)?)));
    s.set_output(0, [data.dim(0), shared.or(total), space[0], space[1]])
}

fn nearest(p: &UpSampling, x: &Args) -> Result<Val> {
    let [height, width] = SPACE.map(|axis| x.shape()[axis]);
    let repeated = |image: &Val| {
        let [n, c, h, w] = [0, 1, 2, 3].map(|axis| image.dim(axis));
        let fits = height.is_multiple_of(h) && width.is_multiple_of(w);
        ensure!(fits, "an input of {h} by {w} does not divide the result's {height} by {width}");
        let blocks = [n, c, h, height / h.max(1), w, width / w.max(1)];
        Ok(image.expand(3).expand(5).broadcast_to(&blocks).reshape(&[n, c, height, width]))
    };
    let images = x.iter().map(repeated).collect::<Result<Vec<_>>>()?;
    Ok(match p.multi_input_mode {
        Joining::Concat => Val::concat(&images, 1),
        Joining::Sum => images[1..].iter().fold(images[0], |sum, &image| sum + image),
    })
}

fn transposed_convolution(p: &UpSampling, x: &Args) -> Result<Val> {
    rules::require_float(Some(x.dtype()))?;
    let (layout, scale) = (Layout { channels_last: false, rank: 2 }, i64::from(p.scale));
    let window = window::window(&[p.kernel(); 2], &[scale; 2], &[scale / 2; 2], &[])?;
    let [data, filter] = [x[0], x[1]].map(|input| layout.to_channels_last(input));
    let (conv, shape) =
        (Conv { window, groups: x[0].dim(1) }, shape::permuted(x.shape(), &[0, 2, 3, 1]));
    Ok(layout.restore(data.conv_input_grad(filter, &conv, &shape)))
}

/// Averages an axis down to `to` windows. Window `i` covers the positions from `i · from / to` to
/// `(i + 1) · from / to`, rounded outwards.
fn averaged(image: Val, axis: usize, to: usize) -> Val {
    let (mut shape, from) = (image.shape(), image.dim(axis));
    shape[axis] = to;
    if from.is_multiple_of(to) {
        let windows = [&shape[..=axis], &[from / to], &shape[axis + 1..]].concat();
        return image.reshape(&windows).mean(&[axis + 1]).reshape(&shape);
    }
    let window = Val::iota(to).along(axis, 5);
    let (start, end) = (window * from / to, ((window + 1) * from + (to - 1)) / to);
    // Counted in `to`-ths of a pixel, windows start at the multiples of the sizes' common divisor.
    let latest_start = to - ir::common_divisor(from as i64, to as i64) as usize;
    let widest = (latest_start + from).div_ceil(to);
    let position = start + Val::iota(widest).along(axis + 1, 5);
    let taps = image.take(axis, position.reshape(&[to, widest]));
    let taps = if widest == from.div_ceil(to) { taps } else { position.less(end).select(taps, 0) };
    (taps.sum(&[axis + 1]) / (end - start).cast(image.dtype())).reshape(&shape)
}

impl BilinearResize {
    fn size(&self, axis: usize, from: usize) -> Result<usize> {
        let (name, given, scale) = match axis {
            2 => ("height", self.height, self.scale_height),
            _ => ("width", self.width, self.scale_width),
        };
        let odd = from % 2;
        let scaled = |size: usize, scale: f32| (size as f32 * scale) as usize;
        let size = match (self.mode, scale) {
            (Target::OddScale, Some(scale)) => scaled(from - odd, scale).saturating_add(odd),
            (Target::OddScale, None) => bail!("mode odd_scale needs scale_{name}"),
            (Target::Size | Target::Like, Some(scale)) => scaled(from, scale),
            (Target::Size | Target::Like, None) => positive(name, given)?,
            (Target::EvenDown, _) => from - odd,
            (Target::EvenUp, _) => from + odd,
            (Target::OddDown, _) => (from + odd).saturating_sub(1),
            (Target::OddUp, _) => from - odd + 1,
        };
        ensure!(size > 0, "the result's {name} must be positive");
        Ok(size)
    }

    /// Where in the image each of `to` results lies along an axis.
    fn positions(&self, image: Val, axis: usize, to: usize) -> Val {
        let (from, result) = (image.dim(axis) as f64, Val::iota(to).cast(image.dtype().widened()));
        match to {
            0 | 1 => result,
            _ if self.align_corners => result * ((from - 1.0) / (to - 1) as f64),
            _ => ((result + 0.5) * (from / to as f64) - 0.5).maximum(0),
        }
    }
}
