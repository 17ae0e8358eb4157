//! Fourier transforms, on the `rustfft` crate.

use std::fmt;
use std::sync::{Arc, OnceLock};

use base::simd::vectorized;
use engine::parallel;
use ir::{Graph, Id, Linalg, Prim};
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};

use super::real::Real;
use super::{Body, allocating};

/// About how many numbers are copied to the result and then transformed there, while in the cache.
const TOGETHER: usize = 1 << 11;

/// The forward transform of `[rows, n, 1]`, whose imaginary parts are zeros that are not stored.
#[derive(PartialEq, Eq, Hash)]
pub struct OfReal;

impl fmt::Display for OfReal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("real_fourier")
    }
}

/// If the node can be [`OfReal`], returns the real parts.
pub fn real_parts(graph: &Graph, id: Id) -> Option<Id> {
    (graph[id].prim == Prim::Linalg(Linalg::Fourier { inverse: false })).then_some(())?;
    let pairs = &graph[graph[id].inputs[0]];
    let (Prim::Concat(2), &[real, imaginary]) = (&pairs.prim, &pairs.inputs[..]) else {
        return None;
    };
    let is_zero = graph[imaginary].prim == Prim::Broadcast
        && graph[graph[imaginary].inputs[0]].constant() == Some(0.0);
    is_zero.then_some(real)
}

/// The input's shape says whether it is real or complex.
pub fn kernel<T: Real + FftNum>(shape: &[usize], inverse: bool) -> Body {
    let (n, parts) = (shape[1], shape[2]);
    let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let transform = OnceLock::<Arc<dyn Fft<T>>>::new();
    // Bluestein's algorithm keeps tables and scratch space of up to four times the length each.
    allocating::<Complex<T>>(n.saturating_mul(16), move |io| {
        let transform = transform.get_or_init(|| FftPlanner::new().plan_fft(n, direction));
        let (input, work) = (io.input::<T>(0), n * (n.ilog2() as usize + 1));
        parallel::for_rows(io.output::<Complex<T>>(), n, work, |first, rows| {
            let mut scratch =
                vec![Complex::new(T::ZERO, T::ZERO); transform.get_inplace_scratch_len()];
            let len = TOGETHER.div_ceil(n) * n;
            for (input, rows) in
                input[first * n * parts..].chunks(len * parts).zip(rows.chunks_mut(len))
            {
                if parts == 1 {
                    vectorized(
                        #[inline(always)]
                        || {
                            rows.iter_mut()
                                .zip(input)
                                .for_each(|(to, &x)| *to = Complex::new(x, T::ZERO))
                        },
                    );
                } else {
                    rows.copy_from_slice(bytemuck::cast_slice(input));
                }
                transform.process_with_scratch(rows, &mut scratch);
            }
        });
    })
}
