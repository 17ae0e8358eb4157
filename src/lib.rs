//! A drop-in `libmxnet`: the C ABI of Apache MXNet 1.9.1 over a Rust CPU and GPU engine.
//!
//! The modules are layers, listed here from the top. Each imports only from those below it, and from
//! the crates in `crates/`. `docs/architecture.md` describes how they fit together.

pub mod capi;

pub mod kvstore;

pub mod io;

pub mod runtime;

pub mod symbol;

pub use base;
pub use engine;
pub use ops;
pub use tensor;
