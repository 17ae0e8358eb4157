//! The operators that frontends register for Custom.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use base::cache::Cache;
use base::sync::lock;
use base::{Context, DType, PartialShape, StorageType, Type, mode};
use engine::profiler;
use ops::{Arguments, Attributes, Configured, Facts, Forwarded, Method};
use tensor::Value;

use super::callbacks::{Callbacks, ShapeLists, WRITE, exchange_shapes, to_names};
use super::frontend::{Frontend, Hosted, Signature, new_outputs};
use super::types::*;
use crate::capi::api::CustomOpCallbacks::*;
use crate::capi::api::CustomOpPropCallbacks::*;
use crate::capi::boundary::*;
use crate::runtime::NDArray;
use crate::runtime::foreign::{Gradients, computing, deferred};

/// Tells a callback what each array is.
#[derive(Clone, Copy)]
enum Tag {
    Input = 0,
    Output = 1,
    InputGradient = 2,
    OutputGradient = 3,
    State = 4,
}

/// Defines what the operator Custom does when its parameter `op_type` has this value. `creator` is
/// called whenever such a call's parameters are parsed. A later definition replaces an earlier one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXCustomOpRegister(
    op_type: *const c_char, creator: CustomOpPropCreator,
) -> c_int {
    guard(|| {
        let (name, creator) =
            (text!(op_type)?, creator.ok_or_else(|| err!("argument 'creator' is NULL"))?);
        let op_type = c_string(name);
        let configure = move |attributes: &Attributes| {
            let strings = |text: fn(&(&str, &str)) -> CString| {
                attributes.iter().map(text).collect::<Vec<_>>()
            };
            let texts = [strings(|pair| c_string(pair.0)), strings(|pair| c_string(pair.1))];
            let [mut keys, mut values] = texts
                .each_ref()
                .map(|texts| texts.iter().map(|text| text.as_ptr()).collect::<Vec<_>>());
            let count = narrow(keys.len())?;
            let create = |list| {
                Ok(creator(op_type.as_ptr(), count, keys.as_mut_ptr(), values.as_mut_ptr(), list))
            };
            let properties =
                Callbacks::filled_by("create the operator", kCustomOpPropDelete as usize, create)?;
            Ok(Box::new(Hosted(CustomOperator::new(&op_type.to_string_lossy(), properties)?))
                as Box<dyn Configured>)
        };
        ops::define_custom(name, Arc::new(configure));
        Ok(())
    })
}

struct CustomOperator {
    op_type: Arc<str>,
    properties: Arc<Callbacks>,
    signature: Signature,
    /// The frontend's last object. It serves the next such call too, unless a backward pass may
    /// still need what it holds.
    last: Mutex<Option<Instance>>,
    /// The storage types of the outputs, by those of the inputs.
    storage_types: Cache<Vec<StorageType>, Vec<StorageType>>,
}

struct Instance {
    context: Context,
    types: Vec<Type>,
    callbacks: Arc<Callbacks>,
}

impl CustomOperator {
    unsafe fn new(op_type: &str, properties: Callbacks) -> Result<Self> {
        let names = |slot| -> Result<Vec<String>> {
            let mut list = null_mut();
            let call = |names: CustomOpListFunc, context| names(&mut list, context);
            properties.call(slot as usize, "list the operator's arrays", call)?;
            to_names(list.cast())
        };
        let signature = Signature::new(
            names(kCustomOpPropListArguments)?,
            names(kCustomOpPropListOutputs)?,
            names(kCustomOpPropListAuxiliaryStates)?,
        )?;
        let (last, storage_types) = (Mutex::default(), Cache::new(4));
        Ok(Self {
            op_type: op_type.into(),
            properties: properties.into(),
            signature,
            last,
            storage_types,
        })
    }

    unsafe fn instance(&self, context: Context, inputs: &[Value]) -> Result<Arc<Callbacks>> {
        let types: Vec<_> = inputs.iter().map(|input| input.ty().clone()).collect();
        let last = lock(&self.last).take();
        let reusable = last.filter(|last| {
            last.context == context
                && last.types == types
                && Arc::strong_count(&last.callbacks) == 1
        });
        let instance = match reusable {
            Some(last) => last.callbacks,
            None => Arc::new(self.create(context, &types)?),
        };
        let _replaced =
            lock(&self.last).replace(Instance { context, types, callbacks: instance.clone() });
        Ok(instance)
    }

