//! Uniform numbers from Philox4x32-10. `kernels/random.cu` produces the same ones.

use base::simd::vectorized;
use engine::parallel;
use ir::philox;

use super::real::Real;
use super::{Body, infallible};

/// Each counter gives 16 bytes of output: four float32 numbers or two float64 ones.
pub fn uniform<T: Real>(stream: u32, draw: u32) -> Body {
    infallible(move |io| {
        let (seed, run) = (io.rng.seed, io.rng.offset + u64::from(draw));
        let per_counter = 16 / size_of::<T>();
        let fill = |first: usize, out: &mut [T]| {
            vectorized(
                #[inline(always)]
                || {
                    for (block, out) in (first as u64..).zip(out.chunks_mut(16 / size_of::<T>())) {
                        // The counter has 40 bits for the block, 24 for the stream and 64 for the
                        // run.
                        let counter = [
                            block as u32,
                            (block >> 32) as u32 | stream << 8,
                            run as u32,
                            (run >> 32) as u32,
                        ];
                        let bits = philox(counter, [seed as u32, (seed >> 32) as u32]);
                        for (i, out) in out.iter_mut().enumerate() {
                            *out = T::from_f64(match size_of::<T>() {
                                4 => f64::from(bits[i] >> 8) / f64::from(1 << 24),
                                _ => {
                                    ((u64::from(bits[2 * i]) << 32 | u64::from(bits[2 * i + 1]))
                                        >> 11) as f64
                                        / (1u64 << 53) as f64
                                }
                            });
                        }
                    }
                },
            )
        };
        parallel::for_rows(io.output::<T>(), per_counter, 40, fill);
    })
}
