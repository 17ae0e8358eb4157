//! Replaces operators with their forms on 8-bit integers, with conversions where the two meet.

use std::sync::Arc;

use base::{Result, ensure};
use ops::{Fusion, Layer, Nesting};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::attributes;
use crate::symbol::fused::integer_inputs;
use crate::symbol::node::NodeData;
use crate::symbol::{AttributeMap, Entry, Node, Symbol};

/// The prefix that turns a node's name into that of its quantised form.
pub(super) const PREFIX: &str = "quantized_";

pub struct Options<'a> {
    pub excluded_nodes: Vec<&'a str>,
    pub excluded_operators: Vec<&'a str>,
    /// The variables that the caller will supply as integers, with their ranges.
    pub offline: Vec<&'a str>,
    pub dtype: &'a str,
    /// `full` quantises every operator that it can, and `smart` only products and what lies between
    /// them.
    pub mode: &'a str,
    pub granularity: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Gives {
    Bytes,
    Int32,
    /// The operator gives floats, and its data is quantised asymmetrically.
    Floats,
}

/// The quantised form of a node.
struct Form {
    operator: &'static str,
    attributes: AttributeMap,
    /// The inputs that are quantised.
    integers: Vec<usize>,
    gives: Gives,
    is_product: bool,
}

impl Symbol {
    pub fn quantized(&self, options: &Options) -> Result<Self> {
        options.check()?;
        self.check_rewritable()?;
        let nodes = self.nodes()?;
        let form = |node: &Arc<Node>| Some((node.id(), options.form(&node.read())?));
        let mut forms: FxHashMap<_, _> = nodes.iter().filter_map(form).collect();
        if options.mode == "smart" {
            keep_between_products(&nodes, &mut forms);
        }
        let mut rewriter = Rewriter { options, integers: FxHashMap::default() };
        self.copy_with(|node, data| {
            forms.remove(&node.id()).map(|form| rewriter.replace(data, form)).transpose()
        })
    }
}

impl Options<'_> {
    fn check(&self) -> Result<()> {
        for (name, value, known) in [
            ("quantized_dtype", self.dtype, &["auto", "int8", "uint8"][..]),
            ("quantize_mode", self.mode, &["full", "smart"]),
            ("quantize_granularity", self.granularity, &["channel-wise", "tensor-wise"]),
        ] {
            ensure!(
                known.contains(&value),
                "{name} must be one of {}, not '{value}'",
                known.join(", ")
            );
        }
        Ok(())
    }

    fn form(&self, node: &NodeData) -> Option<Form> {
        let is_excluded = |name: &str| self.excluded_nodes.contains(&name);
        if is_excluded(&node.name) || self.excluded_operators.contains(&node.operator()) {
            return None;
        }
        let (mut attributes, mut integers) =
            (node.attributes.clone(), Vec::from_iter(0..node.inputs.len()));
        if let Some(nested) = &node.call.as_ref()?.nested {
            let Nesting::Fused(mut fusion @ Fusion { is_quantized: false, .. }) = nested.kind
            else {
                return None;
            };
            let inside = &nested.graphs[0].graph.nodes;
            if inside.iter().any(|inner| inner.call.is_some() && is_excluded(&inner.name)) {
                return None;
            }
            let truth = if fusion.layer == Layer::Convolution { "true" } else { "True" };
            attributes.insert("quantized".into(), truth.into());
            if fusion.layer == Layer::Dense && self.granularity == "channel-wise" {
                attributes.insert("channel_wise_quantize".into(), truth.into());
                fusion.by_channel = true;
            }
            let (operator, integers) =
                (node.operator(), integer_inputs(fusion, &nested.graphs[0].graph));
            return Some(Form {
                operator,
                attributes,
                integers,
                gives: Gives::Int32,
                is_product: true,
            });
        }
        let (operator, gives) = match node.operator() {
            "Convolution" => ("_contrib_quantized_conv", Gives::Int32),
            "FullyConnected" => ("_contrib_quantized_fully_connected", Gives::Int32),
            "elemwise_add" => ("_contrib_quantized_elemwise_add", Gives::Int32),
            "elemwise_mul" => ("_contrib_quantized_elemwise_mul", Gives::Int32),
            "Flatten" => ("_contrib_quantized_flatten", Gives::Bytes),
            "Activation" if node.choice("act_type", "") == "relu" => {
                ("_contrib_quantized_act", Gives::Bytes)
            }
            "Concat" if node.parameter("dim").unwrap_or(1) > 0 => {
                ("_contrib_quantized_concat", Gives::Bytes)
            }
            "Pooling" if matches!(node.choice("pool_type", "max"), "max" | "avg") => {
                ("_contrib_quantized_pooling", Gives::Bytes)
            }
            "BatchNorm" if node.visible_outputs() == 1 => {
                integers.truncate(1);
                ("_contrib_quantized_batch_norm", Gives::Bytes)
            }
            "Embedding" if node.choice("dtype", "float32") == "float32" => {
                integers.remove(0);
                ("_contrib_quantized_embedding", Gives::Bytes)
            }
            "RNN" if node.choice("mode", "") == "lstm" && node.inputs.len() == 4 => {
                integers.truncate(1);
                ("_contrib_quantized_rnn", Gives::Floats)
            }
            _ => return None,
        };
        if node.operator().starts_with("elemwise_") {
            // The float operators ignore every attribute, but their quantised forms do not.
            attributes.retain(|key, _| key.starts_with("__"));
        }
        let is_product = matches!(node.operator(), "Convolution" | "FullyConnected" | "RNN");
        Some(Form { operator, attributes, integers, gives, is_product })
    }
}

