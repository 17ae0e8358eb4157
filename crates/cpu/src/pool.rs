//! Pooling of channels-last data, vectorised along the channels.

use backend::geometry::Geometry;
use base::simd::vectorized;
use engine::parallel;
use ir::Pool;

use super::real::Wide;
use super::{Body, allocating, infallible};

pub fn kernel<T: Wide>(geometry: Geometry, kind: Pool) -> Body {
    match kind {
        Pool::Max => maximum::<T>(geometry),
        Pool::ArgMax => arg_max::<T>(geometry),
        _ => fold(geometry, T::ZERO, T::plus),
    }
}

pub fn maximum<T: Wide>(geometry: Geometry) -> Body {
    fold(geometry, T::LOWEST, T::larger)
}

fn fold<T: Wide>(
    geometry: Geometry, neutral: T, combine: impl Fn(T, T) -> T + Send + Sync + 'static,
) -> Body {
    let channels = geometry.input_channels;
    infallible(move |io| {
        let input = io.input::<T>(0);
        parallel::for_rows(
            io.output::<T>(),
            channels,
            channels * geometry.taps() / 4,
            |first, pixels| {
                vectorized(
                    #[inline(always)]
                    || {
                        for (pixel, out) in (first..).zip(pixels.chunks_exact_mut(channels)) {
                            out.fill(neutral);
                            geometry.for_each_tap(
                                pixel,
                                #[inline(always)]
                                |_, position| {
                                    let values = &input[position * channels..][..channels];
                                    out.iter_mut()
                                        .zip(values)
                                        .for_each(|(out, &x)| *out = combine(*out, x));
                                },
                            );
                        }
                    },
                );
            },
        );
    })
}

fn arg_max<T: Wide>(geometry: Geometry) -> Body {
    let channels = geometry.input_channels;
    allocating::<T>(channels, move |io| {
        let input = io.input::<T>(0);
        parallel::for_rows(
            io.output::<i64>(),
            channels,
            channels * geometry.taps(),
            |first, pixels| {
                let mut best = vec![T::LOWEST; channels];
                vectorized(
                    #[inline(always)]
                    || {
                        for (pixel, out) in (first..).zip(pixels.chunks_exact_mut(channels)) {
                            out.fill(-1);
                            geometry.for_each_tap(
                                pixel,
                                #[inline(always)]
                                |_, position| {
                                    let values = &input[position * channels..][..channels];
                                    let here = (position % geometry.input_area()) as i64;
                                    for ((out, best), &x) in
                                        out.iter_mut().zip(&mut best).zip(values)
                                    {
                                        let wins = (*out < 0)
                                            | (x > *best)
                                            | (x.is_nan() & !best.is_nan());
                                        (*out, *best) =
                                            if wins { (here, x) } else { (*out, *best) };
                                    }
                                },
                            );
                        }
                    },
                );
            },
        );
    })
}

/// The transpose of sum pooling. The geometry's input side is this kernel's output.
pub fn spread<T: Wide>(geometry: Geometry) -> Body {
    let channels = geometry.input_channels;
    let (area, windows) = (geometry.input_area(), geometry.pixels() / geometry.batch);
    infallible(move |io| {
        let input = io.input::<T>(0);
        let work = windows * geometry.taps() * channels;
        parallel::for_rows(io.output::<T>(), area * channels, work, |first, images| {
            images.fill(T::ZERO);
            vectorized(
                #[inline(always)]
                || {
                    for pixel in
                        first * windows..(first + images.len() / (area * channels)) * windows
                    {
                        let values = &input[pixel * channels..][..channels];
                        geometry.for_each_tap(
                            pixel,
                            #[inline(always)]
                            |_, position| {
                                let out = &mut images[(position - first * area) * channels..];
                                out.iter_mut().zip(values).for_each(|(out, &x)| *out = out.plus(x));
                            },
                        );
                    }
                },
            );
        });
    })
}
