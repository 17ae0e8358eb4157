//! The arguments of one run of a symbol.

use base::Context;
use base::mode::Mode;
use tensor::Value;

use super::{Array, Monitor};

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub context: Context,
    /// Arguments and auxiliary states, in the graph's order.
    pub inputs: &'a [Array],
    /// Either empty, or for each output an existing array or `None` for a new one.
    pub destinations: &'a [Option<Value>],
    pub mode: Mode,
    pub record: bool,
    pub monitor: Option<&'a Monitor>,
}
