//! Cholesky factors of small matrices, several at once: each lane of a vector has its own matrix.
//! One such matrix alone would spend its time waiting for square roots and quotients.

use base::simd::{keep_iterations_apart, vectorized};
use engine::parallel;

use crate::lanes::LANES;
use crate::real::Real;
use crate::{Body, infallible};

/// Whether a stack of matrices with this side is best factored in this way.
pub fn suits(batch: usize, n: usize) -> bool {
    n <= 8 * batch.min(LANES)
}

pub fn cholesky<T: Real + Into<f64>>(n: usize) -> Body {
    infallible(move |io| {
        let (input, group) = (io.input::<T>(0), LANES * n * n);
        parallel::for_rows(io.output::<T>(), group, group * (2 + n / 32), |first, output| {
            let mut lanes = vec![[T::ONE; LANES]; n * n];
            for (matrices, factors) in
                input[first * group..].chunks(group).zip(output.chunks_mut(group))
            {
                let lower_columns = || (0..n).map(|j| j * n + j..(j + 1) * n);
                for (lane, matrix) in matrices.chunks_exact(n * n).enumerate() {
                    for column in lower_columns() {
                        let pairs = lanes[column.clone()].iter_mut().zip(&matrix[column]);
                        pairs.for_each(|(lanes, &x)| lanes[lane] = x);
                    }
                }
                let is_definite = vectorized(
                    #[inline(always)]
                    || factor(&mut lanes, n),
                );
                for (lane, factor) in factors.chunks_exact_mut(n * n).enumerate() {
                    factor.iter_mut().zip(&lanes).for_each(|(x, lanes)| *x = lanes[lane]);
                    if !is_definite[lane] {
                        factor[0] = T::from_f64(f64::NAN);
                    }
                }
            }
        });
    })
}

/// Factors the lower triangles of column-major matrices in place.
#[inline(always)]
fn factor<T: Real + Into<f64>>(matrices: &mut [[T; LANES]], n: usize) -> [bool; LANES] {
    let mut is_definite = [true; LANES];
    for j in 0..n {
        let (earlier, rest) = matrices.split_at_mut(j * n);
        let column = &mut rest[j..n];
        for other in earlier.chunks_exact(n) {
            let mut weights = other[j];
            weights.iter_mut().for_each(|weight| *weight = weight.times(T::from_f64(-1.0)));
            for (sums, &values) in column.iter_mut().zip(&other[j..]) {
                keep_iterations_apart();
                let mut results = *sums;
                for lane in 0..LANES {
                    results[lane] = results[lane].plus(values[lane].times(weights[lane]));
                }
                *sums = results;
            }
        }
        let mut scales = [0.0; LANES];
        for lane in 0..LANES {
            let pivot: f64 = column[0][lane].into();
            is_definite[lane] &= (pivot > 0.0) & (pivot < f64::INFINITY);
            (column[0][lane], scales[lane]) = (T::from_f64(pivot.sqrt()), pivot.sqrt().recip());
        }
        for values in &mut column[1..] {
            keep_iterations_apart();
            for lane in 0..LANES {
                values[lane] = T::from_f64(values[lane].into() * scales[lane]);
            }
        }
    }
    is_definite
}
