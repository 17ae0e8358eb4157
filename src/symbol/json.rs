//! The JSON form of a symbol.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use base::{MXNET_VERSION, Result, ResultExt, ensure, env, err, mode};
use engine::reserve;
use ops::{Nesting, Operator, registry};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attribute_map::{pairs, with_plain_numbers};
use super::nested::check_depth;
use super::node::NodeData;
use super::{AttributeMap, Entry, Node, Symbol, allowance, legacy};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedGraph {
    nodes: Vec<SavedNode>,
    arg_nodes: Vec<usize>,
    /// The running count of outputs, hidden ones included.
    #[serde(default)]
    node_row_ptr: Vec<usize>,
    heads: Vec<SavedEntry>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    attrs: GraphAttributes,
}

pub(super) type GraphAttributes = BTreeMap<String, Value>;

/// A node, its output, and optionally how often that has been mutated.
type SavedEntry = Vec<usize>;

#[derive(Serialize, Deserialize)]
struct SavedNode {
    op: String,
    name: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    attrs: AttributeMap,
    /// Older names of `attrs`.
    #[serde(default, skip_serializing)]
    attr: AttributeMap,
    #[serde(default, skip_serializing)]
    param: AttributeMap,
    inputs: Vec<SavedEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    control_deps: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    subgraphs: Vec<SavedGraph>,
}

const VARIABLE: &str = "null";
/// The MXNet version that is assumed for a graph saved without one.
const OLDEST_VERSION: i64 = 800;

pub fn save(symbol: &Symbol) -> Result<String> {
    save_with(symbol, GraphAttributes::new())
}

pub(super) fn save_with(symbol: &Symbol, attrs: GraphAttributes) -> Result<String> {
    let mut graph = SavedGraph { attrs, ..save_graph(symbol)? };
    graph.attrs.insert("mxnet_version".into(), json!(["int", MXNET_VERSION]));
    graph.attrs.extend(mode::is_numpy().then(|| ("is_np_shape".into(), json!(["int", 1]))));
    let text =
        serde_json::to_string_pretty(&graph).map_err(|error| err!("cannot write JSON: {error}"))?;
    Ok(join_array_lines(&text))
}

fn save_graph(symbol: &Symbol) -> Result<SavedGraph> {
    let nodes = symbol.nodes()?;
    let positions: FxHashMap<_, _> =
        nodes.iter().enumerate().map(|(position, node)| (node.id(), position)).collect();
    let entry = |entry: &Entry, mutated: bool| {
        vec![positions[&entry.node.id()], entry.index, mutated.into()]
    };
    let mut graph = SavedGraph {
        nodes: Vec::new(),
        arg_nodes: (0..nodes.len()).filter(|&position| nodes[position].is_variable()).collect(),
        node_row_ptr: vec![0],
        heads: symbol.outputs.iter().map(|head| entry(head, false)).collect(),
        attrs: BTreeMap::new(),
    };
    for node in &nodes {
        let data = node.read().clone();
        let (mutated, outputs, graphs) = (data.mutated_inputs(), data.outputs(), data.graphs());
        let NodeData { call, name, attributes, inputs, control_deps } = data;
        graph.node_row_ptr.push(graph.node_row_ptr[graph.nodes.len()] + outputs);
        graph.nodes.push(SavedNode {
            subgraphs: graphs.iter().map(save_graph).collect::<Result<_>>()?,
            op: call.map_or(VARIABLE, |call| call.operator.name()).into(),
            name,
            attrs: attributes,
            control_deps: control_deps.iter().map(|entry| positions[&entry.node.id()]).collect(),
            attr: AttributeMap::new(),
            param: AttributeMap::new(),
            inputs: inputs
                .iter()
                .enumerate()
                .map(|(i, input)| entry(input, mutated.contains(&i)))
                .collect(),
        });
    }
    Ok(graph)
}

/// Puts each array of numbers on one line. JSON strings hold no line breaks, so lines are safe to
/// tell apart by how they start.
fn join_array_lines(pretty: &str) -> String {
    let mut text = String::with_capacity(pretty.len());
    let mut after_number = false;
    for line in pretty.lines() {
        let content = line.trim_start();
        let is_number = content.starts_with(|c: char| c.is_ascii_digit());
        if is_number || (after_number && content.starts_with(']')) {
            text.push_str(if is_number && text.ends_with(',') { " " } else { "" });
            text.push_str(content);
        } else {
            text.push_str(if text.is_empty() { "" } else { "\n" });
            text.push_str(line);
        }
        after_number = is_number;
    }
    text
}

pub fn load(bytes: &[u8]) -> Result<Symbol> {
    Ok(load_with(bytes)?.0)
}

pub(super) fn load_with(bytes: &[u8]) -> Result<(Symbol, GraphAttributes)> {
    // Some Windows editors start a file with a byte-order mark.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    allowance::within(bytes.len(), || parse(bytes))
}

