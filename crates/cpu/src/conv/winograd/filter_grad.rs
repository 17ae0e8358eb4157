//! A filter's gradient by Winograd's method.
//!
//! The data and the head gradient are evaluated at the points. Each point's product is summed over the
//! squares, and the 36 sums then give the nine taps.

use std::ops::Range;

use backend::geometry::Geometry;
use base::{DType, Result, simd};
use engine::Scratch;
use pulp::{Simd, WithSimd};

use super::transforms::{Transforms, both_ways};
use super::{POINTS, Square, Winograd};
use crate::conv::finish::{Finish, Patch};
use crate::conv::tile::{self, Segment, Strip};
use crate::matmul::{self, Piece};
use crate::real::Real;

const AREA: usize = POINTS * POINTS;
const TAPS: usize = 9;
/// The most squares that are evaluated at a time, and the most filters whose sums are held.
const SQUARES: usize = 64;
const FILTERS: usize = 4 * tile::ROWS;

/// Writes the gradient from the even squares, and returns the ranges of pixels that are still to be added.
/// With `None`, nothing has been computed.
pub fn run<T: Real>(
    winograd: &Winograd, dtype: DType, head: &[T], input: &[T], gradient: &mut [T],
) -> Result<Option<Vec<Range<usize>>>> {
    let geometry = &winograd.geometry;
    let width = tile::panel_width(dtype, geometry.input_channels);
    winograd.take_even(input, |squares| {
        let sizes = [TAPS * geometry.output_channels, geometry.input_channels, squares.len()];
        matmul::in_pieces(gradient, 1, sizes, [TAPS * FILTERS, width, 1], |piece| {
            simd::arch().dispatch(Share { geometry, width, head, input, squares, piece })
        })?;
        // A transform may have overflowed, or spread a value that is not finite.
        Ok(simd::vectorized(
            #[inline(always)]
            || gradient.iter().fold(true, |all, &it| all & !it.times(T::ZERO).is_nan()),
        ))
    })
}

/// One thread's piece of the gradient, which has a row for each filter and tap.
struct Share<'a, 'b, T> {
    geometry: &'a Geometry,
    width: usize,
    head: &'a [T],
    input: &'a [T],
    squares: &'a [Square],
    piece: Piece<'b, T>,
}

impl<T: Real> WithSimd for Share<'_, '_, T> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Result<()> {
        let (math, lanes, width) = (Transforms::<T, S>::new(simd), T::lanes::<S>(), self.width);
        let (rows, channels) = self.piece.view.dim();
        let (filters, first_filter) = (rows / TAPS, self.piece.origin[0] / TAPS);
        let squares = &self.squares[self.piece.inner.clone()];
        // The extra vector or row keeps what is read together in different cache sets.
        let (spacing, height) =
            (filters.next_multiple_of(2 * lanes) + lanes, squares.len().min(SQUARES) + 1);
        let sizes = [height * spacing, height * width, FILTERS * width].map(|it| AREA * it);
        let mut scratch = Scratch::new(sizes.iter().sum::<usize>() * size_of::<T>())?;
        // `[point, square, filter]`, `[point, square, channel]` and `[filter, point, channel]`
        let (heads, rest) = scratch.as_slice::<T>().split_at_mut(sizes[0]);
        let (data, sums) = rest.split_at_mut(sizes[1]);

        for block in tile::tiles(squares.len(), SQUARES) {
            for (index, &square) in squares[block.clone()].iter().enumerate() {
                math.evaluate_head(
                    self.geometry,
                    self.head,
                    square,
                    first_filter..first_filter + filters,
                    #[inline(always)]
                    |point, filter, value| {
                        let at = (point * height + index) * spacing + filter - first_filter;
                        T::store(simd, &mut heads[at..][..lanes], value);
                    },
                );
            }
            for column in (0..channels).step_by(width) {
                let (first, len) = (self.piece.origin[1] + column, width.min(channels - column));
                for (index, &square) in squares[block.clone()].iter().enumerate() {
                    math.evaluate_data(
                        self.geometry,
                        self.input,
                        square,
                        first..first + len,
                        #[inline(always)]
                        |point, channel, value| {
                            let at = (point * height + index) * width + channel - first;
                            T::store(simd, &mut data[at..][..lanes], value);
                        },
                    );
                }
                for rows in tile::tiles(filters, FILTERS) {
                    let sources: [_; FILTERS] =
                        std::array::from_fn(|at| heads.as_ptr().wrapping_add(rows.start + at));
                    for point in 0..AREA {
                        let weights = data[point * height * width..].as_ptr();
                        let (output, offset, step) =
                            (sums.as_mut_ptr(), point * width, AREA * width);
                        let strip = Strip {
                            sources: &sources[..rows.len()],
                            taps: 1,
                            skipped: point * height * spacing,
                            spacing,
                            segments: &[Segment { tap: 0, channels: 0..block.len() }],
                            weights,
                            width,
                            ahead: (weights.wrapping_add(height * width), simd::CACHE_LINE),
                            patch: Patch {
                                output,
                                offset,
                                channel: 0,
                                step,
                                channels: width,
                                resumes: false,
                            },
                            streams: false,
                            finish: &Finish::NOTHING,
                        };
                        // SAFETY: the scratch arrays have the layouts and sizes that are given above.
                        unsafe { strip.multiply(simd) };
                    }
                    self.interpolate(math, sums, rows, column..column + len, block.start > 0);
                }
            }
        }
        Ok(())
    }
}

impl<T: Real> Share<'_, '_, T> {
    /// Turns the sums of these filters and columns of the piece into taps.
    #[inline(always)]
    fn interpolate<S: Simd>(
        &mut self, math: Transforms<T, S>, sums: &[T], filters: Range<usize>,
        columns: Range<usize>, resumes: bool,
    ) {
        let (simd, lanes, width) = (math.0, T::lanes::<S>(), self.width);
        let (output, step) = (self.piece.view.as_mut_ptr(), self.geometry.input_channels);
        for (filter, sums) in filters.zip(sums.chunks_exact(AREA * width)) {
            for first in (0..columns.len()).step_by(lanes) {
                let channels = lanes.min(columns.len() - first);
                both_ways(
                    #[inline(always)]
                    |row, column| {
                        T::load(simd, &sums[(row * POINTS + column) * width + first..][..lanes])
                    },
                    #[inline(always)]
                    |line| math.filter_grad(line),
                    #[inline(always)]
                    |row, column, value| {
                        let offset =
                            (filter * TAPS + row * 3 + column) * step + columns.start + first;
                        let patch = Patch { output, offset, channel: 0, step, channels, resumes };
                        // SAFETY: the patch lies in this thread's view.
                        unsafe { Finish::NOTHING.store(simd, patch, [[value]]) };
                    },
                );
            }
        }
    }
}
