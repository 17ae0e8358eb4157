//! A product's factors in the form that the copy engine reads: images, and a row of taps for each filter.

use std::ffi::c_void;

use backend::geometry::Geometry;
use backend::{Expr, MapOperand, MapTask, Task};
use base::{DType, Result};
use cudarc::driver::sys::{
    self, CUtensorMap, CUtensorMapDataType as DataType, CUtensorMapFloatOOBfill as Fill,
    CUtensorMapInterleave as Interleave, CUtensorMapL2promotion as Promotion,
    CUtensorMapSwizzle as Swizzle,
};
use engine::gpu::query;
use engine::{Address, nvidia};
use ir::{Prim, Window};

use super::Tile;
use crate::capture::WORKSPACE_LIMIT;

/// What the copy engine needs of every address and stride, in bytes.
pub const ALIGNMENT: usize = 16;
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
        let copied = factors.rearrangement.as_ref().map_or(0, |(copy, _)| copy.count() * size);
        let suits = (factors.is_pointwise() || is_flat && fits(1) && fits(2))
            && factors.strides.iter().chain([&g.input_channels]).all(is_aligned)
            && counts.max() < Some(MOST_ELEMENTS)
            && g.output_channels.is_multiple_of(super::MOST_LANES)
            && copied <= WORKSPACE_LIMIT;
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
    pub fn tensor_maps(&self, tile: Tile, [left, right]: [Address; 2]) -> Result<[CUtensorMap; 2]> {
        let (g, size) = (&self.geometry, self.dtype.size());
        let (channels, depth) = (g.input_channels, (tile.slab / size) as u32);
        let element = match size {
            1 => DataType::CU_TENSOR_MAP_DATA_TYPE_UINT8,
            2 => DataType::CU_TENSOR_MAP_DATA_TYPE_UINT16,
            // The copy rounds to the nearest, where tensor cores would cut the digits off.
            _ => DataType::CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
        };
        let swizzle = match tile.slab {
            32 => Swizzle::CU_TENSOR_MAP_SWIZZLE_32B,
            64 => Swizzle::CU_TENSOR_MAP_SWIZZLE_64B,
            _ => Swizzle::CU_TENSOR_MAP_SWIZZLE_128B,
        };
        let interleave = Interleave::CU_TENSOR_MAP_INTERLEAVE_NONE;
        let promotion = Promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
        let fill = Fill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
        let blank = CUtensorMap { opaque: [0; 16] };

        let of_rows = |address: Address, taps: usize, rows: usize, stride: usize, height: usize| {
            let sizes = [channels, taps, rows].map(|it| it as u64);
            let strides = [channels, stride].map(|it| (it * size) as u64);
            let (box_sizes, steps) = ([depth, 1, height as u32], [1; 3]);
            // SAFETY: each array has the length that the rank implies, and nothing is read at the address.
            #[rustfmt::skip]
            let encode = |map| unsafe { nvidia!(sys::cuTensorMapEncodeTiled(
                map, element, 3, address as *mut c_void, sizes.as_ptr(), strides.as_ptr(),
                box_sizes.as_ptr(), steps.as_ptr(), interleave, swizzle, promotion, fill,
            )) };
            query(blank, "describe a matrix", encode)
        };
        let of_windows = || {
            let [_, height, width] = g.input;
            let sizes = [channels, width, height, g.batch].map(|it| it as u64);
            let strides = [1, width, width * height].map(|it| (it * channels * size) as u64);
            let [first, last] = [0, 1].map(|end| [2, 1].map(|axis| self.corners(axis)[end] as i32));
            let steps = [1, g.stride[2] as u32, g.stride[1] as u32, 1];
            // SAFETY: as above.
            #[rustfmt::skip]
            let encode = |map| unsafe { nvidia!(sys::cuTensorMapEncodeIm2col(
                map, element, 4, left as *mut c_void, sizes.as_ptr(), strides.as_ptr(), first.as_ptr(),
                last.as_ptr(), depth, tile.rows as u32, steps.as_ptr(), interleave, swizzle, promotion, fill,
            )) };
            query(blank, "describe images", encode)
        };
        let images = match self.is_pointwise() {
            true => of_rows(left, 1, g.pixels(), self.strides[0], tile.rows),
            false => of_windows(),
        };
        Ok([images?, of_rows(right, g.taps(), g.output_channels, self.strides[1], tile.columns)?])
    }
}
