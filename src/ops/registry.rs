//! Every operator, by name. Operators live as long as the process: their addresses are handles.

use std::collections::BTreeMap;

use once_cell::sync::Lazy;

use super::Operator;
use crate::base::{Result, err};

#[derive(Default)]
pub struct Registry {
    operators: Vec<&'static Operator>,
    by_name: BTreeMap<&'static str, &'static Operator>,
}

static REGISTRY: Lazy<Registry> = Lazy::new(|| {
    let mut registry = Registry::default();
    super::array::register(&mut registry);
    super::contrib::register(&mut registry);
    super::image::register(&mut registry);
    super::linalg::register(&mut registry);
    super::nested::register(&mut registry);
    super::nn::register(&mut registry);
    super::numpy::register(&mut registry);
    super::optimizer::register(&mut registry);
    super::quantized::register(&mut registry);
    super::random::register(&mut registry);
    super::refused::register(&mut registry);
    super::sparse::register(&mut registry);
    super::vision::register(&mut registry);
    registry
});

impl Registry {
    pub fn add(&mut self, operator: impl Into<Operator>) {
        let operator: &'static Operator = Box::leak(Box::new(operator.into()));
        self.operators.push(operator);
        for name in operator.names.split(' ') {
            assert!(self.by_name.insert(name, operator).is_none(), "{name} is declared twice");
        }
    }

    /// An operator that was added earlier.
    pub fn get(&self, name: &str) -> &'static Operator {
        self.by_name[name]
    }
}

pub fn find(name: &str) -> Result<&'static Operator> {
    REGISTRY.by_name.get(name).copied().ok_or_else(|| err!("operator '{name}' is not registered"))
}

/// Names and aliases, sorted.
pub fn names() -> impl Iterator<Item = &'static str> {
    REGISTRY.by_name.keys().copied()
}

pub fn operators() -> &'static [&'static Operator] {
    &REGISTRY.operators
}
