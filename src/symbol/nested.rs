//! Operators that hold graphs of their own. Their rules follow from those graphs.

use super::{Indexed, Symbol};
use crate::base::{DType, PartialShape, Result, bail, ensure};
use crate::ir::Val;
use crate::ops::{Args, Configured, Fact, Facts, Key, Method, Nesting, Scalars, Storages};

/// A graph inside a node. Nothing else refers to its nodes, so they never change.
pub struct Subgraph {
    pub symbol: Symbol,
    pub graph: Indexed,
}

impl Subgraph {
    fn new(symbol: &Symbol) -> Result<Self> {
        let symbol = symbol.deep_copy();
        Ok(Self { graph: Indexed::new(&symbol)?, symbol })
    }

    /// Completes what is known of its inputs and outputs.
    fn infer<T: Fact>(&self, inputs: &mut [T], outputs: &mut [T], numpy: bool) -> Result<()> {
        let graph = &self.graph;
        let inputs_slots = (0..graph.variables.len()).map(|input| graph.input_slot(input));
        let slots: Vec<_> = inputs_slots.chain(graph.outputs.iter().copied()).collect();
        let mut facts = vec![T::default(); graph.slots];
        for (&slot, known) in slots.iter().zip(inputs.iter().chain(&*outputs)) {
            facts[slot].merge(known)?;
        }
        graph.propagate(&mut facts, numpy)?;
        for (&slot, fact) in slots.iter().zip(inputs.iter_mut().chain(outputs)) {
            *fact = facts[slot].clone();
        }
        Ok(())
    }
}

pub struct Nested {
    pub kind: Nesting,
    pub graphs: Vec<Subgraph>,
}

impl Nested {
    pub(super) fn new(kind: Nesting, graphs: &[Symbol]) -> Result<Self> {
        let (expected, given) = (kind.graphs(), graphs.len());
        ensure!(expected == given, "it holds {expected} graphs, but {given} were given");
        Ok(Self { kind, graphs: graphs.iter().map(Subgraph::new).collect::<Result<_>>()? })
    }

    fn infer<T: Fact>(&self, facts: &mut Facts<T>) -> Result<()> {
        self.graphs[0].infer(facts.inputs, facts.outputs, facts.numpy)
    }
}

impl Configured for Nested {
    fn input_names(&self) -> Vec<String> {
        self.graphs[0].symbol.input_names(super::Inputs::All)
    }

    fn output_names(&self) -> Vec<String> {
        self.graphs[0].symbol.output_names()
    }

    fn visible_outputs(&self) -> usize {
        self.graphs[0].graph.outputs.len()
    }

    fn mutated_inputs(&self) -> Vec<usize> {
        self.graphs[0].graph.inputs(true).collect()
    }

    fn shapes(&self, facts: &mut Facts<PartialShape>) -> Result<()> {
        self.infer(facts)
    }

    fn dtypes(&self, facts: &mut Facts<Option<DType>>) -> Result<()> {
        self.infer(facts)
    }

    fn method(&self, _: &Storages) -> Result<Option<Method<'_>>> {
        Ok(None)
    }

    fn body(&self, _: &Args) -> Result<Vec<Val>> {
        bail!("internal error: its graph was not put in its place")
    }

    fn key(&self, _: &mut Key) {}

    fn bind(&mut self, _: &mut Scalars) {}
}
