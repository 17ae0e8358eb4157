//! The reductions that need to look only at a sparse array's entries.

use tensor::sparse::compute;
use tensor::{Sparse, Value};

use super::over::Over;
use crate::framework::idioms::{LENGTH_SCALES, length_from};
use crate::prelude::*;

/// The reductions. Each sums a function that is zero at zero, so only the entries matter.
#[derive(Clone, Copy, PartialEq)]
pub enum Total {
    Sum,
    Mean,
    Squares,
    Magnitudes,
    Length,
}

impl Total {
    pub fn method(self, over: Over, s: &Storages) -> Option<Method<'static>> {
        let &[storage @ (RowSparse | Csr)] = s.inputs else { return None };
        let of_rows = self == Self::Squares && storage == RowSparse;
        let keeps_rows = of_rows && over.keep && over.resolve(2).is_ok_and(|axes| *axes == [1]);
        let kernel = move |a: &Arguments<Value>| {
            let array = a.inputs[0].sparse()?;
            let axes = over.resolve(array.ty.shape.len())?;
            let output = self.compute(a, &axes)?;
            if !of_rows {
                return Ok(output.into());
            }
            Ok(Forwarded::with_gradient(output, 0, move |head| {
                squares_gradient(&array, &axes, head)
            }))
        };
        let method = Method::new(if keeps_rows { RowSparse } else { Dense }, kernel);
        Some(method.with_sparse_gradient(of_rows.then_some(0)))
    }

    fn compute(self, a: &Arguments<Value>, axes: &[usize]) -> Result<Value> {
        let (array, ty) = (&a.inputs[0], a.ty()?);
        if self == Self::Length && array.dtype() == DType::F64 {
            let [shrunk, plain, grown] = LENGTH_SCALES.map(|scale| {
                array.map(|x| (x * scale).square())?.sparse()?.sum(axes, &ty.shape)?.to_dense()
            });
            let sums = [&shrunk?, &plain?, &grown?];
            let [length] = compute(sums, |sums| [length_from(sums).cast(ty.dtype)])?;
            return Ok(length.into());
        }
        let terms = array.map(|x| {
            let x = x.cast(if x.dtype().is_float() { DType::F64 } else { x.dtype().widened() });
            match self {
                Self::Sum | Self::Mean => x,
                Self::Squares => x.square(),
                Self::Magnitudes => x.abs(),
                Self::Length => x.cast(DType::F64).square(),
            }
        })?;
        let count: usize = axes.iter().map(|&axis| array.shape()[axis]).product();
        terms.sparse()?.sum(axes, &ty.shape)?.map(|sum| {
            match self {
                Self::Mean => sum / count,
                Self::Length => sum.sqrt(),
                _ => sum,
            }
            .cast(ty.dtype)
        })
    }
}

/// The gradient of a sum of squares. It has the rows of a row-sparse head gradient, and otherwise
/// those of the array.
fn squares_gradient(array: &Sparse, axes: &[usize], head: &Value) -> Result<Value> {
    let by_row = !axes.contains(&0);
    let rows = match head.storage_type() {
        RowSparse if by_row => head.sparse()?.pattern,
        _ => array.pattern.clone(),
    };
    let entries = Value::from(array.clone()).read_rows(&rows.indices)?;
    let head = if by_row { head.read_rows(&rows.indices)? } else { head.to_dense()? };
    let [values] = compute([&entries, &head], |[x, head]| {
        let mut kept = x.shape();
        axes.iter().for_each(|&axis| kept[axis] = 1);
        [x * head.reshape(&kept) * 2]
    })?;
    Ok(Sparse { ty: array.ty.clone(), values, pattern: rows }.into())
}
