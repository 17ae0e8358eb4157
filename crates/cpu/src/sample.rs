//! Bilinear interpolation of float32 images at any points, and its gradients.
//!
//! Each image is first copied into groups of four channels, with a border of zeros. A pixel is then one
//! small vector, and no read needs a test.

use std::hint::select_unpredictable;

use base::Result;
use base::simd::{keep_iterations_apart, truncate_to_i32, vectorized};
use engine::{Scratch, parallel};
use ndarray::Axis;

use super::{Body, Io, body, tiles};

const GROUP: usize = 4;
/// How many points are placed at a time.
const POINTS: usize = 256;
/// The cost of a point in one channel, in simple operations.
const WORK: usize = 8;

type Pixel = [f32; GROUP];

#[derive(Clone, Copy)]
struct Sampling {
    batch: usize,
    channels: usize,
    height: usize,
    width: usize,
    points: usize,
}

/// For some points: the bordered pixel above and to the left, and the distances from it.
struct Places {
    corners: [u32; POINTS],
    down: [f32; POINTS],
    right: [f32; POINTS],
}

/// Whether images of this shape are small enough for [`Places`].
pub fn suits(images: &[usize]) -> bool {
    images[2].max(images[3]) < 1 << 15
}

pub fn kernel(images: &[usize], points: &[usize], is_gradient: bool) -> Body {
    let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| images[axis]);
    let sampling = Sampling { batch, channels, height, width, points: points[2] * points[3] };
    body(move |io| {
        let mut scratch = Scratch::new(sampling.planes() * sampling.area() * size_of::<Pixel>())?;
        let bordered = &mut scratch.as_slice::<Pixel>()[..sampling.planes() * sampling.area()];
        sampling.add_borders(io.input(0), bordered);
        if is_gradient { sampling.gradients(bordered, io) } else { sampling.forward(bordered, io) }
    })
}

impl Sampling {
    fn groups(self) -> usize {
        self.channels.div_ceil(GROUP)
    }

    fn planes(self) -> usize {
        self.batch * self.groups()
    }

    /// The length of a bordered row.
    fn line(self) -> usize {
        self.width + 2
    }

    /// The pixels of a bordered plane. It has two rows of zeros at the top, for points that are outside.
    fn area(self) -> usize {
        (self.height + 3) * self.line()
    }

    /// Where a row of the image starts in a bordered plane.
    fn start_of(self, row: usize) -> usize {
        (row + 2) * self.line() + 1
    }

    /// The range of the batch's channels that a plane holds.
    fn channels_of(self, plane: usize) -> std::ops::Range<usize> {
        let (image, first) = (plane / self.groups() * self.channels, plane % self.groups() * GROUP);
        image + first..image + self.channels.min(first + GROUP)
    }

    fn threads(self) -> usize {
        parallel::threads_for((self.batch * self.channels * self.points).saturating_mul(WORK))
    }

    fn add_borders(self, images: &[f32], bordered: &mut [Pixel]) {
        let Self { height, width, .. } = self;
        parallel::for_rows(bordered, self.line(), GROUP * width, |first, lines| {
            vectorized(
                #[inline(always)]
                || {
                    for (at, line) in (first..).zip(lines.chunks_exact_mut(self.line())) {
                        let (plane, row) = (at / (height + 3), (at % (height + 3)).wrapping_sub(2));
                        if row >= height {
                            line.fill([0.0; GROUP]);
                            continue;
                        }
                        let [a, b, c, d] = in_group(self.channels_of(plane), |channel| {
                            &images[(channel * height + row) * width..][..width]
                        });
                        (line[0], line[width + 1]) = Default::default();
                        for (i, pixel) in line[1..][..width].iter_mut().enumerate() {
                            *pixel = [a[i], b[i], c[i], d[i]];
                        }
                    }
                },
            );
        });
    }

    /// A point that has no neighbour inside the image, or is NaN, gets four zeros.
    #[inline(always)]
    fn place(self, ys: &[f32], xs: &[f32]) -> Places {
        let mut places = Places { corners: [0; POINTS], down: [0.0; POINTS], right: [0.0; POINTS] };
        let (height, width, line) = (self.height as f32, self.width as f32, self.line() as u32);
        for i in 0..ys.len().min(xs.len()).min(POINTS) {
            let (top, left) = (ys[i].floor(), xs[i].floor());
            let inside = (top >= -1.0) & (top < height) & (left >= -1.0) & (left < width);
            let whole =
                |x: f32| truncate_to_i32(select_unpredictable(inside, x, 0.0).into()) as u32;
            places.corners[i] = whole(top + 2.0) * line + whole(left + 1.0);
            places.down[i] = select_unpredictable(inside, ys[i] - top, 0.0);
            places.right[i] = select_unpredictable(inside, xs[i] - left, 0.0);
        }
        places
    }

