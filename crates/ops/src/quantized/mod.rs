//! Operators on 8-bit integers. Each array comes with two floats, its range, which say what real
//! numbers the integers stand for.

mod conversion;
mod counterpart;
mod entropy;
mod fusion;
mod layers;
mod pointwise;
mod products;
mod range;
mod recurrent;

pub use products::Product;
pub use range::{Quantized, Range, eight_bits, range_dtypes, range_shapes};

use super::framework::Registry;

pub(super) fn register(registry: &mut Registry) {
    conversion::register(registry);
    entropy::register(registry);
    fusion::register(registry);
    layers::register(registry);
    pointwise::register(registry);
    products::register(registry);
    recurrent::register(registry);
}
