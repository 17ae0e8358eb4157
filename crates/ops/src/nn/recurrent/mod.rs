//! The fused recurrent layer: its parameters, their packing, and the stack of layers.

mod cell;

use cell::{Cell, Weights};

use super::dropout;
use super::sequence::{at, checked_lengths};
use crate::prelude::*;

choices! {
    enum Kind { Gru = "gru", Lstm = "lstm", Relu = "rnn_relu", Tanh = "rnn_tanh" }
}

params! {
    struct Rnn {
        /// The size of each layer's state.
        state_size: u32,
        /// The number of stacked layers.
        num_layers: u32,
        /// Also runs each layer backwards in time, and joins the two results.
        bidirectional: bool = false,
        /// The kind of cell.
        mode: Kind,
        /// The probability of dropout between layers.
        p: f32 = 0.0,
        /// Also returns the final states.
        state_outputs: bool = false,
        /// The size to which an LSTM projects its output.
        projection_size: Option<i32> = None,
        /// The lower bound of an LSTM's cell state.
        lstm_state_clip_min: Option<f64> = None,
        /// The upper bound of an LSTM's cell state.
        lstm_state_clip_max: Option<f64> = None,
        /// Replaces NaN in a clipped cell state with the lower bound.
        lstm_state_clip_nan: bool = false,
        /// Takes each sequence's length from a last input; steps past it give 0 and keep the state.
        use_sequence_length: bool = false,
    }
}

const INPUTS: &[&str] = &["data", "parameters", "state", "state_cell", "sequence_length"];

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Rnn>::new("RNN _npx_rnn", "Recurrent layers over data of shape (time, batch, size).")
            .random()
            .inputs(INPUTS)
            .input_count(|p| 2 + p.states() + usize::from(p.use_sequence_length))
            .input_name(|p, index| INPUTS[if index < 2 + p.states() { index } else { 4 }].into())
            // Gluon passes the lengths right after the states, however many those are.
            .input_alias("state_cell", "sequence_length")
            .outputs(&["output", "state_output", "statecell_output"])
            .output_count(|p| if p.state_outputs { 1 + p.states() } else { 1 })
            .check(check)
            .shapes(shapes)
            .dtypes(|p, t| {
                let dtype = t.unify(0..2 + p.states(), 0..t.outputs.len())?;
                rules::require_float(dtype)?;
                rules::default_input(t, 2 + p.states(), dtype)
            })
            .body(layers),
    );
}

fn check(p: &Rnn) -> Result<()> {
    ensure!(p.state_size > 0 && p.num_layers > 0, "state_size and num_layers must be positive");
    require_fraction("p", p.p)?;
    p.projection_size.map(|size| positive("projection_size", size)).transpose()?;
    match (p.lstm_state_clip_min, p.lstm_state_clip_max) {
        (None, None) => {}
        (Some(low), Some(high)) if low <= high => {}
        _ => bail!("lstm_state_clip_min and lstm_state_clip_max must be given together, in order"),
    }
    ensure!(
        p.mode == Kind::Lstm || (p.projection_size.is_none() && p.lstm_state_clip_min.is_none()),
        "projection_size and state clipping need mode lstm"
    );
    Ok(())
}

impl Kind {
    fn gates(self) -> usize {
        match self {
            Self::Lstm => 4,
            Self::Gru => 3,
            Self::Relu | Self::Tanh => 1,
        }
    }
}

impl Rnn {
    fn states(&self) -> usize {
        1 + usize::from(self.mode == Kind::Lstm)
    }

    fn directions(&self) -> usize {
        1 + usize::from(self.bidirectional)
    }

    /// The number of layers, counting each direction.
    fn passes(&self) -> usize {
        self.num_layers as usize * self.directions()
    }

    /// The size of what one direction gives at each step.
    fn width(&self) -> usize {
        self.projection_size.map_or(self.state_size as usize, |size| size as usize)
    }

    /// The shapes of one pass's input, recurrent and projection matrices. The last may be empty.
    fn matrices(&self, is_first_layer: bool, input: usize) -> [[usize; 2]; 3] {
        let (size, width) = (self.state_size as usize, self.width());
        let rows = self.mode.gates() * size;
        let input = if is_first_layer { input } else { self.directions() * width };
        [[rows, input], [rows, width], [self.projection_size.map_or(0, |_| width), size]]
    }

