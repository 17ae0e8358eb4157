//! Rotating, shearing and scaling a picture.

use base::simd::vectorized;
use base::{Result, ensure};

use super::{Interpolation, Picture, Size, level};

/// As in OpenCV, coordinates are summed in 1,024ths of a pixel and then rounded to 32nds.
const UNIT: i64 = 1024;
const PHASES: i64 = 32;

/// An affine map: a row for the new x and one for the new y, each with the weights of x, y and 1.
type Affine = [[f64; 3]; 2];

impl Picture {
    /// Moves each pixel to where `map` sends it. Areas that no pixel covers get the level `fill`.
    pub fn warped(self, map: Affine, size: Size, method: Interpolation, fill: u8) -> Result<Self> {
        let [[a, b, right], [c, d, down]] = map;
        let area = a * d - b * c;
        ensure!(area.is_normal(), "the scale and aspect ratio leave the image no area");
        let back = [[d, -b, b * down - d * right], [-c, a, c * right - a * down]]
            .map(|row| row.map(|weight| weight / area));
        let mut result = Self::black(size, self.depth)?;
        // With this frame every window lies inside, with room to be read as if it had four
        // channels.
        let taps = method.taps();
        let framed = self.padded([taps; 2], [taps + 2, taps], fill)?;
        vectorized(
            #[inline(always)]
            || match taps {
                1 => framed.sample::<1>(back, method, &mut result),
                2 => framed.sample::<2>(back, method, &mut result),
                4 => framed.sample::<4>(back, method, &mut result),
                _ => framed.sample::<8>(back, method, &mut result),
            },
        );
        Ok(result)
    }

    #[inline(always)]
    fn sample<const TAPS: usize>(&self, back: Affine, method: Interpolation, result: &mut Self) {
        let fixed = |value: f64| (value * UNIT as f64).round_ties_even().clamp(-1e15, 1e15) as i64;
        let rounding = if TAPS == 1 { UNIT / 2 } else { UNIT / PHASES / 2 };
        let to_corner = (TAPS - (TAPS - 1) / 2) as i64 * UNIT + rounding;
        let weights: Vec<f32> =
            (0..PHASES).flat_map(|phase| method.weights(phase as f64 / PHASES as f64)).collect();
        let weights = weights.as_chunks::<TAPS>().0;
        // A window's first pixel on an axis, and its weights. Windows are clamped to the frame.
        let window = |at: i64, last: usize| {
            let at = at.clamp(0, last as i64 * UNIT) as usize;
            (at / UNIT as usize, &weights[at / (UNIT / PHASES) as usize % PHASES as usize])
        };
        let ([height, width], depth) = (self.size, self.depth);
        let columns: Vec<_> =
            (0..result.size[1]).map(|x| back.map(|[by_x, ..]| fixed(by_x * x as f64))).collect();
        let mut blended = vec![0.0; columns.len() * depth + 4];

        for (y, row) in result.rows_mut().enumerate() {
            let start = back.map(|[_, by_y, offset]| fixed(by_y * y as f64 + offset) + to_corner);
            for (x, column) in columns.iter().enumerate() {
                let (left, across) = window(start[0] + column[0], width - TAPS);
                let (top, down) = window(start[1] + column[1], height - 2 - TAPS);
                let mut sums = [0.0; 4];
                for (y, by_y) in (top..).zip(down) {
                    let levels = &self.levels[(y * width + left) * depth..][..4 * TAPS];
                    let mut line = [0.0; 4];
                    for (tap, by_x) in across.iter().enumerate() {
                        // Bounding the depth lets the compiler drop a bounds check.
                        let pixel = &levels[tap * depth.min(4)..][..4];
                        for lane in 0..4 {
                            line[lane] += by_x * f32::from(pixel[lane]);
                        }
                    }
                    for lane in 0..4 {
                        sums[lane] += by_y * line[lane];
                    }
                }
                blended[x * depth..][..4].copy_from_slice(&sums);
            }
            for (to, &value) in row.iter_mut().zip(&blended) {
                *to = level(value);
            }
        }
    }
}
