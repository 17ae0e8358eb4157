//! Operators for particular kinds of model: attention, sketches, point processes and graphs.

mod attention;

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    attention::register(registry);
}
