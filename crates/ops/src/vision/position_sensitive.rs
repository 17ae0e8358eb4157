//! Pooling regions so that each bin reads channels of its own, as R-FCN does.

use ir::RegionPool;
use ir::taps::Taps;

use super::regions::{self, Bins, rounded};
use super::{steps, unstack};
use crate::prelude::*;

params! {
    struct Pooling {
        /// What the regions' coordinates are multiplied by, to give pixels of the data.
        spatial_scale: f32,
        /// The result's channels.
        output_dim: i32,
        /// The result's height and width.
        pooled_size: i32,
        /// The side of the grid whose cells have channels of their own; 0 means pooled_size.
        group_size: i32 = 0,
    }

    struct DeformablePooling {
        /// What the regions' coordinates are multiplied by, to give pixels of the data.
        spatial_scale: f32,
        /// The result's channels.
        output_dim: i32,
        /// The side of the grid whose cells have channels of their own.
        group_size: i32,
        /// The result's height and width.
        pooled_size: i32,
        /// The side of the grid whose cells have offsets of their own; 0 means pooled_size.
        part_size: i32 = 0,
        /// The points that each bin averages, along each axis.
        sample_per_part: i32 = 1,
        /// What the offsets are multiplied by, to give fractions of their region.
        trans_std: f32 = 0.0,
        /// Leaves out the offsets.
        no_trans: bool = false,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Pooling>::new("_contrib_PSROIPooling", "Averages bins of regions, by position.")
            .inputs(&["data", "rois"])
            .inputs_listed_as("Symbol")
            .check(|p| p.grid().map(drop))
            .shapes(|p, s| p.grid()?.shapes(s))
            .dtypes(rules::same_float)
            .body(averages),
    );
    registry.add(
        Op::<DeformablePooling>::new(
            "_contrib_DeformablePSROIPooling",
            "Averages points in bins of regions, by position, with each bin moved by an offset.",
        )
        .inputs(&["data", "rois", "trans"])
        .input_count(|p| if p.no_trans { 2 } else { 3 })
        .outputs(&["output", "top_count"])
        .visible_outputs(|_| 1)
        .inputs_listed_as("Symbol")
        .check(|p| {
            positive("sample_per_part", p.sample_per_part)?;
            require_fraction("trans_std", p.trans_std)?;
            p.grid().and(p.parts()).map(drop)
        })
        .shapes(|p, s| {
            s.set_input(2, [None, None, Some(p.parts()?), Some(p.parts()?)])?;
            p.grid()?.shapes(s)
        })
        .dtypes(rules::same_float)
        .body(moved_averages),
    );
}

impl Pooling {
    fn grid(&self) -> Result<Grid> {
        let cells = if self.group_size == 0 { self.pooled_size } else { self.group_size };
        Grid::new(self.spatial_scale, self.output_dim, self.pooled_size, cells)
    }
}

impl DeformablePooling {
    fn grid(&self) -> Result<Grid> {
        Grid::new(self.spatial_scale, self.output_dim, self.pooled_size, self.group_size)
    }

    fn parts(&self) -> Result<usize> {
        positive("part_size", if self.part_size == 0 { self.pooled_size } else { self.part_size })
    }
}

struct Grid {
    scale: f32,
    channels: usize,
    /// The number of bins along each axis. `cells` also counts along each axis.
    bins: usize,
    cells: usize,
}

impl Grid {
    fn new(scale: f32, channels: i32, bins: i32, cells: i32) -> Result<Self> {
        require_fraction("spatial_scale", scale)?;
        let (channels, bins) = (positive("output_dim", channels)?, positive("pooled_size", bins)?);
        Ok(Self { scale, channels, bins, cells: positive("group_size", cells)? })
    }

    fn shapes(&self, s: &mut Shapes) -> Result<()> {
        let needed = shape::checked_count(&[self.channels, self.cells, self.cells])?;
        ensure!(
            s.input(0).dim(1).is_none_or(|channels| channels >= needed),
            "input 'data' has shape {}, but output_dim and group_size need {needed} channels",
            s.input(0)
        );
        regions::set_shapes(s, 5, Some(self.channels), [self.bins; 2])
    }

    /// A channels-last image for each input image, cell, and class of output channels.
    fn images(&self, data: Val, classes: usize) -> Val {
        let (cells, channels) = (self.cells * self.cells, self.channels / classes);
        let [batch, height, width] = [0, 2, 3].map(|axis| data.dim(axis));
        let used = data.widen().narrow(1, 0, self.channels * cells);
        let by_cell = used.reshape(&[batch, classes, channels, cells, height, width]);
        let images = by_cell.permute(&[0, 3, 1, 4, 5, 2]);
        images.reshape(&[batch * cells * classes, height, width, channels])
    }

