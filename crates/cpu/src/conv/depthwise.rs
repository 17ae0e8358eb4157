//! Convolution in which each channel has a filter of its own, vectorised along the channels.

use std::ops::Range;

use backend::Epilogue;
use backend::geometry::Geometry;
use base::simd::vectorized;
use engine::parallel;
use pulp::{Simd, WithSimd};

use super::Operands;
use super::element::Element;
use super::finish::{Finish, Patch};
use crate::real::{Real, Wide};
use crate::{Body, allocating};

/// How many pixels share each load of weights.
const TILE: usize = 4;

pub fn forward<T: Element>(geometry: Geometry, epilogue: Epilogue) -> Body {
    allocating::<Tap<T>>(geometry.taps(), move |io| {
        let (input, filter) = (io.input::<T>(0), io.input(1));
        let finish = Finish::new(&epilogue, &io.inputs);
        let operands = Operands::whole(&geometry, input, filter, finish, io.output());
        let work = geometry.pixels().saturating_mul(filter.len()) / 4;
        // SAFETY: the operands are whole, and the ranges are apart.
        let compute = |pixels| unsafe { compute(&geometry, operands, pixels) };
        parallel::for_ranges(geometry.pixels(), work, compute);
    })
}

/// # Safety
/// As for [`Operands`].
pub(super) unsafe fn compute<T: Element>(
    geometry: &Geometry, operands: Operands<T>, pixels: Range<usize>,
) {
    assert_eq!(operands.filter.len(), geometry.taps() * geometry.input_channels);
    T::dispatch(Block { geometry: *geometry, operands, pixels });
}

struct Block<'a, T: Element> {
    geometry: Geometry,
    operands: Operands<'a, T>,
    pixels: Range<usize>,
}

/// Where a tap of a run's first pixel starts, in the input and in the filter.
type Tap<T> = [*const T; 2];

impl<T: Element> WithSimd for Block<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let channels = self.geometry.input_channels;
        let mut taps = Vec::with_capacity(self.geometry.taps());
        for run in self.geometry.runs(self.pixels.clone()) {
            taps.clear();
            self.geometry.for_each_tap(run.start, |tap, position| {
                let x = (self.operands.input as *const T).wrapping_add(position * channels);
                taps.push([x, self.operands.filter[tap * channels..].as_ptr()]);
            });
            let tiled = run.len() / TILE * TILE;
            for index in (0..tiled).step_by(TILE) {
                self.pixels::<S, TILE>(simd, &taps, run.start, index);
            }
            for index in tiled..run.len() {
                self.pixels::<S, 1>(simd, &taps, run.start, index);
            }
        }
    }
}

impl<T: Element> Block<'_, T> {
    /// Computes `PIXELS` pixels of the run that begins at pixel `first`, starting `index` pixels
    /// in.
    #[inline(always)]
    fn pixels<S: Simd, const PIXELS: usize>(
        &self, simd: S, taps: &[Tap<T>], first: usize, index: usize,
    ) {
        let (step, lanes) = (self.geometry.input_channels, T::Sum::lanes::<S>());
        let patch = |channel: usize, channels: usize| {
            let offset = (first + index) * step + channel;
            Patch {
                output: self.operands.output as _,
                offset,
                channel,
                step,
                channels,
                resumes: false,
            }
        };
        let mut channel = 0;
        while channel + 4 * lanes <= step && (PIXELS == 1 || S::REGISTER_COUNT >= 32) {
            self.tile::<S, PIXELS, 4>(simd, taps, index, patch(channel, 4 * lanes));
            channel += 4 * lanes;
        }
        while channel + 2 * lanes <= step {
            self.tile::<S, PIXELS, 2>(simd, taps, index, patch(channel, 2 * lanes));
            channel += 2 * lanes;
        }
        if channel + lanes <= step {
            self.tile::<S, PIXELS, 1>(simd, taps, index, patch(channel, lanes));
            channel += lanes;
        }
        if channel < step {
            self.tile::<S, PIXELS, 1>(simd, taps, index, patch(channel, step - channel));
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const PIXELS: usize, const VECTORS: usize>(
        &self, simd: S, taps: &[Tap<T>], index: usize, patch: Patch<T>,
    ) {
        let (lanes, advance) = (T::Sum::lanes::<S>(), self.geometry.stride[2] * patch.step);
        let len = patch.channels.min(lanes);
        let mut sums = [[T::Sum::splat(simd, Wide::ZERO); VECTORS]; PIXELS];
        // SAFETY: every pixel of a run has its taps inside the input, and the rest is the contract
        // of `Operands`.
        unsafe {
            for &[x, w] in taps {
                let (x, w) = (x.add(index * advance + patch.channel), w.add(patch.channel));
                for v in 0..VECTORS {
                    let weights = T::read_sums(simd, w.add(v * lanes), len);
                    for (pixel, sums) in sums.iter_mut().enumerate() {
                        let values = T::read_sums(simd, x.add(pixel * advance + v * lanes), len);
                        sums[v] = T::Sum::multiply_add(simd, [values, weights], sums[v]);
                    }
                }
            }
            self.operands.finish.store(simd, patch, sums);
        }
    }
}

pub fn filter_grad<T: Real>(geometry: Geometry) -> Body {
    /// Short partial sums keep rounding errors from growing with the image.
    const RUN: usize = 256;
    let (channels, taps, pixels) = (geometry.input_channels, geometry.taps(), geometry.pixels());
    allocating::<T>(2 * taps * channels, move |io| {
        let (head, input) = (io.input::<T>(0), io.input::<T>(1));
        let threads = parallel::threads_for(pixels * taps * channels / 4);
        let mut totals = vec![T::ZERO; threads * taps * channels];
        parallel::for_each(
            threads,
            totals.chunks_exact_mut(taps * channels).enumerate(),
            |(i, totals)| {
                let (mut partial, end) = (vec![T::ZERO; totals.len()], (i + 1) * pixels / threads);
                vectorized(
                    #[inline(always)]
                    || {
                        for first in (i * pixels / threads..end).step_by(RUN) {
                            for pixel in first..end.min(first + RUN) {
                                let g = &head[pixel * channels..][..channels];
                                geometry.for_each_tap(
                                    pixel,
                                    #[inline(always)]
                                    |tap, position| {
                                        let terms = g.iter().zip(&input[position * channels..]);
                                        let sums = partial[tap * channels..].iter_mut().zip(terms);
                                        sums.for_each(|(sum, (&g, &x))| {
                                            *sum = sum.plus(g.times(x))
                                        });
                                    },
                                );
                            }
                            totals
                                .iter_mut()
                                .zip(&mut partial)
                                .for_each(|(t, p)| *t = t.plus(std::mem::replace(p, T::ZERO)));
                        }
                    },
                );
            },
        );
        for (i, out) in io.output::<T>().iter_mut().enumerate() {
            let of_each_thread =
                totals[i % taps * channels + i / taps..].iter().step_by(taps * channels);
            *out = of_each_thread.fold(T::ZERO, |sum, &total| sum.plus(total));
        }
    })
}
