//! Computes what depends only on a model's weights once: folded scales, packed filters. The result
//! is kept against the weights' versions, so that writing to one takes effect on the next call.

use std::sync::{Arc, Mutex};

use base::cache::Cache;
use base::sync::lock;
use base::{Context, Device, Label, Result};
use engine::profiler;
use ir::{Graph, Id, Number, Prim};

use super::executable::{Executable, Options};
use super::{Call, Tensors};

/// Lets the plans of one model, which differ in their data's shapes, share their prepared weights.
pub struct WeightStore(Cache<(Graph, Vec<usize>, Device), Arc<Prepared>>);

impl Default for WeightStore {
    fn default() -> Self {
        Self(Cache::new(16))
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
    /// Takes the stable part out of a graph, whose results become inputs after the graph's own.
    pub(super) fn split(
        &self, graph: &Graph, device: Device, fuses: bool,
    ) -> Result<(Option<Arc<Prepared>>, Graph)> {
        let stable = stable_nodes(graph, &self.inputs);
        // Views cost nothing, and would only take more memory if they were stored.
        let is_work =
            |id: Id| stable[id] && !graph[id].inputs.is_empty() && !graph[id].prim.is_view();
        let needed = graph.reachable(&graph.outputs, is_work);
        let ahead: Vec<Id> =
            (0..graph.nodes.len()).filter(|&id| needed[id] && is_work(id)).collect();
        let main = graph.extract(&[&graph.inputs[..], &ahead].concat(), &graph.outputs)?;
        if ahead.is_empty() {
            return Ok((None, main));
        }

        Ok((Some(self.prepare(graph, &ahead, device, fuses, false)?), main))
    }

    /// What computes some stable `values` of a graph, and keeps them on its device or `on_host`.
    pub(super) fn prepare(
        &self, graph: &Graph, values: &[Id], device: Device, fuses: bool, on_host: bool,
    ) -> Result<Arc<Prepared>> {
        let read = graph.reachable(values, |_| false);
        let (positions, sources): (Vec<usize>, Vec<Id>) =
            graph.inputs.iter().copied().enumerate().filter(|&(_, id)| read[id]).unzip();
        let key = (graph.extract(&sources, values)?, positions, device);
        self.store.0.get_or_make(&key, || {
            let options = Options { row_major_outputs: values.len(), fuses, is_backward: false };
            let executable = Executable::new(&key.0, options, crate::backend_for(device)?)?;
            let (inputs, last) = (key.1.clone(), Mutex::default());
            Ok(Arc::new(Prepared { executable, inputs, on_host, last }))
        })
    }
}

pub(super) struct Prepared {
    executable: Executable,
    /// Positions among the function's inputs.
    inputs: Vec<usize>,
    on_host: bool,
    last: Mutex<Option<(Vec<[u64; 3]>, Tensors)>>,
}

impl Prepared {
    pub fn values(&self, call: &Call) -> Result<Tensors> {
        let weights = || self.inputs.iter().map(|&position| &call.inputs[position]);
        // Read before computing: a write in between then only makes the next call compute again.
        let stamps: Option<Vec<_>> = weights().map(|weight| weight.stamp()).collect();
        let mut last = lock(&self.last);
        if let Some((_, values)) = last.as_ref().filter(|(known, _)| Some(known) == stamps.as_ref())
        {
            return Ok(values.clone());
        }
        *last = None;
        let inputs: Vec<_> = weights().cloned().collect();
        let destinations = vec![None; self.executable.output_orders.len()];
        let label = || Label { node: Some("weights".into()), ..Label::new("_prepare_weights") };
        let run = || self.executable.run(&Call { inputs: &inputs, ..*call }, &destinations);
        let mut values = profiler::operator(label, run)?;
        if self.on_host {
            values = values.iter().map(|value| value.on(Context::HOST)).collect::<Result<_>>()?;
        }
        *last = stamps.map(|stamps| (stamps, values.clone()));
        Ok(values)
    }
}