/// Keeps only the forms of nodes that lie on a path of quantised nodes between two products.
fn keep_between_products(nodes: &[Arc<Node>], forms: &mut FxHashMap<usize, Form>) {
    let inputs = |node: &Node| node.read().inputs.iter().map(|at| at.node.id()).collect::<Vec<_>>();
    let products = forms.iter().filter(|(_, form)| form.is_product).map(|(&id, _)| id);
    let mut after: FxHashSet<_> = products.collect();
    let mut before = after.clone();
    let candidates = nodes.iter().filter(|node| forms.contains_key(&node.id()));
    for node in candidates.clone() {
        if inputs(node).iter().any(|input| after.contains(input)) {
            after.insert(node.id());
        }
    }
    for node in candidates.rev() {
        if before.contains(&node.id()) {
            before.extend(inputs(node));
        }
    }
    forms.retain(|id, _| after.contains(id) && before.contains(id));
}

struct Rewriter<'a> {
    options: &'a Options<'a>,
    /// The integers and range made so far for each float value of the new graph. The key is the
    /// value's node and index, and whether the quantisation is asymmetric.
    integers: FxHashMap<(usize, usize, bool), Vec<Entry>>,
}

impl Rewriter<'_> {
    /// Builds the quantised node, and returns its outputs as floats. If only quantised nodes read
    /// those, the conversion to floats ends up unused.
    fn replace(&mut self, node: &NodeData, form: Form) -> Result<Vec<Entry>> {
        let mut inputs = node.inputs.clone();
        for input in form.integers {
            let quantized = self.integers_of(&node.inputs[input], form.gives == Gives::Floats)?;
            inputs[input] = quantized[0].clone();
            inputs.extend_from_slice(&quantized[1..]);
        }
        let name = format!("{PREFIX}{}", node.name);
        let mut outputs =
            NodeData::new(form.operator, name, form.attributes, &node.graphs(), inputs)?
                .into_outputs();
        match form.gives {
            Gives::Floats => return Ok(outputs),
            Gives::Int32 => {
                outputs = self.narrow(
                    "_contrib_requantize",
                    format!("requantize_{}", node.name),
                    outputs,
                )?;
            }
            Gives::Bytes => {}
        }
        let floats = convert(
            "_contrib_dequantize",
            format!("{}_dequantize", node.name),
            &[],
            outputs.clone(),
        )?;
        self.integers.insert((floats[0].node.id(), 0, false), outputs);
        // BatchNorm has hidden outputs too.
        Ok(vec![floats[0].clone(); 3])
    }

    fn integers_of(&mut self, floats: &Entry, asymmetric: bool) -> Result<Vec<Entry>> {
        let key = (floats.node.id(), floats.index, asymmetric);
        if let Some(known) = self.integers.get(&key) {
            return Ok(known.clone());
        }
        let (name, input) = (format!("{}_quantize", floats.name()), vec![floats.clone()]);
        let made = if asymmetric {
            convert("_contrib_quantize_asym", name, &[], input)?
        } else if floats.node.is_variable() && self.options.offline.contains(&&floats.name()[..]) {
            let variable = |suffix| Symbol::variable(&format!("{name}{suffix}")).outputs;
            ["", "_min", "_max"].into_iter().flat_map(variable).collect()
        } else {
            self.narrow("_contrib_quantize_v2", name, input)?
        };
        self.integers.insert(key, made.clone());
        Ok(made)
    }

    fn narrow(&self, operator: &str, name: String, inputs: Vec<Entry>) -> Result<Vec<Entry>> {
        convert(operator, name, &[("out_type", self.options.dtype)], inputs)
    }
}

fn convert(
    operator: &str, name: String, parameters: &[(&str, &str)], inputs: Vec<Entry>,
) -> Result<Vec<Entry>> {
    Ok(NodeData::new(operator, name, attributes(parameters), &[], inputs)?.into_outputs())
}
