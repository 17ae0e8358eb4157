//! Runs a whole symbol. A CachedOp, an Executor and a predictor are each one of these.

use std::sync::Arc;

use base::cache::Cache;
use base::mode::Mode;
use base::{Context, Result, ResultExt, StorageType, Type, ensure};
use engine::profiler;
use ops::{Flow, Key, Nesting};
use plan::{Function, WeightStore, Weights, fusion_is_on};
use rustc_hash::FxHashMap;
use tensor::Value;

use super::application::Application;
use super::flow::Steps;
use super::operation::{Functions, Operation};
use super::segments::{self, Segment};
use super::tape::{Arrays, Origin};
use super::trace::trace;
use super::types::{LazyTypes, Types};
use super::{Array, Monitor, extend_key, require_on};
use crate::symbol::{Indexed, IndexedNode, Nested, Slot, Symbol};

/// Enough for every length of a language model's sentences.
const SHAPES_KEPT: usize = 512;

pub struct Run<'a> {
    pub context: Context,
    /// Arguments and auxiliary states, in the graph's order.
    pub inputs: &'a [Array],
    /// None at all, or for each output an existing array or `None`.
    pub destinations: &'a [Option<Value>],
    pub mode: Mode,
    pub record: bool,
    pub monitor: Option<&'a Monitor>,
}

pub struct Program {
    symbol: Symbol,
    /// What runs.
    pub simplified: Symbol,
    pub graph: Indexed,
    /// Whether a recorded run appears in the tape's symbol as its operators, and not as one node.
    pub is_inlined: bool,
    /// For each node, its context if that is on another device than the run's.
    placement: Vec<Option<Context>>,
    /// Whether any node has one.
    is_spread: bool,
    /// For each slot, whether it is a variable that seldom changes.
    is_weight: Vec<bool>,
    weights: Arc<WeightStore>,
    /// As the environment said when it was made.
    fuses: bool,
    /// The graphs of each control-flow operator, by its first output.
    nested: FxHashMap<Slot, (Flow, Vec<Program>)>,
    /// By the inputs' storage types, and by whether the run is monitored.
    cuts: Cache<Key, Arc<Cut>>,
}

struct Cut {
    /// Those of the graph's outputs.
    storage_types: Vec<StorageType>,
    segments: Vec<Segment>,
    /// By the types of the graph's inputs, on which shapes anywhere in it may depend; then for each
    /// segment by the types of its own.
    prepared: Cache<Key, Arc<Vec<Cache<Key, Prepared>>>>,
}

#[derive(Clone)]
enum Prepared {
    Recorded(Arc<Function>),
    Method(Arc<Method>),
}

/// The types of an operator's outputs, where the rules give them, and the plans of its body.
type Method = (Vec<Option<Type>>, Functions);

