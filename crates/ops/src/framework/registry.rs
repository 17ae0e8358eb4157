//! The registry to which each family adds its operators. Operators live as long as the process,
//! since their addresses are handles.

use std::collections::BTreeMap;

use super::Operator;

#[derive(Default)]
pub struct Registry {
    operators: Vec<&'static Operator>,
    by_name: BTreeMap<&'static str, &'static Operator>,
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

    pub fn find(&self, name: &str) -> Option<&'static Operator> {
        self.by_name.get(name).copied()
    }

    /// Names and aliases, sorted.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.by_name.keys().copied()
    }

    pub fn operators(&self) -> &[&'static Operator] {
        &self.operators
    }
}