    /// The offsets of a point's four neighbours from the first.
    fn neighbours(self) -> [usize; 4] {
        [0, 1, self.line(), self.line() + 1]
    }

    fn forward(self, bordered: &[Pixel], io: Io) -> Result<()> {
        let (ys, xs, threads) = (io.input::<f32>(1), io.input::<f32>(2), self.threads());
        let shape = [self.batch, self.channels, self.points];
        let sizes = [1, self.channels, tiles::piece(self.points, threads.div_ceil(self.batch), 16)];
        tiles::for_each(threads, io.output::<f32>(), shape, sizes, |tile| {
            let ([image, _, first], mut results) = (tile.origin, tile.view.remove_axis(Axis(0)));
            let planes = bordered[image * self.groups() * self.area()..].chunks_exact(self.area());
            let mut mixed = [[0.0; GROUP]; POINTS];
            vectorized(
                #[inline(always)]
                || {
                    for (chunk, mut results) in
                        results.axis_chunks_iter_mut(Axis(1), POINTS).enumerate()
                    {
                        let (at, len) =
                            (image * self.points + first + chunk * POINTS, results.ncols());
                        let places = self.place(&ys[at..][..len], &xs[at..][..len]);
                        for (plane, mut results) in
                            planes.clone().zip(results.axis_chunks_iter_mut(Axis(0), GROUP))
                        {
                            self.mix(plane, &places, &mut mixed[..len]);
                            for (lane, results) in results.outer_iter_mut().enumerate() {
                                take_lane(&mixed, lane, tiles::elements(results));
                            }
                        }
                    }
                },
            );
        });
        Ok(())
    }

    #[inline(always)]
    fn mix(self, plane: &[Pixel], places: &Places, mixed: &mut [Pixel]) {
        for (i, mixed) in mixed.iter_mut().enumerate().take(POINTS) {
            keep_iterations_apart();
            let around = &plane[places.corners[i] as usize..][..self.line() + 2];
            let mut sum = [0.0; GROUP];
            for (offset, weight) in self.neighbours().into_iter().zip(places.weights(i)) {
                sum = plus_scaled(sum, around[offset], weight);
            }
            *mixed = sum;
        }
    }

    /// The bordered images serve the points' gradients first, and then collect their own.
    fn gradients(self, bordered: &mut [Pixel], mut io: Io) -> Result<()> {
        let [ys, xs, head] = [1, 2, 3].map(|operand| io.input::<f32>(operand));
        let mut further = std::mem::take(&mut io.further_outputs).into_iter();
        let [of_ys, of_xs] = [(); 2].map(|()| {
            let all: &mut [f32] = bytemuck::cast_slice_mut(further.next().unwrap_or_default());
            all.chunks_mut(self.points).flat_map(|image| image.chunks_mut(POINTS))
        });
        let chunks = self.points.div_ceil(POINTS);
        let (threads, planes) = (self.threads(), &*bordered);
        parallel::for_each(threads, of_ys.zip(of_xs).enumerate(), |(chunk, (of_ys, of_xs))| {
            let (image, first, len) = (chunk / chunks, chunk % chunks * POINTS, of_ys.len());
            let at = image * self.points + first;
            vectorized(
                #[inline(always)]
                || {
                    let places = self.place(&ys[at..][..len], &xs[at..][..len]);
                    let mut sums = [[[0.0; GROUP]; 2]; POINTS];
                    for plane in image * self.groups()..(image + 1) * self.groups() {
                        let heads = self.heads(head, plane, first, len);
                        let pixels = &planes[plane * self.area()..][..self.area()];
                        self.add_slopes(pixels, &places, &heads, &mut sums[..len]);
                    }
                    for (i, (of_y, of_x)) in of_ys.iter_mut().zip(of_xs).enumerate() {
                        let [along_y, along_x] = sums[i].map(|[a, b, c, d]| (a + b) + (c + d));
                        // As in the composition, a coordinate that is not finite spoils the other's.
                        (*of_y, *of_x) = (along_y + xs[at + i] * 0.0, along_x + ys[at + i] * 0.0);
                    }
                },
            );
        });

        parallel::for_each(
            threads,
            bordered.chunks_mut(self.area()).enumerate(),
            |(plane, sums)| {
                sums.fill([0.0; GROUP]);
                let image = plane / self.groups();
                let [ys, xs] =
                    [ys, xs].map(|all| all[image * self.points..][..self.points].chunks(POINTS));
                vectorized(
                    #[inline(always)]
                    || {
                        for (chunk, (ys, xs)) in ys.zip(xs).enumerate() {
                            let heads = self.heads(head, plane, chunk * POINTS, ys.len());
                            self.spread(&heads[..ys.len()], &self.place(ys, xs), sums);
                        }
                    },
                );
            },
        );
        let Self { channels, height, width, .. } = self;
        parallel::for_rows(io.output::<f32>(), height * width, height * width, |first, images| {
            for (at, image) in (first..).zip(images.chunks_exact_mut(height * width)) {
                let (plane, lane) =
                    (at / channels * self.groups() + at % channels / GROUP, at % channels % GROUP);
                let sums = &bordered[plane * self.area()..];
                vectorized(
                    #[inline(always)]
                    || {
                        for (row, out) in image.chunks_exact_mut(width).enumerate() {
                            take_lane(&sums[self.start_of(row)..], lane, out);
                        }
                    },
                );
            }
        });
        Ok(())
    }

