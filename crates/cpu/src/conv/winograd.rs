//! Winograd's F(4×4, 3×3): a square of 16 results from 36 multiplications instead of 144.
//!
//! Data and filter are evaluated at six points along each axis, multiplied point by point (over all
//! channels, that is 36 matrix products), and interpolated. The filter is transformed a slice at a
//! time as it is used, so it takes no more memory or bandwidth than in the direct method. Squares
//! whose values differ too much in size are computed directly; see `evenness`.

use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use backend::geometry::Geometry;
use base::simd::{self};
use base::{Result, env, unroll};
use engine::{Address, Scratch, heap, parallel};
use pulp::{Simd, WithSimd};

use super::evenness;
use super::finish::{Finish, Patch};
use super::tile::{self, Segment, Strip};
use crate::matmul::MULTIPLY_ADDS_PER_OPERATION;
use crate::real::Real;

/// The side of a square of results, and the side of the square of data that it reads.
pub const SIDE: usize = 4;
pub const POINTS: usize = 6;
/// The points are 0, ±A, ±B and infinity. These give less rounding error than the usual 1 and 2.
const A: f64 = 0.625;
const B: f64 = 1.5;
/// The most squares in a block, and the input channels in a slice of the filter.
const BLOCK: usize = 6 * tile::ROWS;
const SLICE: usize = 32;
/// The rows between the weights of consecutive points. The extra row keeps them in different cache
/// sets.
const SPACING: usize = SLICE + 1;

/// The direct method takes the whole layer if more than one square in this many is uneven.
const UNEVEN_ONE_IN: usize = 4;

/// A square of results: its image, and the row and column of its first result.
pub type Square = [usize; 3];

pub struct Winograd {
    geometry: Geometry,
    width: usize,
    /// The number of squares down and across an image.
    grid: [usize; 2],
}

impl Winograd {
    /// Returns `None` if the method does not apply to the layer, or would not be faster.
    pub fn new(geometry: Geometry, groups: usize, width: usize) -> Option<Self> {
        let Geometry { kernel, stride, dilate, input_channels, output_channels, .. } = geometry;
        let is_flat = [geometry.input[0], geometry.output[0]] == [1; 2] && geometry.pad[0] == 0;
        let applies =
            is_flat && groups == 1 && [kernel, stride, dilate] == [[1, 3, 3], [1; 3], [1; 3]];
        let grid = [1, 2].map(|axis| geometry.output[axis].div_ceil(SIDE));
        let winograd = Self { geometry, width, grid };

        // Costs are in multiply-adds per pair of channels. Each transform costs about 500.
        let squares = winograd.squares();
        let per_square = POINTS * POINTS + 500 / input_channels + 500 / output_channels;
        let cost = squares.saturating_mul(per_square) + squares.div_ceil(BLOCK) * 150;
        let gains = cost < geometry.pixels().saturating_mul(8) && input_channels >= 16;
        (applies && gains && env::flag("MXRS_CPU_WINOGRAD", true)).then_some(winograd)
    }

    fn squares(&self) -> usize {
        self.geometry.batch * self.grid[0] * self.grid[1]
    }

