//! Which operators a primitive stands for. Errors and the profiler name them.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub operator: &'static str,
    /// The operator's node name in a symbol; `None` in an imperative call.
    pub node: Option<Arc<str>>,
    pub is_backward: bool,
}

impl Label {
    pub fn new(operator: &'static str) -> Self {
        Self { operator, node: None, is_backward: false }
    }

    pub fn backward(self) -> Self {
        Self { is_backward: true, ..self }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.operator)?;
        self.node.iter().try_for_each(|node| write!(f, " '{node}'"))
    }
}

/// The operator that traced a primitive, if any, followed by the operators that passes have folded
/// into that primitive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(Option<Arc<[Label]>>);

impl Labels {
    /// Prefixes the error with the first operator's name, unless it already starts with that name.
    pub fn blame(&self, error: Error) -> Error {
        let name = self.first().map(Label::to_string);
        name.filter(|name| !error.message().starts_with(&format!("{name}: ")))
            .into_iter()
            .fold(error, Error::about)
    }

    pub fn backward(&self) -> Self {
        self.iter().cloned().map(Label::backward).collect()
    }
}

impl Deref for Labels {
    type Target = [Label];

    fn deref(&self) -> &[Label] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl From<Label> for Labels {
    fn from(label: Label) -> Self {
        Self(Some([label].into()))
    }
}

/// Collects labels in order, dropping duplicates.
impl FromIterator<Label> for Labels {
    fn from_iter<I: IntoIterator<Item = Label>>(labels: I) -> Self {
        let mut seen = rustc_hash::FxHashSet::default();
        let distinct: Vec<_> = labels.into_iter().filter(|it| seen.insert(it.clone())).collect();
        Self((!distinct.is_empty()).then(|| distinct.into()))
    }
}
