//! Brings a node that an older MXNet saved up to date.

use base::{MXNET_VERSION, PartialShape, Result};
use ops::{Ints, Operator, Param};

use super::attribute_map::{HIDDEN_KEYS, hidden};
use super::node::NodeData;
use super::{AttributeMap, Callee, Symbol, compose};

/// Takes out attributes like `weight_lr_mult`, and returns them as `(input, key, value)`. Bare ones
/// like `lr_mult` are renamed to `__lr_mult__`.
fn extract_hidden(
    attributes: &mut AttributeMap, is_operator: bool,
) -> Vec<(String, String, String)> {
    let mut for_inputs = Vec::new();
    for (key, value) in std::mem::take(attributes) {
        let split = HIDDEN_KEYS.iter().find_map(|&bare| Some((key.strip_suffix(bare)?, bare)));
        match split
            .map(|(prefix, bare)| (prefix.strip_suffix('_'), prefix.is_empty(), hidden(bare)))
        {
            Some((_, true, stored)) => drop(attributes.insert(stored, value)),
            Some((Some(input), _, stored)) if is_operator => {
                for_inputs.push((input.into(), stored, value))
            }
            _ => drop(attributes.insert(key, value)),
        }
    }
    for_inputs
}

/// Configures the node's operator, as it was meant by the version that saved it.
pub(super) fn upgrade(
    data: &mut NodeData, operator: Option<&'static Operator>, graphs: &[Symbol], version: i64,
) -> Result<()> {
    let outdated = version < MXNET_VERSION.into();
    let for_inputs = if outdated {
        extract_hidden(&mut data.attributes, operator.is_some())
    } else {
        Vec::new()
    };
    let Some(operator) = operator else { return Ok(()) };
    if version < 905 && matches!(operator.name(), "argmin" | "argmax") {
        // In those versions, an axis of -1 meant the flattened array.
        data.attributes.retain(|key, value| key != "axis" || value != "-1");
    }
    let call = Callee::new(operator, &data.attributes, graphs)?;
    let names = call.configured.input_names();

    // Auxiliary states were not saved before 0.9.0, and initialisers not before 0.9.4.
    if version < 904
        && (data.inputs.len() == names.len() || (version < 900 && data.inputs.len() < names.len()))
    {
        let given = (0..names.len()).map(|position| data.inputs.get(position).cloned()).collect();
        data.inputs = compose::with_missing_variables(data, &call, given)?;
    }
    for (input, key, value) in for_inputs {
        let entry = names.iter().zip(&data.inputs).find(|(name, _)| **name == input);
        if let Some((_, entry)) = entry.filter(|(_, entry)| entry.node.is_variable()) {
            entry.node.write().attributes.insert(key, value);
        }
    }
    data.call = Some(call);
    Ok(())
}

/// Rewrites the 0 that meant an unknown size to NumPy mode's -1.
pub(super) fn convert_shape_to_numpy(attributes: &mut AttributeMap) {
    if let Some(text) = attributes.get_mut("__shape__")
        && let Some(Ok(shape)) = Ints::parse(text).map(|dims| PartialShape::from_abi(&dims, false))
        && !shape.is_known()
    {
        *text = shape.to_abi(true).map_or("None".into(), |dims| Ints::from_vec(dims).show());
    }
}