    unsafe fn create(&self, context: Context, types: &[Type]) -> Result<Callbacks> {
        let mut shapes = ShapeLists::new(types.iter().map(|ty| &ty.shape[..]))?;
        let (sizes, ranks) = (shapes.pointers.as_mut_ptr(), shapes.ranks.as_ptr());
        let dtypes: Vec<_> = types.iter().map(|ty| ty.dtype.code()).collect();
        let (context, count, what) =
            (c_string(&context.to_string()), narrow(types.len())?, "set the operator up");
        Callbacks::filled_by(what, kCustomOpDelete as usize, |list| {
            let create = |create: CustomOpCreateFunc, state| {
                create.map_or(0, |create| {
                    create(context.as_ptr(), count, sizes, ranks, dtypes.as_ptr(), list, state)
                })
            };
            self.properties.call(kCustomOpPropCreateOperator as usize, what, create).map(|()| 1)
        })
    }

    /// Which of the output gradients, the arguments and the outputs the backward pass reads.
    unsafe fn dependencies(&self) -> Result<Vec<bool>> {
        let (outputs, arguments) = (self.signature.outputs.len(), self.signature.arguments.len());
        let ids: Vec<c_int> = (0..narrow(2 * outputs + arguments)?).collect();
        let [heads, inputs, results] =
            [0, outputs, outputs + arguments].map(|first| ids[first..].as_ptr());
        let (mut count, mut needed) = (0, null_mut());
        let declare = |declare: CustomOpBwdDepFunc, context| {
            declare(heads, inputs, results, &mut count, &mut needed, context)
        };
        self.properties.call(
            kCustomOpPropDeclareBackwardDependency as usize,
            "declare dependencies",
            declare,
        )?;
        let needed = list!(needed, count)?;
        Ok(ids.iter().map(|id| needed.contains(id)).collect())
    }
}

impl Frontend for CustomOperator {
    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn infer_shapes(&self, known: &[PartialShape], numpy: bool) -> Result<Vec<PartialShape>> {
        // SAFETY: the slot has this type, and on success each entry points at as many sizes as its rank.
        unsafe {
            exchange_shapes(known, numpy, |ranks, sizes| {
                let infer = |infer: CustomOpInferShapeFunc, context| {
                    infer(known.len() as c_int, ranks, sizes, context)
                };
                self.properties.call(kCustomOpPropInferShape as usize, "infer shapes", infer)
            })
        }
    }

    fn infer_dtypes(&self, facts: &mut Facts<Option<DType>>) -> Result<()> {
        let slot = kCustomOpPropInferType as usize;
        if !self.properties.has(slot) {
            return facts.unify(0..facts.inputs.len(), 0..facts.outputs.len()).map(drop);
        }
        self.signature.infer(facts, |known| {
            let mut codes: Vec<_> =
                known.iter().map(|dtype| dtype.map_or(-1, DType::code)).collect();
            // SAFETY: the slot takes codes.
            unsafe { self.exchange_codes(slot, "infer dtypes", &mut codes)? };
            codes.into_iter().map(DType::from_optional_code).collect()
        })
    }

    fn method_for(&self, inputs: &[StorageType]) -> Result<Method<'_>> {
        // SAFETY: the frontend vouched for its callbacks when it registered them.
        let outputs =
            self.storage_types.get_or_make(inputs, || unsafe { self.output_storage(inputs) })?;
        let storage_types = outputs.clone();
        let method = Method::new(StorageType::Dense, move |a| self.forward(a, &storage_types));
        Ok(Method { outputs: outputs.into(), ..method })
    }

    fn without_state(&self) -> Option<Self> {
        Some(Self {
            op_type: self.op_type.clone(),
            properties: self.properties.clone(),
            signature: self.signature.clone(),
            last: Mutex::default(),
            storage_types: Cache::new(4),
        })
    }
}

impl CustomOperator {
    fn forward(
        &self, call: &Arguments<Value>, storage_types: &[StorageType],
    ) -> Result<Forwarded<Value>> {
        let &Arguments { context, inputs, mode, wanted, .. } = call;
        let outputs = new_outputs(call, storage_types)?;
        let record = wanted.contains(&true);
        let (arguments, states) = inputs.split_at(self.signature.arguments.len());
        let arrays = [
            tagged(Tag::Input, arguments),
            tagged(Tag::Output, &outputs),
            tagged(Tag::State, states),
        ]
        .concat();
        // SAFETY: the frontend vouched for its callbacks when it registered them.
        let (instance, needed) = unsafe {
            (self.instance(context, inputs)?, record.then(|| self.dependencies()).transpose()?)
        };
        // SAFETY: as above.
        let forward = || unsafe {
            let slot = kCustomOpForward as usize;
            compute(&instance, slot, "run forward", arrays, outputs.len(), mode.training)
        };
        deferred(inputs, &outputs, || profiler::callback(|| self.op_type.to_string(), forward))?;

        let pullback = needed.map(|needed| -> Result<_> {
            let mut kept = [tagged(Tag::Input, arguments), tagged(Tag::Output, &outputs)].concat();
            kept.iter_mut()
                .zip(&needed[outputs.len()..])
                .for_each(|((_, array), &needed)| _ = array.take_if(|_| !needed));
            let (states, mut gradients) =
                (tagged(Tag::State, states), Gradients::new(context, arguments, &outputs));
            let heads = needed[..outputs.len()].iter().filter(|&&needed| needed).count();
            // SAFETY: as above.
            gradients.storage_types = unsafe { self.gradient_storage(heads, &kept, &states)? };
            let op_type = self.op_type.clone();
            Ok(Box::new(move |heads: &[Option<Value>]| {
                gradients.compute(heads, |heads, results| {
                    let arrays = [
                        &tagged(Tag::OutputGradient, heads)[..],
                        &kept,
                        &tagged(Tag::InputGradient, results),
                        &states,
                    ]
                    .concat();
                    let (slot, training) = (kCustomOpBackward as usize, mode::is_training());
                    // SAFETY: as above.
                    let backward = || unsafe {
                        compute(&instance, slot, "run backward", arrays, results.len(), training)
                    };
                    profiler::callback(|| format!("_backward_{op_type}"), backward)
                })
            }) as ops::Pullback<Value>)
        });
        Ok(Forwarded { outputs: outputs.into(), pullback: pullback.transpose()? })
    }

