//! One direction of one recurrent layer, unrolled over time.
//!
//! Only the products with the state are made step by step. The input's product, and the gradients
//! of the input and recurrent matrices, are each one product over all steps.

use super::Kind;
use crate::framework::pull_back;
use crate::nn::sequence::at;
use crate::prelude::*;

pub(super) struct Weights {
    pub input: Val,
    pub recurrent: Val,
    pub projection: Val,
    pub input_bias: Val,
    pub recurrent_bias: Val,
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub kind: Kind,
    pub clip: Option<(f64, f64)>,
    pub clip_nan: bool,
    pub projects: bool,
    /// Whether sequences may end early.
    pub masked: bool,
}

fn stacked(steps: impl Iterator<Item = Val>) -> Val {
    Val::concat(&steps.map(|step| step.expand(0)).collect::<Vec<_>>(), 0)
}

impl Cell {
    /// The output at every step, and the last states. `live` is 0 past the end of each sequence.
    pub fn run(
        self, data: Val, live: Val, weights: &Weights, first: Vec<Val>, backwards: bool,
    ) -> (Val, Vec<Val>) {
        let in_order = |all: Val| if backwards { all.flip(&[0]) } else { all };
        let (steps, batch) = (data.dim(0), data.dim(1));
        let driven = data.as_rows().matmul(weights.input.transposed()) + weights.input_bias;
        let driven = in_order(driven.reshape(&[steps, batch, weights.input.dim(0)]));

        let states = unpack(self.unroll(driven, in_order(live), weights, &first), steps, &first);
        let output = in_order(states[0].narrow(0, 1, steps));
        let last = states.iter().map(|&all| at(all, steps)).collect();
        (if self.masked { live.select(output, 0) } else { output }, last)
    }

    /// Each state at every step from the first, and then each step's product with the state. They
    /// are one vector, since a gradient rule belongs to one value. The rule reads only this and the
    /// arguments, so it can be differentiated in turn.
    fn unroll(self, driven: Val, live: Val, weights: &Weights, first: &[Val]) -> Val {
        let &Weights { recurrent, recurrent_bias, projection, .. } = weights;
        let transposed = recurrent.transposed();
        let (mut history, mut echoes) = (vec![first.to_vec()], Vec::new());
        for step in 0..driven.dim(0) {
            let sides = [at(driven, step), history[step][0].matmul(transposed) + recurrent_bias];
            echoes.push(sides[1].flatten());
            history.push(self.step(&self.operands(
                sides,
                at(live, step),
                projection,
                &history[step],
            )));
        }
        let over_time = |state: usize| history.iter().map(move |states| states[state].flatten());
        let parts: Vec<_> = (0..first.len()).flat_map(over_time).chain(echoes).collect();

        let arguments = [&[driven, recurrent, recurrent_bias, projection], first, &[live]].concat();
        Val::concat(&parts, 0).with_gradient(&arguments, move |arguments, packed, head| {
            let gradients = self.back_through_time(arguments, packed, head);
            gradients.unwrap_or_else(|error| fail(error)).into_iter().map(Some).collect()
        })
    }

