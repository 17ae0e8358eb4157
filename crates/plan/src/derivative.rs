//! Splits a differentiated function into a forward pass that keeps what is needed, and backward
//! passes that read it.
//!
//! Kept values count as further results of the forward pass. A backward pass that is itself
//! recorded sends gradients into them, which is all that gradients of gradients take.

use std::sync::Arc;

use base::cache::Cache;
use base::shape::{self, Axes};
use base::{DType, Result, Type};
use ir::{Graph, Id, Joint, Prim, Val};

use super::Function;

/// Where a backward pass finds one of the values that it reads.
#[derive(Clone, Copy, Debug)]
pub enum Kept {
    Input(usize),
    /// A position in what [`Derivative::forward`] returns.
    Output(usize),
}

pub struct Derivative {
    /// Returns the original's results, then the values kept only for the backward pass.
    pub forward: Function,
    pub kept: Vec<Kept>,
    /// For each result, whether the backward pass reads its gradient. A loss's it does not.
    pub reads_head: Vec<bool>,
    wanted: Vec<bool>,
    /// What `forward` returns, each with the order of its axes in the tensor.
    outputs: Vec<(Id, Axes)>,
    backwards: Cache<Vec<bool>, Arc<Function>>,
}

/// What a backward pass reads.
struct Needs {
    /// The results, then the values kept only for the backward pass.
    returned: Vec<Id>,
    kept: Vec<Kept>,
    reads_head: Vec<bool>,
}

impl Needs {
    fn of(graph: &Graph, results: usize, mutated: &[usize], wanted: &[bool]) -> Result<Self> {
        let mut returned = graph.outputs[..results].to_vec();
        let Joint { graph: joint, heads } = ir::differentiate(graph, &returned, wanted)?;

        let mut known = vec![None; graph.nodes.len()];
        returned.iter().enumerate().for_each(|(index, &id)| known[id] = Some(Kept::Output(index)));
        for (index, &id) in graph.inputs.iter().enumerate() {
            // A mutated input will have lost its value by then, so that is kept as a copy.
            known[id] = (!mutated.contains(&index)).then_some(Kept::Input(index));
        }
        let is_kept =
            |id: Id| id < graph.nodes.len() && (known[id].is_some() || !is_free(graph, id));
        let needed = joint.reachable(&joint.outputs, is_kept);
        let keep = |id: Id| {
            known[id].unwrap_or_else(|| {
                returned.push(id);
                Kept::Output(returned.len() - 1)
            })
        };
        let kept =
            (0..graph.nodes.len()).filter(|&id| needed[id] && is_kept(id)).map(keep).collect();
        Ok(Self { returned, kept, reads_head: heads.iter().map(|&head| needed[head]).collect() })
    }
}

impl Derivative {
    /// The size of the values that are kept only for the backward pass. No plan is made.
    pub fn kept_bytes(graph: &Graph, mutated: &[usize], wanted: &[bool]) -> Result<usize> {
        let results = graph.outputs.len() - mutated.len();
        let returned = Needs::of(graph, results, mutated, wanted)?.returned;
        Ok(returned[results..].iter().map(|&id| graph[id].ty.bytes()).sum())
    }

    pub(super) fn new(function: &Function, wanted: &[bool]) -> Result<Self> {
        let graph = &function.graph;
        let Needs { returned, kept, reads_head } =
            Needs::of(graph, function.results, &function.mutated, wanted)?;
        let mut forward = Function::new(graph.clone(), function.mutated.clone(), function.device)
            .with_fusion(function.fuses);
        forward.graph.outputs.extend(&returned[function.results..]);
        let row_major = returned[..function.results]
            .iter()
            .map(|&id| shape::identity(graph[id].ty.shape.len()));
        let others =
            if returned.len() > function.results { forward.kept_orders()? } else { Vec::new() };
        let orders = row_major.chain(others);
        let outputs = returned.iter().copied().zip(orders).collect();
        Ok(Self {
            forward,
            kept,
            reads_head,
            wanted: wanted.to_vec(),
            outputs,
            backwards: Cache::new(4),
        })
    }

    /// The function from the kept values, then a gradient for each output that `heads` marks, to
    /// the gradients of the wanted inputs.
    pub fn backward(&self, heads: &[bool]) -> Result<Arc<Function>> {
        self.backwards.get_or_make(heads, || {
            let graph = &self.forward.graph;
            let seeded = || {
                self.outputs
                    .iter()
                    .zip(heads)
                    .filter(|(_, given)| **given)
                    .map(|(output, _)| output)
            };
            let seeds: Vec<_> = seeded().map(|(id, _)| *id).collect();
            let joint = ir::differentiate(graph, &seeds, &self.wanted)?;
            let declare = |(id, order): &(Id, Axes)| {
                let ty = &graph[*id].ty;
                Val::input(Type::new(ty.dtype, &shape::permuted(&ty.shape, order)))
                    .permute(&shape::inverse(order))
            };
            let mut backward = ir::record(|| {
                let kept = self.kept.iter().map(|&kept| match kept {
                    Kept::Input(index) => graph.declare(&graph.inputs[index..=index])[0],
                    Kept::Output(index) => (self.outputs[index].0, declare(&self.outputs[index])),
                });
                let known: Vec<_> =
                    kept.chain(joint.heads.iter().copied().zip(seeded().map(declare))).collect();
                joint.graph.replay(known, &joint.graph.outputs, |_, _| None)
            })?;
            // The forward nodes that it repeats are its own work too.
            backward.nodes.iter_mut().for_each(|node| node.labels = node.labels.backward());
            let mut function = Function::new(backward, Vec::new(), self.forward.device);
            function.is_backward = true;
            Ok(Arc::new(function.with_fusion(self.forward.fuses)))
        })
    }
}

/// Whether a node costs nothing to make again from its inputs.
fn is_free(graph: &Graph, id: Id) -> bool {
    let node = &graph[id];
    match node.prim {
        Prim::Number(_) | Prim::Iota => true,
        Prim::Cast => node.ty.dtype == DType::F32 && graph[node.inputs[0]].ty.dtype.size() < 4,
        ref prim => prim.is_view(),
    }
}
