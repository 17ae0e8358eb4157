//! Cuts a program into segments, makes the plan of each, and keeps them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base::cache::Cache;
use base::{Result, StorageType, Type};
use ops::Key;
use plan::{Function, PlanCache, Weights};

use super::Program;
use crate::runtime::flow::trace_loop;
use crate::runtime::operation::Functions;
use crate::runtime::run::Run;
use crate::runtime::segments::{self, Segment};
use crate::runtime::trace::trace_segment;
use crate::runtime::types::Types;
use crate::runtime::{Array, extend_key};
use crate::symbol::Slot;

/// The capacity of the cache in which an operator that runs by a method keeps the plans of its
/// body.
const METHOD_PLAN_BYTES: usize = 256 << 10;

pub struct Caches {
    /// The graph's segments, keyed by the inputs' storage types and by whether the run is
    /// monitored or trains.
    cuts: Cache<Key, Arc<Cut>>,
    /// A short number for each combination of cut, mode and input types. Every segment's key
    /// includes it, since shapes anywhere in the graph may depend on those.
    signatures: PlanCache<Key, u64>,
    /// What runs each segment, keyed by the signature, the segment's position and its input types.
    plans: PlanCache<Key, SegmentPlan>,
}

pub struct Cut {
    /// The storage types of the graph's outputs.
    pub storage_types: Vec<StorageType>,
    pub segments: Vec<Segment>,
    serial: u64,
}

#[derive(Clone)]
pub enum SegmentPlan {
    Traced(Arc<Function>),
    Method(Arc<MethodPlan>),
}

pub struct MethodPlan {
    /// The types of the operator's outputs, where the rules give them.
    pub outputs: Vec<Option<Type>>,
    pub functions: Functions,
    /// For a loop operator that can be traced, the function that runs the whole loop.
    pub traced_loop: Option<Arc<Function>>,
}

fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Caches {
    /// They have room for a few hundred shapes of a graph with this many nodes, within 64 to 256 MB.
    /// A graph that is too large for that still has room for a few.
    pub fn new(nodes: usize) -> Self {
        let bytes = (nodes << 19).clamp(64 << 20, 256 << 20).max(nodes << 16);
        Self {
            cuts: Cache::new(8),
            signatures: PlanCache::new(bytes / 16),
            plans: PlanCache::new(bytes),
        }
    }

    pub fn signature(&self, cut: &Cut, run: &Run) -> Result<u64> {
        let mut key = Key::from_slice(&[cut.serial, run.record.into()]);
        extend_key(&mut key, run.context, run.mode, run.inputs.iter().map(|it| Some(&it.value)));
        self.signatures.get_or_make(&key, || Ok((next_serial(), 128 + size_of_val(&key[..]))))
    }

    /// The plan of the segment at `position`, whose own context and inputs `run` has.
    pub fn plan(
        &self, signature: u64, position: usize, run: &Run,
        make: impl FnOnce() -> Result<(SegmentPlan, usize)>,
    ) -> Result<SegmentPlan> {
        let mut key = Key::from_slice(&[signature, position as u64]);
        if position > 0 {
            extend_key(
                &mut key,
                run.context,
                run.mode,
                run.inputs.iter().map(|it| Some(&it.value)),
            );
        }
        self.plans.get_or_make(&key, make)
    }
}

impl Program {
    pub(super) fn cut(&self, run: &Run) -> Result<Arc<Cut>> {
        let (stepwise, inputs) = (run.monitor.is_some(), run.inputs.iter());
        let inputs = inputs.map(|input| input.value.storage_type());
        let sparse = (0..).zip(inputs.clone()).filter(|(_, stored)| *stored != StorageType::Dense);
        let key: Key = sparse
            .map(|(input, stored)| input << 2 | stored as u64)
            .chain([stepwise.into(), run.mode.training.into()])
            .collect();
        self.caches.cuts.get_or_make(&key, || {
            let storage = self.graph.infer_storage(inputs, run.mode.training)?;
            Ok(Arc::new(Cut {
                storage_types: self
                    .graph
                    .outputs
                    .iter()
                    .map(|&slot| storage.values[slot])
                    .collect(),
                segments: segments::cut(&self.graph, &storage, &self.placement, stepwise),
                serial: next_serial(),
            }))
        })
    }

    /// Builds what runs a segment, with an estimate of its bytes. `run` has the segment's own
    /// context.
    pub(super) fn prepare(
        &self, segment: &Segment, types: &Types, run: &Run,
    ) -> Result<(SegmentPlan, usize)> {
        if !segment.has_method {
            let (traced, mutated) = trace_segment(&self.graph, segment, types, run.mode)?;
            let (function, bytes) = self.function(segment, traced, mutated, run);
            return Ok((SegmentPlan::Traced(function), bytes));
        }
        let traced =
            self.trace_loop(segment, run).map(|it| self.function(segment, it, Vec::new(), run));
        let (traced_loop, bytes) = traced.unzip();
        let outputs = segment.outputs.iter().map(|&slot| types.get(slot)).collect();
        let method =
            MethodPlan { outputs, functions: Functions::new(METHOD_PLAN_BYTES), traced_loop };
        Ok((SegmentPlan::Method(Arc::new(method)), bytes.unwrap_or(METHOD_PLAN_BYTES / 16)))
    }

    /// Traces the segment if it is a loop. After a failure the loop runs step by step instead,
    /// which reports any real error when it is reached.
    fn trace_loop(&self, segment: &Segment, run: &Run) -> Option<ir::Graph> {
        let (node, call) = segment.operators(&self.graph).next()?;
        let (flow, programs) = self.nested.get(&node.outputs.start)?;
        let dense = |input: &Array| input.value.as_dense().map(|tensor| tensor.ty().clone());
        let types = run.inputs.iter().map(dense).collect::<Option<_>>()?;
        trace_loop(flow, programs, types, call.labelled(&node.name).into(), run.mode, run.record)
            .ok()
    }

    fn function(
        &self, segment: &Segment, traced: ir::Graph, mutated: Vec<usize>, run: &Run,
    ) -> (Arc<Function>, usize) {
        let is_fixed = |(input, &slot): (usize, &Slot)| {
            self.is_weight[slot] && mutated.binary_search(&input).is_err()
        };
        let inputs = segment.inputs.iter().enumerate().map(is_fixed).collect();
        let weights = Weights { inputs, store: self.weights.clone() };
        let function = Function::new(traced, mutated, run.context.device());
        function.with_weights(weights).with_fusion(self.fuses).sized(run.record)
    }
}
