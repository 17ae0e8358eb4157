//! A graph on a device, and its plans. Write requests and mutated inputs are handled here alone.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base::cache::Cache;
use base::shape::Axes;
use base::{Context, Device, Result, Type};
use engine::Tensor;
use engine::random::Draw;
use ir::{Graph, Id, Val};
use once_cell::sync::{Lazy, OnceCell};
use smallvec::SmallVec;

use crate::deferral::{self, Traits};
use crate::epilogue::Folds;
use crate::executable::Executable;
use crate::passes::Compiler;
use crate::routine::Outputs;
use crate::weights::{Prepared, Weights};
use crate::{Call, Derivative, PlanCache, Request, Target, Tensors, fusion_is_on, requests};

/// Estimates of the memory that a function takes with its plan: a fixed part, and a part per node.
const BYTES: usize = 2 << 10;
const BYTES_PER_NODE: usize = 400;
/// A function's derivative and the derivative's plans multiply its memory by about this factor.
const GROWTH_IN_TRAINING: usize = 5;

/// A graph on a device. The graph's outputs are the results, then the new values of the mutated
/// inputs, then any tensors that a [`Derivative`] saves.
pub struct Function {
    pub(super) graph: Graph,
    pub(super) device: Device,
    pub(super) results: usize,
    pub(super) mutated: Vec<usize>,
    pub(super) fuses: bool,
    pub(super) is_backward: bool,
    pub(super) weights: Option<Weights>,
    /// The inputs that may become weights of a function that this one is joined into.
    pub(super) likely_weights: Vec<usize>,
    /// No other function has this number.
    pub(super) serial: u64,
    traits: OnceCell<Traits>,
    /// The plan that writes every result, which nearly every call wants.
    plain: OnceCell<Arc<Plan>>,
    /// The other plans, keyed by their requests and by the products whose scale is not folded.
    others: Cache<(Vec<Request>, Vec<Id>), Arc<Plan>>,
    derivatives: Cache<Vec<bool>, Arc<Derivative>>,
}

pub(super) struct Plan {
    prepared: Vec<Arc<Prepared>>,
    /// The products with a folded scale, and the check of whether each fold is accurate.
    folds: Option<(Vec<Id>, Arc<Prepared>)>,
    pub main: Executable,
}

impl Plan {
    /// The products whose scale cannot be folded accurately into this call's weights.
    fn unfaithful_folds(&self, call: &Call) -> Result<Vec<Id>> {
        let Some((products, check)) = &self.folds else { return Ok(Vec::new()) };
        let mut verdicts = Vec::new();
        check.append_values(call, &mut verdicts)?;
        let verdicts = products.iter().zip(verdicts[0].to_bytes()?);
        Ok(verdicts.filter(|&(_, verdict)| verdict == 0).map(|(&product, _)| product).collect())
    }
}

