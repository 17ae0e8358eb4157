//! Creating an operator's symbol, and changing a symbol's inputs.

use std::sync::Arc;

use base::{Result, ResultExt, bail, ensure, err};
use engine::heap;
use ops::{Attributes, Operator};
use rustc_hash::{FxHashMap, FxHashSet};

use super::node::{NodeData, prefixed};
use super::{AttributeMap, Callee, Entry, Inputs, Node, Symbol, allowance, attribute_map, json};

impl Symbol {
    /// An operator that has no inputs until it is composed.
    pub fn atomic(operator: &'static Operator, attributes: &Attributes) -> Result<Self> {
        Self::holding(operator, attributes, &[])
    }

    /// Like [`atomic`](Self::atomic), for an operator that holds graphs.
    pub fn holding(
        operator: &'static Operator, attributes: &Attributes, graphs: &[Symbol],
    ) -> Result<Self> {
        let attributes = attribute_map::to_map(attributes).about(|| operator.name())?;
        let attributes = attribute_map::with_plain_numbers(attributes, Some(operator));
        let call = match graphs {
            [] => json::graph_in_attributes(operator, &attributes)
                .and_then(|graph| Callee::new(operator, &attributes, graph.as_slice())),
            _ => Callee::new(operator, &attributes, graphs),
        };
        let call = call.about(|| operator.name())?;
        Ok(Self::of_node(Node::new(NodeData {
            call: Some(call),
            attributes,
            ..NodeData::default()
        })))
    }

    /// The head's operator alone, ready to be composed anew.
    pub fn to_atomic(&self) -> Result<Self> {
        let head = self.head().filter(|node| !node.is_variable());
        let data = head
            .ok_or_else(|| err!("the symbol is not the output of one operator"))?
            .read()
            .clone();
        Ok(Self::of_node(Node::new(NodeData {
            inputs: Vec::new(),
            control_deps: Vec::new(),
            ..data
        })))
    }

    /// Gives an atomic symbol its inputs, or replaces a graph's variables. Arguments are matched by
    /// `keys`, or else by position. Nodes change in place. If an output is itself a replaced
    /// variable, the result is the symbol that must now stand for this one.
    pub fn compose(
        &self, name: &str, keys: Option<&[&str]>, arguments: &[&Symbol],
    ) -> Result<Option<Self>> {
        let first = &self.outputs.first().ok_or_else(|| err!("the symbol has no outputs"))?.node;
        let mut data = first.read().clone();
        if !name.is_empty() {
            data.name = name.into();
        }
        let entries = || single_outputs(arguments);
        let successor = match (self.head(), &data.call) {
            (None, _) => entries().and_then(|e| self.substitute(keys, e)).about(|| "a group")?,
            (Some(_), None) => bail!("variable '{}' cannot be composed", data.name),
            (Some(_), Some(call)) if call.missing_graphs() > 0 => self
                .nest(&data, call, keys, arguments)
                .map(|()| None)
                .about(|| call.label(&data.name))?,
            (Some(_), Some(call)) => entries()
                .and_then(|entries| match data.inputs.is_empty() {
                    true => self.connect(&data, call, keys, entries).map(|()| None),
                    false => self.substitute(keys, entries),
                })
                .about(|| call.label(&data.name))?,
        };
        first.write().name = data.name;
        Ok(successor)
    }

    /// Makes the nodes of `earlier` part of this graph, ahead of its head.
    pub fn add_control_deps(&self, earlier: &Self) -> Result<()> {
        let head = self.head().filter(|node| !node.is_variable());
        let head =
            head.ok_or_else(|| err!("only the output of one operator can have dependencies"))?;
        refuse_cycle(&earlier.outputs, std::slice::from_ref(head))?;
        let nodes = earlier.outputs.iter().map(|entry| Entry { index: 0, ..entry.clone() });
        head.write().control_deps.extend(nodes);
        Ok(())
    }

    /// Cuts out a loop's body or a branch, whose nodes frontends mark with `__subgraph_name__`.
    /// Each value that comes from outside the first output's mark is replaced by a variable.
    /// Returns those values.
    pub fn cut_marked(&self) -> Result<Vec<Self>> {
        let mark = |node: &Arc<Node>| node.read().attributes.get("__subgraph_name__").cloned();
        let Some(own) = self.outputs.first().and_then(|first| mark(&first.node)) else {
            return Ok(Vec::new());
        };
        let is_inside = |node: &Arc<Node>| mark(node).as_ref() == Some(&own);
        let (mut variables, mut outside) = (FxHashMap::default(), Vec::new());
        for node in self.nodes()?.into_iter().filter(is_inside) {
            let mut inputs = node.read().inputs.clone();
            for input in inputs.iter_mut().filter(|input| !is_inside(&input.node)) {
                let variable =
                    variables.entry((input.node.id(), input.index)).or_insert_with(|| {
                        outside.push(Self { outputs: vec![input.clone()] });
                        Node::variable(&input.name(), AttributeMap::new())
                    });
                *input = Entry { node: variable.clone(), index: 0 };
            }
            node.write().inputs = inputs;
        }
        Ok(outside)
    }

