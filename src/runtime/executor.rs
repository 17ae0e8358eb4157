//! A symbol bound to arrays. Its backward pass uses a tape of its own.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use base::mode::{self, Mode};
use base::sync::lock;
use base::{Context, DType, Result, StorageType, Type, ensure};
use plan::Request;
use tensor::Value;

use super::backward::{self, Options};
use super::gradient_flow::{check_gradients, saved_bytes};
use super::program::Program;
use super::run::Run;
use super::snapshot::Snapshot;
use super::tape::{Arrays, Entry};
use super::types::Types;
use super::{Array, Monitor, NDArray, require_on};
use crate::symbol::{Indexed, Symbol};

/// The arrays that are bound to one input of the symbol.
#[derive(Clone)]
pub struct Binding {
    pub value: Value,
    /// The gradient array and its request, which is never [`Request::Null`].
    pub gradient: Option<(Value, Request)>,
}

pub struct Executor {
    pub(super) program: Arc<Program>,
    pub(super) context: Context,
    /// The arguments and auxiliary states, in the order of the graph's inputs.
    pub(super) bindings: Vec<Binding>,
    inputs: Vec<Array>,
    /// The array for each output; `None` where the output's shape depends on the data.
    pub(super) destinations: Vec<Option<Value>>,
    outputs: Vec<NDArray>,
    numpy: bool,
    last_forward: Mutex<Forward>,
    /// Whether a backward pass followed the last forward pass in inference mode.
    differentiates_inference: AtomicBool,
    monitor: Mutex<Option<Monitor>>,
}

/// Inference may copy this many bytes of inputs, or as many as recording it would save.
const SNAPSHOT_BYTES: usize = 256 << 20;

#[derive(Clone, Default)]
enum Forward {
    #[default]
    None,
    /// The last pass ran as inference. If a backward pass follows, it is repeated on these inputs.
    Unrecorded(Snapshot),
    Recorded {
        outputs: Arrays,
        training: bool,
    },
}

impl Forward {
    fn into_snapshot(self) -> Option<Snapshot> {
        if let Self::Unrecorded(snapshot) = self { Some(snapshot) } else { None }
    }
}

impl Executor {
    /// Binds arguments and auxiliary states, each in the order in which the symbol lists them.
    pub fn bind(
        symbol: &Symbol, context: Context, groups: &[(&str, Context)], arguments: Vec<Binding>,
        states: Vec<Value>,
    ) -> Result<Self> {
        let program = Arc::new(Program::new(symbol, None)?.placed(groups, context));
        for (auxiliary, given, what) in
            [(false, arguments.len(), "arguments"), (true, states.len(), "auxiliary states")]
        {
            let expected = program.graph.inputs(auxiliary).count();
            ensure!(expected == given, "the symbol has {expected} {what}, but {given} were given");
        }
        let (mut arguments, mut states) = (
            arguments.into_iter(),
            states.into_iter().map(|value| Binding { value, gradient: None }),
        );
        let bindings = program
            .graph
            .is_auxiliary
            .iter()
            .filter_map(|&is| if is { states.next() } else { arguments.next() });
        Self::new(program.clone(), context, bindings.collect(), &[])
    }

    /// Each output becomes a view of the array at its position in `old_outputs`, if that is large
    /// enough.
    pub(super) fn new(
        program: Arc<Program>, context: Context, bindings: Vec<Binding>,
        old_outputs: &[Option<Value>],
    ) -> Result<Self> {
        let (graph, numpy) = (&program.graph, mode::is_numpy());
        let mut inputs = Vec::new();
        for (input, Binding { value, gradient }) in bindings.iter().enumerate() {
            let label = || graph.variable(input).label();
            program.check_device(input, value, context)?;
            if let Some((gradient, _)) = gradient {
                require_on(value.context(), gradient, || format!("the gradient of {}", label()))?;
                ensure!(
                    gradient.shape() == value.shape(),
                    "{} is {}, but its gradient is {}",
                    label(),
                    value.ty(),
                    gradient.ty()
                );
            }
            let entry =
                gradient.clone().map(|(gradient, request)| Entry::variable(gradient, request));
            inputs.push(Array { value: value.clone(), entry });
        }
        let types = Types::infer(graph, &inputs, &[], numpy)?;
        if graph
            .nodes
            .iter()
            .filter_map(|node| node.call.as_ref())
            .any(|call| call.operator.refuses_gradient)
        {
            check_gradients(graph, &inputs, Mode::new(true, numpy))?;
        }
        let storage =
            graph.infer_storage(inputs.iter().map(|x| x.value.storage_type()), false)?.values;
        let allocate = |(position, &slot): (usize, &usize)| {
            let old = old_outputs.get(position).and_then(Option::as_ref);
            let allocate = |ty: &Type| match old.and_then(|old| reused(old, storage[slot], ty)) {
                Some(view) => Ok(view),
                None => Value::zeros(context, storage[slot], ty),
            };
            types.get(slot).as_ref().map(allocate).transpose()
        };
        let destinations: Vec<_> =
            graph.outputs.iter().enumerate().map(allocate).collect::<Result<_>>()?;
        let output = |(destination, &slot): (&Option<Value>, &usize)| {
            destination.clone().map_or_else(|| NDArray::pending(storage[slot]), NDArray::from)
        };
        let outputs = destinations.iter().zip(&graph.outputs).map(output).collect();
        Ok(Self {
            program,
            context,
            bindings,
            inputs,
            destinations,
            outputs,
            numpy,
            last_forward: Mutex::default(),
            differentiates_inference: AtomicBool::new(false),
            monitor: Mutex::default(),
        })
    }

