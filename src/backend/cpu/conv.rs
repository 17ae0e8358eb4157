//! Direct convolution of channels-last data with a filter packed in panels.
//!
//! It is a matrix product whose left side is never built: a tile of output pixels keeps its sums
//! in registers, and for each tap reads its pixels' channels where they lie, or zeros for padding.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::matmul::MULTIPLY_ADDS_PER_OPERATION;
use super::real::Real;
use super::{Body, Io, infallible};
use crate::backend::geometry::Geometry;
use crate::base::{DType, simd};
use crate::engine::{Address, parallel};
use crate::ir::Epilogue;

/// Pixels in a tile. With four vectors each, their sums take 24 of 32 registers.
const TILE: usize = 6;
/// Pixels in a block, all of whose tiles use a slice of a panel while that is in cache.
const BLOCK: usize = 24 * TILE;
/// The size of that slice.
const SLICE_BYTES: usize = 128 << 10;

/// The panel width that wastes least on `filters` output channels.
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
    let widths = (1..=if registers >= 32 { 4 } else { 2 }).map(|vectors| vectors * lanes);
    // Each panel also costs about half a vector's time, to load the pixels again.
    widths.min_by_key(|width| filters.div_ceil(*width) * (2 * width + lanes)).unwrap_or(lanes)
}

/// An epilogue with its operands.
#[derive(Clone, Copy)]
pub struct Finish<'a, T> {
    bias: Option<&'a [T]>,
    residual: Option<&'a [T]>,
    bounds: Option<[T; 2]>,
}

impl<'a, T: Real> Finish<'a, T> {
    pub(super) fn new(epilogue: &Epilogue, io: &Io<'a>) -> Self {
        Self {
            bias: epilogue.bias_input().map(|input| io.input(input)),
            residual: epilogue.residual_input().map(|input| io.input(input)),
            bounds: epilogue.clamp.map(|_| epilogue.bounds().map(T::from_f64)),
        }
    }

    /// Finishes the vector that starts at `channel`, and at `offset` in the output.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &self, simd: S, mut sum: T::Vector<S>, channel: usize, offset: usize,
    ) -> T::Vector<S> {
        if let Some(bias) = self.bias {
            sum = T::add_vectors(simd, sum, T::load(simd, &bias[channel..]));
        }
        if let Some(residual) = self.residual {
            sum = T::add_vectors(simd, sum, T::load(simd, &residual[offset..]));
        }
        match self.bounds {
            Some(bounds) => T::clamp_vector(simd, sum, bounds),
            None => sum,
        }
    }
}

/// A run of one tap's channels.
struct Segment {
    tap: usize,
    channels: Range<usize>,
}

struct Layout {
    geometry: Geometry,
    groups: usize,
    width: usize,
    /// The consecutive input values that one tap reads.
    depth: usize,
    /// The panel's rows, in slices.
    slices: Vec<Vec<Segment>>,
}

impl Layout {
    fn new<T>(mut geometry: Geometry, groups: usize, width: usize) -> Self {
        let depth = geometry.merge_rows(groups);
        let rows = geometry.taps() * depth;
        let slice = rows.div_ceil((rows * width * size_of::<T>()).div_ceil(SLICE_BYTES));
        let segments = |first: usize| {
            let end = rows.min(first + slice);
            let of_tap = |tap: usize| {
                let start = tap * depth;
                Segment { tap, channels: first.max(start) - start..end.min(start + depth) - start }
            };
            (first / depth..end.div_ceil(depth)).map(of_tap).collect()
        };
        Self {
            geometry,
            groups,
            width,
            depth,
            slices: (0..rows).step_by(slice).map(segments).collect(),
        }
    }

    fn filters(&self) -> usize {
        self.geometry.output_channels / self.groups
    }

    fn panels_per_group(&self) -> usize {
        self.filters().div_ceil(self.width)
    }

    fn panel_len(&self) -> usize {
        self.geometry.taps() * self.depth * self.width
    }
}

