//! An extension's operator with its parameters, as inference and autograd see it.

use std::ffi::{CString, c_uint};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use base::sync::lock;
use base::{Context, DType, PartialShape, ResultExt, StorageType, Type};
use ir::Val;
use ops::{
    Args, Arguments, Attributes, Configured, Fact, Facts, Forwarded, Key, Method, Scalars, Storages,
};
use tensor::Value;

use super::abi::{Callee, InferCodes};
use super::call::{Call, Entry};
use super::registration::{Registration, kind_of};
use crate::capi::api::{ShapeLists, new_outputs};
use crate::capi::boundary::*;
use crate::runtime::foreign::Gradients;

/// An operator's parameters as C strings.
pub struct Parameters {
    pub registration: &'static Registration,
    pub keys: Vec<*const c_char>,
    pub values: Vec<*const c_char>,
    _texts: Vec<[CString; 2]>,
}

// SAFETY: the pointers are to its own texts, which never change.
unsafe impl Send for Parameters {}
// SAFETY: as above.
unsafe impl Sync for Parameters {}

/// Calls one of the library's functions with a callee, the parameters and further arguments.
macro_rules! ask {
    ($parameters:expr, $what:expr, $function:expr, $callee:expr, $($argument:expr),+) => {{
        let Parameters { registration, keys, values, .. } = &**$parameters;
        let (callee, count) = ($callee.ok_or_else(|| err!("it cannot {}", $what))?, keys.len() as c_int);
        let call = || $function(callee, keys.as_ptr(), values.as_ptr(), count, $($argument),+);
        registration.extension.call($what, call)
    }};
}

/// A C++ object that a stateful operator has created.
pub struct State {
    pub address: usize,
    destroy: unsafe extern "C" fn(usize),
    context: Context,
    types: Vec<Type>,
}

impl Drop for State {
    fn drop(&mut self) {
        if !SHUT_DOWN.load(Relaxed) {
            // SAFETY: the library created the object, and nothing else holds it.
            unsafe { (self.destroy)(self.address) };
        }
    }
}

pub struct Operator {
    parameters: Arc<Parameters>,
    inputs: usize,
    outputs: usize,
    mutated: Vec<usize>,
    /// The last state. It serves the next such call too, unless a backward pass may still need it.
    last: Mutex<Option<Arc<State>>>,
}

impl Operator {
    pub unsafe fn new(
        registration: &'static Registration, attributes: &Attributes,
    ) -> Result<Self> {
        ensure!(
            !registration.is_subgraph,
            "it stands for a partitioner's subgraph, which mxrs does not run"
        );
        let texts: Vec<_> =
            attributes.iter().map(|&(key, value)| [key, value].map(c_string)).collect();
        let [keys, values] =
            [0, 1].map(|side| texts.iter().map(|pair| pair[side].as_ptr()).collect());
        let parameters = &Arc::new(Parameters { registration, keys, values, _texts: texts });
        let functions = registration.extension.functions;

        let [mut inputs, mut outputs] = [-1; 2];
        ask!(
            parameters,
            "parse the parameters",
            functions._opCallParseAttrs,
            registration.parse,
            &mut inputs,
            &mut outputs
        )?;
        let (inputs, outputs) = (count!(inputs)?, count!(outputs)?);
        ensure!(outputs > 0, "it needs at least one output");

        let (mut list, mut count) = (null_mut(), 0);
        if let callee @ Some(_) = registration.list_mutated {
            ask!(
                parameters,
                "list the mutated inputs",
                functions._opCallMutateInputs,
                callee,
                &mut list,
                &mut count
            )?;
        }
        let position = |&at: &c_int| usize::try_from(at).ok().filter(|&at| at < inputs);
        let mutated: Option<Vec<_>> = list!(list, count)?.iter().map(position).collect();
        (functions._opCallFree)(list.cast());
        let mutated = mutated.ok_or_else(|| err!("it mutates an input that it does not have"))?;
        Ok(Self {
            parameters: parameters.clone(),
            inputs,
            outputs,
            mutated,
            last: Mutex::default(),
        })
    }

