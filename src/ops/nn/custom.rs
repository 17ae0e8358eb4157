//! `Custom`, which frontends need to find in order to load. Calling it is an error.

use crate::ops::prelude::*;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<NoParams>::new(
            "Custom _npi_Custom",
            "An operator defined in the frontend. It is not supported yet.",
        )
        .input_list("data", |_| 1, |index| format!("data{index}"))
        .listed_as(|arguments| {
            let help = "The name under which the operator was registered.".into();
            arguments.push(crate::ops::framework::Argument {
                name: "op_type",
                type_info: "string".into(),
                help,
            });
        })
        .check(|_| bail!("operators defined in the frontend are not supported yet")),
    );
}
