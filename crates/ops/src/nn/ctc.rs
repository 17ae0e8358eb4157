//! Connectionist temporal classification (Graves et al., 2006), in log space.
//!
//! A label sequence is a chain of states, with a blank around each label. At each step a path
//! stays, moves on by one, or skips a blank between two different labels.

use ir::{Scan, pull_back};

use super::sequence::checked_lengths;
use crate::prelude::*;

choices! {
    enum Blank { First = "first", Last = "last" }
}

params! {
    struct CtcLoss {
        /// Takes the number of steps of each example from an input.
        use_data_lengths: bool = false,
        /// Takes the number of labels of each example from an input, instead of from the padding.
        use_label_lengths: bool = false,
        /// The class that is the blank. Labels are padded with 0 if it is first, and -1 if last.
        blank_label: Blank = Blank::First,
    }
}

const INPUTS: &[&str] = &["data", "label", "data_lengths", "label_lengths"];
/// Stands for the logarithm of 0. Unlike -inf, it leaves no NaN in differences.
const NEVER: f64 = -1e30;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<CtcLoss>::new(
            "CTCLoss _contrib_CTCLoss _contrib_ctc_loss ctc_loss",
            "The CTC loss of each example, from scores of shape (time, batch, class). It is 0 if the labels cannot fit.",
        )
        .inputs(INPUTS)
        .input_count(|p| 2 + usize::from(p.use_data_lengths) + usize::from(p.use_label_lengths))
        .input_name(|p, index| INPUTS[if index == 2 && !p.use_data_lengths { 3 } else { index }].into())
        .outputs(&["out", "grad"])
        .visible_outputs(|_| 1)
        .shapes(|_, s| {
            s.set_input(0, PartialShape::of_rank(3))?;
            let batch = s.unify([0], [1])?.dim(1);
            s.set_input(1, [batch, None])?;
            s.set_output(0, [batch])?;
            s.unify(2..4, [0]).map(drop)
        })
        .dtypes(|_, t| {
            let dtype = t.unify([0], 0..2)?;
            rules::require_float(dtype)?;
            (1..4).try_for_each(|input| rules::default_input(t, input, dtype))
        })
        .body(ctc_loss),
    );
}

impl CtcLoss {
    /// For each example, the class of each state of its chain, and the index of its last state.
    fn chain(&self, x: &Args) -> (Val, Val) {
        let (labels, classes) = (x[1].cast(DType::I64), x[0].dim(2));
        let (batch, most) = (labels.dim(0), labels.dim(1));
        let (blank, padding) =
            if self.blank_label == Blank::First { (0, 0) } else { (classes - 1, -1) };
        let count = match self.use_label_lengths {
            true => checked_lengths("label_lengths", x[x.len() - 1], most).expand(1),
            false => labels.equal(padding).cumsum(1, false).equal(0).sum(&[1]),
        };
        let labels = labels.positions(1).less(count).select(labels, blank);
        let known = labels.greater_equal(0) * labels.less(classes);
        let labels = labels.checked(known, err!("each label must be one of the {classes} classes"));

        let shape = [batch, 2 * most + 1];
        let odd = Region::along(&shape, 1, Span { start: 1, len: most, step: 2 });
        (Val::full(blank, DType::I64, &shape).assign(&odd, labels), count * 2)
    }
}

fn ctc_loss(p: &CtcLoss, x: &Args) -> Result<Vec<Val>> {
    let [steps, batch, classes] = [0, 1, 2].map(|axis| x[0].dim(axis));
    ensure!(steps > 0 && classes > 0, "data needs at least one step and one class");
    let (chain, last) = p.chain(x);
    let length = match p.use_data_lengths {
        true => checked_lengths("data_lengths", x[2], steps).expand(1),
        false => Val::full(steps, DType::I64, &[batch, 1]),
    };
    let operands = [x[0], chain, last, length];
    let [loss, slope] = loss_and_slope(&operands).map(Val::stop_gradient);
    // A second derivative reruns the loop, so that the first need not save the loop's steps.
    let loss = loss.with_gradient(&[&operands[..], &[slope]].concat(), |saved, _, head| {
        let slope = saved[4].with_gradient(&saved[..4], |operands, _, head| {
            let gradients = pull_back(operands, &[head], |it| vec![loss_and_slope(it)[1]]);
            vec![Some(gradients.unwrap_or_else(|error| fail(error))[0])]
        });
        vec![Some((slope * head.along(1, 3)).cast(saved[0].dtype()))]
    });
    Ok(vec![loss.cast(x.dtype()), slope.cast(x.dtype())])
}

