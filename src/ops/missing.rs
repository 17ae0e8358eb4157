//! MXNet's operators that are not built yet. Calling one is an error that says so; were it not
//! registered at all, the Python frontend would call an empty stand-in that returns `(0,)`.

use super::prelude::*;

const REFUSAL: &str = "mxrs does not support this operator yet";

pub fn register(registry: &mut Registry) {
    for name in include_str!("missing.txt").split_whitespace() {
        let listing =
            Op::<NoParams>::new(name, REFUSAL).input_list("data", |_| 1, |_| "data".into());
        registry.add(listing.configured_by(|_| bail!("{REFUSAL}")));
    }
}
