//! An imperative call: the plan of one operator.

use std::sync::Arc;

use smallvec::SmallVec;

use super::tape::{self, Application, Arrays, Origin};
use super::{Array, NDArray, extend_key, require_on};
use crate::base::cache::Cache;
use crate::base::mode::{self, Mode};
use crate::base::{Context, PartialShape, Result, ResultExt, StorageType, ensure, err};
use crate::ir::{self, Type, Val};
use crate::ops::{
    self, Arguments, Attributes, Configured, Fact, Key, Operator, Placement, Scalars,
};
use crate::plan::{Function, Target};
use crate::tensor::Tensor;

/// Runs an operator. Results go into `outputs`, or without any into new arrays, which are returned.
pub fn invoke(
    operator: &'static Operator, attributes: &Attributes, inputs: &[&NDArray], outputs: &[&NDArray],
) -> Result<Arrays> {
    let results = run(operator, attributes, inputs, outputs).about(|| operator.name())?;
    Ok(deliver(results, outputs))
}

/// Hands results to the arrays that were given for them, and returns the rest.
pub(super) fn deliver(results: Arrays, outputs: &[&NDArray]) -> Arrays {
    let mut results = results.into_iter();
    outputs.iter().zip(&mut results).for_each(|(output, result)| output.receive(result));
    results.collect()
}

/// The tensors of the arrays given for a call's results; `None` for a placeholder.
pub(super) fn destinations(
    outputs: &[&NDArray], record: bool,
) -> Result<SmallVec<[Option<Tensor>; 2]>> {
    if record {
        outputs.iter().try_for_each(|output| output.check_recordable())?;
    }
    Ok(outputs.iter().map(|output| output.try_tensor()).collect())
}

pub(super) fn targets(destinations: &[Option<Tensor>]) -> SmallVec<[Target; 2]> {
    destinations.iter().map(|tensor| tensor.clone().map_or(Target::New, Target::Write)).collect()
}

fn run(
    operator: &'static Operator, attributes: &Attributes, inputs: &[&NDArray], outputs: &[&NDArray],
) -> Result<Arrays> {
    static FUNCTIONS: Cache<Key, Arc<Function>> = Cache::new(4096);

    let count = operator.count_parameter.map(|key| (key, inputs.len().to_string()));
    let counted = count.as_ref().map(|(key, count)| [attributes, &[(*key, count)]].concat());
    let attributes = counted.as_deref().unwrap_or(attributes);
    let mut configured = operator.configure(attributes)?;
    let (mode, record) = (Mode::current(), mode::is_recording());
    let array =
        |(position, input): (usize, &&NDArray)| input.array().about(|| format!("input {position}"));
    let mut inputs: SmallVec<[Array; 4]> =
        inputs.iter().enumerate().map(array).collect::<Result<_>>()?;
    let destinations = destinations(outputs, record)?;

    let context = choose_context(operator, attributes, &inputs, &destinations)?;
    if operator.crosses_devices {
        if let ([from], [Some(to)], false) = (&inputs[..], &destinations[..], record)
            && from.tensor.ty() == to.ty()
        {
            to.copy_from(&from.tensor)?;
            return Ok([to.clone().into()].into_iter().collect());
        }
        inputs = inputs.iter().map(|input| tape::moved(input, context)).collect::<Result<_>>()?;
    }
    for (position, input) in inputs.iter().enumerate() {
        require_on(context, &input.tensor, || format!("input {position}"))?;
    }
    for (position, output) in destinations.iter().enumerate() {
        output
            .iter()
            .try_for_each(|output| require_on(context, output, || format!("output {position}")))?;
    }

    if record {
        // The backward pass may need the value that this call is about to overwrite.
        let overwritten =
            |input: &&mut Array| destinations.iter().flatten().any(|to| to.overlaps(&input.tensor));
        for input in inputs.iter_mut().filter(overwritten) {
            input.tensor = input.tensor.copied_to(context)?;
        }
    }

    let mut scalars = Scalars::new();
    configured.bind(&mut scalars);
    let owned = |&(key, value): &(&str, &str)| (key.into(), value.into());
    let origin = || Origin::Operators(vec![(operator, attributes.iter().map(owned).collect())]);
    let call = Application {
        context,
        inputs: &inputs,
        scalars: &scalars,
        record: record.then_some(&origin),
    };
    let signature =
        Signature { operator: &*configured, inputs: &inputs, destinations: &destinations, mode };
    if configured.is_opaque() {
        return signature.run_opaque(&call);
    }

    let mut key = Key::from_slice(&[std::ptr::from_ref(operator) as u64, inputs.len() as u64]);
    configured.key(&mut key);
    let tensors = inputs
        .iter()
        .map(|input| Some(&input.tensor))
        .chain(destinations.iter().map(Option::as_ref));
    extend_key(&mut key, context, mode, tensors);
    let function =
        FUNCTIONS.get_or_make(&key, || signature.trace(operator.name(), context).map(Arc::new))?;
    call.run(&function, &targets(&destinations))
}

