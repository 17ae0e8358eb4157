//! Computes once what depends only on a model's weights, such as folded scales and packed filters.
//! Each part is cached with the versions of its own weights, so writing to one weight recomputes
//! only the parts that depend on it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use base::sync::lock;
use base::{Context, Device, Label, Result};
use engine::{Dependent, Storage, Tensor, pending, profiler};
use ir::{Graph, Id, Number, Prim};
use rustc_hash::FxHashMap;

use crate::executable::Executable;
use crate::passes::Compiler;
use crate::routine::Outputs;
use crate::{Call, Tensors};

/// Identifies a prepared part: its graph, the positions of its inputs in the function, and its
/// device.
type Key = (Graph, Vec<usize>, Device);

/// Lets the plans of one model, which differ in their data's shapes, share their prepared weights.
/// Prepared weights live as long as their weights do, and some plan that uses them.
#[derive(Default)]
pub struct WeightStore {
    parts: Mutex<FxHashMap<Key, Weak<Prepared>>>,
    is_shared: bool,
}

/// How many models, or equal layers of one, a shared store keeps the weights of.
const SHARING_MODELS: usize = 256;

impl WeightStore {
    /// A store for plans that serve many models, and outlive them. It keeps no constants, since no
    /// weight's end would free them.
    pub fn shared() -> Self {
        Self { is_shared: true, ..Self::default() }
    }
}

pub struct Weights {
    /// Which of a function's inputs are expected to stay the same from call to call.
    pub inputs: Vec<bool>,
    pub store: Arc<WeightStore>,
}

/// For each node, whether it has the same value as long as the weights do.
pub fn stable_nodes(graph: &Graph, is_weight: &[bool]) -> Vec<bool> {
    let mut stable = vec![false; graph.nodes.len()];
    graph.inputs.iter().zip(is_weight).for_each(|(&id, &weight)| stable[id] = weight);
    for (id, node) in graph.nodes.iter().enumerate() {
        stable[id] |= match node.prim {
            Prim::Input | Prim::Number(Number::Slot(_)) | Prim::Random { .. } | Prim::Check(_) => {
                false
            }
            _ => node.inputs.iter().all(|&input| stable[input]),
        };
    }
    stable
}

impl Weights {
    /// Splits the stable parts off a graph. Their results become inputs of the remaining graph,
    /// after its own inputs.
    pub(super) fn split(
        &self, graph: Graph, compiler: Compiler,
    ) -> Result<(Vec<Arc<Prepared>>, Graph)> {
        let stable = stable_nodes(&graph, &self.inputs);
        // Views cost nothing, and would only take more memory if they were stored.
        let is_work =
            |id: Id| stable[id] && !graph[id].inputs.is_empty() && !graph[id].prim.is_view();
        let needed = graph.reachable(&graph.outputs, is_work);
        let (owners, mut parts) = (connected(&graph, is_work), BTreeMap::<Id, Vec<Id>>::new());
        for id in (0..graph.nodes.len()).filter(|&id| needed[id] && is_work(id)) {
            parts.entry(owners[id]).or_default().push(id);
        }
        if self.store.is_shared {
            let has_weight = graph.dependents(&self.inputs);
            parts.retain(|&owner, _| has_weight[owner]);
        }
        let positions = graph.inputs.iter().copied().zip(0..).collect();
        let prepare = |part: &Vec<Id>| self.prepare(&graph, part, &positions, compiler, false);
        let prepared = parts.values().map(prepare).collect::<Result<_>>()?;
        Ok((prepared, graph.with_inputs(parts.into_values().flatten())))
    }

