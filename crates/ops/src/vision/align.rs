//! Averaging interpolated points in the bins of upright or rotated regions.

use std::f64::consts::PI;

use ir::rows_from_offsets;
use ir::taps::{Taps, table};
use plan::evaluate;
use tensor::{Tensor, Value};

use super::{height_and_width, regions, steps};
use crate::framework::idioms::clipped_index;
use crate::prelude::*;

params! {
    struct Upright {
        /// The result's height and width.
        pooled_size: Ints,
        /// What the regions' coordinates are multiplied by, to give pixels of the data.
        spatial_scale: f32,
        /// The points that each bin averages, along each axis; one for each pixel unless positive.
        sample_ratio: i32 = -1,
        /// Each bin reads channels of its own.
        position_sensitive: bool = false,
        /// Puts pixels' centres at half coordinates, and lets regions be smaller than a pixel.
        aligned: bool = false,
    }

    struct Rotated {
        /// The result's height and width.
        pooled_size: Ints,
        /// What the regions' coordinates are multiplied by, to give pixels of the data.
        spatial_scale: f32,
        /// The points that each bin averages, along each axis; one for each pixel unless positive.
        sampling_ratio: i32 = -1,
    }
}

/// The most sampling points in one call, where the regions' sizes decide their number.
const MAX_POINTS: i64 = 1 << 26;

pub fn register(registry: &mut Registry) {
    registry.add(declare::<Upright>(
        "_contrib_ROIAlign",
        "Averages points in the bins of regions (image, left, top, right, bottom).",
        |p| {
            let form = Form::Corners { aligned: p.aligned };
            let layer = Layer::new(form, &p.pooled_size, p.spatial_scale, p.sample_ratio)?;
            Ok(Layer { position_sensitive: p.position_sensitive, ..layer })
        },
    ));
    registry.add(declare::<Rotated>(
        "_contrib_RROIAlign",
        "Averages points in the bins of rotated regions (image, x, y, width, height, degrees).",
        |p| Layer::new(Form::Rotated, &p.pooled_size, p.spatial_scale, p.sampling_ratio),
    ));
}

fn declare<P: Params>(
    name: &'static str, help: &'static str, layer: fn(&P) -> Result<Layer>,
) -> Op<P> {
    Op::new(name, help)
        .inputs(&["data", "rois"])
        .shapes(move |p, s| layer(p)?.shapes(s))
        .dtypes(rules::same_float)
        .body(move |p, x| Ok(layer(p)?.with_fixed_points(x)))
        // If the regions' sizes decide the number of points, the call cannot be traced.
        .sparse(move |p, _| {
            let layer = layer(p).ok().filter(|layer| layer.points.is_none())?;
            Some(Method::new(Dense, move |a| layer.with_points_by_size(a)))
        })
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Corners { aligned: bool },
    Rotated,
}

#[derive(Clone, Copy)]
struct Layer {
    form: Form,
    bins: [usize; 2],
    scale: f32,
    /// The number of points in a bin along each axis, or `None` if the region's size decides.
    points: Option<usize>,
    position_sensitive: bool,
}

/// Regions, measured in pixels. Each pair holds y and then x.
struct Frames {
    image: Val,
    start: [Val; 2],
    bin: [Val; 2],
    /// For rotated regions, the angle by which they turn about the origin, and the centre that they
    /// are then moved to.
    turn: Option<(Val, [Val; 2])>,
}

impl Layer {
    fn new(form: Form, pooled_size: &[i64], scale: f32, points: i32) -> Result<Self> {
        require_fraction("spatial_scale", scale)?;
        let bins = height_and_width("pooled_size", pooled_size)?;
        let points = (points > 0).then_some(points as usize);
        Ok(Self { form, bins, scale, points, position_sensitive: false })
    }

    /// The number of images that each input image is split into, by its channels.
    fn cells(self) -> usize {
        if self.position_sensitive { shape::count(&self.bins) } else { 1 }
    }

    fn shapes(self, s: &mut Shapes) -> Result<()> {
        let (channels, cells) = (s.input(0).dim(1), self.cells());
        ensure!(
            channels.is_none_or(|channels| channels % cells == 0),
            "with position_sensitive, the {cells} bins must divide the channels of input 'data'"
        );
        let fields = if self.form == Form::Rotated { 6 } else { 5 };
        regions::set_shapes(s, fields, channels.map(|channels| channels / cells), self.bins)
    }

