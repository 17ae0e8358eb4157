//! A convolution by Winograd's method.
//!
//! The filter is transformed a slice at a time as it is used, so it takes no more memory or bandwidth
//! than in the direct method.

use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use backend::geometry::Geometry;
use base::{Result, simd};
use engine::{Address, Scratch, parallel};
use pulp::{Simd, WithSimd};

use super::transforms::{Transforms, both_ways};
use super::{POINTS, SIDE, Square, Winograd};
use crate::conv::finish::{Finish, Patch};
use crate::conv::tile::{self, Segment, Strip};
use crate::matmul::MULTIPLY_ADDS_PER_OPERATION;
use crate::real::Real;

/// The most squares in a block, and the input channels in a slice of the filter.
pub(super) const BLOCK: usize = 6 * tile::ROWS;
const SLICE: usize = 32;
/// The rows between the weights of consecutive points. The extra row keeps them in different cache
/// sets.
const SPACING: usize = SLICE + 1;

/// A layer whose filter is packed in panels of `width` output channels.
pub struct Forward {
    pub winograd: Winograd,
    pub width: usize,
}

impl Forward {
    /// Computes the even squares, and returns the ranges of pixels left to the direct method.
    pub fn run<T: Real>(
        &self, input: &[T], filter: &[T], finish: Finish<T>, output: &mut [T],
    ) -> Result<Vec<Range<usize>>> {
        let geometry = &self.winograd.geometry;
        geometry.assert_sizes(input.len(), output.len());
        let compute = |even: &[Square]| self.compute(even, input, filter, finish, output);
        let whole = || std::iter::once(0..geometry.pixels()).collect();
        Ok(self.winograd.take_even(input, compute)?.unwrap_or_else(whole))
    }

    /// Computes the listed squares. Returns false if a result is not finite, as happens when a
    /// weight is not finite or a transform overflows.
    fn compute<T: Real>(
        &self, listed: &[Square], input: &[T], filter: &[T], finish: Finish<T>, output: &mut [T],
    ) -> Result<bool> {
        let (squares, panels) =
            (listed.len(), self.winograd.geometry.output_channels.div_ceil(self.width));
        assert_eq!(filter.len(), panels * 9 * self.winograd.geometry.input_channels * self.width);
        let work = (SIDE * squares).saturating_mul(filter.len()) / MULTIPLY_ADDS_PER_OPERATION;
        let threads = parallel::threads_for(work);
        let mut blocks = squares.div_ceil(BLOCK);
        let mut shares = 1;
        if !blocks.is_multiple_of(threads) {
            shares = threads.min(panels);
            blocks = blocks.next_multiple_of(threads / shares).min(squares);
        }

        let (output, is_finite) = (output.as_mut_ptr() as Address, AtomicBool::new(true));
        let sizes = self.scratch_sizes(squares.div_ceil(blocks));
        let bytes = sizes.iter().sum::<usize>() * size_of::<T>();
        let scratch = (0..threads).map(|_| Scratch::new(bytes));
        let scratch = scratch.collect::<Result<Vec<_>>>()?;
        parallel::in_shares_with(scratch, 0..blocks * shares, |scratch, task| {
            let (data, rest) = scratch.as_slice().split_at_mut(sizes[0]);
            let (weights, sums) = rest.split_at_mut(sizes[1]);
            let block = Block {
                geometry: &self.winograd.geometry,
                width: self.width,
                input,
                filter,
                finish,
                output,
                squares: &listed[parallel::part(task / shares, blocks, squares)],
                panels: parallel::part(task % shares, shares, panels),
                data,
                weights,
                sums,
            };
            if is_finite.load(Relaxed) && !simd::arch().dispatch(block) {
                is_finite.store(false, Relaxed);
            }
        });
        Ok(is_finite.into_inner())
    }

