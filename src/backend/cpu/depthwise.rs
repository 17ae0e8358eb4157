//! Convolution in which each channel has a filter of its own, vectorised along the channels.

use pulp::{Simd, WithSimd};

use super::conv::Finish;
use super::real::Real;
use super::{Body, infallible};
use crate::backend::geometry::Geometry;
use crate::base::simd::{self, vectorized};
use crate::engine::parallel;
use crate::ir::Epilogue;

pub fn forward<T: Real>(geometry: Geometry, epilogue: Epilogue) -> Body {
    let channels = geometry.input_channels;
    infallible(move |io| {
        let (input, filter, finish) = (io.input(0), io.input(1), Finish::new(&epilogue, &io));
        parallel::for_rows(
            io.output::<T>(),
            channels,
            channels * geometry.taps() / 4,
            |first, out| {
                simd::arch().dispatch(Pixels {
                    geometry: &geometry,
                    input,
                    filter,
                    finish,
                    first,
                    out,
                });
            },
        );
    })
}

struct Pixels<'a, T> {
    geometry: &'a Geometry,
    input: &'a [T],
    filter: &'a [T],
    finish: Finish<'a, T>,
    first: usize,
    out: &'a mut [T],
}

impl<T: Real> WithSimd for Pixels<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (channels, lanes) = (self.geometry.input_channels, T::lanes::<S>());
        let mut taps = Vec::with_capacity(self.geometry.taps());
        for pixel in self.first..self.first + self.out.len() / channels {
            taps.clear();
            self.geometry.for_each_tap(pixel, |tap, position| {
                taps.push([position * channels, tap * channels])
            });
            let mut channel = 0;
            while channel + 4 * lanes <= channels {
                self.vectors::<S, 4>(simd, &taps, pixel, channel, 4 * lanes);
                channel += 4 * lanes;
            }
            while channel + lanes <= channels {
                self.vectors::<S, 1>(simd, &taps, pixel, channel, lanes);
                channel += lanes;
            }
            if channel < channels {
                self.vectors::<S, 1>(simd, &taps, pixel, channel, channels - channel);
            }
        }
    }
}

impl<T: Real> Pixels<'_, T> {
    /// Computes `len` channels of a pixel in `N` vectors, from each tap's input and filter offsets.
    #[inline(always)]
    fn vectors<S: Simd, const N: usize>(
        &mut self, simd: S, taps: &[[usize; 2]], pixel: usize, channel: usize, len: usize,
    ) {
        let lanes = T::lanes::<S>();
        let mut sums = [T::splat(simd, T::ZERO); N];
        for &[at, weights] in taps {
            let (x, w) =
                (&self.input[at + channel..][..len], &self.filter[weights + channel..][..len]);
            for (v, sum) in sums.iter_mut().enumerate() {
                *sum = T::multiply_add(
                    simd,
                    [T::load(simd, &x[v * lanes..]), T::load(simd, &w[v * lanes..])],
                    *sum,
                );
            }
        }
        let channels = self.geometry.input_channels;
        let out = &mut self.out[(pixel - self.first) * channels + channel..][..len];
        for (v, sum) in sums.into_iter().enumerate() {
            let channel = channel + v * lanes;
            T::store(
                simd,
                &mut out[v * lanes..],
                self.finish.apply(simd, sum, channel, pixel * channels + channel),
            );
        }
    }
}

pub fn filter_grad<T: Real>(geometry: Geometry) -> Body {
    /// Short partial sums keep rounding errors from growing with the image.
    const RUN: usize = 256;
    let (channels, taps, pixels) = (geometry.input_channels, geometry.taps(), geometry.pixels());
    infallible(move |io| {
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