pub fn kernel<T: Real>(
    geometry: Geometry, groups: usize, width: usize, epilogue: Epilogue,
) -> Body {
    let layout = Layout::new::<T>(geometry, groups, width);
    // Long enough to stand in for a tap of any group.
    let zeros = vec![T::ZERO; layout.depth * groups];
    let (pixels, panels) = (geometry.pixels(), groups * layout.panels_per_group());
    infallible(move |io| {
        let (input, filter, finish) =
            (io.input::<T>(0), io.input::<T>(1), Finish::new(&epilogue, &io));
        assert_eq!(input.len(), geometry.batch * geometry.input_area() * geometry.input_channels);
        assert_eq!(filter.len(), panels * layout.panel_len());
        let output = io.output::<T>().as_mut_ptr() as Address;

        let work = pixels.saturating_mul(filter.len()) / MULTIPLY_ADDS_PER_OPERATION;
        for_each_block(pixels, panels, work, |pixels, panels| {
            let zeros = &zeros;
            simd::arch().dispatch(Block {
                layout: &layout,
                input,
                filter,
                zeros,
                finish,
                output,
                pixels,
                panels,
            });
        });
    })
}

/// Calls `run(pixels, panels)` on blocks that cover the output, on the threads that `work` is worth.
pub fn for_each_block(
    pixels: usize, panels: usize, work: usize, run: impl Fn(Range<usize>, Range<usize>) + Sync,
) {
    let threads = parallel::threads_for(work);
    let tasks = if threads == 1 { 1 } else { 8 * threads };
    // Few pixels are split by panel instead, which also spares each thread reading every weight.
    let blocks = pixels.div_ceil(BLOCK).max(tasks.div_ceil(panels).min(pixels.div_ceil(4 * TILE)));
    let shares = tasks.div_ceil(blocks).min(panels);
    let part = |index: usize, parts: usize, total: usize| {
        index * total / parts..(index + 1) * total / parts
    };
    parallel::for_each(threads, 0..blocks * shares, |task| {
        run(part(task % blocks, blocks, pixels), part(task / blocks, shares, panels));
    });
}

/// For each pixel and then each tap, the first channel that it reads; `zeros` in the padding.
#[inline(always)]
pub fn tap_sources<T>(
    geometry: &Geometry, pixels: Range<usize>, input: &[T], zeros: &[T],
) -> Vec<*const T> {
    let Geometry { kernel, stride, pad, input_channels, .. } = *geometry;
    let source = |position: usize| input[position * input_channels..].as_ptr();
    if [kernel, stride, pad] == [[1; 3], [1; 3], [0; 3]] && geometry.input == geometry.output {
        return pixels.map(source).collect();
    }
    let mut sources = vec![zeros.as_ptr(); pixels.len() * geometry.taps()];
    for (pixel, sources) in pixels.zip(sources.chunks_exact_mut(geometry.taps())) {
        geometry.for_each_tap(pixel, |tap, position| sources[tap] = source(position));
    }
    sources
}

/// Some panels of some pixels. Blocks write disjoint parts of the output.
struct Block<'a, T> {
    layout: &'a Layout,
    input: &'a [T],
    filter: &'a [T],
    zeros: &'a [T],
    finish: Finish<'a, T>,
    output: Address,
    pixels: Range<usize>,
    panels: Range<usize>,
}

/// One slice of one panel, for a few pixels.
struct Tile<'a, T> {
    /// For each pixel and then each tap, the first channel of the input.
    sources: &'a [*const T],
    pixel: usize,
    /// Of the panel's group, among the input channels.
    first_channel: usize,
    /// The panel's output channels.
    filters: Range<usize>,
    panel: *const T,
    slice: usize,
}

