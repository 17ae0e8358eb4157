//! Row-sparse and CSR arrays as data.

use std::sync::Arc;

use base::shape::{self, Tuple};
use base::{Context, DType, Result, Shape, StorageType, Type, bail, ensure, err};
use once_cell::sync::OnceCell;

use crate::Tensor;

/// A sparse array at one moment. It stores **entries**: whole rows, or for CSR single elements.
#[derive(Clone)]
pub struct Sparse {
    /// The type of the dense array that it stands for.
    pub ty: Type,
    /// The entries, along the first axis.
    pub values: Tensor,
    pub pattern: Pattern,
}

/// Where the entries of a sparse array lie. The int64 vectors are never written, so arrays can
/// share them.
#[derive(Clone)]
pub struct Pattern {
    /// Each entry's row, or for CSR its column.
    pub indices: Tensor,
    /// For CSR, where each row's entries start, and where the last ones end.
    pub offsets: Option<Tensor>,
    /// Whether the entries are in strictly ascending order. It is unset until the pattern has been
    /// checked to lie inside the array.
    pub ascends: Arc<OnceCell<bool>>,
}

impl Pattern {
    /// A pattern from outside the library.
    pub fn unchecked(indices: Tensor, offsets: Option<Tensor>) -> Self {
        Self { indices, offsets, ascends: Arc::default() }
    }

    pub fn valid(indices: Tensor, offsets: Option<Tensor>, ascends: bool) -> Self {
        Self { indices, offsets, ascends: Arc::new(ascends.into()) }
    }

    /// Whether the two are clones of one pattern, and so certainly equal.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.ascends, &other.ascends)
    }

    /// The auxiliary arrays, in the order of the C API and of files.
    pub fn arrays(&self) -> impl Iterator<Item = &Tensor> {
        self.offsets.iter().chain([&self.indices])
    }
}

impl Sparse {
    pub fn zeros(context: Context, storage: StorageType, ty: &Type) -> Result<Self> {
        let values = Type::new(ty.dtype, &Self::values_shape(storage, &ty.shape, 0)?);
        let vector = |len: usize| Tensor::zeroed(context, Type::new(DType::I64, &[len]));
        let offsets = (storage == StorageType::Csr).then(|| vector(ty.shape[0] + 1)).transpose()?;
        let pattern = Pattern::valid(vector(0)?, offsets, true);
        Ok(Self { ty: ty.clone(), values: Tensor::new(context, values)?, pattern })
    }

    /// The shape of the values of an array with `entries` entries. Fails if an array of `shape`
    /// cannot have that storage type.
    pub fn values_shape(storage: StorageType, shape: &[usize], entries: usize) -> Result<Shape> {
        shape::checked_count(shape)?;
        Ok(match (storage, shape) {
            (StorageType::Csr, [_, _]) => [entries].into_iter().collect(),
            (StorageType::RowSparse, [_, row @ ..]) => [&[entries], row].concat().into(),
            _ => bail!("a {storage} array cannot have shape {}", Tuple(shape)),
        })
    }

    pub fn storage_type(&self) -> StorageType {
        if self.pattern.offsets.is_some() { StorageType::Csr } else { StorageType::RowSparse }
    }

    pub fn context(&self) -> Context {
        self.values.context()
    }

    pub fn offsets(&self) -> Result<&Tensor> {
        self.pattern.offsets.as_ref().ok_or_else(|| err!("the array must be csr, not row_sparse"))
    }

    pub fn entries(&self) -> usize {
        self.pattern.indices.count()
    }

    /// An array with the same pattern, whose entries may have another dtype.
    pub fn with_values(&self, values: Tensor) -> Self {
        let ty = Type::new(values.dtype(), &self.ty.shape);
        Self { ty, values, pattern: self.pattern.clone() }
    }

    /// Fails unless the shapes of the values and of the auxiliary arrays fit each other.
    pub fn check_shapes(&self) -> Result<()> {
        let storage = self.storage_type();
        let values = Self::values_shape(storage, &self.ty.shape, self.entries())?;
        let indices = self.pattern.indices.shape();
        ensure!(
            *self.values.shape() == *values && indices.len() == 1,
            "a {storage} array of shape {} cannot have data of shape {} and indices of shape {}",
            Tuple(&self.ty.shape),
            Tuple(self.values.shape()),
            Tuple(indices)
        );
        if let Some(offsets) = &self.pattern.offsets {
            let (rows, found) = (self.ty.shape[0], offsets.shape());
            ensure!(
                found == [rows + 1],
                "a csr array of {rows} rows cannot have an indptr of shape {}",
                Tuple(found)
            );
        }
        Ok(())
    }

    /// A copy in `context` with values of its own. The pattern is shared if the device is the same.
    pub fn copied_to(&self, context: Context) -> Result<Self> {
        let Pattern { indices, offsets, ascends } = &self.pattern;
        let offsets = offsets.as_ref().map(|offsets| offsets.on(context)).transpose()?;
        let pattern = Pattern { indices: indices.on(context)?, offsets, ascends: ascends.clone() };
        Ok(Self { ty: self.ty.clone(), values: self.values.copied_to(context)?, pattern })
    }
}