impl Program {
    /// `weights` numbers the inputs that seldom change. Without it, those are taken to be the
    /// variables that are never an operator's first input.
    pub fn new(symbol: &Symbol, weights: Option<&[usize]>) -> Result<Self> {
        let (simplified, graph) = symbol.simplified()?;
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
            symbol,
            simplified,
            graph,
            is_inlined: true,
            placement,
            is_spread: false,
            is_weight,
            weights: Arc::default(),
            fuses: fusion_is_on(),
            cuts: Cache::new(8),
        })
    }

    /// Runs each `ctx_group` in its own context, for runs in `home`.
    pub fn placed(mut self, groups: &[(&str, Context)], home: Context) -> Self {
        let away =
            |node| group_context(node, groups).filter(|context| context.device() != home.device());
        self.placement = self.graph.nodes.iter().map(away).collect();
        self.is_spread = self.placement.iter().any(Option::is_some);
        self
    }

    /// Checks that an input can be used where it is: operators of other groups get copies.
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
        let Cut { segments, prepared, storage_types } = &*cut;
        let empty = || Ok(Arc::new(segments.iter().map(|_| Cache::new(16)).collect()));
        let prepared = prepared.get_or_make(&key_of(run, run.inputs), empty)?;

        let mut types = LazyTypes::default();
        let mut results = Arrays::new();
        for (position, segment) in segments.iter().enumerate() {
            let (context, is_last) =
                (segment.context.unwrap_or(run.context), position + 1 == segments.len());
            let value =
                |&slot: &Slot| values[slot].as_ref().expect("a segment follows those it reads");
            let inputs = segment.inputs.iter().map(|slot| value(slot).on(context));
            let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
            let key = if position == 0 { Key::new() } else { key_of(run, &inputs) };
            let prepared = prepared[position].get_or_make(&key, || {
                self.check_states(segment, context, &values)?;
                self.prepare(
                    segment,
                    types.get(graph, run.inputs, run.mode.numpy)?,
                    context,
                    run.mode,
                )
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
            results = match prepared {
                Prepared::Method(prepared) => self
                    .run_method(segment, &prepared, &call, run.mode)
                    .inspect(|results| types.learn(&segment.outputs, results))?,
                Prepared::Recorded(function) if is_last => {
                    call.run_into(&function, &dense_destinations(run, storage_types, &function)?)?
                }
                Prepared::Recorded(function) => call.run(&function, &[])?,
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
                results.insert(position, deliver_sparse(run, position, output)?);
            }
        }
        Ok(results)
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
        &self, segment: &Segment, (outputs, functions): &Method, call: &Application, mode: Mode,
    ) -> Result<Arrays> {
        let (node, step) = segment.operators(&self.graph).next().expect("it is one operator");
        let label = || step.labelled(&node.name);
        let origin = || Origin::Method(label());
        let call = &Application { record: call.record.and(Some(&origin)), ..*call };
        let operation =
            Operation { operator: step.operator, configured: &*step.configured, mode, functions };
        let run = || operation.run(call, &vec![None; outputs.len()], Some(outputs));
        let results = match self.nested.get(&node.outputs.start) {
            Some((flow, programs)) => Steps { flow, programs, call, mode }.run(),
            None => profiler::operator(label, run),
        };
        results.about(label)
    }

    fn cut(&self, run: &Run) -> Result<Arc<Cut>> {
        let (stepwise, inputs) = (run.monitor.is_some(), run.inputs.iter());
        let inputs = inputs.map(|input| input.value.storage_type());
        let sparse = (0..).zip(inputs.clone()).filter(|(_, stored)| *stored != StorageType::Dense);
        let key: Key = sparse
            .map(|(input, stored)| input << 2 | stored as u64)
            .chain([stepwise.into()])
            .collect();
        self.cuts.get_or_make(&key, || {
            let storage = self.graph.infer_storage(inputs)?;
            Ok(Arc::new(Cut {
                storage_types: self
                    .graph
                    .outputs
                    .iter()
                    .map(|&slot| storage.values[slot])
                    .collect(),
                segments: segments::cut(&self.graph, &storage, &self.placement, stepwise),
                prepared: Cache::selective(SHAPES_KEPT),
            }))
        })
    }

    /// A state on another device would be updated only in its copy.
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

    fn prepare(
        &self, segment: &Segment, types: &Types, context: Context, mode: Mode,
    ) -> Result<Prepared> {
        if segment.has_method {
            let outputs = segment.outputs.iter().map(|&slot| types.get(slot)).collect();
            return Ok(Prepared::Method(Arc::new((outputs, Functions::new(16)))));
        }
        let (record, mutated) = trace(&self.graph, segment, types, mode)?;
        let is_fixed = |(input, &slot): (usize, &Slot)| {
            self.is_weight[slot] && mutated.binary_search(&input).is_err()
        };
        let inputs = segment.inputs.iter().enumerate().map(is_fixed).collect();
        let weights = Weights { inputs, store: self.weights.clone() };
        let function = Function::new(record, mutated, context.device());
        Ok(Prepared::Recorded(Arc::new(function.with_weights(weights).with_fusion(self.fuses))))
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

fn key_of(run: &Run, arrays: &[Array]) -> Key {
    let mut key = Key::new();
    extend_key(&mut key, run.context, run.mode, arrays.iter().map(|array| Some(&array.value)));
    key
}

/// The run's destinations for the results of its last segment.
fn dense_destinations(
    run: &Run, storage_types: &[StorageType], last: &Function,
) -> Result<Vec<Option<Value>>> {
    let given = run.destinations.iter().enumerate();
    let given = given.filter(|&(position, _)| storage_types[position] == StorageType::Dense);
    let checked = |((position, to), ty): ((usize, &Option<Value>), &Type)| {
        to.iter().try_for_each(|to| check_destination(position, to, ty, run.context))?;
        Ok(to.clone())
    };
    given.zip(last.result_types()).map(checked).collect()
}

fn check_destination(position: usize, array: &Value, ty: &Type, context: Context) -> Result<()> {
    require_on(context, array, || format!("output {position}"))?;
    ensure!(array.ty() == ty, "output {position} is {}, but the result is {ty}", array.ty());
    Ok(())
}

/// A copy, since the array may be an input, or more than one of the outputs.
fn deliver_sparse(run: &Run, position: usize, output: &Array) -> Result<Array> {
    let value = match run.destinations.get(position) {
        Some(Some(destination)) => {
            check_destination(position, destination, output.value.ty(), run.context)?;
            destination.assign(&output.value).map(|()| destination.clone())?
        }
        _ => output.value.copied_to(run.context)?,
    };
    Ok(Array { value, entry: output.entry.clone() })
}
