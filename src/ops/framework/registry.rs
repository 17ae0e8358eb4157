//! What a family declares its operators to. They live as long as the process: their addresses are
//! handles.

use std::collections::BTreeMap;

use super::Operator;

#[derive(Default)]
pub struct Registry {
    pub operators: Vec<&'static Operator>,
    pub by_name: BTreeMap<&'static str, &'static Operator>,
}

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
