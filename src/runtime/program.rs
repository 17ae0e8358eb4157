//! Runs a whole symbol. A CachedOp, an Executor and a predictor are each one of these.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::invoke::{run_opaque, targets};
use super::segments::{self, Segment};
use super::tape::{self, Application, Arrays, Origin};
use super::trace::{infer_types, trace};
use super::{Array, Monitor, extend_key, require_on};
use crate::base::cache::Cache;
use crate::base::mode::Mode;
use crate::base::{Context, Result, ResultExt, ensure};
use crate::ir::Type;
use crate::ops::Key;
use crate::plan::{Function, WeightStore, Weights};
use crate::symbol::{Indexed, IndexedNode, Slot, Symbol};
use crate::tensor::Tensor;

pub struct Run<'a> {
    pub context: Context,
    /// Arguments and auxiliary states, in the graph's order.
    pub inputs: &'a [Array],
    /// None at all, or for each output an existing tensor or `None`.
    pub destinations: &'a [Option<Tensor>],
    pub mode: Mode,
    pub record: bool,
    pub monitor: Option<&'a Monitor>,
}

pub struct Program {
    pub symbol: Symbol,
    pub graph: Indexed,
    /// For each node, its context if that is on another device than the run's.
    placement: Vec<Option<Context>>,
    /// For each slot, whether it is a variable that seldom changes.
    is_weight: Vec<bool>,
    weights: Arc<WeightStore>,
    /// Unmonitored and monitored.
    cuts: [OnceCell<Cut>; 2],
}

struct Cut {
    segments: Vec<Segment>,
    /// By the types of the graph's inputs, on which shapes anywhere in it may depend; then for each
    /// segment by the types of its own.
    prepared: Cache<Key, Arc<Vec<Cache<Key, Prepared>>>>,
}

#[derive(Clone)]
enum Prepared {
    Recorded(Arc<Function>),
    /// The types of its outputs, where the rules give them.
    Opaque(Arc<[Option<Type>]>),
}

impl Program {
    /// `weights` numbers the inputs that seldom change. Without it, those are taken to be the
    /// variables that are never an operator's first input.
    pub fn new(symbol: &Symbol, weights: Option<&[usize]>) -> Result<Self> {
        let graph = Indexed::new(symbol)?;
        let (mut is_weight, inputs) = (vec![false; graph.slots], graph.variables.len());
        for input in weights.map_or_else(|| (0..inputs).collect(), <[_]>::to_vec) {
            ensure!(input < inputs, "parameter index {input} is out of range for {inputs} inputs");
            is_weight[graph.input_slot(input)] = true;
        }
        if weights.is_none() {
            let first_inputs = graph.nodes.iter().filter_map(|node| node.inputs.first());
            first_inputs.for_each(|&slot| is_weight[slot] = false);
        }
        let (symbol, placement) = (symbol.clone(), vec![None; graph.nodes.len()]);
        Ok(Self {
            symbol,
            graph,
            placement,
            is_weight,
            weights: Arc::default(),
            cuts: Default::default(),
        })
    }

    /// Runs each `ctx_group` in its own context, for runs in `home`.
    pub fn placed(mut self, groups: &[(&str, Context)], home: Context) -> Self {
        let away =
            |node| group_context(node, groups).filter(|context| context.device() != home.device());
        self.placement = self.graph.nodes.iter().map(away).collect();
        self
    }

    /// Checks that an input can be used where it is: operators of other groups get copies.
    pub fn check_device(&self, input: usize, tensor: &Tensor, home: Context) -> Result<()> {
        let is_spread = self.placement.iter().any(Option::is_some);
        if is_spread {
            Ok(())
        } else {
            require_on(home, tensor, || self.graph.variable(input).label())
        }
    }

