//! Regions of interest, each a row that starts with its image's number, and their maxima.

use ir::RegionPool;
use ir::taps::table;

use super::{height_and_width, stack, steps, unstack};
use crate::framework::idioms::clipped_index;
use crate::prelude::*;

params! {
    struct RoiPooling {
        /// The result's height and width.
        pooled_size: Ints,
        /// What the regions' coordinates are multiplied by, to give pixels of the data.
        spatial_scale: f32,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<RoiPooling>::new(
            "ROIPooling _npx_roi_pooling",
            "Cuts each region into bins of whole pixels, and takes their maxima.",
        )
        .inputs(&["data", "rois"])
        .outputs(&["output", "maxidx"])
        .visible_outputs(|_| 1)
        .check(|p| require_fraction("spatial_scale", p.spatial_scale))
        .shapes(|p, s| {
            let bins = height_and_width("pooled_size", &p.pooled_size)?;
            set_shapes(s, 5, s.input(0).dim(1), bins)
        })
        .dtypes(|_, t| {
            rules::require_float(t.unify(0..2, [0])?)?;
            t.set_output(1, DType::I64)
        })
        .body(maxima),
    );
}

/// The shape rule for images and regions with `fields` numbers each. Every output has a grid of
/// `bins` for each region.
pub fn set_shapes(s: &mut Shapes, fields: usize, channels: Dim, bins: [usize; 2]) -> Result<()> {
    s.set_input(0, PartialShape::of_rank(4))?;
    s.set_input(1, [None, Some(fields)])?;
    s.set_outputs([s.input(1).dim(0), channels, Some(bins[0]), Some(bins[1])])
}

/// The regions' fields, each along the first of `rank` axes. No gradient reaches them.
pub fn fields<const N: usize>(rois: Val, rank: usize) -> [Val; N] {
    unstack(rois.widen().stop_gradient(), 1).map(|field| field.along(0, rank))
}

/// Each region's image number, as int64. A negative number marks a region that gives zeros.
pub fn image_numbers(field: Val, images: usize) -> Val {
    let error = err!("input 'rois' names an image beyond the data's {images}");
    field.checked(field.less(images), error).cast(DType::I64)
}

pub fn rounded(x: Val) -> Val {
    Func::RoundHalfAway.apply(&[x])
}

/// Rectangles of whole pixels, with axes (region, y, x, 1).
pub struct Bins {
    image: Val,
    /// The start and the end, along y and x.
    ranges: [[Val; 2]; 2],
}

impl Bins {
    /// `edge(axis, i)` is where bin `i` starts. Bins are rounded outwards to whole pixels. A region
    /// with a negative image number has only empty bins.
    pub fn new(
        image: Val, bins: [usize; 2], size: [usize; 2], edge: impl Fn(usize, Val) -> Val,
    ) -> Self {
        let ranges = [0, 1].map(|axis| {
            let bin = steps(bins[axis], axis + 1, 4, DType::I64);
            [edge(axis, bin).floor(), Func::Ceil.apply(&[edge(axis, bin + 1)])]
                .map(|edge| image.greater_equal(0).select(clipped_index(edge, size[axis]), 0))
        });
        Self { image, ranges }
    }

    pub fn area(&self) -> Val {
        let [height, width] = self.ranges.map(|[start, end]| (end - start).maximum(0));
        height * width
    }

    /// Pools channels-last images, giving axes (region, y, x, channel).
    pub fn pool(&self, images: Val, pool: RegionPool) -> Val {
        let regions = stack(&[&[self.image], self.ranges.as_flattened()].concat(), 3);
        let shape = [&regions.shape()[..3], &[images.dim(3)]].concat();
        images.pool_regions(pool, regions.reshape(&[regions.count() / 5, 5])).reshape(&shape)
    }
}

fn maxima(p: &RoiPooling, x: &Args) -> Vec<Val> {
    let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| x[0].dim(axis));
    let [image, corners @ ..] = fields::<5>(x[1], 4);
    let [left, top, right, bottom] = corners.map(|corner| rounded(corner * p.spatial_scale));
    let image = image.less(batch).select(image, -1).cast(DType::I64);
    let bins = [x.shape()[2], x.shape()[3]];
    let regions = Bins::new(image, bins, [height, width], |axis, bin| {
        let (first, last) = [(top, bottom), (left, right)][axis];
        let offset = bin.cast(first.dtype()) * ((last - first + 1).maximum(1) / bins[axis]);
        // The sum is made in float64, so that no offset is rounded to a whole number.
        offset.cast(DType::F64) + first.cast(DType::F64)
    });
    let images = x[0].widen().move_axis(1, 3);
    let pixel = regions.pool(images, RegionPool::ArgMax);
    let by_bin = pixel.reshape(&[1, pixel.dim(0) * bins[0] * bins[1], channels]);
    let values = table(images).expand(0).gather(by_bin).reshape(&pixel.shape());
    let plane = height * width;
    let element = (image * channels + pixel.positions(3)) * plane + pixel.modulo(plane);
    let found = regions.area().greater(0);
    let outputs = [found.select(values, 0).cast(x.dtype()), found.select(element, -1)];
    outputs.map(|output| output.move_axis(3, 1)).into()
}