    /// Shows codes of dtypes or storage types to a slot, which may replace them.
    unsafe fn exchange_codes(&self, slot: usize, what: &str, codes: &mut [c_int]) -> Result<()> {
        let (count, codes) = (codes.len() as c_int, codes.as_mut_ptr());
        self.properties
            .call(slot, what, |infer: CustomOpInferTypeFunc, context| infer(count, codes, context))
    }

    unsafe fn output_storage(&self, inputs: &[StorageType]) -> Result<Vec<StorageType>> {
        let Signature { arguments, outputs, states } = &self.signature;
        let (first, outputs) = (arguments.len(), outputs.len());
        let slot = kCustomOpPropInferStorageType as usize;
        // A wrong number of inputs is reported later.
        if !self.properties.has(slot) || inputs.len() != first + states.len() {
            return Ok(vec![StorageType::Dense; outputs]);
        }
        let mut codes: Vec<_> = inputs.iter().map(|input| input.code()).collect();
        codes.splice(first..first, vec![-1; outputs]);
        self.exchange_codes(slot, "infer storage types", &mut codes)?;
        codes[first..first + outputs].iter().copied().map(StorageType::from_code).collect()
    }

    /// From the arrays that the backward pass reads, the outputs' dense gradients aside.
    unsafe fn gradient_storage(
        &self, heads: usize, kept: &Tagged, states: &Tagged,
    ) -> Result<Vec<StorageType>> {
        let (slot, count) =
            (kCustomOpPropBackwardInferStorageType as usize, self.signature.arguments.len());
        if !self.properties.has(slot) {
            return Ok(Vec::new());
        }
        let known = |arrays: &Tagged| {
            let code = |(tag, array): &(Tag, Option<Value>)| {
                Some((*tag, array.as_ref()?.storage_type().code()))
            };
            arrays.iter().filter_map(code).collect::<Vec<_>>()
        };
        let dense = StorageType::Dense.code();
        let read = [vec![(Tag::OutputGradient, dense); heads], known(kept)].concat();
        let all = [&read[..], &vec![(Tag::InputGradient, dense); count], &known(states)].concat();
        let (mut tags, mut codes): (Vec<_>, Vec<_>) =
            all.into_iter().map(|(tag, code)| (tag as c_int, code)).unzip();
        let infer = |infer: CustomOpBackwardInferStorageTypeFunc, context| {
            infer(codes.len() as c_int, codes.as_mut_ptr(), tags.as_mut_ptr(), context)
        };
        self.properties.call(slot, "infer the gradients' storage types", infer)?;
        codes[read.len()..][..count].iter().copied().map(StorageType::from_code).collect()
    }
}

/// `None` becomes a placeholder.
type Tagged = Vec<(Tag, Option<Value>)>;

fn tagged(tag: Tag, arrays: &[Value]) -> Tagged {
    arrays.iter().map(|array| (tag, Some(array.clone()))).collect()
}

/// Calls a forward or backward callback, which frees the handles that it is given.
unsafe fn compute(
    instance: &Callbacks, slot: usize, what: &str, arrays: Tagged, results: usize, training: bool,
) -> Result<()> {
    let call = |compute: CustomOpFBFunc, context| {
        let handle = |(tag, array): (Tag, Option<Value>)| {
            (tag as c_int, new_handle(NDArray::or_placeholder(array)))
        };
        let (mut tags, mut handles): (Vec<_>, Vec<_>) = arrays.into_iter().map(handle).unzip();
        let requests = vec![WRITE; results];
        compute(
            tags.len() as c_int,
            handles.as_mut_ptr(),
            tags.as_mut_ptr(),
            requests.as_ptr(),
            training.into(),
            context,
        )
    };
    computing(training, || instance.call(slot, what, call)).map_err(|error| error.about("Custom"))
}
