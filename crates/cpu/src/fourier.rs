//! Fourier transforms, on the `rustfft` crate.

use std::sync::OnceLock;

use engine::parallel;
use rustfft::num_complex::Complex;
use rustfft::{FftDirection, FftNum, FftPlannerScalar};

use super::real::Real;
use super::{Body, allocating};

pub fn kernel<T: Real + FftNum>(n: usize, inverse: bool) -> Body {
    let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let transform = OnceLock::new();
    // Bluestein's algorithm keeps tables and scratch space of up to four times the length each.
    allocating::<Complex<T>>(n.saturating_mul(16), move |io| {
        let transform = transform.get_or_init(|| FftPlannerScalar::new().plan_fft(n, direction));
        let (input, output) = (io.input::<Complex<T>>(0), io.output::<Complex<T>>());
        output.copy_from_slice(input);
        let work = 4 * n * (n.ilog2() as usize + 1);
        parallel::for_rows(output, n, work, |_, rows| transform.process(rows));
    })
}
