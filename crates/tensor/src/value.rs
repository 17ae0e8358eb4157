//! An array of any storage type.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use base::sync::lock;
use base::{Context, DType, Device, Result, StorageType, Type, err};
use engine::Address;

use super::{Sparse, Tensor};

/// A dense or sparse array. Clones share their contents.
#[derive(Clone)]
pub enum Value {
    Dense(Tensor),
    Sparse(Arc<SparseCell>),
}

/// Holds a sparse array, whose tensors are replaced whenever its pattern changes.
pub struct SparseCell {
    ty: Type,
    context: Context,
    storage: StorageType,
    contents: Mutex<Sparse>,
}

impl SparseCell {
    /// The current contents, whose pattern may not have been checked yet.
    pub fn get(&self) -> Sparse {
        lock(&self.contents).clone()
    }

    /// Replaces the contents. The new ones must have the same type, storage type and context.
    pub fn set(&self, contents: Sparse) {
        let _previous = std::mem::replace(&mut *lock(&self.contents), contents);
    }
}

impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Self {
        Self::Dense(tensor)
    }
}

impl From<Sparse> for Value {
    fn from(sparse: Sparse) -> Self {
        let (ty, context, storage) = (sparse.ty.clone(), sparse.context(), sparse.storage_type());
        Self::Sparse(Arc::new(SparseCell { ty, context, storage, contents: sparse.into() }))
    }
}

impl Value {
    #[inline]
    pub fn ty(&self) -> &Type {
        match self {
            Self::Dense(tensor) => tensor.ty(),
            Self::Sparse(cell) => &cell.ty,
        }
    }

    #[inline]
    pub fn context(&self) -> Context {
        match self {
            Self::Dense(tensor) => tensor.context(),
            Self::Sparse(cell) => cell.context,
        }
    }

    #[inline]
    pub fn storage_type(&self) -> StorageType {
        match self {
            Self::Dense(_) => StorageType::Dense,
            Self::Sparse(cell) => cell.storage,
        }
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.ty().shape
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.ty().dtype
    }

    #[inline]
    pub fn device(&self) -> Device {
        self.context().device()
    }

    #[inline]
    pub fn as_dense(&self) -> Option<&Tensor> {
        if let Self::Dense(tensor) = self { Some(tensor) } else { None }
    }

    /// The tensor of a dense array, or an error for a sparse one.
    pub fn require_dense(&self) -> Result<&Tensor> {
        self.as_dense().ok_or_else(|| err!("the array must be dense, not {}", self.storage_type()))
    }

    /// The tensor of stored elements, which also carries the array's deferred errors.
    pub fn stored(&self) -> Tensor {
        match self {
            Self::Dense(tensor) => tensor.clone(),
            Self::Sparse(cell) => cell.get().values,
        }
    }

    /// Two live arrays have the same identity only if they are one array, or views that start at the
    /// same element.
    pub fn identity(&self) -> (Option<u64>, usize) {
        match self {
            Self::Dense(tensor) => (Some(tensor.storage().id()), tensor.extent().start),
            Self::Sparse(cell) => (None, Arc::as_ptr(cell) as Address),
        }
    }

    /// The memory that a write to the array may change. A sparse array shares none with any other.
    pub fn addresses(&self) -> Range<Address> {
        match self {
            Self::Dense(tensor) => tensor.addresses(),
            Self::Sparse(_) => self.identity().1..self.identity().1 + 1,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.identity() == other.identity() && self.ty() == other.ty()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dense(ours), Self::Dense(theirs)) => ours.overlaps(theirs),
            _ => self.is(other),
        }
    }

    pub fn copied_to(&self, context: Context) -> Result<Self> {
        match self {
            Self::Dense(tensor) => tensor.copied_to(context).map(Self::from),
            Self::Sparse(cell) => cell.get().copied_to(context).map(Self::from),
        }
    }

    /// This array if it is on the context's device, and otherwise a copy there.
    pub fn on(&self, context: Context) -> Result<Self> {
        if self.device() == context.device() { Ok(self.clone()) } else { self.copied_to(context) }
    }
}
