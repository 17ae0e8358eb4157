//! Rewrites of an expression that save passes over a block.

use backend::{Expr, MapTask, Source, Term, TermKind};
use base::DType;
use ir::{Func, Number, Reduction};
use smallvec::{SmallVec, smallvec};

use super::convert::Lane;
use super::reduce::Summand;
use super::steps::is_only_stored;

/// The task with a cheaper expression, and what each result's reduction makes of its values. In that
/// expression, a comparison that has four arguments chooses between the last two.
pub fn simplified(mut task: MapTask) -> (MapTask, SmallVec<[Summand; 2]>) {
    merge_casts(&mut task);
    drop_divisions_by_one(&mut task);
    narrow_integers(&mut task);
    merge_choices(&mut task.expr);
    let summands = (0..task.outputs.len()).map(|result| merge_summand(&mut task, result)).collect();
    task.expr = task.expr.pruned();
    task.expr.terms.shrink_to_fit();
    (task, summands)
}

fn is_constant(task: &MapTask, term: usize, value: f64) -> bool {
    let TermKind::Load(input) = task.expr.terms[term].kind else { return false };
    matches!(task.inputs[input].source, Source::Number(Number::Const(it)) if it.to_f64() == value)
}

/// Merges casts between narrow integers and float32 into the loads and stores next to them.
fn merge_casts(task: &mut MapTask) {
    let terms = task.expr.terms.clone();
    for term in task.expr.terms.iter_mut().filter(|term| term.dtype == DType::F32) {
        if let TermKind::Cast(from) = term.kind
            && let TermKind::Load(input) = terms[from].kind
            && task.inputs[input].source == Source::Memory
            && Lane::of(task.inputs[input].dtype) == Lane::I32
        {
            term.kind = TermKind::Load(input);
        }
    }
    for (at, output) in task.outputs.iter().enumerate() {
        let result = task.expr.results[at];
        if let TermKind::Cast(from) = terms[result.term].kind
            && terms[from].dtype == DType::F32
            && Lane::of(output.dtype) == Lane::I32
            && is_only_stored(task, &result, output)
        {
            task.expr.results[at].term = from;
        }
    }
}

fn drop_divisions_by_one(task: &mut MapTask) {
    for at in 0..task.expr.terms.len() {
        if let TermKind::Apply(Func::Div, ref arguments) = task.expr.terms[at].kind
            && task.expr.terms[at].dtype == DType::I64
            && is_constant(task, arguments[1], 1.0)
        {
            task.expr.terms[at].kind = TermKind::Cast(arguments[0]);
        }
    }
}

/// Computes a function of narrow integers and numbers in the narrow dtype, if it was widened only to be
/// cast back, and its low bits depend on those of its arguments alone.
fn narrow_integers(task: &mut MapTask) {
    use Func::{Add, BitAnd, BitOr, BitXor, Mul, Sub};
    if !task.expr.terms.iter().any(|term| term.dtype == DType::I64) {
        return;
    }
    let (terms, mut moved) = (std::mem::take(&mut task.expr.terms), Vec::new());
    for &Term { ref kind, dtype } in &terms {
        let is_cheap = |&argument: &usize| match terms[argument].kind {
            TermKind::Cast(from) => terms[from].dtype == dtype,
            TermKind::Load(input) => matches!(task.inputs[input].source, Source::Number(_)),
            _ => false,
        };
        let kind = if let &TermKind::Cast(wide) = kind
            && matches!(dtype, DType::I32 | DType::I8 | DType::U8)
            && terms[wide].dtype == DType::I64
            && let TermKind::Apply(Add | Sub | Mul | BitAnd | BitOr | BitXor, all) =
                &terms[wide].kind
            && all.iter().all(is_cheap)
        {
            terms[wide].kind.with_arguments(|argument| match terms[argument].kind {
                TermKind::Cast(from) => moved[from],
                _ => task.expr.push(TermKind::Cast(moved[argument]), dtype),
            })
        } else {
            kind.with_arguments(|argument| moved[argument])
        };
        moved.push(task.expr.push(kind, dtype));
    }
    task.expr.results.iter_mut().for_each(|result| result.term = moved[result.term]);
}

/// Merges each `Select` with the comparison that nothing else reads.
fn merge_choices(expr: &mut Expr) {
    let readers = expr.readers();
    for at in 0..expr.terms.len() {
        if let TermKind::Apply(Func::Select, ref arguments) = expr.terms[at].kind
            && let [condition, yes, no] = arguments[..]
            && readers[condition] == 1
            && let TermKind::Apply(func, ref compared) = expr.terms[condition].kind
            && let [a, b] = compared[..]
        {
            expr.terms[at].kind = match func {
                Func::Eq | Func::Lt | Func::Le => TermKind::Apply(func, smallvec![a, b, yes, no]),
                Func::Ne => TermKind::Apply(Func::Eq, smallvec![a, b, no, yes]),
                Func::Gt => TermKind::Apply(Func::Lt, smallvec![b, a, yes, no]),
                Func::Ge => TermKind::Apply(Func::Le, smallvec![b, a, yes, no]),
                _ => continue,
            };
        }
    }
}

/// Leaves the last function before a sum of float32 to the sum, if that can apply it.
fn merge_summand(task: &mut MapTask, result: usize) -> Summand {
    let (terms, summed) = (&task.expr.terms, task.expr.results[result]);
    let (TermKind::Apply(func, arguments), Some(Reduction::Sum)) =
        (&terms[summed.term].kind, summed.reduction)
    else {
        return Summand::Value;
    };
    let (summand, source) = match (func, &arguments[..]) {
        (Func::Square, &[wide]) => match terms[wide].kind {
            TermKind::Cast(x) if terms[wide].dtype == DType::F64 => (Summand::WideSquare, x),
            _ => return Summand::Value,
        },
        (Func::Eq, &[x, b, yes, no]) if [b, yes] == [x; 2] && is_constant(task, no, 0.0) => {
            (Summand::UnlessNan, x)
        }
        _ => return Summand::Value,
    };
    if Lane::of(terms[source].dtype) != Lane::F32 {
        return Summand::Value;
    }
    task.expr.results[result].term = source;
    summand
}
