//! The inference rules that several operators share.

use base::partial::{self, Dim, Dims};
use base::{DType, PartialShape, Result, err};

use super::values::MaybeShape;
use super::{Fact, Facts, Shapes};

pub type DTypes<'a> = Facts<'a, Option<DType>>;

/// All inputs and outputs agree; any one gives the rest.
pub fn same<P, T: Fact>(_: &P, facts: &mut Facts<T>) -> Result<()> {
    facts.unify(0..facts.inputs.len(), 0..facts.outputs.len()).map(drop)
}

/// The first input and the outputs agree. Other inputs are free, and say nothing.
pub fn like_first<P, T: Fact>(_: &P, facts: &mut Facts<T>) -> Result<()> {
    facts.unify([0], 0..facts.outputs.len()).map(drop)
}

/// As [`same`], and the dtype is a float.
pub fn same_float<P>(p: &P, facts: &mut DTypes) -> Result<()> {
    same(p, facts)?;
    require_float(facts.output(0))
}

pub fn require_float(dtype: Option<DType>) -> Result<()> {
    match dtype {
        Some(dtype) if !dtype.is_float() => {
            Err(err!("it needs a floating-point dtype, not {dtype}"))
        }
        _ => Ok(()),
    }
}

/// The output has `dtype` if that is given, and otherwise agrees with the first input.
pub fn given_or_like_first(dtype: Option<DType>, facts: &mut DTypes) -> Result<()> {
    if dtype.is_some() { facts.set_output(0, dtype) } else { like_first(&(), facts) }
}

/// An input that may have any dtype has `dtype` if nothing else is known of it.
pub fn default_input(facts: &mut DTypes, index: usize, dtype: Option<DType>) -> Result<()> {
    if facts.inputs.get(index) == Some(&None) { facts.set_input(index, dtype) } else { Ok(()) }
}

/// The output is the inputs broadcast together. Nothing is inferred backwards, since any size of
/// the output may have been 1 in an input.
pub fn broadcast<P>(_: &P, facts: &mut Shapes) -> Result<()> {
    let Some(inputs) = facts.inputs.iter().map(PartialShape::dims).collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    let mut joint =
        Dims::from_elem(Some(1), inputs.iter().map(|dims| dims.len()).max().unwrap_or(0));
    for dims in inputs {
        for (all, &dim) in joint.iter_mut().rev().zip(dims.iter().rev()) {
            *all = match (*all, dim) {
                (Some(1), other) | (other, Some(1)) => other,
                (None, other) | (other, None) => other,
                (a, b) if a == b => a,
                _ => {
                    let shapes: Vec<_> = facts.inputs.iter().map(PartialShape::to_string).collect();
                    return Err(err!(
                        "operands could not be broadcast together with shapes {}",
                        shapes.join(" ")
                    ));
                }
            };
        }
    }
    facts.set_output(0, joint)
}

/// The first input and the output have the same number of elements, which determines one unknown
/// size on either side.
pub fn same_count(facts: &mut Shapes) -> Result<()> {
    let (Some(input), Some(output)) = (facts.dims(0), facts.output_dims(0)) else { return Ok(()) };
    let (from, to) = (facts.input(0), facts.output(0));
    let mismatch = || err!("cannot reshape an array of shape {from} to {to}");
    match (partial::product(&input), partial::product(&output)) {
        (Some(before), Some(after)) if before != after => return Err(mismatch()),
        (Some(count), None) => {
            facts.set_output(0, completed(output, count).ok_or_else(mismatch)?)?
        }
        (None, Some(count)) => facts.set_input(0, completed(input, count).ok_or_else(mismatch)?)?,
        _ => {}
    }
    Ok(())
}

/// Fills in a lone unknown size; `None` if no size gives `count` elements.
fn completed(mut dims: Dims, count: usize) -> Option<Dims> {
    let known: Vec<Dim> = dims.iter().copied().filter(Option::is_some).collect();
    let others = partial::product(&known)?;
    if known.len() + 1 == dims.len() && (others > 0 || count > 0) {
        let missing = count.checked_div(others).filter(|missing| missing * others == count)?;
        dims.iter_mut().for_each(|dim| *dim = dim.or(Some(missing)));
    }
    Some(dims)
}

/// The output has the shape that a parameter gives, whose unknown parts its consumers may supply.
pub fn declared_shape(shape: &MaybeShape, s: &mut Shapes) -> Result<()> {
    let Some(dims) = &shape.0 else { return Ok(()) };
    s.set_output(0, PartialShape::from_abi(dims, s.numpy)?)
}
