//! Operators for particular kinds of model: attention, sketches, point processes and graphs.

mod attention;
mod graph;
mod hawkes;
mod neighbours;
mod sketch;
mod subgraphs;

use super::framework::Registry;

pub fn register(registry: &mut Registry) {
    attention::register(registry);
    hawkes::register(registry);
    neighbours::register(registry);
    sketch::register(registry);
    subgraphs::register(registry);
}
