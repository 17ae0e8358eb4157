//! A graph inside a node.

use base::Result;
use ops::Fact;

use super::{Indexed, Inference, Symbol};

/// A private copy of a graph. Nothing else refers to its nodes, so they never change.
pub struct Subgraph {
    pub symbol: Symbol,
    pub graph: Indexed,
}

impl Subgraph {
    pub(super) fn new(symbol: &Symbol) -> Result<Self> {
        let symbol = symbol.deep_copy()?;
        Ok(Self { graph: Indexed::new(&symbol)?, symbol })
    }

    /// Completes what is known of its inputs and outputs.
    pub(super) fn infer<T: Fact>(
        &self, inputs: &mut [T], outputs: &mut [T], numpy: bool,
    ) -> Result<()> {
        let graph = &self.graph;

        let slots: Vec<_> = graph.input_slots().chain(graph.outputs.iter().copied()).collect();
        let mut facts = vec![T::default(); graph.slots];
        for (&slot, known) in slots.iter().zip(inputs.iter().chain(&*outputs)) {
            facts[slot].merge(known)?;
        }
        let facts = Inference::new(graph, facts, numpy)?.facts;
        for (&slot, fact) in slots.iter().zip(inputs.iter_mut().chain(outputs)) {
            *fact = facts[slot].clone();
        }
        Ok(())
    }
}
