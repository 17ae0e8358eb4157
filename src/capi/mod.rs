//! The C ABI. Each function converts its arguments, makes one call, and returns a status.
//!
//! `api`, `predict` and `nnvm` each become a header; `build.rs` runs cbindgen on them. A header
//! opens with the text in `rules/`, and the first paragraph of each file's own comment heads that
//! file's section. So those, and the comments on public items, are written for C programmers.
//!
//! # Safety
//! Every function here has the same contract, which is C's: a pointer is NULL or points to as many
//! valid values as its count says, strings end in NUL, and a handle is one that this library
//! returned and that has not been freed. NULL where a value is needed is an error, not a fault.

// The contract above is the reason for every unsafe operation in this module.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]
#![allow(non_camel_case_types, non_snake_case, clippy::too_many_arguments)]

pub mod api;
mod boundary;
mod common;
mod extension;
pub mod nnvm;
pub mod packed;
pub mod predict;
pub mod undeclared;
