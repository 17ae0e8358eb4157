//! After calibration, folds requantising and dequantising nodes into the layers before them, which
//! then give 8-bit integers or floats directly.

use std::sync::Arc;

use base::Result;
use ops::Layer;
use rustc_hash::FxHashSet;

use super::edit::Users;
use crate::symbol::node::NodeData;
use crate::symbol::{Entry, Node, Symbol};

pub fn ranges(symbol: &Symbol) -> Result<Symbol> {
    let (users, mut folded) = (Users::new(symbol)?, FxHashSet::default());
    let symbol = symbol.copy_with(|node, data| {
        let converts = matches!(data.operator(), "_contrib_requantize" | "_contrib_dequantize");
        if !converts || !is_one_result(&data.inputs) {
            return Ok(None);
        }
        let (source, layer) = (node.read().inputs[0].node.clone(), data.inputs[0].node.read());
        if users.only(&source).is_none() {
            return Ok(None);
        }
        let changed = match data.range() {
            Some(range) if takes_a_range(&layer) => {
                folded.insert(node.id());
                layer.with_range(Some(range))
            }
            None if folded.contains(&source.id()) && can_give_floats(&layer) => {
                let mut layer = layer.with_range(None);
                layer.attributes.insert("enable_float_output".into(), "True".into());
                layer
            }
            _ => return Ok(None),
        };
        Ok(Some(changed.configured()?.into_outputs()))
    })?;
    align_joined_ranges(&symbol)?;
    Ok(symbol)
}

/// Whether these are an array and its range, from one node.
fn is_one_result(inputs: &[Entry]) -> bool {
    (0..).zip(inputs).all(|(at, input)| input.index == at && input.node.id() == inputs[0].node.id())
}

fn takes_a_range(layer: &NodeData) -> bool {
    Layer::ALL.iter().any(|fused| fused.operator() == layer.operator())
        || layer.operator().starts_with("_contrib_quantized_elemwise_")
}

fn can_give_floats(layer: &NodeData) -> bool {
    ![Layer::Convolution.operator(), "_contrib_quantized_elemwise_add"].contains(&layer.operator())
}

/// Gives a common range to the nodes that feed only one concatenation, so that the concatenation
/// need not round again.
fn align_joined_ranges(symbol: &Symbol) -> Result<()> {
    let users = Users::new(symbol)?;
    let is_join = |node: &Arc<Node>| node.read().operator() == "_contrib_quantized_concat";
    let mut seen = FxHashSet::default();
    for join in symbol.nodes()?.into_iter().rev().filter(is_join) {
        let (mut pending, mut sources) = (vec![join], Vec::new());
        while let Some(node) = pending.pop() {
            for Entry { node: input, .. } in node.read().inputs.clone() {
                if users.only(&input).is_none() || !seen.insert(input.id()) {
                    continue;
                }
                let data = input.read().clone();
                if is_join(&input) || data.operator() == "_contrib_quantized_pooling" {
                    pending.push(input);
                } else {
                    sources.extend(data.range().map(|range| (input, range)));
                }
            }
        }
        let widen = |[min, max]: [f32; 2], (_, [low, high]): &(_, [f32; 2])| {
            [min.min(*low), max.max(*high)]
        };
        let common = sources.iter().fold([0.0; 2], widen);
        for (source, _) in sources.iter().filter(|_| sources.len() > 1) {
            let aligned = source.read().with_range(Some(common)).configured()?;
            *source.write() = aligned;
        }
    }
    Ok(())
}