    fn registration(&self) -> &'static Registration {
        self.parameters.registration
    }

    /// Applies one of the extension's rules, once it has something to go by. It may fail for as long as
    /// some inputs are unknown.
    fn infer<T: Fact>(
        &self, facts: &mut Facts<T>, ask: impl FnOnce(&[T]) -> Result<Vec<T>>,
    ) -> Result<()> {
        let known = facts.inputs.iter().filter(|fact| fact.is_known()).count();
        let is_complete = known == facts.inputs.len();
        if known == 0 && !is_complete {
            return Ok(());
        }
        let mut inputs = match ask(facts.inputs) {
            Err(_) if !is_complete => return Ok(()),
            answer => answer?,
        };
        let outputs = inputs.split_off(facts.inputs.len());
        inputs.into_iter().enumerate().try_for_each(|(at, fact)| facts.set_input(at, fact))?;
        outputs.into_iter().enumerate().try_for_each(|(at, fact)| facts.set_output(at, fact))
    }

    /// The shapes of the inputs and then the outputs.
    unsafe fn ask_shapes(&self, known: &[PartialShape], numpy: bool) -> Result<Vec<PartialShape>> {
        let functions = self.registration().extension.functions;
        let given =
            ShapeLists::<c_uint>::new(known.iter().map(|it| it.to_abi(false).unwrap_or_default()))?;
        let [mut inputs, mut outputs] = [(null_mut(), null_mut()); 2];
        #[rustfmt::skip]
        ask!(
            &self.parameters, "infer shapes", functions._opCallInferShape, self.registration().infer_shapes,
            given.pointers.as_ptr(), given.ranks.as_ptr(), known.len() as c_int,
            &mut inputs.0, &mut inputs.1, &mut outputs.0, &mut outputs.1, self.outputs as c_int
        )?;
        // The library writes an unknown size as 0, and an unknown rank as none, in either mode.
        let numpy = numpy && known.iter().all(PartialShape::is_known);
        let mut shapes = Vec::new();
        for ((lists, ranks), count) in [(inputs, known.len()), (outputs, self.outputs)] {
            for (&sizes, &rank) in list!(lists, count)?.iter().zip(list!(ranks, count)?) {
                let dims: Vec<_> = list!(sizes, rank)?.iter().map(|&size| size.into()).collect();
                shapes.push(PartialShape::from_abi(&dims, numpy));
                (functions._opCallFree)(sizes.cast());
            }
            [lists.cast(), ranks.cast()].into_iter().for_each(|it| (functions._opCallFree)(it));
        }
        shapes.into_iter().collect()
    }

    unsafe fn state(&self, context: Context, inputs: &[Value]) -> Result<Option<Arc<State>>> {
        let Registration { create_state, extension, .. } = self.registration();
        if create_state.is_empty() {
            return Ok(None);
        }
        let types: Vec<_> = inputs.iter().map(|input| input.ty().clone()).collect();
        let mut last = lock(&self.last);
        last.take_if(|it| it.context != context || it.types != types || Arc::strong_count(it) > 1);
        if last.is_none() {
            let shapes = ShapeLists::<c_uint>::new(types.iter().map(|ty| &ty.shape[..]))?;
            let dtypes: Vec<_> = types.iter().map(|ty| ty.dtype.code()).collect();
            let (callee, mut address) = (create_state.on(context.device(), "CreateOpState")?, 0);
            super::call::bind(context)?;
            #[rustfmt::skip]
            ask!(
                &self.parameters, "create a state", extension.functions._opCallCreateOpState, Some(callee),
                kind_of(context.device()).as_ptr(), context.codes().1,
                shapes.pointers.as_ptr(), shapes.ranks.as_ptr(), types.len() as c_int, dtypes.as_ptr(), &mut address
            )?;
            ensure!(address != 0, "the extension created no state");
            let destroy = extension.functions._opCallDestroyOpState;
            *last = Some(Arc::new(State { address, destroy, context, types }));
        }
        Ok(last.clone())
    }

    unsafe fn forward(
        &self, call: &Arguments<Value>, storage: &[StorageType],
    ) -> Result<Forwarded<Value>> {
        let (context, inputs) = (call.context, call.inputs);
        let (parameters, state) = (self.parameters.clone(), self.state(context, inputs)?);
        let outputs = new_outputs(call, storage)?;
        let entry = Entry::new(&parameters, state.as_deref(), context.device(), true)?;
        Call { context, inputs, outputs: &outputs, mutated: &self.mutated }.run(entry)?;
        if !call.wanted.contains(&true) {
            return Ok(Forwarded::with_zero_gradient(outputs));
        }

        let (saved, counts) = ([inputs, &outputs].concat(), [inputs.len(), outputs.len()]);
        let pullback = move |heads: &[Option<Value>]| {
            let entry = Entry::new(&parameters, state.as_deref(), context.device(), false)
                .about(|| parameters.registration.name)?;
            let mut gradients = Gradients::new(context, &saved[..counts[0]], &saved[counts[0]..]);
            let mut read = vec![StorageType::Dense; counts[1]];
            read.extend(saved.iter().map(Value::storage_type));
            gradients.storage_types = output_storage(&parameters, &read, counts[0])?;
            gradients.compute(heads, |heads, outputs| {
                Call { context, inputs: &[heads, &saved].concat(), outputs, mutated: &[] }
                    .run(entry)
            })
        };
        Ok(Forwarded { outputs: outputs.into(), pullback: Some(Box::new(pullback)) })
    }
}

