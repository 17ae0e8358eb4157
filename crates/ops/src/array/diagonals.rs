//! Taking the diagonals of matrices, and making matrices of them.

use crate::prelude::*;

params! {
    struct Diag {
        /// How far above the main diagonal it lies.
        k: i32 = 0,
        /// The axis of the rows.
        axis1: i32 = 0,
        /// The axis of the columns.
        axis2: i32 = 1,
    }

    pub struct Offset {
        /// The diagonal: positive above the main one, negative below.
        k: i32 = 0,
    }

    struct Diagonal {
        /// The diagonal: positive above the main one, negative below.
        offset: i32 = 0,
        /// The axis of the matrices' rows.
        axis1: i32 = 0,
        /// The axis of their columns.
        axis2: i32 = 1,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Diag>::new(
            "diag",
            "A diagonal of the array, or a matrix with a vector as its diagonal.",
        )
        .shapes_from_body()
        .body(diag),
    );
    registry.add(
        Op::<Offset>::new("_np_diag", "A matrix's diagonal, or the matrix with a given diagonal.")
            .shapes_from_body()
            .body(|p, x| match x[0].rank() {
                1 => diagonal_matrix(x[0], p.k),
                2 => Ok(diagonal(x[0], [0, 1], p.k)),
                rank => bail!("it needs 1 or 2 dimensions, not {rank}"),
            }),
    );
    registry.add(
        Op::<Offset>::new("_np_diagflat", "The matrix whose diagonal is the flattened array.")
            .shapes_from_body()
            .body(|p, x| diagonal_matrix(x[0].flatten(), p.k)),
    );
    registry.add(
        Op::<Diagonal>::new(
            "_np_diagonal",
            "The diagonals of the matrices on two axes, as the last axis.",
        )
        .shapes_from_body()
        .body(|p, x| p.of(x[0])),
    );
    registry.add(
        Op::<Diagonal>::new("_np_trace", "The sums along such diagonals.").shapes_from_body().body(
            |p, x| {
                let diagonals = p.of(x[0])?;
                let last = diagonals.rank() - 1;
                Ok(diagonals.sum(&[last]).reshape(&diagonals.shape()[..last]))
            },
        ),
    );
}

fn diag(p: &Diag, x: &Args) -> Result<Val> {
    if x[0].rank() == 1 {
        return diagonal_matrix(x[0], p.k);
    }
    let plane = plane(p.axis1, p.axis2, x[0].rank())?;
    let [rows, columns] = plane.map(|axis| x[0].dim(axis));
    let fits = (-(rows as i64)..=columns as i64).contains(&p.k.into());
    ensure!(fits, "a matrix of {rows} by {columns} has no diagonal {}", p.k);
    Ok(diagonal(x[0], plane, p.k))
}

impl Diagonal {
    fn of(&self, x: Val) -> Result<Val> {
        Ok(diagonal(x, plane(self.axis1, self.axis2, x.rank())?, self.offset))
    }
}

fn plane(rows: i32, columns: i32, rank: usize) -> Result<[usize; 2]> {
    shape::axes(&[rows.into(), columns.into()], rank).map(|axes| [axes[0], axes[1]])
}

/// Diagonal `k` of the matrices on two axes, as the last axis.
pub fn diagonal(x: Val, plane: [usize; 2], k: i32) -> Val {
    // The matrices stay at the earlier of the two axes, so that adjacent axes need no copy.
    let (at, k) =
        if plane[0] < plane[1] { (plane[0], k.into()) } else { (plane[1], -i64::from(k)) };
    let x = x.move_axis(plane[0].max(plane[1]), at + 1);
    let (mut flat, [rows, columns]) = (x.shape(), [x.dim(at), x.dim(at + 1)]);
    flat[at] *= flat.remove(at + 1);
    let region = Region::along(&flat, at, span(rows, columns, k));
    x.reshape(&flat).slice(&region).move_axis(at, flat.len() - 1)
}

/// The smallest square matrix that has a vector as diagonal `k`.
fn diagonal_matrix(values: Val, k: i32) -> Result<Val> {
    let side = values.count() + k.unsigned_abs() as usize;
    with_diagonal(side, side, k.into(), values)
}

/// Where diagonal `k` lies in a flattened matrix.
fn span(rows: usize, columns: usize, k: i64) -> Span {
    let distance = k.unsigned_abs() as usize;
    let (row, column) = if k < 0 { (distance, 0) } else { (0, distance) };
    match rows.saturating_sub(row).min(columns.saturating_sub(column)) {
        0 => Span::range(0, 0),
        len => Span { start: row * columns + column, len, step: columns as isize + 1 },
    }
}

/// A matrix of zeros with `values`, broadcast if need be, on diagonal `k`.
pub fn with_diagonal(rows: usize, columns: usize, k: i64, values: Val) -> Result<Val> {
    let zeros = Val::zeros(values.dtype(), &[shape::checked_count(&[rows, columns])?]);
    Ok(zeros.assign(&Region(vec![span(rows, columns, k)]), values).reshape(&[rows, columns]))
}
