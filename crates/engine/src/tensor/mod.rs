//! A dense array as data: a typed, row-major range of a storage.

mod ahead;
mod transfer;

use std::ops::Range;
use std::sync::Arc;

pub use ahead::SentAhead;
use base::platform::shared::{Segment, SegmentId};
use base::shape::{self, Tuple};
use base::{Context, DType, Device, Result, Type, ensure};

use crate::fault::Fault;
use crate::{Address, Storage};

/// A dense array. Clones share their storage. It is a single pointer, since each call clones it
/// often.
#[derive(Clone)]
pub struct Tensor(Arc<Placed>);

struct Placed {
    storage: Arc<Storage>,
    /// The offset in the storage, in bytes.
    offset: usize,
    ty: Type,
}

impl Tensor {
    /// Allocates a tensor whose contents are unspecified.
    pub fn new(context: Context, ty: Type) -> Result<Self> {
        shape::checked_count(&ty.shape)?;
        Ok(Self::at(Storage::new(context, ty.bytes())?, 0, ty))
    }

    /// A tensor that gets its memory when it is first accessed.
    pub fn unallocated(context: Context, ty: Type) -> Result<Self> {
        shape::checked_count(&ty.shape)?;
        Ok(Self::at(Storage::unallocated(context, ty.bytes()), 0, ty))
    }

    /// The same elements, as a tensor that [`Claim::tensors`](crate::pending::Claim::tensors) counts
    /// apart from this one.
    pub fn alias(&self) -> Self {
        Self::at(self.0.storage.clone(), self.0.offset, self.0.ty.clone())
    }

    fn at(storage: Arc<Storage>, offset: usize, ty: Type) -> Self {
        Self(Arc::new(Placed { storage, offset, ty }))
    }

    /// A tensor over memory from outside the library; see [`Storage::exposed_at`].
    ///
    /// # Safety
    /// The address must hold an aligned array of this type until `owner` is dropped.
    pub unsafe fn exposed_at(
        context: Context, ty: Type, address: Address, owner: Box<dyn Send + Sync>,
    ) -> Self {
        // SAFETY: by the contract above; views never reach past the array that they come from.
        Self::at(unsafe { Storage::exposed_at(context, ty.bytes(), address, owner) }, 0, ty)
    }

    /// The same for memory that only the library knows of.
    ///
    /// # Safety
    /// As for [`Storage::exposed_at`].
    pub unsafe fn private_at(
        context: Context, ty: Type, address: Address, owner: Box<dyn Send + Sync>,
    ) -> Self {
        // SAFETY: as above.
        Self::at(unsafe { Storage::private_at(context, ty.bytes(), address, owner) }, 0, ty)
    }

    /// A tensor at the start of another process's shared memory.
    ///
    /// # Safety
    /// As for [`Segment::open`].
    pub unsafe fn from_shared(id: SegmentId, ty: Type) -> Result<Self> {
        shape::checked_count(&ty.shape)?;
        // SAFETY: by the contract above.
        let segment = unsafe { Segment::open(id, ty.bytes())? };
        Ok(Self::at(Storage::shared(Context::Shared(0), ty.bytes(), segment), 0, ty))
    }

    /// The shared-memory segment, if the tensor lies at the start of one.
    pub fn segment(&self) -> Option<&Segment> {
        self.0.storage.segment().filter(|_| self.0.offset == 0)
    }

    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    pub fn shape(&self) -> &[usize] {
        &self.0.ty.shape
    }

    pub fn dtype(&self) -> DType {
        self.0.ty.dtype
    }

    pub fn count(&self) -> usize {
        self.0.ty.count()
    }

    pub fn context(&self) -> Context {
        self.0.storage.context()
    }

    pub fn device(&self) -> Device {
        self.context().device()
    }

    pub fn storage(&self) -> &Storage {
        &self.0.storage
    }

    pub(crate) fn shared_storage(&self) -> &Arc<Storage> {
        &self.0.storage
    }

    /// The bytes that the tensor covers in its storage.
    #[inline]
    pub fn extent(&self) -> Range<usize> {
        self.0.offset..self.0.offset + self.0.ty.bytes()
    }

    /// See [`Storage::address`]. It is 0 while the tensor has no memory.
    #[inline]
    pub fn address(&self) -> Address {
        self.0.storage.address().map_or(0, |address| address + self.0.offset)
    }

    /// See [`Storage::expose`].
    pub fn expose(&self) -> Result<Address> {
        Ok(self.0.storage.expose()? + self.0.offset)
    }

    /// The range is empty while the tensor has no memory.
    pub fn addresses(&self) -> Range<Address> {
        let Range { start, end } = self.extent();
        self.0.storage.address().map_or(0..0, |address| address + start..address + end)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let [ours, theirs] = self.places_with(other);
        ours.start < theirs.end && theirs.start < ours.end
    }

    /// Whether both tensors cover exactly the same memory.
    pub fn coincides_with(&self, other: &Self) -> bool {
        let [ours, theirs] = self.places_with(other);
        ours == theirs && (ours != (0..0) || Arc::ptr_eq(&self.0.storage, &other.0.storage))
    }

    /// Ranges by which two tensors can be compared. Two storages share memory if one has borrowed it.
    fn places_with(&self, other: &Self) -> [Range<usize>; 2] {
        let share = Arc::ptr_eq(&self.0.storage, &other.0.storage);
        [self, other].map(if share { Self::extent } else { Self::addresses })
    }

    /// Identifies the present contents; see [`Storage::stamp`].
    pub fn stamp(&self) -> Option<[u64; 3]> {
        self.0.storage.stamp().map(|[id, version]| [id, version, self.0.offset as u64])
    }

    /// A view of the leading elements, which need not be all of them.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        ensure!(
            shape::checked_count(shape)? <= self.count(),
            "cannot reshape an array of shape {} to the larger shape {}",
            Tuple(self.shape()),
            Tuple(shape)
        );
        Ok(Self::at(self.0.storage.clone(), self.0.offset, Type::new(self.dtype(), shape)))
    }

    /// A view of a range of the first axis.
    pub fn rows(&self, range: Range<usize>) -> Result<Self> {
        let Range { start, end } = range;
        ensure!(
            self.shape().first().is_some_and(|&rows| start <= end && end <= rows),
            "the slice {start}:{end} is out of range for an array of shape {}",
            Tuple(self.shape())
        );
        let skipped = start * shape::count(&self.shape()[1..]) * self.dtype().size();
        let mut ty = self.0.ty.clone();
        ty.shape[0] = end - start;
        Ok(Self::at(self.0.storage.clone(), self.0.offset + skipped, ty))
    }

    pub fn wait(&self) -> Result<()> {
        self.0.storage.wait()
    }

    /// Runs work whose call has already returned. If it fails, the tensors that it `writes` get a
    /// deferred error.
    pub fn defer_failure(writes: &[Self], work: impl FnOnce() -> Result<()>) {
        if let Err(error) = base::catch_panic(work) {
            let fault = Fault::happened(error);
            writes.iter().for_each(|tensor| tensor.storage().marks.add(&fault));
        }
    }
}