    /// The gradients of the `arguments` that [`unroll`](Self::unroll) lists, but for the mask.
    fn back_through_time(self, arguments: &[Val], packed: Val, head: Val) -> Result<Vec<Val>> {
        let &[driven, recurrent, bias, projection, ref first @ .., live] = arguments else {
            bail!("internal error: the recurrent gradient lacks arguments")
        };
        let (steps, gates) = (driven.dim(0), self.kind.gates());
        let (history, heads) = (unpack(packed, steps, first), unpack(head, steps, first));
        let all_at =
            |arrays: &[Val], step| arrays.iter().map(|&all| at(all, step)).collect::<Vec<_>>();
        let hidden = history[0].narrow(0, 0, steps).as_rows();
        // The products are read as they were kept, and only a second derivative sees them made.
        let made = (hidden.matmul(recurrent.transposed()) + bias).reshape(&driven.shape());
        let kept = packed.narrow(0, packed.count() - made.count(), made.count());
        let echoes = kept.reshape(&made.shape()).with_gradient(&[made], |_, _, g| vec![Some(g)]);

        let (mut d_states, mut d_projection) = (all_at(&heads, steps), projection.full_like(0));
        let (mut d_driven, mut d_echoes) = (Vec::new(), Vec::new());
        for step in (0..steps).rev() {
            let sides = [at(driven, step), at(echoes, step)];
            let operands =
                self.operands(sides, at(live, step), projection, &all_at(&history, step));
            let shares = pull_back(&operands, &d_states, |operands| self.step(operands))?;
            let d_echo = Val::concat(&shares[gates..2 * gates], 1);
            d_driven.push(Val::concat(&shares[..gates], 1));
            d_echoes.push(d_echo);
            d_projection = d_projection + shares[2 * gates + 1];
            let direct = shares[2 * gates + 2..].iter().zip(all_at(&heads, step));
            d_states = direct.map(|(&share, head)| share + head).collect();
            d_states[0] = d_echo.matmul(recurrent) + d_states[0];
        }
        let d_echoes = stacked(d_echoes.into_iter().rev());
        // Only a GRU does more with the two sides of a gate than add them.
        let d_driven =
            if self.kind == Kind::Gru { stacked(d_driven.into_iter().rev()) } else { d_echoes };
        let d_recurrent = d_echoes.as_rows().transposed().matmul(hidden);
        let d_bias = d_echoes.sum(&[0, 1]).flatten();
        Ok([vec![d_driven, d_recurrent, d_bias, d_projection], d_states].concat())
    }

    /// What [`step`](Self::step) takes: each gate's share from the input, each one's from the
    /// state, the mask, the projection and the states.
    fn operands(self, sides: [Val; 2], live: Val, projection: Val, states: &[Val]) -> Vec<Val> {
        let (gates, size) = (self.kind.gates(), sides[0].dim(1) / self.kind.gates());
        let split = |side: Val| (0..gates).map(move |gate| side.narrow(1, gate * size, size));
        let gates = sides.into_iter().flat_map(split);
        gates.chain([live, projection]).chain(states.iter().copied()).collect()
    }

    /// The next states.
    fn step(self, operands: &[Val]) -> Vec<Val> {
        let (driven, rest) = operands.split_at(self.kind.gates());
        let (echo, rest) = rest.split_at(self.kind.gates());
        let (live, projection, states) = (rest[0], rest[1], &rest[2..]);
        let gate = |index: usize| driven[index] + echo[index];
        let next = match self.kind {
            Kind::Relu => vec![gate(0).relu()],
            Kind::Tanh => vec![gate(0).tanh()],
            Kind::Gru => {
                let (reset, update) = (gate(0).sigmoid(), gate(1).sigmoid());
                let fresh = (driven[2] + reset * echo[2]).tanh();
                vec![(1.0 - update) * fresh + update * states[0]]
            }
            Kind::Lstm => {
                let [input, forget, output] = [0, 1, 3].map(|index| gate(index).sigmoid());
                let cell = self.clipped(forget * states[1] + input * gate(2).tanh());
                let hidden = output * cell.tanh();
                vec![
                    if self.projects { hidden.matmul(projection.transposed()) } else { hidden },
                    cell,
                ]
            }
        };
        let kept = |(new, &old): (Val, &Val)| if self.masked { live.select(new, old) } else { new };
        next.into_iter().zip(states).map(kept).collect()
    }

    fn clipped(self, cell: Val) -> Val {
        match self.clip {
            Some((low, high)) if self.clip_nan => {
                cell.equal(cell).select(cell.clip(low, high), low)
            }
            Some((low, high)) => cell.clip(low, high),
            None => cell,
        }
    }
}

/// Takes apart what [`Cell::unroll`] returns: `steps + 1` values of each state.
fn unpack(packed: Val, steps: usize, first: &[Val]) -> Vec<Val> {
    let mut start = 0;
    let over_time = |state: &Val| {
        let count = (steps + 1) * state.count();
        start += count;
        packed.narrow(0, start - count, count).reshape(&[steps + 1, state.dim(0), state.dim(1)])
    };
    first.iter().map(over_time).collect()
}
