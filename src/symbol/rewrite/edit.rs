//! Helpers that the rewrites share: reading nodes, making them, and moving groups of them into
//! graphs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::{Result, ResultExt, ensure};
use ops::{Param, registry};
use rustc_hash::FxHashMap;

use crate::symbol::attribute_map::parsed;
use crate::symbol::node::NodeData;
use crate::symbol::{AttributeMap, Callee, Entry, Indexed, Inputs, Node, Symbol};

const RANGE: [&str; 2] = ["min_calib_range", "max_calib_range"];

impl NodeData {
    /// A parameter's value, or `None` if it is left at its default.
    pub(super) fn parameter<T: Param>(&self, key: &str) -> Option<T> {
        parsed(&self.attributes, key).ok().flatten()
    }

    pub(super) fn choice<'a>(&'a self, key: &str, default: &'a str) -> &'a str {
        self.attributes.get(key).map_or(default, |value| value.trim())
    }

    pub(super) fn range(&self) -> Option<[f32; 2]> {
        Some([self.parameter(RANGE[0])?, self.parameter(RANGE[1])?])
    }

    pub(super) fn with_range(&self, range: Option<[f32; 2]>) -> Self {
        let mut data = self.clone();
        data.attributes.retain(|key, _| !RANGE.contains(&key.as_str()));
        let ends = RANGE.into_iter().zip(range.into_iter().flatten());
        data.attributes.extend(ends.map(|(key, end)| (key.into(), format!("{end:?}"))));
        data
    }

    /// The node, with its operator configured by its attributes as they are now.
    pub(super) fn configured(self) -> Result<Self> {
        let graphs = self.graphs();
        Self::new(self.operator(), self.name, self.attributes, &graphs, self.inputs)
    }

    pub(super) fn new(
        operator: &str, name: String, attributes: AttributeMap, graphs: &[Symbol],
        inputs: Vec<Entry>,
    ) -> Result<Self> {
        let call = Callee::new(registry::find(operator)?, &attributes, graphs);
        let call = Some(call.about(|| format!("{operator} '{name}'"))?);
        Ok(Self { call, name, attributes, inputs, control_deps: Vec::new() })
    }

    /// The visible outputs of a new node with this data.
    pub(super) fn into_outputs(self) -> Vec<Entry> {
        Symbol::of_node(Node::new(self)).outputs
    }
}

pub fn attributes(pairs: &[(&str, &str)]) -> AttributeMap {
    pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

/// For each node, its readers, once per use. `None` stands for the symbol's outputs.
pub struct Users(FxHashMap<usize, Vec<Option<Arc<Node>>>>);

impl Users {
    pub fn new(symbol: &Symbol) -> Result<Self> {
        let mut users = FxHashMap::<_, Vec<_>>::default();
        let mut note = |read: &[Entry], user: Option<&Arc<Node>>| {
            read.iter().for_each(|at| users.entry(at.node.id()).or_default().push(user.cloned()));
        };
        symbol.nodes()?.iter().for_each(|node| note(&node.read().inputs, Some(node)));
        note(&symbol.outputs, None);
        Ok(Self(users))
    }

    /// If only one node reads `node`, returns that reader and how many times it reads it.
    pub fn only(&self, node: &Node) -> Option<(&Arc<Node>, usize)> {
        let all = self.0.get(&node.id())?;
        let first = all[0].as_ref()?;
        let is_first =
            |user: &Option<Arc<Node>>| user.as_ref().is_some_and(|u| u.id() == first.id());
        all.iter().all(is_first).then_some((first, all.len()))
    }
}

/// Nodes that are to be replaced by one node, which holds them as its graph.
pub struct Group {
    /// The nodes in topological order.
    pub members: Vec<Arc<Node>>,
    pub operator: &'static str,
    pub name: String,
    pub attributes: AttributeMap,
    /// Whether a value that is read twice is one variable of the graph.
    pub shares_inputs: bool,
}

impl Symbol {
    /// Fails if a node has control dependencies or is not composed, which the rewrites cannot
    /// handle.
    pub(super) fn check_rewritable(&self) -> Result<()> {
        let is_plain = self.nodes()?.iter().all(|node| node.read().control_deps.is_empty());
        ensure!(is_plain, "a graph with control dependencies cannot be rewritten");
        Indexed::new(self).map(drop)
    }

    /// Replaces each group with one node. It changes the nodes in place, so nothing else may refer
    /// to them. No path may leave a group and come back to it.
    pub(super) fn enclose(mut self, groups: Vec<Group>) -> Result<Self> {
        let mut places = FxHashMap::default();
        for (number, group) in groups.iter().enumerate() {
            places.extend(group.members.iter().enumerate().map(|(at, n)| (n.id(), (number, at))));
        }
        let group_of = |node: &Node| places.get(&node.id()).map(|&(group, _)| group);
        let mut outside: Vec<_> = self.nodes()?;
        let mut exits = vec![BTreeSet::new(); groups.len()];
        let readers = outside.iter().map(|node| (group_of(node), node.read().inputs.clone()));
        for (reader, read) in readers.chain([(None, self.outputs.clone())]) {
            for entry in read.iter().filter(|entry| group_of(&entry.node) != reader) {
                if let Some(&(group, member)) = places.get(&entry.node.id()) {
                    exits[group].insert((member, entry.index));
                }
            }
        }
        outside.retain(|node| group_of(node).is_none());

        let mut moved = FxHashMap::default();
        for (number, (group, exits)) in groups.iter().zip(exits).enumerate() {
            let exit = |(member, index): (usize, usize)| Entry {
                node: group.members[member].clone(),
                index,
            };
            let graph = Self { outputs: exits.into_iter().map(exit).collect() };
            let sources = group.cut(|node| group_of(node) == Some(number));
            let inputs =
                graph.inputs(Inputs::All)?.iter().map(|v| sources[&v.id()].clone()).collect();
            let (name, attributes) = (group.name.clone(), group.attributes.clone());
            let graphs = std::slice::from_ref(&graph);
            let node = Node::new(NodeData::new(group.operator, name, attributes, graphs, inputs)?);
            for (index, old) in graph.outputs.iter().enumerate() {
                moved.insert((old.node.id(), old.index), Entry { node: node.clone(), index });
            }
            outside.push(node);
        }
        let redirect = |entry: &mut Entry| {
            *entry = moved.get(&(entry.node.id(), entry.index)).unwrap_or(entry).clone();
        };
        outside.iter().for_each(|node| node.write().inputs.iter_mut().for_each(redirect));
        self.outputs.iter_mut().for_each(redirect);
        Ok(self)
    }
}

impl Group {
    /// Replaces the group's outside inputs with variables, and returns the inputs by variable id.
    fn cut(&self, is_member: impl Fn(&Node) -> bool) -> FxHashMap<usize, Entry> {
        let mut sources = FxHashMap::default();
        let mut variables = BTreeMap::<_, Vec<Arc<Node>>>::new();
        for member in &self.members {
            for input in member.write().inputs.iter_mut().filter(|input| !is_member(&input.node)) {
                let made = variables.entry((input.node.id(), input.index)).or_default();
                if made.is_empty() || !self.shares_inputs {
                    let name = format!("{}{}", input.name(), made.len());
                    made.push(Node::variable(&name, AttributeMap::new()));
                }
                let variable = Entry { node: made[made.len() - 1].clone(), index: 0 };
                sources.insert(variable.node.id(), std::mem::replace(input, variable));
            }
        }
        sources
    }
}
