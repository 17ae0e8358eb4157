//! The micro-kernel: a few rows times a panel of a filter, summed in registers.

use std::ops::Range;

use base::{DType, simd};
use pulp::{Simd, WithSimd};

use super::element::{Element, Sums};
use super::finish::{Finish, Patch};
use crate::real::{Real, Wide};

/// The most rows in a tile. With four vectors each, their sums take 24 of 32 registers.
pub const ROWS: usize = 6;

/// The bytes of a vector, and the number of registers.
fn registers() -> (usize, usize) {
    struct Registers;

    impl WithSimd for Registers {
        type Output = (usize, usize);

        fn with_simd<S: Simd>(self, _: S) -> (usize, usize) {
            (size_of::<S::f64s>(), S::REGISTER_COUNT)
        }
    }

    simd::arch().dispatch(Registers)
}

/// How many sums of floats a vector holds.
pub fn lanes(dtype: DType) -> usize {
    let (bytes, _) = registers();
    if bytes == size_of::<f64>() { 1 } else { bytes / dtype.widened().size() }
}

/// The panel width for `filters` output channels of floats.
pub fn panel_width(dtype: DType, filters: usize) -> usize {
    let (lanes, (_, registers)) = (lanes(dtype), registers());
    // With few registers a third vector means fewer rows, which pays only if it saves a second
    // panel.
    let most = if registers >= 32 { 4 } else { 2 + usize::from(filters <= 3 * lanes) };
    best_width(filters, lanes, most)
}

/// The width, of up to `most` vectors, that wastes least on `filters` output channels.
pub fn best_width(filters: usize, lanes: usize, most: usize) -> usize {
    let widths = (1..=most).map(|vectors| vectors * lanes);
    // Each panel also costs about half a vector's time, to load the pixels again.
    widths.min_by_key(|width| filters.div_ceil(*width) * (2 * width + lanes)).unwrap_or(lanes)
}

/// Cuts rows into tiles of up to `most` rows, evenly, since a very short tile would stall on its
/// few sums. Returns the height and the number of the taller tiles, and then of the shorter ones.
#[inline(always)]
fn cut(rows: usize, most: usize) -> [(usize, usize); 2] {
    let count = rows.div_ceil(most);
    [(rows / count + 1, rows % count), (rows / count, count - rows % count)]
}

/// The rows of each tile of a [`cut`].
#[inline(always)]
pub fn tiles(rows: usize, most: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    let [(_, longer), (short, shorter)] = cut(rows, most);
    let start = move |index: usize| index * short + index.min(longer);
    (0..longer + shorter).map(move |index| start(index)..start(index + 1))
}

/// A run of one tap's channels, counted in lanes of [`Element::PER_LANE`] channels.
pub struct Segment {
    pub tap: usize,
    pub channels: Range<usize>,
}

/// Some rows of the output, in one panel. They are computed a tile at a time.
pub struct Strip<'a, T: Element> {
    /// For each row and then each tap, a pointer to `skipped` lanes before the first channel read.
    pub sources: &'a [*const T],
    pub taps: usize,
    pub skipped: usize,
    /// The distance between a source's channels, in lanes.
    pub spacing: usize,
    pub segments: &'a [Segment],
    /// `width` lanes of weights for each lane of each segment.
    pub weights: *const T,
    pub width: usize,
    /// The memory to prefetch meanwhile, and how many bytes of it for each channel.
    pub ahead: (*const T, usize),
    pub patch: Patch<T>,
    /// Whether the output is too large to be in the cache, so that each tile prefetches the next one's.
    pub streams: bool,
    pub finish: &'a Finish<'a, T>,
}

