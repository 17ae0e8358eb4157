//! Convolution in which each channel has a filter of its own, vectorised along the channels.
//!
//! It also serves groups that are narrower than a vector. Their lanes then trade places, until each has
//! met all the channels of its group.

use std::ops::Range;
use std::slice;

use backend::Epilogue;
use backend::geometry::Geometry;
use base::DType;
use bytemuck::{cast_slice, cast_slice_mut};
use engine::parallel;
use ir::{Func, Val};
use pulp::{Simd, WithSimd};

use super::element::Element;
use super::finish::{Finish, Patch};
use super::{Operands, tile};
use crate::real::{Real, Wide};
use crate::{Body, allocating};

/// How many pixels share each load of weights.
const TILE: usize = 4;

pub fn forward<T: Element>(geometry: Geometry, epilogue: Epilogue) -> Body {
    allocating::<Tap<T>>(geometry.taps(), move |io| {
        let (input, filter) = (io.input::<T>(0), io.input(1));
        let finish = Finish::new(&epilogue, &io.inputs);
        let operands = Operands::whole(&geometry, input, filter, finish, io.output());
        let work = geometry.pixels().saturating_mul(filter.len()) / 4;
        // SAFETY: the operands are whole, and the ranges are apart.
        let compute = |pixels| unsafe { compute(&geometry, operands, pixels) };
        parallel::for_ranges(geometry.pixels(), work, compute);
    })
}

/// # Safety
/// As for [`Operands`].
pub(super) unsafe fn compute<T: Element>(
    geometry: &Geometry, operands: Operands<T>, pixels: Range<usize>,
) {
    let of_turn = geometry.taps() * geometry.input_channels;
    let depth = (operands.filter.len() / of_turn).max(1);
    assert_eq!(operands.filter.len(), depth * of_turn);
    T::dispatch(Block { geometry: *geometry, depth, operands, pixels });
}

struct Block<'a, T: Element> {
    geometry: Geometry,
    /// The channels in a group.
    depth: usize,
    operands: Operands<'a, T>,
    pixels: Range<usize>,
}

/// Where a tap of a run's first pixel starts, in the input and in the filter.
type Tap<T> = [*const T; 2];

impl<T: Element> WithSimd for Block<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let channels = self.geometry.input_channels;
        let mut taps = Vec::with_capacity(self.geometry.taps());
        for run in self.geometry.runs(self.pixels.clone()) {
            taps.clear();
            self.geometry.for_each_tap(run.start, |tap, position| {
                let x = (self.operands.input as *const T).wrapping_add(position * channels);
                taps.push([x, self.operands.filter[tap * self.depth * channels..].as_ptr()]);
            });
            let tiled = run.len() / TILE * TILE;
            for index in (0..tiled).step_by(TILE) {
                self.pixels::<S, TILE>(simd, &taps, run.start, index);
            }
            for index in tiled..run.len() {
                self.pixels::<S, 1>(simd, &taps, run.start, index);
            }
        }
    }
}

