//! How an operator is declared, and what the layers above ask of one.

mod declaration;
mod declared;
pub mod dtypes;
mod facts;
pub mod idioms;
mod method;
mod nesting;
mod operator;
mod parameters;
mod registry;
pub mod rules;
pub mod values;

pub use declaration::Op;
pub use facts::{Fact, Facts, Shapes, infer};
pub use method::{Arguments, Forwarded, Method, Pullback, Storages, unknown_shape};
pub use nesting::{Control, Flow, Fusion, Layer, Nesting};
pub use operator::{Args, Configured, Operator, trace};
pub use parameters::{
    Argument, Attributes, Key, Param, Params, Scalars, describe, lookup, reject_unknown,
};
pub use registry::Registry;
