//! A node of a symbol: a variable, or an operator with its inputs.

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use base::{Label, Result, ensure, sync};
use ops::{Configured, Nesting, Operator};

use super::attribute_map::{AttributeMap, pairs};
use super::fused::Fused;
use super::{Nested, Symbol};

/// An upper bound on the memory that work on a graph needs for one node without attributes.
pub const WORKING_BYTES: usize = 1536;

#[derive(Clone)]
pub struct Callee {
    pub operator: &'static Operator,
    pub configured: Arc<dyn Configured>,
    /// The same as `configured`, for an operator that holds graphs.
    pub nested: Option<Arc<Nested>>,
    /// The number of outputs, including hidden ones.
    pub outputs: usize,
}

impl Callee {
    /// Configures an operator from its attributes. `graphs` is empty for most operators.
    pub fn new(
        operator: &'static Operator, attributes: &AttributeMap, graphs: &[Symbol],
    ) -> Result<Self> {
        let pairs = pairs(attributes);
        let Some(nesting) = operator.nesting else {
            ensure!(graphs.is_empty(), "it cannot hold graphs");
            return Ok(Self::of(operator, operator.configure(&pairs)?.into(), None));
        };
        let nested = Arc::new(Nested::new(nesting(&pairs)?, graphs)?);
        let configured: Arc<dyn Configured> = match nested.kind {
            Nesting::Fused(fusion) => Arc::new(Fused::new(fusion, nested.clone())?),
            _ => nested.clone(),
        };
        Ok(Self::of(operator, configured, Some(nested)))
    }

    fn of(
        operator: &'static Operator, configured: Arc<dyn Configured>, nested: Option<Arc<Nested>>,
    ) -> Self {
        Self { outputs: configured.output_names().len(), operator, configured, nested }
    }

    /// How many graphs the operator still has to be given.
    pub(super) fn missing_graphs(&self) -> usize {
        self.nested.as_ref().map_or(0, |nested| nested.kind.graphs() - nested.graphs.len())
    }

    /// The input that a caller means by `key`, among the `names` that this call has.
    pub(super) fn input_for<'a>(&self, key: &'a str, names: &[String]) -> &'a str {
        match self.operator.input_alias {
            Some([alias, name]) if key == alias && !names.iter().any(|known| known == key) => name,
            _ => key,
        }
    }

    pub fn graphs(&self) -> Vec<Symbol> {
        let graphs = self.nested.iter().flat_map(|nested| &nested.graphs);
        graphs.map(|graph| graph.symbol.clone()).collect()
    }

    pub fn labelled(&self, node: &str) -> Label {
        Label { node: Some(node.into()), ..Label::new(self.operator.name()) }
    }

    /// The name, in error messages, of a node of this operator.
    pub fn label(&self, node: &str) -> String {
        self.labelled(node).to_string()
    }
}

#[derive(Clone, Default)]
pub struct NodeData {
    /// `None` for a variable.
    pub call: Option<Callee>,
    pub name: String,
    pub attributes: AttributeMap,
    pub inputs: Vec<Entry>,
    /// Nodes that run first, though their values are not read.
    pub control_deps: Vec<Entry>,
}

impl NodeData {
    /// The operator's name; empty for a variable.
    pub(super) fn operator(&self) -> &'static str {
        self.call.as_ref().map_or("", |call| call.operator.name())
    }

    /// An upper bound on the memory that copying, indexing or saving this node takes.
    pub(super) fn working_bytes(&self) -> usize {
        let graphs = self.call.iter().flat_map(|call| &call.nested).flat_map(|it| &it.graphs);
        let nested: usize = graphs.map(|inner| inner.graph.nodes.len()).sum();
        nested * WORKING_BYTES + (self.inputs.len() + self.outputs()) * 128 + self.own_bytes()
    }

    /// The part of that bound which is for the node's name and attributes, without inputs or
    /// graphs.
    pub(super) fn own_bytes(&self) -> usize {
        let pairs = self.attributes.iter().map(|(key, value)| key.len() + value.len());
        let text = pairs.map(|len| 32 + self.name.len() + len).sum::<usize>() + self.name.len();
        WORKING_BYTES + 8 * text
    }

    /// The number of outputs, including hidden ones.
    pub fn outputs(&self) -> usize {
        self.call.as_ref().map_or(1, |call| call.outputs)
    }

    pub(super) fn visible_outputs(&self) -> usize {
        self.call.as_ref().map_or(1, |call| call.configured.visible_outputs())
    }

    pub(super) fn graphs(&self) -> Vec<Symbol> {
        self.call.iter().flat_map(Callee::graphs).collect()
    }

    pub(super) fn mutated_inputs(&self) -> Vec<usize> {
        self.call.as_ref().map_or_else(Vec::new, |call| call.configured.mutated_inputs())
    }

    /// The full name of each output.
    pub(super) fn output_names(&self) -> Vec<String> {
        let Some(call) = &self.call else { return vec![self.name.clone()] };
        call.configured.output_names().iter().map(|part| prefixed(&self.name, part)).collect()
    }

    /// The ids of the nodes whose values this one overwrites.
    pub fn mutated_nodes(&self) -> Vec<usize> {
        let positions = self.mutated_inputs().into_iter();
        positions.filter_map(|position| Some(self.inputs.get(position)?.node.id())).collect()
    }
}

pub struct Node(RwLock<NodeData>);

impl Node {
    pub fn new(data: NodeData) -> Arc<Self> {
        Arc::new(Self(RwLock::new(data)))
    }

    pub fn variable(name: &str, attributes: AttributeMap) -> Arc<Self> {
        Self::new(NodeData { name: name.into(), attributes, ..NodeData::default() })
    }

    /// The node's identity. Its name would not do, since names can repeat.
    pub fn id(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    pub fn read(&self) -> RwLockReadGuard<'_, NodeData> {
        sync::read(&self.0)
    }

    pub(super) fn write(&self) -> RwLockWriteGuard<'_, NodeData> {
        sync::write(&self.0)
    }

    pub fn is_variable(&self) -> bool {
        self.read().call.is_none()
    }

    /// Its first `count` outputs.
    pub(super) fn entries(self: &Arc<Self>, count: usize) -> Vec<Entry> {
        (0..count).map(|index| Entry { node: self.clone(), index }).collect()
    }

    fn take_inputs(&mut self) -> Vec<Entry> {
        let data = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        data.inputs.drain(..).chain(data.control_deps.drain(..)).collect()
    }
}

/// Frees a chain of any length without recursion.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = self.take_inputs();
        while let Some(entry) = orphans.pop() {
            orphans.extend(
                Arc::into_inner(entry.node).into_iter().flat_map(|mut node| node.take_inputs()),
            );
        }
    }
}

/// One output of a node.
#[derive(Clone)]
pub struct Entry {
    pub node: Arc<Node>,
    pub index: usize,
}

impl Entry {
    /// The output's name, as [`Symbol::output_names`](super::Symbol::output_names) lists it.
    pub fn name(&self) -> String {
        self.node.read().output_names().swap_remove(self.index)
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}({})", self.node.read().name, self.index)
    }
}

/// The name of a node's input or output.
pub fn prefixed(node: &str, part: &str) -> String {
    if node.is_empty() { part.into() } else { format!("{node}_{part}") }
}