    /// The lengths of a block's `data`, `weights` and `sums`.
    fn scratch_sizes(&self, squares: usize) -> [usize; 3] {
        let (channels, points) = (self.winograd.geometry.input_channels, POINTS * POINTS);
        [
            squares * points * channels.next_multiple_of(SLICE),
            points * SPACING * self.width,
            squares * points * self.width,
        ]
    }
}

/// A range of panels for some squares. Blocks write disjoint parts of the output.
struct Block<'a, T: Real> {
    geometry: &'a Geometry,
    width: usize,
    input: &'a [T],
    filter: &'a [T],
    finish: Finish<'a, T>,
    output: Address,
    squares: &'a [Square],
    panels: Range<usize>,
    /// `[slice, point, square, channel]`
    data: &'a mut [T],
    /// `[point, channel, width]`, for one slice.
    weights: &'a mut [T],
    /// `[square, point, width]`
    sums: &'a mut [T],
}

impl<T: Real> WithSimd for Block<'_, T> {
    /// Whether every sum is finite.
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> bool {
        let math = Transforms::<T, S>::new(simd);
        let channels = self.geometry.input_channels;
        self.evaluate_data(math);
        let mut is_finite = true;
        for panel in self.panels.clone() {
            for first in (0..channels).step_by(SLICE) {
                let slice = first..channels.min(first + SLICE);
                self.evaluate_filter(math, panel, slice.clone());
                self.multiply(simd, panel, slice);
            }
            is_finite &= self.interpolate(math, panel);
        }
        is_finite
    }
}

