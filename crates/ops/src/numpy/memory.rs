//! `_npi_share_memory`, which asks whether two arrays overlap.

use base::Type;
use tensor::Tensor;

use crate::prelude::*;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<NoParams>::new("_npi_share_memory", "Whether the two arrays overlap in memory.")
            .inputs(&["a", "b"])
            .shapes(|_, s| s.set_output(0, PartialShape::of_rank(0)))
            .dtypes(|_, t| t.set_output(0, DType::Bool))
            .opaque(|_, &Arguments { context, inputs, .. }| {
                let shared = inputs.iter().all(|x| x.count() > 0) && inputs[0].overlaps(&inputs[1]);
                let answer =
                    Tensor::from_bytes(context, Type::new(DType::Bool, &[]), &[shared.into()])?;
                Ok(Forwarded::constant([answer]))
            }),
    );
}
