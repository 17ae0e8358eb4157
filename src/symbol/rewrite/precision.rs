//! Mixed precision: puts casts around the operators that gain from a half type, and around those
//! that need float32.

use base::{DType, Result, ensure};
use rustc_hash::FxHashMap;

use super::edit::attributes;
use crate::symbol::node::NodeData;
use crate::symbol::{Entry, Indexed, Inference, Inputs, Node, Symbol};

pub struct Options<'a> {
    /// The half type: float16 or bfloat16.
    pub half: DType,
    pub half_operators: Vec<&'a str>,
    pub float_operators: Vec<&'a str>,
    /// The operators whose inputs must agree, and are cast to the widest of their dtypes.
    pub widest_operators: Vec<&'a str>,
    /// Each is an operator, a parameter, and the values of that parameter for which it needs
    /// float32.
    pub float_when: Vec<(&'a str, &'a str, Vec<&'a str>)>,
    /// Nodes that stay in float32.
    pub excluded: Vec<&'a str>,
    /// The data inputs, with their dtypes.
    pub data: FxHashMap<&'a str, DType>,
    /// The parameters, whose `__dtype__` attribute is set to their new dtype.
    pub parameters: Vec<&'a str>,
    /// Whether a parameter is stored in the half type where that saves a cast.
    pub stores_half: bool,
}

enum Policy {
    Half,
    /// Casts the inputs to float32, except variables, which are taken to be float32 already.
    Float,
    FloatByParameter,
    Widest,
    Any,
}

impl Options<'_> {
    fn policy(&self, data: &NodeData) -> Policy {
        let is_met = |(operator, key, values): &(&str, &str, Vec<&str>)| {
            let value = data.attributes.get(*key).filter(|_| *operator == data.operator());
            value.is_some_and(|value| values.contains(&value.as_str()))
        };
        let is_in = |names: &[&str]| names.contains(&data.operator());
        match () {
            () if is_in(&self.float_operators) || self.excluded.contains(&&*data.name) => {
                Policy::Float
            }
            () if is_in(&self.half_operators) => Policy::Half,
            () if is_in(&self.widest_operators) => Policy::Widest,
            () if self.float_when.iter().any(is_met) => Policy::FloatByParameter,
            () => Policy::Any,
        }
    }
}

impl Symbol {
    /// A symbol that computes in mixed precision, and whose outputs are float32.
    pub fn with_mixed_precision(&self, options: &Options) -> Result<Self> {
        let half = options.half;
        ensure!(half.is_half(), "target_dtype must be float16 or bfloat16, not {half}");
        let graph = Indexed::new(self)?;
        options.data.keys().try_for_each(|name| graph.inputs_named(name).map(drop))?;

        let mut converter = Converter { options, forms: FxHashMap::default() };
        let mut converted = self.copy_with(|_, data| converter.convert(data).map(Some))?;
        for output in &mut converted.outputs {
            *output = converter.cast(output, DType::F32)?;
        }
        declare_dtypes(&converted, options).map(|()| converted)
    }
}

struct Converter<'a> {
    options: &'a Options<'a>,
    /// For a value of the new graph and a dtype: the value itself if it is known to have that
    /// dtype, or its cast.
    forms: FxHashMap<(usize, usize, DType), Entry>,
}