    /// Compiles the part that computes some stable `values` of a graph. The values are cached on
    /// the device, or `on_host`. `positions` maps each input node to its position among the inputs.
    pub(super) fn prepare(
        &self, graph: &Graph, values: &[Id], positions: &FxHashMap<Id, usize>, compiler: Compiler,
        on_host: bool,
    ) -> Result<Arc<Prepared>> {
        let (part, sources) = graph.ancestry(values);
        let key = (part, sources.iter().map(|id| positions[id]).collect(), compiler.device);
        if let Some(prepared) = lock(&self.store.parts).get(&key).and_then(Weak::upgrade) {
            return Ok(prepared);
        }
        let outputs = Outputs { row_major: values.len(), are_gradients: false };
        let executable = Executable::new(&key.0, outputs, compiler)?;
        let (inputs, kept) = (key.1.clone(), Mutex::default());
        let capacity = if self.store.is_shared { SHARING_MODELS } else { 1 };
        let prepared = Arc::new(Prepared { executable, inputs, on_host, capacity, kept });
        let mut store = lock(&self.store.parts);
        if store.len() == store.capacity() {
            store.retain(|_, prepared| prepared.strong_count() > 0);
            let alive = store.len();
            store.reserve(alive);
        }
        store.insert(key, Arc::downgrade(&prepared));
        Ok(prepared)
    }
}

/// For each node that `is_work`, the last node of its connected component of such nodes.
fn connected(graph: &Graph, is_work: impl Fn(Id) -> bool) -> Vec<Id> {
    let mut owners: Vec<_> = (0..graph.nodes.len()).collect();
    for id in (0..graph.nodes.len()).filter(|&id| is_work(id)) {
        let sources = graph[id].inputs.iter().map(|&input| graph.viewed(input));
        for mut member in sources.filter(|&source| is_work(source)) {
            // An owner comes after the nodes that it owns, so following owners ends at node `id`.
            while member != id {
                let owner = std::mem::replace(&mut owners[member], id);
                member = if owner == member { id } else { owner };
            }
        }
    }
    for id in (0..owners.len()).rev() {
        owners[id] = owners[owners[id]];
    }
    owners
}

pub(super) struct Prepared {
    executable: Executable,
    /// The positions of this part's inputs among the function's inputs.
    inputs: Vec<usize>,
    on_host: bool,
    /// How many sets of weights it keeps values for.
    capacity: usize,
    /// The values, by the storage of the first weight that they were computed from. They go when
    /// that is freed.
    kept: Mutex<FxHashMap<Option<u64>, Kept>>,
}

struct Kept {
    stamps: Vec<[u64; 3]>,
    values: Tensors,
}

impl Dependent for Prepared {
    fn forget(&self, storage: u64) {
        lock(&self.kept).remove(&Some(storage));
    }
}

impl Prepared {
    pub fn append_values(self: &Arc<Self>, call: &Call, all: &mut Vec<Tensor>) -> Result<()> {
        let weights = || self.inputs.iter().map(|&position| &call.inputs[position]);
        let owner = weights().next().map(Tensor::storage);
        let (mut kept, key) = (lock(&self.kept), owner.map(Storage::id));
        if let Some(Kept { stamps, values }) = kept.get(&key)
            && weights().zip(stamps).all(|(weight, &stamp)| weight.stamp() == Some(stamp))
        {
            all.extend_from_slice(values);
            return Ok(());
        }
        let is_known = kept.remove(&key).is_some();
        if kept.len() >= self.capacity {
            kept.clear();
        }
        // Stamps are read before computing, so a write in between only causes another
        // recomputation.
        let stamps: Option<Vec<_>> = weights().map(|weight| weight.stamp()).collect();
        let inputs: Vec<_> = weights().cloned().collect();
        let destinations = vec![None; self.executable.output_orders.len()];
        let label = || Label { node: Some("weights".into()), ..Label::new("_prepare_weights") };
        let run = || self.executable.run(&Call { inputs: &inputs, ..*call }, &destinations, None);
        let mut values = profiler::operator(label, run)?;
        if self.on_host {
            let download = || values.iter().map(|it| it.on(Context::HOST)).collect::<Result<_>>();
            values = pending::running(download)?;
        }
        all.extend_from_slice(&values);
        kept.extend(stamps.map(|stamps| (key, Kept { stamps, values })));
        if let Some(owner) = owner.filter(|_| !is_known) {
            owner.add_dependent(Arc::<Self>::downgrade(self));
        }
        Ok(())
    }
}
