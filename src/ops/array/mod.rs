//! Operators on arrays in general.

mod broadcasting;
mod creation;
mod indexing;
mod joining;
mod masking;
mod matrix;
mod pointwise;
mod reduction;
mod reordering;
pub mod reshape;
mod slicing;

pub use creation::set_declared_shape;

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    broadcasting::register(registry);
    creation::register(registry);
    indexing::register(registry);
    joining::register(registry);
    masking::register(registry);
    matrix::register(registry);
    pointwise::register(registry);
    reduction::register(registry);
    reordering::register(registry);
    reshape::register(registry);
    slicing::register(registry);
}
