//! Uniform numbers from Philox4x32-10. `kernels/variates.cuh` produces the same ones.

use base::simd::vectorized;
use bytemuck::{Pod, Zeroable};
use engine::parallel;
use ir::philox;

use super::{Body, infallible};

pub trait Uniform: Pod + Send {
    /// The numbers that one counter gives.
    type Block: Pod;

    fn block(bits: [u32; 4]) -> Self::Block;
}

impl Uniform for f32 {
    type Block = [f32; 4];

    #[inline(always)]
    fn block([a, b, c, d]: [u32; 4]) -> [f32; 4] {
        let fraction = |bits: u32| (bits >> 8) as f32 / (1 << 24) as f32;
        [fraction(a), fraction(b), fraction(c), fraction(d)]
    }
}

impl Uniform for f64 {
    type Block = [f64; 2];

    #[inline(always)]
    fn block([a, b, c, d]: [u32; 4]) -> [f64; 2] {
        // The sum is exact. Few processors have a vector conversion of 64-bit integers.
        let fraction = |high: u32, low: u32| {
            (f64::from(high) * f64::from(1 << 21) + f64::from(low >> 11)) / (1u64 << 53) as f64
        };
        [fraction(a, b), fraction(c, d)]
    }
}

/// Each number has 16 bits.
impl Uniform for i32 {
    type Block = [i32; 8];

    #[inline(always)]
    fn block(bits: [u32; 4]) -> [i32; 8] {
        std::array::from_fn(|at| i32::from((bits[at / 2] >> (at % 2 * 16)) as u16))
    }
}

pub fn uniform<T: Uniform>(stream: u32, draw: u32) -> Body {
    let per_block = size_of::<T::Block>() / size_of::<T>();
    infallible(move |io| {
        let (seed, run) = (io.rng.seed, io.rng.offset + u64::from(draw));
        parallel::for_rows(io.output::<T>(), per_block, 8, |first, out| {
            let (whole, rest) = out.split_at_mut(out.len() / per_block * per_block);
            let (whole, mut last) = (bytemuck::cast_slice_mut(whole), [T::Block::zeroed()]);
            fill::<T>(seed, run, stream, first, whole);
            if !rest.is_empty() {
                fill::<T>(seed, run, stream, first + whole.len(), &mut last);
                rest.copy_from_slice(&bytemuck::cast_slice(&last)[..rest.len()]);
            }
        });
    })
}

fn fill<T: Uniform>(seed: u64, run: u64, stream: u32, first: usize, blocks: &mut [T::Block]) {
    vectorized(
        #[inline(always)]
        move || {
            for (block, out) in (first as u64..).zip(blocks) {
                // The counter has 40 bits for the block, 24 for the stream and 64 for the run.
                let counter = [
                    block as u32,
                    (block >> 32) as u32 | stream << 8,
                    run as u32,
                    (run >> 32) as u32,
                ];
                *out = T::block(philox(counter, [seed as u32, (seed >> 32) as u32]));
            }
        },
    );
}
