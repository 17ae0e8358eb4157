//! Gradients that follow a given rule, instead of the computation that made the value.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::recorder::labels;
use super::{Prim, Val, set_labels};

/// `(arguments, result, head)` gives a gradient for each argument; missing ones are zero.
type Rule = dyn Fn(&[Val], Val, Val) -> Vec<Option<Val>> + Send + Sync;

#[derive(Clone)]
pub struct CustomGradient {
    pub(super) rule: Arc<Rule>,
    /// The rule for the ReLU of the value, if that costs less than the two in turn.
    rectified: Option<Arc<Rule>>,
}

impl Val {
    /// This value, with a gradient that goes to `arguments` by `rule(arguments, result, head)`
    /// instead of through its own computation. The rule must not capture a `Val`.
    pub fn with_gradient(
        self, arguments: &[Val],
        rule: impl Fn(&[Val], Val, Val) -> Vec<Option<Val>> + Send + Sync + 'static,
    ) -> Self {
        self.custom(arguments, CustomGradient { rule: Arc::new(rule), rectified: None })
    }

    /// The same, with a `rule(arguments, head, is_rectified)` that can also take the head of a ReLU
    /// that follows.
    pub fn with_rectifiable_gradient(
        self, arguments: &[Val],
        rule: impl Fn(&[Val], Val, bool) -> Vec<Option<Val>> + Clone + Send + Sync + 'static,
    ) -> Self {
        let [rule, rectified] = [false, true].map(|is_rectified| -> Arc<Rule> {
            let rule = rule.clone();
            Arc::new(move |arguments, _, head| rule(arguments, head, is_rectified))
        });
        self.custom(arguments, CustomGradient { rule, rectified: Some(rectified) })
    }

    pub fn stop_gradient(self) -> Self {
        self.with_gradient(&[], |_, _, _| Vec::new())
    }

    /// ReLU as a layer: it shares one gradient with the layer before, if that offers to.
    pub fn rectified(self) -> Self {
        let (before, result) = (self.node(), self.relu());
        let Prim::Custom(CustomGradient { rectified: Some(rule), .. }) = before.prim else {
            return result;
        };
        let arguments: Vec<_> = before.inputs[1..].iter().copied().map(Val::at).collect();
        let own = labels();
        set_labels(before.labels.iter().chain(own.iter()).cloned().collect());
        let result = result.custom(&arguments, CustomGradient { rule, rectified: None });
        set_labels(own);
        result
    }

    fn custom(self, arguments: &[Val], gradient: CustomGradient) -> Self {
        Self::emit(Prim::Custom(gradient), &[&[self], arguments].concat(), self.ty())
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
