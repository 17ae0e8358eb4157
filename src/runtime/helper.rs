//! The small computations that the runtime needs for itself.

use std::sync::Arc;

use super::Array;
use super::tape::Application;
use crate::base::cache::Cache;
use crate::base::{Context, Device, Result};
use crate::ir::{self, Type, Val};
use crate::plan::{Function, Target};
use crate::tensor::Tensor;

pub fn fill(tensor: &Tensor, value: i32) -> Result<()> {
    Helper::Fill(tensor.ty().clone(), value)
        .run(tensor.context(), &[], false, Target::Write(tensor.clone()))
        .map(drop)
}

pub fn filled(context: Context, ty: &Type, value: i32) -> Result<Tensor> {
    Ok(Helper::Fill(ty.clone(), value).run(context, &[], false, Target::New)?.tensor)
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Helper {
    Sum,
    /// To another dtype, or another shape with as many elements.
    Convert(Type),
    Fill(Type, i32),
}

impl Helper {
    pub fn run(
        self, context: Context, inputs: &[Array], record: bool, target: Target,
    ) -> Result<Array> {
        static FUNCTIONS: Cache<(Helper, Device, Vec<Type>), Arc<Function>> = Cache::new(1024);
        let key = (
            self,
            context.device(),
            inputs.iter().map(|input| input.tensor.ty().clone()).collect::<Vec<_>>(),
        );
        let function = FUNCTIONS.get_or_make(&key, || {
            let graph = ir::record(|| {
                let x: Vec<_> = key.2.iter().cloned().map(Val::input).collect();
                Ok(vec![match &key.0 {
                    Self::Sum => x[0] + x[1],
                    Self::Convert(ty) => x[0].cast(ty.dtype).reshape(&ty.shape),
                    Self::Fill(ty, value) => Val::full(*value, ty.dtype, &ty.shape),
                }])
            })?;
            Ok(Arc::new(Function::new(graph, Vec::new(), key.1)))
        })?;
        Ok(Application { context, inputs, scalars: &[], record }
            .run(&function, &[target])?
            .remove(0))
    }
}
