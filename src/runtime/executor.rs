//! A symbol bound to arrays. Its backward pass uses a tape of its own.

use std::sync::{Arc, Mutex};

use base::mode::{self, Mode};
use base::sync::lock;
use base::{Context, DType, Result, StorageType, Type, ensure};
use plan::Request;
use tensor::Value;

use super::backward::{self, Options};
use super::program::{Program, Run};
use super::rehearsal::kept_bytes;
use super::tape::{Arrays, Entry};
use super::types::Types;
use super::{Array, Monitor, NDArray, require_on};
use crate::symbol::{Indexed, Symbol};

/// The arrays of one input.
#[derive(Clone)]
pub struct Binding {
    pub value: Value,
    /// Never with [`Request::Null`].
    pub gradient: Option<(Value, Request)>,
}

pub struct Executor {
    pub(super) program: Arc<Program>,
    pub(super) context: Context,
    /// In the graph's order.
    pub(super) bindings: Vec<Binding>,
    inputs: Vec<Array>,
    /// `None` where the shape depends on the data.
    pub(super) destinations: Vec<Option<Value>>,
    outputs: Vec<NDArray>,
    numpy: bool,
    /// The last forward pass, if it was recorded.
    recorded: Mutex<Option<Arrays>>,
    monitor: Mutex<Option<Monitor>>,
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

    /// Each output is a view of the old one in its place, if that is large enough.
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
            kept_bytes(graph, &inputs, Mode::new(true, numpy))?;
        }
        let storage = graph.infer_storage(inputs.iter().map(|x| x.value.storage_type()))?.values;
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
            recorded: Mutex::default(),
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

    /// Each forward pass rewrites them.
    pub fn outputs(&self) -> &[NDArray] {
        &self.outputs
    }

    pub fn set_monitor(&self, monitor: Option<Monitor>) {
        *lock(&self.monitor) = monitor;
    }

    fn has_gradients(&self) -> bool {
        self.inputs.iter().any(|input| input.entry.is_some())
    }

    pub fn forward(&self, training: bool) -> Result<()> {
        self.run(training).map(drop)
    }

    fn run(&self, training: bool) -> Result<Arrays> {
        // The last pass's values are released before this one needs the memory.
        lock(&self.recorded).take();
        let monitor = lock(&self.monitor).clone();
        let results = self.program.run(&Run {
            context: self.context,
            inputs: &self.inputs,
            destinations: &self.destinations,
            mode: Mode::new(training, self.numpy).on(self.context.device(), self.has_gradients()),
            record: self.has_gradients(),
            monitor: monitor.as_ref(),
        })?;
        self.outputs
            .iter()
            .zip(&results)
            .for_each(|(output, result)| output.receive(result.value.clone().into()));
        *lock(&self.recorded) = Some(results.clone());
        Ok(results)
    }

    /// Runs the forward pass if there has been none. Outputs past the given head gradients have
    /// gradients of one, and head gradients past the outputs are ignored, as in MXNet.
    pub fn backward(&self, heads: &[Option<Value>], training: bool) -> Result<()> {
        if !self.has_gradients() {
            return Ok(());
        }
        let recorded = lock(&self.recorded).clone();
        let outputs = recorded.map_or_else(|| self.run(training), Ok)?;
        let gradients =
            heads.iter().map(|head| head.clone().map(Array::from)).chain(std::iter::repeat(None));
        let heads: Vec<_> = outputs.into_iter().zip(gradients).collect();
        backward::backward(&heads, Options { retain_graph: true, create_graph: false, training })
    }

    /// A listing for people. Module reads the number in its last line but one: the size of the
    /// outputs, and of what is kept for the backward pass.
    pub fn describe(&self) -> Result<String> {
        let outputs = self.destinations.iter().flatten().map(|output| output.stored().ty().bytes());
        // An error is left for the forward pass to raise.
        let kept = kept_bytes(self.graph(), &self.inputs, Mode::new(true, self.numpy));
        let bytes = outputs.chain(kept).sum::<usize>();
        Ok(format!(
            "{}Total {} MB allocated\nTotal 0 TempSpace resource requested\n",
            self.simplified().describe()?,
            bytes >> 20
        ))
    }
}

/// An old array as one of this type: itself, or a view of its start if it is dense and large enough.
pub(super) fn reused(old: &Value, storage: StorageType, ty: &Type) -> Option<Value> {
    match old {
        _ if old.storage_type() != storage || old.dtype() != ty.dtype => None,
        Value::Dense(tensor) => tensor.reshaped(&ty.shape).ok().map(Value::from),
        Value::Sparse(_) => (old.ty() == ty).then(|| old.clone()),
    }
}