impl<T: Element> Strip<'_, T> {
    /// # Safety
    /// The sources and weights must hold the segments, and the patch must be as for
    /// [`Finish::store`].
    #[inline(always)]
    pub unsafe fn multiply<S: Simd>(self, simd: S) {
        match (self.width / T::Sum::lanes::<S>(), S::REGISTER_COUNT >= 32) {
            (1, _) => self.in_tiles::<S, 1, ROWS>(simd),
            (2, _) => self.in_tiles::<S, 2, ROWS>(simd),
            (3, false) => self.in_tiles::<S, 3, 4>(simd),
            (3, true) => self.in_tiles::<S, 3, ROWS>(simd),
            (4, true) => self.in_tiles::<S, 4, ROWS>(simd),
            _ => unreachable!("`panel_width` chose for this instruction set"),
        }
    }

    #[inline(always)]
    fn in_tiles<S: Simd, const VECTORS: usize, const MOST: usize>(mut self, simd: S) {
        for (rows, count) in cut(self.sources.len() / self.taps, MOST) {
            match rows {
                _ if count == 0 => {}
                1 => simd.vectorize(Tiles::<T, 1, VECTORS>(&mut self, count)),
                2 => simd.vectorize(Tiles::<T, 2, VECTORS>(&mut self, count)),
                3 => simd.vectorize(Tiles::<T, 3, VECTORS>(&mut self, count)),
                4 => simd.vectorize(Tiles::<T, 4, VECTORS>(&mut self, count)),
                5 if MOST > 5 => simd.vectorize(Tiles::<T, 5, VECTORS>(&mut self, count)),
                _ => simd.vectorize(Tiles::<T, MOST, VECTORS>(&mut self, count)),
            }
        }
    }
}

/// Computes the given number of tiles at the start of a strip, and removes them from the strip.
struct Tiles<'s, 'a, T: Element, const ROWS: usize, const VECTORS: usize>(
    &'s mut Strip<'a, T>,
    usize,
);

impl<T: Element, const ROWS: usize, const VECTORS: usize> WithSimd
    for Tiles<'_, '_, T, ROWS, VECTORS>
{
    type Output = ();

    #[inline(always)]
    #[expect(
        clippy::needless_range_loop,
        reason = "counted loops unroll, and keep the sums in registers"
    )]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(strip, count) = self;
        let Strip { taps, skipped, spacing, segments, ahead: (mut ahead, pace), mut patch, .. } =
            *strip;
        let (own, rest) = strip.sources.split_at(count * ROWS * taps);
        let (weights, finish) = (strip.weights.cast::<[Sums<T, S>; VECTORS]>(), *strip.finish);
        for tile in (0..count).map(|tile| own.as_ptr().wrapping_add(tile * ROWS * taps)) {
            if strip.streams {
                finish.prefetch(Patch { offset: patch.offset + ROWS * patch.step, ..patch }, ROWS);
            }
            let (mut sums, mut panel) =
                ([[T::Sum::splat(simd, Wide::ZERO); VECTORS]; ROWS], weights);
            for Segment { tap, channels } in segments {
                let mut sources = [std::ptr::null::<T::Sum>(); ROWS];
                for row in 0..ROWS {
                    // SAFETY: by the contract of `multiply`.
                    sources[row] = unsafe { *tile.add(row * taps + tap) }.cast();
                }
                for channel in channels.clone().map(|channel| skipped + channel * spacing) {
                    // SAFETY: as above.
                    let weights = unsafe { panel.read_unaligned() };
                    simd::prefetch(ahead);
                    (panel, ahead) = (panel.wrapping_add(1), ahead.wrapping_byte_add(pace));
                    for row in 0..ROWS {
                        // SAFETY: as above.
                        let x = T::Sum::splat(simd, unsafe {
                            sources[row].add(channel).read_unaligned()
                        });
                        for v in 0..VECTORS {
                            sums[row][v] = T::dot(simd, [x, weights[v]], sums[row][v]);
                        }
                    }
                }
            }
            // SAFETY: as above.
            unsafe { finish.store(simd, patch, sums) };
            patch.offset += ROWS * patch.step;
        }
        (strip.sources, strip.ahead.0, strip.patch) = (rest, ahead, patch);
    }
}
