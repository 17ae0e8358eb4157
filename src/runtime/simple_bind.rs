//! Executors whose arrays the library allocates, from the shapes of a few inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::shape::Tuple;
use base::{Context, DType, PartialShape, Result, ResultExt, StorageType, Type, ensure, mode};
use plan::Request;
use tensor::Value;

use super::executor::reused;
use super::program::{Program, group_context};
use super::{Binding, Executor};
use crate::symbol::{Indexed, Symbol};

type Named<'a, T> = Vec<(&'a str, T)>;

pub struct BindRequest<'a> {
    pub context: Context,
    /// The context of the variables in each `ctx_group`.
    pub groups: Named<'a, Context>,
    pub shapes: Named<'a, PartialShape>,
    pub dtypes: Named<'a, DType>,
    pub storage_types: Named<'a, StorageType>,
    /// The request for the argument with this position and name.
    pub gradients: &'a dyn Fn(usize, &str) -> Request,
    /// The names of the arguments that are parameters.
    pub parameters: BTreeSet<&'a str>,
    /// An executor whose parameters and auxiliary states are reused.
    pub shared: Option<&'a Executor>,
    /// Arrays that other arguments and their gradients may be views of. Missing ones are added.
    pub buffer: Option<&'a mut BTreeMap<String, Value>>,
}

#[derive(Clone, Copy)]
pub struct Reshaping {
    /// Whether inputs that were not named may change their shapes.
    pub partial: bool,
    /// Whether an input may outgrow its array, and so get a new one.
    pub allow_up_sizing: bool,
}

/// A shape, dtype or storage type for each input, looked up by name. Unknown names are ignored.
fn by_input<T: Clone, F: Default + From<T>>(graph: &Indexed, named: &[(&str, T)]) -> Vec<F> {
    let named: BTreeMap<_, _> = named.iter().cloned().collect();
    let fact = |input| {
        named.get(graph.variable(input).name.as_str()).cloned().map(F::from).unwrap_or_default()
    };
    (0..graph.variables.len()).map(fact).collect()
}

pub(super) fn infer_inputs(
    graph: &Indexed, shapes: &[(&str, PartialShape)], dtypes: &[(&str, DType)],
) -> Result<Vec<Type>> {
    let shapes = graph.infer(by_input(graph, shapes), mode::is_numpy())?.facts;
    graph.input_types(&shapes, &graph.infer_dtypes_with_default(by_input(graph, dtypes))?)
}

impl Executor {
    pub fn simple_bind(symbol: &Symbol, mut request: BindRequest) -> Result<Self> {
        let program =
            Arc::new(Program::new(symbol, None)?.placed(&request.groups, request.context));
        let graph = &program.graph;
        let types = infer_inputs(graph, &request.shapes, &request.dtypes)?;
        let mut requests = vec![Request::Null; types.len()];
        for (position, input) in graph.inputs(false).enumerate() {
            requests[input] = (request.gradients)(position, &graph.variable(input).name);
        }
        let storage_type = |(input, given): (usize, Option<StorageType>)| {
            let variable = graph.variable(input);
            given.map_or_else(|| variable.declared_storage().about(|| variable.label()), Ok)
        };
        let inputs =
            by_input(graph, &request.storage_types).into_iter().enumerate().map(storage_type);
        let storage =
            graph.infer_storage(inputs.collect::<Result<Vec<_>>>()?.into_iter(), false)?;

        let bind = |(input, ty)| {
            let slot = graph.input_slot(input);
            let storage_types = [storage.values[slot], storage.gradients[slot]];
            request
                .binding(graph, input, ty, storage_types, requests[input])
                .about(|| graph.variable(input).label())
        };
        let bindings = types.iter().enumerate().map(bind).collect::<Result<_>>()?;
        Self::new(program.clone(), request.context, bindings, &[])
    }

    /// An executor for other shapes, whose arrays are views of this one's where they fit.
    pub fn reshaped(&self, shapes: &[(&str, PartialShape)], rules: Reshaping) -> Result<Self> {
        let graph = self.graph();
        let named: BTreeSet<_> = shapes.iter().map(|(name, _)| *name).collect();
        let rebind = |(input, (old, ty)): (usize, (&Binding, Type))| {
            let (label, new) = (graph.variable(input).label(), Tuple(&ty.shape));
            let is_named = named.contains(graph.variable(input).name.as_str());
            ensure!(
                rules.partial || is_named || ty == *old.value.ty(),
                "{label} would change its shape to {new}, though it was not named: pass partial_shaping to allow that"
            );
            let fits = ty.count() <= old.value.ty().count();
            ensure!(
                fits || rules.allow_up_sizing,
                "{label} would grow to shape {new}: pass allow_up_sizing to allow that"
            );
            let resize = |old: &Value| {
                let storage = old.storage_type();
                reused(old, storage, &ty)
                    .map_or_else(|| Value::zeros(old.context(), storage, &ty), Ok)
            };
            let gradient = old
                .gradient
                .as_ref()
                .map(|(gradient, request)| resize(gradient).map(|new| (new, *request)));
            Ok(Binding { value: resize(&old.value)?, gradient: gradient.transpose()? })
        };
        let bindings = self
            .bindings
            .iter()
            .zip(infer_inputs(graph, shapes, &self.dtypes())?)
            .enumerate()
            .map(rebind);
        Self::new(
            self.program.clone(),
            self.context,
            bindings.collect::<Result<_>>()?,
            &self.destinations,
        )
    }
}

impl BindRequest<'_> {
    /// `storage_types` are those of the value and of its gradient.
    fn binding(
        &mut self, graph: &Indexed, input: usize, ty: &Type, storage_types: [StorageType; 2],
        request: Request,
    ) -> Result<Binding> {
        let variable = graph.variable(input);
        let (name, auxiliary) = (variable.name.as_str(), graph.is_auxiliary[input]);
        let context = group_context(variable, &self.groups).unwrap_or(self.context);

        let is_parameter = auxiliary || self.parameters.contains(&name);
        let shared = self.shared.filter(|_| is_parameter).and_then(|executor| {
            Some(executor.bindings[*executor.graph().find_inputs(name)?.first()?].clone())
        });
        if let Some(Binding { value, .. }) = &shared {
            ensure!(value.ty() == ty, "it is {ty}, but {} in the shared executor", value.ty());
        }

        let mut obtain = |shared: Option<Value>, key: String, storage| {
            let zeros = || Value::zeros(context, storage, ty);
            match (shared, &mut self.buffer) {
                (Some(shared), _) => Ok(shared),
                (None, Some(buffer)) if !is_parameter => {
                    match buffer.get(&key).and_then(|old| reused(old, storage, ty)) {
                        Some(view) => Ok(view),
                        None => zeros().inspect(|new| _ = buffer.insert(key, new.clone())),
                    }
                }
                _ => zeros(),
            }
        };
        let (value, gradient) = shared.map(|shared| (shared.value, shared.gradient)).unzip();
        let value = obtain(value, name.into(), storage_types[0])?;
        let gradient = gradient.flatten().map(|(gradient, _)| gradient);
        let gradient = (request != Request::Null)
            .then(|| obtain(gradient, format!("grad of {name}"), storage_types[1]));
        Ok(Binding { value, gradient: gradient.transpose()?.map(|gradient| (gradient, request)) })
    }
}
