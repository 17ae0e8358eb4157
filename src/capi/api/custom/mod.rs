//! Operators and autograd functions whose work a frontend does, through callbacks.

mod callbacks;
mod frontend;
mod function;
pub(super) mod legacy;
mod operator;

pub use function::*;
pub use operator::*;
