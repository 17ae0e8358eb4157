//! What an [`Op`](super::Op) has declared, and how a call uses it. Nothing here is compiled once for
//! each of the hundreds of parameter types, but for the thin [`Parsed`]. Inlining would undo that.

use std::any::Any;
use std::sync::Arc;

use base::mode::Mode;
use base::{DType, Result, StorageType, Type, bail, ensure};
use ir::Val;

use super::operator::Parser;
use super::{
    Args, Argument, Arguments, Configured, Facts, Forwarded, Key, Method, Operator, Params,
    Scalars, Shapes, Storages, rules,
};

/// An operator's parsed parameters, of whatever type.
pub trait AnyParams: Any + Send + Sync {
    fn boxed(&self) -> Box<dyn AnyParams>;
}

impl<P: Params> AnyParams for P {
    fn boxed(&self) -> Box<dyn AnyParams> {
        Box::new(self.clone())
    }
}

type Property<T> = Box<dyn Fn(&dyn AnyParams) -> T + Send + Sync>;
type Naming = Box<dyn Fn(&dyn AnyParams, usize) -> String + Send + Sync>;
type Rule<T> = Box<dyn Fn(&dyn AnyParams, &mut Facts<T>) -> Result<()> + Send + Sync>;
type Tracing = Box<dyn Fn(&dyn AnyParams, &Args) -> Result<Vec<Val>> + Send + Sync>;
type Forward = Box<dyn Fn(&dyn AnyParams, &Arguments) -> Result<Forwarded> + Send + Sync>;
type SparseRule =
    Box<dyn for<'a> Fn(&'a dyn AnyParams, &Storages) -> Option<Method<'a>> + Send + Sync>;
type GradientRule = Arc<dyn Fn(&dyn AnyParams, &[Val], Val, Val) -> Vec<Val> + Send + Sync>;

pub enum Body {
    Traced(Tracing),
    Opaque(Forward),
}

pub const ARRAY: &str = "NDArray-or-Symbol";
/// The most inputs or outputs of one operator. It is far more than any model has, and keeps a
/// mistyped count from exhausting memory.
const MAX_ARITY: usize = 1 << 20;

pub struct Declared {
    pub names: &'static str,
    pub help: &'static str,
    /// The inputs as they are listed to frontends.
    pub listed_inputs: Vec<Argument>,
    pub adjust_arguments: fn(&mut Vec<Argument>),
    pub count_parameter: Option<&'static str>,
    pub crosses_devices: bool,
    pub input_alias: Option<[&'static str; 2]>,
    pub initializers: &'static [(&'static str, &'static str)],
    pub is_random: bool,
    pub refuses_gradient: bool,

    pub check: Property<Result<()>>,
    /// A fact about the run-time scalars that the body may read, since it is part of the key.
    pub case: Option<Property<bool>>,
    /// How many inputs these parameters call for, and the name of each.
    pub input_count: Option<Property<usize>>,
    pub input_name: Option<Naming>,
    pub output_count: Property<usize>,
    /// Names each output. By default a lone output is `output`, and several are numbered.
    pub output_name: Option<Box<dyn Fn(usize) -> String + Send + Sync>>,
    pub visible_outputs: Option<Property<usize>>,
    pub mutated: Property<Vec<usize>>,

    /// The shape rule. If it is `None`, the shapes come from a dry run of the body.
    pub shapes: Option<Rule<base::PartialShape>>,
    pub dtypes: Rule<Option<DType>>,
    pub body: Option<Body>,
    pub sparse: Option<SparseRule>,
    /// The gradient rule. If it is `None`, the gradient is derived from the body.
    pub gradient: Option<GradientRule>,
}

impl Declared {
    #[inline(never)]
    pub fn new(names: &'static str, help: &'static str) -> Box<Self> {
        let mut declared = Box::new(Self {
            names,
            help,
            listed_inputs: Vec::new(),
            adjust_arguments: |_| {},
            count_parameter: None,
            crosses_devices: false,
            input_alias: None,
            initializers: &[],
            is_random: false,
            refuses_gradient: false,
            check: Box::new(|_| Ok(())),
            case: None,
            input_count: None,
            input_name: None,
            output_count: Box::new(|_| 1),
            output_name: None,
            visible_outputs: None,
            mutated: Box::new(|_| Vec::new()),
            shapes: Some(Box::new(|p, facts| rules::same(&p, facts))),
            dtypes: Box::new(|p, facts| rules::same(&p, facts)),
            body: None,
            sparse: None,
            gradient: None,
        });
        declared.list_inputs(&["data"]);
        declared
    }

