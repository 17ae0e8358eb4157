//! Groups pointwise nodes, and the reductions that follow them, into single kernels.
//!
//! A group stays open until a node outside it needs one of its values, and runs just before that
//! node. Open groups cannot depend on each other, so merging them never makes a cycle.

use base::shape::Axes;
use base::{DType, Shape, env};
use ir::{Graph, Id, Node, Prim};

/// The most nodes in a group. It keeps a kernel's operands within a GPU's registers and argument
/// space.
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
    /// The groups and the remaining single nodes, in the order of execution.
    pub items: Vec<Item>,
    /// For each node, whether it is arithmetic on scalars alone. Each group that reads such a node
    /// recomputes it, which saves a launch.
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
    let count = graph.nodes.len();
    let mut fuser = Fuser {
        graph,
        enabled,
        items: Vec::new(),
        open: Vec::new(),
        group_of: vec![None; count],
        postponed: vec![false; count],
        reducer_of: vec![None; count],
    };
    for id in (0..count).filter(|&id| !inlined[id]) {
        if is_widening(graph, id) { fuser.postponed[id] = true } else { fuser.add(id) }
    }
    graph.outputs.iter().for_each(|&id| fuser.catch_up(id));
    fuser.items.extend(fuser.open.into_iter().flatten().map(Item::Group));
    Fused { items: fuser.items, inlined }
}

/// Whether the node casts a half type to float32.
fn is_widening(graph: &Graph, id: Id) -> bool {
    let Node { prim, inputs, ty, .. } = &graph[id];
    *prim == Prim::Cast && graph[inputs[0]].ty.dtype.is_half() && ty.dtype == DType::F32
}

struct Fuser<'a> {
    graph: &'a Graph,
    enabled: bool,
    items: Vec<Item>,
    open: Vec<Option<Group>>,
    group_of: Vec<Option<usize>>,
    /// Marks the widening casts that wait for their first reader, so that the half type is stored.
    postponed: Vec<bool>,
    /// For each value, the last reduction whose group reads it.
    reducer_of: Vec<Option<Id>>,
}

impl Fuser<'_> {
    fn add(&mut self, id: Id) {
        let (graph, node) = (self.graph, &self.graph[id]);
        if !is_fusable(&node.prim) {
            node.inputs.iter().for_each(|&input| self.close(input));
            return self.items.push(Item::Node(id));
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
            if !self.enabled
                || !graph[input].prim.is_pointwise()
                || graph[input].ty.shape != group.domain
            {
                self.close(input);
            }
        }
        node.inputs.iter().for_each(|&input| self.catch_up(input));
        node.inputs.iter().for_each(|&input| self.join(&mut group, input));
        if self.enabled && matches!(node.prim, Prim::Reduce(..)) {
            self.join_siblings(&mut group, id);
        }
        group.nodes.sort_unstable();
        group.nodes.iter().for_each(|&member| self.group_of[member] = Some(self.open.len()));
        self.open.push(Some(group));
    }

    fn catch_up(&mut self, id: Id) {
        if std::mem::take(&mut self.postponed[id]) {
            self.add(id);
        }
    }

    fn take(&mut self, member: Id) -> Option<Group> {
        self.open[self.group_of[member]?].take()
    }

    fn close(&mut self, member: Id) {
        self.catch_up(member);
        let group = self.take(member);
        self.items.extend(group.map(Item::Group));
    }

    /// Merges reductions of one array over the same axes, so that they share a pass over it.
    fn join_siblings(&mut self, group: &mut Group, reduction: Id) {
        let graph = self.graph;
        let inputs = group.nodes.iter().flat_map(|&member| &graph[member].inputs);
        let arrays: Vec<_> = inputs.filter(|&&id| graph[id].ty.shape == group.domain).collect();
        for &array in arrays {
            if let Some(sibling) = self.reducer_of[array].replace(reduction)
                && let Some(other) = self.group_of[sibling].and_then(|at| self.open[at].as_ref())
                && other.reduced == group.reduced
            {
                self.join(group, sibling);
            }
        }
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

#[cfg(test)]
mod tests {
    use base::Type;
    use ir::Val;

    use super::*;

    #[test]
    fn a_half_value_is_widened_in_each_pass_that_reads_it() {
        let graph = ir::trace(|| {
            let x = Val::input(Type::new(DType::F16, &[8, 8])).square();
            let total = x.widen().sum(&[0]);
            Ok(vec![x.widen() - total])
        })
        .unwrap();
        let widens = |&id: &Id| is_widening(&graph, id);
        let items = fuse(&graph, true).items;
        let counts = items.iter().map(|item| item.nodes().iter().filter(|id| widens(id)).count());
        assert_eq!(counts.filter(|&count| count > 0).collect::<Vec<_>>(), [1, 1]);
    }

    #[test]
    fn like_reductions_of_an_array_share_a_pass() {
        let graph = ir::trace(|| {
            let x = Val::input(Type::new(DType::F32, &[8, 8]));
            Ok(vec![x.sum(&[0]), x.square().sum(&[0]), x.sum(&[1])])
        })
        .unwrap();
        let sizes = |enabled| -> Vec<_> {
            let items = fuse(&graph, enabled).items.into_iter();
            items.filter(|it| matches!(it, Item::Group(_))).map(|it| it.nodes().len()).collect()
        };
        assert_eq!((sizes(true), sizes(false)), (vec![3, 1], vec![1; 4]));
    }
}
