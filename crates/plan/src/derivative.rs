//! Splits a differentiated function into a forward pass that saves what is needed, and backward
//! passes that read it.
//!
//! Saved tensors count as further results of the forward pass. A backward pass that is itself
//! recorded on the tape sends gradients into them, which is all that higher orders need.

use std::sync::Arc;

use base::cache::Cache;
use base::shape::{self, Axes};
use base::{Labels, Result, Type};
use ir::{Graph, Id, Joint, Val};

use super::Function;
use crate::passes::Compiler;
use crate::saving;

/// Where a backward pass finds one of the values that it reads.
#[derive(Clone, Copy, Debug)]
pub enum SavedTensor {
    Input(usize),
    /// A position in what [`Derivative::forward`] returns.
    Output(usize),
}

pub struct Derivative {
    /// Returns the original's results, then the values saved only for the backward pass.
    pub forward: Arc<Function>,
    pub saved: Vec<SavedTensor>,
    /// For each result, whether the backward pass reads its gradient. It is false for loss
    /// layers, which ignore their head gradient.
    pub reads_head: Vec<bool>,
    wanted: Vec<bool>,
    /// What `forward` returns, each with the order of its axes in the tensor.
    outputs: Vec<(Id, Axes)>,
    backwards: Cache<Vec<bool>, Arc<Function>>,
}

/// The values that a backward pass reads from the forward pass.
struct Needs {
    /// The results, then the values saved only for the backward pass.
    returned: Vec<Id>,
    saved: Vec<SavedTensor>,
    reads_head: Vec<bool>,
}

impl Needs {
    fn of(graph: &Graph, results: usize, mutated: &[usize], wanted: &[bool]) -> Result<Self> {
        let mut returned = graph.outputs[..results].to_vec();
        let Joint { graph: joint, heads } = ir::differentiate(graph, &returned, wanted)?;

        let mut known = vec![None; graph.nodes.len()];
        returned
            .iter()
            .enumerate()
            .for_each(|(index, &id)| known[id] = Some(SavedTensor::Output(index)));
        for (index, &id) in graph.inputs.iter().enumerate() {
            // A mutated input has lost its value by the backward pass, so a copy is saved.
            known[id] = (!mutated.contains(&index)).then_some(SavedTensor::Input(index));
        }
        let is_known: Vec<_> = known.iter().map(Option::is_some).collect();
        let (needed, is_saved) = saving::choose(graph, &joint, &is_known);
        let save = |id: Id| {
            known[id].unwrap_or_else(|| {
                returned.push(id);
                SavedTensor::Output(returned.len() - 1)
            })
        };
        let saved =
            (0..graph.nodes.len()).filter(|&id| needed[id] && is_saved[id]).map(save).collect();
        Ok(Self { returned, saved, reads_head: heads.iter().map(|&head| needed[head]).collect() })
    }
}

impl Derivative {
    /// Fails if an operator on the way to the `wanted` inputs has no gradient. No plan is made.
    pub fn check(graph: Graph, mutated: &[usize], wanted: &[bool]) -> Result<()> {
        let results = graph.outputs.len() - mutated.len();
        Needs::of(&graph.differentiable()?, results, mutated, wanted).map(drop)
    }

    pub(super) fn new(function: &Function, wanted: &[bool]) -> Result<Self> {
        let compiler = Compiler::new(function.device, function.fuses)?;
        let graph = &compiler.match_attention(function.graph.clone(), wanted)?.differentiable()?;
        let Needs { returned, saved, reads_head } =
            Needs::of(graph, function.results, &function.mutated, wanted)?;
        let mut forward = Function::new(graph.clone(), function.mutated.clone(), function.device)
            .with_fusion(function.fuses);
        forward.graph.outputs.extend(&returned[function.results..]);
        let row_major = returned[..function.results]
            .iter()
            .map(|&id| shape::identity(graph[id].ty.shape.len()));
        let others =
            if returned.len() > function.results { forward.saved_orders()? } else { Vec::new() };
        let orders = row_major.chain(others);
        let outputs = returned.iter().copied().zip(orders).collect();
        Ok(Self {
            forward: Arc::new(forward),
            saved,
            reads_head,
            wanted: wanted.to_vec(),
            outputs,
            backwards: Cache::new(4),
        })
    }

    /// The backward function. It takes the saved tensors, then a gradient for each output that
    /// `heads` marks, and returns the gradients of the wanted inputs.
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
            let mut backward = ir::trace(|| {
                let saved = self.saved.iter().map(|&saved| match saved {
                    SavedTensor::Input(index) => graph.declare(&graph.inputs[index..=index])[0],
                    SavedTensor::Output(index) => {
                        (self.outputs[index].0, declare(&self.outputs[index]))
                    }
                });
                let known: Vec<_> =
                    saved.chain(joint.heads.iter().copied().zip(seeded().map(declare))).collect();
                joint.graph.retrace(known, &joint.graph.outputs, |_, _| None)
            })?;
            // Forward nodes that the backward pass recomputes are labelled as backward work too.
            backward.relabel(&Labels::backward);
            let mut function = Function::new(backward, Vec::new(), self.forward.device);
            function.is_backward = true;
            Ok(Arc::new(function.with_fusion(self.forward.fuses)))
        })
    }
}
