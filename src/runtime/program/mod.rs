//! Runs a whole symbol. CachedOp, Executor and the predictor are all built on a [`Program`].

mod plans;

use std::sync::Arc;

use base::mode::Mode;
use base::{Context, Result, ResultExt, StorageType, ensure};
use engine::profiler;
use ops::{Flow, Nesting};
use plan::{WeightStore, fusion_is_on};
use plans::{Caches, Cut, MethodPlan, SegmentPlan};
use rustc_hash::FxHashMap;
use tensor::Value;

use super::application::Application;
use super::flow::{Stepwise, Subprogram};
use super::operation::Operation;
use super::run::Run;
use super::segments::Segment;
use super::tape::{Arrays, Origin};
use super::types::{LazyTypes, Types};
use super::{Array, require_on};
use crate::symbol::{Indexed, IndexedNode, Nested, Slot, Symbol};

pub struct Program {
    symbol: Symbol,
    /// The symbol after simplification, which is what runs.
    pub simplified: Symbol,
    pub graph: Indexed,
    /// Whether a recorded run appears in the tape's symbol as its operators, and not as one node.
    pub is_inlined: bool,
    /// For each node, its context if that is on another device than the run's.
    placement: Vec<Option<Context>>,
    /// Whether any node is placed on another device.
    is_spread: bool,
    /// For each slot, whether it is a variable that seldom changes.
    is_weight: Vec<bool>,
    weights: Arc<WeightStore>,
    /// Whether fusion was on in the environment when the program was created.
    fuses: bool,
    /// The programs of each control-flow operator, keyed by the slot of its first output.
    nested: FxHashMap<Slot, (Flow, Vec<Program>)>,
    caches: Caches,
}

impl Program {
    /// `weights` lists the positions of the inputs that seldom change. If it is `None`, they are
    /// taken to be the variables that are never an operator's first input.
    pub fn new(symbol: &Symbol, weights: Option<&[usize]>) -> Result<Self> {
        let (simplified, mut graph) = symbol.simplified()?;
        // Programs that come from one symbol must not share its operators' states.
        for call in graph.nodes.iter_mut().filter_map(|node| node.call.as_mut()) {
            call.configured = call.configured.without_state().unwrap_or(call.configured.clone());
        }
        let (mut is_weight, inputs) = (vec![false; graph.slots], graph.variables.len());
        for input in weights.map_or_else(|| (0..inputs).collect(), <[_]>::to_vec) {
            ensure!(input < inputs, "parameter index {input} is out of range for {inputs} inputs");
            is_weight[graph.input_slot(input)] = true;
        }
        if weights.is_none() {
            is_weight.iter_mut().zip(data_slots(&graph)).for_each(|(it, is_data)| *it &= !is_data);
        }
        let (symbol, placement) = (symbol.clone(), vec![None; graph.nodes.len()]);
        Ok(Self {
            nested: nested_programs(&graph, &is_weight)?,
            caches: Caches::new(graph.nodes.len()),
            symbol,
            simplified,
            graph,
            is_inlined: true,
            placement,
            is_spread: false,
            is_weight,
            weights: Arc::default(),
            fuses: fusion_is_on(),
        })
    }

    /// Places each `ctx_group` in its own context. `home` is the context of the program's runs.
    pub fn placed(mut self, groups: &[(&str, Context)], home: Context) -> Self {
        let away =
            |node| group_context(node, groups).filter(|context| context.device() != home.device());
        self.placement = self.graph.nodes.iter().map(away).collect();
        self.is_spread = self.placement.iter().any(Option::is_some);
        self
    }

    /// Checks that an input is on the run's device. A program that is spread over devices accepts
    /// any, since its segments get copies.
    pub fn check_device(&self, input: usize, array: &Value, home: Context) -> Result<()> {
        if self.is_spread {
            return Ok(());
        }
        require_on(home, array, || self.graph.variable(input).label())
    }

    pub fn run(&self, run: &Run) -> Result<Arrays> {
        let graph = &self.graph;
        let mut values = self.place_inputs(run)?;
        let cut = self.cut(run)?;
        let Cut { segments, storage_types, .. } = &*cut;
        let signature = self.caches.signature(&cut, run)?;

        let mut types = LazyTypes::default();
        let mut results = Arrays::new();
        for (position, segment) in segments.iter().enumerate() {
            let (context, is_last) =
                (segment.context.unwrap_or(run.context), position + 1 == segments.len());
            let value =
                |&slot: &Slot| values[slot].as_ref().expect("a segment follows those it reads");
            let inputs = segment.inputs.iter().map(|slot| value(slot).on(context));
            let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
            let own = Run { context, inputs: &inputs, ..*run };
            let plan = self.caches.plan(signature, position, &own, || {
                self.check_states(segment, context, &values)?;
                self.prepare(segment, types.get(graph, run.inputs, run.mode.numpy)?, &own)
            })?;

            let monitored = run.monitor.zip(segment.operators(graph).next());
            if let Some((monitor, (node, _))) = monitored {
                monitor.report_inputs(graph, node, value);
                if run.record && monitor.sees_gradients {
                    inputs = monitor.watch_gradients(node, context, &segment.inputs, &inputs);
                }
            }
            let origin = || match segments.len() {
                1 => Origin::Graph { symbol: self.symbol.clone(), is_inlined: self.is_inlined },
                _ => Origin::Unknown,
            };
            let record = run.record.then_some(&origin as &dyn Fn() -> Origin);
            let call = Application { context, inputs: &inputs, scalars: &[], record };
            results =
                match plan {
                    SegmentPlan::Method(method) => self
                        .run_method(segment, &method, &call, run.mode)
                        .inspect(|results| types.learn(&segment.outputs, results))?,
                    SegmentPlan::Traced(function) if is_last => call
                        .run_into(&function, &run.dense_destinations(storage_types, &function)?)?,
                    SegmentPlan::Traced(function) => call.run(&function, &[])?,
                };
            monitored.inspect(|(monitor, (node, _))| monitor.report_outputs(node, &results));

            if !is_last {
                for (&slot, array) in segment.outputs.iter().zip(results.drain(..)) {
                    values[slot] = Some(array);
                }
                segment.spent.iter().for_each(|&slot| values[slot] = None);
            }
        }
        for (position, &slot) in graph.outputs.iter().enumerate() {
            if storage_types[position] != StorageType::Dense {
                let output = values[slot].as_ref().expect("it is never spent");
                results.insert(position, run.deliver_sparse(position, output)?);
            }
        }
        Ok(results)
    }

