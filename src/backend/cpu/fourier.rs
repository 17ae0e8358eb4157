//! Fourier transforms, on the `rustfft` crate.

use rustfft::num_complex::Complex;
use rustfft::{FftDirection, FftNum, FftPlannerScalar};

use super::real::Real;
use super::{Body, infallible};
use crate::engine::parallel;

pub fn kernel<T: Real + FftNum>(n: usize, inverse: bool) -> Body {
    let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let transform = FftPlannerScalar::new().plan_fft(n, direction);
    infallible(move |io| {
        let (input, output) = (io.input::<Complex<T>>(0), io.output::<Complex<T>>());
        output.copy_from_slice(input);
        let work = 4 * n * (n.ilog2() as usize + 1);
        parallel::for_rows(output, n, work, |_, rows| transform.process(rows));
    })
}
