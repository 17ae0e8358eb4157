//! Joins the graphs of a series' calls into one function.

use std::sync::Arc;

use base::{Result, shape};
use engine::Tensor;
use ir::{Node, Number, Prim, Val};
use once_cell::sync::Lazy;

use super::fate::Fate;
use super::issued::{Issued, Role};
use super::queue::Deferred;
use super::slots::Place;
use crate::{Call, Function, Target, WeightStore, Weights, requests};

/// The position of a call in its series, and of an operand in that call.
type Operand = (usize, usize);

pub struct Spliced {
    function: Arc<Function>,
    inputs: Vec<Operand>,
    outputs: Vec<Operand>,
}

impl Spliced {
    /// Makes the plan, and also returns an estimate of its bytes.
    pub fn new(calls: &[Deferred], fates: &[Fate]) -> Result<(Self, usize)> {
        static STORE: Lazy<Arc<WeightStore>> = Lazy::new(|| Arc::new(WeightStore::shared()));

        let mut splicer = Splicer { values: vec![None; fates.len()], ..Splicer::default() };
        let mut outputs = Vec::new();
        let graph = ir::trace(|| {
            calls
                .iter()
                .enumerate()
                .try_for_each(|(position, call)| splicer.add(position, call))?;
            let stored =
                splicer.values.iter().zip(fates).filter(|(_, fate)| **fate == Fate::Stored);
            let mut stored: Vec<_> = stored.filter_map(|(value, _)| *value).collect();
            stored.sort_unstable_by_key(|&(_, operand)| operand);
            outputs.extend(stored.iter().map(|&(_, operand)| operand));
            Ok(stored.into_iter().map(|(value, _)| value).collect())
        })?;

        let is_weight =
            |&(call, at): &Operand| fates[calls[call].places[at].slot] == Fate::Prepared;
        let inputs: Vec<_> = splicer.inputs.iter().map(is_weight).collect();
        let mut function =
            Function::new(graph.pruned(), Vec::new(), calls[0].call.context.device());
        if inputs.contains(&true) {
            function = function.with_weights(Weights { inputs, store: STORE.clone() });
        }
        let (function, bytes) = function.with_fusion(true).sized(false);
        function.plan_for(&[])?;
        Ok((Self { function, inputs: splicer.inputs, outputs }, bytes))
    }

    pub fn outputs<'a>(&self, calls: &'a [Deferred]) -> impl Iterator<Item = &'a Tensor> {
        tensors(&self.outputs, calls)
    }

    pub fn run(&self, calls: &[Deferred]) -> Result<()> {
        let inputs: Vec<_> = tensors(&self.inputs, calls).cloned().collect();
        let targets: Vec<_> = self.outputs(calls).cloned().map(Target::Write).collect();
        let scalars: Vec<_> = calls.iter().flat_map(|it| &it.call.scalars).copied().collect();
        let call = Call { context: calls[0].call.context, inputs: &inputs, scalars: &scalars };
        let draw = calls.iter().find_map(|deferred| deferred.call.draw.clone());
        self.function.launch(&call, &targets, draw).map(drop)
    }
}

fn tensors<'a>(operands: &[Operand], calls: &'a [Deferred]) -> impl Iterator<Item = &'a Tensor> {
    operands.iter().map(|&(call, position)| &calls[call].call.operands[position].0)
}

#[derive(Default)]
struct Splicer {
    /// Each slot's current value, with the operand that gave it.
    values: Vec<Option<(Val, Operand)>>,
    inputs: Vec<Operand>,
    /// How many scalars and draws the calls so far have taken.
    scalars: usize,
    draws: u32,
}

impl Splicer {
    fn add(&mut self, position: usize, Deferred { call, places }: &Deferred) -> Result<()> {
        let graph = requests::apply(&call.function.graph, &call.requests)?.without_gradient_rules();
        let operands = call.operands.iter().zip(places).enumerate();
        let read = operands
            .clone()
            .filter(|(at, ((_, role), _))| *at < call.inputs() || *role == Role::Add);
        let mut inputs = Vec::new();
        for (at, ((tensor, _), &place)) in read {
            ir::set_labels(
                graph.outputs.first().map(|&id| graph[id].labels.clone()).unwrap_or_default(),
            );
            inputs.push(self.read(tensor, place, (position, at)));
        }
        let known = graph.inputs.iter().copied().zip(inputs);
        let values =
            graph.retrace(known, &graph.outputs, |id, _| self.renumbered(call, &graph[id]))?;

        let orders =
            &call.function.plan_for_requests(&call.requests, Vec::new())?.main.output_orders;
        for (((at, (_, place)), value), order) in
            operands.skip(call.inputs()).zip(values).zip(orders)
        {
            self.values[place.slot] = Some((value.permute(order), (position, at)));
        }
        self.scalars += call.scalars.len();
        self.draws += u32::from(call.draw.is_some());
        Ok(())
    }

    fn read(&mut self, tensor: &Tensor, Place { slot, offset }: Place, operand: Operand) -> Val {
        let (whole, _) = *self.values[slot].get_or_insert_with(|| {
            self.inputs.push(operand);
            (Val::input(tensor.ty().clone()), operand)
        });
        let count = shape::count(tensor.shape());
        let part =
            if count == whole.count() { whole } else { whole.flatten().narrow(0, offset, count) };
        part.reshape(tensor.shape())
    }

    /// A run-time scalar or a random node, as the whole series numbers it.
    fn renumbered(&self, call: &Issued, Node { prim, ty, .. }: &Node) -> Option<Val> {
        match *prim {
            Prim::Number(Number::Slot(slot)) if call.function.traits().is_clamp => {
                Some(Val::constant(call.scalars[slot], ty.dtype))
            }
            Prim::Number(Number::Slot(slot)) => {
                Some(Val::number(Number::Slot(self.scalars + slot), ty.dtype))
            }
            Prim::Random { stream, .. } => {
                Some(Val::emit(Prim::Random { stream, draw: self.draws }, &[], ty.clone()))
            }
            _ => None,
        }
    }
}
