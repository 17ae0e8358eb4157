//! Direct convolution with a filter packed in panels.
//!
//! It is a matrix product whose left side is never built: a tile of output pixels keeps its sums
//! in registers, and for each tap reads its pixels' channels where they lie, or zeros for padding.

use std::ops::Range;

use backend::Epilogue;
use backend::geometry::Geometry;
use base::Result;
use base::simd::CACHE_LINE;
use engine::parallel;
use pulp::{Simd, WithSimd};

use super::Operands;
use super::element::Element;
use super::finish::{Finish, Patch};
use super::tile::{self, Segment, Strip};
use crate::matmul::MULTIPLY_ADDS_PER_OPERATION;
use crate::{Body, body, require_room_each};

/// The pixels in a block. All tiles of a block use one slice of a panel while that is in cache.
pub const BLOCK: usize = 24 * tile::ROWS;
/// The size of one slice of a panel, in bytes.
const SLICE_BYTES: usize = 128 << 10;
/// An output of this size is not likely to be in a core's own cache.
const STREAMED_BYTES: usize = 2 << 20;

pub fn kernel<T: Element>(
    geometry: Geometry, groups: usize, width: usize, epilogue: Epilogue,
) -> Body {
    let (direct, all) = (Direct::<T>::new(geometry, groups, width), 0..geometry.pixels());
    body(move |io| {
        let (input, filter, finish) =
            (io.input(0), io.input(1), Finish::new(&epilogue, &io.inputs));
        direct.run(std::slice::from_ref(&all), input, filter, finish, io.output())
    })
}

pub struct Direct<T> {
    geometry: Geometry,
    groups: usize,
    width: usize,
    /// The number of rows in a panel, and in each of its slices. A row has `width` lanes.
    rows: usize,
    slice_rows: usize,
    slices: Vec<Vec<Segment>>,
    streams: bool,
    /// Zeros that are read in place of padding, long enough for a tap of any group.
    zeros: Vec<T>,
}

impl<T: Element> Direct<T> {
    pub fn new(mut geometry: Geometry, groups: usize, width: usize) -> Self {
        let depth = geometry.merge_rows(groups) / T::PER_LANE;
        let rows = geometry.taps() * depth;
        // Between slices the sums wait in the output, so one that would round them gets a single slice.
        let bytes = if T::PER_LANE == 1 { rows * width * size_of::<T>() } else { 1 };
        let slice_rows = rows.div_ceil(bytes.div_ceil(SLICE_BYTES));
        let segments = |first: usize| {
            let end = rows.min(first + slice_rows);
            let of_tap = |tap: usize| {
                let start = tap * depth;
                Segment { tap, channels: first.max(start) - start..end.min(start + depth) - start }
            };
            (first / depth..end.div_ceil(depth)).map(of_tap).collect()
        };
        let slices = (0..rows).step_by(slice_rows).map(segments).collect();
        let streams =
            geometry.pixels() * geometry.output_channels * size_of::<T>() >= STREAMED_BYTES;
        let zeros = vec![T::zeroed(); depth * groups * T::PER_LANE];
        Self { geometry, groups, width, rows, slice_rows, slices, streams, zeros }
    }

    fn filters(&self) -> usize {
        self.geometry.output_channels / self.groups
    }

    fn panels_per_group(&self) -> usize {
        self.filters().div_ceil(self.width)
    }

    fn panels(&self) -> usize {
        self.groups * self.panels_per_group()
    }

    /// Computes these ranges of the output's pixels, which must not overlap.
    pub(super) fn run(
        &self, ranges: &[Range<usize>], input: &[T], filter: &[T], finish: Finish<T>,
        output: &mut [T],
    ) -> Result<()> {
        require_room_each::<*const T>(BLOCK * self.geometry.taps())?;
        let operands = Operands::whole(&self.geometry, input, filter, finish, output);
        assert!(ranges.iter().all(|range| range.end <= self.geometry.pixels()));
        let pixels: usize = ranges.iter().map(Range::len).sum();
        let work = pixels.saturating_mul(filter.len()) / MULTIPLY_ADDS_PER_OPERATION;
        let compute =
            |pixels, panels| T::dispatch(Block { direct: self, operands, pixels, panels });
        if let [Range { start, .. }] = ranges {
            for_each_block(pixels, self.panels(), work, |pixels, panels| {
                compute(start + pixels.start..start + pixels.end, panels)
            });
            return Ok(());
        }
        // The ranges are short, so a panel stays in cache while it serves many of them.
        let tasks = self.panels() * ranges.len();
        parallel::for_ranges(tasks, work, |tasks| {
            for (panel, range) in tasks.map(|task| (task / ranges.len(), task % ranges.len())) {
                let Range { start, end } = ranges[range];
                let blocks = tile::tiles(end - start, BLOCK);
                blocks.for_each(|it| compute(start + it.start..start + it.end, panel..panel + 1));
            }
        });
        Ok(())
    }

