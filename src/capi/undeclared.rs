//! The exports that none of the three headers declares: the environment, the bridge to TVM, and
//! partitioning by the names of operators.

use std::ffi::CStr;

use super::api::{SymbolHandle, refuse, set_env};
use super::boundary::*;
use crate::symbol::Symbol;
use crate::symbol::rewrite::{Backend, partition};

/// The value of an environment variable, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGetEnv(name: *const c_char, value: *mut *const c_char) -> c_int {
    guard(|| {
        let found = std::env::var_os(text!(name)?);
        out!(value)?.give(found.map_or(std::ptr::null(), |found| {
            Scratch::new(Kind::Environment).string(&found.to_string_lossy())
        }))
    })
}

/// Sets an environment variable, or with NULL removes it. As with `setenv`, no other thread may be
/// reading the environment through C.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSetEnv(name: *const c_char, value: *const c_char) -> c_int {
    guard(|| {
        let value = (!value.is_null()).then(|| CStr::from_ptr(value).to_string_lossy());
        set_env(text!(name)?, value.as_deref())
    })
}

/// Always fails.
#[unsafe(no_mangle)]
pub extern "C" fn MXTVMBridge(_register: *mut c_void) -> c_int {
    let reason = "it passes a C++ function object; share arrays with TVM through DLPack \
                  (MXNDArrayToDLPack)";
    refuse("MXTVMBridge", reason)
}

/// Applies a backend that gathers these operators into subgraphs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXBuildSubgraphByOpNames(
    sym_handle: SymbolHandle, prop_name: *const c_char, num_ops: u32, op_names: *mut *const c_char,
    ret_sym_handle: *mut SymbolHandle,
) -> c_int {
    guard(|| {
        let backend = Backend::named(text!(prop_name)?)?;
        let symbol = backend.apply_with(get!(Symbol, sym_handle)?, &texts!(op_names, num_ops)?)?;
        out!(ret_sym_handle)?.give(new_handle(symbol))
    })
}

/// Chooses the operators that a backend gathers from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSetSubgraphPropertyOpNames(
    prop_name: *const c_char, num_ops: u32, op_names: *mut *const c_char,
) -> c_int {
    guard(|| {
        partition::choose(text!(prop_name)?, &texts!(op_names, num_ops)?);
        Ok(())
    })
}

/// Like MXSetSubgraphPropertyOpNames, for a backend that exists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSetSubgraphPropertyOpNamesV2(
    prop_name: *const c_char, num_ops: u32, op_names: *mut *const c_char,
) -> c_int {
    guard(|| {
        let backend = Backend::named(text!(prop_name)?)?;
        partition::choose(backend.name, &texts!(op_names, num_ops)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRemoveSubgraphPropertyOpNames(prop_name: *const c_char) -> c_int {
    MXSetSubgraphPropertyOpNames(prop_name, 0, std::ptr::null_mut())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRemoveSubgraphPropertyOpNamesV2(prop_name: *const c_char) -> c_int {
    MXSetSubgraphPropertyOpNamesV2(prop_name, 0, std::ptr::null_mut())
}
