//! Uniform numbers from Philox4x32-10. `kernels/random.cu` produces the same ones.

use super::real::Real;
use super::{Body, infallible};
use crate::base::simd::vectorized;
use crate::engine::parallel;

#[inline(always)]
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let first = u64::from(counter[0]) * 0xD251_1F53;
        let second = u64::from(counter[2]) * 0xCD9E_8D57;
        counter = [
            (second >> 32) as u32 ^ counter[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ counter[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    counter
}

/// Each counter gives 16 bytes of output: four float32 numbers or two float64 ones.
pub fn uniform<T: Real>(stream: u32) -> Body {
    infallible(move |io| {
        let (seed, run) = (io.ticket.seed, io.ticket.run);
        let per_counter = 16 / size_of::<T>();
        let fill = |first: usize, out: &mut [T]| {
            vectorized(
                #[inline(always)]
                || {
                    for (block, out) in (first as u64..).zip(out.chunks_mut(16 / size_of::<T>())) {
                        // 40 bits count blocks, 24 streams, and 64 runs.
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

#[cfg(test)]
mod tests {
    /// The known-answer vectors published with the algorithm (Salmon and others, 2011).
    #[test]
    fn philox_gives_the_published_answers() {
        assert_eq!(
            super::philox([0; 4], [0; 2]),
            [0x6627_E8D5, 0xE169_C58D, 0xBC57_AC4C, 0x9B00_DBD8]
        );
        assert_eq!(
            super::philox([!0; 4], [!0; 2]),
            [0x408F_276D, 0x41C8_3B0E, 0xA20B_C7C6, 0x6D54_51FD]
        );
    }
}