    /// Whether running again on the same arrays would give the same results and change nothing
    /// else. The answer is conservative: it may be false for a run that is repeatable.
    pub fn is_repeatable(&self, run: &Run) -> Result<bool> {
        let cut = self.cut(run)?;
        let [segment @ Segment { context: None, .. }] = &cut.segments[..] else { return Ok(false) };
        let plan = self.caches.plan(self.caches.signature(&cut, run)?, 0, run, || {
            let types = Types::infer(&self.graph, run.inputs, &[], run.mode.numpy)?;
            self.prepare(segment, &types, run)
        })?;
        Ok(matches!(plan, SegmentPlan::Traced(function) if function.is_repeatable()))
    }

    /// Checks the run's arrays, and gives each slot's value at the start.
    fn place_inputs(&self, run: &Run) -> Result<Vec<Option<Array>>> {
        let (expected, given) = (self.graph.variables.len(), run.inputs.len());
        ensure!(expected == given, "the graph takes {expected} inputs, but {given} were given");
        let (expected, given) = (self.graph.outputs.len(), run.destinations.len());
        ensure!(
            given == 0 || given == expected,
            "the graph has {expected} outputs, but {given} were given"
        );
        let mut values = vec![None; self.graph.slots];
        for (input, array) in run.inputs.iter().enumerate() {
            self.check_device(input, &array.value, run.context)?;
            values[self.graph.input_slot(input)] = Some(array.clone());
        }
        Ok(values)
    }

    fn run_method(
        &self, segment: &Segment, method: &MethodPlan, call: &Application, mode: Mode,
    ) -> Result<Arrays> {
        let MethodPlan { outputs, functions, traced_loop } = method;
        let (node, step) = segment.operators(&self.graph).next().expect("it is one operator");
        let label = || step.labelled(&node.name);
        let origin = || Origin::Method(label());
        let call = &Application { record: call.record.and(Some(&origin)), ..*call };
        let operation =
            Operation { operator: step.operator, configured: &*step.configured, mode, functions };
        let run = || operation.run(call, &vec![None; outputs.len()], Some(outputs));
        let results = match (traced_loop, self.nested.get(&node.outputs.start)) {
            (Some(function), _) => call.run(function, &[]),
            (None, Some((flow, programs))) => Stepwise { flow, programs, call, mode }.run(),
            (None, None) => profiler::operator(label, run),
        };
        results.about(label)
    }

    /// Checks that mutated inputs are on the segment's device. Otherwise only a copy would be
    /// updated.
    fn check_states(
        &self, segment: &Segment, context: Context, values: &[Option<Array>],
    ) -> Result<()> {
        for (node, call) in segment.operators(&self.graph) {
            for state in call
                .configured
                .mutated_inputs()
                .into_iter()
                .filter_map(|i| values[node.inputs[i]].as_ref())
            {
                require_on(context, &state.value, || format!("a state of {}", node.label()))?;
            }
        }
        Ok(())
    }
}

impl Subprogram for Program {
    fn graph(&self) -> &Indexed {
        &self.graph
    }

    fn run(&self, run: &Run) -> Result<Arrays> {
        Program::run(self, run)
    }
}

/// For each slot, whether it is an operator's first input, directly or through casts.
fn data_slots(graph: &Indexed) -> Vec<bool> {
    let mut is_data = vec![false; graph.slots];
    for node in graph.nodes.iter().rev() {
        let (Some(call), Some(&first)) = (&node.call, node.inputs.first()) else { continue };
        let is_cast = matches!(call.operator.name(), "Cast" | "amp_cast");
        is_data[first] |= !is_cast || is_data[node.outputs.start];
    }
    is_data
}

fn nested_programs(
    graph: &Indexed, is_weight: &[bool],
) -> Result<FxHashMap<Slot, (Flow, Vec<Program>)>> {
    let mut programs = FxHashMap::default();
    for node in &graph.nodes {
        let nested = node.call.as_ref().and_then(|call| call.nested.as_deref());
        let Some(Nested { kind: Nesting::Flow(flow), graphs, .. }) = nested else { continue };
        let is_fixed = |input: usize| is_weight[node.inputs[input]] && !flow.varies(input);
        let each = graphs.iter().zip(&flow.sources).map(|(graph, sources)| {
            let weights: Vec<_> = (0..sources.len()).filter(|&at| is_fixed(sources[at])).collect();
            Program::new(&graph.symbol, Some(&weights))
        });
        programs.insert(node.outputs.start, (flow.clone(), each.collect::<Result<_>>()?));
    }
    Ok(programs)
}

pub(super) fn group_context(node: &IndexedNode, groups: &[(&str, Context)]) -> Option<Context> {
    let group = node.attributes.get("__ctx_group__")?;
    groups.iter().find(|(name, _)| name == group).map(|&(_, context)| context)
}
