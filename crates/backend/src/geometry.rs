//! A sliding window's sizes, widened to three spatial axes so that kernels need only one form.

use std::ops::Range;

use ir::{Prim, Window};

use super::Task;

/// `input` is the side that the window slides over, and `output` has one position per window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Geometry {
    pub batch: usize,
    pub input: [usize; 3],
    pub output: [usize; 3],
    pub input_channels: usize,
    pub output_channels: usize,
    pub kernel: [usize; 3],
    pub stride: [usize; 3],
    pub pad: [usize; 3],
    pub dilate: [usize; 3],
}

impl Geometry {
    /// Builds it from the channels-last shapes of the input and the output.
    pub fn new(window: &Window, input: &[usize], output: &[usize]) -> Self {
        let rank = window.rank();
        let widen = |values: &[usize], fill| {
            std::array::from_fn(|axis| (axis + rank).checked_sub(3).map_or(fill, |i| values[i]))
        };
        Self {
            batch: input[0],
            input: widen(&input[1..], 1),
            output: widen(&output[1..], 1),
            input_channels: input[rank + 1],
            output_channels: output[rank + 1],
            kernel: widen(&window.kernel, 1),
            stride: widen(&window.stride, 1),
            pad: widen(&window.pad, 0),
            dilate: widen(&window.dilate, 1),
        }
    }

    /// The geometry of a convolution or of either of its gradients, with the number of groups.
    pub fn of_convolution(task: &Task) -> (Self, usize) {
        let (shape, result) = (|input: usize| &task.inputs[input].ty.shape, &task.output.shape);
        let (conv, input, output) = match &task.prim {
            Prim::Conv(conv, _) => (conv, shape(0), result),
            Prim::ConvInputGrad(conv) => (conv, result, shape(0)),
            Prim::ConvFilterGrad(conv) => (conv, shape(1), shape(0)),
            other => unreachable!("{other:?} is not a convolution"),
        };
        (Self::new(&conv.window, input, output), conv.groups)
    }

    /// Makes each row of the kernel one tap, if it always reads adjacent pixels. Returns how many
    /// consecutive input values a tap reads.
    pub fn merge_rows(&mut self, groups: usize) -> usize {
        let reach = (self.output[2] - 1) * self.stride[2] + self.kernel[2];
        if groups == 1 && self.dilate[2] == 1 && self.pad[2] == 0 && reach <= self.input[2] {
            return self.input_channels * std::mem::replace(&mut self.kernel[2], 1);
        }
        self.input_channels / groups
    }

    #[inline]
    pub fn taps(&self) -> usize {
        self.kernel.iter().product()
    }

    /// The distance that the dilated kernel covers along an axis.
    #[inline]
    pub fn extent(&self, axis: usize) -> usize {
        (self.kernel[axis] - 1) * self.dilate[axis] + 1
    }

    /// The range of input rows that these output rows of one 2-D image read. Both ranges count rows
    /// over the whole batch.
    #[inline]
    pub fn rows_read(&self, rows: &Range<usize>) -> Range<usize> {
        let (image, top) = (rows.start / self.output[1], rows.start % self.output[1]);
        let inside = |padded: usize| {
            image * self.input[1] + padded.saturating_sub(self.pad[1]).min(self.input[1])
        };
        let last = top + rows.len() - 1;
        inside(top * self.stride[1])..inside(last * self.stride[1] + self.extent(1))
    }

    /// The number of output positions over the whole batch.
    #[inline]
    pub fn pixels(&self) -> usize {
        self.batch * self.output.iter().product::<usize>()
    }

    /// The number of input positions in one image.
    #[inline]
    pub fn input_area(&self) -> usize {
        self.input.iter().product()
    }

    /// Panics unless the operands have the element counts that this geometry implies.
    pub fn assert_sizes(&self, input: usize, output: usize) {
        assert_eq!(input, self.batch * self.input_area() * self.input_channels);
        assert_eq!(output, self.pixels() * self.output_channels);
    }

    /// Cuts a range of output pixels into runs. The pixels of a run lie in one row and have the
    /// same taps outside the padding, so each reads one stride further than the one before.
    #[inline]
    pub fn runs(&self, mut pixels: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (width, stride, pad) = (self.output[2], self.stride[2], self.pad[2]);
        let last_start = (self.input[2] + pad).checked_sub(self.extent(2));
        let inside =
            pad.div_ceil(stride)..last_start.map_or(0, |last| width.min(last / stride + 1));
        std::iter::from_fn(move || {
            let (start, x) = (pixels.start, pixels.start % width);
            let len = if inside.contains(&x) { inside.end - x } else { 1 };
            pixels.start = pixels.end.min(start + len);
            (start < pixels.end).then_some(start..pixels.start)
        })
    }

    /// Calls `visit(tap, input position)` for each tap of an output pixel that is not padding.
    /// Pixels and positions count over the whole batch.
    #[inline(always)]
    pub fn for_each_tap(&self, pixel: usize, mut visit: impl FnMut(usize, usize)) {
        let (rest, x) = (pixel / self.output[2], pixel % self.output[2]);
        let (rest, y) = (rest / self.output[1], rest % self.output[1]);
        let (image, z) = (rest / self.output[0], rest % self.output[0]);
        // A position before the edge wraps around, so one comparison covers both edges.
        let inside = |axis: usize, at: usize, k: usize| {
            let position =
                (at * self.stride[axis] + k * self.dilate[axis]).wrapping_sub(self.pad[axis]);
            (position < self.input[axis]).then_some(position)
        };
        for kz in 0..self.kernel[0] {
            let Some(iz) = inside(0, z, kz) else { continue };
            for ky in 0..self.kernel[1] {
                let Some(iy) = inside(1, y, ky) else { continue };
                let row = ((image * self.input[0] + iz) * self.input[1] + iy) * self.input[2];
                for kx in 0..self.kernel[2] {
                    if let Some(ix) = inside(2, x, kx) {
                        visit((kz * self.kernel[1] + ky) * self.kernel[2] + kx, row + ix);
                    }
                }
            }
        }
    }
}
