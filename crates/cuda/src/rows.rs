//! Joins a reduction along rows with the maps that go on to use its totals. Softmax and
//! normalisation then read a row once, and keep it in registers.

use backend::{Expr, MapResult, Nest, Schedule, Step, TermKind, View, Work};
use base::shape;

use crate::joining;

/// The kernel repeats every term for each element that a thread holds.
const MAX_TERMS: usize = 64;

/// Rows of more than `longest` elements are left alone.
pub fn join(schedule: &mut Schedule, longest: usize) {
    joining::join(schedule, |first, second| joined(first, second, longest));
    let is_needed = &joining::needed(schedule);
    for Step { work, outputs, .. } in &mut schedule.steps {
        if let Work::Map(Nest { expr, .. }) = work
            && expr.has_totals()
            && outputs.iter().any(is_needed)
        {
            let stores = expr.results.drain(..).zip(outputs.drain(..));
            (expr.results, *outputs) = stores.filter(|(_, view)| is_needed(view)).unzip();
        }
    }
}

fn joined(first: &Step, second: &Step, longest: usize) -> Option<Step> {
    let (Work::Map(rows), Work::Map(next)) = (&first.work, &second.work) else { return None };
    let (domain, next_domain) = (&first.outputs[0].shape, &second.outputs[0].shape);
    let mut kept = domain.clone();
    rows.reduced.iter().for_each(|&axis| kept[axis] = 1);
    let runs_along_rows = |nest: &Nest| {
        let moving = nest.order.iter().filter(|&&axis| domain[axis] > 1);
        moving.is_sorted_by_key(|axis| rows.reduced.contains(axis))
    };
    let has_same_rows = next_domain == domain
        && runs_along_rows(next)
        && (next.reduced.is_empty() || next.reduced == rows.reduced);
    let fits = (2..=longest).contains(&(shape::count(domain) / shape::count(&kept)))
        && runs_along_rows(rows)
        && (has_same_rows || *next_domain == kept && next.reduced.is_empty())
        && rows.expr.terms.len() + next.expr.terms.len() <= MAX_TERMS;
    if !fits {
        return None;
    }

    let mut both = Joined::default();
    for (nest, step) in [(rows, first), (next, second)] {
        let spread = |views: &[View]| views.iter().map(|view| view.broadcast(domain)).collect();
        let [inputs, outputs]: [Vec<_>; 2] = [spread(&step.inputs), spread(&step.outputs)];
        both.append(&nest.expr, &inputs, outputs)?;
    }
    let Joined { expr, inputs, outputs, .. } = both;
    let labels = [&first.labels[..], &second.labels].concat();
    Some(Step { work: Work::Map(Nest { expr, ..rows.clone() }), inputs, outputs, labels })
}

#[derive(Default)]
struct Joined {
    expr: Expr,
    inputs: Vec<View>,
    /// The term of each input.
    loads: Vec<usize>,
    outputs: Vec<View>,
}

impl Joined {
    fn append(&mut self, expr: &Expr, inputs: &[View], outputs: Vec<View>) -> Option<()> {
        let mut terms = Vec::new();
        for term in &expr.terms {
            terms.push(match &term.kind {
                TermKind::Load(input) => self.read(&inputs[*input])?,
                kind => self.expr.push(kind.with_arguments(|old| terms[old]), term.dtype),
            });
        }
        for (result, output) in expr.results.iter().zip(&outputs) {
            let mut term = terms[result.term];
            if let Some(reduction) = result.reduction {
                term = self.expr.push(TermKind::Total(reduction, term), output.dtype.widened());
            }
            self.expr.results.push(MapResult { term, reduction: None });
        }
        self.outputs.extend(outputs);
        Some(())
    }

    /// `None` for what has been written, unless it is read just where it was written.
    fn read(&mut self, view: &View) -> Option<usize> {
        let is_same = |other: &View| {
            other.place == view.place && other.dtype == view.dtype && other.coincides_with(view)
        };
        if let Some(output) = self.outputs.iter().position(is_same) {
            // It is rounded as the store rounds it.
            return Some(
                self.expr.push(TermKind::Cast(self.expr.results[output].term), view.dtype),
            );
        }
        if self.outputs.iter().any(|output| output.place == view.place) {
            return None;
        }
        let input = self.inputs.iter().position(is_same).unwrap_or_else(|| {
            self.loads.push(self.expr.push(TermKind::Load(self.inputs.len()), view.dtype));
            self.inputs.push(view.clone());
            self.inputs.len() - 1
        });
        Some(self.loads[input])
    }
}
