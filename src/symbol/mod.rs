//! Symbols: graphs of operators that frontends build, save and bind.

mod allowance;
mod attribute_map;
mod attributes;
mod compose;
mod flow;
mod fused;
mod indexed;
mod inference;
pub mod json;
mod legacy;
mod nested;
mod node;
pub mod passes;
pub mod rewrite;
mod simplify;
mod storage;
mod subgraph;

use std::sync::Arc;

pub use attribute_map::AttributeMap;
use base::{Result, ensure};
use engine::{heap, reserve};
pub use indexed::{Indexed, IndexedNode, Slot};
pub use inference::{Declared, Inference};
pub use nested::Nested;
pub use node::{Callee, Entry, Node, WORKING_BYTES};
use rustc_hash::{FxHashMap, FxHashSet};
pub use storage::StoragePlan;

/// Some outputs of a graph. Symbols share their nodes, so a change to a node shows in all of them.
#[derive(Clone, Default)]
pub struct Symbol {
    pub outputs: Vec<Entry>,
}

/// Which of a graph's variables to list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    All,
    Arguments,
    /// The variables that an operator mutates.
    AuxiliaryStates,
}

impl Symbol {
    pub fn variable(name: &str) -> Self {
        Self::of_node(Node::variable(name, AttributeMap::new()))
    }

    /// The node's visible outputs.
    fn of_node(node: Arc<Node>) -> Self {
        let visible = node.read().visible_outputs();
        Self { outputs: node.entries(visible) }
    }