    pub fn simplified(&self) -> &Symbol {
        &self.program.simplified
    }

    pub fn graph(&self) -> &Indexed {
        &self.program.graph
    }

    /// The arguments, or the auxiliary states.
    pub fn bindings(&self, auxiliary: bool) -> impl Iterator<Item = &Binding> {
        self.graph().inputs(auxiliary).map(|input| &self.bindings[input])
    }

    /// Each input's dtype, with its name.
    pub(super) fn dtypes(&self) -> Vec<(&str, DType)> {
        let names = (0..).map(|input| self.graph().variable(input).name.as_str());
        self.bindings.iter().zip(names).map(|(bound, name)| (name, bound.value.dtype())).collect()
    }

    /// The output arrays, which each forward pass overwrites.
    pub fn outputs(&self) -> &[NDArray] {
        &self.outputs
    }

    pub fn set_monitor(&self, monitor: Option<Monitor>) {
        *lock(&self.monitor) = monitor;
    }

    fn has_gradients(&self) -> bool {
        self.inputs.iter().any(|input| input.entry.is_some())
    }

    /// Runs the forward pass. Inference is not recorded on the tape, so that it is as fast as on an
    /// executor without gradients, unless it could not be repeated or a backward pass is likely.
    pub fn forward(&self, training: bool) -> Result<()> {
        // The last pass's values are released before this one needs the memory.
        let mut snapshot = std::mem::take(&mut *lock(&self.last_forward)).into_snapshot();
        let monitor = lock(&self.monitor).clone();
        let mut run = Run { monitor: monitor.as_ref(), ..self.run(training) };
        if run.record
            && !training
            && !self.differentiates_inference.swap(false, Relaxed)
            && (snapshot.is_some() || self.has_room_for_snapshot()?)
            && self.program.is_repeatable(&Run { record: false, ..run })?
        {
            snapshot.get_or_insert_default().update(&self.inputs)?;
            run.record = false;
        } else {
            snapshot = None;
        }
        let outputs = self.program.run(&run)?;
        let results = outputs.iter().map(|output| output.value.clone().into());
        self.outputs.iter().zip(results).for_each(|(output, result)| output.receive(result));
        *lock(&self.last_forward) =
            snapshot.map_or(Forward::Recorded { outputs, training }, Forward::Unrecorded);
        Ok(())
    }

    fn has_room_for_snapshot(&self) -> Result<bool> {
        let bytes: usize = self.inputs.iter().map(|input| input.value.ty().bytes()).sum();
        Ok(bytes <= SNAPSHOT_BYTES || bytes <= saved_bytes(self.graph(), &self.inputs, self.numpy)?)
    }

    fn run(&self, training: bool) -> Run<'_> {
        Run {
            context: self.context,
            inputs: &self.inputs,
            destinations: &self.destinations,
            mode: Mode::new(training, self.numpy).on(self.context.device(), self.has_gradients()),
            record: self.has_gradients(),
            monitor: None,
        }
    }

    /// The outputs of the last forward pass, with their tape entries. If there has been no forward
    /// pass, one runs in the given mode.
    fn recorded_outputs(&self, training: bool) -> Result<Arrays> {
        let last = lock(&self.last_forward).clone();
        match last {
            Forward::Recorded { outputs, training } => {
                self.differentiates_inference.fetch_or(!training, Relaxed);
                return Ok(outputs);
            }
            Forward::Unrecorded(Snapshot { arrays, .. }) => {
                let outputs = self.program.run(&Run {
                    inputs: &arrays,
                    destinations: &[],
                    ..self.run(false)
                })?;
                *lock(&self.last_forward) = Forward::Recorded { outputs, training: false };
            }
            Forward::None => {
                self.differentiates_inference.fetch_or(!training, Relaxed);
                self.forward(training)?;
            }
        }
        self.recorded_outputs(training)
    }

    /// Runs the forward pass if there has been none. Outputs past the given head gradients have
    /// gradients of one, and head gradients past the outputs are ignored, as in MXNet.
    pub fn backward(&self, heads: &[Option<Value>], training: bool) -> Result<()> {
        if !self.has_gradients() {
            return Ok(());
        }
        let outputs = self.recorded_outputs(training)?;
        let gradients =
            heads.iter().map(|head| head.clone().map(Array::from)).chain(std::iter::repeat(None));
        let heads: Vec<_> = outputs.into_iter().zip(gradients).collect();
        backward::backward(&heads, Options { retain_graph: true, create_graph: false, training })
    }

    /// A description for people. Module parses the number in its last line but one, which is the
    /// size of the outputs and of the saved tensors.
    pub fn describe(&self) -> Result<String> {
        let outputs = self.destinations.iter().flatten().map(|output| output.stored().ty().bytes());
        let bytes = outputs.sum::<usize>().saturating_add(saved_bytes(
            self.graph(),
            &self.inputs,
            self.numpy,
        )?);
        Ok(format!(
            "{}Total {} MB allocated\nTotal 0 TempSpace resource requested\n",
            self.simplified().describe()?,
            bytes >> 20
        ))
    }
}

/// Reuses an old array for this type: the array itself if it is sparse and matches, or a view of
/// its start if it is dense and large enough.
pub(super) fn reused(old: &Value, storage: StorageType, ty: &Type) -> Option<Value> {
    match old {
        _ if old.storage_type() != storage || old.dtype() != ty.dtype => None,
        Value::Dense(tensor) => tensor.reshaped(&ty.shape).ok().map(Value::from),
        Value::Sparse(_) => (old.ty() == ty).then(|| old.clone()),
    }
}