/// Each example's loss, and its gradient with respect to the data. The operands are the data, the
/// chains, their last states and the examples' lengths.
fn loss_and_slope(operands: &[Val]) -> [Val; 2] {
    let data = operands[0];
    let [chain, last, length] = [1, 2, 3].map(|at| operands[at].stop_gradient());
    let (steps, batch, states) = (data.dim(0), data.dim(1), chain.dim(1));
    let live = data.positions(0).less(length);

    let scores = data.widen().log_softmax(2);
    let lines = |all: Val| all.reshape(&[steps * batch, all.dim(2), 1]);
    let class = lines(chain.broadcast_to(&[steps, batch, states]));
    let emitted = lines(scores).gather(class).reshape(&[steps, batch, states]);

    // The backward recursion is the forward one with time and the chain reversed, so one loop
    // computes both.
    let (arrivals, end) = walk(
        Val::concat(&[emitted, emitted.flip(&[0, 2])], 1),
        Val::concat(&[live, live.flip(&[0])], 1).cast(scores.dtype()),
        Val::concat(&[chain, chain.flip(&[1])], 0),
        Val::concat(&[last.full_like(0), -last + (states - 1)], 0),
    );
    let [before, after] = [0, batch].map(|start| arrivals.narrow(1, start, batch));
    let likelihood = end.narrow(0, batch, batch).narrow(1, states - 1, 1);
    let possible = likelihood.less(NEVER / 2.0).equal(0);

    let counts = live * possible.cast(DType::I64);
    let visits = counts.select(before + emitted + after.flip(&[0, 2]) - likelihood, NEVER).exp();
    let target =
        lines(scores).full_like(0).scatter(class, lines(visits), true).reshape(&scores.shape());
    [possible.select(-likelihood, 0).flatten(), counts.select(scores.exp() - target, 0)]
}

/// The log probability of arriving in each state at each step, from state `start`, and that of
/// arriving after the last step. An example's state does not change in steps where `live` is 0.
fn walk(emitted: Val, live: Val, chain: Val, start: Val) -> (Val, Val) {
    // Each chain is padded in front with two unreachable states, so that a shift is only a slice.
    let padded = |row: Val, fill: f64| {
        Val::concat(&[Val::full(fill, row.dtype(), &[row.dim(0), 2]), row], 1)
    };
    let shifted = |padded: Val, by: usize| padded.narrow(1, 2 - by, padded.dim(1) - 2);
    let advance = |mass: Val, may_skip: Val| {
        let [stay, step, skip] = [0, 1, 2].map(|by| shifted(mass, by));
        let ways = [stay, step, may_skip.select(skip, NEVER)];
        let most = ways[0].maximum(ways[1]).maximum(ways[2]).stop_gradient();
        let [stay, step, skip] = ways.map(|way| (way - most).exp());
        (most + (stay + step + skip).log(), ways[0])
    };

    let may_skip = chain.not_equal(shifted(padded(chain, -1.0), 2)).cast(emitted.dtype());
    let first = chain.positions(1).equal(start).select(Val::constant(0, emitted.dtype()), NEVER);
    let scan = Scan {
        steps: emitted.dim(0),
        states: &[padded(first, NEVER)],
        sliced: &[emitted, live],
        invariants: &[may_skip],
        ..Scan::default()
    };
    let walked = scan.run(|mass, rows, may_skip| {
        let (arrival, resting) = advance(mass[0], may_skip[0]);
        Ok(vec![
            padded(rows[1].select((arrival + rows[0]).maximum(NEVER), resting), NEVER),
            arrival,
        ])
    });
    let (last, stacked) = walked.unwrap_or_else(|error| fail(error));
    (stacked[1], advance(last[0], may_skip).0)
}
