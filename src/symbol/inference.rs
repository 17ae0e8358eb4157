//! Applies the operators' rules over a graph, forwards and backwards, until nothing more follows.

use std::collections::VecDeque;

use base::{DType, PartialShape, Result, ResultExt, Type, bail};
use ops::{Fact, Ints};

use super::attribute_map::parsed;
use super::{AttributeMap, Indexed, Slot};

/// A fact that a variable's attributes can declare.
pub trait Declared: Fact {
    fn declared(attributes: &AttributeMap, numpy: bool) -> Result<Self>;
}

impl Declared for PartialShape {
    fn declared(attributes: &AttributeMap, numpy: bool) -> Result<Self> {
        parsed::<Ints>(attributes, "__shape__")?
            .map_or(Ok(Self::default()), |dims| Self::from_abi(&dims, numpy))
    }
}

impl Declared for Option<DType> {
    fn declared(attributes: &AttributeMap, _: bool) -> Result<Self> {
        DType::from_optional_code(parsed(attributes, "__dtype__")?.unwrap_or(-1))
    }
}

impl Indexed {
    /// Infers every slot's fact from one for each input. An input whose fact is entirely unknown
    /// takes what its attributes declare.
    pub fn infer<T: Declared>(&self, inputs: Vec<T>, numpy: bool) -> Result<Inference<'_, T>> {
        let mut facts = vec![T::default(); self.slots];
        for (input, given) in inputs.into_iter().enumerate() {
            let variable = self.variable(input);
            facts[variable.outputs.start] = match given == T::default() {
                true => T::declared(&variable.attributes, numpy).about(|| variable.label())?,
                false => given,
            };
        }
        Inference::new(self, facts, numpy)
    }

    /// A dtype for each slot, where an input that nothing decides is float32.
    pub fn infer_dtypes_with_default(
        &self, inputs: Vec<Option<DType>>,
    ) -> Result<Vec<Option<DType>>> {
        self.infer(inputs, false)?.or_float32(self.input_slots())
    }

    /// Each input's type, or an error that names those whose shapes remain unknown.
    pub fn input_types(
        &self, shapes: &[PartialShape], dtypes: &[Option<DType>],
    ) -> Result<Vec<Type>> {
        let ty = |slot: usize| Some(Type { dtype: dtypes[slot]?, shape: shapes[slot].known()? });
        if let Some(types) = self.input_slots().map(ty).collect() {
            return Ok(types);
        }
        let unknown =
            self.input_slots().enumerate().filter(|&(_, slot)| ty(slot).is_none()).take(10);
        let listed: Vec<_> = unknown
            .map(|(input, slot)| format!("{} {}", self.variable(input).name, shapes[slot]))
            .collect();
        bail!("cannot infer the shapes of these arguments: {}", listed.join(", "))
    }
}

/// The facts that follow from some given ones. A rule is applied again only when one of its slots
/// has changed.
pub struct Inference<'a, T> {
    /// The fact of each slot.
    pub facts: Vec<T>,
    graph: &'a Indexed,
    numpy: bool,
    /// The positions of the nodes whose rules are to be applied.
    queue: VecDeque<usize>,
    /// For each node, whether it is out of the queue but still has an unknown fact.
    is_waiting: Vec<bool>,
}

impl<'a, T: Fact> Inference<'a, T> {
    pub fn new(graph: &'a Indexed, facts: Vec<T>, numpy: bool) -> Result<Self> {
        let (queue, is_waiting) =
            ((0..graph.nodes.len()).collect(), vec![false; graph.nodes.len()]);
        let mut inference = Self { facts, graph, numpy, queue, is_waiting };
        inference.settle().map(|()| inference)
    }

    /// Adds one more fact, and all that follows from it.
    pub fn assume(&mut self, slot: Slot, fact: &T) -> Result<()> {
        self.merge(slot, fact)?;
        self.settle()
    }

    fn settle(&mut self) -> Result<()> {
        while let Some(position) = self.queue.pop_front() {
            self.apply_rule(position).about(|| self.graph.nodes[position].label())?;
        }
        Ok(())
    }

    fn apply_rule(&mut self, position: usize) -> Result<()> {
        let node = &self.graph.nodes[position];
        let Some(call) = &node.call else { return Ok(()) };
        let mut inputs: Vec<_> = node.inputs.iter().map(|&slot| self.facts[slot].clone()).collect();
        let mut outputs = self.facts[node.outputs.clone()].to_vec();
        ops::infer(&*call.configured, &mut inputs, &mut outputs, self.numpy)?;
        let mut learnt = inputs.iter().chain(&outputs);
        self.is_waiting[position] = !learnt.clone().all(T::is_known);
        // The facts are merged, not assigned, because one slot can be two of the inputs.
        let slots = node.inputs.iter().copied().chain(node.outputs.clone());
        slots
            .zip(&mut learnt)
            .try_for_each(|(slot, fact)| self.merge(slot, fact).about(|| "an input"))
    }

    fn merge(&mut self, slot: Slot, fact: &T) -> Result<()> {
        let before = self.facts[slot].clone();
        self.facts[slot].merge(fact)?;
        if self.facts[slot] != before {
            let neighbours = self.graph.neighbours[slot].iter();
            self.queue.extend(neighbours.filter(|&&at| std::mem::take(&mut self.is_waiting[at])));
        }
        Ok(())
    }
}

impl Inference<'_, Option<DType>> {
    /// Returns the dtypes after making each of `slots` float32, in turn, if it is still undecided.
    pub fn or_float32(mut self, slots: impl Iterator<Item = Slot>) -> Result<Vec<Option<DType>>> {
        for slot in slots {
            self.assume(slot, &self.facts[slot].or(Some(DType::F32)))?;
        }
        Ok(self.facts)
    }
}
