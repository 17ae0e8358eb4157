//! The listings of the operators that hold graphs. The layer `symbol` gives them their rules.

use super::prelude::*;

/// What an operator does with its graphs.
#[derive(Clone, PartialEq)]
pub enum Nesting {
    /// It stands for its one graph, whose variables are its inputs.
    Whole,
}

impl Nesting {
    pub fn graphs(&self) -> usize {
        1
    }
}

pub fn register(registry: &mut Registry) {
    for name in ["_CachedOp", "_CachedOpThreadSafe"] {
        let listing = Op::<NoParams>::new(name, "A whole graph as one operator.");
        registry.add(
            listing.input_list("data", |_| 1, |_| "data".into()).nests(|_| Ok(Nesting::Whole)),
        );
    }
}
