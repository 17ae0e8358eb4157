//! A drop-in `libmxnet`: the C ABI of Apache MXNet 1.9.1 over a Rust CPU and GPU engine.
//!
//! The modules are layers, listed here from the top. Each imports only from those below it;
//! `docs/architecture.md` describes how they fit together.

pub mod capi;

pub mod kvstore;

pub mod io;

pub mod runtime;

pub mod symbol;

pub mod ops;

pub mod sparse;

pub mod plan;

pub mod backend;

pub mod tensor;

pub mod engine;

pub mod ir;

pub mod base;
