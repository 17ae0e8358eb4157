//! The headers in `include/` must be the ones that `build.rs` generates.

use std::path::Path;
use std::{env, fs};

#[test]
fn checked_in_headers_are_current() -> std::io::Result<()> {
    for header in ["mxnet/c_api.h", "mxnet/c_predict_api.h", "nnvm/c_api.h"] {
        let generated =
            fs::read_to_string(Path::new(env!("OUT_DIR")).join("include").join(header))?;
        let checked_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("include").join(header);
        if env::var_os("MXRS_UPDATE_HEADERS").is_some() {
            fs::write(&checked_in, &generated)?;
        }
        assert!(
            fs::read_to_string(checked_in)? == generated,
            "include/{header} is stale: run `make headers`"
        );
    }
    Ok(())
}
