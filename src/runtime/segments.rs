//! Cuts a graph into the pieces that each run as one call.
//!
//! A graph is cut at operators that run by a method (opaque and sparse ones) and where the device
//! changes, so usually there is just one segment. A monitored graph is cut after every operator.

use std::ops::Range;

use base::{Context, StorageType};
use rustc_hash::FxHashSet;

use crate::symbol::{Callee, Indexed, IndexedNode, Slot, StoragePlan};

pub struct Segment {
    /// The positions of its nodes in the graph. Variables in this range are ignored.
    nodes: Range<usize>,
    /// Whether the segment is a single operator that runs by a method.
    pub has_method: bool,
    /// The context that the segment runs in; `None` stands for the run's own.
    pub context: Option<Context>,
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    /// The segment's inputs and outputs that no later segment reads, and that can be freed.
    pub spent: Vec<Slot>,
}

impl Segment {
    pub fn operators<'a>(
        &self, graph: &'a Indexed,
    ) -> impl Iterator<Item = (&'a IndexedNode, &'a Callee)> + use<'a> {
        graph.nodes[self.nodes.clone()].iter().filter_map(|node| Some((node, node.call.as_ref()?)))
    }
}

/// Cuts a graph into segments. The last one gives the graph's dense outputs, in the run's own
/// context. `placement` has a context for each node that runs elsewhere.
pub fn cut(
    graph: &Indexed, storage: &StoragePlan, placement: &[Option<Context>], stepwise: bool,
) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    let mut extend = |position: usize, has_method: bool, context: Option<Context>| match segments
        .last_mut()
    {
        Some(last) if !(stepwise || has_method || last.has_method) && last.context == context => {
            last.nodes.end = (position + 1).min(graph.nodes.len());
        }
        _ => segments.push(Segment {
            nodes: position..(position + 1).min(graph.nodes.len()),
            has_method,
            context,
            inputs: Vec::new(),
            outputs: Vec::new(),
            spent: Vec::new(),
        }),
    };
    for position in (0..graph.nodes.len()).filter(|&at| graph.nodes[at].call.is_some()) {
        extend(position, storage.has_method[position], placement[position]);
    }
    extend(graph.nodes.len(), false, None);

    // Going backwards, `needed` marks what later segments read.
    let mut needed = vec![false; graph.slots];
    let (dense_outputs, sparse_outputs): (Vec<_>, Vec<_>) =
        graph.outputs.iter().partition(|&&slot| storage.values[slot] == StorageType::Dense);
    sparse_outputs.into_iter().for_each(|slot: Slot| needed[slot] = true);
    for (from_end, segment) in segments.iter_mut().rev().enumerate() {
        let made: Vec<_> =
            segment.operators(graph).flat_map(|(node, _)| node.outputs.clone()).collect();
        let wanted = |&slot: &Slot| needed[slot] || segment.has_method || stepwise;
        segment.outputs = if from_end == 0 {
            dense_outputs.clone()
        } else {
            made.iter().copied().filter(wanted).collect()
        };

        let made: FxHashSet<_> = made.into_iter().collect();
        let read =
            segment.operators(graph).flat_map(|(node, _)| &node.inputs).chain(&segment.outputs);
        segment.inputs = read.copied().filter(|slot| !made.contains(slot)).collect();
        if !segment.has_method {
            segment.inputs.sort_unstable();
            segment.inputs.dedup();
        }
        let touched = segment.inputs.iter().chain(&segment.outputs);
        segment.spent = touched.copied().filter(|&slot| !needed[slot]).collect();
        segment.inputs.iter().for_each(|&slot| needed[slot] = true);
    }
    segments
}
