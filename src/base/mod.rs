//! Vocabulary that every other layer shares.

pub mod cache;
mod context;
mod dtype;
pub mod env;
mod error;
pub mod file;
pub mod math;
pub mod mode;
pub mod partial;
mod room;
mod scalar;
pub mod shape;
pub mod signals;
pub mod simd;
pub mod sync;

pub use context::{Context, Device};
pub use dtype::{Class, DType, StorageType};
pub use error::{Error, ErrorKind, Result, ResultExt};
pub(crate) use error::{bail, ensure, err};
pub use partial::PartialShape;
pub use room::has_room;
pub use scalar::Scalar;
pub use shape::Shape;

/// The MXNet release whose ABI and file formats this library implements.
pub const MXNET_VERSION: i32 = 10901;