    fn parameter_count(&self, input: usize) -> usize {
        let of_pass = |is_first_layer| -> u128 {
            let shapes = self.matrices(is_first_layer, input);
            let elements = shapes.iter().map(|&[rows, columns]| rows as u128 * columns as u128);
            elements.sum::<u128>() + 2 * shapes[0][0] as u128
        };
        let count = of_pass(true) + of_pass(false) * u128::from(self.num_layers - 1);
        usize::try_from(count * self.directions() as u128).unwrap_or(usize::MAX)
    }

    /// Splits the parameter vector, which holds the matrices of every pass, then the two biases of
    /// every pass.
    fn unpack(&self, parameters: Val, input: usize) -> Vec<Weights> {
        let mut start = 0;
        let mut next = |shape: &[usize]| {
            let count = shape::count(shape);
            start += count;
            parameters.narrow(0, start - count, count).reshape(shape).widen()
        };
        let matrices: Vec<_> = (0..self.passes())
            .map(|pass| self.matrices(pass < self.directions(), input).map(|shape| next(&shape)))
            .collect();
        let with_biases = |[input, recurrent, projection]: [Val; 3]| Weights {
            input,
            recurrent,
            projection,
            input_bias: next(&[input.dim(0)]),
            recurrent_bias: next(&[input.dim(0)]),
        };
        matrices.into_iter().map(with_biases).collect()
    }
}

fn shapes(p: &Rnn, s: &mut Shapes) -> Result<()> {
    if s.input(0).rank().is_none() {
        return Ok(());
    }
    let batch = s.input(2).dim(1).or(s.output(0).dim(1));
    s.set_input(0, [s.output(0).dim(0), s.input(0).dim(1).or(batch), None])?;
    let [steps, batch, input] = [0, 1, 2].map(|axis| s.input(0).dim(axis));
    s.set_input(1, [input.map(|input| p.parameter_count(input))])?;
    s.set_output(0, [steps, batch, Some(p.directions() * p.width())])?;
    for (state, size) in [p.width(), p.state_size as usize].into_iter().enumerate().take(p.states())
    {
        s.set_input(2 + state, [Some(p.passes()), batch, Some(size)])?;
        s.unify([2 + state], p.state_outputs.then_some(1 + state))?;
    }
    s.set_input(2 + p.states(), [batch])
}

fn layers(p: &Rnn, x: &Args) -> Result<Vec<Val>> {
    let mut data = x[0].widen();
    ensure!(data.dim(0) > 0, "data needs at least one step");
    let cell = Cell {
        kind: p.mode,
        clip: p.lstm_state_clip_min.zip(p.lstm_state_clip_max),
        clip_nan: p.lstm_state_clip_nan,
        projects: p.projection_size.is_some(),
    };
    let live = x.get(2 + p.states()).map(|&given| {
        let lengths = checked_lengths("sequence_length", given, data.dim(0));
        data.positions(0).less(lengths.along(1, 3)).cast(data.dtype())
    });

    let mut finals = vec![Vec::new(); p.states()];
    for (layer, weights) in p.unpack(x[1], data.dim(2)).chunks(p.directions()).enumerate() {
        if layer > 0 && p.p > 0.0 && x.mode.training {
            data = data * dropout::mask(p.p, data.dtype(), &data.shape());
        }
        let mut outputs = Vec::new();
        for (direction, weights) in weights.iter().enumerate() {
            let pass = layer * p.directions() + direction;
            let first: Vec<_> =
                x[2..2 + p.states()].iter().map(|all| at(*all, pass).widen()).collect();
            let (output, last) = cell.run(data, live, weights, &first, direction == 1)?;
            outputs.push(output);
            finals.iter_mut().zip(last).for_each(|(all, state)| all.push(state.expand(0)));
        }
        data = Val::concat(&outputs, 2);
    }
    let values = [data].into_iter().chain(finals.iter().map(|all| Val::concat(all, 0)));
    Ok(values.take(x.outputs.len()).map(|value| value.cast(x.dtype())).collect())
}
