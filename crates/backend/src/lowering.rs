//! A primitive as a backend lowers it, and the rewrites that more than one backend uses.

use base::{DType, Type};
use ir::{Prim, Val};

use super::{Backend, Epilogue};

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub prim: &'a Prim,
    pub epilogue: Epilogue,
    pub ty: &'a Type,
    /// Whether repacking the second input pays off, because it is done once for many uses: that
    /// input depends only on weights, or several products share it.
    pub weighted: bool,
}

impl Site<'_> {
    /// Traces the primitive unchanged, on these inputs.
    pub fn emit(&self, inputs: &[Val]) -> Val {
        Val::emit(self.epilogue.after(self.prim.clone()), inputs, self.ty.clone())
    }
}

/// Traces the primitive, as the backend lowers it.
pub fn lowered(backend: &dyn Backend, site: &Site, inputs: &[Val]) -> Val {
    backend.lower(site, inputs).unwrap_or_else(|| site.emit(inputs))
}

/// Lowers the primitive in the widened dtype. Returns `None` if the first input has that already.
pub fn widened(backend: &dyn Backend, site: &Site, inputs: &[Val]) -> Option<Val> {
    let narrow = inputs[0].dtype();
    let widen = |dtype: DType| if dtype == narrow { narrow.widened() } else { dtype };
    (narrow.widened() != narrow).then(|| {
        let inputs: Vec<_> = inputs.iter().map(|x| x.cast(widen(x.dtype()))).collect();
        let ty = Type::new(widen(site.ty.dtype), &site.ty.shape);
        lowered(backend, &Site { ty: &ty, ..*site }, &inputs).cast(site.ty.dtype)
    })
}

/// Computes a primitive of one operand in float64, unless that is its dtype already.
pub fn in_float64(site: &Site, x: Val) -> Option<Val> {
    let ty = &Type::new(DType::F64, &site.ty.shape);
    (site.ty.dtype != ty.dtype)
        .then(|| Site { ty, ..*site }.emit(&[x.cast(DType::F64)]).cast(site.ty.dtype))
}
