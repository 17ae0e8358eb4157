//! Methods: how a call runs when tracing its body will not do, because the operator is opaque or
//! because sparse arrays take part.

use base::mode::Mode;
use base::{Context, Error, Result, StorageType, Type, err};
use plan::Tensors;
use smallvec::{SmallVec, smallvec};
use tensor::{Tensor, Value};

/// What a method is chosen by.
pub struct Storages<'a> {
    pub inputs: &'a [StorageType],
    /// The storage type of the array that the caller gave for the first output, if any.
    pub output: Option<StorageType>,
    pub training: bool,
}

type Kernel<'a> = Box<dyn Fn(&Arguments<Value>) -> Result<Forwarded<Value>> + 'a>;

pub struct Method<'a> {
    /// The storage types of the leading outputs; the rest are dense. Results are converted to them.
    pub outputs: SmallVec<[StorageType; 1]>,
    /// The input whose gradient is row-sparse.
    pub sparse_gradient: Option<usize>,
    /// What computes the outputs. If it is `None`, the body runs on dense copies.
    pub kernel: Option<Kernel<'a>>,
    /// Whether users are warned of dense copies.
    pub warns: bool,
}

impl<'a> Method<'a> {
    pub fn new<R: Into<Forwarded<Value>>>(
        output: StorageType, kernel: impl Fn(&Arguments<Value>) -> Result<R> + 'a,
    ) -> Self {
        let kernel = move |arguments: &Arguments<Value>| kernel(arguments).map(R::into);
        Self { kernel: Some(Box::new(kernel)), ..Self::densely(output) }
    }

    /// Runs the body on dense copies silently, for an operator whose work is that large anyway.
    pub fn densely(output: StorageType) -> Self {
        Self { outputs: smallvec![output], sparse_gradient: None, kernel: None, warns: false }
    }

    /// Runs the body on dense copies with a warning, for an operator that has no better way.
    pub fn fallback(output: StorageType) -> Self {
        Self { warns: true, ..Self::densely(output) }
    }

    /// The method of an opaque operator, which sees only dense arrays.
    pub fn opaque(forward: impl Fn(&Arguments) -> Result<Forwarded> + 'a) -> Self {
        Self::new(StorageType::Dense, move |arguments: &Arguments<Value>| {
            let &Arguments { context, outputs, mode, wanted, destination, body, .. } = arguments;
            let inputs =
                arguments.inputs.iter().map(Value::to_dense).collect::<Result<Tensors>>()?;
            let Forwarded { outputs, pullback } = forward(&Arguments {
                context,
                inputs: &inputs,
                outputs,
                mode,
                wanted,
                destination,
                body,
            })?;
            let pullback = move |heads: &[Option<Value>]| {
                let Some(pullback) = &pullback else { return Ok(Vec::new()) };
                let dense = |head: &Option<Value>| head.as_ref().map(Value::to_dense).transpose();
                let gradients = pullback(&heads.iter().map(dense).collect::<Result<Vec<_>>>()?)?;
                Ok(gradients.into_iter().map(|gradient| gradient.map(Value::from)).collect())
            };
            let outputs = outputs.into_iter().map(Value::from).collect();
            Ok(Forwarded::<Value> { outputs, pullback: Some(Box::new(pullback)) })
        })
    }

    pub fn refusal(reason: &'static str) -> Self {
        Self::new(StorageType::Dense, move |_| Err::<Value, _>(err!("{reason}")))
    }

    pub fn with_sparse_gradient(self, input: Option<usize>) -> Self {
        Self { sparse_gradient: input, ..self }
    }

    pub fn output(&self, index: usize) -> StorageType {
        self.outputs.get(index).copied().unwrap_or_default()
    }
}

/// The arguments of a method's kernel, as values, or of an opaque body, as tensors.
pub struct Arguments<'a, T = Tensor> {
    pub context: Context,
    pub inputs: &'a [T],
    /// The outputs' types, as far as the rules resolved them.
    pub outputs: &'a [Option<Type>],
    pub mode: Mode,
    /// For each input, whether its gradient is wanted; empty if the call is not recorded.
    pub wanted: &'a [bool],
    /// The array that the first output will be copied into, unless the kernel returns that itself.
    pub destination: Option<&'a Value>,
    /// Runs the operator's body on other inputs, such as the entries of sparse ones.
    pub body: &'a dyn Fn(&[Tensor]) -> Result<Tensor>,
}

impl<T> Arguments<'_, T> {
    /// The first output's type.
    pub fn ty(&self) -> Result<&Type> {
        self.outputs[0].as_ref().ok_or_else(unknown_shape)
    }

    pub fn wants(&self, input: usize) -> bool {
        self.wanted.get(input) == Some(&true)
    }
}

pub fn unknown_shape() -> Error {
    err!("the output's shape is unknown (outside NumPy mode, a size of 0 means unknown)")
}

/// A VJP: takes the gradients of a call's outputs to those of its inputs. `None` stands for zero.
pub type Pullback<T = Tensor> = Box<dyn Fn(&[Option<T>]) -> Result<Vec<Option<T>>> + Send + Sync>;

pub struct Forwarded<T = Tensor> {
    pub outputs: SmallVec<[T; 2]>,
    /// The VJP, which holds whatever state the backward pass needs. Without one, the gradient is
    /// that of the body on dense copies, or for an opaque operator zero.
    pub pullback: Option<Pullback<T>>,
}

impl Forwarded {
    /// The outputs of an opaque operator whose gradient is zero.
    pub fn constant(outputs: impl IntoIterator<Item = Tensor>) -> Self {
        Self { outputs: outputs.into_iter().collect(), pullback: None }
    }
}

impl Forwarded<Value> {
    pub fn with_zero_gradient(outputs: Vec<Value>) -> Self {
        Self { outputs: outputs.into(), pullback: Some(Box::new(|_| Ok(Vec::new()))) }
    }

    /// One output, with a `rule` that takes its gradient to the gradient of one input.
    pub fn with_gradient(
        output: Value, input: usize, rule: impl Fn(&Value) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let pullback = move |heads: &[Option<Value>]| {
            let mut gradients = vec![None; input];
            gradients.push(heads[0].as_ref().map(&rule).transpose()?);
            Ok(gradients)
        };
        Self { outputs: smallvec![output], pullback: Some(Box::new(pullback)) }
    }
}

impl<T: Into<Value>> From<T> for Forwarded<Value> {
    fn from(output: T) -> Self {
        Self { outputs: smallvec![output.into()], pullback: None }
    }
}
