//! The type of each slot of a graph in one run.

use base::{DType, PartialShape, Result, Type};

use super::Array;
use crate::symbol::{Indexed, Inference, Slot};

/// The types that follow from a graph's inputs, and from the actual results of operators whose
/// rules left them open. A dtype that nothing decides is float32.
pub struct Types<'a> {
    shapes: Inference<'a, PartialShape>,
    dtypes: Vec<Option<DType>>,
}

impl<'a> Types<'a> {
    pub fn infer(
        graph: &'a Indexed, inputs: &[Array], learnt: &[(Slot, Type)], numpy: bool,
    ) -> Result<Self> {
        Self::from_types(graph, inputs.iter().map(|array| array.value.ty()), learnt, numpy)
    }

    pub fn from_types<'t>(
        graph: &'a Indexed, inputs: impl Iterator<Item = &'t Type>, learnt: &'t [(Slot, Type)],
        numpy: bool,
    ) -> Result<Self> {
        let mut shapes = vec![PartialShape::default(); graph.slots];
        let mut dtypes = vec![None; graph.slots];
        let given = inputs.enumerate().map(|(at, ty)| (graph.input_slot(at), ty));
        for (slot, ty) in given.chain(learnt.iter().map(|(slot, ty)| (*slot, ty))) {
            (shapes[slot], dtypes[slot]) = (ty.shape.clone().into(), Some(ty.dtype));
        }
        let shapes = Inference::new(graph, shapes, numpy)?;
        let dtypes = Inference::new(graph, dtypes, numpy)?.or_float32(0..graph.slots)?;
        Ok(Self { shapes, dtypes })
    }

    pub fn get(&self, slot: Slot) -> Option<Type> {
        Some(Type { dtype: self.dtypes[slot]?, shape: self.shapes.facts[slot].known()? })
    }

    /// Adds the `learnt` types. Returns `None` if they contradict what was inferred without them.
    fn with(mut self, learnt: &[(Slot, Type)]) -> Option<Self> {
        let fits = |(slot, ty): &(Slot, Type)| {
            self.dtypes[*slot] == Some(ty.dtype)
                && self.shapes.assume(*slot, &ty.shape.clone().into()).is_ok()
        };
        learnt.iter().all(fits).then_some(self)
    }
}

/// Infers types only on demand, so that a run whose plans are all cached does no inference.
#[derive(Default)]
pub struct LazyTypes<'a> {
    learnt: Vec<(Slot, Type)>,
    /// The types inferred so far, with how many entries of `learnt` they include.
    inferred: Option<(Types<'a>, usize)>,
}

impl<'a> LazyTypes<'a> {
    pub fn learn(&mut self, slots: &[Slot], arrays: &[Array]) {
        let types = arrays.iter().map(|array| array.value.ty().clone());
        self.learnt.extend(slots.iter().copied().zip(types));
    }

    pub fn get(&mut self, graph: &'a Indexed, inputs: &[Array], numpy: bool) -> Result<&Types<'a>> {
        let known = self.inferred.take().and_then(|(types, used)| types.with(&self.learnt[used..]));
        let types = known.map_or_else(|| Types::infer(graph, inputs, &self.learnt, numpy), Ok)?;
        Ok(&self.inferred.insert((types, self.learnt.len())).0)
    }
}
