//! Cholesky and LU factors of one matrix. Several threads take a large one a panel of columns at a
//! time, and share the update of the rest, which is most of the work.

use base::Result;
use engine::parallel;
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::lu::partial_pivoting::factor as lu;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve as triangular;
use faer::traits::RealField;
use faer::{Accum, MatMut, MatRef, Par};

use super::with_scratch;
use crate::real::Real;

/// The width of a panel.
const PANEL: usize = 128;
/// The smallest side at which threads gain from sharing a matrix.
pub const SMALLEST: usize = 3 * PANEL;

pub fn cholesky<T: Real + RealField>(
    a: MatRef<T>, factors: &mut [MatMut<T>], threads: usize,
) -> Result<bool> {
    let mut rest = factors[0].as_mut();
    rest.copy_from(a);
    while rest.nrows() > 0 {
        let width = panel_width(rest.nrows(), threads);
        let (mut corner, _, mut below, others) = rest.split_at_mut(width, width);
        let size = llt::cholesky_in_place_scratch::<T>(width, Par::Seq, Default::default());
        let factored = with_scratch(size, |stack| {
            llt::cholesky_in_place(
                corner.as_mut(),
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
        })?;
        if factored.is_err() {
            return Ok(false);
        }
        parallel::for_each(
            threads,
            columns(below.as_mut().transpose_mut(), PANEL / 2),
            |(_, rows)| {
                triangular::solve_lower_triangular_in_place(corner.as_ref(), rows, Par::Seq);
            },
        );
        rest = others;
        subtract_product(rest.as_mut(), below.as_ref(), below.as_ref().transpose(), true, threads);
    }
    Ok(true)
}

pub fn pivoted_lu<T: Real + RealField>(
    a: MatRef<T>, factors: &mut [MatMut<T>], threads: usize,
) -> Result<bool> {
    let (n, mut both) = (a.nrows(), factors[0].as_mut());
    both.copy_from(a);
    let (mut order, mut swaps, mut done): (Vec<_>, _, _) = ((0..n).collect(), 0, 0);
    while done < n {
        let (len, width) = (n - done, panel_width(n - done, threads));
        let (left, rest) = both.as_mut().subrows_mut(done, len).split_at_col_mut(done);
        let (mut panel, mut right) = rest.split_at_col_mut(width);
        let (mut sources, mut inverse) = (vec![0usize; len], vec![0; len]);
        let size = lu::lu_in_place_scratch::<usize, T>(len, width, Par::Seq, Default::default());
        swaps += with_scratch(size, |stack| {
            let (info, _) = lu::lu_in_place(
                panel.as_mut(),
                &mut sources,
                &mut inverse,
                Par::Seq,
                stack,
                Default::default(),
            );
            info.transposition_count
        })?;
        let moves: Vec<_> =
            sources.into_iter().enumerate().filter(|(to, from)| to != from).collect();
        permute(&mut order[done..], &moves, &mut Vec::new());
        let (corner, below) = panel.as_ref().split_at_row(width);
        let solved = columns(right.as_mut(), PANEL / 2).map(|(_, part)| (part, true));
        let parts = solved.chain(columns(left, PANEL).map(|(_, part)| (part, false)));
        parallel::for_each(threads, parts, |(mut part, is_solved)| {
            let mut moved = Vec::new();
            for column in part.as_mut().col_iter_mut() {
                let column = column.try_as_col_major_mut().expect("factors are column-major");
                permute(column.as_slice_mut(), &moves, &mut moved);
            }
            if is_solved {
                let top = part.subrows_mut(0, width);
                triangular::solve_unit_lower_triangular_in_place(corner, top, Par::Seq);
            }
        });
        let (top, others) = right.split_at_row_mut(width);
        subtract_product(others, below, top.as_ref(), false, threads);
        done += width;
    }
    for (row, &source) in order.iter().enumerate() {
        factors[1][(row, 0)] = <T as Real>::from_f64(source as f64);
    }
    factors[2][(0, 0)] = <T as Real>::from_f64(if swaps % 2 == 0 { 1.0 } else { -1.0 });
    Ok(true)
}

fn panel_width(remaining: usize, threads: usize) -> usize {
    if threads == 1 { remaining } else { remaining.min(PANEL) }
}

/// Makes each move `(to, from)` at once. `moved` is room for the elements on their way.
fn permute<T: Copy>(elements: &mut [T], moves: &[(usize, usize)], moved: &mut Vec<T>) {
    moved.clear();
    moved.extend(moves.iter().map(|&(_, from)| elements[from]));
    moves.iter().zip(moved).for_each(|(&(to, _), x)| elements[to] = *x);
}

/// The matrix in parts of `width` columns, each with the number of its first column.
fn columns<T>(matrix: MatMut<'_, T>, width: usize) -> impl Iterator<Item = (usize, MatMut<'_, T>)> {
    let mut rest = Some(matrix);
    (0..).step_by(width).map_while(move |first| {
        let matrix = rest.take().filter(|matrix| matrix.ncols() > 0)?;
        let width = width.min(matrix.ncols());
        let (part, others) = matrix.split_at_col_mut(width);
        rest = Some(others);
        Some((first, part))
    })
}

/// `c -= a b`, leaving out the tiles above the diagonal if `is_lower`.
fn subtract_product<T: Real + RealField>(
    c: MatMut<T>, a: MatRef<T>, b: MatRef<T>, is_lower: bool, threads: usize,
) {
    let tiles = columns(c, PANEL).flat_map(|(j, part)| {
        let (first, len) = (if is_lower { j } else { 0 }, part.nrows());
        let rows = columns(part.subrows_mut(first, len - first).transpose_mut(), 2 * PANEL);
        rows.map(move |(i, tile)| (first + i, j, tile.transpose_mut()))
    });
    parallel::for_each(threads, tiles, |(i, j, tile)| {
        let (a, b) = (a.subrows(i, tile.nrows()), b.subcols(j, tile.ncols()));
        matmul(tile, Accum::Add, a, b, <T as Real>::from_f64(-1.0), Par::Seq);
    });
}