/// The codes of the inputs and then of `outputs` outputs.
unsafe fn ask_codes(
    parameters: &Arc<Parameters>, what: &str, (function, callee): (InferCodes, Option<Callee>),
    mut codes: Vec<c_int>, outputs: usize,
) -> Result<Vec<c_int>> {
    let inputs = codes.len();
    codes.resize(inputs + outputs, -1);
    let first = codes.as_mut_ptr();
    ask!(
        parameters,
        what,
        function,
        callee,
        first,
        inputs as c_int,
        first.add(inputs),
        outputs as c_int
    )?;
    Ok(codes)
}

unsafe fn output_storage(
    parameters: &Arc<Parameters>, inputs: &[StorageType], outputs: usize,
) -> Result<Vec<StorageType>> {
    let &Registration { extension, infer_storage, .. } = parameters.registration;
    if infer_storage.is_none() {
        ensure!(inputs.iter().all(|&it| it == StorageType::Dense), "it takes only dense arrays");
        return Ok(vec![StorageType::Dense; outputs]);
    }
    let (rule, codes) =
        ((extension.functions._opCallInferSType, infer_storage), inputs.iter().map(|it| it.code()));
    let codes = ask_codes(parameters, "infer storage types", rule, codes.collect(), outputs)?;
    codes[inputs.len()..].iter().map(|&code| StorageType::from_code(code.max(0))).collect()
}

fn numbered(stem: &str, count: usize) -> Vec<String> {
    (0..count)
        .map(|index| if count == 1 { stem.into() } else { format!("{stem}{index}") })
        .collect()
}

// Whoever loaded the library vouched for it, which is the reason for each `unsafe` here.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Configured for Operator {
    fn input_names(&self) -> Vec<String> {
        numbered("data", self.inputs)
    }

    fn output_names(&self) -> Vec<String> {
        numbered("output", self.outputs)
    }

    fn visible_outputs(&self) -> usize {
        self.outputs
    }

    fn mutated_inputs(&self) -> Vec<usize> {
        self.mutated.clone()
    }

    fn shapes(&self, facts: &mut Facts<PartialShape>) -> Result<()> {
        let numpy = facts.numpy;
        self.infer(facts, |known| unsafe { self.ask_shapes(known, numpy) })
    }

    fn dtypes(&self, facts: &mut Facts<Option<DType>>) -> Result<()> {
        let &Registration { extension, infer_dtypes, .. } = self.registration();
        self.infer(facts, |known| {
            let codes = known.iter().map(|dtype| dtype.map_or(-1, DType::code)).collect();
            let rule = (extension.functions._opCallInferType, infer_dtypes);
            let codes =
                unsafe { ask_codes(&self.parameters, "infer dtypes", rule, codes, self.outputs)? };
            codes.into_iter().map(DType::from_optional_code).collect()
        })
    }

    fn method(&self, storages: &Storages) -> Result<Option<Method<'_>>> {
        // The extension would read past a list that is too short. The caller reports the count.
        let outputs = match storages.inputs.len() == self.inputs {
            true => unsafe { output_storage(&self.parameters, storages.inputs, self.outputs)? },
            false => Vec::new(),
        };
        let storage = outputs.clone();
        let method =
            Method::new(StorageType::Dense, move |call| unsafe { self.forward(call, &storage) });
        Ok(Some(Method { outputs: outputs.into(), ..method }))
    }

    fn body(&self, _: &Args) -> Result<Vec<Val>> {
        bail!("internal error: an extension's operator cannot be traced")
    }

    fn key(&self, _: &mut Key) {}

    fn bind(&mut self, _: &mut Scalars) {}

    fn without_state(&self) -> Option<Arc<dyn Configured>> {
        let (parameters, mutated) = (self.parameters.clone(), self.mutated.clone());
        Some(Arc::new(Self { parameters, mutated, last: Mutex::default(), ..*self }))
    }
}
