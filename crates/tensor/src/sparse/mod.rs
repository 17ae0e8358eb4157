//! Computing with sparse arrays, in time that depends on their entries and not on their shapes.
//!
//! Everything here is composed of primitives, so it runs on every device; the CPU has a
//! shortcut for one product. Where the data decide how many entries a result has, the host waits
//! for the device to learn that number.

pub(crate) mod array;
mod check;
mod convert;
mod keys;
mod merge;
mod positions;
mod product;
mod select;
mod turns;

use base::Result;
use ir::Val;
pub use merge::Union;
use plan::{Call, Function, Target, evaluate};
pub use positions::{Groups, nonzero_positions, of_nonzero_positions};
pub use select::checked_rows;
pub use turns::in_turn;

use crate::Tensor;

/// Runs a function of some tensors, in the context of the first.
pub fn compute<const N: usize, const M: usize>(
    inputs: [&Tensor; N], body: impl FnOnce([Val; N]) -> [Val; M],
) -> Result<[Tensor; M]> {
    let results = evaluate(inputs[0].context().for_results(), &inputs.map(Tensor::clone), |x| {
        body(std::array::from_fn(|i| x[i])).into()
    })?;
    Ok(std::array::from_fn(|i| results[i].clone()))
}

/// Overwrites the first tensor with a function of all the tensors. A scatter into the first costs
/// only the elements that it touches.
fn update<const N: usize>(inputs: [&Tensor; N], body: impl FnOnce([Val; N]) -> Val) -> Result<()> {
    let (context, types) = (inputs[0].context(), inputs.iter().map(|input| input.ty()));
    let function =
        Function::of(context.device(), types, |x| vec![body(std::array::from_fn(|i| x[i]))])?;
    let call = Call { context, inputs: &inputs.map(Tensor::clone), scalars: &[] };
    function.run(&call, &[Target::Write(inputs[0].clone())]).map(drop)
}

/// Reads an int64 tensor of one element, waiting for the device.
fn read_count(count: &Tensor) -> Result<usize> {
    count.read_integers().map(|[count]| count as usize)
}
