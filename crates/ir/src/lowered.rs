//! Lets a graph hold kernel-level operations, whose types this crate does not know.

use std::any::Any;
use std::fmt::{self, Debug, Display};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

trait Operation: Any + Display + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
    fn hash_into(&self, hasher: &mut dyn Hasher);
}

impl<T: Any + Display + Eq + Hash + Send + Sync> Operation for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

/// A kernel-level operation, of any type that a backend defines.
#[derive(Clone)]
pub struct Lowered {
    operation: Arc<dyn Operation>,
    /// Whether the kernel expects its first operand to be in the result's memory already, as a
    /// scatter does.
    pub updates_first_operand: bool,
}

impl Lowered {
    pub fn new(operation: impl Any + Display + Eq + Hash + Send + Sync) -> Self {
        Self { operation: Arc::new(operation), updates_first_operand: false }
    }

    pub fn updating_first_operand(self) -> Self {
        Self { updates_first_operand: true, ..self }
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        (&*self.operation as &dyn Any).downcast_ref()
    }
}

impl PartialEq for Lowered {
    fn eq(&self, other: &Self) -> bool {
        self.operation.equals(&*other.operation)
    }
}

impl Eq for Lowered {}

impl Hash for Lowered {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.operation.hash_into(state);
    }
}

impl Debug for Lowered {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.operation.fmt(f)
    }
}
