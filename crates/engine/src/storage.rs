//! The memory that arrays share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};

use base::platform::shared::Segment;
use base::{Context, Device, Result, sync};
use once_cell::sync::OnceCell;

use super::fault::{self, Marks};
use super::gpu::{self, Gpu};
use super::pending::{self, Claims};
use super::{Address, Memory};

enum Owner {
    Pool { _memory: Memory },
    Shared(Segment),
    Foreign { _owner: Box<dyn Send + Sync> },
}

/// Keeps something that was computed from a storage, and that should be freed with it.
pub trait Dependent: Send + Sync {
    fn forget(&self, storage: u64);
}

pub struct Storage {
    /// The result of a pending call has no memory until it is needed.
    memory: OnceCell<(Address, Owner)>,
    bytes: usize,
    context: Context,
    id: u64,
    version: AtomicU64,
    /// Set once the address has left the library, after which writes can happen unseen.
    exposed: AtomicBool,
    /// For a large pinned storage, one more than the id of the GPU that it was last copied to whole.
    pub(super) uploaded_to: AtomicU32,
    /// On a GPU, the serial numbers of the last work that uses this storage and the last that
    /// writes it.
    pub(super) last_use: AtomicU64,
    pub(super) last_write: AtomicU64,
    pub(super) order: RwLock<()>,
    pub(super) marks: Marks,
    pub(super) claims: Claims,
    dependents: Mutex<Vec<Weak<dyn Dependent>>>,
}

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

#[inline]
fn obtain(context: Context, bytes: usize) -> Result<(Address, Owner)> {
    let memory = match context {
        Context::Shared(_) => {
            return Segment::new(bytes).map(|segment| (segment.address(), Owner::Shared(segment)));
        }
        Context::Pinned(id) => Memory::pinned(id as usize, bytes)?,
        _ => Memory::new(context.device(), bytes)?,
    };
    Ok((memory.address(), Owner::Pool { _memory: memory }))
}

impl Storage {
    pub fn new(context: Context, bytes: usize) -> Result<Arc<Self>> {
        Ok(Self::over(context, bytes, Some(obtain(context, bytes)?)))
    }

    /// A storage that gets its memory when it is first accessed.
    pub fn unallocated(context: Context, bytes: usize) -> Arc<Self> {
        Self::over(context, bytes, None)
    }

    pub fn shared(context: Context, bytes: usize, segment: Segment) -> Arc<Self> {
        Self::over(context, bytes, Some((segment.address(), Owner::Shared(segment))))
    }

    /// Memory from outside the library, which is released by dropping `owner`.
    ///
    /// # Safety
    /// Until then the address must stay valid, on that device, for every tensor made over it.
    pub unsafe fn exposed_at(
        context: Context, bytes: usize, address: Address, owner: Box<dyn Send + Sync>,
    ) -> Arc<Self> {
        // SAFETY: the contract is this function's own.
        let storage = unsafe { Self::private_at(context, bytes, address, owner) };
        storage.exposed.store(true, Relaxed);
        storage
    }

    /// The same for memory that only the library knows of.
    ///
    /// # Safety
    /// As for [`exposed_at`](Self::exposed_at).
    pub unsafe fn private_at(
        context: Context, bytes: usize, address: Address, owner: Box<dyn Send + Sync>,
    ) -> Arc<Self> {
        Self::over(context, bytes, Some((address, Owner::Foreign { _owner: owner })))
    }

    #[inline]
    fn over(context: Context, bytes: usize, memory: Option<(Address, Owner)>) -> Arc<Self> {
        Arc::new(Self {
            memory: memory.map_or_else(OnceCell::new, OnceCell::with_value),
            bytes,
            context,
            id: NEXT_ID.fetch_add(1, Relaxed),
            version: AtomicU64::new(0),
            exposed: AtomicBool::new(matches!(context, Context::Shared(_))),
            uploaded_to: AtomicU32::new(0),
            // The block's last owner may have work pending.
            last_use: AtomicU64::new(gpu_of(context).map_or(0, Gpu::last_serial)),
            last_write: AtomicU64::new(0),
            order: RwLock::new(()),
            marks: Marks::default(),
            claims: Claims::default(),
            dependents: Mutex::default(),
        })
    }

