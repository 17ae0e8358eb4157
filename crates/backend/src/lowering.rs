//! Rewrites that more than one backend uses to get by with fewer kernels.

use base::{DType, Type};
use ir::Val;

use super::{Backend, Site};

/// Records the primitive, as the backend lowers it.
pub fn lowered(backend: &dyn Backend, site: &Site, inputs: &[Val]) -> Val {
    backend
        .lower(site, inputs)
        .unwrap_or_else(|| Val::emit(site.prim.clone(), inputs, site.ty.clone()))
}

/// Computes in the widened dtype, if that differs from the first input's.
pub fn widened(backend: &dyn Backend, site: &Site, inputs: &[Val]) -> Option<Val> {
    let narrow = inputs[0].dtype();
    let widen = |dtype: DType| if dtype == narrow { narrow.widened() } else { dtype };
    (narrow.widened() != narrow).then(|| {
        let inputs: Vec<_> = inputs.iter().map(|x| x.cast(widen(x.dtype()))).collect();
        let ty = Type::new(widen(site.ty.dtype), &site.ty.shape);
        lowered(backend, &Site { ty: &ty, ..*site }, &inputs).cast(site.ty.dtype)
    })
}
