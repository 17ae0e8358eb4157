//! Pooling of channels-last data, vectorised along the channels, or along the rows if there is one.

use std::fmt;
use std::hint::select_unpredictable;
use std::ops::Range;

use backend::geometry::Geometry;
use base::simd::{keep_iterations_apart, vectorized};
use bytemuck::Pod;
use engine::parallel;
use ir::{Func, Graph, Id, Pool, Prim, Window};

use super::lanes::WIDE;
use super::real::Wide;
use super::{Body, allocating, infallible, lanes, tiles};

/// About how many results take each tap in turn, and so share the cost of finding it.
const TOGETHER: usize = 512;

pub fn kernel<T: Wide>(geometry: Geometry, kind: Pool) -> Body {
    match kind {
        Pool::Max => maximum::<T>(geometry),
        Pool::ArgMax => arg_max::<T>(geometry),
        _ => fold(geometry, T::ZERO, T::plus),
    }
}

/// Sum pooling of squares, which are not stored.
#[derive(PartialEq, Eq, Hash)]
pub struct OfSquares(pub Window);

impl fmt::Display for OfSquares {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "pool_squares({})", self.0)
    }
}

impl OfSquares {
    /// If the node can be this operation, returns that and what is squared.
    pub fn find(graph: &Graph, id: Id) -> Option<(Self, Id)> {
        let Prim::Pool(Pool::Sum, window) = &graph[id].prim else { return None };
        let squares = &graph[graph[id].inputs[0]];
        (squares.prim == Prim::Map(Func::Square) && squares.ty.dtype.is_float())
            .then(|| (Self(Window::clone(window)), squares.inputs[0]))
    }
}

pub fn sum_of_squares<T: Wide>(geometry: Geometry) -> Body {
    fold(geometry, T::ZERO, |sum, x| sum.plus(x.times(x)))
}

pub fn maximum<T: Wide>(geometry: Geometry) -> Body {
    fold(geometry, T::LOWEST, T::larger)
}

/// The maximum of float16 or bfloat16, found on their bits. `infinity` has the bits of that value.
pub fn half_maximum(geometry: Geometry, infinity: u16) -> Body {
    let is_nan = move |x: i16| x & i16::MAX > infinity as i16;
    let in_order = |x: i16| x ^ (x >> 15 & i16::MAX);
    fold(geometry, infinity as i16 | i16::MIN, move |most, x| {
        let wins = is_nan(x) | !is_nan(most) & (in_order(x) > in_order(most));
        select_unpredictable(wins, x, most)
    })
}

fn fold<T: Pod + Send + Sync>(
    geometry: Geometry, neutral: T, combine: impl Fn(T, T) -> T + Send + Sync + 'static,
) -> Body {
    let channels = geometry.input_channels;
    infallible(move |io| {
        let (input, work) = (io.input::<T>(0), channels * geometry.taps() / 4);
        parallel::for_rows(io.output::<T>(), channels, work, |first, pixels| {
            for_each_group(
                geometry,
                first,
                pixels,
                #[inline(always)]
                |first, out| {
                    out.fill(neutral);
                    if channels == 1 {
                        return fold_plane(geometry, input, first, out, &combine);
                    }
                    for_each_tap(
                        geometry,
                        first..first + out.len() / channels,
                        #[inline(always)]
                        |at, position| {
                            lanes::combine_rows(
                                &mut out[at..][..channels],
                                &input[position * channels..][..channels],
                                &combine,
                            );
                        },
                    );
                },
            );
        });
    })
}

/// Combines the taps of one channel's pixels, from `first` on, with their results.
#[inline(always)]
fn fold_plane<T: Copy>(
    geometry: Geometry, input: &[T], first: usize, out: &mut [T], combine: impl Fn(T, T) -> T,
) {
    for run in geometry.runs(first..first + out.len()) {
        let out = &mut out[run.start - first..run.end - first];
        geometry.for_each_tap(
            run.start,
            #[inline(always)]
            |_, position| {
                let (last, others) = out.split_last_mut().expect("a run has pixels");
                let (stride, input) = (geometry.stride[2], &input[position..]);
                *last = combine(*last, input[others.len() * stride]);
                let others = others.iter_mut();
                // The compiler vectorises only strides that it knows.
                match stride {
                    1 => others.zip(input).for_each(|(y, &x)| *y = combine(*y, x)),
                    2 => others
                        .zip(input.as_chunks::<2>().0)
                        .for_each(|(y, x)| *y = combine(*y, x[0])),
                    _ => others.zip(input.chunks(stride)).for_each(|(y, x)| *y = combine(*y, x[0])),
                }
            },
        );
    }
}

