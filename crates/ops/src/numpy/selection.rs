//! Random choices among classes.

use base::DType::{F32, F64, I64};

use super::listing::{CpuByDefault, Untyped, without_ctx};
use super::sampling::sizes;
use crate::prelude::*;

params! {
    struct Choice {
        /// The number of classes; that of the first input's elements if None.
        a: Untyped<i64>,
        /// The result's shape.
        size: Untyped<Ints>,
        /// The device, such as cpu(0), in an imperative call.
        ctx: CpuByDefault = CpuByDefault,
        /// Whether a class may be drawn more than once.
        replace: bool = true,
        /// Whether the last input holds each class's probability.
        weighted: bool = false,
    }

    struct Multinomial {
        /// The number of trials.
        n: i32,
        /// Each class's probability, where no input gives it. The last class takes what is left.
        pvals: Untyped<List<Runtime<f64>>> = Untyped(None),
        /// The shape of the experiments.
        size: Option<Ints> = None,
        /// The device, such as cpu(0), in an imperative call.
        ctx: CpuByDefault = CpuByDefault,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Choice>::new("_npi_choice", "The numbers of randomly chosen classes.")
            .random()
            .inputs(&["input1", "input2"])
            .input_count(|p| usize::from(p.a.0.is_none()) + usize::from(p.weighted))
            .shapes(|p, s| s.set_output_or_scalar(0, sizes(p.size.0.as_ref())?))
            .dtypes(|_, t| t.set_output(0, I64))
            .body(|p, x| Ok(choice(p, x)?.reshape(x.shape())))
            .zero_gradient(),
    );
    registry.add(
        Op::<Multinomial>::new("_npi_multinomial", "How often each class comes up in n trials.")
            .random()
            .inputs(&["a"])
            .listed_as(without_ctx)
            .input_count(|p| usize::from(p.pvals.0.is_none()))
            .shapes_from_body()
            .dtypes(|_, t| t.set_output(0, I64))
            .body(multinomial)
            .zero_gradient(),
    );
}

fn choice(p: &Choice, x: &Args) -> Result<Val> {
    let classes = p.a.0.map_or_else(|| Ok(x[0].count()), |a| non_negative("a", a))?;
    let draws = shape::count(x.shape());
    let available = if p.replace && classes > 0 { draws } else { classes };
    ensure!(draws <= available, "cannot choose {draws} from {classes} classes");
    if draws == 0 {
        return Ok(Val::iota(0));
    }
    if !p.weighted {
        return Ok(match p.replace {
            // With few classes, scaling one uniform number of 53 bits is even enough.
            true if classes <= 1 << 24 => (Val::uniform(F64, &[draws]) * classes).cast(I64),
            true => Val::constant(classes, I64).draw(Func::VariateBelow, &[draws]),
            false => Val::uniform(F64, &[1, classes]).arg_sort(draws, false),
        });
    }
    let weights = x[x.len() - 1].cast(F64).flatten().expand(0);
    ensure!(weights.count() == classes, "p has {} values for {classes} classes", weights.count());
    let chosen = if p.replace {
        let points = Val::uniform(F64, &[1, draws]) * weights.sum(&[1]);
        boundaries(weights).count_up_to(points)
    } else {
        // Each class waits an exponential time with its weight as the rate, and the first ones win.
        (-Val::uniform(F64, &[1, classes]).log() / weights).arg_sort(draws, false)
    };
    let valid = weights.greater_equal(0) * weights.sum(&[1]).greater(0);
    Ok(chosen.checked(valid, err!("p must not be negative, nor all zero")))
}

/// The upper end of each class but the last: the running sums of a row of weights.
fn boundaries(weights: Val) -> Val {
    weights.narrow(1, 0, weights.count() - 1).cumsum(1, false)
}

fn multinomial(p: &Multinomial, x: &Args) -> Result<Val> {
    let chances = match &p.pvals.0 {
        None => x[0],
        Some(pvals) if pvals.is_empty() => Val::zeros(F64, &[0]),
        Some(pvals) => Val::concat(
            &pvals.iter().map(|chance| chance.val(F64).expand(0)).collect::<Vec<_>>(),
            0,
        ),
    };
    let [classes] = chances.shape()[..] else { bail!("pvals must have one dimension") };
    let (trials, mut shape) = (non_negative("n", p.n)?, sizes(p.size.as_ref())?);
    let experiments = shape::count(&shape);
    shape.push(classes);
    if shape::checked_count(&shape)? == 0 {
        return Ok(Val::zeros(I64, &shape));
    }
    let ends = boundaries(chances.cast(F64).expand(0));
    let drawn = ends.count_up_to(Val::uniform(F64, &[experiments, trials]).flatten().expand(0));
    let counts = Val::zeros(I64, &[experiments, classes, 1]).scatter(
        drawn.reshape(&[experiments, trials, 1]),
        Val::constant(1, I64),
        true,
    );
    let rounding = match chances.dtype() {
        F64 => 1e-12,
        F32 => 1e-6,
        _ => 1e-2,
    };
    let valid = chances.cast(F64).greater_equal(0).all() * ends.less_equal(1.0 + rounding).all();
    let error = err!("pvals must not be negative, nor sum(pvals[:-1]) above 1");
    Ok(counts.reshape(&shape).checked(valid, error))
}
