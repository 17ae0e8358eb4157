//! The likelihood of Hawkes processes, one for each mark, with exponential decay.
//!
//! A mark's **memory** starts at its state, rises by 1 with each of its events, and decays at the
//! rate beta. Its intensity is `lda + alpha · beta · memory`.

use crate::prelude::*;

const MARKS: usize = 5;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<NoParams>::new(
            "_contrib_hawkesll",
            "The log-likelihood of sequences of marked events, and the states at their ends.",
        )
        .inputs(&["lda", "alpha", "beta", "state", "lags", "marks", "valid_length", "max_time"])
        .outputs(&["output", "out_state"])
        .shapes(|_, s| {
            s.set_input(0, PartialShape::of_rank(2))?;
            let by_mark = s.unify([0, 3], [1])?;
            s.set_input(1, [by_mark.dim(1)])?;
            s.set_input(4, [by_mark.dim(0), None])?;
            s.set_input(6, [by_mark.dim(0)])?;
            s.unify([1, 2], [])?;
            s.unify([4, MARKS], [])?;
            s.unify([6, 7], [0]).map(drop)
        })
        .dtypes(|_, t| {
            t.set_input(MARKS, DType::I32)?;
            rules::require_float(t.unify((0..8).filter(|&input| input != MARKS), 0..2)?)
        })
        .body(likelihood),
    );
}

fn likelihood(_: &NoParams, x: &Args) -> Vec<Val> {
    let [base, alpha, beta, state, lags, _, length, end] = std::array::from_fn(|at| x[at].widen());
    let (kinds, events, end) = (base.dim(1), lags.dim(1), end.expand(1));
    let error = err!("each value of input 'valid_length' must be at most {events}");
    let length = length.checked(length.less_equal(events), error).expand(1);
    let is_event = lags.positions(1).cast(length.dtype()).less(length);
    let marks = x[MARKS].cast(DType::I64);
    let is_known = is_event.select(marks.greater_equal(0) * marks.less(kinds), 1);
    let error = err!("each value of input 'marks' must be at least 0 and below {kinds}");
    // Events past a sequence's length are given an extra mark and the time 0.
    let marks = is_event.select(marks.checked(is_known, error), kinds);
    let times = is_event.select(is_event.select(lags, 0).cumsum(1, false), 0);

    // Sorting by mark makes each mark's events adjacent.
    let order = marks.arg_sort(events, false);
    let [marks, times] = [marks, times].map(|by_event| by_event.take_from_rows(order));
    let is_event = marks.less(kinds);
    let [own_alpha, own_beta] = [alpha, beta].map(|by_mark| by_mark.take(0, marks));
    let pairs = events.saturating_sub(1);
    let earlier = |rows: Val| rows.narrow(1, 0, pairs);
    let repeats = earlier(marks).equal(marks.narrow(1, events - pairs, pairs)).cast(times.dtype());
    let zeros = Val::zeros(times.dtype(), &[times.dim(0), events - pairs]);
    let [follows, is_followed, previous] =
        [[zeros, repeats], [repeats, zeros], [zeros, earlier(times)]]
            .map(|parts| Val::concat(&parts, 1));
    let decay = (-own_beta * (times - follows.select(previous, 0))).exp();
    let gain = follows.select(decay, decay * state.take_from_rows(marks));
    let [factor, term] = [follows.select(decay, 0), gain].map(|rows| rows.transposed().packed());
    let memory = recurrence(factor, term).transposed().packed();
    let intensity = base.take_from_rows(marks) + own_alpha * own_beta * memory;

    // By the end, each unit of memory has added alpha times its lost part to the expected events.
    let (of_events, of_state) = (-own_beta * (end - times), -beta * end);
    let gains =
        is_event.select(intensity, 1).log() + is_event.select(own_alpha * of_events.expm1(), 0);
    let total = gains.sum(&[1]) + (alpha * state * of_state.expm1() - base * end).sum(&[1]);

    // A mark's last event determines its final memory. All other events go to the extra mark.
    let left = ((memory + 1) * of_events.exp()).expand(2);
    let slots = is_followed.equal(0).select(marks, kinds).expand(2);
    let state = (state * of_state.exp()).pad_to(1, kinds + 1).expand(2).scatter(slots, left, false);
    let state = state.narrow(1, 0, kinds).reshape(&base.shape());
    vec![total.flatten().cast(x.dtype()), state.cast(x.dtype())]
}

/// Solves `y[i] = factor[i] · y[i - 1] + term[i]` down each column. The odd rows obey a recurrence of
/// half the length, and each even row follows from the one before it.
fn recurrence(factor: Val, term: Val) -> Val {
    if term.dim(0) < 2 {
        return term;
    }
    let (pairs, later) = (term.dim(0) / 2, (term.dim(0) - 1) / 2);
    let every_other = |start, len| Region::along(&term.shape(), 0, Span { start, len, step: 2 });
    let (first, odd, even) = (every_other(0, pairs), every_other(1, pairs), every_other(2, later));
    let step = |rows: &Region, before: Val| factor.slice(rows) * before + term.slice(rows);
    let at_odd =
        recurrence(factor.slice(&odd) * factor.slice(&first), step(&odd, term.slice(&first)));
    term.assign(&odd, at_odd).assign(&even, step(&even, at_odd.narrow(0, 0, later)))
}
