//! Resizing with OpenCV's interpolation methods. The resizing operators also have a body, for
//! other dtypes, batches and GPUs, which this must agree with.

use std::f64::consts::PI;

use base::Result;
use base::simd::vectorized;

use super::{Picture, Size, level};

#[derive(Clone, Copy, PartialEq)]
pub enum Interpolation {
    Nearest,
    Linear,
    Cubic,
    Area,
    Lanczos,
}

impl Interpolation {
    /// Every method, in the order of OpenCV's codes.
    pub const ALL: [Self; 5] =
        [Self::Nearest, Self::Linear, Self::Cubic, Self::Area, Self::Lanczos];

    /// The weights of the pixels around a point that lies `fraction` past the middle one, or past
    /// the first of the middle two.
    pub(super) fn weights(self, fraction: f64) -> impl Iterator<Item = f32> {
        let taps = self.taps();
        let weight = move |tap: usize| {
            let d = (tap as f64 - ((taps - 1) / 2) as f64 - fraction).abs();
            let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
            // Keys' cubic kernel.
            const A: f64 = -0.75;
            match self {
                Self::Nearest => 1.0,
                Self::Linear | Self::Area => 1.0 - d,
                Self::Cubic if d < 1.0 => ((A + 2.0) * d - (A + 3.0)) * d * d + 1.0,
                Self::Cubic => (((d - 5.0) * d + 8.0) * d - 4.0) * A,
                Self::Lanczos => sinc(d) * sinc(d / 4.0),
            }
        };
        let total: f64 = (0..taps).map(weight).sum();
        (0..taps).map(move |tap| (weight(tap) / total) as f32)
    }

    pub(super) fn taps(self) -> usize {
        [1, 2, 4, 2, 8][self as usize]
    }
}

/// For each new pixel along an axis, the `count` old pixels that it is made of, with their weights.
struct Taps {
    count: usize,
    all: Vec<(u32, f32)>,
}

impl Taps {
    fn new(from: usize, to: usize, method: Interpolation, shrinks: bool) -> Self {
        // The step is rounded twice, as in OpenCV, since that decides between equally near pixels.
        let step = 1.0 / (to as f64 / from as f64);
        let averages = method == Interpolation::Area && shrinks;
        let count = if averages { from.div_ceil(to) + 1 } else { method.taps() };
        let mut all = Vec::with_capacity(to * count);
        for new in (0..to).map(|new| new as f64) {
            let (start, end) = (new * step, (new + 1.0) * step);
            let (pixel, fraction) = match method {
                Interpolation::Nearest => (start.floor(), 0.0),
                // Once either axis grows, only the first two pixels that a new one covers count.
                Interpolation::Area => {
                    (start.floor(), (new + 1.0 - (start.floor() + 1.0) / step).max(0.0).fract())
                }
                _ => {
                    let centre = (start + end - 1.0) / 2.0;
                    (centre.floor(), centre - centre.floor())
                }
            };
            let from_pixel = |first: f64| {
                (0..count).map(move |tap| (first + tap as f64).clamp(0.0, from as f64 - 1.0) as u32)
            };
            if averages {
                let covered = |old: f64| (end.min(old + 1.0) - start.max(old)).max(0.0) / step;
                let weights = (0..count).map(|tap| covered(pixel + tap as f64) as f32);
                all.extend(from_pixel(pixel).zip(weights));
            } else {
                let first = pixel - ((count - 1) / 2) as f64;
                all.extend(from_pixel(first).zip(method.weights(fraction)));
            }
        }
        Self { count, all }
    }
}

/// Every pixel is computed with this many channels. The next pixel overwrites any excess.
const LANES: usize = 4;
/// A small offset that makes halves round up, as in OpenCV. Halving an image gives many such ties.
const TIE: f32 = 1.0 / 4096.0;

impl Picture {
    pub fn resized(self, size: Size, method: Interpolation) -> Result<Self> {
        if size == self.size {
            return Ok(self);
        }
        let mut result = Self::black(size, self.depth)?;
        let shrinks = size[0] <= self.size[0] && size[1] <= self.size[1];
        let [down, across] =
            [0, 1].map(|axis| Taps::new(self.size[axis], size[axis], method, shrinks));
        let [mut old, mut new] =
            [self.size, size].map(|[_, width]| vec![0.0; width * self.depth + LANES]);
        vectorized(
            #[inline(always)]
            || {
                for (row, taps) in result.rows_mut().zip(down.all.chunks_exact(down.count)) {
                    self.blend_rows(taps, &mut old);
                    // A constant count unrolls the loop.
                    match across.count {
                        2 => blend_pixels(&old, &across.all, 2, self.depth, &mut new),
                        4 => blend_pixels(&old, &across.all, 4, self.depth, &mut new),
                        count => blend_pixels(&old, &across.all, count, self.depth, &mut new),
                    }
                    for (to, &value) in row.iter_mut().zip(&new) {
                        *to = level(value + TIE);
                    }
                }
            },
        );
        Ok(result)
    }

    #[inline(always)]
    fn blend_rows(&self, taps: &[(u32, f32)], sums: &mut [f32]) {
        sums.fill(0.0);
        for &(y, weight) in taps {
            for (sum, &value) in sums.iter_mut().zip(self.row(y as usize)) {
                *sum += weight * f32::from(value);
            }
        }
    }
}

#[inline(always)]
fn blend_pixels(old: &[f32], taps: &[(u32, f32)], count: usize, depth: usize, new: &mut [f32]) {
    for (x, taps) in taps.chunks_exact(count).enumerate() {
        let mut sums = [0.0; LANES];
        for &(source, weight) in taps {
            let start = source as usize * depth;
            let pixel = &old[start..start + LANES];
            sums = std::array::from_fn(|lane| sums[lane] + weight * pixel[lane]);
        }
        new[x * depth..x * depth + LANES].copy_from_slice(&sums);
    }
}
