//! What every C function is made of: the guard, checked pointers, handles and return buffers.

mod guard;
mod handle;
mod pointer;
mod scratch;

pub use std::ffi::{c_char, c_int, c_void};

pub use base::Result;
pub(crate) use base::{bail, ensure, err};
pub use guard::{Needs, SHUT_DOWN, guard, guard_for, last_error, set_last_error};
pub use handle::{Handle, free, new_handle, replace};
pub(crate) use handle::{get, get_all};
pub use pointer::*;
pub use scratch::{Kind, Scratch};
