//! The micro-kernel: a few rows times a panel of a filter, summed in registers.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::finish::{Finish, Patch};
use crate::backend::cpu::real::Real;
use crate::base::{DType, simd};

/// The most rows in a tile. With four vectors each, their sums take 24 of 32 registers.
pub const ROWS: usize = 6;

/// The panel width for `filters` output channels of floats.
pub fn panel_width(dtype: DType, filters: usize) -> usize {
    struct Registers;

    impl WithSimd for Registers {
        type Output = (usize, usize);

        fn with_simd<S: Simd>(self, _: S) -> (usize, usize) {
            (size_of::<S::f64s>(), S::REGISTER_COUNT)
        }
    }

    let (bytes, registers) = simd::arch().dispatch(Registers);
    let lanes = if bytes == size_of::<f64>() { 1 } else { bytes / dtype.size() };
    best_width(filters, lanes, if registers >= 32 { 4 } else { 2 })
}

/// The width, of up to `most` vectors, that wastes least on `filters` output channels.
pub fn best_width(filters: usize, lanes: usize, most: usize) -> usize {
    let widths = (1..=most).map(|vectors| vectors * lanes);
    // Each panel also costs about half a vector's time, to load the pixels again.
    widths.min_by_key(|width| filters.div_ceil(*width) * (2 * width + lanes)).unwrap_or(lanes)
}

/// Cuts rows into tiles of up to `most`, evenly, since a very short one would wait on its few sums.
#[inline(always)]
pub fn tiles(rows: usize, most: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    let count = rows.div_ceil(most);
    let (short, longer) = (rows / count, rows % count);
    let start = move |index: usize| index * short + index.min(longer);
    (0..count).map(move |index| start(index)..start(index + 1))
}

/// A run of one tap's channels.
pub struct Segment {
    pub tap: usize,
    pub channels: Range<usize>,
}

pub struct Tile<'a, T> {
    /// For each row and then each of `taps`, where its channels start, less `skipped`.
    pub sources: &'a [*const T],
    pub taps: usize,
    pub skipped: usize,
    pub segments: &'a [Segment],
    /// `width` weights for each channel of each segment.
    pub weights: *const T,
    pub width: usize,
    /// Memory to fetch into the cache meanwhile, and how many bytes of it for each channel.
    pub ahead: (*const T, usize),
    pub patch: Patch<T>,
    pub finish: &'a Finish<'a, T>,
}

impl<T: Real> Tile<'_, T> {
    /// # Safety
    /// The sources and weights must hold the segments, and the patch must be as for
    /// [`Finish::store`].
    #[inline(always)]
    pub unsafe fn multiply<S: Simd>(&self, simd: S, rows: usize) {
        match self.width / T::lanes::<S>() {
            1 => self.with_vectors::<S, 1>(simd, rows),
            2 => self.with_vectors::<S, 2>(simd, rows),
            3 if S::REGISTER_COUNT >= 32 => self.with_vectors::<S, 3>(simd, rows),
            4 if S::REGISTER_COUNT >= 32 => self.with_vectors::<S, 4>(simd, rows),
            _ => unreachable!("`panel_width` chose for this instruction set"),
        }
    }

    #[inline(always)]
    fn with_vectors<S: Simd, const VECTORS: usize>(&self, simd: S, rows: usize) {
        match rows {
            1 => simd.vectorize(Multiply::<T, 1, VECTORS>(self)),
            2 => simd.vectorize(Multiply::<T, 2, VECTORS>(self)),
            3 => simd.vectorize(Multiply::<T, 3, VECTORS>(self)),
            4 => simd.vectorize(Multiply::<T, 4, VECTORS>(self)),
            5 => simd.vectorize(Multiply::<T, 5, VECTORS>(self)),
            _ => simd.vectorize(Multiply::<T, ROWS, VECTORS>(self)),
        }
    }
}

struct Multiply<'a, T, const ROWS: usize, const VECTORS: usize>(&'a Tile<'a, T>);

impl<T: Real, const ROWS: usize, const VECTORS: usize> WithSimd for Multiply<'_, T, ROWS, VECTORS> {
    type Output = ();

    #[inline(always)]
    #[expect(
        clippy::needless_range_loop,
        reason = "counted loops unroll, and keep the sums in registers"
    )]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(tile) = self;
        let mut sums = [[T::splat(simd, T::ZERO); VECTORS]; ROWS];
        let mut panel = tile.weights.cast::<[T::Vector<S>; VECTORS]>();
        let (mut ahead, pace) = tile.ahead;
        for Segment { tap, channels } in tile.segments {
            let mut sources = [std::ptr::null(); ROWS];
            for row in 0..ROWS {
                sources[row] = tile.sources[row * tile.taps + tap].wrapping_add(tile.skipped);
            }
            for channel in channels.clone() {
                // SAFETY: by the contract of `multiply`.
                let weights = unsafe { panel.read_unaligned() };
                simd::prefetch(ahead);
                (panel, ahead) = (panel.wrapping_add(1), ahead.wrapping_byte_add(pace));
                for row in 0..ROWS {
                    // SAFETY: as above.
                    let x = T::splat(simd, unsafe { *sources[row].add(channel) });
                    for v in 0..VECTORS {
                        sums[row][v] = T::multiply_add(simd, [x, weights[v]], sums[row][v]);
                    }
                }
            }
        }
        // SAFETY: as above.
        unsafe { tile.finish.store(simd, tile.patch, sums) };
    }
}
