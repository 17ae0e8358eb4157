//! Rotating, shearing and scaling a picture.

use super::{Interpolation, Picture, Size, border, level};
use crate::base::simd::vectorized;
use crate::base::{Result, ensure};

/// As in OpenCV, coordinates are summed in 1,024ths of a pixel and then rounded to 32nds.
const UNIT: i64 = 1024;
const PHASES: i64 = 32;

/// Gives x and then y, each as the weights of x, y and 1.
type Affine = [[f64; 3]; 2];

impl Picture {
    /// Moves each pixel to where `map` sends it. What no pixel covers gets the level `fill`.
    pub fn warped(&self, map: Affine, size: Size, method: Interpolation, fill: u8) -> Result<Self> {
        let [[a, b, right], [c, d, down]] = map;
        let area = a * d - b * c;
        ensure!(area.is_normal(), "the scale and aspect ratio leave the image no area");
        let back = [[d, -b, b * down - d * right], [-c, a, c * right - a * down]]
            .map(|row| row.map(|weight| weight / area));
        let mut result = Self::black(size, self.depth)?;
        vectorized(
            #[inline(always)]
            || match method.taps() {
                1 => self.sample::<1>(back, method, fill, &mut result),
                2 => self.sample::<2>(back, method, fill, &mut result),
                4 => self.sample::<4>(back, method, fill, &mut result),
                _ => self.sample::<8>(back, method, fill, &mut result),
            },
        );
        Ok(result)
    }

    #[inline(always)]
    fn sample<const TAPS: usize>(
        &self, back: Affine, method: Interpolation, fill: u8, result: &mut Self,
    ) {
        let fixed = |value: f64| (value * UNIT as f64).round_ties_even().clamp(-1e15, 1e15) as i64;
        let rounding = if TAPS == 1 { UNIT / 2 } else { UNIT / PHASES / 2 };
        let weights: Vec<f32> =
            (0..PHASES).flat_map(|phase| method.weights(phase as f64 / PHASES as f64)).collect();
        let weights = weights.as_chunks::<TAPS>().0;
        let columns: Vec<_> =
            (0..result.size[1]).map(|x| back.map(|[by_x, ..]| fixed(by_x * x as f64))).collect();

        for (y, row) in result.rows_mut().enumerate() {
            let start = back.map(|[_, by_y, offset]| fixed(by_y * y as f64 + offset) + rounding);
            for (pixel, column) in row.chunks_exact_mut(self.depth).zip(&columns) {
                let (x, y) = (start[0] + column[0], start[1] + column[1]);
                let first = |at: i64| at.div_euclid(UNIT) - (TAPS as i64 - 1) / 2;
                let around = |at: i64| weights[(at.rem_euclid(UNIT) * PHASES / UNIT) as usize];
                let mut sums = [0.0; 4];
                for (down, by_y) in (0..).zip(around(y)) {
                    for (right, by_x) in (0..).zip(around(x)) {
                        let old = self.pixel(first(y) + down, first(x) + right);
                        let old = old.unwrap_or(border(fill));
                        sums = std::array::from_fn(|i| sums[i] + by_y * by_x * f32::from(old[i]));
                    }
                }
                for (to, from) in pixel.iter_mut().zip(sums.map(level)) {
                    *to = from;
                }
            }
        }
    }

    /// The levels beyond the depth are arbitrary.
    #[inline(always)]
    fn pixel(&self, y: i64, x: i64) -> Option<[u8; 4]> {
        let ([height, width], y, x) = (self.size, y as usize, x as usize);
        if y >= height || x >= width {
            return None;
        }
        let rest = &self.levels[(y * width + x) * self.depth..];
        Some(match rest.first_chunk() {
            Some(levels) => *levels,
            None => std::array::from_fn(|i| rest[i % rest.len()]),
        })
    }
}