fn choose_context(
    operator: &Operator, attributes: &Attributes, inputs: &[Array], outputs: &[Option<Tensor>],
) -> Result<Context> {
    let of_input = inputs.first().map(|input| input.tensor.context());
    let of_output = outputs.iter().flatten().next().map(Tensor::context);
    let found =
        if operator.crosses_devices { of_output.or(of_input) } else { of_input.or(of_output) };
    match found {
        Some(context) => Ok(context.for_results()),
        None => {
            Ok(ops::lookup(attributes, "ctx", Some(Placement(None)))?.0.unwrap_or(Context::HOST))
        }
    }
}

/// What inference starts from in an imperative call. An existing output takes part too.
struct Signature<'a> {
    operator: &'a dyn Configured,
    inputs: &'a [Array],
    destinations: &'a [Option<Tensor>],
    mode: Mode,
}

impl Signature<'_> {
    /// The number of outputs that the caller receives.
    fn results(&self) -> Result<usize> {
        let (names, given) = (self.operator.input_names(), self.inputs.len());
        ensure!(
            names.len() == given,
            "it takes {} inputs ({}), but {given} were given",
            names.len(),
            names.join(", ")
        );
        let (visible, given) = (self.operator.visible_outputs(), self.destinations.len());
        let fits = [0, visible, self.operator.output_names().len()].contains(&given);
        ensure!(fits, "it has {visible} outputs, but {given} were given");
        Ok(visible.max(given))
    }

    /// Each output's fact.
    fn infer<T: Fact>(&self, of: impl Fn(&Tensor) -> T) -> Result<Vec<T>> {
        let mut inputs: Vec<_> = self.inputs.iter().map(|input| of(&input.tensor)).collect();
        let mut outputs: Vec<_> = self
            .destinations
            .iter()
            .map(|tensor| tensor.as_ref().map(&of).unwrap_or_default())
            .collect();
        outputs.resize(self.operator.output_names().len(), T::default());
        ops::infer(self.operator, &mut inputs, &mut outputs, self.mode.numpy)?;
        Ok(outputs)
    }

    /// Each output's type, where the rules give it.
    fn output_types(&self) -> Result<Vec<Option<Type>>> {
        let storage = self.infer(|_| Some(StorageType::Dense))?;
        storage.into_iter().flatten().try_for_each(require_dense)?;
        let shapes = self.infer(|tensor| PartialShape::from(tensor.shape()))?;
        let dtypes = self.infer(|tensor| Some(tensor.dtype()))?;
        let ty = |(shape, dtype): (PartialShape, Option<_>)| {
            Some(Type { dtype: dtype.unwrap_or(crate::base::DType::F32), shape: shape.known()? })
        };
        Ok(shapes.into_iter().zip(dtypes).map(ty).collect())
    }

    fn trace(&self, name: &str, context: Context) -> Result<Function> {
        let results = self.results()?;
        let types: Option<Vec<_>> = self.output_types()?.into_iter().collect();
        let types = types.ok_or_else(|| {
            err!("the output's shape is unknown (outside NumPy mode, a size of 0 means unknown)")
        })?;
        let mut mutated = Vec::new();
        let mut graph = ir::record(|| {
            let inputs: Vec<_> =
                self.inputs.iter().map(|input| Val::input(input.tensor.ty().clone())).collect();
            let recorded = ops::record(self.operator, &inputs, &types, self.mode)?;
            mutated.extend(recorded.mutations.iter().map(|(input, _)| input));
            Ok(recorded.outputs[..results]
                .iter()
                .copied()
                .chain(recorded.mutations.iter().map(|(_, value)| *value))
                .collect())
        })?;
        // Errors up to here are named by the caller; later ones have only the node to go by.
        let source: Arc<str> = name.into();
        graph.nodes.iter_mut().for_each(|node| node.source = Some(source.clone()));
        Ok(Function::new(graph, mutated, context.device()))
    }

    fn run_opaque(&self, call: &Application) -> Result<Arrays> {
        let results = self.results()?;
        let mut outputs = run_opaque(self.operator, call, &self.output_types()?, self.mode)?;
        outputs.truncate(results);
        for (output, destination) in outputs.iter_mut().zip(self.destinations) {
            let Some(destination) = destination else { continue };
            ensure!(
                destination.ty() == output.tensor.ty(),
                "the given output does not have the result's shape and dtype"
            );
            destination.copy_from(&output.tensor)?;
            output.tensor = destination.clone();
        }
        Ok(outputs)
    }
}

pub(super) fn require_dense(storage: StorageType) -> Result<()> {
    ensure!(storage == StorageType::Dense, "{storage} arrays are not supported yet");
    Ok(())
}

pub(super) fn run_opaque(
    operator: &dyn Configured, call: &Application, outputs: &[Option<Type>], mode: Mode,
) -> Result<Arrays> {
    let inputs: Vec<_> = call.inputs.iter().map(|input| input.tensor.clone()).collect();
    let (context, record) = (call.context, call.record.is_some());
    Ok(call.adopt(operator.forward(&Arguments {
        context,
        inputs: &inputs,
        outputs,
        mode,
        record,
    })?))
}