impl<T: Real> WithSimd for Block<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let layout @ Layout { geometry, width, .. } = self.layout;
        let (taps, count) = (geometry.taps(), self.pixels.len());
        let sources = tap_sources(geometry, self.pixels.clone(), self.input, self.zeros);
        // Tiles are as even as can be, since a very short one would wait on its few sums.
        let tiles = count.div_ceil(TILE);
        let (short, longer) = (count / tiles, count % tiles);
        for panel in self.panels.clone() {
            let (group, first) =
                (panel / layout.panels_per_group(), panel % layout.panels_per_group() * width);
            let base = group * layout.filters();
            for slice in 0..layout.slices.len() {
                let mut row = 0;
                for index in 0..tiles {
                    let rows = short + usize::from(index < longer);
                    let tile = Tile {
                        sources: &sources[row * taps..][..rows * taps],
                        pixel: self.pixels.start + row,
                        first_channel: group * (geometry.input_channels / layout.groups),
                        filters: base + first..base + layout.filters().min(first + width),
                        panel: self.filter[panel * layout.panel_len()..].as_ptr(),
                        slice,
                    };
                    match width / T::lanes::<S>() {
                        1 => self.with_rows::<S, 1>(simd, rows, &tile),
                        2 => self.with_rows::<S, 2>(simd, rows, &tile),
                        3 if S::REGISTER_COUNT >= 32 => self.with_rows::<S, 3>(simd, rows, &tile),
                        4 if S::REGISTER_COUNT >= 32 => self.with_rows::<S, 4>(simd, rows, &tile),
                        _ => unreachable!("`panel_width` chose for this instruction set"),
                    }
                    row += rows;
                }
            }
        }
    }
}

impl<T: Real> Block<'_, T> {
    #[inline(always)]
    fn with_rows<S: Simd, const VECTORS: usize>(&self, simd: S, rows: usize, tile: &Tile<T>) {
        macro_rules! run {
            ($rows:literal) => {
                simd.vectorize(Multiply::<T, $rows, VECTORS>(self, tile))
            };
        }
        match rows {
            1 => run!(1),
            2 => run!(2),
            3 => run!(3),
            4 => run!(4),
            5 => run!(5),
            _ => run!(6),
        }
    }
}

/// The micro-kernel.
struct Multiply<'a, T, const ROWS: usize, const VECTORS: usize>(&'a Block<'a, T>, &'a Tile<'a, T>);

impl<T: Real, const ROWS: usize, const VECTORS: usize> WithSimd for Multiply<'_, T, ROWS, VECTORS> {
    type Output = ();

    #[inline(always)]
    #[expect(
        clippy::needless_range_loop,
        reason = "counted loops unroll, and keep the sums in registers"
    )]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(block, tile) = self;
        let Layout { geometry, depth, slices, .. } = block.layout;
        let (lanes, taps) = (T::lanes::<S>(), geometry.taps());

        let mut sums = [[T::splat(simd, T::ZERO); VECTORS]; ROWS];
        for Segment { tap, channels } in &slices[tile.slice] {
            let mut sources = [std::ptr::null(); ROWS];
            for row in 0..ROWS {
                sources[row] = tile.sources[row * taps + tap].wrapping_add(tile.first_channel);
            }
            let weights = tile.panel.cast::<[T::Vector<S>; VECTORS]>().wrapping_add(tap * depth);
            for channel in channels.clone() {
                // SAFETY: a panel has `depth` rows for each tap, and each source is followed by
                // `depth` values of its group, as `kernel` asserted of the operands' lengths.
                let weights = unsafe { weights.add(channel).read_unaligned() };
                for row in 0..ROWS {
                    // SAFETY: as above.
                    let x = T::splat(simd, unsafe { *sources[row].add(channel) });
                    for v in 0..VECTORS {
                        sums[row][v] = T::multiply_add(simd, [x, weights[v]], sums[row][v]);
                    }
                }
            }
        }

        let (resumes, ends) = (tile.slice > 0, tile.slice + 1 == slices.len());
        for (row, sums) in sums.into_iter().enumerate() {
            let offset = (tile.pixel + row) * geometry.output_channels + tile.filters.start;
            // SAFETY: these channels of this pixel lie in the output, and belong to this block.
            let out = unsafe {
                std::slice::from_raw_parts_mut(
                    (block.output as *mut T).add(offset),
                    tile.filters.len(),
                )
            };
            for v in 0..VECTORS {
                let Some(out) = out.get_mut(v * lanes..).filter(|out| !out.is_empty()) else {
                    break;
                };
                let mut sum = sums[v];
                if resumes {
                    sum = T::add_vectors(simd, sum, T::load(simd, out));
                }
                if ends {
                    sum = block.finish.apply(
                        simd,
                        sum,
                        tile.filters.start + v * lanes,
                        offset + v * lanes,
                    );
                }
                T::store(simd, out, sum);
            }
        }
    }
}
