//! The two passes that keep attention's scores out of memory. A backend uses one of them.

mod blocks;
mod matching;

pub use blocks::into_loops;
pub use matching::into_composites;
