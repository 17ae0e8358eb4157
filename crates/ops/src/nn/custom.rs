//! `Custom` and its two forerunners, which stand for every operator that a frontend defines.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use base::sync::lock;

use crate::prelude::*;
use crate::{Attributes, Configured, lookup};

/// Configures a frontend's operator from all the attributes but `op_type`.
pub type Definition = Arc<dyn Fn(&Attributes) -> Result<Box<dyn Configured>> + Send + Sync>;

static DEFINITIONS: Mutex<BTreeMap<String, Definition>> = Mutex::new(BTreeMap::new());

/// Registers a frontend's operator. A later definition replaces an earlier one of the same name.
pub fn define(op_type: &str, definition: Definition) {
    lock(&DEFINITIONS).insert(op_type.into(), definition);
}

pub fn register(registry: &mut Registry) {
    let listing =
        Op::<NoParams>::new("Custom _npi_Custom", "An operator that the frontend has defined.")
            .input_list("data", |_| 1, |index| format!("data{index}"))
            .listed_as(|arguments| {
                let help = "The name under which the operator was registered.".into();
                arguments.push(Argument { name: "op_type", type_info: "string".into(), help });
            });
    registry.add(listing.configured_by(|attributes| {
        let op_type: String = lookup(attributes, "op_type", None)?;
        let definition = lock(&DEFINITIONS).get(&op_type).cloned();
        let definition =
            definition.ok_or_else(|| err!("no operator is registered as '{op_type}'"))?;
        definition(
            &attributes.iter().copied().filter(|(key, _)| *key != "op_type").collect::<Vec<_>>(),
        )
    }));
    registry.add(
        legacy("_Native")
            .listed_as(|arguments| {
                list_address(arguments);
                let (type_info, help) =
                    ("boolean, optional, default=1".into(), "Has no effect.".into());
                arguments.push(Argument { name: "need_top_grad", type_info, help });
            })
            .configured_by(|attributes| configure_legacy("_Native", attributes)),
    );
    registry.add(
        legacy("_NDArray")
            .listed_as(list_address)
            .configured_by(|attributes| configure_legacy("_NDArray", attributes)),
    );
}

fn legacy(name: &'static str) -> Op<NoParams> {
    Op::new(name, "An operator that the frontend has defined in an older way.").input_list(
        "data",
        |_| 1,
        |_| "data".into(),
    )
}

fn list_address(arguments: &mut Vec<Argument>) {
    let help = "The address of its callbacks, in hexadecimal.".into();
    arguments.push(Argument { name: "info", type_info: "ptr, required".into(), help });
}

/// Looks up a legacy operator, which was defined under its name and address with its symbol.
fn configure_legacy(name: &str, attributes: &Attributes) -> Result<Box<dyn Configured>> {
    let info: String = lookup(attributes, "info", None)?;
    let definition = lock(&DEFINITIONS).get(&format!("{name} {info}")).cloned();
    definition.ok_or_else(|| err!("its callbacks belong to another process, or to no symbol"))?(&[])
}
