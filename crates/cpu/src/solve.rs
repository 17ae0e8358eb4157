//! Solving with triangular matrices, on the `faer` crate.

use engine::parallel;
use faer::linalg::triangular_solve as triangular;
use faer::traits::RealField;
use faer::{MatMut, MatRef, Par};
use ir::Triangle;

use super::matmul::MULTIPLY_ADDS_PER_OPERATION;
use super::real::Real;
use super::{Body, infallible, interleaved};

/// Threads divide the stack by matrices, and if there are few, by right-hand sides too.
pub fn kernel<T: Real + RealField>(triangle: Triangle, shape: &[usize]) -> Body {
    let [batch, n, k] = [shape[0], shape[1], shape[2]];
    if interleaved::suits(batch, n.max(k)) {
        return interleaved::solve::<T>(triangle, n, k);
    }
    let work = (batch * n * k).saturating_mul(4 + n / MULTIPLY_ADDS_PER_OPERATION);
    infallible(move |io| {
        let (a, b, x) = (io.input::<T>(0), io.input::<T>(1), io.output::<T>());
        x.copy_from_slice(b);
        let threads = parallel::threads_for(work);
        let pieces = threads.div_ceil(batch).min(k.div_ceil(16));
        let tasks = a.chunks_exact(n * n).zip(x.chunks_exact_mut(n * k)).flat_map(|(a, x)| {
            let mut rest = Some(MatMut::from_row_major_slice_mut(x, n, k));
            (1..=pieces).rev().filter_map(move |pieces_left| {
                let columns = rest.take()?;
                let width = columns.ncols() / pieces_left;
                let (piece, others) = columns.split_at_col_mut(width);
                rest = Some(others);
                Some((MatRef::from_row_major_slice(a, n, n), piece))
            })
        });
        parallel::for_each(threads, tasks, |(a, x)| match (triangle.lower, triangle.unit) {
            (true, false) => triangular::solve_lower_triangular_in_place(a, x, Par::Seq),
            (true, true) => triangular::solve_unit_lower_triangular_in_place(a, x, Par::Seq),
            (false, false) => triangular::solve_upper_triangular_in_place(a, x, Par::Seq),
            (false, true) => triangular::solve_unit_upper_triangular_in_place(a, x, Par::Seq),
        });
    })
}
