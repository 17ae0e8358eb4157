//! Gathers neighbouring operators of chosen kinds into `_CachedOp` nodes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use base::Result;
use base::sync::lock;
use rustc_hash::FxHashMap;

use super::edit::Group;
use crate::symbol::{AttributeMap, Node, Symbol};

/// The operators that have been chosen for each backend.
static CHOSEN: Mutex<BTreeMap<String, Vec<String>>> = Mutex::new(BTreeMap::new());

pub fn choose(backend: &str, operators: &[&str]) {
    lock(&CHOSEN).insert(backend.into(), operators.iter().map(|&name| name.into()).collect());
}

pub(super) fn chosen(backend: &str) -> Vec<String> {
    lock(&CHOSEN).get(backend).cloned().unwrap_or_default()
}

/// Gathers the chosen operators into groups. A node's level is the most times that a path to it
/// leaves the chosen operators. Only neighbours of one level are joined, so a path that leaves a
/// group rises in level and cannot come back.
pub(super) fn gather(symbol: &Symbol, operators: &[impl AsRef<str>]) -> Result<Symbol> {
    let symbol = symbol.deep_copy()?;
    let nodes = symbol.nodes()?;
    let positions: FxHashMap<_, _> = nodes.iter().map(|node| node.id()).zip(0..).collect();
    let is_chosen = |node: &Arc<Node>| {
        !node.is_variable() && operators.iter().any(|name| name.as_ref() == node.read().operator())
    };
    let chosen: Vec<_> = nodes.iter().map(is_chosen).collect();
    let (mut levels, mut leaders) = (Vec::<usize>::new(), Vec::from_iter(0..nodes.len()));
    for (position, node) in nodes.iter().enumerate() {
        let inputs: Vec<usize> =
            node.read().inputs.iter().map(|at| positions[&at.node.id()]).collect();
        let through =
            |&input: &usize| levels[input] + usize::from(chosen[input] && !chosen[position]);
        levels.push(inputs.iter().map(through).max().unwrap_or(0));
        for input in inputs {
            if chosen[position] && chosen[input] && levels[input] == levels[position] {
                let old = leader(&mut leaders, input);
                leaders[old] = position;
            }
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (position, node) in nodes.into_iter().enumerate().filter(|&(at, _)| chosen[at]) {
        groups.entry(leader(&mut leaders, position)).or_default().push(node);
    }
    let group = |(number, members)| Group {
        members,
        operator: "_CachedOp",
        name: format!("_CachedOp{number}"),
        attributes: AttributeMap::new(),
        shares_inputs: true,
    };
    symbol.enclose(groups.into_values().enumerate().map(group).collect())
}

fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}
