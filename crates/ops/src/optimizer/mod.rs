//! Optimiser steps. Each returns the new weight and updates its states in place.
//!
//! Every number is a run-time scalar, so a changing learning rate never makes a new plan.

mod adam;
mod adaptive;
mod layerwise;
mod lazy;
mod sgd;
mod sign;

use super::framework::values::Limit;
use super::prelude::*;

type Rate = Runtime<f32>;

/// The names of the arrays that go with one weight: the weight, its gradient, then the states. With
/// mixed precision the last state is `weight32`, the weight in float32, and the weight is its
/// rounding.
type Slots = &'static [&'static str];

const PLAIN: Slots = &["weight", "grad"];
const MOMENTUM: Slots = &["weight", "grad", "mom"];
const MOMENTS: Slots = &["weight", "grad", "mean", "var"];
const MIXED: Slots = &["weight", "grad", "weight32"];
const MIXED_MOMENTUM: Slots = &["weight", "grad", "mom", "weight32"];
const MIXED_MOMENTS: Slots = &["weight", "grad", "mean", "var", "weight32"];

params! {
    struct ResetArrays {
        /// The number of arrays.
        num_arrays: i32,
    }
}

pub fn register(registry: &mut Registry) {
    adam::register(registry);
    adaptive::register(registry);
    layerwise::register(registry);
    sgd::register(registry);
    sign::register(registry);

    let count = |p: &ResetArrays| p.num_arrays.max(0) as usize;
    registry.add(
        Op::<ResetArrays>::new("reset_arrays", "Fills the arrays with zeros.")
            .input_list("data", count, |index| format!("array_{index}"))
            .outputs(&[])
            .mutates(move |p| (0..count(p)).collect())
            .shapes(|_, _| Ok(()))
            .dtypes(|_, _| Ok(()))
            .body(|_, x| x.iter().map(|array| array.full_like(0)).collect::<Vec<_>>()),
    );
}

fn is_mixed(slots: Slots) -> bool {
    slots.ends_with(&["weight32"])
}

fn single<P: Params>(names: &'static str, help: &'static str, slots: Slots) -> Op<P> {
    Op::new(names, help)
        .inputs(slots)
        .mutates(|_| (2..slots.len()).collect())
        .shapes(move |_, s| shapes(slots, s))
        .dtypes(move |_, t| dtypes(slots, t))
        .refused_gradient()
}

/// Declares a step for several weights. Its inputs are the arrays of one weight after another, then
/// the `shared` inputs.
fn multiple<P: Params>(
    name: &'static str, help: &'static str, slots: Slots, shared: Slots, count: fn(&P) -> i32,
) -> Op<P> {
    let (width, own) = (slots.len(), move |p: &P| count(p).max(0) as usize * slots.len());
    single(name, help, slots)
        .input_list("data", move |p| own(p) + shared.len(), |_| String::new())
        .input_name(move |p, index| match index.checked_sub(own(p)) {
            Some(index) => shared[index].into(),
            None => format!("{}_{}", slots[index % width], index / width),
        })
        .numbered_outputs(count)
        .mutates(move |p| (0..own(p)).filter(|index| index % width >= 2).collect())
}

fn shapes(slots: Slots, s: &mut Shapes) -> Result<()> {
    let width = slots.len();
    (0..s.outputs.len()).try_for_each(|i| s.unify(i * width..(i + 1) * width, [i]).map(drop))
}

/// The dtype rule of a step. Inputs that all weights share are float32 by default.
fn dtypes(slots: Slots, t: &mut DTypes) -> Result<()> {
    let like_weight = if is_mixed(slots) { 2 } else { slots.len() };
    for weight in 0..t.outputs.len() {
        let first = weight * slots.len();
        rules::require_float(t.unify(first..first + like_weight, [weight])?)?;
        (like_weight..slots.len()).try_for_each(|state| t.set_input(first + state, DType::F32))?;
    }
    (t.outputs.len() * slots.len()..t.inputs.len())
        .try_for_each(|shared| rules::default_input(t, shared, Some(DType::F32)))
}

/// The weight, its gradient and the leading states, in the precision of the step.
fn operands<const N: usize>(slots: Slots, x: &[Val]) -> [Val; N] {
    let weight = if is_mixed(slots) { x[slots.len() - 1] } else { x[0].widen() };
    std::array::from_fn(|slot| if slot == 0 { weight } else { x[slot].cast(weight.dtype()) })
}

/// What a body returns, from the new weight and states in the precision of the step.
fn results(slots: Slots, x: &[Val], weight: Val, states: &[Val]) -> Vec<Val> {
    let states = states.iter().zip(&x[2..]).map(|(new, old)| new.cast(old.dtype()));
    let master = is_mixed(slots).then_some(weight);
    [weight.cast(x[0].dtype())].into_iter().chain(states).chain(master).collect()
}

/// Calls `step(number, arrays)` for each weight. `lists` has the name and length of each list
/// parameter, which must have one value for each weight.
fn each_weight(
    slots: Slots, x: &Args, lists: &[(&str, usize)], step: impl Fn(usize, &[Val]) -> Vec<Val>,
) -> Result<Vec<Val>> {
    let count = x.outputs.len();
    for &(name, len) in lists {
        ensure!(len == count, "{name} has {len} values, but there are {count} weights");
    }
    let (mut weights, mut states) = (Vec::new(), Vec::new());
    for (number, arrays) in x.chunks(slots.len()).take(count).enumerate() {
        let values = step(number, arrays);
        weights.push(values[0]);
        states.extend(&values[1..]);
    }
    Ok([weights, states].concat())
}

/// The only element of an input, as a scalar.
fn only_element(name: &str, array: Val) -> Result<Val> {
    ensure!(array.count() == 1, "{name} must have one element, not {}", array.count());
    Ok(array.reshape(&[]))
}

fn clipped(value: Val, limit: Limit) -> Val {
    limit.get().map_or(value, |limit| value.clip(-limit.val(value.dtype()), limit))
}

/// Updates a running average, which keeps the fraction `decay` of its old value.
fn blend(old: Val, new: Val, decay: Rate) -> Val {
    old * decay + new * (1.0 - decay.val(old.dtype()))
}

/// The bias correction `1 - decay^steps` of a running average that started at zero.
fn warm_up(decay: Rate, steps: Runtime<i32>, dtype: DType) -> Val {
    1.0 - decay.val(dtype).pow(steps)
}
