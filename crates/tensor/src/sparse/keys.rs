//! A common view of both sparse formats. A dense array is a **table** of all the entries that could
//! be stored: its rows, or for CSR its elements. An entry's **key** is its position in that table.

use base::{Result, Shape, StorageType, Type};
use ir::{offsets_from_rows, rows_from_offsets};

use super::compute;
use crate::{Pattern, Sparse, Tensor};

pub(super) fn table_shape(storage: StorageType, ty: &Type) -> Result<Shape> {
    let keys = if storage == StorageType::Csr { Some(&ty.count()) } else { ty.shape.first() };
    Sparse::values_shape(storage, &ty.shape, keys.copied().unwrap_or(0))
}

impl Sparse {
    /// Builds an array of `shape` from the ascending keys of its entries, and their values.
    pub fn from_keys(
        storage: StorageType, shape: &[usize], keys: &Tensor, values: Tensor,
    ) -> Result<Self> {
        let pattern = match (storage, shape) {
            (StorageType::Csr, &[rows, columns]) => {
                let [indices, offsets] = compute([keys], |[keys]| {
                    [keys.modulo(columns), offsets_from_rows(keys / columns, rows)]
                })?;
                Pattern::valid(indices, Some(offsets), true)
            }
            _ => Pattern::valid(keys.clone(), None, true),
        };
        Ok(Self { ty: Type::new(values.dtype(), shape), values, pattern })
    }

    /// Each entry's row.
    pub fn rows(&self) -> Result<Tensor> {
        let Some(offsets) = &self.pattern.offsets else { return Ok(self.pattern.indices.clone()) };
        let [rows] = compute([offsets], |[offsets]| [rows_from_offsets(offsets, self.entries())])?;
        Ok(rows)
    }

    pub fn keys(&self) -> Result<Tensor> {
        let Some(offsets) = &self.pattern.offsets else { return self.rows() };
        let [keys] = compute([offsets, &self.pattern.indices], |[offsets, columns]| {
            [rows_from_offsets(offsets, self.entries()) * self.ty.shape[1] + columns]
        })?;
        Ok(keys)
    }

    pub(super) fn ascends(&self) -> bool {
        self.pattern.ascends.get() == Some(&true)
    }
}