impl Function {
    /// The graph's last outputs are the new values of the `mutated` inputs.
    pub fn new(graph: Graph, mutated: Vec<usize>, device: Device) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self {
            results: graph.outputs.len() - mutated.len(),
            graph,
            device,
            mutated,
            fuses: fusion_is_on(),
            is_backward: false,
            weights: None,
            likely_weights: Vec::new(),
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            traits: OnceCell::new(),
            plain: OnceCell::new(),
            others: Cache::new(8),
            derivatives: Cache::new(4),
        }
    }

    /// The function that `body` traces on inputs of these types. Equal traces share their plans.
    pub fn of<'a>(
        device: Device, inputs: impl Iterator<Item = &'a Type>,
        body: impl FnOnce(&[Val]) -> Vec<Val>,
    ) -> Result<Arc<Self>> {
        static FUNCTIONS: Lazy<PlanCache<(Graph, Device), Arc<Function>>> =
            Lazy::new(|| PlanCache::new(8 << 20));
        let key =
            (ir::trace(|| Ok(body(&inputs.cloned().map(Val::input).collect::<Vec<_>>())))?, device);
        FUNCTIONS
            .get_or_make(&key, || Ok(Self::new(key.0.clone(), Vec::new(), device).sized(false)))
    }

    /// Wraps the function for a [`PlanCache`], with an estimate of the bytes that it will take.
    pub fn sized(self, is_differentiated: bool) -> (Arc<Self>, usize) {
        let growth = if is_differentiated { GROWTH_IN_TRAINING } else { 1 };
        let bytes = (BYTES + self.graph.size() * BYTES_PER_NODE) * growth;
        (Arc::new(self), bytes)
    }

    /// Whether a second run on the same inputs would give the same results.
    pub fn is_repeatable(&self) -> bool {
        let changes = |(&id, &input): (&Id, &usize)| id != self.graph.inputs[input];
        !self.graph.draws_random_numbers()
            && !self.graph.outputs[self.results..].iter().zip(&self.mutated).any(changes)
    }

    /// Marks some inputs as weights. What depends on them alone is recomputed only when one
    /// changes.
    pub fn with_weights(self, weights: Weights) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Names the inputs that a model usually keeps the same from call to call.
    pub fn with_likely_weights(self, likely_weights: Vec<usize>) -> Self {
        Self { likely_weights, ..self }
    }

    /// Turns fusion on or off, whatever `MXNET_USE_FUSION` says now.
    pub fn with_fusion(self, fuses: bool) -> Self {
        Self { fuses, ..self }
    }

    pub fn result_types(&self) -> impl ExactSizeIterator<Item = &Type> {
        self.graph.outputs[..self.results].iter().map(|&id| &self.graph[id].ty)
    }

    /// The positions of the inputs that the function writes to.
    pub fn mutated(&self) -> &[usize] {
        &self.mutated
    }

    /// The forward and backward functions for the gradients of the `wanted` inputs.
    pub fn derivative(&self, wanted: &[bool]) -> Result<Arc<Derivative>> {
        self.derivatives.get_or_make(wanted, || Derivative::new(self, wanted).map(Arc::new))
    }

    /// The order of each saved value's axes in the tensor that holds it.
    pub(super) fn saved_orders(&self) -> Result<Vec<Axes>> {
        Ok(self.plain_plan()?.main.output_orders[self.results + self.mutated.len()..].to_vec())
    }

    pub(super) fn traits(&self) -> Traits {
        *self.traits.get_or_init(|| Traits::of(self))
    }

    /// Runs with a target for each result, or with none to make them all new. Returns the results
    /// that were not skipped, then the saved values. The work may still be [pending](engine::pending).
    pub fn run(self: &Arc<Self>, call: &Call, targets: &[Target]) -> Result<Tensors> {
        deferral::run(self, call, targets)
    }

    /// Like [`run`](Self::run), at once. Any targets after those of the results are for saved values.
    pub(super) fn launch(
        &self, call: &Call, targets: &[Target], draw: Option<Draw>,
    ) -> Result<Tensors> {
        let mut plan = self.plan_for(targets)?;
        let unscaled = plan.unfaithful_folds(call)?;
        if !unscaled.is_empty() {
            plan = self.plan_for_requests(&self.requests(targets), unscaled)?;
        }
        let (destinations, mutated) = self.destinations(&plan, call, targets);

        let sums = targets.iter().filter(|target| target.request() == Request::Add);
        let mut extra = Vec::new();
        sums.filter_map(Target::tensor).for_each(|sum| extra.push(sum.clone()));
        plan.prepared.iter().try_for_each(|prepared| prepared.append_values(call, &mut extra))?;
        let mut written = if extra.is_empty() {
            plan.main.run(call, &destinations, draw)?
        } else {
            let inputs = &[call.inputs, &extra].concat();
            plan.main.run(&Call { inputs, ..*call }, &destinations, draw)?
        };
        if !mutated.is_empty() {
            written.drain(mutated);
        }
        Ok(written)
    }

    /// Where each of the plan's outputs goes, and the positions of the mutated inputs among them.
    #[inline]
    pub(super) fn destinations<'a>(
        &self, plan: &Plan, call: &Call<'a>, targets: &'a [Target],
    ) -> (SmallVec<[Option<&'a Tensor>; 4]>, Range<usize>) {
        let mut destinations = SmallVec::new();
        let (results, saved) = targets.split_at(self.results.min(targets.len()));
        let stored = results.iter().filter(|target| target.request() != Request::Null);
        stored.for_each(|target| destinations.push(target.tensor()));
        let pad = |all: &mut SmallVec<_>, len| (all.len()..len).for_each(|_| all.push(None));
        let results = if targets.is_empty() { self.results } else { destinations.len() };
        pad(&mut destinations, results);
        self.mutated.iter().for_each(|&input| destinations.push(call.inputs.get(input)));
        saved.iter().for_each(|target| destinations.push(target.tensor()));
        pad(&mut destinations, plan.main.output_orders.len());
        (destinations, results..results + self.mutated.len())
    }

    fn requests(&self, targets: &[Target]) -> Vec<Request> {
        targets.iter().take(self.results).map(Target::request).collect()
    }

    #[inline]
    pub(super) fn plan_for(&self, targets: &[Target]) -> Result<Cow<'_, Arc<Plan>>> {
        if targets.iter().all(|target| target.request() == Request::Write) {
            return self.plain_plan().map(Cow::Borrowed);
        }
        self.plan_for_requests(&self.requests(targets), Vec::new())
    }

    fn plain_plan(&self) -> Result<&Arc<Plan>> {
        self.plain.get_or_try_init(|| self.plan(&[], &[]))
    }

    /// `unscaled` lists the products whose scale is not to be folded.
    pub(super) fn plan_for_requests(
        &self, requests: &[Request], unscaled: Vec<Id>,
    ) -> Result<Cow<'_, Arc<Plan>>> {
        if requests.is_empty() && unscaled.is_empty() {
            return self.plain_plan().map(Cow::Borrowed);
        }
        let key = (requests.to_vec(), unscaled);
        self.others.get_or_make(&key, || self.plan(&key.0, &key.1)).map(Cow::Owned)
    }

    /// Makes a plan. Results past the end of `requests` get [`Request::Write`].
    fn plan(&self, requests: &[Request], unscaled: &[Id]) -> Result<Arc<Plan>> {
        let compiler = Compiler::new(self.device, self.fuses)?;
        let is_weight = self.weights.as_ref().map_or(&[][..], |weights| &weights.inputs);
        let graph = compiler
            .simplify(compiler.dump.after("tracing", requests::apply(&self.graph, requests)?)?)?;
        let saved = self.graph.outputs.len() - self.results - self.mutated.len();
        let outputs =
            Outputs { row_major: graph.outputs.len() - saved, are_gradients: self.is_backward };

        let (graph, folds) = compiler.lower(graph, is_weight, unscaled)?;
        let checked = |(Folds { products, check }, weights): (Folds, &Weights)| {
            let positions =
                (0..check.inputs.len()).map(|input| (check.inputs[input], input)).collect();
            weights
                .prepare(&check, &check.outputs, &positions, compiler, true)
                .map(|it| (products, it))
        };
        let folds = folds.filter(|_| unscaled.is_empty()).zip(self.weights.as_ref());
        let folds = folds.map(checked).transpose()?;
        let (prepared, graph) = match &self.weights {
            Some(weights) => weights.split(graph, compiler)?,
            None => (Vec::new(), graph),
        };
        let graph = compiler.dump.after("splitting off the weights", graph)?;
        Ok(Arc::new(Plan { prepared, folds, main: Executable::new(&graph, outputs, compiler)? }))
    }
}

/// Makes [`Function::of`] `body` and runs it at once.
pub fn evaluate(
    context: Context, inputs: &[Tensor], body: impl FnOnce(&[Val]) -> Vec<Val>,
) -> Result<Tensors> {
    let function = Function::of(context.device(), inputs.iter().map(Tensor::ty), body)?;
    function.run(&Call { context, inputs, scalars: &[] }, &[])
}
