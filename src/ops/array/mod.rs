//! Operators on arrays in general.

mod borders;
mod broadcasting;
mod coordinates;
pub mod creation;
mod curves;
mod embedding;
mod histogram;
mod indexing;
pub mod joining;
mod masking;
pub mod matrix;
mod ordering;
pub mod pointwise;
mod precision;
pub mod reduction;
mod reordering;
pub mod reshape;
mod scattering;
pub mod slicing;
mod sparse_totals;
pub mod structure;
mod summaries;

pub use borders::padded;
pub use creation::set_declared_shape;

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    borders::register(registry);
    broadcasting::register(registry);
    coordinates::register(registry);
    creation::register(registry);
    curves::register(registry);
    embedding::register(registry);
    histogram::register(registry);
    indexing::register(registry);
    joining::register(registry);
    masking::register(registry);
    matrix::register(registry);
    ordering::register(registry);
    pointwise::register(registry);
    precision::register(registry);
    reduction::register(registry);
    reordering::register(registry);
    reshape::register(registry);
    scattering::register(registry);
    slicing::register(registry);
    summaries::register(registry);
    structure::register(registry);
}
