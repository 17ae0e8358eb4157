//! Matrix products.

use tensor::Value;

use crate::prelude::*;
use crate::sparse;

params! {
struct Dot {
    /// Sums over the first axis of lhs, or for a stack transposes its matrices.
    transpose_a: bool = false,
    /// Sums over the last axis of rhs, or for a stack transposes its matrices.
    transpose_b: bool = false,
    /// The result's storage type.
    forward_stype: Option<StorageName> = None,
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
        Op::<Count>::new("khatri_rao", "The Kronecker product of the matrices, column by column.")
            .variadic("args", |p| p.num_args)
            .listed_as(|arguments| arguments.truncate(1))
            .shapes_from_body()
            .body(|_, x| {
                let fits =
                    x.iter().all(|matrix| matrix.rank() == 2 && matrix.dim(1) == x[0].dim(1));
                ensure!(fits, "the inputs must be matrices with equally many columns");
                Ok(x[1..].iter().fold(x[0], |all, &next| {
                    (all.expand(1) * next)
                        .reshape(&[all.dim(0).saturating_mul(next.dim(0)), all.dim(1)])
                }))
            }),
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

/// A CSR matrix times an array. Here and in `times_csr`, the CSR factor's gradient is dense, so it
/// is left to the body.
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
pub fn contract(a: Val, b: Val) -> Result<Val> {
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
