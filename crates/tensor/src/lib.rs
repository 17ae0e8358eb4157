//! Dense and sparse arrays, computing with the sparse ones, and the files of arrays and pictures.

pub mod host;
pub mod params;
pub mod picture;
pub mod sparse;
mod value;

pub use engine::Tensor;
pub use sparse::array::{Pattern, Sparse};
pub use value::Value;