    pub fn run(&self, run: &Run) -> Result<Arrays> {
        let (graph, given) = (&self.graph, run.inputs.len());
        let expected = graph.variables.len();
        ensure!(expected == given, "the graph takes {expected} inputs, but {given} were given");
        let mut values: Vec<Option<Array>> = vec![None; graph.slots];
        for (input, array) in run.inputs.iter().enumerate() {
            if array.tensor.device() != run.context.device() {
                self.check_device(input, &array.tensor, run.context)?;
            }
            values[graph.input_slot(input)] = Some(array.clone());
        }
        let stepwise = run.monitor.is_some();
        let Cut { segments, prepared } = self.cuts[usize::from(stepwise)].get_or_init(|| Cut {
            segments: segments::cut(graph, &self.placement, stepwise),
            prepared: Cache::new(64),
        });
        let empty = || Ok(Arc::new(segments.iter().map(|_| Cache::new(16)).collect()));
        let prepared = prepared.get_or_make(&key_of(run, run.inputs), empty)?;

        let mut types = Types { inputs: run.inputs, learnt: Vec::new(), inferred: None };
        let mut results = Arrays::new();
        for (position, segment) in segments.iter().enumerate() {
            let (context, is_last) =
                (segment.context.unwrap_or(run.context), position + 1 == segments.len());
            let value =
                |&slot: &Slot| values[slot].as_ref().expect("a segment follows those it reads");
            let inputs = segment.inputs.iter().map(|slot| tape::moved(value(slot), context));
            let inputs = inputs.collect::<Result<Vec<_>>>()?;
            let key = if position == 0 { Key::new() } else { key_of(run, &inputs) };
            let prepared = prepared[position].get_or_make(&key, || {
                self.check_states(segment, context, &values)?;
                self.prepare(segment, types.infer(graph, run.mode)?, context, run.mode)
            })?;

            let first = segment.operators(graph).next();
            if let Some((monitor, (node, _))) = run.monitor.zip(first) {
                monitor.report_inputs(graph, node, value);
            }
            let origin = || match segments.len() {
                1 => Origin::Graph(self.symbol.clone()),
                _ => Origin::Unknown,
            };
            let call = Application {
                context,
                inputs: &inputs,
                scalars: &[],
                record: run.record.then_some(&origin),
            };
            match (prepared, first) {
                (Prepared::Opaque(outputs), Some((node, operator))) => {
                    results = run_opaque(&*operator.configured, &call, &outputs, run.mode)
                        .about(|| node.label())?;
                    types.learn(&segment.outputs, &results);
                }
                (Prepared::Opaque(_), None) => unreachable!("an opaque segment is one operator"),
                (Prepared::Recorded(function), _) => {
                    let destinations = if is_last { run.destinations } else { &[] };
                    check_destinations(&function, destinations, context)?;
                    results = call.run(&function, &targets(destinations))?;
                }
            }
            if let Some((monitor, (node, _))) = run.monitor.zip(first) {
                monitor.report_outputs(node, &results);
            }

            if !is_last {
                for (&slot, array) in segment.outputs.iter().zip(results.drain(..)) {
                    values[slot] = Some(array);
                }
                segment.spent.iter().for_each(|&slot| values[slot] = None);
            }
        }
        Ok(results)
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
                require_on(context, &state.tensor, || format!("a state of {}", node.label()))?;
            }
        }
        Ok(())
    }

    fn prepare(
        &self, segment: &Segment, types: &[Option<Type>], context: Context, mode: Mode,
    ) -> Result<Prepared> {
        if segment.opaque {
            return Ok(Prepared::Opaque(
                segment.outputs.iter().map(|&slot| types[slot].clone()).collect(),
            ));
        }
        let (record, mutated) = trace(&self.graph, segment, types, mode)?;
        let is_fixed =
            |(input, &slot): (usize, &Slot)| self.is_weight[slot] && !mutated.contains(&input);
        let inputs = segment.inputs.iter().enumerate().map(is_fixed).collect();
        let weights = Weights { inputs, store: self.weights.clone() };
        Ok(Prepared::Recorded(Arc::new(
            Function::new(record, mutated, context.device()).with_weights(weights),
        )))
    }
}

pub(super) fn group_context(node: &IndexedNode, groups: &[(&str, Context)]) -> Option<Context> {
    let group = node.attributes.get("__ctx_group__")?;
    groups.iter().find(|(name, _)| name == group).map(|&(_, context)| context)
}

fn key_of(run: &Run, arrays: &[Array]) -> Key {
    let mut key = Key::new();
    extend_key(&mut key, run.context, run.mode, arrays.iter().map(|array| Some(&array.tensor)));
    key
}

fn check_destinations(
    function: &Function, destinations: &[Option<Tensor>], context: Context,
) -> Result<()> {
    let (expected, given) = (function.result_types().len(), destinations.len());
    ensure!(
        given == 0 || given == expected,
        "the graph has {expected} outputs, but {given} were given"
    );
    for (position, (ty, tensor)) in function.result_types().zip(destinations).enumerate() {
        let Some(tensor) = tensor else { continue };
        require_on(context, tensor, || format!("output {position}"))?;
        ensure!(tensor.ty() == ty, "output {position} is {}, but the result is {ty}", tensor.ty());
    }
    Ok(())
}

/// The types in one run. Inference happens only if a segment has to be prepared.
struct Types<'a> {
    inputs: &'a [Array],
    /// From opaque steps.
    learnt: Vec<(Slot, Type)>,
    inferred: Option<Vec<Option<Type>>>,
}

impl Types<'_> {
    fn learn(&mut self, slots: &[Slot], arrays: &[Array]) {
        self.learnt.extend(
            slots.iter().copied().zip(arrays.iter().map(|array| array.tensor.ty().clone())),
        );
        self.inferred = None;
    }

    fn infer(&mut self, graph: &Indexed, mode: Mode) -> Result<&[Option<Type>]> {
        if self.inferred.is_none() {
            let of_input = |(input, array): (usize, &Array)| {
                (graph.input_slot(input), array.tensor.ty().clone())
            };
            let known: Vec<_> =
                self.inputs.iter().enumerate().map(of_input).chain(self.learnt.clone()).collect();
            self.inferred = Some(infer_types(graph, &known, mode.numpy)?);
        }
        Ok(self.inferred.get_or_insert_default())
    }
}