    pub fn group<'a>(symbols: impl IntoIterator<Item = &'a Symbol>) -> Self {
        Self {
            outputs: symbols
                .into_iter()
                .flat_map(|symbol| symbol.outputs.iter().cloned())
                .collect(),
        }
    }

    pub fn output(&self, index: usize) -> Result<Self> {
        let count = self.outputs.len();
        ensure!(index < count, "output {index} is out of range for a symbol with {count} outputs");
        Ok(Self { outputs: vec![self.outputs[index].clone()] })
    }

    /// The node that all the outputs belong to, if there is just one.
    pub fn head(&self) -> Option<&Arc<Node>> {
        let first = &self.outputs.first()?.node;
        self.outputs.iter().all(|entry| Arc::ptr_eq(&entry.node, first)).then_some(first)
    }

    pub fn name(&self) -> Option<String> {
        self.head().map(|node| node.read().name.clone())
    }

    /// Every node, each after its inputs, depth first. Saved models depend on this order.
    ///
    /// All work on a whole graph starts here, so it fails unless there is memory for such work.
    pub fn nodes(&self) -> Result<Vec<Arc<Node>>> {
        reserve::require_half()?;
        let (mut order, mut seen, mut bytes) = (Vec::new(), FxHashSet::default(), 0usize);
        // A graph can be far deeper than the stack. A node comes off this list twice: first to
        // put its inputs on top of it, and then to be listed.
        let mut pending: Vec<_> =
            self.outputs.iter().rev().map(|entry| (entry.node.clone(), false)).collect();
        while let Some((node, expanded)) = pending.pop() {
            if expanded {
                order.push(node);
            } else if seen.insert(node.id()) {
                pending.push((node.clone(), true));
                let data = node.read();
                bytes = bytes.saturating_add(data.working_bytes());
                if seen.len().is_power_of_two() {
                    heap::require_room::<u8>(bytes)?;
                }
                let earlier = data.inputs.iter().chain(&data.control_deps);
                pending.extend(earlier.rev().map(|entry| (entry.node.clone(), false)));
            }
        }
        heap::require_room::<u8>(bytes).map(|()| order)
    }

    pub fn inputs(&self, which: Inputs) -> Result<Vec<Arc<Node>>> {
        let nodes = self.nodes()?;
        let mutated: FxHashSet<_> =
            nodes.iter().flat_map(|node| node.read().mutated_nodes()).collect();
        let wanted = |node: &Arc<Node>| {
            node.is_variable()
                && (which == Inputs::All
                    || mutated.contains(&node.id()) == (which == Inputs::AuxiliaryStates))
        };
        Ok(nodes.into_iter().filter(wanted).collect())
    }

    pub fn input_names(&self, which: Inputs) -> Result<Vec<String>> {
        Ok(self.inputs(which)?.iter().map(|node| node.read().name.clone()).collect())
    }

    pub fn input_symbols(&self, which: Inputs) -> Result<Vec<Self>> {
        Ok(self.inputs(which)?.into_iter().map(Self::of_node).collect())
    }

    pub fn output_names(&self) -> Vec<String> {
        let mut by_node = FxHashMap::default();
        let name = |Entry { node, index }: &Entry| {
            by_node.entry(node.id()).or_insert_with(|| node.read().output_names())[*index].clone()
        };
        self.outputs.iter().map(name).collect()
    }

    /// The visible outputs of every node.
    pub fn internals(&self) -> Result<Self> {
        let outputs = self.nodes()?.into_iter().flat_map(|node| Self::of_node(node).outputs);
        Ok(Self { outputs: outputs.collect() })
    }

    /// The inputs of the outputs' nodes.
    pub fn children(&self) -> Self {
        let mut seen = FxHashSet::default();
        let heads = self.outputs.iter().filter(|entry| seen.insert(entry.node.id()));
        Self { outputs: heads.flat_map(|entry| entry.node.read().inputs.clone()).collect() }
    }

    /// A copy that shares no node with this symbol.
    pub fn deep_copy(&self) -> Result<Self> {
        self.copy_with(|_, _| Ok(None))
    }

    /// A deep copy in which each operator that `bypassed` names passes its inputs straight on.
    pub fn copy_without(&self, bypassed: impl Fn(&str) -> bool) -> Result<Self> {
        self.copy_with(|_, data| {
            let skip = !data.inputs.is_empty() && bypassed(data.operator());
            Ok(skip.then(|| data.inputs.clone()))
        })
    }

    /// A deep copy whose variables, in order, are replaced by the first outputs of `inputs`.
    pub fn with_inputs(&self, inputs: &[Symbol]) -> Result<Self> {
        let mut inputs = inputs.iter().map(|input| input.outputs.clone());
        self.copy_with(|_, data| Ok(data.call.is_none().then(|| inputs.next()).flatten()))
    }

    /// A deep copy in which `replace` may give other outputs for a node. It is called with the
    /// original node, and with that node's data whose inputs refer to the copy.
    fn copy_with(
        &self, mut replace: impl FnMut(&Arc<Node>, &node::NodeData) -> Result<Option<Vec<Entry>>>,
    ) -> Result<Self> {
        enum Copied {
            Node(Arc<Node>),
            Replaced(Vec<Entry>),
        }

        let mut copies = FxHashMap::default();
        let translate =
            |copies: &FxHashMap<usize, Copied>, entry: &Entry| match &copies[&entry.node.id()] {
                Copied::Node(copy) => Entry { node: copy.clone(), index: entry.index },
                Copied::Replaced(replacements) => replacements[entry.index].clone(),
            };
        for node in self.nodes()? {
            let mut data = node.read().clone();
            let earlier = data.inputs.iter_mut().chain(&mut data.control_deps);
            earlier.for_each(|entry| *entry = translate(&copies, entry));
            copies.insert(
                node.id(),
                replace(&node, &data)?
                    .map_or_else(|| Copied::Node(Node::new(data)), Copied::Replaced),
            );
        }
        Ok(Self { outputs: self.outputs.iter().map(|entry| translate(&copies, entry)).collect() })
    }

    /// A description of the graph for people.
    pub fn describe(&self) -> Result<String> {
        let mut lines = Vec::new();
        if !self.head().is_some_and(|node| node.is_variable()) {
            lines.push("Symbol Outputs:".into());
            lines.extend(
                self.outputs.iter().enumerate().map(|(i, entry)| format!("\toutput[{i}]={entry}")),
            );
        }
        for node in self.nodes()? {
            let data = node.read().clone();
            let Some(call) = &data.call else {
                lines.push(format!("Variable:{}", data.name));
                continue;
            };
            lines.push(format!(
                "--------------------\nOp:{}, Name={}\nInputs:",
                call.operator.name(),
                data.name
            ));
            let mutated = data.mutated_inputs();
            let input = |(i, entry)| {
                format!("\targ[{i}]={entry} version={}", u8::from(mutated.contains(&i)))
            };
            lines.extend(data.inputs.iter().enumerate().map(input));
            lines.extend((!data.attributes.is_empty()).then(|| "Attrs:".into()));
            lines.extend(data.attributes.iter().map(|(key, value)| format!("\t{key}={value}")));
        }
        Ok(lines.join("\n") + "\n")
    }
}
