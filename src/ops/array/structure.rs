//! Operators on the diagonals and blocks of arrays.

use crate::ops::prelude::*;

params! {
    struct Diag {
        /// How far above the main diagonal it lies.
        k: i32 = 0,
        /// The axis of the rows.
        axis1: i32 = 0,
        /// The axis of the columns.
        axis2: i32 = 1,
    }

    struct Blocks {
        /// The side of each block.
        block_size: i32,
    }

    struct KhatriRao {
        /// The number of matrices.
        num_args: i32,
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
        Op::<Blocks>::new("depth_to_space", "Spreads channels over blocks of positions.")
            .shapes_from_body()
            .body(|p, x| {
                let ([n, c, h, w], side) = p.sizes(x[0])?;
                let area = side * side;
                ensure!(c % area == 0, "{c} channels do not fill blocks of {side} by {side}");
                let blocks = x[0].reshape(&[n, side, side, c / area, h, w]);
                let [height, width] = [h, w].map(|size| size.saturating_mul(side));
                Ok(blocks.permute(&[0, 3, 4, 1, 5, 2]).reshape(&[n, c / area, height, width]))
            }),
    );
    registry.add(
        Op::<Blocks>::new("space_to_depth", "Gathers blocks of positions into channels.")
            .shapes_from_body()
            .body(|p, x| {
                let ([n, c, h, w], side) = p.sizes(x[0])?;
                ensure!(
                    h % side == 0 && w % side == 0,
                    "{h} by {w} does not divide into blocks of {side}"
                );
                let blocks = x[0].reshape(&[n, c, h / side, side, w / side, side]);
                let channels = c.saturating_mul(side * side);
                Ok(blocks.permute(&[0, 3, 5, 1, 2, 4]).reshape(&[n, channels, h / side, w / side]))
            }),
    );
    registry.add(
        Op::<KhatriRao>::new(
            "khatri_rao",
            "The Kronecker product of the matrices, column by column.",
        )
        .variadic("args", |p| p.num_args)
        .listed_as(|arguments| arguments.truncate(1))
        .shapes_from_body()
        .body(|_, x| {
            let fits = x.iter().all(|matrix| matrix.rank() == 2 && matrix.dim(1) == x[0].dim(1));
            ensure!(fits, "the inputs must be matrices with equally many columns");
            Ok(x[1..].iter().fold(x[0], |all, &next| {
                (all.expand(1) * next)
                    .reshape(&[all.dim(0).saturating_mul(next.dim(0)), all.dim(1)])
            }))
        }),
    );
}

/// Where diagonal `k` lies in a flattened matrix.
fn diagonal(rows: usize, columns: usize, k: i64) -> Span {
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
    Ok(zeros.assign(&Region(vec![diagonal(rows, columns, k)]), values).reshape(&[rows, columns]))
}

fn diag(p: &Diag, x: &Args) -> Result<Val> {
    let rank = x[0].rank();
    if rank == 1 {
        let side = x[0].count() + p.k.unsigned_abs() as usize;
        return with_diagonal(side, side, p.k.into(), x[0]);
    }
    let plane = shape::axes(&[p.axis1.into(), p.axis2.into()], rank)?;
    let order: Axes = (0..rank).filter(|axis| !plane.contains(axis)).chain(plane.clone()).collect();
    let stack = x[0].permute(&order);
    let (rows, columns) = (stack.dim(rank - 2), stack.dim(rank - 1));
    let fits = (-(rows as i64)..=columns as i64).contains(&p.k.into());
    ensure!(fits, "a matrix of {rows} by {columns} has no diagonal {}", p.k);
    let flat = stack.reshape(&[&stack.shape()[..rank - 2], &[rows * columns]].concat());
    Ok(flat.slice(&Region::along(&flat.shape(), rank - 2, diagonal(rows, columns, p.k.into()))))
}

impl Blocks {
    fn sizes(&self, data: Val) -> Result<([usize; 4], usize)> {
        let sizes = data.shape()[..].try_into();
        let sizes = sizes.map_err(|_| err!("data must have 4 dimensions, not {}", data.rank()))?;
        ensure!(data.count() > 0, "data of shape {} is empty", Tuple(&data.shape()));
        Ok((sizes, positive("block_size", self.block_size)?))
    }
}
