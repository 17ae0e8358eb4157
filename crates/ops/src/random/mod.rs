//! Random numbers, and the densities of their distributions.

mod density;
mod discrete;
pub mod distributions;
mod samplers;

pub use distributions::standard_normal;

use super::prelude::*;

pub fn register(registry: &mut Registry) {
    density::register(registry);
    discrete::register(registry);
    samplers::register(registry);
}

/// Sets the output's dtype to the given one, or the one that its consumers need, or else the
/// default.
fn set_drawn_dtype(given: Option<DType>, default: DType, t: &mut DTypes) -> Result<DType> {
    let dtype = given.or(t.output(0)).unwrap_or(default);
    t.set_output(0, dtype).map(|()| dtype)
}

/// The shape of what is drawn from each of several distributions.
fn shape_of_draws(shape: &MaybeShape) -> Result<Dims> {
    shape.0.iter().flatten().map(|&size| non_negative("a size in shape", size).map(Some)).collect()
}

/// Appends axes of size 1 up to `rank`, so that each parameter broadcasts over its own samples.
fn leading(parameter: Val, rank: usize) -> Val {
    let mut shape = parameter.shape();
    shape.resize(rank, 1);
    parameter.reshape(&shape)
}
