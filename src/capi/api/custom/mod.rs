//! Operators and autograd functions whose work a frontend does, through callbacks. Unlike the
//! library's functions, these return nonzero for success. What a callback points its results at
//! must outlive its return; the library then copies it. A tag says what an array is: 0 an input,
//! 1 an output, 2 an input's gradient, 3 an output's gradient, 4 an auxiliary state.

mod callbacks;
mod frontend;
mod function;
pub(super) mod legacy;
mod operator;
mod types;

pub(crate) use callbacks::ShapeLists;
pub(crate) use frontend::new_outputs;
pub use function::*;
pub use operator::*;
pub use types::*;