    /// Composes an operator that holds graphs. The leading arguments are its graphs.
    fn nest(
        &self, data: &NodeData, call: &Callee, keys: Option<&[&str]>, arguments: &[&Symbol],
    ) -> Result<()> {
        let count = call.missing_graphs();
        let split = arguments.split_at_checked(count).filter(|_| keys.is_none());
        let (graphs, inputs) = split
            .ok_or_else(|| err!("it takes {count} graphs and then its inputs, by position"))?;
        let graphs: Vec<_> = graphs.iter().copied().cloned().collect();
        let call = Callee::new(call.operator, &data.attributes, &graphs)?;
        self.connect(data, &call, None, single_outputs(inputs)?)?;
        self.outputs[0].node.write().call = Some(call);
        Ok(())
    }

    fn connect<'a>(
        &self, data: &NodeData, call: &Callee, keys: Option<&[&'a str]>, entries: Vec<Entry>,
    ) -> Result<()> {
        let head = &self.outputs[0].node;
        // Only a node that something else already refers to can come to depend on itself.
        if Arc::strong_count(head) > self.outputs.len()
            || entries.iter().any(|e| Arc::ptr_eq(&e.node, head))
        {
            refuse_cycle(&entries, std::slice::from_ref(head))?;
        }
        let names = call.configured.input_names();
        let meant = |keys: &[&'a str]| keys.iter().map(|key| call.input_for(key, &names)).collect();
        let keys: Option<Vec<_>> = keys.map(meant);
        let given = arrange(&names, keys.as_deref(), entries)?;
        head.write().inputs = with_missing_variables(data, call, given)?;
        Ok(())
    }

    fn substitute(&self, keys: Option<&[&str]>, entries: Vec<Entry>) -> Result<Option<Self>> {
        let given = arrange(&self.input_names(Inputs::All)?, keys, entries.clone())?;
        let variables = self.inputs(Inputs::All)?;
        let replacements: FxHashMap<_, _> =
            variables.iter().zip(given).filter_map(|(v, e)| Some((v.id(), e?))).collect();
        let replace = |entry: &Entry| replacements.get(&entry.node.id()).unwrap_or(entry).clone();
        let operators: Vec<_> =
            self.nodes()?.into_iter().filter(|node| !node.is_variable()).collect();
        refuse_cycle(&entries, &operators)?;
        for node in operators {
            node.write().inputs.iter_mut().for_each(|input| *input = replace(input));
        }
        let replaces_output = self.outputs.iter().any(|e| replacements.contains_key(&e.node.id()));
        Ok(replaces_output.then(|| Self { outputs: self.outputs.iter().map(replace).collect() }))
    }
}

fn single_outputs(arguments: &[&Symbol]) -> Result<Vec<Entry>> {
    let single = |(position, symbol): (usize, &&Symbol)| match &symbol.outputs[..] {
        [entry] => Ok(entry.clone()),
        outputs => Err(err!(
            "argument {position} has {} outputs, but an input must have one",
            outputs.len()
        )),
    };
    arguments.iter().enumerate().map(single).collect()
}

fn refuse_cycle(arguments: &[Entry], changed: &[Arc<Node>]) -> Result<()> {
    let reached: FxHashSet<_> =
        Symbol { outputs: arguments.to_vec() }.nodes()?.iter().map(|n| n.id()).collect();
    ensure!(
        !changed.iter().any(|node| reached.contains(&node.id())),
        "a symbol cannot be its own input"
    );
    Ok(())
}

/// Matches the arguments to the input `names`, by key or by position.
fn arrange(
    names: &[String], keys: Option<&[&str]>, entries: Vec<Entry>,
) -> Result<Vec<Option<Entry>>> {
    // Frontends pass keywords to samplers that have no inputs, and MXNet ignores them.
    if names.is_empty() && keys.is_some() {
        return Ok(Vec::new());
    }
    let Some(keys) = keys else {
        ensure!(
            entries.len() <= names.len(),
            "it takes {} inputs, but {} were given",
            names.len(),
            entries.len()
        );
        return Ok((0..names.len()).map(|position| entries.get(position).cloned()).collect());
    };
    let known: FxHashSet<_> = names.iter().map(String::as_str).collect();
    if let Some(key) = keys.iter().find(|key| !known.contains(*key)) {
        bail!("it has no input '{key}': its inputs are {}", names.join(", "));
    }
    let by_key: FxHashMap<_, _> = keys.iter().copied().zip(entries).rev().collect();
    Ok(names.iter().map(|name| by_key.get(name.as_str()).cloned()).collect())
}

/// Creates variables for the missing inputs, which inherit the node's attributes, and sets the
/// operator's default initialisers on its input variables.
pub(super) fn with_missing_variables(
    data: &NodeData, call: &Callee, given: Vec<Option<Entry>>,
) -> Result<Vec<Entry>> {
    let missing = given.iter().filter(|entry| entry.is_none()).count();
    allowance::spend_bytes(missing, data.own_bytes())?;
    heap::require_room::<u8>(missing.saturating_mul(data.own_bytes()))?;
    let input = |(name, given): (String, Option<Entry>)| {
        let created = || Entry {
            node: Node::variable(&prefixed(&data.name, &name), data.attributes.clone()),
            index: 0,
        };
        let entry = given.unwrap_or_else(created);
        if let Some((_, initializer)) =
            call.operator.initializers.iter().find(|(input, _)| *input == name)
            && entry.node.is_variable()
        {
            entry
                .node
                .write()
                .attributes
                .entry("__init__".into())
                .or_insert_with(|| (*initializer).into());
        }
        entry
    };
    Ok(call.configured.input_names().into_iter().zip(given).map(input).collect())
}
