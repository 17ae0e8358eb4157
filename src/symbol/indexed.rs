//! A symbol frozen into flat lists, for inference and execution.

use std::ops::Range;

use base::{Result, ensure, err};
use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::node::{NodeData, prefixed};
use super::{AttributeMap, Callee, Entry, Symbol};

/// The position of a node's output among those of all nodes.
pub type Slot = usize;

pub struct IndexedNode {
    /// `None` for a variable.
    pub call: Option<Callee>,
    pub name: String,
    pub attributes: AttributeMap,
    pub inputs: Vec<Slot>,
    /// The slots of all its outputs, including hidden ones.
    pub outputs: Range<Slot>,
}

impl IndexedNode {
    /// The operator's name, or `None` for a variable.
    pub(super) fn operator(&self) -> Option<&'static str> {
        self.call.as_ref().map(|call| call.operator.name())
    }

    /// The name of this node in error messages.
    pub fn label(&self) -> String {
        self.call
            .as_ref()
            .map_or_else(|| format!("argument '{}'", self.name), |call| call.label(&self.name))
    }

    /// Prefixes the names of inputs or outputs with the node's name.
    pub fn qualified(&self, parts: Vec<String>) -> Vec<String> {
        parts.iter().map(|part| prefixed(&self.name, part)).collect()
    }
}

pub struct Indexed {
    /// The nodes in topological order: each comes after its inputs.
    pub nodes: Vec<IndexedNode>,
    pub slots: usize,
    /// The variables, as positions in `nodes`. Callers' inputs come in this order.
    pub variables: Vec<usize>,
    /// For each variable, whether an operator mutates it.
    pub is_auxiliary: Vec<bool>,
    pub outputs: Vec<Slot>,
    /// For each slot, the positions of the node that makes it and of those that read it.
    pub(super) neighbours: Vec<SmallVec<[usize; 2]>>,
    inputs_by_name: OnceCell<FxHashMap<String, Vec<usize>>>,
}

impl Indexed {
    pub fn new(symbol: &Symbol) -> Result<Self> {
        let (mut nodes, mut first_slots, mut slots) = (Vec::new(), FxHashMap::default(), 0);
        let slot = |first_slots: &FxHashMap<usize, Slot>, entry: &Entry| {
            first_slots[&entry.node.id()] + entry.index
        };
        let (mut mutated, mut neighbours) = (Vec::new(), Vec::<SmallVec<_>>::new());
        for node in symbol.nodes()? {
            let NodeData { call, name, attributes, inputs, .. } = node.read().clone();
            let inputs: Vec<_> = inputs.iter().map(|entry| slot(&first_slots, entry)).collect();
            let mut outputs = 1;
            if let Some(call @ Callee { configured, .. }) = &call {
                ensure!(
                    inputs.len() == configured.input_names().len() && call.missing_graphs() == 0,
                    "{} has not been composed",
                    call.label(&name)
                );
                configured
                    .mutated_inputs()
                    .into_iter()
                    .for_each(|input| mutated[inputs[input]] = true);
                outputs = call.outputs;
            }
            first_slots.insert(node.id(), slots);
            inputs.iter().for_each(|&slot| neighbours[slot].push(nodes.len()));
            neighbours.resize(slots + outputs, smallvec![nodes.len()]);
            nodes.push(IndexedNode {
                call,
                name,
                attributes,
                inputs,
                outputs: slots..slots + outputs,
            });
            slots += outputs;
            mutated.resize(slots, false);
        }
        let variables: Vec<_> =
            (0..nodes.len()).filter(|&node| nodes[node].call.is_none()).collect();
        Ok(Self {
            is_auxiliary: variables
                .iter()
                .map(|&node| mutated[nodes[node].outputs.start])
                .collect(),
            outputs: symbol.outputs.iter().map(|entry| slot(&first_slots, entry)).collect(),
            nodes,
            slots,
            variables,
            neighbours,
            inputs_by_name: OnceCell::new(),
        })
    }

    /// The node that has `slot` among its outputs.
    pub fn producer(&self, slot: Slot) -> &IndexedNode {
        &self.nodes[self.neighbours[slot][0]]
    }

    /// The variable that is input number `input`.
    pub fn variable(&self, input: usize) -> &IndexedNode {
        &self.nodes[self.variables[input]]
    }

    pub fn input_slot(&self, input: usize) -> Slot {
        self.variable(input).outputs.start
    }

    pub(super) fn input_slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.variables.len()).map(|input| self.input_slot(input))
    }

    /// The numbers of the inputs that are auxiliary states, or of those that are not.
    pub fn inputs(&self, auxiliary: bool) -> impl Iterator<Item = usize> {
        (0..self.variables.len()).filter(move |&input| self.is_auxiliary[input] == auxiliary)
    }

    /// The numbers of the inputs with this name.
    pub fn find_inputs(&self, name: &str) -> Option<&[usize]> {
        let by_name = self.inputs_by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for input in 0..self.variables.len() {
                by_name.entry(self.variable(input).name.clone()).or_default().push(input);
            }
            by_name
        });
        by_name.get(name).map(Vec::as_slice)
    }

    /// Like [`find_inputs`](Self::find_inputs), with an error if there is none.
    pub fn inputs_named(&self, name: &str) -> Result<&[usize]> {
        self.find_inputs(name).ok_or_else(|| {
            let names: Vec<_> = self.variables.iter().map(|&at| &*self.nodes[at].name).collect();
            err!("the symbol has no argument '{name}': its arguments are {}", names.join(", "))
        })
    }
}
