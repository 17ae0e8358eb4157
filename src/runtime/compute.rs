//! The small computations that the runtime needs for itself.

use base::{Context, Result, Type};
use ir::Val;
use plan::{Function, evaluate};
use tensor::Tensor;

use super::Array;
use super::application::Application;

/// Runs a function of arrays that has one result, and if `record` is set puts the call on the tape.
pub fn compute(
    context: Context, inputs: &[Array], record: bool, body: impl FnOnce(&[Val]) -> Val,
) -> Result<Array> {
    let types = inputs.iter().map(|input| input.value.ty());
    let function = Function::of(context.device(), types, |x| vec![body(x)])?;
    Ok(Application::unnamed(context, inputs, record).run(&function, &[])?.remove(0))
}

pub fn filled(context: Context, ty: &Type, value: i32) -> Result<Tensor> {
    Ok(evaluate(context, &[], |_| vec![Val::full(value, ty.dtype, &ty.shape)])?.remove(0))
}
