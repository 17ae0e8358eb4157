//! Gradients that follow a given rule, instead of the computation that made the value.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Prim, Val};

/// `(arguments, result, head)` gives a gradient for each argument; missing ones are zero.
type Rule = dyn Fn(&[Val], Val, Val) -> Vec<Option<Val>> + Send + Sync;

#[derive(Clone)]
pub struct CustomGradient {
    pub(super) rule: Arc<Rule>,
}

impl Val {
    /// This value, with a gradient that goes to `arguments` by `rule(arguments, result, head)`
    /// instead of through its own computation. The rule must not capture a `Val`.
    pub fn with_gradient(
        self, arguments: &[Val],
        rule: impl Fn(&[Val], Val, Val) -> Vec<Option<Val>> + Send + Sync + 'static,
    ) -> Self {
        let prim = Prim::Custom(CustomGradient { rule: Arc::new(rule) });
        Self::emit(prim, &[&[self], arguments].concat(), self.ty())
    }

    pub fn stop_gradient(self) -> Self {
        self.with_gradient(&[], |_, _, _| Vec::new())
    }
}

impl PartialEq for CustomGradient {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.rule, &other.rule)
    }
}

impl Eq for CustomGradient {}

impl Hash for CustomGradient {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.rule).cast::<()>().hash(state);
    }
}

impl fmt::Debug for CustomGradient {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("CustomGradient")
    }
}