impl Converter<'_> {
    fn form(&self, value: &Entry, dtype: DType) -> Option<&Entry> {
        self.forms.get(&(value.node.id(), value.index, dtype))
    }

    fn note(&mut self, value: &Entry, dtype: DType) {
        self.forms.insert((value.node.id(), value.index, dtype), value.clone());
    }

    fn own_dtype(&self, value: &Entry) -> Option<DType> {
        let is_itself = |form: &Entry| form.node.id() == value.node.id();
        [self.options.half, DType::F32]
            .into_iter()
            .find(|&it| self.form(value, it).is_some_and(is_itself))
    }

    fn cast(&mut self, value: &Entry, dtype: DType) -> Result<Entry> {
        if let Some(form) = self.form(value, dtype) {
            return Ok(form.clone());
        }
        let name = format!("{}_amp_cast_{dtype}", value.name());
        let parameters = attributes(&[("dtype", dtype.name())]);
        let cast = NodeData::new("amp_cast", name, parameters, &[], vec![value.clone()])?;
        let cast = cast.into_outputs().remove(0);
        self.forms.insert((value.node.id(), value.index, dtype), cast.clone());
        Ok(cast)
    }

    fn convert(&mut self, data: &NodeData) -> Result<Vec<Entry>> {
        let (mut data, half) = (data.clone(), self.options.half);
        let (states, count) = (data.mutated_inputs(), data.outputs());
        let results = match self.options.policy(&data) {
            policy @ (Policy::Float | Policy::FloatByParameter) => {
                for (position, input) in data.inputs.iter_mut().enumerate() {
                    let is_float = matches!(policy, Policy::Float)
                        && input.node.is_variable()
                        && self.own_dtype(input).is_none()
                        && self.form(input, DType::F32).is_none();
                    if !is_float && !states.contains(&position) {
                        *input = self.cast(input, DType::F32)?;
                    }
                }
                vec![Some(DType::F32); count]
            }
            Policy::Half => {
                let (wanted, results) = dtypes_given(&data, Some(half), count);
                for (position, input) in data.inputs.iter_mut().enumerate() {
                    if states.contains(&position) || wanted[position].is_some_and(|it| it != half) {
                        continue;
                    }
                    if self.is_stored_half(input) {
                        self.note(input, half);
                    }
                    *input = self.cast(input, half)?;
                }
                results
            }
            Policy::Widest => vec![self.widen_inputs(&mut data)?; count],
            Policy::Any => {
                dtypes_given(&data, data.inputs.first().and_then(|it| self.own_dtype(it)), count).1
            }
        };
        let outputs = Node::new(data).entries(count);
        for (output, dtype) in outputs.iter().zip(results) {
            dtype.into_iter().for_each(|dtype| self.note(output, dtype));
        }
        Ok(outputs)
    }

    fn is_stored_half(&self, value: &Entry) -> bool {
        self.options.stores_half
            && value.node.is_variable()
            && !self.options.data.contains_key(&*value.name())
            && self.form(value, self.options.half).is_none()
    }

    /// Casts the inputs to their widest dtype, and returns that dtype if it is known before
    /// binding.
    fn widen_inputs(&mut self, data: &mut NodeData) -> Result<Option<DType>> {
        let dtypes: Option<Vec<_>> = data.inputs.iter().map(|it| self.own_dtype(it)).collect();
        let Some(dtypes) = dtypes else {
            let name = format!("{}_amp_multicast", data.inputs[0].name());
            let parameters = attributes(&[("num_outputs", &data.inputs.len().to_string())]);
            let inputs = std::mem::take(&mut data.inputs);
            data.inputs =
                NodeData::new("amp_multicast", name, parameters, &[], inputs)?.into_outputs();
            return Ok(None);
        };
        let widest = if dtypes.contains(&DType::F32) { DType::F32 } else { self.options.half };
        for input in &mut data.inputs {
            *input = self.cast(input, widest)?;
        }
        Ok(Some(widest))
    }
}

type DTypes = Vec<Option<DType>>;

/// The dtypes of an operator's inputs and outputs that follow from the dtype of its first input.
fn dtypes_given(data: &NodeData, first: Option<DType>, outputs: usize) -> (DTypes, DTypes) {
    let unknown = || (vec![None; data.inputs.len()], vec![None; outputs]);
    let (mut inputs, mut outputs) = unknown();
    let (Some(call), Some(_), [input, ..]) = (&data.call, first, &mut inputs[..]) else {
        return unknown();
    };
    *input = first;
    let inferred = ops::infer(&*call.configured, &mut inputs, &mut outputs, false);
    inferred.map_or_else(|_| unknown(), |()| (inputs, outputs))
}

/// Sets `__dtype__` on the parameters; if none are named, on the inputs that have it already.
fn declare_dtypes(symbol: &Symbol, options: &Options) -> Result<()> {
    const KEY: &str = "__dtype__";
    let graph = Indexed::new(symbol)?;
    let mut dtypes = vec![None; graph.slots];
    for variable in (0..graph.variables.len()).map(|input| graph.variable(input)) {
        dtypes[variable.outputs.start] = options.data.get(&*variable.name).copied();
    }
    let dtypes = Inference::new(&graph, dtypes, false)?.facts;

    // For each variable, the dtype that its readers cast it to; float32 if they disagree.
    let mut cast_to = FxHashMap::default();
    for node in graph.nodes.iter().filter(|_| options.stores_half) {
        let reads_variables = || node.inputs.iter().all(|&it| graph.producer(it).call.is_none());
        let dtype = match node.operator() {
            Some("amp_cast") => {
                DType::ALL.into_iter().find(|dtype| node.attributes["dtype"].trim() == dtype.name())
            }
            Some("amp_multicast") if reads_variables() => Some(options.half),
            _ => None,
        };
        for (&slot, dtype) in node.inputs.iter().zip(dtype.into_iter().cycle()) {
            let so_far = cast_to.entry(slot).or_insert(dtype);
            *so_far = if *so_far == dtype { dtype } else { DType::F32 };
        }
    }

    for (input, variable) in symbol.inputs(Inputs::All)?.iter().enumerate() {
        let (slot, mut data) = (graph.input_slot(input), variable.write());
        let is_declared = options.parameters.is_empty() && data.attributes.contains_key(KEY);
        if is_declared || options.parameters.contains(&&*data.name) {
            let dtype = dtypes[slot].or(cast_to.get(&slot).copied()).unwrap_or(DType::F32);
            data.attributes.insert(KEY.into(), dtype.code().to_string());
        }
    }
    Ok(())
}
