//! Turns the tape behind an array into a symbol.

use base::{Result, bail, err};
use engine::{heap, reserve};
use ops::registry;
use rustc_hash::FxHashMap;

use super::Array;
use super::tape::{Entry, Origin, Source};
use crate::symbol::{Symbol, WORKING_BYTES};

/// The symbol that computes `array`. Its variables are the arrays that no recorded call produced.
pub fn symbol_of(array: &Array) -> Result<Symbol> {
    let root = array.entry.clone().filter(Entry::is_live);
    let root = root.ok_or_else(|| err!("the array is not in a recorded graph"))?;
    let mut steps = std::collections::BTreeMap::new();
    let mut pending = vec![root];
    while let Some(Entry { node, .. }) = pending.pop() {
        if let Some(step) = node.step().filter(|_| !steps.contains_key(&node.serial)) {
            pending.extend(step.sources.iter().filter_map(|source| source.entry.clone()));
            steps.insert(node.serial, step);
            reserve::require_half()?;
        }
    }
    heap::require_room::<[u8; WORKING_BYTES]>(steps.len())?;

    let (mut made, mut leaves) = (FxHashMap::<u64, Symbol>::default(), FxHashMap::default());
    let mut symbol = |made: &FxHashMap<u64, Symbol>, Source { entry, identity, .. }: &Source| {
        let count = leaves.len();
        match entry
            .as_ref()
            .and_then(|entry| Some(made.get(&entry.node.serial)?.output(entry.index)))
        {
            Some(output) => output,
            None => Ok(leaves
                .entry(*identity)
                .or_insert_with(|| Symbol::variable(&format!("var{count}")))
                .clone()),
        }
    };
    for (number, (serial, step)) in steps.iter().enumerate() {
        let inputs =
            step.sources.iter().map(|source| symbol(&made, source)).collect::<Result<_>>()?;
        made.insert(*serial, apply(&step.origin, inputs, number)?);
    }
    symbol(&made, &Source::of(array))
}

fn apply(origin: &Origin, mut inputs: Vec<Symbol>, number: usize) -> Result<Symbol> {
    match origin {
        Origin::Method(_) | Origin::Unknown => {
            bail!("the recorded graph has a step that no symbol stands for")
        }
        Origin::Graph { symbol, is_inlined: true } => symbol.with_inputs(&inputs),
        Origin::Graph { symbol, is_inlined: false } => {
            let node =
                Symbol::holding(registry::find("_CachedOp")?, &[], std::slice::from_ref(symbol))?;
            node.compose(&format!("node_{number}"), None, &inputs.iter().collect::<Vec<_>>())?;
            Ok(node)
        }
        Origin::Operators(chain) => {
            for (link, (operator, attributes)) in chain.iter().enumerate() {
                let attributes: Vec<_> =
                    attributes.iter().map(|(key, value)| (&**key, &**value)).collect();
                let symbol = Symbol::atomic(operator, &attributes)?;
                symbol.compose(
                    &format!("node_{number}_{link}"),
                    None,
                    &inputs.iter().collect::<Vec<_>>(),
                )?;
                inputs = vec![symbol];
            }
            Ok(Symbol::group(&inputs))
        }
    }
}
