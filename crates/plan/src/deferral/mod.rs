//! Defers calls, so that the passes can work across them.
//!
//! Each thread logs its calls as a `series`, which ends when something needs its results. At first
//! the calls also run at once. When the `history` shows that a series recurs, its calls are only
//! noted, and at its end they run as one plan, which `splice` makes from their graphs.
//!
//! This lies below autograd: a forward call and its backward call are both just functions here.

mod fate;
mod history;
mod issued;
mod queue;
mod series;
mod slots;
mod splice;
mod threads;

use std::sync::Arc;

use base::{Device, Result, env};
use engine::pending::{self, Use, backlog};
use engine::{Tensor, profiler};
use ir::{Func, Graph, Id, Node, Number, Prim};
use issued::Issued;
use once_cell::sync::Lazy;
pub use threads::{flush_this_thread, look_again};

use crate::{Call, Function, Target, Tensors};

/// A larger function has had the benefit of the passes already.
const MOST_NODES: usize = 512;
/// On the CPU, a call on fewer bytes than this starts no series, since logging it would cost more than
/// it gains. On a GPU, any launch costs more than the log.
const STARTS_FROM: usize = 64 << 10;
/// From this size on, the cost of logging a call is lost in that of running it.
const ALWAYS_STARTS_FROM: usize = 4 << 20;

/// What decides whether a function's calls are deferred.
#[derive(Clone, Copy)]
pub struct Traits {
    can_join: bool,
    can_start: bool,
    always_starts: bool,
    /// Whether it only clamps its input. Its scalars then become constants in a series' plan, since an
    /// epilogue takes no others.
    is_clamp: bool,
}

impl Traits {
    pub fn of(function: &Function) -> Self {
        static IS_ON: Lazy<bool> =
            Lazy::new(|| env::get::<String>("MXNET_ENGINE_TYPE").as_deref() != Some("NaiveEngine"));
        let graph @ Graph { nodes, inputs, outputs } = &function.graph;
        let sizes = inputs.iter().chain(outputs).map(|&id| graph[id].ty.bytes());
        let clamps = |node: &Node| {
            let is_own = |&id: &Id| matches!(graph[id].prim, Prim::Input | Prim::Number(_));
            matches!(node.prim, Prim::Map(Func::Clip | Func::Min | Func::Max))
                && node.ty.dtype.is_float()
                && node.inputs.iter().all(is_own)
        };
        let can_join = *IS_ON
            && function.fuses
            && function.weights.is_none()
            && graph.size() <= MOST_NODES
            && !nodes.iter().any(runs_alone)
            // A loop's many launches are replayed as a CUDA graph, which a series would capture again.
            && (function.device == Device::Cpu || !nodes.iter().any(|it| matches!(it.prim, Prim::Loop(_))))
            && sizes.clone().all(|bytes| bytes > 0);
        let bytes = sizes.fold(0, usize::saturating_add);
        Self {
            can_join,
            can_start: can_join && (bytes >= STARTS_FROM || function.device != Device::Cpu),
            always_starts: bytes >= ALWAYS_STARTS_FROM,
            is_clamp: inputs.len() == 1 && outputs.first().is_some_and(|&id| clamps(&graph[id])),
        }
    }
}

/// A plan that fails spoils all its outputs, so what can fail on its data runs alone. So does a loop
/// with run-time scalars in its body, which splicing does not renumber.
fn runs_alone(node: &Node) -> bool {
    let is_scalar = |node: &Node| matches!(node.prim, Prim::Number(Number::Slot(_)));
    match &node.prim {
        Prim::Loop(looped) => looped
            .body
            .nodes
            .iter()
            .any(|it| is_scalar(it) || matches!(it.prim, Prim::Loop(_)) || runs_alone(it)),
        prim => matches!(prim, Prim::Check(_) | Prim::Linalg(_)),
    }
}

/// Runs a call now or later; see [`Function::run`].
#[inline]
pub fn run(function: &Arc<Function>, call: &Call, targets: &[Target]) -> Result<Tensors> {
    // Small calls pass through here, and for them every instruction counts.
    let is_free = |tensor: &Tensor| !pending::is_claimed((tensor.storage(), true));
    if !(threads::is_logging() || backlog::is_in_use() || function.traits().can_start)
        && call.inputs.iter().all(is_free)
        && targets.iter().all(|target| target.tensor().is_none_or(is_free))
    {
        return function.launch(call, targets, None);
    }
    run_in_order(function, call, targets)
}

fn run_in_order(function: &Arc<Function>, call: &Call, targets: &[Target]) -> Result<Tensors> {
    let uses = || {
        let inputs = call.inputs.iter().map(|input| (input.storage(), false));
        let mutated = function.mutated.iter().filter_map(|&input| call.inputs.get(input));
        let written = mutated.chain(targets.iter().filter_map(Target::tensor));
        inputs.chain(written.map(|tensor| (tensor.storage(), true)))
    };
    if backlog::blocks(uses()) {
        return Issued::new(function, call, targets).map(Issued::join_backlog);
    }
    let Traits { can_join, can_start, always_starts, .. } = function.traits();
    let starts = || always_starts || can_start && threads::keeps_looking();
    let is_private = |(storage, _): Use| !storage.is_exposed();
    if can_join
        && (threads::is_logging() || starts())
        && uses().all(is_private)
        && !profiler::is_watching()
    {
        let (issued, results) = Issued::new(function, call, targets)?;
        return threads::submit(issued).map_or(Ok(()), Issued::run).map(|()| results);
    }
    flush_this_thread();
    uses().for_each(pending::settle);
    function.launch(call, targets, None)
}
