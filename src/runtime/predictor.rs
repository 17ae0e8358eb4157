//! Inference with a saved model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::shape::Tuple;
use base::{Context, DType, PartialShape, Result, ResultExt, Type, ensure, env, err};
use tensor::params::Saved;
use tensor::{Tensor, Value};

use super::compute::filled;
use super::program::Program;
use super::simple_bind::infer_inputs;
use super::{Binding, Executor};
use crate::symbol::{Symbol, json};

/// A graph with its weights on a device. A model's predictors share the graph, weights and plans.
pub struct Model {
    program: Arc<Program>,
    context: Context,
    weights: BTreeMap<String, Value>,
}

impl Model {
    /// With `outputs`, the graph ends at the nodes with those names.
    pub fn load(
        symbol_json: &[u8], parameters: &[u8], context: Context, outputs: &[&str],
    ) -> Result<Arc<Self>> {
        let mut symbol = json::load(symbol_json)?;
        if !outputs.is_empty() {
            let internals = symbol.internals()?;
            let names = internals.output_names();
            let find = |node: &&str| {
                let position = names
                    .iter()
                    .position(|name| name.strip_suffix("_output") == Some(node) || name == node);
                position
                    .map(|position| internals.outputs[position].clone())
                    .ok_or_else(|| err!("the symbol has no output node '{node}'"))
            };
            symbol = Symbol { outputs: outputs.iter().map(find).collect::<Result<_>>()? };
        }

        let names = symbol.input_names(crate::symbol::Inputs::All)?;
        let Saved { arrays, names: keys } = Saved::parse(parameters).about(|| "the parameters")?;
        let used: BTreeSet<_> = names.iter().map(String::as_str).collect();
        let mut weights = BTreeMap::new();
        for (key, array) in keys.iter().zip(arrays) {
            let name = key.strip_prefix("arg:").or(key.strip_prefix("aux:")).unwrap_or(key);
            if let Some(array) = array.filter(|_| used.contains(name)) {
                weights.insert(name.to_owned(), array.on(context)?);
            }
        }
        let fixed: Vec<_> =
            (0..names.len()).filter(|&input| weights.contains_key(&names[input])).collect();
        Ok(Arc::new(Self {
            program: Arc::new(Program::new(&symbol, Some(&fixed))?),
            context,
            weights,
        }))
    }
}

pub struct Predictor {
    model: Arc<Model>,
    executor: Executor,
}

impl Predictor {
    pub fn new(
        model: Arc<Model>, shapes: &[(&str, PartialShape)], dtypes: &[(&str, DType)],
    ) -> Result<Self> {
        let graph = &model.program.graph;
        shapes.iter().try_for_each(|(name, _)| graph.inputs_named(name).map(drop))?;
        let saved = model.weights.iter().map(|(name, array)| (name.as_str(), array.dtype()));
        let types =
            infer_inputs(graph, shapes, &saved.chain(dtypes.iter().copied()).collect::<Vec<_>>())?;

        let fed: BTreeSet<_> = shapes.iter().map(|(name, _)| *name).collect();
        let bind = |(input, ty): (usize, &Type)| {
            let name = &graph.variable(input).name;
            let is_fed = fed.contains(name.as_str());
            let value = match model.weights.get(name).filter(|_| !is_fed) {
                Some(saved) => {
                    let (found, needed) = (Tuple(saved.shape()), Tuple(&ty.shape));
                    ensure!(
                        *saved.shape() == *ty.shape,
                        "parameter '{name}' has shape {found}, but these inputs need {needed}"
                    );
                    saved.cast(ty.dtype)?
                }
                None => {
                    if !is_fed && !name.ends_with("label") {
                        env::warn(format_args!(
                            "'{name}' is neither an input nor among the parameters, so it is zero"
                        ));
                    }
                    filled(model.context, ty, 0)?.into()
                }
            };
            Ok(Binding { value, gradient: None })
        };
        let bindings = types.iter().enumerate().map(bind).collect::<Result<_>>()?;
        let executor = Executor::new(model.program.clone(), model.context, bindings, &[])?;
        Ok(Self { model, executor })
    }

    /// A predictor of the same model for other input shapes.
    pub fn reshaped(&self, shapes: &[(&str, PartialShape)]) -> Result<Self> {
        Self::new(self.model.clone(), shapes, &self.executor.dtypes())
    }

    pub fn executor(&self) -> &Executor {
        &self.executor
    }

    /// The array to write the named input into.
    pub fn input(&self, name: &str) -> Result<&Tensor> {
        self.executor.bindings[self.executor.graph().inputs_named(name)?[0]].value.require_dense()
    }

    pub fn output(&self, index: usize) -> Result<Tensor> {
        let outputs = self.executor.outputs();
        let output = outputs
            .get(index)
            .ok_or_else(|| err!("output {index} is out of range: there are {}", outputs.len()))?;
        output
            .try_value()
            .ok_or_else(|| err!("the shape of output {index} is known only after a forward pass"))?
            .to_dense()
    }
}