impl<T: Real> Block<'_, T> {
    #[inline(always)]
    fn evaluate_data<S: Simd>(&mut self, math: Transforms<T, S>) {
        let (geometry, lanes, count) = (self.geometry, T::lanes::<S>(), self.squares.len());
        for (index, &square) in self.squares.iter().enumerate() {
            math.evaluate_data(
                geometry,
                self.input,
                square,
                0..geometry.input_channels,
                #[inline(always)]
                |point, channel, value| {
                    let row = (channel / SLICE * POINTS * POINTS + point) * count + index;
                    T::store(
                        math.0,
                        &mut self.data[row * SLICE + channel % SLICE..][..lanes],
                        value,
                    );
                },
            );
        }
    }

    /// Where a slice of a panel's tap starts in the filter.
    fn tap_start(&self, panel: usize, tap: usize, channel: usize) -> usize {
        ((panel * 9 + tap) * self.geometry.input_channels + channel) * self.width
    }

    #[inline(always)]
    fn evaluate_filter<S: Simd>(
        &mut self, math: Transforms<T, S>, panel: usize, slice: Range<usize>,
    ) {
        let width = self.width;
        let len = slice.len() * width;
        let taps: [&[T]; 9] =
            from_fn(|tap| &self.filter[self.tap_start(panel, tap, slice.start)..][..len]);
        let points = self.weights[..POINTS * POINTS * SPACING * width].as_mut_ptr();
        let (simd, lanes) = (math.0, T::lanes::<S>());
        for at in (0..len / lanes).map(|vector| vector * lanes) {
            both_ways(
                #[inline(always)]
                // SAFETY: `at` and a vector after it are within `len`.
                |row, column| unsafe {
                    T::read(simd, taps[row * 3 + column].as_ptr().add(at), lanes)
                },
                #[inline(always)]
                |line| math.filter(line),
                #[inline(always)]
                |row, column, value| {
                    let to = points.wrapping_add((row * POINTS + column) * SPACING * width + at);
                    // SAFETY: as above, and `len` is at most a slice.
                    unsafe { T::write(simd, to, lanes, value) };
                },
            );
        }
    }

    /// Adds one slice's products to the sums.
    #[inline(always)]
    fn multiply<S: Simd>(&mut self, simd: S, panel: usize, slice: Range<usize>) {
        let (width, count) = (self.width, self.squares.len());
        let sources: [*const T; BLOCK] = from_fn(|i| self.data.as_ptr().wrapping_add(i * SLICE));
        let segments = [Segment { tap: 0, channels: 0..slice.len() }];
        let (step, tiles) = (POINTS * POINTS * width, count.div_ceil(tile::ROWS));
        let (output, is_last) =
            (self.sums[..count * step].as_mut_ptr(), slice.end == self.geometry.input_channels);
        let pace = (width * size_of::<T>()).div_ceil(4 * tiles).min(simd::CACHE_LINE);
        for point in 0..POINTS * POINTS {
            // Each group of four points prefetches one tap of the next slice.
            let next = match is_last {
                true => self.tap_start(panel + 1, point / 4, 0),
                false => self.tap_start(panel, point / 4, slice.end),
            };
            let ahead = self.filter.as_ptr().wrapping_add(next + point % 4 * SLICE / 4 * width);
            let (offset, resumes) = (point * width, slice.start > 0);
            let strip = Strip {
                sources: &sources[..count],
                taps: 1,
                skipped: (slice.start * POINTS * POINTS + point * SLICE) * count,
                spacing: 1,
                segments: &segments,
                weights: self.weights[point * SPACING * width..].as_ptr(),
                width,
                ahead: (ahead, pace),
                patch: Patch { output, offset, channel: 0, step, channels: width, resumes },
                streams: false,
                finish: &Finish::NOTHING,
            };
            // SAFETY: the scratch arrays have the layouts and sizes that `Block` gives.
            unsafe { strip.multiply(simd) };
        }
    }

    /// Writes a panel's results, and returns whether they are all finite.
    #[inline(always)]
    fn interpolate<S: Simd>(&mut self, math: Transforms<T, S>, panel: usize) -> bool {
        let (geometry, panel_width) = (self.geometry, self.width);
        let Geometry { output: [_, height, width], output_channels: step, .. } = *geometry;
        let (simd, lanes, zero) = (math.0, T::lanes::<S>(), math.splat(0.0));
        let filters = panel * panel_width..step.min((panel + 1) * panel_width);
        // These add up zero times each result, and so become NaN if a result is not finite.
        let mut probes = [zero; SIDE];
        let all_sums = self.sums.chunks_exact(POINTS * POINTS * panel_width);
        for (&[image, top, left], sums) in self.squares.iter().zip(all_sums) {
            for channel in filters.clone().step_by(lanes) {
                let mut columns = [[zero; SIDE]; POINTS];
                for (column, values) in columns.iter_mut().enumerate() {
                    let mut line = [zero; POINTS];
                    for (row, sum) in line.iter_mut().enumerate() {
                        let at = (row * POINTS + column) * panel_width + channel - filters.start;
                        *sum = T::load(simd, &sums[at..at + lanes]);
                    }
                    *values = math.results(line);
                }
                for row in 0..SIDE.min(height - top) {
                    let results = math.results(across(&columns, row));
                    let patch = Patch {
                        output: self.output as *mut T,
                        offset: ((image * height + top + row) * width + left) * step + channel,
                        channel,
                        step,
                        channels: lanes.min(filters.end - channel),
                        resumes: false,
                    };
                    for (column, result) in results.into_iter().enumerate() {
                        probes[column] = T::multiply_add(simd, [result, zero], probes[column]);
                        if left + column < width {
                            let patch = Patch { offset: patch.offset + column * step, ..patch };
                            // SAFETY: the pixel is in the image, and belongs to this block.
                            unsafe { self.finish.store(simd, patch, [[result]]) };
                        }
                    }
                }
            }
        }
        bytemuck::cast_slice::<_, T>(&probes).iter().all(|probe| !probe.is_nan())
    }
}

/// One row of a square that is stored column by column.
#[inline(always)]
fn across<V: Copy, const ROWS: usize>(columns: &[[V; ROWS]; POINTS], row: usize) -> [V; POINTS] {
    let [a, b, c, d, e, f] = columns;
    [a[row], b[row], c[row], d[row], e[row], f[row]]
}
