//! The small computations that the runtime needs for itself.

use super::Array;
use super::tape::{Application, Origin};
use crate::base::{Context, DType, Result};
use crate::ir::{Type, Val};
use crate::plan::{Function, Target};
use crate::tensor::Tensor;

/// Runs a function of arrays that has one result, and if asked records it.
pub fn compute(
    context: Context, inputs: &[Array], record: bool, target: Target,
    body: impl FnOnce(&[Val]) -> Val,
) -> Result<Array> {
    let types = inputs.iter().map(|input| input.tensor.ty());
    let function = Function::of(context.device(), types, |x| vec![body(x)])?;
    let call = Application {
        context,
        inputs,
        scalars: &[],
        record: record.then_some(&|| Origin::Unknown),
    };
    Ok(call.run(&function, &[target])?.remove(0))
}

pub fn fill(tensor: &Tensor, value: i32) -> Result<()> {
    let full = |_: &[Val]| Val::full(value, tensor.dtype(), tensor.shape());
    compute(tensor.context(), &[], false, Target::Write(tensor.clone()), full).map(drop)
}

pub fn filled(context: Context, ty: &Type, value: i32) -> Result<Tensor> {
    let tensor = Tensor::new(context, ty.clone())?;
    fill(&tensor, value)?;
    Ok(tensor)
}

/// The tensor in another dtype; itself if it has that one.
pub fn converted(tensor: Tensor, dtype: DType) -> Result<Tensor> {
    if tensor.dtype() == dtype {
        return Ok(tensor);
    }
    Ok(compute(tensor.context(), &[tensor.into()], false, Target::New, |x| x[0].cast(dtype))?
        .tensor)
}
