//! Runs one operator on arrays: as the plan of its body, or by the method that it chooses.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use base::mode::Mode;
use base::sync::lock;
use base::{DType, Label, Labels, PartialShape, Result, StorageType, Type, ensure, env};
use ir::Val;
use ops::{Arguments, Configured, Fact, Forwarded, Key, Method, Operator, Storages};
use plan::{Function, PlanCache};
use smallvec::SmallVec;
use tensor::{Tensor, Value, sparse};

use super::application::Application;
use super::tape::Arrays;
use super::{Array, extend_key};

pub type Functions = PlanCache<Key, Arc<Function>>;

pub struct Operation<'a> {
    pub operator: &'static Operator,
    pub configured: &'a dyn Configured,
    pub mode: Mode,
    /// The cache of traced bodies. Operations may share it only if their run-time scalars are
    /// bound.
    pub functions: &'a Functions,
}

impl Operation<'_> {
    /// Runs the operator. `destinations` is empty, or has an entry for each visible output or for
    /// every output. `types` are the outputs' types, if a graph's inference has found them already.
    pub fn run(
        &self, call: &Application, destinations: &[Option<Value>], types: Option<&[Option<Type>]>,
    ) -> Result<Arrays> {
        let mut inputs = SmallVec::<[_; 8]>::new();
        call.inputs.iter().for_each(|input| inputs.push(input.value.storage_type()));
        let output = destinations.first().and_then(|first| Some(first.as_ref()?.storage_type()));
        let Some(method) = self.configured.method(&Storages {
            inputs: &inputs,
            output,
            training: self.mode.training,
        })?
        else {
            return self.run_body(call, destinations);
        };
        if method.warns {
            warn_of_fallback(self.operator.name(), &inputs);
        }
        let run = || self.run_method(&method, call, destinations, types);
        // Only an operator that is not pure can call a frontend.
        if !self.operator.is_pure {
            return run();
        }
        let mutates = !self.configured.mutated_inputs().is_empty();
        sparse::in_turn(mutates || destinations.iter().any(Option::is_some), run)
    }

    fn run_method(
        &self, method: &Method, call: &Application, destinations: &[Option<Value>],
        types: Option<&[Option<Type>]>,
    ) -> Result<Arrays> {
        let mut results = match &method.kernel {
            None => self.run_body(call, destinations)?,
            Some(kernel) => self.run_kernel(kernel, call, destinations, types)?,
        };
        for (index, Array { value, .. }) in results.iter_mut().enumerate() {
            *value = match destinations.get(index) {
                Some(Some(destination)) => {
                    ensure!(
                        destination.ty() == value.ty(),
                        "the given output does not have the result's shape and dtype"
                    );
                    destination.assign(value).map(|()| destination.clone())?
                }
                _ => value.stored_as(method.output(index))?,
            };
        }
        Ok(results)
    }

    fn run_body(&self, call: &Application, destinations: &[Option<Value>]) -> Result<Arrays> {
        let address = std::ptr::from_ref(self.operator) as u64;
        let mut key = Key::from_slice(&[address, call.inputs.len() as u64]);
        self.configured.key(&mut key);
        let inputs = call.inputs.iter().map(|input| Some(&input.value));
        let arrays = inputs.chain(destinations.iter().map(Option::as_ref));
        extend_key(&mut key, call.context, self.mode, arrays);
        let trace = || Ok(self.trace(call, destinations)?.sized(call.record.is_some()));
        call.run_into(&self.functions.get_or_make(&key, trace)?, destinations)
    }

    fn run_kernel(
        &self, kernel: impl Fn(&Arguments<Value>) -> Result<Forwarded<Value>>, call: &Application,
        destinations: &[Option<Value>], types: Option<&[Option<Type>]>,
    ) -> Result<Arrays> {
        let results = self.count_results(call, destinations)?;
        let types =
            types.map_or_else(|| self.output_types(call, destinations), |t| Ok(t.into()))?;
        let inputs: Vec<_> = call.inputs.iter().map(|input| input.value.clone()).collect();
        let body = |tensors: &[Tensor]| {
            let inputs: Vec<_> = tensors.iter().cloned().map(Array::from).collect();
            let call = Application { inputs: &inputs, record: None, ..*call };
            self.run_body(&call, &[])?[0].value.to_dense()
        };
        let wanted = call.wanted();
        let arguments = Arguments {
            context: call.context,
            inputs: &inputs,
            outputs: &types,
            mode: self.mode,
            wanted: &wanted,
            destination: destinations.first().and_then(Option::as_ref),
            body: &body,
        };
        let mut arrays = match kernel(&arguments)? {
            Forwarded { outputs, pullback: None } if wanted.contains(&true) => {
                let entries = self.run_body(call, &[])?.into_iter().map(|dense| dense.entry);
                outputs
                    .into_iter()
                    .zip(entries)
                    .map(|(value, entry)| Array { value, entry })
                    .collect()
            }
            forwarded => call.adopt(forwarded),
        };
        arrays.truncate(results);
        Ok(arrays)
    }

    /// The number of outputs that the caller receives.
    fn count_results(&self, call: &Application, destinations: &[Option<Value>]) -> Result<usize> {
        let (names, given) = (self.configured.input_names(), call.inputs.len());
        ensure!(
            names.len() == given,
            "it takes {} inputs ({}), but {given} were given",
            names.len(),
            names.join(", ")
        );
        let (visible, given) = (self.configured.visible_outputs(), destinations.len());
        let fits = [0, visible, self.configured.output_names().len()].contains(&given);
        ensure!(fits, "it has {visible} outputs, but {given} were given");
        Ok(visible.max(given))
    }

    /// Infers each output's shape or dtype. Existing output arrays take part in the inference too.
    fn infer<T: Fact>(
        &self, call: &Application, destinations: &[Option<Value>], of: impl Fn(&Value) -> T,
    ) -> Result<Vec<T>> {
        let mut inputs: Vec<_> = call.inputs.iter().map(|input| of(&input.value)).collect();
        let mut outputs: Vec<_> =
            destinations.iter().map(|to| to.as_ref().map(&of).unwrap_or_default()).collect();
        outputs.resize(self.configured.output_names().len(), T::default());
        ops::infer(self.configured, &mut inputs, &mut outputs, self.mode.numpy)?;
        Ok(outputs)
    }

    /// Each output's type, where the rules give it.
    fn output_types(
        &self, call: &Application, destinations: &[Option<Value>],
    ) -> Result<Vec<Option<Type>>> {
        let shapes = self.infer(call, destinations, |value| PartialShape::from(value.shape()))?;
        let dtypes = self.infer(call, destinations, |value| Some(value.dtype()))?;
        let ty = |(shape, dtype): (PartialShape, Option<_>)| {
            Some(Type { dtype: dtype.unwrap_or(DType::F32), shape: shape.known()? })
        };
        Ok(shapes.into_iter().zip(dtypes).map(ty).collect())
    }

    fn trace(&self, call: &Application, destinations: &[Option<Value>]) -> Result<Function> {
        let results = self.count_results(call, destinations)?;
        let types: Option<Vec<_>> = self.output_types(call, destinations)?.into_iter().collect();
        let types = types.ok_or_else(ops::unknown_shape)?;
        let mut mutated = Vec::new();
        let mut graph = ir::trace(|| {
            let inputs: Vec<_> =
                call.inputs.iter().map(|input| Val::input(input.value.ty().clone())).collect();
            let traced = ops::trace(self.configured, &inputs, &types, self.mode)?;
            mutated.extend(traced.mutations.iter().map(|(input, _)| input));
            Ok(traced.outputs[..results]
                .iter()
                .copied()
                .chain(traced.mutations.iter().map(|(_, value)| *value))
                .collect())
        })?;
        // The caller names the operator in errors up to here; later errors rely on these labels.
        let labels = Labels::from(Label::new(self.operator.name()));
        graph.relabel(&|_| labels.clone());
        Ok(Function::new(graph, mutated, call.context.device())
            .with_likely_weights(self.likely_weights()))
    }

    /// The inputs that are a layer's parameters.
    fn likely_weights(&self) -> Vec<usize> {
        const NAMES: [&str; 7] =
            ["weight", "bias", "parameters", "gamma", "beta", "moving_mean", "moving_var"];
        let (names, joins_them) =
            (self.configured.input_names(), self.operator.name() == "_rnn_param_concat");
        let is_weight = |&at: &usize| joins_them || at > 0 && NAMES.contains(&&*names[at]);
        (0..names.len()).filter(is_weight).collect()
    }
}

/// Warns that an operator runs on dense copies, once for each operator and storage types.
fn warn_of_fallback(operator: &str, inputs: &[StorageType]) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    const SWITCH: &str = "MXNET_STORAGE_FALLBACK_LOG_VERBOSE";
    let inputs: Vec<_> = inputs.iter().map(StorageType::to_string).collect();
    let call = format!("operator = {operator}, input storage types = [{}]", inputs.join(", "));
    if env::flag(SWITCH, true) && lock(&SAID).insert(call.clone()) {
        env::warn(format_args!(
            "Storage type fallback detected: {call}. It runs on dense copies, which gives the \
             right result but takes more time and memory. {SWITCH}=0 silences this."
        ));
    }
}
