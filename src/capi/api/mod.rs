//! The functions of `mxnet/c_api.h`, a file for each family.

mod autograd;
mod binding;
mod cached_op;
mod custom_function;
mod custom_op;
mod dlpack;
mod executor;
mod files;
mod frontend;
mod inference;
mod kvstore;
mod ndarray;
mod operators;
mod rewrites;
mod sparse;
mod symbol;
mod system;
mod types;

pub use autograd::*;
pub use binding::*;
pub use cached_op::*;
pub use custom_function::*;
pub use custom_op::*;
pub use dlpack::*;
pub use executor::*;
pub use files::*;
pub use frontend::*;
pub use inference::*;
pub use kvstore::*;
pub use ndarray::*;
pub use operators::*;
pub use rewrites::*;
pub use sparse::*;
pub use symbol::*;
pub use system::*;
pub use types::*;
