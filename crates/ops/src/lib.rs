//! The operators, by family, and the form in which they are declared.

mod array;
mod contrib;
mod framework;
mod image;
mod linalg;
mod nested;
mod nn;
mod numpy;
mod optimizer;
pub mod quantized;
mod random;
mod refused;
pub mod registry;
mod sparse;
mod vision;

pub use array::reshape::resolve_codes;
pub use framework::dtypes::NumericDType;
pub use framework::values::{Ints, List, Placement, without_numpy};
pub use framework::{
    Args, Argument, Arguments, Attributes, Configured, Control, Fact, Facts, Flow, Forwarded,
    Fusion, Key, Layer, Method, Nesting, Operator, Param, Params, Pullback, Scalars, Storages,
    describe, infer, lookup, reject_unknown, trace, unknown_shape,
};
pub use nn::custom::define as define_custom;

/// What a file of declarations needs.
mod prelude {
    pub use base::StorageType::{self, Csr, Dense, RowSparse};
    pub use base::partial::{self, Dim, Dims};
    pub use base::shape::{self, Axes, Tuple};
    pub use base::{DType, Error, ErrorKind, PartialShape, Result, bail, ensure, err};
    pub use ir::{Func, Reduction, Region, Span, Val, fail};
    pub use smallvec::smallvec;

    pub use super::framework::dtypes::{AnyDType, DTypeIn, FloatDType, NumericDType, StorageName};
    pub use super::framework::rules::DTypes;
    pub use super::framework::values::{
        Beside, Count, Ints, List, MaybeShape, NoParams, Placement, Runtime,
    };
    pub use super::framework::{
        Args, Argument, Arguments, Forwarded, Method, Op, Params, Registry, Shapes, Storages, rules,
    };
    pub use crate::{choices, params};

    /// A parameter as a size, or an error that names it.
    pub fn positive(name: &str, value: i32) -> Result<usize> {
        ensure!(value > 0, "{name} must be positive, not {value}");
        Ok(value as usize)
    }

    pub fn non_negative(name: &str, value: impl Into<i64>) -> Result<usize> {
        let value = value.into();
        usize::try_from(value).map_err(|_| err!("{name} must not be negative, but is {value}"))
    }

    pub fn require_fraction(name: &str, value: f32) -> Result<()> {
        ensure!((0.0..=1.0).contains(&value), "{name} must be between 0 and 1, not {value}");
        Ok(())
    }
}
