//! What one run of a symbol is given.

use base::Context;
use base::mode::Mode;
use tensor::Value;

use super::{Array, Monitor};

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub context: Context,
    /// Arguments and auxiliary states, in the graph's order.
    pub inputs: &'a [Array],
    /// None at all, or for each output an existing array or `None`.
    pub destinations: &'a [Option<Value>],
    pub mode: Mode,
    pub record: bool,
    pub monitor: Option<&'a Monitor>,
}
