//! The fully connected layer.

use crate::prelude::*;
use crate::sparse::pointwise::dense_result;

params! {
    struct FullyConnected {
        /// The number of outputs for each example.
        num_hidden: i32,
        /// Leaves out the bias.
        no_bias: bool = false,
        /// Treats all axes but the first as one; otherwise only the last is summed over.
        flatten: bool = true,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<FullyConnected>::new(
            "FullyConnected _npx_fully_connected _sparse_FullyConnected",
            "The data times the transposed weight, plus the bias.",
        )
        .inputs(&["data", "weight", "bias"])
        .input_count(|p| if p.no_bias { 2 } else { 3 })
        .shapes(shapes)
        .dtypes(rules::same_float)
        .sparse(|_, s| dense_result(s).filter(|_| s.inputs[0] == Dense))
        .body(|_, x| {
            let rows = shape::count(&x.shape()[..x.shape().len() - 1]);
            let product = x[0].reshape(&[rows, x[1].dim(1)]).matmul(x[1].transposed());
            x.get(2).map_or(product, |bias| product + bias.flatten()).reshape(x.shape())
        }),
    );
}

fn shapes(p: &FullyConnected, s: &mut Shapes) -> Result<()> {
    let hidden = Some(positive("num_hidden", p.num_hidden)?);
    let is_column = s.inputs.get(2).is_some_and(|bias| bias.rank() == Some(2));
    s.set_input(
        2,
        if is_column { PartialShape::from([hidden, Some(1)]) } else { [hidden].into() },
    )?;

    let Some(mut data) = s.dims(0) else { return Ok(()) };
    ensure!(!data.is_empty(), "data must have at least one dimension");
    let leading = if p.flatten { 1 } else { data.len() - 1 };
    s.set_input(1, [hidden, partial::product(&data[leading..])])?;
    s.set_output(0, data[..leading].iter().copied().chain([hidden]).collect::<Dims>())?;
    (0..leading).for_each(|axis| data[axis] = s.outputs[0].dim(axis));
    s.set_input(0, data)
}
