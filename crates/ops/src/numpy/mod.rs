//! The operators behind `mx.np`, where they are not aliases of the classic ones.

mod arranging;
mod binary;
mod conditions;
mod contraction;
mod counting;
mod creation;
mod editing;
mod joining;
mod late;
mod listing;
mod memory;
mod padding;
mod products;
mod promotion;
mod reductions;
mod sampling;
mod selection;
mod sequences;
mod statistics;
mod unary;

use super::framework::Registry;

/// Registers the NumPy operators. Some build on classic operators, which must be registered first.
pub fn register(registry: &mut Registry) {
    arranging::register(registry);
    binary::register(registry);
    conditions::register(registry);
    counting::register(registry);
    creation::register(registry);
    editing::register(registry);
    joining::register(registry);
    memory::register(registry);
    padding::register(registry);
    products::register(registry);
    reductions::register(registry);
    sampling::register(registry);
    selection::register(registry);
    sequences::register(registry);
    statistics::register(registry);
    unary::register(registry);
}