impl<T: Element> Block<'_, T> {
    /// Computes `PIXELS` pixels of the run that begins at pixel `first`, starting `index` pixels
    /// in.
    #[inline(always)]
    fn pixels<S: Simd, const PIXELS: usize>(
        &self, simd: S, taps: &[Tap<T>], first: usize, index: usize,
    ) {
        let (step, lanes) = (self.geometry.input_channels, T::Sum::lanes::<S>());
        let patch = |channel: usize, channels: usize| {
            let offset = (first + index) * step + channel;
            Patch {
                output: self.operands.output as _,
                offset,
                channel,
                step,
                channels,
                resumes: false,
            }
        };
        if self.depth > 1 && size_of::<T::Sum>() == size_of::<f32>() {
            let paired = step - step % (2 * lanes);
            for channel in (0..paired).step_by(2 * lanes) {
                self.groups::<S, PIXELS, 2>(simd, taps, index, patch(channel, 2 * lanes));
            }
            for channel in (paired..step).step_by(lanes) {
                self.groups::<S, PIXELS, 1>(
                    simd,
                    taps,
                    index,
                    patch(channel, lanes.min(step - channel)),
                );
            }
            return;
        }
        let mut channel = 0;
        while channel + 4 * lanes <= step && (PIXELS == 1 || S::REGISTER_COUNT >= 32) {
            self.tile::<S, PIXELS, 4>(simd, taps, index, patch(channel, 4 * lanes));
            channel += 4 * lanes;
        }
        while channel + 2 * lanes <= step {
            self.tile::<S, PIXELS, 2>(simd, taps, index, patch(channel, 2 * lanes));
            channel += 2 * lanes;
        }
        if channel + lanes <= step {
            self.tile::<S, PIXELS, 1>(simd, taps, index, patch(channel, lanes));
            channel += lanes;
        }
        if channel < step {
            self.tile::<S, PIXELS, 1>(simd, taps, index, patch(channel, step - channel));
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const PIXELS: usize, const VECTORS: usize>(
        &self, simd: S, taps: &[Tap<T>], index: usize, patch: Patch<T>,
    ) {
        let (lanes, advance) = (T::Sum::lanes::<S>(), self.geometry.stride[2] * patch.step);
        let len = patch.channels.min(lanes);
        let mut sums = [[T::Sum::splat(simd, Wide::ZERO); VECTORS]; PIXELS];
        // SAFETY: every pixel of a run has its taps inside the input, and the rest is the contract
        // of `Operands`.
        unsafe {
            for &[x, w] in taps {
                let (x, w) = (x.add(index * advance + patch.channel), w.add(patch.channel));
                for v in 0..VECTORS {
                    let weights = T::read_sums(simd, w.add(v * lanes), len);
                    for (pixel, sums) in sums.iter_mut().enumerate() {
                        let values = T::read_sums(simd, x.add(pixel * advance + v * lanes), len);
                        sums[v] = T::Sum::multiply_add(simd, [values, weights], sums[v]);
                    }
                }
            }
            self.operands.finish.store(simd, patch, sums);
        }
    }

    /// A [`tile`](Self::tile) of groups, whose lanes meet the channels in the order of [`partners`].
    #[inline(always)]
    #[expect(
        clippy::needless_range_loop,
        reason = "counted loops unroll, and keep the sums in registers"
    )]
    fn groups<S: Simd, const PIXELS: usize, const VECTORS: usize>(
        &self, simd: S, taps: &[Tap<T>], index: usize, patch: Patch<T>,
    ) {
        let (lanes, advance) = (T::Sum::lanes::<S>(), self.geometry.stride[2] * patch.step);
        let len = if VECTORS > 1 { lanes } else { patch.channels };
        let mut sums = [[T::Sum::splat(simd, Wide::ZERO); VECTORS]; PIXELS];
        let mut values = sums;
        // SAFETY: as in `tile`.
        unsafe {
            for &[x, w] in taps {
                let (x, w) = (x.add(index * advance + patch.channel), w.add(patch.channel));
                for pixel in 0..PIXELS {
                    for v in 0..VECTORS {
                        values[pixel][v] =
                            T::read_sums(simd, x.add(pixel * advance + v * lanes), len);
                    }
                }
                for turn in 0..self.depth {
                    trade_for::<T::Sum, S>(turn, values.as_flattened_mut());
                    for v in 0..VECTORS {
                        let weights = T::read_sums(simd, w.add(turn * patch.step + v * lanes), len);
                        for pixel in 0..PIXELS {
                            let factors = [values[pixel][v], weights];
                            sums[pixel][v] = T::Sum::multiply_add(simd, factors, sums[pixel][v]);
                        }
                    }
                }
            }
            self.operands.finish.store(simd, patch, sums);
        }
    }
}

/// Moves the lanes of each group on from the turn before.
#[inline(always)]
pub fn trade_for<T: Real, S: Simd>(turn: usize, vectors: &mut [T::Vector<S>]) {
    match turn.trailing_zeros() {
        0 => trade::<T, S, 1>(vectors),
        1 => trade::<T, S, 2>(vectors),
        2 => trade::<T, S, 4>(vectors),
        _ => {}
    }
}

/// Swaps the lanes whose numbers differ in that bit alone.
#[inline(always)]
fn trade<T: Real, S: Simd, const BIT: usize>(vectors: &mut [T::Vector<S>]) {
    for vector in vectors {
        let before = [*vector];
        let (from, to): (&[T], &mut [T]) =
            (cast_slice(&before), cast_slice_mut(slice::from_mut(vector)));
        for lane in 0..to.len() {
            to[lane] = from[(lane ^ BIT) % from.len()];
        }
    }
}

/// Whether [`forward`] takes so many groups, each of so many channels and filters.
pub fn takes(dtype: DType, groups: usize, channels: usize, filters: usize) -> bool {
    let is_narrow = groups > 1 && dtype.widened() == DType::F32 && channels < tile::lanes(dtype);
    channels == filters && (channels == 1 || channels.is_power_of_two() && is_narrow)
}

/// For each turn, the channel of its group that each filter meets. They follow a Gray code, so that one
/// [`trade`] leads to the next turn.
pub fn partners(depth: usize) -> Val {
    let (turn, filter) = (Val::iota(depth).expand(1), Val::iota(depth).expand(0));
    Func::BitXor.apply(&[Func::BitXor.apply(&[turn, turn / 2]), filter])
}
