//! The operators behind `mx.np`, where they are not aliases of the classic ones.

mod creation;
mod listing;
mod sampling;
mod selection;

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    creation::register(registry);
    sampling::register(registry);
    selection::register(registry);
}