fn arg_max<T: Wide>(geometry: Geometry) -> Body {
    let (channels, area) = (geometry.input_channels, geometry.input_area());
    let most_taps = geometry.taps().min(area);
    allocating::<usize>(most_taps, move |io| {
        let (input, work) = (io.input::<T>(0), channels * geometry.taps());
        parallel::for_rows(io.output::<i64>(), channels, work, |first, pixels| {
            let mut taps = Vec::with_capacity(most_taps);
            for run in geometry.runs(first..first + pixels.len() / channels) {
                let start = run.start / geometry.output.iter().product::<usize>() * area;
                let image = &input[start * channels..][..area * channels];
                let out = &mut pixels[(run.start - first) * channels..][..run.len() * channels];
                taps.clear();
                geometry.for_each_tap(run.start, |_, position| taps.push(position - start));
                if taps.is_empty() {
                    out.fill(-1);
                    continue;
                }
                vectorized(
                    #[inline(always)]
                    || {
                        for (pixel, out) in out.chunks_exact_mut(channels).enumerate() {
                            let window = (&taps[..], pixel * geometry.stride[2]);
                            let done = first_maxima::<T, WIDE>(image, window, 0, out);
                            let done = first_maxima::<T, 4>(image, window, done, out);
                            first_maxima::<T, 1>(image, window, done, out);
                        }
                    },
                );
            }
        });
    })
}

/// Finds where in a window each channel has its first maximum or NaN. The window is a list of
/// positions and a shift. It does whole chunks of `N` channels from `first` on, which stay in registers
/// meanwhile, and returns the first channel that is left.
#[inline(always)]
fn first_maxima<T: Wide, const N: usize>(
    image: &[T], (taps, shift): (&[usize], usize), mut first: usize, out: &mut [i64],
) -> usize {
    let channels = out.len();
    for out in out[first..].as_chunks_mut::<N>().0 {
        let (mut best, mut found) = ([T::LOWEST; N], [(taps[0] + shift) as i64; N]);
        for position in taps.iter().map(|tap| tap + shift) {
            keep_iterations_apart();
            let values = &image[position * channels + first..][..N];
            for lane in 0..N {
                let x = values[lane];
                let wins = ((x > best[lane]) | x.is_nan()) & !best[lane].is_nan();
                found[lane] = select_unpredictable(wins, position as i64, found[lane]);
                best[lane] = best[lane].larger(x);
            }
        }
        (*out, first) = (found, first + N);
    }
    first
}

/// Calls `visit(first pixel, results)` on groups of the pixels from `first` on.
#[inline(always)]
fn for_each_group<R>(
    geometry: Geometry, first: usize, results: &mut [R], mut visit: impl FnMut(usize, &mut [R]),
) {
    let pixels = TOGETHER.div_ceil(geometry.input_channels);
    vectorized(
        #[inline(always)]
        || {
            for (index, results) in results.chunks_mut(pixels * geometry.input_channels).enumerate()
            {
                visit(first + index * pixels, results);
            }
        },
    );
}

/// Calls `visit(offset among the pixels' results, position in the batch)` for each tap of each pixel.
/// Each pixel's taps come in their order.
#[inline(always)]
fn for_each_tap(geometry: Geometry, pixels: Range<usize>, mut visit: impl FnMut(usize, usize)) {
    for run in geometry.runs(pixels.clone()) {
        geometry.for_each_tap(
            run.start,
            #[inline(always)]
            |_, mut position| {
                for pixel in run.clone() {
                    visit((pixel - pixels.start) * geometry.input_channels, position);
                    position += geometry.stride[2];
                }
            },
        );
    }
}

/// The transpose of sum pooling. The geometry's input side is this kernel's output.
pub fn spread<T: Wide>(geometry: Geometry) -> Body {
    let Geometry { batch, input, output, input_channels: channels, .. } = geometry;
    let (area, windows) = (geometry.input_area(), geometry.pixels() / batch);
    // If there are few images, threads take bands of them along their outermost axis.
    let axis = (0..2).find(|&axis| input[axis] * output[axis] > 1).unwrap_or(2);
    let (line, windows_per_line) = (area / input[axis], windows / output[axis]);
    infallible(move |io| {
        let values = io.input::<T>(0);
        let threads = parallel::threads_for(values.len() * geometry.taps());
        let bands = threads.div_ceil(batch).min(input[axis] / geometry.extent(axis));
        let sizes = [1, tiles::piece(area, bands, line), channels];
        tiles::for_each(threads, io.output::<T>(), [batch, area, channels], sizes, |tile| {
            let ([image, first, _], len) = (tile.origin, tile.view.dim().1);
            let sums = tile.view.into_slice().expect("a band has whole pixels");
            sums.fill(T::ZERO);
            // The number of windows in the batch that start before this line of the padded image.
            let before = |padded: usize| {
                image * windows
                    + padded.div_ceil(geometry.stride[axis]).min(output[axis]) * windows_per_line
            };
            let [top, bottom] = [first, first + len].map(|at| at / line + geometry.pad[axis]);
            let reaching = before((top + 1).saturating_sub(geometry.extent(axis)))..before(bottom);
            vectorized(
                #[inline(always)]
                move || {
                    for pixel in reaching {
                        let values = &values[pixel * channels..][..channels];
                        geometry.for_each_tap(
                            pixel,
                            #[inline(always)]
                            |_, position| {
                                let at = position.wrapping_sub(image * area + first);
                                if at < len {
                                    lanes::combine(
                                        &mut sums[at * channels..][..channels],
                                        values,
                                        T::plus,
                                    );
                                }
                            },
                        );
                    }
                },
            );
        });
    })
}
