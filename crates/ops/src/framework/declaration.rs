//! [`Op`], the one declaration of an operator. Everything but its name and body has a default.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use base::{DType, Result, bail, err};
use ir::Val;

use super::declared::{ARRAY, AnyParams, Body, Declared, Parsed};
use super::{
    Args, Argument, Arguments, Attributes, Configured, Facts, Forwarded, Method, Nesting, Operator,
    Params, Shapes, Storages,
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

pub struct Op<P>(Box<Declared>, PhantomData<fn(&P)>);

impl<P: Params> Op<P> {
    /// `names` holds the canonical name, then the aliases, separated by spaces.
    ///
    /// By default there is one input, `data`, and one output of the same shape and dtype.
    pub fn new(names: &'static str, help: &'static str) -> Self {
        Self(Declared::new(names, help), PhantomData)
    }

    pub fn inputs(mut self, names: &[&'static str]) -> Self {
        self.0.list_inputs(names);
        self
    }

    /// Lists the inputs declared so far with another type, such as `NDArray` for inputs that MXNet
    /// takes only in imperative calls.
    pub fn inputs_listed_as(mut self, type_info: &str) -> Self {
        self.0.listed_inputs.iter_mut().for_each(|input| input.type_info = type_info.into());
        self
    }

    /// Sets the number of inputs, for operators whose last inputs exist only with some parameters.
    pub fn input_count(mut self, count: impl Fn(&P) -> usize + Send + Sync + 'static) -> Self {
        self.0.input_count = Some(Box::new(move |p| count(typed(p))));
        self
    }

    /// Any number of inputs, listed as one and named `arg0`, `arg1`, …. Frontends fill in the
    /// parameter `num_args`.
    pub fn variadic(mut self, listed: &'static str, count: fn(&P) -> i32) -> Self {
        self.0.count_parameter = Some("num_args");
        self.input_list(listed, move |p| count(p).max(0) as usize, |index| format!("arg{index}"))
    }

    /// Inputs that are listed as one, but counted and named by the operator.
    pub fn input_list(
        mut self, listed: &'static str, count: impl Fn(&P) -> usize + Send + Sync + 'static,
        name: impl Fn(usize) -> String + Send + Sync + 'static,
    ) -> Self {
        self.0.listed_inputs = vec![Argument {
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
        self.0.input_name = Some(Box::new(move |p, index| name(typed(p), index)));
        self
    }

    pub fn outputs(mut self, names: &'static [&'static str]) -> Self {
        self.0.output_name = Some(Box::new(|index| names[index].into()));
        self.0.output_count = Box::new(|_| names.len());
        self
    }

    /// Sets the number of outputs, for operators whose outputs have no names, or whose last named
    /// outputs exist only with some parameters.
    pub fn output_count(mut self, count: impl Fn(&P) -> usize + Send + Sync + 'static) -> Self {
        self.0.output_count = Box::new(move |p| count(typed(p)));
        self
    }

    /// Outputs named `output0`, `output1`, ….
    pub fn numbered_outputs(mut self, count: fn(&P) -> i32) -> Self {
        self.0.output_name = Some(Box::new(|index| format!("output{index}")));
        self.output_count(move |p| count(p).max(0) as usize)
    }

    /// Hides the outputs after the first `count`.
    pub fn visible_outputs(mut self, count: fn(&P) -> usize) -> Self {
        self.0.visible_outputs = Some(Box::new(move |p| count(typed(p))));
        self
    }

    /// The inputs that the body updates. It returns their new values after its outputs.
    pub fn mutates(mut self, inputs: impl Fn(&P) -> Vec<usize> + Send + Sync + 'static) -> Self {
        self.0.mutated = Box::new(move |p| inputs(typed(p)));
        self
    }

    /// See [`Operator::initializers`].
    pub fn initializers(mut self, initializers: &'static [(&'static str, &'static str)]) -> Self {
        self.0.initializers = initializers;
        self
    }

    /// See [`Operator::input_alias`].
    pub fn input_alias(mut self, alias: &'static str, input: &'static str) -> Self {
        self.0.input_alias = Some([alias, input]);
        self
    }

    /// See [`Operator::crosses_devices`].
    pub fn crosses_devices(mut self) -> Self {
        self.0.crosses_devices = true;
        self
    }

    /// Declares that the body may draw random numbers, so that two equal calls are never merged.
    pub fn random(mut self) -> Self {
        self.0.is_random = true;
        self
    }

    /// Adjusts the listed arguments, for the few operators that MXNet lists irregularly. Frontends
    /// depend on those irregularities.
    pub fn listed_as(mut self, adjust: fn(&mut Vec<Argument>)) -> Self {
        self.0.adjust_arguments = adjust;
        self
    }

    /// Gives the calls that pass a test of their run-time scalars plans of their own. The body may then
    /// make the same test.
    pub fn told_apart_by(mut self, test: fn(&P) -> bool) -> Self {
        self.0.case = Some(Box::new(move |p| test(typed(p))));
        self
    }

    /// Refuses parameters that parse but make no sense. Declared and bodies may then rely on them.
    pub fn check(mut self, check: fn(&P) -> Result<()>) -> Self {
        self.0.check = Box::new(move |p| check(typed(p)));
        self
    }

    /// Sets the shape rule. It sees partial shapes, and sets all that follows from them, for inputs
    /// as well as outputs.
    pub fn shapes(
        mut self, rule: impl Fn(&P, &mut Shapes) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.0.shapes = Some(Box::new(move |p, facts| rule(typed(p), facts)));
        self
    }

    /// Takes the output shapes from a dry run of the body, once all the input shapes are known.
    /// This suits operators whose output shapes imply nothing about the inputs. The body cannot
    /// read `outputs`.
    pub fn shapes_from_body(mut self) -> Self {
        self.0.shapes = None;
        self
    }

    pub fn dtypes(
        mut self,
        rule: impl Fn(&P, &mut Facts<Option<DType>>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.0.dtypes = Box::new(move |p, facts| rule(typed(p), facts));
        self
    }

    pub fn body<V: Values>(
        mut self, body: impl Fn(&P, &Args) -> V + Send + Sync + 'static,
    ) -> Self {
        self.0.body =
            Some(Body::Traced(Box::new(move |p, args| body(typed(p), args).into_values())));
        self
    }

    /// Sets an opaque body, which computes on tensors because it cannot be traced. The shape rule
    /// may leave its outputs unknown.
    pub fn opaque(
        mut self, forward: impl Fn(&P, &Arguments) -> Result<Forwarded> + Send + Sync + 'static,
    ) -> Self {
        self.0.body =
            Some(Body::Opaque(Box::new(move |p, arguments| forward(typed(p), arguments))));
        self
    }

    /// Chooses a method by the arrays' storage types. Where it gives none, sparse inputs fall back
    /// to dense copies, with a warning.
    pub fn sparse(
        mut self,
        rule: impl for<'a> Fn(&'a P, &Storages) -> Option<Method<'a>> + Send + Sync + 'static,
    ) -> Self {
        self.0.sparse = Some(Box::new(move |p, storages| rule(typed(p), storages)));
        self
    }

    /// `rule(parameters, inputs, first output, its gradient)` gives the gradients of the leading
    /// inputs. The rest, and whatever comes through other outputs, are zero.
    pub fn gradient(
        mut self, rule: impl Fn(&P, &[Val], Val, Val) -> Vec<Val> + Send + Sync + 'static,
    ) -> Self {
        self.0.gradient = Some(Arc::new(move |p, x, y, g| rule(typed(p), x, y, g)));
        self
    }

    /// Builds an operator with only this declaration's listing: `configure` decides what a call
    /// does.
    pub fn configured_by(
        self,
        configure: impl Fn(&Attributes) -> Result<Box<dyn Configured>> + Send + Sync + 'static,
    ) -> Operator {
        self.0.listing(P::arguments(), Box::new(configure))
    }

    /// Builds an operator that holds graphs, with only this declaration's listing.
    pub fn nests(self, nesting: fn(&Attributes) -> Result<Nesting>) -> Operator {
        let refuse = |_: &Attributes| bail!("it can only be used in a symbol, with its graphs");
        Operator { nesting: Some(nesting), ..self.0.listing(P::arguments(), Box::new(refuse)) }
    }

    pub fn zero_gradient(self) -> Self {
        self.gradient(|_, _, _, _| Vec::new())
    }

    /// Makes differentiating through the operator an error.
    pub fn refused_gradient(mut self) -> Self {
        self.0.refuses_gradient = true;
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
        let declared: &'static Declared = Box::leak(self.0);
        let parse = move |attributes: &Attributes| {
            let params = parse(attributes)?;
            declared
                .validate(&params)
                .map(|()| Box::new(Parsed { declared, params }) as Box<dyn Configured>)
        };
        declared.listing(P::arguments(), Box::new(parse))
    }
}

/// The parameters that a declaration's rules are given, as the type that it declares.
fn typed<P: Params>(params: &dyn AnyParams) -> &P {
    (params as &dyn Any).downcast_ref().expect("an operator parses its own parameters")
}
