//! A quantised operator takes the parameters of its counterpart on floats, and shares its shape
//! rule and often its body.

use std::sync::Arc;

use base::Type;
use base::mode::Mode;

use super::range::{self, OUTPUTS};
use crate::prelude::*;
use crate::{Attributes, Configured, Key, Scalars};

/// What a quantised operator reads of its counterpart's parameters.
pub trait Counterpart: Clone + Send + Sync + 'static {
    const NAME: &str;

    /// Reads attributes that the counterpart has already accepted.
    fn read(attributes: &Attributes) -> Result<Self>;
}

#[derive(Clone)]
pub struct Like<C> {
    pub own: C,
    pub float: Arc<dyn Configured>,
}

impl<C: Counterpart> Params for Like<C> {
    /// It is empty because the registry is still being filled. [`add`] lists the arguments.
    fn arguments() -> Vec<Argument> {
        Vec::new()
    }

    fn parse(_: &Attributes) -> Result<Self> {
        bail!("internal error: `add` gives it a parser that knows its counterpart")
    }

    fn key(&self, key: &mut Key) {
        self.float.key(key);
    }

    /// No counterpart may have run-time scalars, which would be neither bound nor in the key.
    fn bind(&mut self, _: &mut Scalars) {}
}

impl<C> Like<C> {
    /// The number of the counterpart's inputs. In the quantised operator their ranges follow them.
    pub fn arrays(&self) -> usize {
        self.float.input_names().len()
    }

    /// Applies the counterpart's shape rule to the arrays and the first `outputs` outputs.
    pub fn shapes(&self, s: &mut Shapes, outputs: usize) -> Result<()> {
        let mut all = s.outputs[..outputs].to_vec();
        all.resize(self.float.output_names().len(), PartialShape::default());
        crate::infer(&*self.float, &mut s.inputs[..self.arrays()], &mut all, s.numpy)?;
        all.into_iter().take(outputs).enumerate().try_for_each(|(i, shape)| s.set_output(i, shape))
    }

    /// Traces the counterpart's body in inference mode.
    pub fn body(&self, inputs: &[Val], dtype: DType, x: &Args) -> Result<Val> {
        let (outputs, mode) = (&[Type::new(dtype, x.shape())], Mode { training: false, ..x.mode });
        Ok(self.float.body(&Args { inputs, outputs, mode })?[0])
    }
}

/// Declares an operator that returns one array with its range.
pub fn declare<C: Counterpart>(names: &'static str, help: &'static str) -> Op<Like<C>> {
    Op::<Like<C>>::new(names, help).outputs(OUTPUTS).zero_gradient().shapes(|p, s| {
        p.shapes(s, 1)?;
        range::range_shapes(s, p.arrays())
    })
}

pub fn add<C: Counterpart>(registry: &mut Registry, declaration: Op<Like<C>>) {
    let counterpart = registry.get(C::NAME);
    let mut operator = declaration.parsed_by(|attributes| {
        // MXNet marks the nodes of some operators with `quantized`, which the counterpart does not
        // know.
        let known: Vec<_> =
            attributes.iter().copied().filter(|(key, _)| *key != "quantized").collect();
        let float = counterpart.configure(&known)?.into();
        Ok(Like { own: C::read(&known)?, float })
    });
    let listed = counterpart.arguments.iter();
    operator.arguments.extend(listed.filter(|a| !a.type_info.starts_with("NDArray")).cloned());
    registry.add(operator);
}
