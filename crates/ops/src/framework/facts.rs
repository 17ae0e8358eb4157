//! What inference knows about an operator's inputs and outputs, and how a rule adds to it.

use base::partial::Dims;
use base::{DType, PartialShape, Result, ResultExt, Shape, ensure};

use super::Configured;

/// A shape or dtype that may be unknown. The default is entirely unknown.
pub trait Fact: Clone + Default + PartialEq {
    fn is_known(&self) -> bool;
    /// Adds what `other` knows, or fails if the two disagree.
    fn merge(&mut self, other: &Self) -> Result<()>;
    /// Applies the operator's rule for this kind of fact.
    fn rule(operator: &dyn Configured, facts: &mut Facts<Self>) -> Result<()>;
}

impl Fact for PartialShape {
    fn is_known(&self) -> bool {
        self.is_known()
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        self.merge(other)
    }

    fn rule(operator: &dyn Configured, facts: &mut Facts<Self>) -> Result<()> {
        operator.shapes(facts)
    }
}

impl Fact for Option<DType> {
    fn is_known(&self) -> bool {
        self.is_some()
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        if let (Some(ours), Some(theirs)) = (*self, *other) {
            ensure!(ours == theirs, "has dtype {ours}, but {theirs} is expected");
        }
        *self = self.or(*other);
        Ok(())
    }

    fn rule(operator: &dyn Configured, facts: &mut Facts<Self>) -> Result<()> {
        operator.dtypes(facts)
    }
}

/// The facts about one operator's inputs and outputs. A rule reads them, and adds to them through
/// the setters, which name the input or output in a conflict.
pub struct Facts<'a, T> {
    pub inputs: &'a mut [T],
    pub outputs: &'a mut [T],
    /// Whether NumPy shape semantics are on.
    pub numpy: bool,
    /// Whether this is one of NumPy's operators, which can give rank 0 in either mode.
    pub(super) is_numpy_operator: bool,
    pub(super) operator: &'a dyn Configured,
}

pub type Shapes<'a> = Facts<'a, PartialShape>;

/// Applies an operator's rule once.
pub fn infer<T: Fact>(
    operator: &dyn Configured, inputs: &mut [T], outputs: &mut [T], numpy: bool,
) -> Result<()> {
    T::rule(operator, &mut Facts { inputs, outputs, numpy, is_numpy_operator: false, operator })
}

impl<T: Fact> Facts<'_, T> {
    pub fn input(&self, index: usize) -> T {
        self.inputs[index].clone()
    }

    pub fn output(&self, index: usize) -> T {
        self.outputs[index].clone()
    }

    /// Merges a fact into an input. Does nothing for an input that is left out, such as a bias.
    pub fn set_input(&mut self, index: usize, fact: impl Into<T>) -> Result<()> {
        let Some(input) = self.inputs.get_mut(index) else { return Ok(()) };
        input
            .merge(&fact.into())
            .about(|| format!("input '{}'", self.operator.input_names()[index]))
    }

    pub fn set_output(&mut self, index: usize, fact: impl Into<T>) -> Result<()> {
        self.outputs[index].merge(&fact.into()).about(|| format!("output {index}"))
    }

    /// Sets every output.
    pub fn set_outputs(&mut self, fact: impl Into<T>) -> Result<()> {
        let fact = fact.into();
        (0..self.outputs.len()).try_for_each(|index| self.set_output(index, fact.clone()))
    }

    /// Makes these inputs and outputs agree, and returns what is known of them.
    pub fn unify(
        &mut self, inputs: impl IntoIterator<Item = usize, IntoIter: Clone>,
        outputs: impl IntoIterator<Item = usize, IntoIter: Clone>,
    ) -> Result<T> {
        let count = self.inputs.len();
        let (inputs, outputs) =
            (inputs.into_iter().filter(move |&index| index < count), outputs.into_iter());
        let mut common = T::default();
        // The first round gathers everything in `common`, and the second hands it back.
        for _ in 0..2 {
            for index in inputs.clone() {
                self.set_input(index, common)?;
                common = self.input(index);
            }
            for index in outputs.clone() {
                self.set_output(index, common)?;
                common = self.output(index);
            }
        }
        Ok(common)
    }
}

impl Shapes<'_> {
    /// An input's sizes, once its rank is known.
    pub fn dims(&self, index: usize) -> Option<Dims> {
        self.inputs[index].dims().cloned()
    }

    /// An output's sizes, once its rank is known.
    pub fn output_dims(&self, index: usize) -> Option<Dims> {
        self.outputs[index].dims().cloned()
    }

    pub fn known(&self, index: usize) -> Option<Shape> {
        self.inputs[index].known()
    }

    /// Sets an output that may be a scalar. Where rank 0 does not exist, a scalar has shape (1).
    pub fn set_output_or_scalar(
        &mut self, index: usize, shape: impl Into<PartialShape>,
    ) -> Result<()> {
        self.set_output(index, or_vector(shape.into(), self.numpy || self.is_numpy_operator))
    }

    /// Sets the output of a reduction. Only NumPy's operators give rank 0, whatever the mode.
    pub fn set_reduced_output(&mut self, index: usize, shape: PartialShape) -> Result<()> {
        self.set_output(index, or_vector(shape, self.is_numpy_operator))
    }
}

fn or_vector(shape: PartialShape, has_scalars: bool) -> PartialShape {
    if shape.rank() == Some(0) && !has_scalars { [Some(1)].into() } else { shape }
}
