//! Reading parts of arrays: some rows, some columns, or what lies under another array's entries.

use std::ops::Range;

use base::{DType, Result, StorageType, Type, err, shape};
use ir::{Val, offsets_from_rows, rows_from_offsets};
use plan::evaluate;

use super::{Groups, compute, nonzero_positions, read_count};
use crate::{Pattern, Sparse, Tensor, Value};

impl Sparse {
    pub(super) fn has_all_rows(&self) -> bool {
        self.pattern.offsets.is_none() && self.entries() == self.ty.shape[0] && self.ascends()
    }

    /// For each of the `wanted` keys, its entry's position among the values, or -1 if it has none.
    pub(super) fn find(&self, wanted: &Tensor) -> Result<Tensor> {
        if self.has_all_rows() {
            return Ok(wanted.clone());
        }
        let [found] = compute([&self.keys()?, wanted], |[keys, wanted]| {
            if keys.count() == 0 {
                return [wanted.full_like(-1)];
            }
            let order = (!self.ascends()).then(|| keys.expand(0).arg_sort(keys.count(), false));
            let order = order.map(Val::flatten);
            let sorted = order.map_or(keys, |order| keys.take(0, order));
            let last_reached = sorted.expand(0).count_up_to(wanted.expand(0)).flatten() - 1;
            let position = order.map_or(last_reached, |order| order.take(0, last_reached));
            [sorted.take(0, last_reached).equal(wanted).select(position, -1)]
        })?;
        Ok(found)
    }

    /// The entries with these keys, with zeros for those that are not stored.
    fn lookup(&self, keys: &Tensor) -> Result<Tensor> {
        let [entries] = compute([&self.values, &self.find(keys)?], |[values, found]| {
            let values = if self.entries() == 0 { values.pad_to(0, 1) } else { values };
            [found.greater_equal(0).along(0, values.rank()).select(values.take(0, found), 0)]
        })?;
        Ok(entries)
    }

    /// The rows of a CSR array at int64 positions inside it.
    pub fn take_rows(&self, rows: &Tensor) -> Result<Self> {
        let [starts, offsets] = compute([self.offsets()?, rows], |[offsets, rows]| {
            let starts = offsets.take(0, rows);
            let ends = (offsets.take(0, rows + 1) - starts).cumsum(0, false);
            [starts, Val::concat(&[Val::zeros(DType::I64, &[1]), ends], 0)]
        })?;
        let entries = read_count(&offsets.rows(rows.count()..rows.count() + 1)?)?;
        let inputs = [&self.values, &self.pattern.indices, &starts, &offsets];
        let [values, columns] = compute(inputs, |[values, columns, starts, offsets]| {
            let shifts = starts - offsets.narrow(0, 0, starts.count());
            let sources = shifts.take(0, rows_from_offsets(offsets, entries)) + Val::iota(entries);
            [values.take(0, sources), columns.take(0, sources)]
        })?;
        Ok(Self::csr(self.ty.shape[1], values, columns, offsets, self.ascends()))
    }

    /// A range of a CSR array's columns.
    pub fn take_columns(&self, range: Range<usize>) -> Result<Self> {
        let columns = &self.pattern.indices;
        let [is_kept] = compute([columns], |[column]| {
            [column.greater_equal(range.start) * column.less(range.end)]
        })?;
        let inputs = [&self.values, columns, &self.rows()?, &nonzero_positions(&is_kept)?];
        let [values, columns, offsets] = compute(inputs, |[values, columns, rows, kept]| {
            let offsets = offsets_from_rows(rows.take(0, kept), self.ty.shape[0]);
            [values.take(0, kept), columns.take(0, kept) - range.start, offsets]
        })?;
        Ok(Self::csr(range.len(), values, columns, offsets, self.ascends()))
    }

    /// The rows of several CSR arrays, one array after another.
    pub fn stack_rows(parts: &[Self]) -> Result<Self> {
        let tensors = |part: &Self| {
            Ok([part.values.clone(), part.pattern.indices.clone(), part.offsets()?.clone()])
        };
        let inputs = parts.iter().map(tensors).collect::<Result<Vec<_>>>()?.concat();
        let joined = evaluate(parts[0].context().for_results(), &inputs, |x| {
            let all = |field: usize| x.iter().skip(field).step_by(3).copied().collect::<Vec<_>>();
            let (mut offsets, mut before) = (vec![Val::zeros(DType::I64, &[1])], 0);
            for (own, part) in all(2).into_iter().zip(parts) {
                offsets.push(own.narrow(0, 1, own.count() - 1) + before);
                before += part.entries();
            }
            [all(0), all(1), offsets].map(|pieces| Val::concat(&pieces, 0)).into()
        })?;
        let [values, columns, offsets] = [0, 1, 2].map(|field| joined[field].clone());
        let ascends = parts.iter().all(Self::ascends);
        Ok(Self::csr(parts[0].ty.shape[1], values, columns, offsets, ascends))
    }

    pub(super) fn csr(
        width: usize, values: Tensor, columns: Tensor, offsets: Tensor, ascends: bool,
    ) -> Self {
        let ty = Type::new(values.dtype(), &[offsets.count() - 1, width]);
        Self { ty, values, pattern: Pattern::valid(columns, Some(offsets), ascends) }
    }
}

impl Value {
    /// The rows at int64 positions inside the array.
    pub fn read_rows(&self, rows: &Tensor) -> Result<Tensor> {
        if self.storage_type() == StorageType::RowSparse {
            return self.sparse()?.lookup(rows);
        }
        let [rows] = compute([&self.to_dense()?, rows], |[all, rows]| [all.take(0, rows)])?;
        Ok(rows)
    }

    /// This array's values at the entries of `other`. If `other` is CSR, this array is broadcast to
    /// it.
    pub fn read_at(&self, other: &Sparse) -> Result<Tensor> {
        if other.storage_type() == StorageType::RowSparse {
            return self.read_rows(&other.pattern.indices);
        }
        let inputs = [&self.to_dense()?, &other.rows()?, &other.pattern.indices];
        let [elements] = compute(inputs, |[dense, rows, columns]| {
            let shape = shape::broadcast(&dense.shape(), &[1, 1]).unwrap_or_default();
            let position =
                rows.minimum(shape[0].max(1) - 1) * shape[1] + columns.minimum(shape[1].max(1) - 1);
            [dense.flatten().take(0, position)]
        })?;
        Ok(elements)
    }

    /// A row-sparse array with just the rows at these indices, which may be in any order and dtype.
    pub fn retain(&self, indices: &Tensor) -> Result<Sparse> {
        Sparse::values_shape(StorageType::RowSparse, self.shape(), 0)?;
        let size = self.shape()[0];
        let [rows] = compute([indices], |[indices]| [checked_rows(indices, size)])?;
        let rows = Groups::of(&rows)?.keys;
        Sparse::from_keys(StorageType::RowSparse, self.shape(), &rows, self.read_rows(&rows)?)
    }
}

/// Indices as an int64 vector. An index outside an array of `size` rows is a deferred error.
pub fn checked_rows(indices: Val, size: usize) -> Val {
    let rows = indices.flatten().cast(DType::I64);
    let error = err!("an index is out of bounds for an array of {size} rows");
    rows.checked(rows.greater_equal(0) * rows.less(size), error)
}
