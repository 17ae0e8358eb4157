//! `Custom`, which stands for every operator that a frontend defines.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::base::sync::lock;
use crate::ops::prelude::*;
use crate::ops::{Argument, Attributes, Configured, lookup};

/// Configures a frontend's operator from all the attributes but `op_type`.
pub type Definition = Arc<dyn Fn(&Attributes) -> Result<Box<dyn Configured>> + Send + Sync>;

static DEFINITIONS: Mutex<BTreeMap<String, Definition>> = Mutex::new(BTreeMap::new());

/// A later definition replaces an earlier one of the same name.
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
}
