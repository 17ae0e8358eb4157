//! [`Op`], the one declaration of an operator. Everything but its name and body has a default.

use std::sync::Arc;

use base::mode::Mode;
use base::{DType, Result, StorageType, Type, bail, ensure, err};
use ir::Val;

use super::operator::Parser;
use super::{
    Args, Argument, Arguments, Attributes, Configured, Facts, Forwarded, Key, Method, Nesting,
    Operator, Params, Scalars, Shapes, Storages, method, rules,
};

/// What a body may return: one value or several, perhaps in a `Result`.
pub trait Values {
    fn into_values(self) -> Result<Vec<Val>>;
}

impl Values for Val {
    fn into_values(self) -> Result<Vec<Val>> {
        Ok(vec![self])
    }
}

impl Values for Vec<Val> {
    fn into_values(self) -> Result<Vec<Val>> {
        Ok(self)
    }
}

impl<T: Values> Values for Result<T> {
    fn into_values(self) -> Result<Vec<Val>> {
        self?.into_values()
    }
}

type Property<P, T> = Box<dyn Fn(&P) -> T + Send + Sync>;
type Naming<P> = Box<dyn Fn(&P, usize) -> String + Send + Sync>;
type Rule<P, T> = Box<dyn Fn(&P, &mut Facts<T>) -> Result<()> + Send + Sync>;
type Tracing<P> = Box<dyn Fn(&P, &Args) -> Result<Vec<Val>> + Send + Sync>;
type Forward<P> = Box<dyn Fn(&P, &Arguments) -> Result<Forwarded> + Send + Sync>;
type SparseRule<P> = Box<dyn for<'a> Fn(&'a P, &Storages) -> Option<Method<'a>> + Send + Sync>;
type GradientRule<P> = Arc<dyn Fn(&P, &[Val], Val, Val) -> Vec<Option<Val>> + Send + Sync>;

enum Body<P> {
    Traced(Tracing<P>),
    Opaque(Forward<P>),
}

const ARRAY: &str = "NDArray-or-Symbol";
/// The most inputs or outputs of one operator. It is far more than any model has, and keeps a
/// mistyped count from exhausting memory.
const MAX_ARITY: usize = 1 << 20;

pub struct Op<P> {
    names: &'static str,
    help: &'static str,
    /// The inputs as they are listed to frontends.
    listed_inputs: Vec<Argument>,
    adjust_arguments: fn(&mut Vec<Argument>),
    count_parameter: Option<&'static str>,
    crosses_devices: bool,
    input_alias: Option<[&'static str; 2]>,
    initializers: &'static [(&'static str, &'static str)],
    is_random: bool,
    refuses_gradient: bool,

    check: Property<P, Result<()>>,
    /// How many inputs these parameters call for, and the name of each.
    input_count: Option<Property<P, usize>>,
    input_name: Option<Naming<P>>,
    output_count: Property<P, usize>,
    /// Names each output. By default a lone output is `output`, and several are numbered.
    output_name: Option<Box<dyn Fn(usize) -> String + Send + Sync>>,
    visible_outputs: Option<Property<P, usize>>,
    mutated: Property<P, Vec<usize>>,

    /// The shape rule. If it is `None`, the shapes come from a dry run of the body.
    shapes: Option<Rule<P, base::PartialShape>>,
    dtypes: Rule<P, Option<DType>>,
    body: Option<Body<P>>,
    sparse: Option<SparseRule<P>>,
    /// The gradient rule. If it is `None`, the gradient is derived from the body.
    gradient: Option<GradientRule<P>>,
}

impl<P: Params> Op<P> {
    /// `names` holds the canonical name, then the aliases, separated by spaces.
    ///
    /// By default there is one input, `data`, and one output of the same shape and dtype.
    pub fn new(names: &'static str, help: &'static str) -> Self {
        let declaration = Self {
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
            input_count: None,
            input_name: None,
            output_count: Box::new(|_| 1),
            output_name: None,
            visible_outputs: None,
            mutated: Box::new(|_| Vec::new()),
            shapes: Some(Box::new(rules::same)),
            dtypes: Box::new(rules::same),
            body: None,
            sparse: None,
            gradient: None,
        };
        declaration.inputs(&["data"])
    }

