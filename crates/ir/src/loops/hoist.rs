//! Hoists out of a loop's body whatever need not be computed step by step.

use base::Result;

use super::Loop;
use crate::tracer::labels;
use crate::{Id, Prim, Val, set_labels};

/// A product is made for all steps at once only if its result is below this size, or within this many
/// times that of the sliced array.
const HOISTED_BYTES: usize = 64 << 20;
const HOISTED_GROWTH: usize = 8;

impl Loop {
    /// Traces the loop, and returns the results that are read.
    ///
    /// Nodes that those results do not need are dropped. Values that depend only on the invariants
    /// are computed before the loop. So are, for all steps at once, the random numbers and the
    /// products of sliced arrays with invariant matrices.
    pub fn apply(&self, operands: &[Val], is_read: &[bool]) -> Result<Vec<Option<Val>>> {
        self.simplified(operands, is_read, true)
    }

    /// The same, for a loop that may yet be differentiated. If the loop is guarded, its invariant
    /// values stay inside. Outside they would get a gradient even if no step runs, and zero times
    /// infinity is NaN.
    pub(super) fn apply_differentiably(
        &self, operands: &[Val], is_read: &[bool],
    ) -> Result<Vec<Option<Val>>> {
        self.simplified(operands, is_read, self.guard.is_none())
    }

    fn simplified(
        &self, operands: &[Val], is_read: &[bool], hoists_invariants: bool,
    ) -> Result<Vec<Option<Val>>> {
        let (body, own_labels) = (&self.body, labels());
        let live = self.live_outputs(is_read);
        let outputs: Vec<_> = live.iter().map(|&output| body.outputs[output]).collect();
        let states = live.partition_point(|&output| output < self.states);

        let is_invariant = self.invariant_nodes();
        let is_hoisted = |id: Id| match is_invariant[id] {
            // A view is free inside the body, but would have to be copied to be passed in.
            true => hoists_invariants && !body[id].inputs.is_empty() && !body[id].prim.is_view(),
            false => {
                matches!(body[id].prim, Prim::Random { .. })
                    || self.sliced_factor(id, &is_invariant).is_some()
            }
        };
        let guard = self.guard.map(|input| body.inputs[input]);
        let needed = body.reachable(&[&outputs[..], guard.as_slice()].concat(), is_hoisted);
        let hoisted = (0..body.nodes.len()).filter(|&id| needed[id] && is_hoisted(id));
        let (constant, by_row): (Vec<_>, Vec<_>) = hoisted.partition(|&id| is_invariant[id]);

        let given: Vec<_> = body.inputs.iter().copied().zip(operands.iter().copied()).collect();
        let (slices, invariants) = given[self.states..].split_at(self.sliced);
        let weights = by_row.iter().filter_map(|&id| body[id].inputs.get(1).copied());
        let outside: Vec<_> = constant.iter().copied().chain(weights).collect();
        let outside = body.retrace(invariants.iter().copied(), &outside, |_, _| None)?;
        let mut weights = outside[constant.len()..].iter();

        let is_needed = |input: &&(Id, Val)| needed[input.0];
        let mut inputs: Vec<_> = live[..states].iter().map(|&state| given[state]).collect();
        inputs.extend(slices.iter().filter(is_needed));
        for id in by_row {
            set_labels(body[id].labels.clone());
            let ty = self.stacked(&body[id].ty);
            let all = match self.sliced_factor(id, &is_invariant).zip(weights.clone().next()) {
                Some((input, &weight)) => {
                    weights.next();
                    let rows = [ty.shape[0] * ty.shape[1], weight.dim(0)];
                    operands[input].reshape(&rows).matmul(weight).reshape(&ty.shape)
                }
                None => Val::random(ty.dtype, &ty.shape),
            };
            inputs.push((id, all));
        }
        let sliced = inputs.len() - states;
        inputs.extend(invariants.iter().filter(is_needed));
        inputs.extend(constant.into_iter().zip(outside.iter().copied()));

        set_labels(own_labels);
        let (inputs, operands): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let guard = guard.and_then(|id| inputs.iter().position(|&input| input == id));
        let body = body.extract(&inputs, &outputs)?;
        let results = Self { body, states, sliced, guard, ..*self }.emit(&operands);
        let indices = live[..states].iter().copied().chain(live.iter().map(|at| self.states + at));
        let mut all = vec![None; is_read.len()];
        indices.zip(results).for_each(|(index, result)| all[index] = Some(result));
        Ok(all)
    }

    /// The positions of the body's outputs that are read, or that feed a state which is needed.
    fn live_outputs(&self, is_read: &[bool]) -> Vec<usize> {
        let (body, (last, stacked)) = (&self.body, is_read.split_at(self.states));
        let mut is_live = stacked.to_vec();
        (0..self.states)
            .for_each(|state| is_live[state] |= last[state] || self.guard == Some(state));
        loop {
            let live: Vec<_> = (0..is_live.len()).filter(|&output| is_live[output]).collect();
            let roots: Vec<_> = live.iter().map(|&output| body.outputs[output]).collect();
            let needed = body.reachable(&roots, |_| false);
            let is_missing = |&state: &usize| needed[body.inputs[state]] && !is_live[state];
            let missing: Vec<_> = (0..self.states).filter(is_missing).collect();
            if missing.is_empty() {
                return live;
            }
            missing.into_iter().for_each(|state| is_live[state] = true);
        }
    }

    /// For each node, whether its value is the same in every step. A check never counts as
    /// invariant, because it must fail only if a step runs.
    fn invariant_nodes(&self) -> Vec<bool> {
        let mut is_invariant = vec![false; self.body.nodes.len()];
        let invariants = &self.body.inputs[self.states + self.sliced..];
        invariants.iter().for_each(|&id| is_invariant[id] = true);
        for (id, node) in self.body.nodes.iter().enumerate() {
            is_invariant[id] |=
                !matches!(node.prim, Prim::Input | Prim::Random { .. } | Prim::Check(_))
                    && node.inputs.iter().all(|&input| is_invariant[input]);
        }
        is_invariant
    }

    /// If the node multiplies a row of a sliced array by an invariant matrix, returns that array's
    /// position among the operands. A guarded loop may use few of its rows, so it gives `None`.
    fn sliced_factor(&self, id: Id, is_invariant: &[bool]) -> Option<usize> {
        let (body, node) = (&self.body, &self.body[id]);
        let (Prim::Matmul, &[mut rows, weight], 2, None) =
            (&node.prim, &node.inputs[..], node.ty.shape.len(), self.guard)
        else {
            return None;
        };
        while body[rows].prim == Prim::Reshape {
            rows = body[rows].inputs[0];
        }
        let is_small = node.ty.bytes().saturating_mul(self.steps) <= HOISTED_BYTES
            || node.ty.bytes() / HOISTED_GROWTH <= body[rows].ty.bytes();
        let mut slices = self.states..self.states + self.sliced;
        slices
            .find(|&input| body.inputs[input] == rows)
            .filter(|_| is_invariant[weight] && is_small)
    }
}
