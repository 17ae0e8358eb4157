//! The gradient of a convolution with respect to its filter.
//!
//! Each group's gradient is `headᵀ · windows`, where a row of `windows` is what one pixel reads. That
//! matrix is built a panel at a time, in the form that the micro-kernel takes a filter in.

use std::ops::Range;

use backend::geometry::Geometry;
use base::{DType, Result, simd};
use engine::{Scratch, heap};
use pulp::{Simd, WithSimd};

use super::direct::tap_sources;
use super::finish::{Finish, Patch};
use super::tile::{self, Segment, Strip};
use super::winograd::{self, Winograd};
use super::{depthwise, depthwise_grad};
use crate::matmul::{self, Piece};
use crate::real::Real;
use crate::tiles::NARROWEST;
use crate::{Body, body, lanes, require_room_each};

/// A block has as many pixels as make this much of the head, which is to stay in a core's own cache.
const HEAD_BYTES: usize = 384 << 10;
/// With fewer, storing the sums would cost too much, and with more a panel would not fit beside the head.
const PIXELS: Range<usize> = 128..512;

pub fn kernel<T: Real>(mut geometry: Geometry, groups: usize, dtype: DType) -> Body {
    let [channels, filters] =
        [geometry.input_channels, geometry.output_channels].map(|all| all / groups);
    if depthwise::takes(dtype, groups, channels, filters) {
        return depthwise_grad::kernel::<T>(geometry, channels);
    }
    let winograd = Winograd::new(geometry, groups).filter(|_| geometry.output_channels >= 16);
    let depth = geometry.merge_rows(groups);
    let layer = Layer { geometry, groups, dtype, depth, zeros: vec![T::ZERO; depth * groups] };
    body(move |io| {
        let (head, input, gradient) = (io.input::<T>(0), io.input::<T>(1), io.output::<T>());
        geometry.assert_sizes(input.len(), head.len());
        require_room_each::<*const T>(PIXELS.end.min(geometry.pixels()) * geometry.taps())?;
        let faster = |it| winograd::filter_grad::run(it, dtype, head, input, gradient);
        let windows = |pixels| tap_sources(&geometry, pixels, input.as_ptr(), &layer.zeros);
        match winograd.as_ref().map(faster).transpose()?.flatten() {
            None => layer.multiply(head, &windows, gradient),
            Some(left) if left.is_empty() => Ok(()),
            Some(left) => layer.add_pixels(&left, head, &windows, gradient),
        }
    })
}

/// Gives the [`tap_sources`] of a range of the head's pixels.
type Windows<'a, T> = &'a (dyn Fn(Range<usize>) -> Vec<*const T> + Sync);

struct Layer<T> {
    geometry: Geometry,
    groups: usize,
    dtype: DType,
    /// The adjacent input values that one tap reads.
    depth: usize,
    /// What is read in place of padding.
    zeros: Vec<T>,
}

/// One thread's piece of the product. The head starts at the piece's first filter.
struct Share<'a, 'b, T> {
    layer: &'a Layer<T>,
    head: &'a [T],
    windows: Windows<'a, T>,
    piece: Piece<'b, T>,
}

