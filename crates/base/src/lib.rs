//! Vocabulary that every other layer shares.

pub mod cache;
mod context;
mod dtype;
pub mod env;
mod error;
pub mod file;
mod label;
pub mod math;
pub mod mode;
pub mod partial;
pub mod platform;
mod room;
mod scalar;
pub mod shape;
pub mod simd;
pub mod sync;
mod ty;

pub use context::{Context, Device};
pub use dtype::{Class, DType, StorageType};
pub use error::{Error, ErrorKind, Result, ResultExt, catch_panic};
pub use label::{Label, Labels};
pub use partial::PartialShape;
pub use room::has_room;
pub use scalar::Scalar;
pub use shape::Shape;
pub use ty::Type;

/// The MXNet release whose ABI and file formats this library implements.
pub const MXNET_VERSION: i32 = 10901;
