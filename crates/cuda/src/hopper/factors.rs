//! A product's factors in the form that the copy engine reads: images, and a row of taps for each filter.

use backend::geometry::Geometry;
use backend::{Expr, MapOperand, MapTask, Task};
use base::{DType, Result};
use engine::Address;
use ir::{Prim, Window};

use super::Tile;
use crate::capture::WORKSPACE_LIMIT;
use crate::tensor_map::{ALIGNMENT, Array, TensorMap};

/// How far outside the images, or inside them, the outermost windows' corners may lie.
const CORNERS: std::ops::RangeInclusive<isize> = -128..=127;
const LONGEST_WINDOW: usize = 256;
const LONGEST_STRIDE: usize = 8;
/// The kernel counts pixels, channels and tiles in 32 bits.
const MOST_ELEMENTS: usize = 1 << 31;

#[derive(Clone)]
pub struct Factors {
    /// A matrix product is a pointwise convolution of one line of pixels.
    pub geometry: Geometry,
    pub dtype: DType,
    /// The elements from each pixel to the next, and from each filter to the next.
    strides: [usize; 2],
    /// The copy that puts the second factor into that form, with where it starts to read, in bytes.
    pub rearrangement: Option<(MapTask, usize)>,
}

impl Factors {
    /// `None` if the copy engine cannot read them.
    pub fn of(task: &Task) -> Option<Self> {
        let factors = match &task.prim {
            Prim::Matmul => Self::of_matmul(task)?,
            Prim::Conv(conv, _) if conv.groups == 1 => {
                Self::packed(Geometry::of_convolution(task).0, task.inputs[0].ty.dtype)
            }
            Prim::ConvInputGrad(conv) if conv.groups == 1 => Self::of_input_grad(task)?,
            _ => return None,
        };
        let (g, size) = (&factors.geometry, factors.dtype.size());
        let fits = |axis: usize| {
            factors.corners(axis).iter().all(|corner| CORNERS.contains(corner))
                && g.extent(axis) <= LONGEST_WINDOW
                && g.stride[axis] <= LONGEST_STRIDE
        };
        let is_flat = [g.input[0], g.output[0], g.kernel[0], g.pad[0] + 1] == [1; 4];
        let is_aligned = |&elements: &usize| (elements * size).is_multiple_of(ALIGNMENT);
        let counts = task.inputs.iter().map(|it| it.ty.count()).chain([task.output.count()]);
        let suits = (factors.is_pointwise() || is_flat && fits(1) && fits(2))
            && factors.strides.iter().chain([&g.input_channels]).all(is_aligned)
            && counts.max() < Some(MOST_ELEMENTS)
            && g.output_channels.is_multiple_of(super::MOST_LANES)
            && factors.rearranged_bytes() <= WORKSPACE_LIMIT;
        suits.then_some(factors)
    }

    fn packed(geometry: Geometry, dtype: DType) -> Self {
        let strides = [geometry.input_channels, geometry.taps() * geometry.input_channels];
        Self { geometry, dtype, strides, rearrangement: None }
    }

    fn of_matmul(task: &Task) -> Option<Self> {
        let (left, right) = (&task.inputs[0], &task.inputs[1]);
        let ([stack, rows, depth], columns) =
            ([0, 1, 2].map(|axis| left.ty.shape[axis]), right.ty.shape[2]);
        if stack > 1 || left.strides[2] != 1 || left.strides[1] < depth as isize {
            return None;
        }
        let geometry = Geometry::new(&Window::dense(&[1]), &[1, rows, depth], &[1, rows, columns]);
        let mut factors = Self::packed(geometry, left.ty.dtype);
        factors.strides[0] = left.strides[1] as usize;
        match right.strides[1] == 1 && right.strides[2] >= depth as isize {
            true => factors.strides[1] = right.strides[2] as usize,
            false => factors.rearrange([right.strides[2], 0, right.strides[1]], 0),
        }
        Some(factors)
    }

    /// With a stride of 1, it is a convolution of the head. Its filters are reversed, and their channels swapped.
    fn of_input_grad(task: &Task) -> Option<Self> {
        let (g, _) = Geometry::of_convolution(task);
        if g.stride != [1; 3] || (0..3).any(|axis| g.pad[axis] >= g.extent(axis)) {
            return None;
        }
        let geometry = Geometry {
            input: g.output,
            output: g.input,
            input_channels: g.output_channels,
            output_channels: g.input_channels,
            pad: std::array::from_fn(|axis| g.extent(axis) - 1 - g.pad[axis]),
            ..g
        };
        let (mut factors, channels) = (Self::packed(geometry, task.output.dtype), g.input_channels);
        let strides = [1, -(channels as isize), (g.taps() * channels) as isize];
        factors.rearrange(strides, (g.taps() - 1) * channels);
        Some(factors)
    }

    /// The second factor has these strides along its filters, its taps and its channels, from `first` on.
    fn rearrange(&mut self, strides: [isize; 3], first: usize) {
        let (g, dtype) = (&self.geometry, self.dtype);
        let sizes = [g.output_channels, g.taps(), g.input_channels];
        let copy = MapTask {
            expr: Expr::copy(dtype, dtype, None),
            sizes: sizes[..].into(),
            reduced: [false; 3][..].into(),
            inputs: vec![MapOperand::memory(dtype, strides[..].into())],
            outputs: vec![MapOperand::memory(dtype, base::shape::contiguous_strides(&sizes))],
        };
        self.rearrangement = Some((copy.nested(&[0, 1, 2]), first * dtype.size()));
    }

    pub fn rearranged_bytes(&self) -> usize {
        self.rearrangement.as_ref().map_or(0, |(copy, _)| copy.count() * self.dtype.size())
    }

    /// The rows and the columns of the result.
    pub fn result(&self) -> [usize; 2] {
        [self.geometry.pixels(), self.geometry.output_channels]
    }

    pub fn is_pointwise(&self) -> bool {
        let g = &self.geometry;
        g.taps() == 1 && g.stride == [1; 3] && g.pad == [0; 3] && g.input == g.output
    }

    /// Where the first window starts, from the first position; and the last, from the last position.
    fn corners(&self, axis: usize) -> [isize; 2] {
        let (g, first) = (&self.geometry, -(self.geometry.pad[axis] as isize));
        let last = first + ((g.output[axis] - 1) * g.stride[axis]) as isize;
        [first, last - (g.input[axis] as isize - 1)]
    }

    /// The driver's descriptions of the factors at these addresses.
    pub fn tensor_maps(&self, tile: Tile, [left, right]: [Address; 2]) -> Result<[TensorMap; 2]> {
        let (g, dtype) = (&self.geometry, self.dtype);
        let (channels, depth) = (g.input_channels, tile.slab / dtype.size());
        let rows = |address, taps, rows, stride| Array {
            address,
            dtype,
            sizes: [channels, taps, rows],
            strides: [1, channels, stride],
        };
        let images = if self.is_pointwise() {
            rows(left, 1, g.pixels(), self.strides[0]).in_boxes([depth, 1, tile.rows])
        } else {
            let [_, height, width] = g.input;
            let sizes = [channels, width, height, g.batch];
            let strides = [1, channels, channels * width, channels * width * height];
            let (corners, stride) =
                ([2, 1].map(|axis| self.corners(axis)), [g.stride[2], g.stride[1]]);
            Array { address: left, dtype, sizes, strides }.in_taps(
                [depth, tile.rows],
                corners,
                stride,
            )
        };
        let filters = rows(right, g.taps(), g.output_channels, self.strides[1]);
        Ok([images?, filters.in_boxes([depth, 1, tile.columns])?])
    }
}
