//! Winograd's F(4×4, 3×3): a square of 16 results from 36 multiplications instead of 144.
//!
//! Data and filter are evaluated at six points along each axis, multiplied point by point (over all
//! channels, that is 36 matrix products), and interpolated. Squares whose values differ too much in
//! size are computed directly; see `evenness`.

mod evenness;
pub mod filter_grad;
pub mod forward;
mod transforms;

use std::ops::Range;

use backend::geometry::Geometry;
use base::{Result, env};
use engine::heap;

use crate::real::Real;

/// The side of a square of results, and the side of the square of data that it reads.
const SIDE: usize = 4;
const POINTS: usize = 6;
/// The direct method takes the whole layer if more than one square in this many is uneven.
const UNEVEN_ONE_IN: usize = 4;

/// A square of results: its image, and the row and column of its first result.
type Square = [usize; 3];

pub struct Winograd {
    geometry: Geometry,
    /// The number of squares down and across an image.
    grid: [usize; 2],
}

impl Winograd {
    /// Returns `None` if the method does not apply to the layer, or would not be faster.
    pub fn new(geometry: Geometry, groups: usize) -> Option<Self> {
        let Geometry { kernel, stride, dilate, input_channels, output_channels, .. } = geometry;
        let is_flat = [geometry.input[0], geometry.output[0]] == [1; 2] && geometry.pad[0] == 0;
        let applies =
            is_flat && groups == 1 && [kernel, stride, dilate] == [[1, 3, 3], [1; 3], [1; 3]];
        let grid = [1, 2].map(|axis| geometry.output[axis].div_ceil(SIDE));
        let winograd = Self { geometry, grid };

        // Costs are in multiply-adds per pair of channels. Transforming a square costs about 500
        // for each channel, and the filter 300 for each block.
        let squares = winograd.squares();
        let per_square = POINTS * POINTS + 500 / input_channels + 500 / output_channels;
        let cost = squares.saturating_mul(per_square) + squares.div_ceil(forward::BLOCK) * 300;
        let gains = cost < geometry.pixels().saturating_mul(8) && input_channels >= 16;
        (applies && gains && env::flag("MXRS_CPU_WINOGRAD", true)).then_some(winograd)
    }

    fn squares(&self) -> usize {
        self.geometry.batch * self.grid[0] * self.grid[1]
    }

    /// Has `compute` take the even squares, and returns the ranges of pixels left to the direct method.
    /// `None` leaves it the whole layer, as happens if `compute` returns false.
    fn take_even<T: Real>(
        &self, input: &[T], compute: impl FnOnce(&[Square]) -> Result<bool>,
    ) -> Result<Option<Vec<Range<usize>>>> {
        let mut even = heap::with_capacity(self.squares())?;
        even.extend((0..self.squares()).map(|square| {
            let (rest, column) = (square / self.grid[1], square % self.grid[1]);
            [rest / self.grid[0], rest % self.grid[0] * SIDE, column * SIDE]
        }));
        let mut verdicts = evenness::judge(&self.geometry, &even, input)?.into_iter();
        let uneven: Vec<_> = even.extract_if(.., |_| verdicts.next() == Some(false)).collect();
        let is_worthwhile = uneven.len() * UNEVEN_ONE_IN <= self.squares();
        Ok((is_worthwhile && compute(&even)?).then(|| self.pixels_of(&uneven)))
    }

    /// The pixels of these squares, as a range for each row of each run of neighbouring squares.
    fn pixels_of(&self, squares: &[Square]) -> Vec<Range<usize>> {
        let [_, height, width] = self.geometry.output;
        let runs = squares.chunk_by(|&[image, top, left], next| *next == [image, top, left + SIDE]);
        let rows = |run: &[Square]| {
            let [image, top, left] = run[0];
            let len = (run.len() * SIDE).min(width - left);
            let starts =
                (top..height.min(top + SIDE)).map(move |y| (image * height + y) * width + left);
            starts.map(move |start| start..start + len)
        };
        runs.flat_map(rows).collect()
    }
}
