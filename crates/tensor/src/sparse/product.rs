//! Products with a CSR matrix, and sums. Each result is added up in a fixed order.

use base::{DType, Device, Result, StorageType, Type, shape};
use ir::Val;

use super::{Groups, compute, nonzero_positions};
use crate::{Sparse, Tensor, Value};

/// A matrix with more columns than this for each entry is transposed by sorting.
const COLUMNS_PER_ENTRY: usize = 4;

impl Sparse {
    /// This CSR matrix, or its transpose, times a dense or row-sparse array. The product with the
    /// transpose is row-sparse, with a row for each column that has entries.
    pub fn times(&self, transposed: bool, other: &Value) -> Result<Value> {
        if !transposed {
            let sums = sum_rows(other, &self.values, &self.pattern.indices, self.offsets()?)?;
            return Ok(sums.into());
        }
        let scatters = self.values.context().device() == Device::Cpu
            && other.storage_type() == StorageType::Dense
            && self.ty.shape[1] <= COLUMNS_PER_ENTRY * self.entries();
        let [keys, sums] = match scatters {
            true => self.scattered_products(&other.to_dense()?)?,
            false => self.sorted_products(other)?,
        };
        let shape = [&self.ty.shape[1..], &other.shape()[1..]].concat();
        Self::from_keys(StorageType::RowSparse, &shape, &keys, sums).map(Value::from)
    }

    /// The positions and the rows of the product with the transpose, by sorting the entries.
    fn sorted_products(&self, other: &Value) -> Result<[Tensor; 2]> {
        let Groups { keys, members, offsets } = Groups::of(&self.pattern.indices)?;
        let [weights, rows] =
            compute([&self.values, &self.rows()?, &members], |[a, b, members]| {
                [a.take(0, members), b.take(0, members)]
            })?;
        Ok([keys, sum_rows(other, &weights, &rows, &offsets)?])
    }

    /// The same on the CPU, by adding each entry's product to the row for its column.
    fn scattered_products(&self, other: &Tensor) -> Result<[Tensor; 2]> {
        let (columns, indices) = (self.ty.shape[1], &self.pattern.indices);
        let [is_used] = compute([indices], |[indices]| {
            // Threads share the entries in equal parts, each with marks of its own.
            let parts = (indices.count() / columns.max(1) / 16).clamp(1, 16);
            let (each, rest) = (indices.count() / parts, indices.count() % parts);
            let (shared, one) =
                (indices.narrow(0, rest, parts * each), Val::constant(1, DType::U8));
            let marks = Val::zeros(DType::U8, &[parts, columns, 1]).scatter(
                shared.reshape(&[parts, each, 1]),
                one,
                false,
            );
            let last = indices.narrow(0, 0, rest).along(1, 3);
            [marks.max(&[0]).scatter(last, one, false).flatten()]
        })?;
        let keys = nonzero_positions(&is_used)?;
        let (count, width) = (keys.count(), shape::count(&other.shape()[1..]));
        let inputs = [&self.values, indices, self.offsets()?, &is_used, other];
        let [sums] = compute(inputs, |[weights, indices, offsets, is_used, other]| {
            let slots = match count == columns {
                true => indices,
                false => (is_used.cast(DType::I64).cumsum(0, false) - 1).take(0, indices),
            };
            let values = other.reshape(&[other.dim(0), width]);
            let sums = cpu::spread_segments(values, weights, slots, offsets, count);
            [sums.reshape(&[&[count], &other.shape()[1..]].concat())]
        })?;
        Ok([keys, sums])
    }

    /// A dense matrix times this CSR one, which gives CSR, or times its transpose.
    pub fn times_from_left(&self, transposed: bool, matrix: &Tensor) -> Result<Value> {
        let flipped = |matrix: &Tensor| compute([matrix], |[x]| [x.transposed()]).map(|[x]| x);
        let product = self.times(!transposed, &flipped(matrix)?.into())?;
        if let Value::Dense(product) = &product {
            return flipped(product).map(Value::from);
        }
        let (product, rows) = (product.sparse()?, matrix.shape()[0]);
        let inputs = [&product.values, &product.pattern.indices];
        let [values, columns, offsets] = compute(inputs, |[values, columns]| {
            let all_columns = columns.broadcast_to(&[rows, columns.count()]).flatten();
            [values.transposed().flatten(), all_columns, Val::iota(rows + 1) * columns.count()]
        })?;
        Ok(Self::csr(self.ty.shape[1], values, columns, offsets, true).into())
    }

    /// The row-sparse array of `size` rows to which each of `rows` is added at its int64 position.
    pub fn from_scattered(size: usize, positions: &Tensor, rows: &Tensor) -> Result<Self> {
        let Groups { keys, members, offsets } = Groups::of(positions)?;
        let [sums] = compute([rows, &members, &offsets], |[rows, members, offsets]| {
            [rows.sum_segments(Val::full(1, rows.dtype(), &members.shape()), members, offsets)]
        })?;
        let shape = [&[size], &rows.shape()[1..]].concat();
        Self::from_keys(StorageType::RowSparse, &shape, &keys, sums)
    }

    /// The sums along `axes`, which must ascend, as an array of `shape`. The result is row-sparse
    /// if this array is and the first axis is not summed.
    pub fn sum(&self, axes: &[usize], shape: &[usize]) -> Result<Value> {
        let (values, indices) = (&self.values, &self.pattern.indices);
        let [sums] = match (&self.pattern.offsets, axes) {
            (Some(_), []) => [self.to_dense()?],
            (Some(_), [0]) => {
                [Self::from_scattered(self.ty.shape[1], indices, values)?.to_dense()?]
            }
            (Some(offsets), [1]) => compute([values, offsets], |[values, offsets]| {
                [values.sum_segments(values.full_like(1), values.positions(0), offsets)]
            })?,
            (Some(_), _) => compute([values], |[values]| [values.sum(&[0])])?,
            (None, _) => compute([values], |[values]| [values.sum(axes)])?,
        };
        if self.pattern.offsets.is_some() || axes.contains(&0) {
            return sums.reshaped(shape).map(Value::from);
        }
        let entries = Self::values_shape(StorageType::RowSparse, shape, self.entries())?;
        let (ty, values) = (Type::new(sums.dtype(), shape), sums.reshaped(&entries)?);
        Ok(Self { ty, values, pattern: self.pattern.clone() }.into())
    }
}

/// [`Val::sum_segments`] of a dense or row-sparse array.
fn sum_rows(array: &Value, weights: &Tensor, rows: &Tensor, offsets: &Tensor) -> Result<Tensor> {
    let (table, rows) = match array.storage_type() {
        StorageType::RowSparse => {
            let sparse = array.sparse()?;
            let found = sparse.find(rows)?;
            (sparse.values, found)
        }
        _ => (array.to_dense()?, rows.clone()),
    };
    let [sums] = compute([weights, &table, &rows, offsets], |[weights, table, rows, offsets]| {
        [table.sum_segments(weights, rows, offsets)]
    })?;
    Ok(sums)
}