    /// The head gradient of `len` points from `first` on, with zeros for the channels that a plane lacks.
    #[inline(always)]
    fn heads(self, head: &[f32], plane: usize, first: usize, len: usize) -> [Pixel; POINTS] {
        let (channels, mut heads) = (self.channels_of(plane), [[0.0; GROUP]; POINTS]);
        let [a, b, c, d] = std::array::from_fn(|lane| match channels.clone().nth(lane) {
            Some(channel) => &head[channel * self.points + first..][..len],
            None => &[0.0; POINTS][..len],
        });
        for (i, pixel) in heads[..len].iter_mut().enumerate() {
            *pixel = [a[i], b[i], c[i], d[i]];
        }
        heads
    }

    /// Adds each point's head gradient times the image's slopes along y and x.
    #[inline(always)]
    fn add_slopes(
        self, plane: &[Pixel], places: &Places, heads: &[Pixel], sums: &mut [[Pixel; 2]],
    ) {
        for (i, (sums, head)) in sums.iter_mut().zip(heads).enumerate().take(POINTS) {
            keep_iterations_apart();
            let around = &plane[places.corners[i] as usize..][..self.line() + 2];
            let [a, b, c, d] = self.neighbours().map(|offset| around[offset]);
            let (down, right, [mut of_y, mut of_x]) = (places.down[i], places.right[i], *sums);
            for k in 0..GROUP {
                of_y[k] += head[k] * ((c[k] - a[k]) * (1.0 - right) + (d[k] - b[k]) * right);
                of_x[k] += head[k] * ((b[k] - a[k]) * (1.0 - down) + (d[k] - c[k]) * down);
            }
            *sums = [of_y, of_x];
        }
    }

    #[inline(always)]
    fn spread(self, heads: &[Pixel], places: &Places, sums: &mut [Pixel]) {
        for (i, &head) in heads.iter().enumerate().take(POINTS) {
            keep_iterations_apart();
            let around = &mut sums[places.corners[i] as usize..][..self.line() + 2];
            for (offset, weight) in self.neighbours().into_iter().zip(places.weights(i)) {
                around[offset] = plus_scaled(around[offset], head, weight);
            }
        }
    }
}

impl Places {
    /// The weights of a point's four neighbours.
    #[inline(always)]
    fn weights(&self, point: usize) -> [f32; 4] {
        let (down, right) = (self.down[point], self.right[point]);
        let (up, left) = (1.0 - down, 1.0 - right);
        [up * left, up * right, down * left, down * right]
    }
}

#[inline(always)]
fn plus_scaled(mut sum: Pixel, pixel: Pixel, weight: f32) -> Pixel {
    for lane in 0..GROUP {
        sum[lane] += pixel[lane] * weight;
    }
    sum
}

/// A row for each lane of a group. The lanes that it lacks repeat its last channel.
#[inline(always)]
fn in_group<'a>(
    channels: std::ops::Range<usize>, row: impl Fn(usize) -> &'a [f32],
) -> [&'a [f32]; GROUP] {
    let lane = |lane: usize| row((channels.start + lane).min(channels.end - 1));
    [lane(0), lane(1), lane(2), lane(3)]
}

#[inline(always)]
fn take_lane(pixels: &[Pixel], lane: usize, out: &mut [f32]) {
    let values = &pixels.as_flattened()[lane..];
    out.iter_mut().zip(values.chunks(GROUP)).for_each(|(out, pixel)| *out = pixel[0]);
}
