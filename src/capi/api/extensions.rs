//! Operators from compiled libraries.

use std::ffi::c_uint;

use base::ResultExt;

use crate::capi::boundary::*;
use crate::capi::extension;

/// Loads a library that was built with MXNet 1.9's `lib_api.h`, and registers its operators. They
/// replace any of the same names. With a nonzero `verbose`, their names go to standard error. The
/// library's partitioners and graph passes are refused when they are asked for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXLoadLib(path: *const c_char, verbose: c_uint) -> c_int {
    guard(|| {
        let path = to_path(path, "path")?;
        let names = extension::load(path).about(|| path.display())?;
        super::list_operators_again();
        if verbose != 0 {
            base::env::warn(format_args!(
                "{} has the operators [{}]",
                path.display(),
                names.join(", ")
            ));
        }
        Ok(())
    })
}
