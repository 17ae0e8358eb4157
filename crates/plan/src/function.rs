//! A graph on a device, and its plans. Write requests and mutated inputs are handled here alone.

use std::sync::Arc;

use base::cache::Cache;
use base::shape::Axes;
use base::{Context, Device, Result, Type};
use engine::Tensor;
use ir::{Graph, Id, Prim, Val};
use once_cell::sync::OnceCell;
use smallvec::SmallVec;

use super::epilogue::Folds;
use super::executable::{Executable, Options};
use super::weights::{Prepared, Weights};
use super::{
    Call, Derivative, Request, Target, Tensors, chains, epilogue, fusion_is_on, lower, rescale,
    siblings,
};

/// The graph's outputs are the results, then the new values of the mutated inputs, then any
/// values that a [`Derivative`] keeps.
pub struct Function {
    pub(super) graph: Graph,
    pub(super) device: Device,
    pub(super) results: usize,
    pub(super) mutated: Vec<usize>,
    pub(super) fuses: bool,
    pub(super) is_backward: bool,
    weights: Option<Weights>,
    /// The plan that writes every result, which nearly every call wants.
    plain: OnceCell<Arc<Plan>>,
    /// By their requests, and by the products whose scale stays out of their weights.
    others: Cache<(Vec<Request>, Vec<Id>), Arc<Plan>>,
    derivatives: Cache<Vec<bool>, Arc<Derivative>>,
}

struct Plan {
    prepared: Option<Arc<Prepared>>,
    /// The float16 products that have taken in a scale, and what tells whether each has done so faithfully.
    folds: Option<(Vec<Id>, Arc<Prepared>)>,
    main: Executable,
}

impl Plan {
    /// The products that cannot take in their scale, with these weights.
    fn unfaithful_folds(&self, call: &Call) -> Result<Vec<Id>> {
        let Some((products, check)) = &self.folds else { return Ok(Vec::new()) };
        let verdicts = products.iter().zip(check.values(call)?[0].to_bytes()?);
        Ok(verdicts.filter(|&(_, verdict)| verdict == 0).map(|(&product, _)| product).collect())
    }
}

impl Function {
    /// The graph's last outputs are the new values of the `mutated` inputs.
    pub fn new(graph: Graph, mutated: Vec<usize>, device: Device) -> Self {
        Self {
            results: graph.outputs.len() - mutated.len(),
            graph,
            device,
            mutated,
            fuses: fusion_is_on(),
            is_backward: false,
            weights: None,
            plain: OnceCell::new(),
            others: Cache::new(8),
            derivatives: Cache::new(4),
        }
    }

