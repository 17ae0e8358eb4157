//! Converting between storage types, and writing one array into another.

use base::shape::{Axes, Tuple};
use base::{Context, DType, Result, StorageType, Type, ensure};
use ir::Val;
use plan::evaluate;

use super::keys::table_shape;
use super::{compute, in_turn, nonzero_positions, update};
use crate::{Sparse, Tensor, Value};

impl Sparse {
    /// Stores the entries that are not all zero.
    fn from_dense(dense: &Tensor, storage: StorageType) -> Result<Self> {
        let table = dense.reshaped(&table_shape(storage, dense.ty())?)?;
        if dense.count() == 0 {
            return Self::zeros(dense.context(), storage, dense.ty());
        }
        let [is_kept] = compute([&table], |[table]| {
            [table.cast(DType::Bool).max(&(1..table.rank()).collect::<Axes>())]
        })?;
        let keys = nonzero_positions(&is_kept)?;
        let [values] = compute([&table, &keys], |[table, keys]| [table.take(0, keys)])?;
        Self::from_keys(storage, dense.shape(), &keys, values)
    }

    pub fn to_dense(&self) -> Result<Tensor> {
        let table = table_shape(self.storage_type(), &self.ty)?;
        let [dense] = compute([&self.values, &self.keys()?], |[values, keys]| {
            [Val::zeros(values.dtype(), &table).put_rows(keys, values, false)]
        })?;
        dense.reshaped(&self.ty.shape)
    }

    /// Overwrites a dense array of this shape where this one has entries.
    pub fn write_into(&self, dense: &Tensor) -> Result<()> {
        let table = dense.reshaped(&table_shape(self.storage_type(), dense.ty())?)?;
        update([&table, &self.keys()?, &self.values], |[table, keys, values]| {
            table.put_rows(keys, values, false)
        })
    }
}

impl Value {
    pub fn zeros(context: Context, storage: StorageType, ty: &Type) -> Result<Self> {
        Ok(match storage {
            StorageType::Dense => {
                evaluate(context, &[], |_| vec![Val::zeros(ty.dtype, &ty.shape)])?.remove(0).into()
            }
            _ => Sparse::zeros(context, storage, ty)?.into(),
        })
    }

    /// A dense array's own tensor, or a new one for a sparse array.
    pub fn to_dense(&self) -> Result<Tensor> {
        self.as_dense().cloned().map_or_else(|| self.sparse()?.to_dense(), Ok)
    }

    /// This array if it has that storage type, and otherwise a new one.
    pub fn stored_as(&self, storage: StorageType) -> Result<Self> {
        Ok(match storage {
            _ if storage == self.storage_type() => self.clone(),
            StorageType::Dense => self.to_dense()?.into(),
            _ => Sparse::from_dense(&self.to_dense()?, storage)?.into(),
        })
    }

    /// This array if it has that dtype, and otherwise a new one.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype { Ok(self.clone()) } else { self.map(|x| x.cast(dtype)) }
    }

    /// Applies a function to each element that is stored.
    pub fn map(&self, function: impl FnOnce(Val) -> Val) -> Result<Self> {
        let apply = |tensor: &Tensor| compute([tensor], |[x]| [function(x)]).map(|[y]| y);
        Ok(match self {
            Self::Dense(tensor) => apply(tensor)?.into(),
            Self::Sparse(cell) => {
                let sparse = cell.get();
                sparse.with_values(apply(&sparse.values)?).into()
            }
        })
    }

    /// Copies an array of the same shape, whatever its dtype, storage type and device.
    pub fn assign(&self, source: &Self) -> Result<()> {
        let (to, from) = (Tuple(self.shape()), Tuple(source.shape()));
        ensure!(to.0 == from.0, "cannot copy an array of shape {from} into one of shape {to}");
        let source = source.cast(self.dtype())?;
        match (self, &source) {
            (Self::Dense(to), Self::Dense(from)) => to.copy_from(from)?,
            (Self::Dense(to), _) => to.copy_from(&source.on(to.context())?.to_dense()?)?,
            (Self::Sparse(_), _) if self.is(&source) => {}
            (Self::Sparse(to), _) => {
                let contents = source.stored_as(self.storage_type())?.sparse()?;
                let copy = in_turn(false, || contents.copied_to(self.context()))?;
                in_turn(true, || to.set(copy));
            }
        }
        Ok(())
    }

    /// A tensor through which every row of a dense or row-sparse array can be read and written. A
    /// row-sparse array stores all its rows from then on.
    pub fn all_rows(&self) -> Result<Tensor> {
        let Self::Sparse(cell) = self else { return self.to_dense() };
        let sparse = self.sparse()?;
        if sparse.has_all_rows() {
            return Ok(sparse.values);
        }
        let [keys] = compute([&sparse.values], |_| [Val::iota(sparse.ty.shape[0])])?;
        let values = sparse.to_dense()?;
        cell.set(Sparse::from_keys(StorageType::RowSparse, self.shape(), &keys, values.clone())?);
        Ok(values)
    }
}