    /// Computes the even squares, and returns the ranges of pixels left to the direct method.
    pub fn run<T: Real>(
        &self, input: &[T], filter: &[T], finish: Finish<T>, output: &mut [T],
    ) -> Result<Vec<Range<usize>>> {
        self.geometry.assert_sizes(input.len(), output.len());
        let mut even = heap::with_capacity(self.squares())?;
        even.extend((0..self.squares()).map(|square| {
            let (rest, column) = (square / self.grid[1], square % self.grid[1]);
            [rest / self.grid[0], rest % self.grid[0] * SIDE, column * SIDE]
        }));
        let mut verdicts = evenness::judge(&self.geometry, &even, input)?.into_iter();
        let uneven: Vec<_> = even.extract_if(.., |_| verdicts.next() == Some(false)).collect();
        let is_worthwhile = uneven.len() * UNEVEN_ONE_IN <= self.squares();
        Ok(match is_worthwhile && self.compute(&even, input, filter, finish, output)? {
            true => self.pixels_of(&uneven),
            false => std::iter::once(0..self.geometry.pixels()).collect(),
        })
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

    /// Computes the listed squares. Returns false if a result is not finite, as happens when a
    /// weight is not finite or a transform overflows.
    fn compute<T: Real>(
        &self, listed: &[Square], input: &[T], filter: &[T], finish: Finish<T>, output: &mut [T],
    ) -> Result<bool> {
        let (squares, panels) = (listed.len(), self.geometry.output_channels.div_ceil(self.width));
        assert_eq!(filter.len(), panels * 9 * self.geometry.input_channels * self.width);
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
                winograd: self,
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
        let (channels, points) = (self.geometry.input_channels, POINTS * POINTS);
        [
            squares * points * channels.next_multiple_of(SLICE),
            points * SPACING * self.width,
            squares * points * self.width,
        ]
    }
}

/// A range of panels for some squares. Blocks write disjoint parts of the output.
struct Block<'a, T: Real> {
    winograd: &'a Winograd,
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
        let math = Transforms::<T, S>(simd, std::marker::PhantomData);
        let channels = self.winograd.geometry.input_channels;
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
        let Geometry { input: [_, height, width], pad, input_channels, .. } =
            self.winograd.geometry;
        let (simd, lanes, count) = (math.0, T::lanes::<S>(), self.squares.len());
        for (index, &[image, top, left]) in self.squares.iter().enumerate() {
            // A position before the edge wraps around, so one comparison covers both edges.
            let pixels: [[Option<&[T]>; POINTS]; POINTS] = from_fn(|column| {
                from_fn(|row| {
                    let y = (top + row).wrapping_sub(pad[1]);
                    let x = (left + column).wrapping_sub(pad[2]);
                    let start = || ((image * height + y) * width + x) * input_channels;
                    (y < height && x < width).then(|| &self.input[start()..][..input_channels])
                })
            });
            for channel in (0..input_channels).step_by(lanes) {
                let mut columns = [[math.splat(0.0); POINTS]; POINTS];
                for (column, pixels) in columns.iter_mut().zip(&pixels) {
                    for (value, pixel) in column.iter_mut().zip(pixels) {
                        if let Some(pixel) = pixel {
                            *value = T::load(simd, &pixel[channel..]);
                        }
                    }
                    *column = math.data(*column);
                }
                let first = (channel / SLICE * POINTS * POINTS * count + index) * SLICE;
                for row in 0..POINTS {
                    for (column, value) in math.data(across(&columns, row)).into_iter().enumerate()
                    {
                        let at = first + (row * POINTS + column) * count * SLICE + channel % SLICE;
                        T::store(simd, &mut self.data[at..at + lanes], value);
                    }
                }
            }
        }
    }

    /// Where a slice of a panel's tap starts in the filter.
    fn tap_start(&self, panel: usize, tap: usize, channel: usize) -> usize {
        ((panel * 9 + tap) * self.winograd.geometry.input_channels + channel) * self.winograd.width
    }

    #[inline(always)]
    fn evaluate_filter<S: Simd>(
        &mut self, math: Transforms<T, S>, panel: usize, slice: Range<usize>,
    ) {
        let width = self.winograd.width;
        let len = slice.len() * width;
        let taps: [&[T]; 9] =
            from_fn(|tap| &self.filter[self.tap_start(panel, tap, slice.start)..][..len]);
        let points = self.weights[..POINTS * POINTS * SPACING * width].as_mut_ptr();
        let (simd, lanes) = (math.0, T::lanes::<S>());
        for at in (0..len / lanes).map(|vector| vector * lanes) {
            // SAFETY: `at` and a vector after it are within `len`, which is at most a slice.
            unsafe {
                let mut columns = [[math.splat(0.0); POINTS]; 3];
                for (column, values) in columns.iter_mut().enumerate() {
                    let [a, b, c] = [0, 3, 6].map(|row| taps[row + column].as_ptr().add(at));
                    let line =
                        [T::read(simd, a, lanes), T::read(simd, b, lanes), T::read(simd, c, lanes)];
                    *values = math.filter(line);
                }
                unroll!(row in POINTS, {
                    let values = math.filter([columns[0][row], columns[1][row], columns[2][row]]);
                    for (column, value) in values.into_iter().enumerate() {
                        let to = points.add((row * POINTS + column) * SPACING * width + at);
                        T::write(simd, to, lanes, value);
                    }
                });
            }
        }
    }

    /// Adds one slice's products to the sums.
    #[inline(always)]
    fn multiply<S: Simd>(&mut self, simd: S, panel: usize, slice: Range<usize>) {
        let (width, count) = (self.winograd.width, self.squares.len());
        let sources: [*const T; BLOCK] = from_fn(|i| self.data.as_ptr().wrapping_add(i * SLICE));
        let segments = [Segment { tap: 0, channels: 0..slice.len() }];
        let (step, tiles) = (POINTS * POINTS * width, count.div_ceil(tile::ROWS));
        let (output, is_last) = (
            self.sums[..count * step].as_mut_ptr(),
            slice.end == self.winograd.geometry.input_channels,
        );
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
        let Winograd { ref geometry, width: panel_width, .. } = *self.winograd;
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

/// The three transforms along one axis, each on vectors of channels.
#[derive(Clone, Copy)]
struct Transforms<T, S>(S, std::marker::PhantomData<T>);

/// What the filter's value at 0, ±A and ±B is divided by: the product of the point's distances from
/// the other finite points.
const DIVISORS: [f64; 3] =
    [A * A * B * B, 2.0 * A * A * (A * A - B * B), 2.0 * B * B * (B * B - A * A)];

impl<T: Real, S: Simd> Transforms<T, S> {
    #[inline(always)]
    fn splat(self, value: f64) -> T::Vector<S> {
        T::splat(self.0, T::from_f64(value))
    }

    /// `x + factor * y`
    #[inline(always)]
    fn mix(self, x: T::Vector<S>, factor: f64, y: T::Vector<S>) -> T::Vector<S> {
        T::multiply_add(self.0, [self.splat(factor), y], x)
    }

    #[inline(always)]
    fn scale(self, factor: f64, x: T::Vector<S>) -> T::Vector<S> {
        self.mix(self.splat(-0.0), factor, x)
    }

    #[inline(always)]
    fn data(self, d: [T::Vector<S>; POINTS]) -> [T::Vector<S>; POINTS] {
        let (sum, product) = (A * A + B * B, A * A * B * B);
        let (even_a, odd_a) = (self.mix(d[4], -B * B, d[2]), self.mix(d[3], -B * B, d[1]));
        let (even_b, odd_b) = (self.mix(d[4], -A * A, d[2]), self.mix(d[3], -A * A, d[1]));
        [
            self.mix(self.mix(d[4], -sum, d[2]), product, d[0]),
            self.mix(even_a, A, odd_a),
            self.mix(even_a, -A, odd_a),
            self.mix(even_b, B, odd_b),
            self.mix(even_b, -B, odd_b),
            self.mix(self.mix(d[5], -sum, d[3]), product, d[1]),
        ]
    }

    #[inline(always)]
    fn filter(self, g: [T::Vector<S>; 3]) -> [T::Vector<S>; POINTS] {
        let [at_zero, at_a, at_b] = DIVISORS;
        let even_a = self.mix(self.scale(1.0 / at_a, g[0]), A * A / at_a, g[2]);
        let even_b = self.mix(self.scale(1.0 / at_b, g[0]), B * B / at_b, g[2]);
        [
            self.scale(1.0 / at_zero, g[0]),
            self.mix(even_a, A / at_a, g[1]),
            self.mix(even_a, -A / at_a, g[1]),
            self.mix(even_b, B / at_b, g[1]),
            self.mix(even_b, -B / at_b, g[1]),
            g[2],
        ]
    }

    #[inline(always)]
    fn results(self, m: [T::Vector<S>; POINTS]) -> [T::Vector<S>; SIDE] {
        let (sum_a, gap_a) = (self.mix(m[1], 1.0, m[2]), self.mix(m[1], -1.0, m[2]));
        let (sum_b, gap_b) = (self.mix(m[3], 1.0, m[4]), self.mix(m[3], -1.0, m[4]));
        [
            self.mix(self.mix(m[0], 1.0, sum_a), 1.0, sum_b),
            self.mix(self.scale(A, gap_a), B, gap_b),
            self.mix(self.scale(A * A, sum_a), B * B, sum_b),
            self.mix(self.mix(m[5], A * A * A, gap_a), B * B * B, gap_b),
        ]
    }
}