    /// # Safety
    /// As for [`Operands`].
    pub(super) unsafe fn compute(&self, operands: Operands<T>, pixels: Range<usize>) {
        for block in tile::tiles(pixels.len(), BLOCK) {
            let pixels = pixels.start + block.start..pixels.start + block.end;
            T::dispatch(Block { direct: self, operands, pixels, panels: 0..self.panels() });
        }
    }
}

/// Calls `run(pixels, panels)` on blocks that cover the output, on the threads that `work` is
/// worth.
pub fn for_each_block(
    pixels: usize, panels: usize, work: usize, run: impl Fn(Range<usize>, Range<usize>) + Sync,
) {
    let threads = parallel::threads_for(work);
    let tasks = if threads == 1 { 1 } else { 8 * threads };
    // If there are few pixels, tasks split the panels instead, so no thread reads every weight.
    let for_threads = tasks.div_ceil(panels).min(pixels.div_ceil(4 * tile::ROWS));
    let blocks = pixels.div_ceil(BLOCK).max(for_threads);
    let shares = tasks.div_ceil(blocks).min(panels);
    parallel::in_shares(threads, 0..blocks * shares, |task| {
        run(
            parallel::part(task / shares, blocks, pixels),
            parallel::part(task % shares, shares, panels),
        );
    });
}

/// For each pixel and then each tap, a pointer to the first channel read; `zeros` in the padding.
#[inline(always)]
pub fn tap_sources<T>(
    geometry: &Geometry, pixels: Range<usize>, input: *const T, zeros: &[T],
) -> Vec<*const T> {
    let Geometry { kernel, stride, pad, input_channels, .. } = *geometry;
    let source = |position: usize| input.wrapping_add(position * input_channels);
    if [kernel, stride, pad] == [[1; 3], [1; 3], [0; 3]] && geometry.input == geometry.output {
        return pixels.map(source).collect();
    }
    let (first, taps) = (pixels.start, geometry.taps());
    let mut sources = vec![zeros.as_ptr(); pixels.len() * taps];
    for run in geometry.runs(pixels) {
        geometry.for_each_tap(run.start, |tap, position| {
            for i in 0..run.len() {
                sources[(run.start + i - first) * taps + tap] = source(position + i * stride[2]);
            }
        });
    }
    sources
}

/// A range of panels for a range of pixels. Blocks write disjoint parts of the output.
struct Block<'a, T: Element> {
    direct: &'a Direct<T>,
    operands: Operands<'a, T>,
    pixels: Range<usize>,
    panels: Range<usize>,
}

impl<T: Element> WithSimd for Block<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let direct @ &Direct { ref geometry, width, slice_rows, ref slices, .. } = self.direct;
        let Operands { input, filter, finish, output } = self.operands;
        let row_len = width * T::PER_LANE;
        assert_eq!(filter.len(), direct.panels() * direct.rows * row_len);
        let (taps, step, output) = (geometry.taps(), geometry.output_channels, output as _);
        let sources = tap_sources(geometry, self.pixels.clone(), input as _, &direct.zeros);
        let tiles = self.pixels.len().div_ceil(tile::ROWS);
        // While they work on one slice, the tiles together prefetch the next.
        let pace = (row_len * size_of::<T>()).div_ceil(tiles).min(CACHE_LINE);
        for panel in self.panels {
            let group = panel / direct.panels_per_group();
            let first = panel % direct.panels_per_group() * width;
            let channel = group * direct.filters() + first;
            let channels = width.min(direct.filters() - first);
            let skipped = group * (geometry.input_channels / direct.groups) / T::PER_LANE;
            let offset = self.pixels.start * step + channel;
            for (slice, segments) in slices.iter().enumerate() {
                let row = panel * direct.rows + slice * slice_rows;
                let weights = filter[row * row_len..].as_ptr();
                let strip = Strip {
                    sources: &sources,
                    taps,
                    skipped,
                    spacing: 1,
                    segments,
                    weights,
                    width,
                    ahead: (weights.wrapping_add(slice_rows * row_len), pace),
                    patch: Patch { output, offset, channel, step, channels, resumes: slice > 0 },
                    streams: direct.streams && (slice == 0 || slice + 1 == slices.len()),
                    finish: if slice + 1 < slices.len() { &Finish::NOTHING } else { &finish },
                };
                // SAFETY: by the contract of `Operands`.
                unsafe { strip.multiply(simd) };
            }
        }
    }
}
