//! Every operator, by name.

use base::{Result, err};
use once_cell::sync::Lazy;

use super::framework::{Operator, Registry};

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

pub fn find(name: &str) -> Result<&'static Operator> {
    REGISTRY.find(name).ok_or_else(|| err!("operator '{name}' is not registered"))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    REGISTRY.names()
}

pub fn operators() -> &'static [&'static Operator] {
    REGISTRY.operators()
}
