//! Runs a whole symbol. A CachedOp, an Executor and a predictor are each one of these.
//!
//! The graph is cut into segments at its opaque steps, and each segment is one function. Usually
//! there is just one. A monitored graph is cut after every operator.

use std::ops::Range;
use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::invoke::{run_opaque, targets};
use super::tape::{Application, Arrays};
use super::{Array, extend_key, require_on};
use crate::base::cache::Cache;
use crate::base::mode::Mode;
use crate::base::shape::Tuple;
use crate::base::{Context, DType, PartialShape, Result, ResultExt, ensure, err};
use crate::ir::{self, Type, Val};
use crate::ops::{self, Key};
use crate::plan::{Function, WeightStore, Weights};
use crate::symbol::{Indexed, IndexedNode, Slot, Symbol};
use crate::tensor::Tensor;

/// A value that a monitored run has reached.
pub struct Observed<'a> {
    pub name: &'a str,
    pub operator: &'a str,
    pub tensor: &'a Tensor,
}

/// Called on the running thread, with no lock held.
#[derive(Clone)]
pub struct Monitor {
    pub callback: Arc<dyn Fn(Observed) + Send + Sync>,
    /// Whether operators' inputs are reported too.
    pub inputs: bool,
}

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
    pub graph: Indexed,
    /// For each slot, whether it is a variable that seldom changes.
    is_weight: Vec<bool>,
    weights: Arc<WeightStore>,
    fused: Segmented,
    stepwise: OnceCell<Segmented>,
}

struct Segment {
    /// Positions in the graph; the variables among them do not count.
    nodes: Range<usize>,
    opaque: bool,
    inputs: Vec<Slot>,
    outputs: Vec<Slot>,
    /// What no later segment reads.
    spent: Vec<Slot>,
}

/// A segment's functions, by the types of its inputs.
type Functions = Cache<Key, Arc<Function>>;

