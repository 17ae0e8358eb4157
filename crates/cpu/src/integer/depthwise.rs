//! Integer convolution in which each channel has a filter of its own. No sum mixes channels, so
//! dot-product instructions are of no use, and the kernel vectorises along the channels instead.

use backend::Task;
use backend::geometry::Geometry;
use base::simd::vectorized;
use bytemuck::Pod;
use engine::parallel;

use super::finish::{self, Finish, Patch};
use crate::{Body, allocating};

/// How many channels' sums stay in registers.
const LANES: usize = 32;
/// How many sums go through the epilogue together.
const PATCH: usize = 4096;

pub fn kernel<T: Pod + Into<i32> + Sync>(task: &Task) -> Body {
    let (geometry, write) = (Geometry::of_convolution(task).0, finish::writer(task));
    let (pixels, channels) = (geometry.pixels(), geometry.input_channels);
    let (rows, epilogue) = (PATCH.div_ceil(channels), task.epilogue);
    allocating::<i32>(rows * channels + 8 * geometry.taps(), move |io| {
        let (input, filter, start) = (io.input::<T>(0), io.input::<i32>(1), io.input::<i32>(2));
        let finish = Finish::new(io, epilogue, channels);
        let threads = parallel::threads_for(pixels * channels * geometry.taps() / 4);
        parallel::for_each(threads, (0..pixels).step_by(rows), |first| {
            let pixels = first..pixels.min(first + rows);
            let (mut sums, mut taps) = (start.repeat(pixels.len()), Vec::new());
            vectorized(
                #[inline(always)]
                || {
                    for (pixel, sums) in pixels.clone().zip(sums.chunks_exact_mut(channels)) {
                        taps.clear();
                        geometry.for_each_tap(pixel, |tap, position| {
                            taps.push((&input[position * channels..], &filter[tap * channels..]));
                        });
                        let done = add::<T, LANES>(&taps, sums, 0);
                        let done = add::<T, 8>(&taps, sums, done);
                        add::<T, 1>(&taps, sums, done);
                    }
                },
            );
            let patch = Patch { sums: &sums, width: channels, pixels, filters: 0..channels };
            // SAFETY: these pixels are the output's, and no other task has them.
            unsafe { write(&finish, &patch) };
        });
    })
}

/// Adds the taps' products to the sums from `channel` on, `N` at a time while that many are left.
/// Returns the first channel that it has not done.
#[inline(always)]
fn add<T: Pod + Into<i32>, const N: usize>(
    taps: &[(&[T], &[i32])], sums: &mut [i32], mut channel: usize,
) -> usize {
    while let Some(out) = sums[channel..].first_chunk_mut::<N>() {
        let mut totals = *out;
        for (x, w) in taps {
            let (x, w) = (&x[channel..][..N], &w[channel..][..N]);
            for lane in 0..N {
                totals[lane] = totals[lane].wrapping_add(x[lane].into() * w[lane]);
            }
        }
        *out = totals;
        channel += N;
    }
    channel
}
