//! An imperative call: from a frontend's strings and handles to one operator on arrays.

use base::mode::{self, Mode};
use base::{Context, Label, Result, ResultExt};
use engine::profiler;
use once_cell::sync::Lazy;
use ops::{Attributes, Operator, Placement, Scalars};
use smallvec::SmallVec;
use tensor::Value;

use super::application::{Application, records};
use super::operation::{Functions, Operation};
use super::tape::{Arrays, Origin};
use super::{Array, NDArray, require_on};

/// Runs an operator. Results go into `outputs`, or without any into new arrays, which are returned.
pub fn invoke(
    operator: &'static Operator, attributes: &Attributes, inputs: &[&NDArray], outputs: &[&NDArray],
) -> Result<Arrays> {
    let (name, run) = (|| operator.name(), || run(operator, attributes, inputs, outputs));
    let results = profiler::operator(|| Label::new(name()), run).about(name)?;
    Ok(deliver(results, inputs, outputs))
}

/// Hands results to the arrays that were given for them, and returns the rest.
pub(super) fn deliver(results: Arrays, inputs: &[&NDArray], outputs: &[&NDArray]) -> Arrays {
    if let Some(entry) = results.first().and_then(|result| result.entry.as_ref()) {
        inputs.iter().for_each(|input| input.read_for(entry));
    }
    if outputs.is_empty() {
        return results;
    }
    let mut results = results.into_iter();
    outputs.iter().zip(&mut results).for_each(|(output, result)| output.receive(result));
    if results.len() == 0 { Arrays::new() } else { results.collect() }
}

/// The contents of the arrays given for a call's results; `None` for a placeholder.
pub(super) fn destinations(
    inputs: &[&NDArray], outputs: &[&NDArray], record: bool,
) -> Result<SmallVec<[Option<Value>; 2]>> {
    if mode::is_recording() {
        let recorded = if record { inputs } else { &[] };
        outputs.iter().try_for_each(|output| output.check_recordable(recorded))?;
    }
    // On the path of every call, and for so few items, `push` is far cheaper than `collect`.
    let mut destinations = SmallVec::new();
    outputs.iter().for_each(|output| destinations.push(output.try_value()));
    Ok(destinations)
}

fn run(
    operator: &'static Operator, attributes: &Attributes, handles: &[&NDArray],
    outputs: &[&NDArray],
) -> Result<Arrays> {
    static FUNCTIONS: Lazy<Functions> = Lazy::new(|| Functions::new(32 << 20));

    let count = operator.count_parameter.map(|key| (key, handles.len().to_string()));
    let counted = count.as_ref().map(|(key, count)| [attributes, &[(*key, count)]].concat());
    let attributes = counted.as_deref().unwrap_or(attributes);
    let mut configured = operator.configure(attributes)?;
    let mut inputs = SmallVec::<[Array; 4]>::new();
    for (position, handle) in handles.iter().enumerate() {
        inputs.push(handle.array().about(|| format!("input {position}"))?);
    }
    let record = records(&inputs);
    let destinations = destinations(handles, outputs, record)?;

    let context = choose_context(operator, attributes, &inputs, &destinations)?;
    if operator.crosses_devices {
        if let ([from], [Some(to)], false) = (&inputs[..], &destinations[..], record)
            && from.value.ty() == to.ty()
        {
            to.assign(&from.value)?;
            return Ok([to.clone().into()].into_iter().collect());
        }
        inputs = inputs.iter().map(|input| input.on(context)).collect::<Result<_>>()?;
    }
    for (position, input) in inputs.iter().enumerate() {
        require_on(context, &input.value, || format!("input {position}"))?;
    }
    for (position, output) in destinations.iter().enumerate() {
        output
            .iter()
            .try_for_each(|output| require_on(context, output, || format!("output {position}")))?;
    }

    if record {
        // The backward pass may need the value that this call is about to overwrite.
        let overwritten =
            |input: &&mut Array| destinations.iter().flatten().any(|to| to.overlaps(&input.value));
        for input in inputs.iter_mut().filter(overwritten) {
            *input = input.copied()?;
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
    let mode = Mode::current(context.device());
    Operation { operator, configured: &*configured, mode, functions: &FUNCTIONS }.run(
        &call,
        &destinations,
        None,
    )
}

fn choose_context(
    operator: &Operator, attributes: &Attributes, inputs: &[Array], outputs: &[Option<Value>],
) -> Result<Context> {
    let of_input = inputs.first().map(|input| input.value.context());
    let of_output = outputs.iter().flatten().next().map(Value::context);
    let found =
        if operator.crosses_devices { of_output.or(of_input) } else { of_input.or(of_output) };
    match found {
        Some(context) => Ok(context.for_results()),
        None => {
            Ok(ops::lookup(attributes, "ctx", Some(Placement(None)))?.0.unwrap_or(Context::HOST))
        }
    }
}