    #[inline(never)]
    pub fn list_inputs(&mut self, names: &[&'static str]) {
        let list =
            |&name| Argument { name, type_info: ARRAY.into(), help: "An input array.".into() };
        self.listed_inputs = names.iter().map(list).collect();
    }

    #[inline(never)]
    pub fn listing(&self, parameters: Vec<Argument>, parse: Parser) -> Operator {
        let mut arguments: Vec<_> = self.listed_inputs.iter().cloned().chain(parameters).collect();
        (self.adjust_arguments)(&mut arguments);
        Operator {
            names: self.names,
            help: self.help,
            arguments,
            count_parameter: self.count_parameter,
            crosses_devices: self.crosses_devices,
            input_alias: self.input_alias,
            initializers: self.initializers,
            is_pure: matches!(self.body, Some(Body::Traced(_))) && !self.is_random,
            refuses_gradient: self.refuses_gradient,
            nesting: None,
            parse,
        }
    }

    #[inline(never)]
    pub fn validate(&self, params: &dyn AnyParams) -> Result<()> {
        (self.check)(params)?;
        let (inputs, outputs) = (self.count_inputs(params), (self.output_count)(params));
        ensure!(inputs > 0 || self.input_name.is_none(), "it needs at least one input");
        ensure!(
            inputs.max(outputs) <= MAX_ARITY,
            "it cannot have more than {MAX_ARITY} inputs or outputs"
        );
        ensure!(outputs > 0 || !(self.mutated)(params).is_empty(), "it needs at least one output");
        Ok(())
    }

    fn count_inputs(&self, params: &dyn AnyParams) -> usize {
        self.input_count.as_ref().map_or(self.listed_inputs.len(), |count| count(params))
    }

    #[inline(never)]
    fn input_names(&self, params: &dyn AnyParams) -> Vec<String> {
        let name = |index: usize| match &self.input_name {
            Some(name) => name(params, index),
            None => self.listed_inputs[index].name.into(),
        };
        (0..self.count_inputs(params)).map(name).collect()
    }

    #[inline(never)]
    fn output_names(&self, params: &dyn AnyParams) -> Vec<String> {
        let count = (self.output_count)(params);
        let name = |index| match &self.output_name {
            Some(name) => name(index),
            None if count == 1 => "output".into(),
            None => format!("output{index}"),
        };
        (0..count).map(name).collect()
    }

    #[inline(never)]
    fn method<'a>(&'a self, params: &'a dyn AnyParams, storages: &Storages) -> Option<Method<'a>> {
        let is_sparse = || storages.inputs.iter().any(|&input| input != StorageType::Dense);
        let chosen = self.sparse.as_ref().and_then(|rule| rule(params, storages));
        chosen.or_else(|| match &self.body {
            Some(Body::Opaque(forward)) => Some(Method {
                warns: is_sparse(),
                ..Method::opaque(move |arguments| forward(params, arguments))
            }),
            _ => is_sparse().then(|| Method::fallback(StorageType::Dense)),
        })
    }

    #[inline(never)]
    fn trace(&self, params: &dyn AnyParams, args: &Args) -> Result<Vec<Val>> {
        let Some(Body::Traced(body)) = &self.body else { bail!("internal error: it has no body") };
        let draws = ir::draws();
        let mut values = body(params, args)?;
        ensure!(
            self.is_random || ir::draws() == draws,
            "internal error: it is not declared random"
        );
        if let Some(rule) = self.gradient.clone() {
            let own = params.boxed();
            let rule = move |x: &[Val], y, g| rule(&*own, x, y, g).into_iter().map(Some).collect();
            values[0] = values[0].with_gradient(args, rule);
            let others = 1..(self.output_count)(params);
            values[others].iter_mut().for_each(|value| *value = value.stop_gradient());
        }
        Ok(values)
    }

    #[inline(never)]
    fn shapes(&self, params: &dyn AnyParams, facts: &mut Shapes) -> Result<()> {
        facts.is_numpy_operator = self.names.starts_with("_np");
        match &self.shapes {
            Some(rule) => rule(params, facts),
            None => self.dry_run(params, facts),
        }
    }

    fn dry_run(&self, params: &dyn AnyParams, facts: &mut Shapes) -> Result<()> {
        let Some(shapes) =
            facts.inputs.iter().map(|input| input.known()).collect::<Option<Vec<_>>>()
        else {
            return Ok(());
        };
        let graph = ir::trace(|| {
            let inputs: Vec<_> =
                shapes.iter().map(|shape| Val::input(Type::new(DType::F32, shape))).collect();
            self.trace(
                params,
                &Args { inputs: &inputs, outputs: &[], mode: Mode::new(false, facts.numpy) },
            )
        })?;
        (0..facts.outputs.len())
            .try_for_each(|i| facts.set_output_or_scalar(i, &graph[graph.outputs[i]].ty.shape[..]))
    }
}

/// An operator with its parameters.
pub struct Parsed<P> {
    pub declared: &'static Declared,
    pub params: P,
}

impl<P: Params> Configured for Parsed<P> {
    fn input_names(&self) -> Vec<String> {
        self.declared.input_names(&self.params)
    }

    fn output_names(&self) -> Vec<String> {
        self.declared.output_names(&self.params)
    }

    fn visible_outputs(&self) -> usize {
        self.declared.visible_outputs.as_ref().unwrap_or(&self.declared.output_count)(&self.params)
    }

    fn mutated_inputs(&self) -> Vec<usize> {
        (self.declared.mutated)(&self.params)
    }

    fn shapes(&self, facts: &mut Shapes) -> Result<()> {
        self.declared.shapes(&self.params, facts)
    }

    fn dtypes(&self, facts: &mut Facts<Option<DType>>) -> Result<()> {
        (self.declared.dtypes)(&self.params, facts)
    }

    fn method(&self, storages: &Storages) -> Result<Option<Method<'_>>> {
        Ok(self.declared.method(&self.params, storages))
    }

    fn body(&self, args: &Args) -> Result<Vec<Val>> {
        self.declared.trace(&self.params, args)
    }

    fn key(&self, key: &mut Key) {
        self.params.key(key);
        if let Some(case) = &self.declared.case {
            key.push(case(&self.params).into());
        }
    }

    fn bind(&mut self, scalars: &mut Scalars) {
        self.params.bind(scalars);
    }
}
