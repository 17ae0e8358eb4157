//! A finished trace, and the ways to walk and rewrite it.

use std::ops::Index;
use std::sync::Arc;

use base::{Labels, Result, Type, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::tracer::expect_nodes;
use super::{Number, Prim, Val, set_labels, trace};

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
    /// The node's value, if it is a scalar constant.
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

    /// The combined labels of these nodes, for a primitive that replaces them all.
    pub fn labels(&self, nodes: &[Id]) -> Labels {
        nodes.iter().flat_map(|&id| self[id].labels.iter().cloned()).collect()
    }

    /// For each node, whether it is among the outputs.
    pub fn output_flags(&self) -> Vec<bool> {
        let mut flags = vec![false; self.nodes.len()];
        self.outputs.iter().for_each(|&id| flags[id] = true);
        flags
    }

    /// Copies into the current trace the nodes that `outputs` need, starting from the `known`
    /// values.
    ///
    /// `replace` is called for each node, with the new values of all earlier nodes, and may return
    /// a value to use instead of the copy.
    pub fn retrace(
        &self, known: impl IntoIterator<Item = (Id, Val)>, outputs: &[Id],
        mut replace: impl FnMut(Id, &Retraced) -> Option<Val>,
    ) -> Result<Vec<Val>> {
        let mut values = Retraced(vec![None; self.nodes.len()]);
        known.into_iter().for_each(|(id, value)| values.0[id] = Some(value));
        let needed = self.reachable(outputs, |id| values.0[id].is_some());
        expect_nodes(needed.iter().filter(|&&is_needed| is_needed).count())?;
        for (id, node) in self.nodes.iter().enumerate() {
            if needed[id] && values.0[id].is_none() {
                ensure!(node.prim != Prim::Input, "a value that is needed here was not saved");
                set_labels(node.labels.clone());
                let copy =
                    || Val::push(node.prim.clone(), &values.of(&node.inputs), node.ty.clone());
                values.0[id] = Some(replace(id, &values).unwrap_or_else(copy));
            }
        }
        Ok(values.of(outputs).into_vec())
    }

    /// A graph with the same inputs and outputs, with some nodes replaced and dead ones dropped.
    pub fn rewrite(&self, replace: impl FnMut(Id, &Retraced) -> Option<Val>) -> Result<Self> {
        trace(|| self.retrace(self.declare(&self.inputs), &self.outputs, replace))
    }

    /// Like [`rewrite`](Self::rewrite), for nodes that may have several results. `replace` is told
    /// which results are read, and must return a value for at least those.
    pub fn expand(
        &self, mut replace: impl FnMut(Id, &Retraced, &[bool]) -> Option<Vec<Option<Val>>>,
    ) -> Result<Self> {
        let (readers, mut replaced) = (self.results(), FxHashMap::default());
        self.rewrite(|id, values| {
            if let Prim::Result(index) = self[id].prim {
                return replaced
                    .get(&self[id].inputs[0])
                    .and_then(|all: &Vec<Option<Val>>| all[index]);
            }
            let Some(readers) = readers.get(&id) else { return replace(id, values, &[true])?[0] };
            let is_read: Vec<_> = readers.iter().map(Option::is_some).collect();
            let results = replace(id, values, &is_read)?;
            // Only `Result` nodes read this node, and they are replaced, so any value will do.
            let stand_in = results.iter().flatten().next().copied();
            replaced.insert(id, results);
            stand_in
        })
    }

    /// For each node that has several results, the `Result` node of each result that has one.
    pub fn results(&self) -> FxHashMap<Id, Vec<Option<Id>>> {
        let mut results = FxHashMap::default();
        for (id, node) in self.nodes.iter().enumerate() {
            if let Prim::Result(index) = node.prim {
                let count = self[node.inputs[0]].prim.results().unwrap_or(0);
                results.entry(node.inputs[0]).or_insert_with(|| vec![None; count])[index] =
                    Some(id);
            }
        }
        results
    }

    /// The node whose memory node `id` is a view of, or `id` if it is not a view.
    pub fn viewed(&self, mut id: Id) -> Id {
        while self[id].prim.is_view() {
            id = self[id].inputs[0];
        }
        id
    }

    /// Changes the labels of every node, in loops too.
    pub fn relabel(&mut self, change: &impl Fn(&Labels) -> Labels) {
        let mut last = (Labels::default(), change(&Labels::default()));
        for node in &mut self.nodes {
            if node.labels != last.0 {
                last = (node.labels.clone(), change(&node.labels));
            }
            node.labels = last.1.clone();
            if let Prim::Loop(looped) = &mut node.prim {
                Arc::make_mut(looped).body.relabel(change);
            }
        }
    }

    /// Whether any node is random. Loop bodies need no search: their draws are hoisted out of them.
    pub fn draws_random_numbers(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.prim, Prim::Random { .. }))
    }

    /// The number of nodes, including those in loop bodies.
    pub fn size(&self) -> usize {
        let size = |node: &Node| if let Prim::Loop(it) = &node.prim { it.body.size() } else { 1 };
        self.nodes.iter().map(size).sum()
    }

    /// The subgraph that `outputs` depend on, and the ids in this graph of that subgraph's inputs.
    /// The time taken depends on the size of the subgraph alone.
    pub fn ancestry(&self, outputs: &[Id]) -> (Self, Vec<Id>) {
        let (mut seen, mut pending) = (FxHashSet::default(), outputs.to_vec());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(&self[id].inputs);
            }
        }
        let mut ids: Vec<_> = seen.into_iter().collect();
        ids.sort_unstable();
        let moved = |id: &Id| ids.partition_point(|other| other < id);
        let copy = |&id: &Id| {
            let Node { prim, inputs, ty, labels } = &self[id];
            let mut inputs = SmallVec::from_slice(inputs);
            inputs.iter_mut().for_each(|input| *input = moved(input));
            Node { prim: prim.clone(), inputs, ty: ty.clone(), labels: labels.clone() }
        };
        let sources: Vec<_> =
            ids.iter().copied().filter(|&id| self[id].prim == Prim::Input).collect();
        let part = Self {
            nodes: ids.iter().map(copy).collect(),
            inputs: sources.iter().map(moved).collect(),
            outputs: outputs.iter().map(moved).collect(),
        };
        (part, sources)
    }

    /// Marks what depends on the inputs that `marked` selects.
    pub fn dependents(&self, marked: &[bool]) -> Vec<bool> {
        let mut depends = vec![false; self.nodes.len()];
        self.inputs.iter().zip(marked).for_each(|(&id, &is_marked)| depends[id] = is_marked);
        for (id, node) in self.nodes.iter().enumerate() {
            depends[id] |= node.inputs.iter().any(|&input| depends[input]);
        }
        depends
    }

    /// Bypasses the `Custom` nodes, whose gradient rules only differentiation needs.
    pub fn without_gradient_rules(self) -> Self {
        let mut stand_ins = Vec::<Id>::new();
        for (id, node) in self.nodes.iter().enumerate() {
            let has_rule = matches!(node.prim, Prim::Custom(_));
            stand_ins.push(if has_rule { stand_ins[node.inputs[0]] } else { id });
        }
        self.redirected(&stand_ins)
    }

    /// The part that computes `outputs` from `inputs`, which may be any nodes.
    pub fn extract(&self, inputs: &[Id], outputs: &[Id]) -> Result<Self> {
        trace(|| self.retrace(self.declare(inputs), outputs, |_, _| None))
    }

    /// Adds an input to the current trace for each of these nodes.
    pub fn declare(&self, nodes: &[Id]) -> Vec<(Id, Val)> {
        nodes.iter().map(|&id| (id, Val::input(self[id].ty.clone()))).collect()
    }

    /// Turns these nodes into further inputs, and drops the nodes that only they needed.
    pub fn with_inputs(mut self, nodes: impl IntoIterator<Item = Id>) -> Self {
        for id in nodes {
            (self.nodes[id].prim, self.nodes[id].inputs) = (Prim::Input, SmallVec::new());
            self.nodes[id].labels = Labels::default();
            self.inputs.push(id);
        }
        self.pruned()
    }

    /// Makes the readers of each node `id` read `stand_ins[id]` instead, and prunes the graph. A
    /// stand-in must not come after the node that it replaces, and must be its own stand-in.
    pub fn redirected(mut self, stand_ins: &[Id]) -> Self {
        let inputs = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        inputs.chain(&mut self.outputs).for_each(|id| *id = stand_ins[*id]);
        self.pruned()
    }

    /// Drops the nodes that no output needs, other than inputs.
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

/// The new values of the nodes that [`Graph::retrace`] has visited so far.
pub struct Retraced(Vec<Option<Val>>);

impl Retraced {
    pub fn get(&self, id: Id) -> Val {
        self.0[id].expect("a node is retraced before its users")
    }

    pub fn of(&self, ids: &[Id]) -> SmallVec<[Val; 4]> {
        let mut values = SmallVec::new();
        ids.iter().for_each(|&id| values.push(self.get(id)));
        values
    }
}
