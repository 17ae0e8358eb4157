//! An operator as the layers above see it, whatever the type of its parameters.

use std::ops::Deref;
use std::sync::Arc;

use base::mode::Mode;
use base::shape::Tuple;
use base::{DType, Result, Type, ensure};
use ir::Val;

use super::{Argument, Attributes, Facts, Key, Method, Nesting, Scalars, Shapes, Storages};

pub(super) type Parser = Box<dyn Fn(&Attributes) -> Result<Box<dyn Configured>> + Send + Sync>;

pub struct Operator {
    /// The canonical name, then the aliases, separated by spaces.
    pub names: &'static str,
    pub help: &'static str,
    /// Inputs and parameters, in the order in which frontends bind positional values.
    pub arguments: Vec<Argument>,
    /// The parameter that counts a variadic operator's inputs.
    pub count_parameter: Option<&'static str>,
    /// Whether its input may be on another device than its output.
    pub crosses_devices: bool,
    /// An alias and an input's name. The alias means that input in a call with no input of its
    /// name.
    pub input_alias: Option<[&'static str; 2]>,
    /// Pairs of an input's name and the initialiser that is given to a variable for that input.
    pub initializers: &'static [(&'static str, &'static str)],
    /// Whether its results follow from its inputs and parameters alone.
    pub is_pure: bool,
    pub refuses_gradient: bool,
    /// For an operator that holds graphs, reads from the attributes what it does with them.
    pub nesting: Option<fn(&Attributes) -> Result<Nesting>>,
    pub(super) parse: Parser,
}

impl Operator {
    pub fn name(&self) -> &'static str {
        self.names.split_once(' ').map_or(self.names, |(name, _)| name)
    }

    pub fn configure(&self, attributes: &Attributes) -> Result<Box<dyn Configured>> {
        (self.parse)(attributes)
    }
}

/// An operator with its parameters parsed.
pub trait Configured: Send + Sync {
    fn input_names(&self) -> Vec<String>;
    fn output_names(&self) -> Vec<String>;
    /// The number of leading outputs that callers see; the rest are hidden.
    fn visible_outputs(&self) -> usize;
    /// The inputs that it writes to. In a symbol they are auxiliary states.
    fn mutated_inputs(&self) -> Vec<usize>;

    fn shapes(&self, facts: &mut Shapes) -> Result<()>;
    fn dtypes(&self, facts: &mut Facts<Option<DType>>) -> Result<()>;

    /// How a call on such arrays runs; `None` if its body is simply traced.
    fn method(&self, storages: &Storages) -> Result<Option<Method<'_>>>;
    /// Traces the outputs, then the new values of the mutated inputs. Call it through [`trace`].
    fn body(&self, args: &Args) -> Result<Vec<Val>>;

    fn key(&self, key: &mut Key);
    fn bind(&mut self, scalars: &mut Scalars);

    /// If it keeps a state from call to call, a copy that has none yet.
    fn without_state(&self) -> Option<Arc<dyn Configured>> {
        None
    }
}

/// What a body is given. It dereferences to the inputs.
pub struct Args<'a> {
    pub inputs: &'a [Val],
    /// The outputs' types, as the rules resolved them.
    pub outputs: &'a [Type],
    pub mode: Mode,
}

impl Deref for Args<'_> {
    type Target = [Val];

    fn deref(&self) -> &[Val] {
        self.inputs
    }
}

impl Args<'_> {
    /// The first output's shape.
    pub fn shape(&self) -> &[usize] {
        &self.outputs[0].shape
    }

    /// The first output's dtype.
    pub fn dtype(&self) -> DType {
        self.outputs[0].dtype
    }
}

pub struct Traced {
    pub outputs: Vec<Val>,
    /// Each input that the call changes, with its new value.
    pub mutations: Vec<(usize, Val)>,
}

/// Traces an operator's body, and checks that it gives the types that its rules inferred.
pub fn trace(
    operator: &dyn Configured, inputs: &[Val], types: &[Type], mode: Mode,
) -> Result<Traced> {
    let mut outputs = operator.body(&Args { inputs, outputs: types, mode })?;
    let mutated = operator.mutated_inputs();
    ensure!(
        outputs.len() == types.len() + mutated.len(),
        "internal error: the body gives {} values",
        outputs.len()
    );
    let expected = types.iter().cloned().chain(mutated.iter().map(|&input| inputs[input].ty()));
    for (value, ty) in outputs.iter_mut().zip(expected) {
        if value.rank() == 0 && ty.count() == 1 {
            *value = value.reshape(&ty.shape);
        }
        let (dtype, shape) = (value.dtype(), value.shape());
        ensure!(
            value.ty() == ty,
            "internal error: the body gives {dtype} {} where the rules say {} {}",
            Tuple(&shape),
            ty.dtype,
            Tuple(&ty.shape)
        );
    }
    let updates = mutated.into_iter().zip(outputs.split_off(types.len()));
    Ok(Traced {
        outputs,
        mutations: updates.filter(|(input, value)| value.id() != inputs[*input].id()).collect(),
    })
}
