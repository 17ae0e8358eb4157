//! Small matrices, several at once: each lane of a vector has its own matrix. One such matrix alone
//! would spend its time waiting for square roots and quotients, and on the overhead of short loops.

use std::hint::select_unpredictable;

use base::simd::{keep_iterations_apart, vectorized};
use engine::parallel;
use ir::Triangle;

use crate::lanes::LANES;
use crate::real::Real;
use crate::{Body, infallible};

/// An element of each matrix in a group.
type Lanes<T> = [T; LANES];

/// Whether Cholesky factors of a stack of matrices with this side are best found in this way.
pub fn suits_cholesky(batch: usize, n: usize) -> bool {
    n <= 8 * batch.min(LANES)
}

/// The same for LU factors, and for triangular systems with no more right-hand sides than that.
pub fn suits(batch: usize, n: usize) -> bool {
    n <= (2 * batch).min(12)
}

/// Copies up to `LANES` matrices into the lanes. Any further lanes keep what they had.
#[inline(always)]
fn interleave<T: Copy>(matrices: &[T], lanes: &mut [Lanes<T>]) {
    for (lane, matrix) in matrices.chunks_exact(lanes.len()).enumerate().take(LANES) {
        lanes.iter_mut().zip(matrix).for_each(|(lanes, &x)| {
            keep_iterations_apart();
            lanes[lane] = x
        });
    }
}

#[inline(always)]
fn separate<T: Copy>(lanes: &[Lanes<T>], matrices: &mut [T]) {
    for (lane, matrix) in matrices.chunks_exact_mut(lanes.len()).enumerate().take(LANES) {
        matrix.iter_mut().zip(lanes).for_each(|(x, lanes)| {
            keep_iterations_apart();
            *x = lanes[lane]
        });
    }
}

#[inline(always)]
fn each<T>(value: impl Fn(usize) -> T) -> Lanes<T> {
    keep_iterations_apart();
    [value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)]
}

/// `targets -= values * weights`.
#[inline(always)]
fn subtract_scaled<T: Real>(targets: &mut [Lanes<T>], values: &[Lanes<T>], weights: Lanes<T>) {
    for (target, values) in targets.iter_mut().zip(values) {
        *target = each(|lane| target[lane] - values[lane].times(weights[lane]));
    }
}

pub fn cholesky<T: Real + Into<f64>>(n: usize) -> Body {
    infallible(move |io| {
        let (input, group) = (io.input::<T>(0), LANES * n * n);
        parallel::for_rows(io.output::<T>(), group, group * (2 + n / 32), |first, output| {
            let mut lanes = vec![[T::ONE; LANES]; n * n];
            for (matrices, factors) in
                input[first * group..].chunks(group).zip(output.chunks_mut(group))
            {
                interleave(matrices, &mut lanes);
                vectorized(
                    #[inline(always)]
                    || factor_definite(&mut lanes, n),
                );
                separate(&lanes, factors);
            }
        });
    })
}

/// Factors the lower triangles of column-major matrices in place. One that is not positive definite
/// gets NaN as its first element.
#[inline(always)]
fn factor_definite<T: Real + Into<f64>>(matrices: &mut [Lanes<T>], n: usize) {
    let mut is_definite = [true; LANES];
    for j in 0..n {
        let (earlier, rest) = matrices.split_at_mut(j * n);
        let column = &mut rest[j..n];
        for other in earlier.chunks_exact(n) {
            subtract_scaled(column, &other[j..], other[j]);
        }
        let pivots: Lanes<f64> = each(|lane| column[0][lane].into());
        is_definite =
            each(|lane| is_definite[lane] & (pivots[lane] > 0.0) & (pivots[lane] < f64::INFINITY));
        let scales = each(|lane| pivots[lane].sqrt().recip());
        column[0] = each(|lane| T::from_f64(pivots[lane].sqrt()));
        for values in &mut column[1..] {
            *values = each(|lane| T::from_f64(values[lane].into() * scales[lane]));
        }
    }
    let nan = T::from_f64(f64::NAN);
    matrices[0] = each(|lane| if is_definite[lane] { matrices[0][lane] } else { nan });
}

