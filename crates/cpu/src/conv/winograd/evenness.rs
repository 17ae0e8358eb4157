//! Finds the squares of output pixels that Winograd's method can compute accurately.
//!
//! Winograd's transforms mix all the pixels that a square reads, so each result's error follows the
//! largest of them, even one outside its own window. That is harmless only if the square is "even":
//! its windows all hold values of about the same size. A window of zeros beside other values would
//! also come out inexact.

use std::array::from_fn;

use backend::geometry::Geometry;
use base::Result;
use base::simd::vectorized;
use engine::{Scratch, parallel};

use super::{POINTS, SIDE, Square};
use crate::real::Real;

/// In an even square, the largest value is at most 2^SPREAD_BITS times the largest in each window.
const SPREAD_BITS: u32 = 4;

/// For each square, whether it is even.
pub fn judge<T: Real>(geometry: &Geometry, squares: &[Square], input: &[T]) -> Result<Vec<bool>> {
    let (channels, pixels) = (geometry.input_channels, input.len() / geometry.input_channels);
    let mut scratch = Scratch::new(pixels * size_of::<u32>())?;
    let sizes = &mut scratch.as_slice::<u32>()[..pixels];
    parallel::for_rows(sizes, 1, channels.div_ceil(4), |first, sizes| {
        let pixels = input[first * channels..].chunks_exact(channels);
        vectorized(
            #[inline(always)]
            || {
                sizes
                    .iter_mut()
                    .zip(pixels)
                    .for_each(|(size, pixel)| *size = size_of_largest(pixel))
            },
        );
    });
    let mut verdicts = vec![false; squares.len()];
    parallel::for_rows(&mut verdicts, 1, 4 * POINTS * POINTS, |first, verdicts| {
        for (verdict, &square) in verdicts.iter_mut().zip(&squares[first..]) {
            *verdict = is_even::<T>(geometry, square, sizes);
        }
    });
    Ok(verdicts)
}

/// The leading 32 bits of the largest magnitude. They sort as the magnitudes do, with NaN last, and
/// each doubling adds the same number to them.
#[inline(always)]
fn size_of_largest<T: Real>(values: &[T]) -> u32 {
    if size_of::<T>() == size_of::<u32>() {
        let bits = bytemuck::cast_slice::<T, u32>(values).iter();
        return bits.fold(0, |largest, bits| largest.max(bits & u32::MAX >> 1));
    }
    let bits = bytemuck::cast_slice::<T, u64>(values).iter();
    bits.fold(0, |largest, bits| largest.max((bits >> 32) as u32 & u32::MAX >> 1))
}

fn is_even<T: Real>(geometry: &Geometry, [image, top, left]: Square, sizes: &[u32]) -> bool {
    let Geometry { input: [_, height, width], output, pad, .. } = *geometry;
    let size = |row: usize, column: usize| {
        let (y, x) = ((top + row).wrapping_sub(pad[1]), (left + column).wrapping_sub(pad[2]));
        if y < height && x < width { sizes[(image * height + y) * width + x] } else { 0 }
    };
    // The largest of each three neighbours in a row.
    let triples: [[u32; SIDE]; POINTS] = from_fn(|row| {
        let line: [u32; POINTS] = from_fn(|column| size(row, column));
        from_fn(|column| line[column].max(line[column + 1]).max(line[column + 2]))
    });
    let (mut least, mut largest) = (u32::MAX, 0);
    for rows in triples.windows(3).take(output[1] - top) {
        let windows: [u32; SIDE] = from_fn(|at| rows[0][at].max(rows[1][at]).max(rows[2][at]));
        for window in windows.into_iter().take(output[2] - left) {
            (least, largest) = (least.min(window), largest.max(window));
        }
    }
    let of = |value: f64| size_of_largest(&[T::from_f64(value)]);
    let is_near = least > 0 && largest - least <= SPREAD_BITS * (of(2.0) - of(1.0));
    largest == 0 || is_near && largest < of(f64::INFINITY)
}
