//! Operators on arrays in general.

mod borders;
mod broadcasting;
mod coordinates;
mod creation;
mod indexing;
mod joining;
mod masking;
mod matrix;
mod pointwise;
mod reduction;
mod reordering;
pub mod reshape;
mod scattering;
mod slicing;
mod structure;

pub use borders::padded;
pub use creation::set_declared_shape;

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    borders::register(registry);
    broadcasting::register(registry);
    coordinates::register(registry);
    creation::register(registry);
    indexing::register(registry);
    joining::register(registry);
    masking::register(registry);
    matrix::register(registry);
    pointwise::register(registry);
    reduction::register(registry);
    reordering::register(registry);
    reshape::register(registry);
    scattering::register(registry);
    slicing::register(registry);
    structure::register(registry);
}