/// See [`Factorization::Lu`](ir::Factorization::Lu).
pub fn lu<T: Real>(batch: usize, n: usize) -> Body {
    infallible(move |io| {
        let input = io.input::<T>(0);
        let (factors, rest) = io.output::<T>().split_at_mut(input.len());
        let (orders, signs) = rest.split_at_mut(batch * n);
        let threads = parallel::threads_for(input.len() * (2 + n / 4));
        let piece = batch.div_ceil(threads).next_multiple_of(LANES);
        let factors = input.chunks(piece * n * n).zip(factors.chunks_mut(piece * n * n));
        let pieces = factors.zip(orders.chunks_mut(piece * n).zip(signs.chunks_mut(piece)));
        parallel::in_shares(threads, pieces, |((input, factors), (orders, signs))| {
            // The order is a further column, so that its rows are swapped with the others.
            let (mut lanes, group) = (vec![[T::ONE; LANES]; n * n + n], LANES * n * n);
            let factors = input.chunks(group).zip(factors.chunks_mut(group));
            let rest = orders.chunks_mut(LANES * n).zip(signs.chunks_mut(LANES));
            for ((matrices, factors), (orders, signs)) in factors.zip(rest) {
                interleave(matrices, &mut lanes[..n * n]);
                (0..n).for_each(|row| lanes[n * n + row] = [T::from_f64(row as f64); LANES]);
                let sign = vectorized(
                    #[inline(always)]
                    || eliminate(&mut lanes, n),
                );
                separate(&lanes[..n * n], factors);
                separate(&lanes[n * n..], orders);
                separate(&[sign], signs);
            }
        });
    })
}

/// Gaussian elimination with partial pivoting on the first `n` columns of column-major matrices.
/// Returns the signs of the permutations.
#[inline(always)]
fn eliminate<T: Real>(matrices: &mut [Lanes<T>], n: usize) -> Lanes<T> {
    let size = |x: T| if x < T::ZERO { T::ZERO - x } else { x };
    let mut sign = [T::ONE; LANES];
    for j in 0..n {
        let (mut largest, mut pivot) =
            (each(|lane| size(matrices[j * n + j][lane])), [T::ZERO; LANES]);
        for i in j + 1..n {
            let (sizes, row) =
                (each(|lane| size(matrices[j * n + i][lane])), T::from_f64(i as f64));
            pivot =
                each(|lane| select_unpredictable(sizes[lane] > largest[lane], row, pivot[lane]));
            largest = each(|lane| {
                select_unpredictable(sizes[lane] > largest[lane], sizes[lane], largest[lane])
            });
        }
        sign = each(|lane| {
            select_unpredictable(pivot[lane] > T::ZERO, T::ZERO - sign[lane], sign[lane])
        });
        for i in j + 1..n {
            let row = T::from_f64(i as f64);
            for column in matrices.chunks_exact_mut(n) {
                let (upper, lower) = (column[j], column[i]);
                column[j] = each(|it| select_unpredictable(pivot[it] == row, lower[it], upper[it]));
                column[i] = each(|it| select_unpredictable(pivot[it] == row, upper[it], lower[it]));
            }
        }
        let (column, later) = matrices[j * n..n * n].split_at_mut(n);
        // Under a pivot of zero there are only zeros, which stay.
        let divisor =
            each(|it| select_unpredictable(largest[it] == T::ZERO, T::ONE, column[j][it]));
        for values in &mut column[j + 1..] {
            *values = each(|lane| values[lane] / divisor[lane]);
        }
        for other in later.chunks_exact_mut(n) {
            let weights = other[j];
            subtract_scaled(&mut other[j + 1..], &column[j + 1..], weights);
        }
    }
    sign
}

/// See [`Linalg::Solve`](ir::Linalg::Solve).
pub fn solve<T: Real>(triangle: Triangle, n: usize, k: usize) -> Body {
    infallible(move |io| {
        let (a, b, group) = (io.input::<T>(0), io.input::<T>(1), LANES * n * k);
        parallel::for_rows(io.output::<T>(), group, group * (2 + n / 4), |first, output| {
            let mut lanes = vec![[T::ONE; LANES]; n * n + n * k];
            let (matrices, rows) = lanes.split_at_mut(n * n);
            let systems = a[first * LANES * n * n..].chunks(LANES * n * n);
            for ((a, b), x) in
                systems.zip(b[first * group..].chunks(group)).zip(output.chunks_mut(group))
            {
                interleave(a, matrices);
                interleave(b, rows);
                vectorized(
                    #[inline(always)]
                    || substitute(triangle, matrices, rows, [n, k]),
                );
                separate(rows, x);
            }
        });
    })
}

/// Turns the row-major right-hand sides into the solutions.
#[inline(always)]
fn substitute<T: Real>(
    Triangle { lower, unit }: Triangle, a: &[Lanes<T>], rows: &mut [Lanes<T>], [n, k]: [usize; 2],
) {
    for step in 0..n {
        let i = if lower { step } else { n - 1 - step };
        let (above, rest) = rows.split_at_mut(i * k);
        let (row, below) = rest.split_at_mut(k);
        let (solved, first) = if lower { (above, 0) } else { (below, i + 1) };
        for (other, &weights) in solved.chunks_exact(k).zip(&a[i * n + first..]) {
            subtract_scaled(row, other, weights);
        }
        if !unit {
            let divisor = a[i * n + i];
            row.iter_mut().for_each(|x| *x = each(|lane| x[lane] / divisor[lane]));
        }
    }
}
