//! Groups each product with the operators after it, such as BatchNorm and ReLU, into a fused layer.
//!
//! Plans fuse more than this by themselves. These nodes exist because they are the unit of
//! quantisation, so they have the forms and the names that MXNet can load.

use std::sync::Arc;

use base::Result;
use ops::{Ints, Layer};
use rustc_hash::FxHashSet;

use super::edit::{Group, Users, attributes};
use crate::symbol::node::NodeData;
use crate::symbol::{Node, Symbol};

pub fn layers(symbol: &Symbol, for_integers: bool) -> Result<Symbol> {
    let symbol = without_identities(symbol)?;
    let mut fuser =
        Fuser { users: Users::new(&symbol)?, claimed: FxHashSet::default(), for_integers };
    let (mut groups, mut counts) = (Vec::new(), [0; 3]);
    for node in symbol.nodes()? {
        let data = node.read().clone();
        let Some(layer) = Layer::ALL.into_iter().find(|l| l.product() == data.operator()) else {
            continue;
        };
        if data.parameter::<Ints>("kernel").is_some_and(|kernel| kernel.len() == 1) {
            continue;
        }
        let mut group = Group {
            members: vec![node],
            operator: layer.operator(),
            name: layer.operator()[1..].into(),
            attributes: data.attributes.clone(),
            shares_inputs: false,
        };
        group.attributes.retain(|key, _| key == "heads" || key == "__ctx_group__");
        fuser.extend(layer, &mut group);
        // Both products of attention are numbered together.
        let count = &mut counts[(layer as usize).min(Layer::Scores as usize)];
        group.name += &format!("_{count}");
        *count += 1;
        groups.push(group);
    }
    symbol.enclose(groups)
}

/// Drops the operators that pass another operator's result on unchanged in inference.
fn without_identities(symbol: &Symbol) -> Result<Symbol> {
    symbol.copy_with(|_, data| {
        let is_identity = data.operator() == "_copy"
            || (data.operator() == "Dropout" && data.choice("mode", "training") == "training");
        let is_dropped = is_identity && !data.inputs[0].node.is_variable();
        // Dropout has a hidden output too.
        Ok(is_dropped.then(|| vec![data.inputs[0].clone(); 2]))
    })
}

struct Fuser {
    users: Users,
    claimed: FxHashSet<usize>,
    for_integers: bool,
}

impl Fuser {
    fn extend(&mut self, layer: Layer, group: &mut Group) {
        let for_integers = self.for_integers;
        match layer {
            Layer::Convolution => {
                self.take(group, "bn", ("with_bn", "true"), |next| {
                    next.operator() == "BatchNorm"
                        && next.visible_outputs() == 1
                        && next.parameter("axis").unwrap_or(1) == 1
                });
                let is_sum = |next: &NodeData| next.operator() == "elemwise_add";
                let adds = self.take(group, "add", ("with_sum", "true"), is_sum);
                let flag = if adds { "with_postsum_act" } else { "with_act" };
                self.take(group, "act", (flag, "true"), |next| {
                    is_activation(next, for_integers)
                        && !(adds && for_integers && next.operator() != "Activation")
                });
            }
            Layer::Dense => {
                self.take(group, "eltwise", ("with_eltwise", "True"), |next| {
                    match next.operator() {
                        "abs" => true,
                        "exp" | "sqrt" | "square" => !for_integers,
                        "LeakyReLU" if next.choice("act_type", "leaky") == "elu" => true,
                        _ => is_activation(next, for_integers),
                    }
                });
            }
            Layer::Scores | Layer::Mixture => {
                let plain = [("quantized", "False"), ("enable_float_output", "False")];
                group.attributes.extend(attributes(&plain));
            }
        }
    }

    /// Adds the only user of the group's last member, if it `fits` and reads that member as its
    /// data.
    fn take(
        &mut self, group: &mut Group, word: &str, flag: (&str, &str),
        fits: impl Fn(&NodeData) -> bool,
    ) -> bool {
        let last = &group.members[group.members.len() - 1];
        let Some((next, 1)) = self.users.only(last) else { return false };
        let is_last = |node: &Arc<Node>| Arc::ptr_eq(node, last);
        let mut data = next.write();
        let commutes = data.operator() == "elemwise_add";
        let leads = is_last(&data.inputs[0].node);
        if !(fits(&data) && (leads || commutes) && self.claimed.insert(next.id())) {
            return false;
        }
        if !leads {
            data.inputs.swap(0, 1);
        }
        group.members.push(next.clone());
        group.name += &format!("_{word}");
        group.attributes.extend(attributes(&[flag]));
        true
    }
}

fn is_activation(node: &NodeData, for_integers: bool) -> bool {
    match (node.operator(), node.choice("act_type", "leaky")) {
        ("Activation", "relu") | ("LeakyReLU", "leaky" | "gelu") => true,
        ("Activation", "sigmoid" | "softrelu" | "tanh") => !for_integers,
        ("clip", _) => node.parameter("a_min") == Some(0.0f32),
        _ => false,
    }
}