    /// Returns each bin's number among the cells of all the images, then its region's start and
    /// size along y and x. All have the axes (region, y, x, …).
    fn locate(&self, x: &Args, rank: usize, shift: f64) -> (Val, [Val; 2], [Val; 2]) {
        let [image, left, top, right, bottom] = regions::fields(x[1], rank);
        let cell = |axis| steps(self.bins, axis, rank, DType::I64) * self.cells / self.bins;
        let image = regions::image_numbers(image, x[0].dim(0));
        let scaled = |edge: Val| rounded_alike(edge * self.scale) - shift;
        let start = [top, left].map(|edge| scaled(rounded(edge)));
        let end = [bottom, right].map(|edge| scaled(rounded(edge) + 1));
        let size = [0, 1].map(|axis| (end[axis] - start[axis]).maximum(0.1));
        ((image * self.cells + cell(1)) * self.cells + cell(2), start, size)
    }
}

/// Keeps a GPU from fusing a product with the sum after it, which would move edges that fall on
/// whole numbers into other pixels.
fn rounded_alike(product: Val) -> Val {
    product.packed()
}

fn averages(p: &Pooling, x: &Args) -> Result<Val> {
    let grid = p.grid()?;
    let (cell, start, size) = grid.locate(x, 4, 0.0);
    let bins = Bins::new(cell, [grid.bins; 2], [x[0].dim(2), x[0].dim(3)], |axis, bin| {
        rounded_alike(bin.cast(size[axis].dtype()) * (size[axis] / grid.bins)) + start[axis]
    });
    let sums = bins.pool(grid.images(x[0], 1), RegionPool::Sum);
    Ok((sums / bins.area().maximum(1).cast(sums.dtype())).move_axis(3, 1).cast(x.dtype()))
}

/// Points have the axes (region, y, x, class, point's y, point's x).
fn moved_averages(p: &DeformablePooling, x: &Args) -> Result<Vec<Val>> {
    let (grid, points) = (p.grid()?, p.sample_per_part as usize);
    let (cell, start, size) = grid.locate(x, 6, 0.5);
    let dtype = size[0].dtype();
    let offsets = match x.get(2) {
        Some(&trans) => offsets(p, trans.widen(), x[1].dim(0))?,
        None => [Val::zeros(dtype, &[1; 6]); 2],
    };
    let point = [0, 1].map(|axis| {
        let bin = size[axis] / grid.bins;
        let corner = steps(grid.bins, axis + 1, 6, dtype) * bin + start[axis];
        let within = steps(points, axis + 4, 6, dtype) * (bin / points);
        let position = corner + offsets[axis] * size[axis] + within;
        // As in MXNet, a point that lies exactly on a pixel has a gradient of zero.
        position.equal(position.floor()).select(position.stop_gradient(), position)
    });
    let classes = offsets[0].dim(3);
    let image = cell * classes + steps(classes, 3, 6, DType::I64);
    let (taps, inside) =
        Taps::extended(image, point, [x[0].dim(2), x[0].dim(3)], |position, size| {
            position.greater_equal(-0.5) * position.less_equal(size - 0.5)
        });
    let counts = inside.sum(&[4, 5]);
    let bins = [x[1].dim(0), grid.bins, grid.bins, classes];
    let means = taps.scaled(1.0 / counts.maximum(1)).sum(grid.images(x[0], classes), &bins);
    let counts = counts.reshape(&bins).expand(4).broadcast_to(&means.shape());
    let shape = [&bins[..3], &[grid.channels]].concat();
    Ok([means, counts].map(|y| y.reshape(&shape).move_axis(3, 1).cast(x.dtype())).into())
}

/// Each bin's offset along y and x, as a fraction of its region.
fn offsets(p: &DeformablePooling, trans: Val, regions: usize) -> Result<[Val; 2]> {
    let (bins, parts, classes) = (p.pooled_size as usize, p.parts()?, trans.dim(1) / 2);
    ensure!(
        trans.dim(0) >= regions
            && trans.dim(1) == 2 * classes
            && (p.output_dim as usize).is_multiple_of(classes),
        "input 'trans' has shape {}, but needs a row for each of {regions} regions, and two \
         channels for each of some classes that divide output_dim",
        Tuple(&trans.shape())
    );
    let part = Val::iota(bins) * parts / bins;
    let by_bin = (trans.narrow(0, 0, regions) * p.trans_std).take(2, part).take(3, part);
    let by_class = by_bin.move_axis(1, 3).reshape(&[regions, bins, bins, classes, 2, 1]);
    let [x, y] = unstack(by_class, 4);
    Ok([y, x])
}
