//! Puts a product and the map that reads its result into one step, which may then become one kernel.

use backend::{
    Expr, Followed, Home, MapOperand, MapResult, MapTask, Schedule, Step, TermKind, View, Work,
};
use base::DType;

use super::contest;
use crate::hopper::Factors;
use crate::joining;

/// The kernel repeats every term for each element that a thread holds.
const MOST_TERMS: usize = 64;

pub fn join(schedule: &mut Schedule) {
    let homes: Vec<_> = schedule.buffers.iter().map(|buffer| buffer.home).collect();
    let home = |view: &View| view.buffer().map(|buffer| homes[buffer]);
    joining::join(schedule, |product, next| joined(product, next, home));
    let is_needed = joining::needed(schedule);
    for Step { work, outputs, .. } in &mut schedule.steps {
        if let Work::Followed(both) = work {
            both.keeps_result = is_needed(&outputs[0]);
        }
    }
}

fn joined(first: &Step, next: &Step, home: impl Fn(&View) -> Option<Home>) -> Option<Step> {
    let (Work::Primitive(product), Work::Map(nest)) = (&first.work, &next.work) else {
        return None;
    };
    let [rows, columns] = contest::factors(product).as_ref().map(Factors::result)?;
    let (result, map) = (&first.outputs[0], nest.clone().task(&next.inputs, &next.outputs));
    let reads_result: Vec<_> = next.inputs.iter().map(|view| view.place == result.place).collect();
    let reads = next.inputs.iter().zip(in_matrix(&map, [rows, columns])?.inputs);
    let reads_in_step = reads.filter(|(view, _)| view.place == result.place).all(|(view, read)| {
        (view.offset, view.dtype) == (result.offset, result.dtype)
            && read.strides[..] == [columns as isize, 1]
    });
    // Timing runs the step several times, so it must not update anything.
    let may_update = |(to, from): (&View, &View)| {
        let are_arrays =
            matches!((home(to), home(from)), (Some(Home::Output(_)), Some(Home::Input(_))));
        to.place == from.place || are_arrays && !to.is_broadcast() && to.coincides_with(from)
    };
    let mut pairs = next.outputs.iter().flat_map(|to| next.inputs.iter().map(move |it| (to, it)));
    if !reads_in_step || map.is_copy() || map.expr.terms.len() > MOST_TERMS || pairs.any(may_update)
    {
        return None;
    }
    let others = next.inputs.iter().filter(|view| view.place != result.place);
    let both = Followed { product: product.clone(), map, reads_result, keeps_result: true };
    Some(Step {
        work: Work::Followed(both.into()),
        inputs: first.inputs.iter().chain(others).cloned().collect(),
        outputs: [&first.outputs[..], &next.outputs].concat(),
        labels: [&first.labels[..], &next.labels].concat(),
    })
}

/// The map with one loop for the rows of a product's result and one for its columns. It may reduce the rows.
fn in_matrix(map: &MapTask, sizes @ [rows, columns]: [usize; 2]) -> Option<MapTask> {
    let mut map = map.clone();
    if map.sizes[..] == [rows * columns] {
        for operand in map.inputs.iter_mut().chain(&mut map.outputs) {
            operand.strides.insert(0, operand.strides[0] * columns as isize);
        }
        map.sizes = sizes[..].into();
        map.reduced.push(map.reduced[0]);
    }
    (map.sizes[..] == sizes && !map.reduced[1] && !map.expr.has_totals()).then_some(map)
}

/// All that follows a product's float32 sums, as one map whose first input they are. Its other inputs are those of
/// the `epilogue`, then those of the following map but for the product's result.
pub fn after_sums(mut epilogue: MapTask, followed: Option<&Followed>) -> MapTask {
    let Some(Followed { map, reads_result, keeps_result, .. }) = followed else { return epilogue };
    let map = in_matrix(map, [0, 1].map(|axis| epilogue.sizes[axis]));
    let MapTask { expr: Expr { terms, results }, inputs, outputs, reduced, .. } =
        map.expect("only such maps are joined");
    let (expr, dtype): (&mut Expr, DType) = (&mut epilogue.expr, epilogue.outputs[0].dtype);
    // It is rounded as the store rounds it.
    let result = expr.push(TermKind::Cast(expr.results[0].term), dtype);
    if !keeps_result {
        (expr.results, epilogue.outputs) = Default::default();
    }
    let load = |(operand, &is_result): (MapOperand, &bool)| match is_result {
        true => result,
        false => {
            let term = expr.push(TermKind::Load(epilogue.inputs.len()), operand.dtype);
            epilogue.inputs.push(operand);
            term
        }
    };
    let loads: Vec<_> = inputs.into_iter().zip(reads_result).map(load).collect();
    let mut moved = Vec::new();
    for term in terms {
        moved.push(match term.kind {
            TermKind::Load(input) => loads[input],
            kind => expr.push(kind.with_arguments(|old| moved[old]), term.dtype),
        });
    }
    expr.results.extend(results.iter().map(|it| MapResult { term: moved[it.term], ..*it }));
    epilogue.outputs.extend(outputs);
    MapTask { reduced, ..epilogue }
}