struct Segmented {
    /// The last one gives the graph's outputs.
    segments: Vec<Segment>,
    /// By the types of the graph's inputs, on which shapes anywhere in it may depend.
    functions: Cache<Key, Arc<Vec<Functions>>>,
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
            graph
                .nodes
                .iter()
                .filter_map(|node| node.inputs.first())
                .for_each(|&slot| is_weight[slot] = false);
        }
        Ok(Self {
            fused: Segmented::new(&graph, false),
            graph,
            is_weight,
            weights: Arc::default(),
            stepwise: OnceCell::new(),
        })
    }

    pub fn run(&self, run: &Run) -> Result<Arrays> {
        let (expected, given) = (self.graph.variables.len(), run.inputs.len());
        ensure!(expected == given, "the graph takes {expected} inputs, but {given} were given");
        let mut values: Vec<Option<Array>> = vec![None; self.graph.slots];
        for (input, array) in run.inputs.iter().enumerate() {
            require_on(run.context, &array.tensor, || self.graph.variable(input).label())?;
            values[self.graph.input_slot(input)] = Some(array.clone());
        }
        let segmented = match run.monitor {
            Some(_) => self.stepwise.get_or_init(|| Segmented::new(&self.graph, true)),
            None => &self.fused,
        };
        let key_of = |arrays: &[Array]| {
            let mut key = Key::new();
            extend_key(
                &mut key,
                run.context,
                run.mode,
                arrays.iter().map(|array| Some(&array.tensor)),
            );
            key
        };
        let functions = segmented.functions.get_or_make(&key_of(run.inputs), || {
            Ok(Arc::new(segmented.segments.iter().map(|_| Cache::new(16)).collect()))
        })?;

        let mut types = Types { known: Vec::new(), inferred: None };
        types.learn((0..given).map(|input| self.graph.input_slot(input)), run.inputs);
        let mut results = Arrays::new();
        for (position, segment) in segmented.segments.iter().enumerate() {
            let is_last = position + 1 == segmented.segments.len();
            let value =
                |&slot: &Slot| values[slot].clone().expect("a segment follows those that it reads");
            let inputs: Vec<_> = segment.inputs.iter().map(value).collect();
            let call = Application {
                context: run.context,
                inputs: &inputs,
                scalars: &[],
                record: run.record,
            };
            let mut operators = self.graph.nodes[segment.nodes.clone()]
                .iter()
                .filter_map(|node| Some((node, node.call.as_ref()?)));
            let first = operators.next();
            if let (Some(monitor), Some((node, _))) =
                (run.monitor.filter(|monitor| monitor.inputs), first)
            {
                report(monitor, node, false, &node.inputs.iter().map(value).collect::<Vec<_>>());
            }

            if let Some((node, operator)) = first.filter(|_| segment.opaque) {
                // The rules check its inputs, as they do for any other operator.
                types.infer(&self.graph, run.mode.numpy)?;
                results =
                    run_opaque(&*operator.configured, &call, run.mode).about(|| node.label())?;
                types.learn(segment.outputs.iter().copied(), &results);
            } else {
                let key = if position == 0 { Key::new() } else { key_of(&inputs) };
                let function = functions[position].get_or_make(&key, || {
                    self.trace(segment, types.infer(&self.graph, run.mode.numpy)?, run)
                        .map(Arc::new)
                })?;
                let destinations = if is_last { run.destinations } else { &[] };
                check_destinations(&function, destinations, run.context)?;
                results = call.run(&function, &targets(destinations))?;
            }

            if let (Some(monitor), Some((node, _))) = (run.monitor, first) {
                report(monitor, node, true, &results);
            }
            if !is_last {
                segment
                    .outputs
                    .iter()
                    .zip(results.drain(..))
                    .for_each(|(&slot, array)| values[slot] = Some(array));
                segment.spent.iter().for_each(|&slot| values[slot] = None);
            }
        }
        Ok(results)
    }

    fn trace(&self, segment: &Segment, types: &[Option<Type>], run: &Run) -> Result<Function> {
        let ty = |slot: Slot| {
            types[slot]
                .clone()
                .ok_or_else(|| err!("cannot infer the shape and dtype of its output"))
        };
        let mut mutated = Vec::new();
        let graph = ir::record(|| {
            let mut values = vec![None; self.graph.slots];
            for &slot in &segment.inputs {
                values[slot] = Some(Val::input(ty(slot)?));
            }
            let value = |values: &[Option<Val>], slot: Slot| {
                values[slot].expect("a node follows its inputs")
            };
            for node in &self.graph.nodes[segment.nodes.clone()] {
                let Some(call) = &node.call else { continue };
                ir::set_source(Some(node.label().into()));
                let inputs: Vec<_> = node.inputs.iter().map(|&slot| value(&values, slot)).collect();
                let record = || {
                    ops::record(
                        &*call.configured,
                        &inputs,
                        &node.outputs.clone().map(ty).collect::<Result<Vec<_>>>()?,
                        run.mode,
                    )
                };
                let recorded = record().about(|| node.label())?;
                node.outputs
                    .clone()
                    .zip(recorded.outputs)
                    .for_each(|(slot, output)| values[slot] = Some(output));
                for (input, new) in recorded.mutations {
                    // A later operator that shares the state sees the new value.
                    values[node.inputs[input]] = Some(new);
                    mutated
                        .extend(segment.inputs.iter().position(|&slot| slot == node.inputs[input]));
                }
            }
            mutated.sort_unstable();
            mutated.dedup();
            let slots = segment
                .outputs
                .iter()
                .copied()
                .chain(mutated.iter().map(|&input| segment.inputs[input]));
            Ok(slots.map(|slot| value(&values, slot)).collect())
        })?;
        let is_fixed =
            |(input, &slot): (usize, &Slot)| self.is_weight[slot] && !mutated.contains(&input);
        let weights = Weights {
            inputs: segment.inputs.iter().enumerate().map(is_fixed).collect(),
            store: self.weights.clone(),
        };
        Ok(Function::new(graph, mutated, run.context.device()).with_weights(weights))
    }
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
        let (dtype, shape) = (tensor.dtype(), Tuple(tensor.shape()));
        ensure!(
            tensor.ty() == ty,
            "output {position} is {dtype} of shape {shape}, but the result is {} of shape {}",
            ty.dtype,
            Tuple(&ty.shape)
        );
    }
    Ok(())
}

