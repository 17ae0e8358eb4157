//! A finished record, and the ways to walk and rewrite it.

use std::ops::Index;

use base::{Labels, Result, Type, ensure};
use smallvec::SmallVec;

use super::recorder::expect_nodes;
use super::{Number, Prim, Val, record, set_labels};

/// A node's position in its graph. Nodes come after their inputs.
pub type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub prim: Prim,
    pub inputs: SmallVec<[Id; 3]>,
    pub ty: Type,
    pub labels: Labels,
}

impl Node {
    /// Its value, if that is a number which is known now.
    pub fn constant(&self) -> Option<f64> {
        if let Prim::Number(Number::Const(value)) = self.prim { Some(value.to_f64()) } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub inputs: Vec<Id>,
    pub outputs: Vec<Id>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    /// Marks what `roots` depend on, without looking past the nodes that `stop` accepts.
    pub fn reachable(&self, roots: &[Id], stop: impl Fn(Id) -> bool) -> Vec<bool> {
        let mut needed = vec![false; self.nodes.len()];
        roots.iter().for_each(|&root| needed[root] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if needed[id] && !stop(id) {
                node.inputs.iter().for_each(|&input| needed[input] = true);
            }
        }
        needed
    }

    /// For each node, the nodes that read it, once per use.
    pub fn users(&self) -> Vec<SmallVec<[Id; 2]>> {
        let mut users = vec![SmallVec::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            node.inputs.iter().for_each(|&input| users[input].push(id));
        }
        users
    }

    /// For one primitive that stands for these nodes.
    pub fn labels(&self, nodes: &[Id]) -> Labels {
        nodes.iter().flat_map(|&id| self[id].labels.iter().cloned()).collect()
    }

    /// For each node, whether it is among the outputs.
    pub fn output_flags(&self) -> Vec<bool> {
        let mut flags = vec![false; self.nodes.len()];
        self.outputs.iter().for_each(|&id| flags[id] = true);
        flags
    }

    /// Records again, into the current recording, what `outputs` need beyond the `known` values.
    ///
    /// `replace` sees each node with the new values of all earlier ones, and may stand in for it.
    pub fn replay(
        &self, known: impl IntoIterator<Item = (Id, Val)>, outputs: &[Id],
        mut replace: impl FnMut(Id, &Replayed) -> Option<Val>,
    ) -> Result<Vec<Val>> {
        let mut values = Replayed(vec![None; self.nodes.len()]);
        known.into_iter().for_each(|(id, value)| values.0[id] = Some(value));
        let needed = self.reachable(outputs, |id| values.0[id].is_some());
        expect_nodes(needed.iter().filter(|&&is_needed| is_needed).count())?;
        for (id, node) in self.nodes.iter().enumerate() {
            if needed[id] && values.0[id].is_none() {
                ensure!(node.prim != Prim::Input, "a value that is needed here was not kept");
                set_labels(node.labels.clone());
                let copy =
                    || Val::emit(node.prim.clone(), &values.of(&node.inputs), node.ty.clone());
                values.0[id] = Some(replace(id, &values).unwrap_or_else(copy));
            }
        }
        Ok(values.of(outputs).into_vec())
    }

    /// A graph with the same inputs and outputs, with some nodes replaced and dead ones dropped.
    pub fn rewrite(&self, replace: impl FnMut(Id, &Replayed) -> Option<Val>) -> Result<Self> {
        record(|| self.replay(self.declare(&self.inputs), &self.outputs, replace))
    }

    /// The part that computes `outputs` from `inputs`, which may be any nodes.
    pub fn extract(&self, inputs: &[Id], outputs: &[Id]) -> Result<Self> {
        record(|| self.replay(self.declare(inputs), outputs, |_, _| None))
    }

    /// Adds an input to the current recording for each of these nodes.
    pub fn declare(&self, nodes: &[Id]) -> Vec<(Id, Val)> {
        nodes.iter().map(|&id| (id, Val::input(self[id].ty.clone()))).collect()
    }

    /// Has each node's readers read the one that `stand_ins` names instead, which is no later and
    /// stands for itself. Then it prunes.
    pub fn redirected(mut self, stand_ins: &[Id]) -> Self {
        let inputs = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        inputs.chain(&mut self.outputs).for_each(|id| *id = stand_ins[*id]);
        self.pruned()
    }

    /// Without the nodes that no output needs, other than inputs.
    pub fn pruned(mut self) -> Self {
        let mut needed = self.reachable(&self.outputs, |_| false);
        self.inputs.iter().for_each(|&id| needed[id] = true);
        let (mut new_ids, mut count) = (Vec::with_capacity(needed.len()), 0);
        self.nodes.retain_mut(|node| {
            let stays = needed[new_ids.len()];
            node.inputs.iter_mut().for_each(|id| *id = new_ids[*id]);
            new_ids.push(count);
            count += usize::from(stays);
            stays
        });
        self.inputs.iter_mut().chain(&mut self.outputs).for_each(|id| *id = new_ids[*id]);
        self
    }
}

/// The new values of the nodes that [`Graph::replay`] has passed.
pub struct Replayed(Vec<Option<Val>>);

impl Replayed {
    pub fn get(&self, id: Id) -> Val {
        self.0[id].expect("a node is replayed before its users")
    }

    pub fn of(&self, ids: &[Id]) -> SmallVec<[Val; 4]> {
        ids.iter().map(|&id| self.get(id)).collect()
    }
}
