//! Operators that MXNet lists, but that cannot be called here. They are registered because
//! otherwise the Python frontend would call an empty stand-in that returns `(0,)`.

use super::prelude::*;

/// Registers a refused operator from its name, the arguments that frontends see, and the reason.
macro_rules! refuse {
    ($registry:ident, $name:literal, $arguments:expr, $reason:literal) => {
        let listing = Op::<NoParams>::new(
            $name,
            concat!("mxrs does not support this operator: ", $reason, "."),
        );
        $registry.add(
            listing.listed_as(|arguments| *arguments = listed(&$arguments)).configured_by(|_| {
                bail!(concat!("mxrs does not support this operator: ", $reason))
            }),
        );
    };
}

#[rustfmt::skip]
pub fn register(registry: &mut Registry) {
    refuse!(registry, "_CustomFunction", [], "only autograd.Function can record it");
    refuse!(registry, "_NoGradient", [], "it only marks a missing gradient in MXNet's own graphs");
    refuse!(registry, "_imdecode",
        [("mean", "NDArray-or-Symbol"), ("index", "int"), ("x0", "int"), ("y0", "int"), ("x1", "int"),
            ("y1", "int"), ("c", "int"), ("size", "int")],
        "use mx.image.imdecode instead");
}

fn listed(arguments: &[(&'static str, &str)]) -> Vec<Argument> {
    let list =
        |&(name, kind): &(_, &str)| Argument { name, type_info: kind.into(), help: String::new() };
    arguments.iter().map(list).collect()
}
