//! One direction of one recurrent layer, as a loop over time.

use ir::Scan;

use super::Kind;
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
}

impl Cell {
    /// The output at every step, and the final states. If sequences may end early, `live` is 0 past
    /// the end of each.
    pub fn run(
        self, data: Val, live: Option<Val>, weights: &Weights, first: &[Val], reverse: bool,
    ) -> Result<(Val, Vec<Val>)> {
        let (steps, batch) = (data.dim(0), data.dim(1));
        // Every cell but a GRU just adds `i2h` and `h2h`, so the two biases can be added in
        // advance.
        let bias = match self.kind {
            Kind::Gru => weights.input_bias,
            _ => weights.input_bias + weights.recurrent_bias,
        };
        let i2h = data.as_rows().matmul(weights.input.transposed()) + bias;
        let scan = Scan {
            steps,
            states: first,
            sliced: &[&[i2h.reshape(&[steps, batch, bias.count()])], live.as_slice()].concat(),
            invariants: &[weights.recurrent, weights.recurrent_bias, weights.projection],
            reverse,
            ..Scan::default()
        };
        let (last, stacked) = scan.run(|states, rows, weights| {
            let next = self.step(states, rows[0], weights).into_iter().zip(states);
            Ok(next
                .map(|(new, &old)| rows.get(1).map_or(new, |live| live.select(new, old)))
                .collect())
        })?;
        Ok((live.map_or(stacked[0], |live| live.select(stacked[0], 0)), last))
    }

    /// The next states. The weights are the recurrent matrix, its bias and the projection.
    fn step(self, states: &[Val], i2h: Val, weights: &[Val]) -> Vec<Val> {
        let (h2h, size) =
            (states[0].matmul(weights[0].transposed()), i2h.dim(1) / self.kind.gates());
        let gate = |all: Val, index: usize| all.narrow(1, index * size, size);
        match self.kind {
            Kind::Relu => vec![(h2h + i2h).relu()],
            Kind::Tanh => vec![(h2h + i2h).tanh()],
            Kind::Gru => {
                let h2h = h2h + weights[1];
                let [i2h, h2h] = [i2h, h2h].map(|side| [0, 1, 2].map(|index| gate(side, index)));
                let [reset, update] = [0, 1].map(|index| (i2h[index] + h2h[index]).sigmoid());
                let fresh = (i2h[2] + reset * h2h[2]).tanh();
                vec![(1.0 - update) * fresh + update * states[0]]
            }
            Kind::Lstm => {
                let gates = h2h + i2h;
                let [input, forget, fresh, output] = [0, 1, 2, 3].map(|index| gate(gates, index));
                let cell =
                    self.clipped(forget.sigmoid() * states[1] + input.sigmoid() * fresh.tanh());
                let hidden = output.sigmoid() * cell.tanh();
                vec![
                    if self.projects { hidden.matmul(weights[2].transposed()) } else { hidden },
                    cell,
                ]
            }
        }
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
