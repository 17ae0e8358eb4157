//! The environment, through exports that none of the three headers declares.

use std::ffi::CStr;

use super::boundary::*;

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
        let name = text!(name)?;
        ensure!(
            !name.is_empty() && !name.contains('='),
            "'{name}' is not the name of an environment variable"
        );
        match value.is_null() {
            true => std::env::remove_var(name),
            false => std::env::set_var(name, &*CStr::from_ptr(value).to_string_lossy()),
        }
        Ok(())
    })
}
