//! Writing elements at arrays of indices.

use super::indexing::{flat_positions, wrapped};
use crate::prelude::*;

params! {
    struct Scatter {
        /// The result's shape.
        shape: Ints,
    }
}

pub fn register(registry: &mut Registry) {
    for (name, help, add) in [
        ("scatter_nd", "Zeros, with slices of data at coordinates on the leading axes.", false),
        ("_backward_gather_nd", "As scatter_nd, but slices at the same coordinates add up.", true),
    ] {
        registry.add(
            Op::<Scatter>::new(name, help)
                .inputs(&["data", "indices"])
                .shapes(|p, s| s.set_output(0, PartialShape::from_abi(&p.shape, s.numpy)?))
                .dtypes(rules::like_first)
                .body(move |_, x| scatter_nd(Val::zeros(x.dtype(), x.shape()), x[1], x[0], add)),
        );
    }
    registry.add(
        Op::<Scatter>::new(
            "_scatter_set_nd _npi_scatter_set_nd",
            "lhs, with slices of rhs at coordinates on the leading axes.",
        )
        .inputs(&["lhs", "rhs", "indices"])
        .shapes(|p, s| {
            s.set_output(0, PartialShape::from_abi(&p.shape, s.numpy)?)?;
            rules::like_first(p, s)
        })
        .dtypes(|_, t| t.unify([0, 1], [0]).map(drop))
        .body(|_, x| scatter_nd(x[0], x[2], x[1], false)),
    );
    registry.add(
        Op::<NoParams>::new("_contrib_index_copy", "old_tensor, with new rows at the indices.")
            .inputs(&["old_tensor", "index_vector", "new_tensor"])
            .shapes(|_, s| {
                let Some(mut dims) = s.unify([0], [0])?.dims().cloned() else { return Ok(()) };
                ensure!(!dims.is_empty(), "old_tensor needs at least one dimension");
                s.set_input(1, [s.input(2).dim(0)])?;
                dims[0] = s.input(1).dim(0);
                s.set_input(2, dims)
            })
            .dtypes(|_, t| t.unify([0, 2], [0]).map(drop))
            .body(|_, x| scatter_nd(x[0], x[1].expand(0), x[2], false)),
    );
    registry.add(
        Op::<NoParams>::new(
            "fill_element_0index",
            "lhs, with element rhs[i] of row i set to mhs[i].",
        )
        .inputs(&["lhs", "mhs", "rhs"])
        .inputs_listed_as("NDArray")
        .shapes(|_, s| matrix_and_vectors(0, &[1, 2], s))
        .dtypes(|_, t| t.unify([0, 1], [0]).map(drop))
        .body(|_, x| {
            let column = wrapped(x[2].cast(DType::I64), x[0].dim(1), 1, ErrorKind::General);
            x[0].expand(2).scatter(column.along(0, 3), x[1].along(0, 3), false).reshape(x.shape())
        }),
    );
    registry.add(
        Op::<NoParams>::new(
            "_onehot_encode",
            "A matrix like rhs, whose row i marks position lhs[i].",
        )
        .inputs(&["lhs", "rhs"])
        .inputs_listed_as("NDArray")
        .shapes(|_, s| matrix_and_vectors(1, &[0], s))
        .dtypes(|_, t| t.unify([1], [0]).map(drop))
        .body(|_, x| x[0].cast(DType::I64).expand(1).equal(x[1].positions(1)).cast(x.dtype())),
    );
}

/// The output is like one matrix, and the vectors have an element for each of its rows.
fn matrix_and_vectors(matrix: usize, vectors: &[usize], s: &mut Shapes) -> Result<()> {
    s.set_input(matrix, PartialShape::of_rank(2))?;
    let rows = s.unify([matrix], [0])?.dim(0);
    vectors.iter().try_for_each(|&vector| s.set_input(vector, [rows]))
}

fn scatter_nd(base: Val, indices: Val, slices: Val, add: bool) -> Result<Val> {
    let shape = base.shape();
    let positions = flat_positions(&shape, indices)?;
    let (leading, slice) = shape.split_at(indices.dim(0));
    let expected = [&positions.shape(), slice].concat();
    ensure!(
        *slices.shape() == *expected || (expected.is_empty() && slices.count() == 1),
        "the values have shape {}, but the indices call for {}",
        Tuple(&slices.shape()),
        Tuple(&expected)
    );
    let rows = |value: Val, count: usize| value.reshape(&[1, count, shape::count(slice)]);
    let (base, slices) = (rows(base, shape::count(leading)), rows(slices, positions.count()));
    ensure!(base.count() > 0 || slices.count() == 0, "cannot put elements into an empty axis");
    Ok(base.scatter(positions.along(1, 3), slices, add).reshape(&shape))
}
