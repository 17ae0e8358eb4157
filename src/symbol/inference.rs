//! Applies the operators' rules over a graph, forwards and backwards, until nothing more follows.

use super::{AttributeMap, Indexed, IndexedNode};
use crate::base::{DType, PartialShape, Result, ResultExt, bail, err};
use crate::ir::Type;
use crate::ops::{self, Fact, Ints, Param};

/// A fact that a variable's attributes can declare.
pub trait Declared: Fact {
    fn declared(attributes: &AttributeMap, numpy: bool) -> Result<Self>;
}

pub(super) fn parsed<T: Param>(attributes: &AttributeMap, key: &str) -> Result<Option<T>> {
    let parse = |text: &String| {
        Option::<T>::parse(text).ok_or_else(|| err!("invalid attribute {key}='{text}'"))
    };
    attributes.get(key).map_or(Ok(None), parse)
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
    /// A fact for each slot, from one for each input. An input about which nothing is given has
    /// what its attributes declare.
    pub fn infer<T: Declared>(&self, inputs: Vec<T>, numpy: bool) -> Result<Vec<T>> {
        let mut facts = vec![T::default(); self.slots];
        for (input, given) in inputs.into_iter().enumerate() {
            let variable = self.variable(input);
            facts[variable.outputs.start] = match given == T::default() {
                true => T::declared(&variable.attributes, numpy).about(|| variable.label())?,
                false => given,
            };
        }
        self.propagate(&mut facts, numpy)?;
        Ok(facts)
    }

    /// Adds all that follows from the facts so far.
    pub fn propagate<T: Fact>(&self, facts: &mut [T], numpy: bool) -> Result<()> {
        let mut open: Vec<_> = self.nodes.iter().filter(|node| node.call.is_some()).collect();
        loop {
            let (mut changed, mut still_open) = (false, Vec::new());
            for node in open {
                changed |= apply_rule(node, facts, numpy).about(|| node.label())?;
                if !node
                    .inputs
                    .iter()
                    .copied()
                    .chain(node.outputs.clone())
                    .all(|slot| facts[slot].is_known())
                {
                    still_open.push(node);
                }
            }
            if !changed || still_open.is_empty() {
                return Ok(());
            }
            still_open.reverse();
            open = still_open;
        }
    }

    /// Like [`infer`](Self::infer), where an input that nothing decides is float32.
    pub fn infer_dtypes_with_default(
        &self, inputs: Vec<Option<DType>>,
    ) -> Result<Vec<Option<DType>>> {
        let mut dtypes = self.infer(inputs, false)?;
        for input in 0..self.variables.len() {
            if dtypes[self.input_slot(input)].is_none() {
                dtypes[self.input_slot(input)] = Some(DType::F32);
                self.propagate(&mut dtypes, false)?;
            }
        }
        Ok(dtypes)
    }

    /// Each input's type, or an error that names those whose shapes remain unknown.
    pub fn input_types(
        &self, shapes: &[PartialShape], dtypes: &[Option<DType>],
    ) -> Result<Vec<Type>> {
        let slots = || (0..self.variables.len()).map(|input| self.input_slot(input));
        let ty = |slot: usize| Some(Type { dtype: dtypes[slot]?, shape: shapes[slot].known()? });
        if let Some(types) = slots().map(ty).collect() {
            return Ok(types);
        }
        let unknown = slots().enumerate().filter(|&(_, slot)| ty(slot).is_none()).take(10);
        let listed: Vec<_> = unknown
            .map(|(input, slot)| format!("{} {}", self.variable(input).name, shapes[slot]))
            .collect();
        bail!("cannot infer the shapes of these arguments: {}", listed.join(", "))
    }
}

/// Returns whether anything was learnt.
fn apply_rule<T: Fact>(node: &IndexedNode, facts: &mut [T], numpy: bool) -> Result<bool> {
    let Some(call) = &node.call else { return Ok(false) };
    let mut inputs: Vec<_> = node.inputs.iter().map(|&slot| facts[slot].clone()).collect();
    let mut outputs = facts[node.outputs.clone()].to_vec();
    ops::infer(&*call.configured, &mut inputs, &mut outputs, numpy)?;
    let mut changed = false;
    for (slot, learnt) in
        node.inputs.iter().copied().chain(node.outputs.clone()).zip(inputs.iter().chain(&outputs))
    {
        // Merging, because one slot can be two of the inputs.
        let before = facts[slot].clone();
        facts[slot].merge(learnt).about(|| "an input")?;
        changed |= facts[slot] != before;
    }
    Ok(changed)
}