    pub fn inputs(mut self, names: &[&'static str]) -> Self {
        let list =
            |&name| Argument { name, type_info: ARRAY.into(), help: "An input array.".into() };
        self.listed_inputs = names.iter().map(list).collect();
        self
    }

    /// Lists the inputs declared so far with another type, such as `NDArray` for inputs that MXNet
    /// takes only in imperative calls.
    pub fn inputs_listed_as(mut self, type_info: &str) -> Self {
        self.listed_inputs.iter_mut().for_each(|input| input.type_info = type_info.into());
        self
    }

    /// Sets the number of inputs, for operators whose last inputs exist only with some parameters.
    pub fn input_count(mut self, count: impl Fn(&P) -> usize + Send + Sync + 'static) -> Self {
        self.input_count = Some(Box::new(count));
        self
    }

    /// Any number of inputs, listed as one and named `arg0`, `arg1`, …. Frontends fill in the
    /// parameter `num_args`.
    pub fn variadic(mut self, listed: &'static str, count: fn(&P) -> i32) -> Self {
        self.count_parameter = Some("num_args");
        self.input_list(listed, move |p| count(p).max(0) as usize, |index| format!("arg{index}"))
    }

    /// Inputs that are listed as one, but counted and named by the operator.
    pub fn input_list(
        mut self, listed: &'static str, count: impl Fn(&P) -> usize + Send + Sync + 'static,
        name: impl Fn(usize) -> String + Send + Sync + 'static,
    ) -> Self {
        self.listed_inputs = vec![Argument {
            name: listed,
            type_info: format!("{ARRAY}[]"),
            help: "The input arrays.".into(),
        }];
        self.input_name(move |_, index| name(index)).input_count(count)
    }

    /// Names each input, for operators whose parameters decide which input is at a position.
    pub fn input_name(
        mut self, name: impl Fn(&P, usize) -> String + Send + Sync + 'static,
    ) -> Self {
        self.input_name = Some(Box::new(name));
        self
    }

    pub fn outputs(mut self, names: &'static [&'static str]) -> Self {
        self.output_name = Some(Box::new(|index| names[index].into()));
        self.output_count = Box::new(|_| names.len());
        self
    }

    /// Sets the number of outputs, for operators whose outputs have no names, or whose last named
    /// outputs exist only with some parameters.
    pub fn output_count(mut self, count: impl Fn(&P) -> usize + Send + Sync + 'static) -> Self {
        self.output_count = Box::new(count);
        self
    }

    /// Outputs named `output0`, `output1`, ….
    pub fn numbered_outputs(mut self, count: fn(&P) -> i32) -> Self {
        self.output_name = Some(Box::new(|index| format!("output{index}")));
        self.output_count(move |p| count(p).max(0) as usize)
    }

    /// Hides the outputs after the first `count`.
    pub fn visible_outputs(mut self, count: fn(&P) -> usize) -> Self {
        self.visible_outputs = Some(Box::new(count));
        self
    }

    /// The inputs that the body updates. It returns their new values after its outputs.
    pub fn mutates(mut self, inputs: impl Fn(&P) -> Vec<usize> + Send + Sync + 'static) -> Self {
        self.mutated = Box::new(inputs);
        self
    }

    /// See [`Operator::initializers`].
    pub fn initializers(mut self, initializers: &'static [(&'static str, &'static str)]) -> Self {
        self.initializers = initializers;
        self
    }

    /// See [`Operator::input_alias`].
    pub fn input_alias(mut self, alias: &'static str, input: &'static str) -> Self {
        self.input_alias = Some([alias, input]);
        self
    }

    /// See [`Operator::crosses_devices`].
    pub fn crosses_devices(mut self) -> Self {
        self.crosses_devices = true;
        self
    }

    /// Declares that the body may draw random numbers, so that two equal calls are never merged.
    pub fn random(mut self) -> Self {
        self.is_random = true;
        self
    }

    /// Adjusts the listed arguments, for the few operators that MXNet lists irregularly. Frontends
    /// depend on those irregularities.
    pub fn listed_as(mut self, adjust: fn(&mut Vec<Argument>)) -> Self {
        self.adjust_arguments = adjust;
        self
    }

