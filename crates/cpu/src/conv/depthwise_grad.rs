//! The filter's gradient for the convolutions that the [depthwise](super::depthwise) kernel takes.

use std::ops::Range;

use backend::geometry::Geometry;
use base::simd;
use engine::parallel;
use pulp::{Simd, WithSimd};

use super::depthwise::trade_for;
use crate::real::Real;
use crate::{Body, allocating, lanes};

/// Short partial sums keep rounding errors from growing with the image.
const BLOCK: usize = 256;

/// A group has `depth` channels.
pub fn kernel<T: Real>(geometry: Geometry, depth: usize) -> Body {
    let (channels, taps, pixels) = (geometry.input_channels, geometry.taps(), geometry.pixels());
    let count = taps * depth * channels;
    allocating::<T>(2 * count, move |io| {
        let (head, input, gradient) = (io.input::<T>(0), io.input::<T>(1), io.output::<T>());
        geometry.assert_sizes(input.len(), head.len());
        let threads = parallel::threads_for(pixels * count / 4);
        let mut totals = vec![T::ZERO; threads * count];
        parallel::for_each(threads, totals.chunks_exact_mut(count).enumerate(), |(i, totals)| {
            let (mut sums, own) = (vec![T::ZERO; count], parallel::part(i, threads, pixels));
            for start in own.clone().step_by(BLOCK) {
                let pixels = start..own.end.min(start + BLOCK);
                simd::arch().dispatch(Block {
                    geometry,
                    depth,
                    head,
                    input,
                    pixels,
                    sums: &mut sums,
                });
                lanes::combine(totals, &sums, T::plus);
                sums.fill(T::ZERO);
            }
        });
        let (all, others) = totals.split_at_mut(count);
        others.chunks_exact(count).for_each(|other| lanes::combine(all, other, T::plus));
        for (row, totals) in all.chunks_exact(channels).enumerate() {
            let (tap, turn) = (row / depth, row % depth);
            for (filter, &total) in totals.iter().enumerate() {
                gradient[(filter * taps + tap) * depth
                    + ((filter ^ turn ^ (turn / 2)) & (depth - 1))] = total;
            }
        }
    })
}

/// Adds what some pixels contribute to the sums, which are `[taps, turns, channels]`.
struct Block<'a, T> {
    geometry: Geometry,
    depth: usize,
    head: &'a [T],
    input: &'a [T],
    pixels: Range<usize>,
    sums: &'a mut [T],
}

impl<T: Real> WithSimd for Block<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let is_single = size_of::<T>() == size_of::<f32>();
        match self.depth {
            2 if is_single => self.add::<S, 2, 3>(simd),
            4 if is_single && T::lanes::<S>() > 4 => self.add::<S, 4, 3>(simd),
            8 if is_single && T::lanes::<S>() > 8 => self.add::<S, 8, 1>(simd),
            _ => self.add::<S, 1, 9>(simd),
        }
    }
}

impl<T: Real> Block<'_, T> {
    /// Up to `MOST` taps share each load of the head.
    #[inline(always)]
    fn add<S: Simd, const DEPTH: usize, const MOST: usize>(self, simd: S) {
        let Self { geometry, head, input, sums, .. } = self;
        let (channels, lanes, mut taps) = (geometry.input_channels, T::lanes::<S>(), Vec::new());
        for pixels in geometry.runs(self.pixels) {
            taps.clear();
            geometry.for_each_tap(pixels.start, |tap, position| {
                taps.push([tap * DEPTH * channels, position * channels]);
            });
            let (many, rest) = taps.as_chunks::<MOST>();
            let (some, single) = if MOST > 3 { rest.as_chunks::<3>() } else { (&[][..], rest) };
            for channel in (0..channels).step_by(lanes) {
                let run = Run {
                    head: head[pixels.start * channels + channel..].as_ptr(),
                    input: input[channel..].as_ptr(),
                    pixels: pixels.len(),
                    len: lanes.min(channels - channel),
                    steps: [channels, geometry.stride[2] * channels],
                };
                let sums = &mut sums[channel..];
                // SAFETY: each pixel of a run has these channels, and these taps inside the input.
                unsafe {
                    for taps in many {
                        run.add::<S, DEPTH, MOST>(simd, taps, sums);
                    }
                    for taps in some {
                        run.add::<S, DEPTH, 3>(simd, taps, sums);
                    }
                    for &tap in single {
                        run.add::<S, DEPTH, 1>(simd, &[tap], sums);
                    }
                }
            }
        }
    }
}

/// `len` channels of consecutive pixels.
struct Run<T> {
    head: *const T,
    input: *const T,
    pixels: usize,
    len: usize,
    /// From each pixel to the next, in the head and in the input.
    steps: [usize; 2],
}

impl<T: Real> Run<T> {
    /// Each tap has its offset in the sums, and that of the first pixel's in the input.
    ///
    /// # Safety
    /// All the pixels must be there to read, at each tap.
    #[inline(always)]
    unsafe fn add<S: Simd, const DEPTH: usize, const TAPS: usize>(
        &self, simd: S, taps: &[[usize; 2]; TAPS], to: &mut [T],
    ) {
        let Self { len, steps: [head_step, input_step], .. } = *self;
        let mut sums = [[T::splat(simd, T::ZERO); DEPTH]; TAPS];
        for pixel in 0..self.pixels {
            // SAFETY: by the contract.
            let head = unsafe { T::read(simd, self.head.add(pixel * head_step), len) };
            for (sums, [_, offset]) in sums.iter_mut().zip(taps) {
                // SAFETY: as above.
                let mut x =
                    [unsafe { T::read(simd, self.input.add(pixel * input_step + offset), len) }];
                for (turn, sum) in sums.iter_mut().enumerate() {
                    trade_for::<T, S>(turn, &mut x);
                    *sum = T::multiply_add(simd, [head, x[0]], *sum);
                }
            }
        }
        for (sums, [offset, _]) in sums.into_iter().zip(taps) {
            for (turn, sum) in sums.into_iter().enumerate() {
                let to = &mut to[offset + turn * head_step..][..len];
                T::store(simd, to, T::add_vectors(simd, T::load(simd, to), sum));
            }
        }
    }
}