    /// Gives the storage its memory, if it has none yet. That does not fill it.
    #[inline]
    pub fn allocate(&self) -> Result<()> {
        if self.memory.get().is_some() { Ok(()) } else { self.allocate_now() }
    }

    fn allocate_now(&self) -> Result<()> {
        let obtain = || {
            let memory = obtain(self.context, self.bytes)?;
            self.last_use.fetch_max(self.gpu().map_or(0, Gpu::last_serial), Relaxed);
            Ok(memory)
        };
        self.memory.get_or_try_init(obtain).map(drop)
    }

    pub fn context(&self) -> Context {
        self.context
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn gpu(&self) -> Option<&'static Gpu> {
        gpu_of(self.context)
    }

    /// Ids are never reused, and rise with time.
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn next_id() -> u64 {
        NEXT_ID.load(Relaxed)
    }

    /// The storage's address, which it has at the latest under an [`Access`](super::Access). Use it
    /// only while holding one.
    #[inline]
    pub fn address(&self) -> Option<Address> {
        self.memory.get().map(|&(address, _)| address)
    }

    /// The address, for code outside the library. No call on the storage is deferred afterwards, and
    /// it has no [`stamp`](Self::stamp).
    pub fn expose(&self) -> Result<Address> {
        self.exposed.store(true, Relaxed);
        pending::settle((self, true));
        self.allocate().map(|()| self.address().unwrap_or(0))
    }

    #[inline]
    pub fn is_exposed(&self) -> bool {
        self.exposed.load(Relaxed)
    }

    #[inline]
    pub(super) fn note_change(&self) {
        self.version.fetch_add(1, Relaxed);
    }

    /// Has `dependent` told when this storage is freed.
    pub fn add_dependent(&self, dependent: Weak<dyn Dependent>) {
        let mut all = sync::lock(&self.dependents);
        all.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&dependent));
        all.push(dependent);
    }

    /// The id and version that identify the current contents; `None` if they can change unseen.
    pub fn stamp(&self) -> Option<[u64; 2]> {
        (!self.is_exposed()).then(|| [self.id, self.version.load(Relaxed)])
    }

    /// On a GPU, the serial number of the work that produces the current contents.
    pub fn last_write(&self) -> u64 {
        if self.is_exposed() { u64::MAX } else { self.last_write.load(Relaxed) }
    }

    pub fn segment(&self) -> Option<&Segment> {
        if let (_, Owner::Shared(segment)) = self.memory.get()? { Some(segment) } else { None }
    }

    /// Waits for the work on this storage, and raises its deferred error.
    pub fn wait(&self) -> Result<()> {
        pending::settle((self, false));
        drop(sync::read(&self.order));
        self.wait_for_device()?;
        self.marks.raise()
    }

    /// Like [`wait`](Self::wait), but only if the storage is marked with a possible error.
    pub fn raise_fault(&self) -> Result<()> {
        pending::settle((self, false));
        if fault::any_outstanding() && !self.marks.live().is_empty() { self.wait() } else { Ok(()) }
    }

    /// Waits for the work that has been queued on this memory, without raising deferred errors. If its
    /// address has left the library, any work may write it, through another storage.
    pub fn wait_for_device(&self) -> Result<()> {
        match self.context.device() {
            Device::Gpu(id) if self.is_exposed() => gpu::get(id)?.synchronize(),
            _ => self.wait_for_own_work(),
        }
    }

    fn wait_for_own_work(&self) -> Result<()> {
        let Device::Gpu(id) = self.context.device() else { return Ok(()) };
        gpu::get(id)?.wait_for(self.last_use.load(Relaxed))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let dependents = self.dependents.get_mut().unwrap_or_else(PoisonError::into_inner);
        dependents.iter().filter_map(Weak::upgrade).for_each(|it| it.forget(self.id));
        if let Some((_, Owner::Foreign { .. })) = self.memory.get() {
            // The owner may reuse the memory on another stream, so our work must finish first.
            let _ = self.wait_for_own_work();
        }
    }
}

fn gpu_of(context: Context) -> Option<&'static Gpu> {
    if let Device::Gpu(id) = context.device() { gpu::get(id).ok() } else { None }
}
