//! Every operator, by name.

use std::collections::BTreeSet;
use std::sync::RwLock;

use base::{Result, err, sync};
use once_cell::sync::Lazy;

use super::framework::values::NoParams;
use super::framework::{Attributes, Configured, Op, Operator, Registry};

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

/// The operators of extension libraries, oldest first. One hides any earlier operator of its name.
static EXTENSIONS: RwLock<Vec<&'static Operator>> = RwLock::new(Vec::new());

/// Adds an extension library's operator, which takes any inputs and parameters.
pub fn extend(
    name: &'static str,
    configure: impl Fn(&Attributes) -> Result<Box<dyn Configured>> + Send + Sync + 'static,
) {
    let listing = Op::<NoParams>::new(name, "An operator of an extension library.");
    let listing = listing.input_list("data", |_| 1, |index| format!("data{index}"));
    sync::write(&EXTENSIONS).push(Box::leak(Box::new(listing.configured_by(configure))));
}

pub fn find(name: &str) -> Result<&'static Operator> {
    let extension =
        sync::read(&EXTENSIONS).iter().rfind(|operator| operator.names == name).copied();
    extension
        .or_else(|| REGISTRY.find(name))
        .ok_or_else(|| err!("operator '{name}' is not registered"))
}

/// Names and aliases, sorted.
pub fn names() -> BTreeSet<&'static str> {
    REGISTRY.names().chain(sync::read(&EXTENSIONS).iter().map(|operator| operator.names)).collect()
}

pub fn operators() -> Vec<&'static Operator> {
    [REGISTRY.operators(), &sync::read(&EXTENSIONS)].concat()
}