    /// The function that `body` records on inputs of these types. Equal records share their plans.
    pub fn of<'a>(
        device: Device, inputs: impl Iterator<Item = &'a Type>,
        body: impl FnOnce(&[Val]) -> Vec<Val>,
    ) -> Result<Arc<Self>> {
        static FUNCTIONS: Cache<(Graph, Device), Arc<Function>> = Cache::selective(2048);
        let key = (
            ir::record(|| Ok(body(&inputs.cloned().map(Val::input).collect::<Vec<_>>())))?,
            device,
        );
        FUNCTIONS.get_or_make(&key, || Ok(Arc::new(Self::new(key.0.clone(), Vec::new(), device))))
    }

    /// What depends on these inputs alone is computed once, until one of them changes.
    pub fn with_weights(self, weights: Weights) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Overrides what the environment says now.
    pub fn with_fusion(self, fuses: bool) -> Self {
        Self { fuses, ..self }
    }

    pub fn result_types(&self) -> impl ExactSizeIterator<Item = &Type> {
        self.graph.outputs[..self.results].iter().map(|&id| &self.graph[id].ty)
    }

    /// The inputs that it writes to.
    pub fn mutated(&self) -> &[usize] {
        &self.mutated
    }

    /// The forward and backward functions for the gradients of the `wanted` inputs.
    pub fn derivative(&self, wanted: &[bool]) -> Result<Arc<Derivative>> {
        self.derivatives.get_or_make(wanted, || Derivative::new(self, wanted).map(Arc::new))
    }

    /// The order of each kept value's axes in the tensor that holds it.
    pub(super) fn kept_orders(&self) -> Result<Vec<Axes>> {
        Ok(self.plain_plan()?.main.output_orders[self.results + self.mutated.len()..].to_vec())
    }

    /// Runs with a target for each result, or with none to make them all new. Returns the results
    /// that were not skipped, then the kept values.
    pub fn run(&self, call: &Call, targets: &[Target]) -> Result<Tensors> {
        let (for_requests, for_weights);
        let mut plan = if targets.iter().all(|target| target.request() == Request::Write) {
            self.plain_plan()?
        } else {
            for_requests = self.other_plan(targets, Vec::new())?;
            &for_requests
        };
        let unscaled = plan.unfaithful_folds(call)?;
        if !unscaled.is_empty() {
            for_weights = self.other_plan(targets, unscaled)?;
            plan = &for_weights;
        }

        let mut destinations = SmallVec::<[_; 4]>::new();
        let stored = targets.iter().filter(|target| target.request() != Request::Null);
        stored.for_each(|target| destinations.push(target.tensor()));
        let pad = |all: &mut SmallVec<_>, len| (all.len()..len).for_each(|_| all.push(None));
        let results = if targets.is_empty() { self.results } else { destinations.len() };
        pad(&mut destinations, results);
        self.mutated.iter().for_each(|&input| destinations.push(Some(&call.inputs[input])));
        pad(&mut destinations, plan.main.output_orders.len());

        let sums = targets.iter().filter(|target| target.request() == Request::Add);
        let mut extra = Vec::new();
        sums.filter_map(Target::tensor).for_each(|sum| extra.push(sum.clone()));
        if let Some(prepared) = &plan.prepared {
            extra.extend(prepared.values(call)?);
        }
        let mut written = if extra.is_empty() {
            plan.main.run(call, &destinations)?
        } else {
            plan.main
                .run(&Call { inputs: &[call.inputs, &extra].concat(), ..*call }, &destinations)?
        };
        if !self.mutated.is_empty() {
            written.drain(results..results + self.mutated.len());
        }
        Ok(written)
    }

    fn plain_plan(&self) -> Result<&Arc<Plan>> {
        self.plain.get_or_try_init(|| self.plan(&[], &[]))
    }

    fn other_plan(&self, targets: &[Target], unscaled: Vec<Id>) -> Result<Arc<Plan>> {
        let key = (targets.iter().map(Target::request).collect(), unscaled);
        self.others.get_or_make(&key, || self.plan(&key.0, &key.1))
    }

    /// Results past the `requests` are written.
    fn plan(&self, requests: &[Request], unscaled: &[Id]) -> Result<Arc<Plan>> {
        let backend = crate::backend_for(self.device)?;
        let is_weight = self.weights.as_ref().map_or(&[][..], |weights| &weights.inputs);
        let graph = lower::share_movements(self.with_requests(requests)?);
        let kept = self.graph.outputs.len() - self.results - self.mutated.len();
        let row_major_outputs = graph.outputs.len() - kept;

        let graph = rescale::absorb(graph, backend)?;
        let (graph, folds) = epilogue::absorb(graph, is_weight, unscaled, backend)?;
        let checked = |(Folds { products, check }, weights): (Folds, &Weights)| {
            let check = weights.prepare(&check, &check.outputs, self.device, self.fuses, true);
            check.map(|check| (products, check))
        };
        let folds = folds.filter(|_| unscaled.is_empty()).zip(self.weights.as_ref());
        let folds = folds.map(checked).transpose()?;
        let graph = lower::lower(&siblings::merge(graph, is_weight)?, is_weight, backend)?;
        let graph = if self.fuses { chains::link(graph, backend)? } else { graph };
        let (prepared, graph) = match &self.weights {
            Some(weights) => weights.split(&graph, self.device, self.fuses)?,
            None => (None, graph),
        };
        let options =
            Options { row_major_outputs, fuses: self.fuses, is_backward: self.is_backward };
        Ok(Arc::new(Plan { prepared, folds, main: Executable::new(&graph, options, backend)? }))
    }

    /// Drops the skipped results and the gradient rules, and adds an input for each sum's old value.
    fn with_requests(&self, requests: &[Request]) -> Result<Graph> {
        let graph = &self.graph;
        let requests = requests.iter().copied().chain(std::iter::repeat(Request::Write));
        let requested = ir::resume(graph.clone(), || {
            let store = |(&id, request): (&Id, _)| match request {
                Request::Null => None,
                Request::Write => Some(Val::at(id)),
                Request::Add => {
                    ir::set_labels(graph[id].labels.clone());
                    Some(Val::input(graph[id].ty.clone()) + Val::at(id))
                }
            };
            Ok(graph.outputs.iter().zip(requests).filter_map(store).collect())
        })?;
        let mut stand_ins = Vec::<Id>::new();
        for (id, node) in requested.nodes.iter().enumerate() {
            let has_rule = matches!(node.prim, Prim::Custom(_));
            stand_ins.push(if has_rule { stand_ins[node.inputs[0]] } else { id });
        }
        Ok(requested.redirected(&stand_ins))
    }
}

/// Runs [`Function::of`] `body` at once.
pub fn evaluate(
    context: Context, inputs: &[Tensor], body: impl FnOnce(&[Val]) -> Vec<Val>,
) -> Result<Tensors> {
    let function = Function::of(context.device(), inputs.iter().map(Tensor::ty), body)?;
    function.run(&Call { context, inputs, scalars: &[] }, &[])
}
