//! Groups pointwise nodes, and the reductions that follow them, into single kernels.
//!
//! A group stays open until something outside it needs one of its values, and runs just before
//! that. Open groups cannot depend on each other, so joining them never makes a cycle.

use crate::base::shape::Axes;
use crate::base::{Shape, env};
use crate::ir::{Graph, Id, Prim};

/// Keeps a kernel's operands within a GPU's registers and argument space.
const MAX_NODES: usize = 40;

pub enum Item {
    Node(Id),
    Group(Group),
}

impl Item {
    pub fn nodes(&self) -> &[Id] {
        match self {
            Self::Node(id) => std::slice::from_ref(id),
            Self::Group(group) => &group.nodes,
        }
    }
}

/// Nodes that loop over one domain, in graph order.
pub struct Group {
    pub nodes: Vec<Id>,
    pub domain: Shape,
    /// The axes that every reduction in the group reduces.
    pub reduced: Option<Axes>,
}

pub struct Fused {
    /// In the order of execution.
    pub items: Vec<Item>,
    /// Arithmetic on numbers alone, which each group repeats instead of launching it separately.
    pub inlined: Vec<bool>,
}

pub fn fusion_is_on() -> bool {
    env::flag("MXNET_USE_FUSION", true)
}

fn is_fusable(prim: &Prim) -> bool {
    prim.is_pointwise() || matches!(prim, Prim::Reduce(..))
}

pub fn fuse(graph: &Graph, enabled: bool) -> Fused {
    let inlined = if enabled { find_inlined(graph) } else { vec![false; graph.nodes.len()] };
    let mut fuser =
        Fuser { items: Vec::new(), open: Vec::new(), group_of: vec![None; graph.nodes.len()] };
    for (id, node) in graph.nodes.iter().enumerate().filter(|&(id, _)| !inlined[id]) {
        if !is_fusable(&node.prim) {
            node.inputs.iter().for_each(|&input| fuser.close(input));
            fuser.items.push(Item::Node(id));
            continue;
        }
        let mut group = match &node.prim {
            Prim::Reduce(_, axes) => Group {
                nodes: vec![id],
                domain: graph[node.inputs[0]].ty.shape.clone(),
                reduced: Some(axes.clone()),
            },
            _ => Group { nodes: vec![id], domain: node.ty.shape.clone(), reduced: None },
        };
        for &input in &node.inputs {
            if !enabled
                || !graph[input].prim.is_pointwise()
                || graph[input].ty.shape != group.domain
            {
                fuser.close(input);
            }
        }
        node.inputs.iter().for_each(|&input| fuser.join(&mut group, input));
        group.nodes.sort_unstable();
        group.nodes.iter().for_each(|&member| fuser.group_of[member] = Some(fuser.open.len()));
        fuser.open.push(Some(group));
    }
    fuser.items.extend(fuser.open.into_iter().flatten().map(Item::Group));
    Fused { items: fuser.items, inlined }
}

struct Fuser {
    items: Vec<Item>,
    open: Vec<Option<Group>>,
    group_of: Vec<Option<usize>>,
}

impl Fuser {
    fn take(&mut self, member: Id) -> Option<Group> {
        self.open[self.group_of[member]?].take()
    }

    fn close(&mut self, member: Id) {
        let group = self.take(member);
        self.items.extend(group.map(Item::Group));
    }

    /// Moves the open group of `member` into `group`, or closes it if it does not fit.
    fn join(&mut self, group: &mut Group, member: Id) {
        let Some(other) = self.take(member) else { return };
        let agree =
            other.reduced.is_none() || group.reduced.is_none() || other.reduced == group.reduced;
        if agree && other.nodes.len() + group.nodes.len() <= MAX_NODES {
            group.nodes.extend(other.nodes);
            group.reduced = group.reduced.take().or(other.reduced);
        } else {
            self.items.push(Item::Group(other));
        }
    }
}

fn find_inlined(graph: &Graph) -> Vec<bool> {
    const MAX_COST: usize = 8;
    let (users, is_output) = (graph.users(), graph.output_flags());
    let mut cost = vec![None; graph.nodes.len()];
    for (id, node) in graph.nodes.iter().enumerate() {
        if matches!(node.prim, Prim::Number(_)) {
            cost[id] = Some(0);
        } else if node.prim.is_pointwise()
            && !is_output[id]
            && users[id].iter().all(|&u| is_fusable(&graph[u].prim))
        {
            let of_inputs: Option<usize> = node.inputs.iter().map(|&input| cost[input]).sum();
            cost[id] = of_inputs.map(|cost| cost + 1).filter(|&cost| cost <= MAX_COST);
        }
    }
    cost.into_iter().map(|cost| cost.is_some_and(|cost| cost > 0)).collect()
}
