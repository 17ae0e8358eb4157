//! Matrix products and diagonals.

use crate::ops::prelude::*;
use crate::ops::sparse;
use crate::tensor::Value;

params! {
    struct Dot {
        /// Sums over the first axis of lhs, or for a stack transposes its matrices.
        transpose_a: bool = false,
        /// Sums over the last axis of rhs, or for a stack transposes its matrices.
        transpose_b: bool = false,
        /// The result's storage type.
        forward_stype: Option<StorageName> = None,
    }

    pub struct Offset {
        /// The diagonal: positive above the main one, negative below.
        k: i32 = 0,
    }

    pub struct Diagonal {
        /// The diagonal: positive above the main one, negative below.
        offset: i32 = 0,
        /// The axis of the matrices' rows.
        axis1: i32 = 0,
        /// The axis of their columns.
        axis2: i32 = 1,
    }
}

pub fn register(registry: &mut Registry) {
    let product =
        |names, help| Op::<Dot>::new(names, help).inputs(&["lhs", "rhs"]).dtypes(rules::same_float);
    registry.add(
        product("dot _sparse_dot", "Sums products over the last axis of lhs and the first of rhs.")
            .shapes(dot_shapes)
            .body(|p, x| {
                let a = if p.transpose_a { x[0].move_axis(0, x[0].rank() - 1) } else { x[0] };
                contract(a, if p.transpose_b { x[1].move_axis(x[1].rank() - 1, 0) } else { x[1] })
            })
            .sparse(dot_method),
    );
    registry.add(
        product("batch_dot _npx_batch_dot", "The products of two stacks of matrices.")
            .shapes(batch_dot_shapes)
            .body(|p, x| {
                let side = |x: Val, transpose: bool| if transpose { x.transposed() } else { x };
                Ok(side(x[0], p.transpose_a).matmul(side(x[1], p.transpose_b)))
            }),
    );
    registry.add(
        Op::<NoParams>::new(
            "_np_dot",
            "Sums products over the last axis of a and the last but one of b.",
        )
        .inputs(&["a", "b"])
        .shapes(crate::ops::numpy::dot_shapes)
        .dtypes(rules::same_float)
        .body(|_, x| match (x[0].rank(), x[1].rank()) {
            (0, _) | (_, 0) => Ok(x[0] * x[1]),
            (_, rank) => contract(x[0], x[1].move_axis(rank.saturating_sub(2), 0)),
        }),
    );

    registry.add(
        Op::<Offset>::new("_np_diag", "A matrix's diagonal, or the matrix with a given diagonal.")
            .shapes_from_body()
            .body(|p, x| match x[0].rank() {
                1 => Ok(diagonal_matrix(x[0], p.k)),
                2 => diagonal(&Diagonal { offset: p.k, axis1: 0, axis2: 1 }, x[0]),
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
        .body(|p, x| diagonal(p, x[0])),
    );
    registry.add(
        Op::<Diagonal>::new("_np_trace", "The sums along such diagonals.").shapes_from_body().body(
            |p, x| {
                let diagonals = diagonal(p, x[0])?;
                let last = diagonals.rank() - 1;
                Ok(diagonals.sum(&[last]).reshape(&diagonals.shape()[..last]))
            },
        ),
    );
}

fn dot_method<'a>(p: &'a Dot, s: &Storages) -> Option<Method<'a>> {
    let or = |storage| p.forward_stype.map_or(storage, StorageName::storage_type);
    Some(match (s.inputs, p.transpose_a, p.transpose_b) {
        ([Csr, Dense | RowSparse], transposed, false) => {
            let output = or(if transposed { RowSparse } else { Dense });
            Method::new(output, move |a| csr_times(transposed, a))
                .with_sparse_gradient((!transposed).then_some(1))
        }
        ([Dense, Csr], false, transposed) => {
            Method::new(or(Csr), move |a| times_csr(transposed, a))
        }
        ([Dense, Dense], ..) if or(Dense) == Dense => return None,
        ([Dense, Dense], ..) => Method::densely(or(Dense)),
        _ => Method::fallback(or(Dense)),
    })
}

/// In these two, the gradient of the CSR factor is dense, and so left to the body.
fn csr_times(transposed: bool, a: &Arguments<Value>) -> Result<Forwarded<Value>> {
    let matrix = a.inputs[0].sparse()?;
    let product = matrix.times(transposed, &a.inputs[1])?;
    if a.wants(0) {
        return Ok(product.into());
    }
    Ok(Forwarded::with_gradient(product, 1, move |head| matrix.times(!transposed, head)))
}

