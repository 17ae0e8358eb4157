//! Looking up the rows of a table, whose gradient may be row-sparse.

use tensor::sparse::{checked_rows, compute};
use tensor::{Sparse, Value};

use crate::prelude::*;

params! {
    struct Embedding {
        /// The number of rows in the table.
        input_dim: i32,
        /// The length of each.
        output_dim: i32,
        /// The table's dtype, unless inference finds another.
        dtype: NumericDType = DTypeIn(DType::F32),
        /// Makes the table's gradient row-sparse.
        sparse_grad: bool = false,
    }

    struct SparseEmbedding {
        /// The number of rows in the table.
        input_dim: i32,
        /// The length of each.
        output_dim: i32,
        /// The table's dtype, unless inference finds another.
        dtype: NumericDType = DTypeIn(DType::F32),
        /// Has no effect: the gradient is always summed in the same order.
        deterministic: bool = false,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(embedding(
        "Embedding _npx_embedding _sparse_Embedding",
        "The table's row for each index.",
        Embedding::clone,
    ));
    registry.add(
        embedding(
            "_contrib_SparseEmbedding",
            "Embedding, with a row-sparse gradient.",
            |&SparseEmbedding { input_dim, output_dim, dtype, .. }| Embedding {
                input_dim,
                output_dim,
                dtype,
                sparse_grad: true,
            },
        )
        .listed_as(|arguments| _ = arguments.splice(2.., Embedding::arguments())),
    );
}

fn embedding<P: Params>(
    names: &'static str, help: &'static str, options: fn(&P) -> Embedding,
) -> Op<P> {
    Op::new(names, help)
        .inputs(&["data", "weight"])
        .shapes(move |p, s| {
            let width = Some(positive("output_dim", options(p).output_dim)?);
            s.set_input(1, [Some(positive("input_dim", options(p).input_dim)?), width])?;
            s.dims(0).map_or(Ok(()), |dims| {
                s.set_output(0, dims.into_iter().chain([width]).collect::<Dims>())
            })
        })
        .dtypes(move |p, t| {
            let known = t.unify([1], [0])?;
            t.set_input(1, known.unwrap_or(options(p).dtype.0))?;
            t.unify([1], [0]).map(drop)
        })
        .body(|_, x| x[1].take(0, x[0]))
        .sparse(move |p, s| {
            let sparse_grad = options(p).sparse_grad;
            (sparse_grad || s.inputs.get(1) == Some(&RowSparse))
                .then(|| Method::new(Dense, look_up).with_sparse_gradient(sparse_grad.then_some(1)))
        })
}

/// Looks up the rows. As in MXNet, an index outside a dense table is clipped, and one outside a
/// sparse table is an error.
fn look_up(a: &Arguments<Value>) -> Result<Forwarded<Value>> {
    let table = &a.inputs[1];
    let (size, width) = (table.shape()[0], table.shape()[1]);
    let [rows] = compute([&a.inputs[0].to_dense()?], |[indices]| match table.storage_type() {
        Dense => [indices.flatten().cast(DType::I64).clip(0, size - 1)],
        _ => [checked_rows(indices, size)],
    })?;
    let output = table.read_rows(&rows)?.reshaped(&a.ty()?.shape)?;
    Ok(Forwarded::with_gradient(output.into(), 1, move |head| {
        let head = head.to_dense()?.reshaped(&[rows.count(), width])?;
        Sparse::from_scattered(size, &rows, &head).map(Value::from)
    }))
}