    /// Refuses parameters that parse but make no sense. Rules and bodies may then rely on them.
    pub fn check(mut self, check: fn(&P) -> Result<()>) -> Self {
        self.check = Box::new(check);
        self
    }

    /// Sets the shape rule. It sees partial shapes, and sets all that follows from them, for inputs
    /// as well as outputs.
    pub fn shapes(
        mut self, rule: impl Fn(&P, &mut Shapes) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.shapes = Some(Box::new(rule));
        self
    }

    /// Takes the output shapes from a dry run of the body, once all the input shapes are known.
    /// This suits operators whose output shapes imply nothing about the inputs. The body cannot
    /// read `outputs`.
    pub fn shapes_from_body(mut self) -> Self {
        self.shapes = None;
        self
    }

    pub fn dtypes(
        mut self,
        rule: impl Fn(&P, &mut Facts<Option<DType>>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.dtypes = Box::new(rule);
        self
    }

    pub fn body<V: Values>(
        mut self, body: impl Fn(&P, &Args) -> V + Send + Sync + 'static,
    ) -> Self {
        self.body = Some(Body::Traced(Box::new(move |p, args| body(p, args).into_values())));
        self
    }

    /// Sets an opaque body, which computes on tensors because it cannot be traced. The shape rule
    /// may leave its outputs unknown.
    pub fn opaque(
        mut self, forward: impl Fn(&P, &Arguments) -> Result<Forwarded> + Send + Sync + 'static,
    ) -> Self {
        self.body = Some(Body::Opaque(Box::new(forward)));
        self
    }

    /// Chooses a method by the arrays' storage types. Where it gives none, sparse inputs fall back
    /// to dense copies, with a warning.
    pub fn sparse(
        mut self,
        rule: impl for<'a> Fn(&'a P, &Storages) -> Option<Method<'a>> + Send + Sync + 'static,
    ) -> Self {
        self.sparse = Some(Box::new(rule));
        self
    }

    /// `rule(parameters, inputs, first output, its gradient)` gives the gradients of the leading
    /// inputs. The rest, and whatever comes through other outputs, are zero.
    pub fn gradient(
        mut self, rule: impl Fn(&P, &[Val], Val, Val) -> Vec<Val> + Send + Sync + 'static,
    ) -> Self {
        self.gradient =
            Some(Arc::new(move |p, x, y, g| rule(p, x, y, g).into_iter().map(Some).collect()));
        self
    }

    /// Builds an operator with only this declaration's listing: `configure` decides what a call
    /// does.
    pub fn configured_by(
        self,
        configure: impl Fn(&Attributes) -> Result<Box<dyn Configured>> + Send + Sync + 'static,
    ) -> Operator {
        self.listing(Box::new(configure))
    }

    /// Builds an operator that holds graphs, with only this declaration's listing.
    pub fn nests(self, nesting: fn(&Attributes) -> Result<Nesting>) -> Operator {
        let refuse = |_: &Attributes| bail!("it can only be used in a symbol, with its graphs");
        Operator { nesting: Some(nesting), ..self.listing(Box::new(refuse)) }
    }

    fn listing(&self, parse: Parser) -> Operator {
        let mut arguments: Vec<_> =
            self.listed_inputs.iter().cloned().chain(P::arguments()).collect();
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

    pub fn zero_gradient(self) -> Self {
        self.gradient(|_, _, _, _| Vec::new())
    }

    /// Makes differentiating through the operator an error.
    pub fn refused_gradient(mut self) -> Self {
        self.refuses_gradient = true;
        self.gradient(|_, _, _, _| ir::fail(err!("the operator is not differentiable")))
    }
}

impl<P: Params> From<Op<P>> for Operator {
    fn from(declaration: Op<P>) -> Self {
        declaration.parsed_by(P::parse)
    }
}

impl<P: Params> Op<P> {
    /// Builds the operator with its own parser, for parameters that need more than the attributes.
    pub fn parsed_by(
        self, parse: impl Fn(&Attributes) -> Result<P> + Send + Sync + 'static,
    ) -> Operator {
        let op: &'static Self = Box::leak(Box::new(self));
        let parse = move |attributes: &Attributes| {
            let call = Parsed { op, params: parse(attributes)? };
            (op.check)(&call.params)?;
            let (inputs, outputs) = (call.input_count(), (op.output_count)(&call.params));
            ensure!(inputs > 0 || op.input_name.is_none(), "it needs at least one input");
            ensure!(
                inputs.max(outputs) <= MAX_ARITY,
                "it cannot have more than {MAX_ARITY} inputs or outputs"
            );
            ensure!(
                outputs > 0 || !call.mutated_inputs().is_empty(),
                "it needs at least one output"
            );
            Ok(Box::new(call) as Box<dyn Configured>)
        };
        op.listing(Box::new(parse))
    }
}

struct Parsed<P: 'static> {
    op: &'static Op<P>,
    params: P,
}

impl<P> Parsed<P> {
    fn input_count(&self) -> usize {
        self.op
            .input_count
            .as_ref()
            .map_or(self.op.listed_inputs.len(), |count| count(&self.params))
    }
}

impl<P: Params> Configured for Parsed<P> {
    fn input_names(&self) -> Vec<String> {
        let name = |index: usize| match &self.op.input_name {
            Some(name) => name(&self.params, index),
            None => self.op.listed_inputs[index].name.into(),
        };
        (0..self.input_count()).map(name).collect()
    }