fn parse(bytes: &[u8]) -> Result<(Symbol, GraphAttributes)> {
    let mut graph: SavedGraph =
        serde_json::from_slice(bytes).map_err(|error| match error.is_eof() {
            true => err!("invalid symbol JSON: it is truncated ({error})"),
            false => err!("invalid symbol JSON: {error}"),
        })?;
    let number = |key: &str| graph.attrs.get(key).and_then(|value| value.get(1)?.as_i64());
    let version = number("mxnet_version").unwrap_or(OLDEST_VERSION);
    if version > MXNET_VERSION.into() {
        env::warn(format_args!("loading a symbol saved by a newer MXNet ({version})"));
    }
    let legacy_shapes = mode::is_numpy() && number("is_np_shape").unwrap_or(0) == 0;
    let attributes = std::mem::take(&mut graph.attrs);
    Ok((Loader { version, legacy_shapes }.graph(graph)?, attributes))
}

struct Loader {
    version: i64,
    legacy_shapes: bool,
}

impl Loader {
    fn graph(&self, graph: SavedGraph) -> Result<Symbol> {
        let (mut nodes, mut name_lens) = (Vec::with_capacity(graph.nodes.len()), Vec::new());
        for saved in graph.nodes {
            reserve::require_half()?;
            let label = format!("node '{}' of the symbol JSON", saved.name);
            let node = self.node(saved, &nodes).about(|| &label)?;
            name_lens.push(admit(&node.read()).about(|| &label)?);
            nodes.push(node);
        }
        let head = |head: &SavedEntry| {
            let entry = load_entry(head, &nodes)?;
            allowance::spend_bytes(1, name_lens[head[0]]).map(|()| entry)
        };
        let outputs = graph.heads.iter().map(head).collect::<Result<_>>();
        Ok(Symbol { outputs: outputs.about(|| "the heads of the symbol JSON")? })
    }

    fn node(&self, saved: SavedNode, earlier: &[Arc<Node>]) -> Result<Arc<Node>> {
        let attributes = saved.param.into_iter().chain(saved.attr).chain(saved.attrs);
        let operator = (saved.op != VARIABLE).then(|| registry::find(&saved.op)).transpose()?;
        let control_deps =
            saved.control_deps.iter().map(|&node| load_entry(&vec![node, 0], earlier));
        let mut data = NodeData {
            control_deps: control_deps.collect::<Result<_>>()?,
            call: None,
            name: saved.name,
            attributes: with_plain_numbers(attributes.collect(), operator),
            inputs: saved
                .inputs
                .iter()
                .map(|input| load_entry(input, earlier))
                .collect::<Result<_>>()?,
        };
        let strings =
            data.attributes.iter().flat_map(|(key, value)| [key, value]).chain([&data.name]);
        ensure!(
            strings.into_iter().all(|text| !text.contains('\0')),
            "a name or attribute holds a NUL character"
        );
        let graphs = saved.subgraphs.into_iter().map(|graph| self.graph(graph));
        let mut graphs = graphs.collect::<Result<Vec<_>>>()?;
        if let (Some(operator), []) = (operator, &graphs[..]) {
            graphs.extend(graph_in_attributes(operator, &data.attributes).about(|| &saved.op)?);
        }
        legacy::upgrade(&mut data, operator, &graphs, self.version).about(|| &saved.op)?;
        if self.legacy_shapes {
            legacy::convert_shape_to_numpy(&mut data.attributes);
        }
        let (given, expected) = (
            data.inputs.len(),
            data.call.as_ref().map_or(0, |call| call.configured.input_names().len()),
        );
        ensure!(
            given == expected || given == 0,
            "{} takes {expected} inputs, but {given} are given",
            saved.op
        );
        allowance::spend_values(expected + data.outputs())?;
        Ok(Node::new(data))
    }
}

/// Charges the allowance for the names under which a node's outputs and attributes are listed.
/// Returns the length of the longest output name.
fn admit(node: &NodeData) -> Result<usize> {
    let parts = node.call.iter().flat_map(|call| call.configured.output_names());
    let longest = node.name.len() + parts.map(|part| part.len() + 1).max().unwrap_or(0);
    allowance::spend_bytes(node.outputs(), longest)?;
    allowance::spend_bytes(node.attributes.len(), node.name.len()).map(|()| longest)
}

fn load_entry(saved: &SavedEntry, earlier: &[Arc<Node>]) -> Result<Entry> {
    let entry = || {
        let (&[position, index] | &[position, index, _]) = &saved[..] else { return None };
        let node = earlier.get(position)?;
        (index < node.read().outputs()).then(|| Entry { node: node.clone(), index })
    };
    entry().ok_or_else(|| err!("{saved:?} is not an output of an earlier node"))
}

/// Loads the graph of a `_CachedOp` that a frontend created itself, and so could pass only as text
/// in an attribute. The attributes of that graph's nodes may hold graphs too.
pub(super) fn graph_in_attributes(
    operator: &Operator, attributes: &AttributeMap,
) -> Result<Option<Symbol>> {
    thread_local! {
        static DEPTH: Cell<usize> = const { Cell::new(0) };
    }
    let (Some(nesting), Some(text)) = (operator.nesting, attributes.get("subgraph")) else {
        return Ok(None);
    };
    if nesting(&pairs(attributes))? != Nesting::Whole {
        return Ok(None);
    }
    let outer = DEPTH.replace(DEPTH.get() + 1);
    let loaded = check_depth(outer + 1).and_then(|()| load(text.as_bytes()));
    DEPTH.set(outer);
    loaded.map(Some).about(|| "parameter 'subgraph'")
}