fn times_csr(transposed: bool, a: &Arguments<Value>) -> Result<Forwarded<Value>> {
    if a.inputs[0].shape().len() != 2 {
        return sparse::on_dense_copies(a).map(Forwarded::from);
    }
    let matrix = a.inputs[1].sparse()?;
    let product = matrix.times_from_left(transposed, &a.inputs[0].to_dense()?)?;
    if a.wants(1) {
        return Ok(product.into());
    }
    Ok(Forwarded::with_gradient(product, 0, move |head| {
        matrix.times_from_left(!transposed, &head.to_dense()?)
    }))
}

/// Whether the two summed sizes are known, after checking that they agree.
fn is_contracted(s: &Shapes, sizes: [Dim; 2]) -> Result<bool> {
    let [Some(left), Some(right)] = sizes else { return Ok(false) };
    ensure!(left == right, "cannot multiply shapes {} and {}", s.input(0), s.input(1));
    Ok(true)
}

fn dot_shapes(p: &Dot, s: &mut Shapes) -> Result<()> {
    let (Some(mut a), Some(mut b)) = (s.dims(0), s.dims(1)) else { return Ok(()) };
    ensure!(!a.is_empty() && !b.is_empty(), "it cannot multiply arrays of rank 0");
    let summed =
        [if p.transpose_a { 0 } else { a.len() - 1 }, if p.transpose_b { b.len() - 1 } else { 0 }];
    if !is_contracted(s, [a.remove(summed[0]), b.remove(summed[1])])? {
        return Ok(());
    }
    s.set_output_or_scalar(0, a.into_iter().chain(b).collect::<Dims>())
}

fn batch_dot_shapes(p: &Dot, s: &mut Shapes) -> Result<()> {
    let (Some(mut a), Some(mut b)) = (s.dims(0), s.dims(1)) else { return Ok(()) };
    ensure!(
        a.len() >= 3 && b.len() == a.len(),
        "both arrays need the same number of dimensions, at least 3"
    );
    let stack = a.len() - 2;
    if !is_contracted(
        s,
        [
            a.remove(stack + usize::from(!p.transpose_a)),
            b.remove(stack + usize::from(p.transpose_b)),
        ],
    )? {
        return Ok(());
    }
    // Each array gives its stack and one side of the matrices.
    s.set_output(0, a.into_iter().chain([None]).collect::<Dims>())?;
    b.insert(stack, None);
    s.set_output(0, b)
}

/// Sums products over the last axis of `a` and the first of `b`.
fn contract(a: Val, b: Val) -> Result<Val> {
    let (left, right) = (a.shape(), b.shape());
    let (rows, columns, k) = (&left[..left.len() - 1], &right[1..], right[0]);
    ensure!(
        left[left.len() - 1] == k,
        "cannot multiply shapes {} and {}",
        Tuple(&left),
        Tuple(&right)
    );
    let product =
        a.reshape(&[shape::count(rows), k]).matmul(b.reshape(&[k, shape::count(columns)]));
    Ok(product.reshape(&[rows, columns].concat()))
}

/// Where a diagonal lies in a flattened matrix.
fn diagonal_span(rows: usize, columns: usize, offset: i32) -> Span {
    let (row, column) = ((-i64::from(offset)).max(0) as usize, offset.max(0) as usize);
    let len = rows.saturating_sub(row).min(columns.saturating_sub(column));
    Span {
        start: if len == 0 { 0 } else { row * columns + column },
        len,
        step: columns as isize + 1,
    }
}

pub fn diagonal(p: &Diagonal, x: Val) -> Result<Val> {
    let pair = shape::axes(&[p.axis1.into(), p.axis2.into()], x.rank())?;
    let mut order: Axes = (0..x.rank()).filter(|axis| !pair.contains(axis)).collect();
    let (last, rows, columns) = (order.len(), x.dim(pair[0]), x.dim(pair[1]));
    let mut flat = shape::permuted(&x.shape(), &order);
    flat.push(rows * columns);
    order.extend(pair);
    Ok(x.permute(&order).reshape(&flat).slice(&Region::along(
        &flat,
        last,
        diagonal_span(rows, columns, p.offset),
    )))
}

fn diagonal_matrix(values: Val, offset: i32) -> Val {
    let side = values.count() + offset.unsigned_abs() as usize;
    let zeros = Val::zeros(values.dtype(), &[side, side]);
    zeros
        .flatten()
        .assign(&Region(vec![diagonal_span(side, side, offset)]), values)
        .reshape(&zeros.shape())
}