    fn output_names(&self) -> Vec<String> {
        let count = (self.op.output_count)(&self.params);
        let name = |index| match &self.op.output_name {
            Some(name) => name(index),
            None if count == 1 => "output".into(),
            None => format!("output{index}"),
        };
        (0..count).map(name).collect()
    }

    fn visible_outputs(&self) -> usize {
        self.op.visible_outputs.as_ref().unwrap_or(&self.op.output_count)(&self.params)
    }

    fn mutated_inputs(&self) -> Vec<usize> {
        (self.op.mutated)(&self.params)
    }

    fn shapes(&self, facts: &mut Shapes) -> Result<()> {
        facts.is_numpy_operator = self.op.names.starts_with("_np");
        match &self.op.shapes {
            Some(rule) => rule(&self.params, facts),
            None => dry_run(self, facts),
        }
    }

    fn dtypes(&self, facts: &mut Facts<Option<DType>>) -> Result<()> {
        (self.op.dtypes)(&self.params, facts)
    }

    fn method(&self, storages: &Storages) -> Result<Option<Method<'_>>> {
        let is_sparse = || storages.inputs.iter().any(|&input| input != StorageType::Dense);
        let chosen = self.op.sparse.as_ref().and_then(|rule| rule(&self.params, storages));
        Ok(chosen.or_else(|| match &self.op.body {
            Some(Body::Opaque(forward)) => Some(Method {
                warns: is_sparse(),
                ..method::opaque(|arguments| forward(&self.params, arguments))
            }),
            _ => is_sparse().then(|| Method::fallback(StorageType::Dense)),
        }))
    }

    fn body(&self, args: &Args) -> Result<Vec<Val>> {
        let Some(Body::Traced(body)) = &self.op.body else {
            bail!("internal error: it has no body")
        };
        let draws = ir::draws();
        let mut values = body(&self.params, args)?;
        ensure!(
            self.op.is_random || ir::draws() == draws,
            "internal error: it is not declared random"
        );
        if let Some(rule) = self.op.gradient.clone() {
            let params = self.params.clone();
            values[0] = values[0].with_gradient(args, move |x, y, g| rule(&params, x, y, g));
            let others = 1..(self.op.output_count)(&self.params);
            values[others].iter_mut().for_each(|value| *value = value.stop_gradient());
        }
        Ok(values)
    }

    fn key(&self, key: &mut Key) {
        self.params.key(key);
    }

    fn bind(&mut self, scalars: &mut Scalars) {
        self.params.bind(scalars);
    }
}

fn dry_run(operator: &dyn Configured, facts: &mut Shapes) -> Result<()> {
    let Some(shapes) = facts.inputs.iter().map(|input| input.known()).collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    let graph = ir::trace(|| {
        let inputs: Vec<_> =
            shapes.iter().map(|shape| Val::input(Type::new(DType::F32, shape))).collect();
        operator.body(&Args { inputs: &inputs, outputs: &[], mode: Mode::new(false, facts.numpy) })
    })?;
    (0..facts.outputs.len())
        .try_for_each(|i| facts.set_output_or_scalar(i, &graph[graph.outputs[i]].ty.shape[..]))
}