    fn images(self, data: Val) -> Val {
        let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| data.dim(axis));
        data.reshape(&[batch, channels / self.cells(), self.cells(), height, width]).move_axis(1, 4)
    }

    fn frames(self, rois: Val, images: usize, rank: usize) -> Frames {
        let [image, fields @ ..] = regions::fields::<5>(rois, rank);
        let [x, y, second_x, second_y] = fields.map(|field| field * self.scale);
        let (start, size, turn) = match self.form {
            Form::Corners { aligned: true } => {
                let start = [y - 0.5, x - 0.5];
                (start, [second_y - 0.5 - start[0], second_x - 0.5 - start[1]], None)
            }
            Form::Corners { aligned: false } => {
                ([y, x], [second_y - y, second_x - x].map(|size| size.maximum(1)), None)
            }
            Form::Rotated => {
                let [.., degrees] = regions::fields::<6>(rois, rank);
                let size = [second_y, second_x].map(|size| size.maximum(1));
                (size.map(|size| size * -0.5), size, Some((degrees * (PI / 180.0), [y, x])))
            }
        };
        let bin = [0, 1].map(|axis| size[axis] / self.bins[axis]);
        Frames { image: regions::image_numbers(image, images), start, bin, turn }
    }

    /// The taps of point number `point` among the `points` of a `bin`. All three are int64 pairs of
    /// y and x.
    fn taps(self, data: &[usize], frames: &Frames, [bin, point, points]: [[Val; 2]; 3]) -> Taps {
        let float = |number: Val| number.cast(frames.bin[0].dtype());
        let [y, x] = [0, 1].map(|axis| {
            let size = frames.bin[axis];
            let within = (float(point[axis]) + 0.5) * size / float(points[axis]);
            frames.start[axis] + float(bin[axis]) * size + within
        });
        let position = frames.turn.map_or([y, x], |(angle, centre)| {
            let (sin, cos) = (angle.sin(), angle.cos());
            [y * cos - x * sin + centre[0], x * cos + y * sin + centre[1]]
        });
        let mut image = frames.image;
        if self.position_sensitive {
            image = (image * self.bins[0] + bin[0]) * self.bins[1] + bin[1];
        }
        let reaches = |position: Val, size| position.greater_equal(-1) * position.less_equal(size);
        let (taps, _) = Taps::extended(image, position, [data[2], data[3]], reaches);
        taps.scaled(1.0 / float(points[0] * points[1]))
    }

    fn with_fixed_points(self, x: &Args) -> Val {
        let points = self.points.unwrap_or(1);
        let along = |len, axis| steps(len, axis, 5, DType::I64);
        let numbers = [
            [along(self.bins[0], 1), along(self.bins[1], 2)],
            [along(points, 3), along(points, 4)],
            [Val::constant(points, DType::I64); 2],
        ];
        let taps = self.taps(&x[0].shape(), &self.frames(x[1], x[0].dim(0), 5), numbers);
        let means = taps.sum(self.images(x[0]), &[x[1].dim(0), self.bins[0], self.bins[1]]);
        means.move_axis(3, 1).cast(x.dtype())
    }

    /// Waits for the device to count the points, and lists them one bin after another.
    fn with_points_by_size(self, a: &Arguments<Value>) -> Result<Forwarded<Value>> {
        let (data, rois, context) = (a.inputs[0].to_dense()?, a.inputs[1].to_dense()?, a.context);
        let (ty, shape, bins) = (data.ty().clone(), &a.ty()?.shape, shape::count(&self.bins));
        let counted = evaluate(context, std::slice::from_ref(&rois), |x| {
            let [along_y, along_x] = self.frames(x[0], ty.shape[0], 2).points_by_size();
            let counts = (along_y * along_x).minimum(MAX_POINTS + 1);
            let counts = counts.broadcast_to(&[x[0].dim(0), bins]).flatten();
            let offsets = Val::concat(&[Val::zeros(DType::I64, &[1]), counts.cumsum(0, false)], 0);
            vec![offsets, counts.sum(&[0])]
        })?;
        let [total] = counted[1].read_integers()?;
        ensure!(
            total <= MAX_POINTS,
            "input 'rois' covers more than {MAX_POINTS} pixels; give a positive sampling ratio"
        );
        let listed = evaluate(context, &[rois, counted[0].clone()], |x| {
            let taps = self.listed_taps(&ty.shape, x[0], x[1], total as usize);
            vec![taps.pixels.flatten(), taps.weights.flatten(), x[1] * 4]
        })?;
        let with_list = move |array: Tensor| [&[array], &listed[..]].concat();
        let means = evaluate(context, &with_list(data), |x| {
            let means = table(self.images(x[0])).sum_segments(x[2], x[1], x[3]);
            let means = means.reshape(&shape::permuted(shape, &[0, 2, 3, 1]));
            vec![means.move_axis(3, 1).cast(ty.dtype)]
        })?;
        Ok(Forwarded::with_gradient(means[0].clone().into(), 0, move |head| {
            let gradient = evaluate(context, &with_list(head.to_dense()?), |x| {
                let images = [ty.shape[0], self.cells(), ty.shape[2], ty.shape[3], x[0].dim(1)];
                let (taps, head) = (Taps { pixels: x[1], weights: x[2] }, x[0].move_axis(1, 3));
                let pixels = taps.spread(table(head), x[3], shape::count(&images[..4]));
                vec![pixels.reshape(&images).move_axis(4, 1).reshape(&ty.shape).cast(ty.dtype)]
            })?;
            Ok(gradient[0].clone().into())
        }))
    }

    /// The taps of all `total` points. `offsets` gives the first point of each bin.
    fn listed_taps(self, data: &[usize], rois: Val, offsets: Val, total: usize) -> Taps {
        let bin = rows_from_offsets(offsets, total);
        let point = Val::iota(total) - offsets.take(0, bin);
        let frames = self.frames(rois.take(0, bin / shape::count(&self.bins)), data[0], 1);
        let points = frames.points_by_size();
        let bin = [(bin / self.bins[1]).modulo(self.bins[0]), bin.modulo(self.bins[1])];
        self.taps(data, &frames, [bin, [point / points[1], point.modulo(points[1])], points])
    }
}

impl Frames {
    /// The number of points in a bin along y and x: one for each pixel.
    fn points_by_size(&self) -> [Val; 2] {
        let points = |size| clipped_index(Func::Ceil.apply(&[size]), MAX_POINTS as usize + 1);
        self.bin.map(|size| self.image.greater_equal(0).select(points(size), 0))
    }
}
