//! Writes ranges that were measured on the float model into the quantised one.

use std::collections::HashMap;
use std::sync::Arc;

use base::{Result, ensure};

use super::quantize::PREFIX;
use crate::symbol::{Entry, Node, Symbol};

impl Symbol {
    /// The names of the float model's outputs whose ranges this quantised model can use.
    pub fn calibrated_outputs(&self) -> Result<Vec<String>> {
        Ok(self.nodes()?.iter().filter_map(measured_output).collect())
    }

    pub fn calibrated(&self, ranges: &HashMap<&str, [f32; 2]>) -> Result<Self> {
        self.copy_with(|node, data| {
            let found = measured_output(node).and_then(|name| ranges.get_key_value(&name[..]));
            let Some((name, &[min, max])) = found else { return Ok(None) };
            let is_finite = min.is_finite() && max.is_finite();
            ensure!(is_finite, "the calibrated range of '{name}', {min} to {max}, is not finite");
            Ok(Some(data.with_range(Some([min, max])).configured()?.into_outputs()))
        })
    }
}

/// The name, in the float model, of the value that a node quantises.
fn measured_output(node: &Arc<Node>) -> Option<String> {
    let mut entry = Entry { node: node.clone(), index: 0 };
    let operator = |entry: &Entry| entry.node.read().operator();
    let input = |entry: &Entry| entry.node.read().inputs.first().cloned();
    match operator(&entry) {
        "_contrib_quantized_batch_norm" | "_contrib_requantize" => {}
        "_contrib_quantize_v2" | "_contrib_quantize_asym" => entry = input(&entry)?,
        _ => return None,
    }
    while matches!(operator(&entry), "_contrib_requantize" | "_contrib_dequantize") {
        entry = input(&entry)?;
    }
    let name = entry.name();
    let original = name.strip_prefix(PREFIX).filter(|_| !entry.node.is_variable());
    Some(original.unwrap_or(&name).into())
}
