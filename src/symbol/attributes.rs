//! Reading and setting the attributes of a symbol's nodes.

use base::{Result, ResultExt, ensure, err};
use ops::Attributes;

use super::attribute_map::{in_both_spellings, stored_key, to_map, with_plain_numbers};
use super::{AttributeMap, Callee, Symbol};

impl Symbol {
    pub fn attribute(&self, key: &str) -> Option<String> {
        let data = self.head()?.read();
        match key {
            "name" => Some(data.name.clone()),
            "op_name" => {
                Some(data.call.as_ref().map_or("null", |call| call.operator.name()).into())
            }
            "_value_index" => {
                let indices: Vec<_> = self.outputs.iter().map(|at| at.index.to_string()).collect();
                Some(indices.join(", "))
            }
            _ => data.attributes.get(&stored_key(key)).cloned(),
        }
    }

    /// Sets attributes of the head node. Nothing changes if the operator refuses the new ones.
    pub fn set_attributes(&self, attributes: &Attributes) -> Result<()> {
        let node =
            self.head().ok_or_else(|| err!("attributes cannot be set on a group of symbols"))?;
        let mut data = node.write();
        let operator = data.call.as_ref().map(|call| call.operator);
        let mut changes = with_plain_numbers(to_map(attributes)?, operator);
        let name = changes.remove("name").unwrap_or_else(|| data.name.clone());
        let merged: AttributeMap = data.attributes.clone().into_iter().chain(changes).collect();
        if let Some(old) = &data.call {
            let new =
                Callee::new(old.operator, &merged, &old.graphs()).about(|| old.label(&name))?;
            let arity = |call: &Callee| (call.configured.input_names().len(), call.outputs);
            ensure!(
                arity(old) == arity(&new),
                "{}: attributes cannot change its number of inputs or outputs",
                old.label(&name)
            );
            data.call = Some(new);
        }
        (data.name, data.attributes) = (name, merged);
        Ok(())
    }

    /// The first output's attributes.
    pub fn own_attributes(&self) -> Vec<(String, String)> {
        let attributes = self
            .outputs
            .first()
            .map(|entry| entry.node.read().attributes.clone())
            .unwrap_or_default();
        in_both_spellings(&attributes).map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// Every node's attributes, with keys of the form `node$key`.
    pub fn all_attributes(&self) -> Result<Vec<(String, String)>> {
        let mut all = Vec::new();
        for node in self.nodes()? {
            let data = node.read();
            all.extend(
                in_both_spellings(&data.attributes)
                    .map(|(key, value)| (format!("{}${key}", data.name), value.into())),
            );
        }
        Ok(all)
    }
}