impl<T: Real> WithSimd for Share<'_, '_, T> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let Self { layer, head, windows, piece: Piece { matrix: group, origin, inner, mut view } } =
            self;
        let (geometry, (filters, columns)) = (&layer.geometry, view.dim());
        let (output, step) = (view.as_mut_ptr(), geometry.taps() * layer.depth);
        let most = (HEAD_BYTES / (filters * size_of::<T>())).clamp(PIXELS.start, PIXELS.end);
        let row_bytes = geometry.output_channels * size_of::<T>();
        let pace = if filters == geometry.output_channels {
            row_bytes.div_ceil(filters.div_ceil(tile::ROWS))
        } else {
            0
        };
        let widest = tile::panel_width(layer.dtype, columns);
        let mut scratch = Scratch::new((most + 1) * widest * size_of::<T>())?;
        let panel = scratch.as_slice::<T>();
        for block in tile::tiles(inner.len(), most) {
            let pixels = inner.start + block.start..inner.start + block.end;
            let windows = windows(pixels.clone());
            let first = head[pixels.start * geometry.output_channels..].as_ptr();
            let sources: Vec<_> = (0..filters).map(|filter| first.wrapping_add(filter)).collect();
            // The last panel's tiles together prefetch the next block of the head.
            let next = first.wrapping_add(pixels.len() * geometry.output_channels);
            for column in (0..columns).step_by(widest) {
                let channels = widest.min(columns - column);
                let width = channels.next_multiple_of(T::lanes::<S>());
                let start = origin[1] + column;
                // SAFETY: each window's taps hold `depth` values for each group.
                unsafe { layer.fill(simd, panel, width, &windows, group, start..start + channels) };
                let strip = Strip {
                    sources: &sources,
                    taps: 1,
                    skipped: 0,
                    spacing: geometry.output_channels,
                    segments: &[Segment { tap: 0, channels: 0..pixels.len() }],
                    weights: panel.as_ptr(),
                    width,
                    ahead: (next, if column + channels == columns { pace } else { 0 }),
                    patch: Patch {
                        output,
                        offset: column,
                        channel: 0,
                        step,
                        channels,
                        resumes: block.start > 0,
                    },
                    streams: true,
                    finish: &Finish::NOTHING,
                };
                // SAFETY: the head has these pixels and filters, and the patch lies in this thread's view.
                unsafe { strip.multiply(simd) };
            }
        }
        Ok(())
    }
}

impl<T: Real> Layer<T> {
    fn multiply(&self, head: &[T], windows: Windows<T>, gradient: &mut [T]) -> Result<()> {
        let all_filters = self.geometry.output_channels;
        let filters = all_filters / self.groups;
        let sizes = [filters, self.geometry.taps() * self.depth, head.len() / all_filters];
        matmul::in_pieces(gradient, self.groups, sizes, [NARROWEST; 3], |piece| {
            let head = &head[piece.matrix * filters + piece.origin[0]..];
            simd::arch().dispatch(Share { layer: self, head, windows, piece })
        })
    }

    /// Adds what these ranges of pixels contribute.
    fn add_pixels(
        &self, ranges: &[Range<usize>], head: &[T], windows: Windows<T>, gradient: &mut [T],
    ) -> Result<()> {
        let filters = self.geometry.output_channels;
        let mut pixels = heap::with_capacity(ranges.iter().map(Range::len).sum())?;
        pixels.extend(ranges.iter().cloned().flatten());
        let mut heads = heap::with_capacity(pixels.len() * filters)?;
        pixels
            .iter()
            .for_each(|pixel| heads.extend_from_slice(&head[pixel * filters..][..filters]));
        let windows = |listed: Range<usize>| {
            let runs = pixels[listed].chunk_by(|a, b| a + 1 == *b);
            runs.flat_map(|run| windows(run[0]..run[0] + run.len())).collect()
        };
        let mut part = heap::zeros(gradient.len())?;
        self.multiply(&heads, &windows, &mut part)?;
        lanes::combine(gradient, &part, T::plus);
        Ok(())
    }

    /// Copies these columns of each window into a row of `width` values. Its last vector may spill into
    /// the next row, so the panel needs one to spare.
    ///
    /// # Safety
    /// `windows` must be as [`tap_sources`] gives them.
    #[inline(always)]
    unsafe fn fill<S: Simd>(
        &self, simd: S, panel: &mut [T], width: usize, windows: &[*const T], group: usize,
        columns: Range<usize>,
    ) {
        let (depth, lanes, taps) = (self.depth, T::lanes::<S>(), self.geometry.taps());
        assert!(panel.len() >= (windows.len() / taps + 1) * width && columns.len() <= width);
        // Each vector's tap, its offset there, its length, and its offset in the row.
        let mut vectors = Vec::new();
        let mut column = columns.start;
        while column < columns.end {
            let (tap, offset) = (column / depth, column % depth);
            let len = lanes.min(depth - offset).min(columns.end - column);
            vectors.push((tap, group * depth + offset, len, column - columns.start));
            column += len;
        }
        for (pixel, window) in windows.chunks_exact(taps).enumerate() {
            let row = panel.as_mut_ptr().wrapping_add(pixel * width);
            for &(tap, from, len, to) in &vectors {
                // SAFETY: by the contract, and by the assertion.
                unsafe {
                    T::write(simd, row.add(to), lanes, T::read(simd, window[tap].add(from), len))
                };
            }
        }
    }
}