fn report(monitor: &Monitor, node: &IndexedNode, outputs: bool, arrays: &[Array]) {
    let Some(call) = &node.call else { return };
    let names = node.qualified(if outputs {
        call.configured.output_names()
    } else {
        call.configured.input_names()
    });
    for (name, array) in names.iter().zip(arrays) {
        (monitor.callback)(Observed {
            name,
            operator: call.operator.name(),
            tensor: &array.tensor,
        });
    }
}

/// The types in one run. Inference happens only if a segment has to be recorded.
struct Types {
    known: Vec<(Slot, Type)>,
    inferred: Option<Vec<Option<Type>>>,
}

impl Types {
    fn learn(&mut self, slots: impl Iterator<Item = Slot>, arrays: &[Array]) {
        self.known.extend(slots.zip(arrays.iter().map(|array| array.tensor.ty().clone())));
        self.inferred = None;
    }

    fn infer(&mut self, graph: &Indexed, numpy: bool) -> Result<&[Option<Type>]> {
        if self.inferred.is_none() {
            self.inferred = Some(infer_types(graph, &self.known, numpy)?);
        }
        Ok(self.inferred.get_or_insert_default())
    }
}

/// Each slot's type, where it follows from the known ones. A dtype that nothing decides is float32.
pub(super) fn infer_types(
    graph: &Indexed, known: &[(Slot, Type)], numpy: bool,
) -> Result<Vec<Option<Type>>> {
    let (mut shapes, mut dtypes) =
        (vec![PartialShape::default(); graph.slots], vec![None; graph.slots]);
    for (slot, ty) in known {
        (shapes[*slot], dtypes[*slot]) = (ty.shape.clone().into(), Some(ty.dtype));
    }
    graph.propagate(&mut shapes, numpy)?;
    graph.propagate(&mut dtypes, numpy)?;
    while let Some(undecided) = dtypes.iter().position(Option::is_none) {
        dtypes[undecided] = Some(DType::F32);
        graph.propagate(&mut dtypes, numpy)?;
    }
    Ok(shapes
        .iter()
        .zip(dtypes)
        .map(|(shape, dtype)| Some(Type { dtype: dtype?, shape: shape.known()? }))
        .collect())
}

impl Segmented {
    fn new(graph: &Indexed, stepwise: bool) -> Self {
        let (mut ranges, mut start) = (Vec::new(), 0);
        for (position, node) in graph.nodes.iter().enumerate() {
            let Some(opaque) = node.call.as_ref().map(|call| call.configured.is_opaque()) else {
                continue;
            };
            if opaque && graph.nodes[start..position].iter().any(|node| node.call.is_some()) {
                ranges.push((start..position, false));
            }
            if opaque || stepwise {
                ranges.push((position..position + 1, opaque));
                start = position + 1;
            }
        }
        ranges.push((start..graph.nodes.len(), false));

        // Going backwards, `needed` marks what later segments read.
        let mut needed = vec![false; graph.slots];
        let mut segments = Vec::new();
        for (nodes, opaque) in ranges.into_iter().rev() {
            let operators = || graph.nodes[nodes.clone()].iter().filter(|node| node.call.is_some());
            let made: rustc_hash::FxHashSet<_> =
                operators().flat_map(|node| node.outputs.clone()).collect();
            let wanted = |&slot: &Slot| needed[slot] || opaque || stepwise;
            let outputs: Vec<_> = match segments.is_empty() {
                true => graph.outputs.clone(),
                false => operators().flat_map(|node| node.outputs.clone()).filter(wanted).collect(),
            };
            let read = operators().flat_map(|node| &node.inputs).chain(&outputs);
            let mut inputs: Vec<_> = read.copied().filter(|slot| !made.contains(slot)).collect();
            if !opaque {
                inputs.sort_unstable();
                inputs.dedup();
            }
            let spent =
                inputs.iter().chain(&outputs).copied().filter(|&slot| !needed[slot]).collect();
            inputs.iter().for_each(|&slot| needed[slot] = true);
            segments.push(Segment { nodes, opaque, inputs, outputs, spent });
        }
        segments.reverse();
        Self { segments, functions: Cache::new(64) }
    }
}
