//! The graph that actually runs for a symbol, with `_CachedOp` nodes inlined and duplicates merged.

use std::collections::hash_map::Entry::{Occupied, Vacant};

use base::{Result, env};
use ops::Nesting;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, Indexed, Inputs, Node, Symbol};

impl Symbol {
    /// An equivalent symbol, and its indexed form, which has this symbol's inputs in their order.
    pub fn simplified(&self) -> Result<(Self, Indexed)> {
        let mut simple = self.inlined()?;
        if env::flag("MXNET_ELIMINATE_COMMON_EXPR", true) {
            simple = simple.without_repeats()?;
        }
        let variables = self.input_symbols(Inputs::All)?;
        let mut graph = Indexed::new(&Self::group(variables.iter().chain([&simple])))?;
        graph.outputs.drain(..variables.len());
        let states = self.state_ids()?;
        graph.is_auxiliary = variables
            .iter()
            .map(|variable| states.contains(&variable.outputs[0].node.id()))
            .collect();
        Ok((simple, graph))
    }

    fn state_ids(&self) -> Result<FxHashSet<usize>> {
        Ok(self.inputs(Inputs::AuxiliaryStates)?.iter().map(|node| node.id()).collect())
    }

    /// Replaces each operator that only stands for its graph with that graph.
    fn inlined(&self) -> Result<Self> {
        self.copy_with(|node, data| {
            let Some(call) = &data.call else { return Ok(Some(node.entries(1))) };
            let Some(nested) = call.nested.as_ref().filter(|it| it.kind == Nesting::Whole) else {
                return Ok(None);
            };
            let single = |entry: &Entry| Self { outputs: vec![entry.clone()] };
            let inputs: Vec<_> = data.inputs.iter().map(single).collect();
            Ok(Some(nested.graphs[0].symbol.inlined()?.with_inputs(&inputs)?.outputs))
        })
    }

    /// Merges equal operators on equal inputs, unless they are outputs, are not pure or read a
    /// state.
    fn without_repeats(&self) -> Result<Self> {
        let heads: FxHashSet<_> = self.outputs.iter().map(|entry| entry.node.id()).collect();
        let (states, mut seen) = (self.state_ids()?, FxHashMap::default());
        self.copy_with(|node, data| {
            let Some(call) = &data.call else { return Ok(Some(node.entries(1))) };
            let inputs: Vec<_> = data.inputs.iter().map(|at| (at.node.id(), at.index)).collect();
            let reads_state = inputs.iter().any(|(node, _)| states.contains(node));
            let has_effects = !call.operator.is_pure || !data.control_deps.is_empty();
            if has_effects || reads_state || heads.contains(&node.id()) {
                return Ok(None);
            }
            let first = match seen.entry((call.operator.name(), data.attributes.clone(), inputs)) {
                Occupied(first) => first.into_mut(),
                Vacant(place) => place.insert(Node::new(data.clone())),
            };
            Ok(Some(first.entries(call.outputs)))
        })
    }
}
