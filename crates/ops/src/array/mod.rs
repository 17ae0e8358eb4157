//! Operators on arrays in general.

mod blocks;
mod borders;
mod broadcasting;
mod coordinates;
pub mod creation;
mod curves;
pub mod diagonals;
mod embedding;
mod histogram;
mod indexing;
pub mod joining;
mod masking;
pub mod matrix;
mod ordering;
pub mod over;
pub mod pointwise;
mod precision;
mod reduction;
mod reordering;
pub mod reshape;
mod scattering;
pub mod slicing;
mod sparse_totals;
mod summaries;

use super::framework::Registry;

pub fn register(registry: &mut Registry) {
    blocks::register(registry);
    borders::register(registry);
    broadcasting::register(registry);
    coordinates::register(registry);
    creation::register(registry);
    curves::register(registry);
    diagonals::register(registry);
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
}
