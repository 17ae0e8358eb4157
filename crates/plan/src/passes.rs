//! The passes that take a graph to the kernel level, in their order.

use backend::Backend;
use base::{Device, Result};
use ir::{Graph, Id, Prim, Val, fail};

use crate::dump::Dump;
use crate::epilogue::{self, Folds};
use crate::{attention, lower, siblings, thinning};

/// The target and the options that a plan is compiled for.
#[derive(Clone, Copy)]
pub struct Compiler {
    pub backend: &'static dyn Backend,
    pub device: Device,
    pub fuses: bool,
    pub dump: Dump,
}

impl Compiler {
    pub fn new(device: Device, fuses: bool) -> Result<Self> {
        let backend: &dyn Backend = match device {
            Device::Cpu => &cpu::Cpu,
            Device::Gpu(id) => cuda::for_gpu(id)?,
        };
        Ok(Self { backend, device, fuses, dump: Dump::from_environment() })
    }

    /// The graph-level passes: drops gradient rules, matches and inlines composites, and merges
    /// equal views and copies.
    pub fn simplify(self, graph: Graph) -> Result<Graph> {
        let graph =
            self.dump.after("matching", graph.without_gradient_rules().with_composites()?)?;
        let graph = self.match_attention(graph, &[])?;
        self.dump.after("simplifying", lower::share_movements(self.inline(graph)?))
    }

    /// Makes composites of the attention that the backend has a kernel for. `wanted` marks the inputs
    /// whose gradients will be needed.
    pub fn match_attention(self, graph: Graph, wanted: &[bool]) -> Result<Graph> {
        match self.fuses && self.backend.attention_block_bytes().is_none() {
            true => attention::into_composites(graph, wanted, self.backend),
            false => Ok(graph),
        }
    }

    /// The kernel-level passes. `is_weight` marks the inputs that stay the same from run to run. No
    /// scale is folded into the products listed in `unscaled`.
    pub fn lower(
        self, graph: Graph, is_weight: &[bool], unscaled: &[Id],
    ) -> Result<(Graph, Option<Folds>)> {
        let graph = match self.backend.attention_block_bytes().filter(|_| self.fuses) {
            Some(bytes) => {
                self.dump.after("blocking attention", attention::into_loops(graph, bytes)?)?
            }
            None => graph,
        };
        let graph =
            if self.fuses { self.dump.after("thinning", thinning::thin(graph)?)? } else { graph };
        let (graph, folds) = epilogue::absorb(graph, is_weight, unscaled, self.backend)?;
        let graph = self.dump.after("absorbing epilogues", graph)?;
        let graph = self
            .dump
            .after("merging siblings", siblings::merge(graph, is_weight, self.backend)?)?;
        let graph = self.dump.after("lowering", lower::lower(&graph, is_weight, self)?)?;
        let graph = if self.fuses { self.backend.fuse_graph(graph)? } else { graph };
        Ok((self.dump.after("the backend's passes", graph)?, folds))
    }

    /// Replaces each composite that the backend has no kernel for with its body, and drops from
    /// each loop what its results do not need.
    fn inline(self, graph: Graph) -> Result<Graph> {
        let is_whole = |id: Id| match &graph[id].prim {
            Prim::Composite(composite) => {
                let operands: Vec<_> = graph[id].inputs.iter().map(|&it| &graph[it].ty).collect();
                self.fuses && self.backend.has_kernel(composite, &operands)
            }
            prim => !matches!(prim, Prim::Loop(_)),
        };
        if (0..graph.nodes.len()).all(is_whole) {
            return Ok(graph);
        }
        graph.expand(|id, values, is_read| {
            let operands = || values.of(&graph[id].inputs);
            match &graph[id].prim {
                Prim::Composite(composite) if !is_whole(id) => Some(
                    self.backend.inline(composite, &operands()).into_iter().map(Some).collect(),
                ),
                Prim::Loop(looped) => {
                    let simplified = || -> Result<Vec<Option<Val>>> {
                        let body = looped.body.clone().without_gradient_rules();
                        ir::Loop { body, ..**looped }.apply(&operands(), is_read)
                    };
                    Some(simplified().unwrap_or_else(|error| fail(error)))
                }
                _ => None,
            }
        })
    }
}
