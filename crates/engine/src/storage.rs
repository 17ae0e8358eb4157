//! The memory that arrays share, and the locks that order accesses to it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard};

use base::{Context, Device, Result, sync};
use smallvec::SmallVec;

use super::fault::{self, Fault, Marks};
use super::gpu::{self, Gpu};
use super::random::{self, RngOffset};
use super::{Address, Memory, Segment};

enum Owner {
    Pool { _memory: Memory },
    Shared(Segment),
    Foreign { _owner: Box<dyn Send + Sync> },
}

pub struct Storage {
    address: Address,
    context: Context,
    id: u64,
    version: AtomicU64,
    /// Set once the address has left the library, after which writes can happen unseen.
    exposed: AtomicBool,
    /// On a GPU, the serial numbers of the last work that uses this storage and the last that
    /// writes it.
    last_use: AtomicU64,
    last_write: AtomicU64,
    order: RwLock<()>,
    marks: Marks,
    owner: Owner,
}

impl Storage {
    pub fn new(context: Context, bytes: usize) -> Result<Arc<Self>> {
        let memory = match context {
            Context::Shared(_) => return Ok(Self::shared(context, Segment::new(bytes)?)),
            Context::Pinned(id) => Memory::pinned(id as usize, bytes)?,
            _ => Memory::new(context.device(), bytes)?,
        };
        Ok(Self::over(context, memory.address(), Owner::Pool { _memory: memory }))
    }

    pub fn shared(context: Context, segment: Segment) -> Arc<Self> {
        Self::over(context, segment.address(), Owner::Shared(segment))
    }

    /// Memory from outside the library, which is released by dropping `owner`.
    ///
    /// # Safety
    /// Until then the address must stay valid, on that device, for every tensor made over it.
    pub unsafe fn borrowed(
        context: Context, address: Address, owner: Box<dyn Send + Sync>,
    ) -> Arc<Self> {
        Self::over(context, address, Owner::Foreign { _owner: owner })
    }

    fn over(context: Context, address: Address, owner: Owner) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            address,
            context,
            id: NEXT_ID.fetch_add(1, Relaxed),
            version: AtomicU64::new(0),
            exposed: AtomicBool::new(!matches!(owner, Owner::Pool { .. })),
            // The block's last owner may have work pending.
            last_use: AtomicU64::new(gpu_of(context).map_or(0, Gpu::last_serial)),
            last_write: AtomicU64::new(0),
            order: RwLock::new(()),
            marks: Marks::default(),
            owner,
        })
    }

    pub fn context(&self) -> Context {
        self.context
    }

    /// The storage's address. Use it only while holding an [`Access`] to this storage.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The address, for code outside the library. The storage has no [`stamp`](Self::stamp)
    /// afterwards.
    pub fn expose(&self) -> Address {
        self.exposed.store(true, Relaxed);
        self.address()
    }

    /// The id and version that identify the current contents; `None` if they can change unseen.
    pub fn stamp(&self) -> Option<[u64; 2]> {
        (!self.exposed.load(Relaxed)).then(|| [self.id, self.version.load(Relaxed)])
    }

    /// On a GPU, the serial number of the work that produces the current contents.
    pub fn last_write(&self) -> u64 {
        if self.exposed.load(Relaxed) { u64::MAX } else { self.last_write.load(Relaxed) }
    }

    pub fn segment(&self) -> Option<&Segment> {
        if let Owner::Shared(segment) = &self.owner { Some(segment) } else { None }
    }

    /// Waits for the work on this storage, and raises its deferred error.
    pub fn wait(&self) -> Result<()> {
        drop(sync::read(&self.order));
        self.wait_for_device()?;
        self.marks.raise()
    }

    /// Like [`wait`](Self::wait), but only if the storage is marked with a possible error.
    pub fn raise_fault(&self) -> Result<()> {
        if fault::any_outstanding() && !self.marks.live().is_empty() { self.wait() } else { Ok(()) }
    }

    /// Waits for the work that has been queued on this storage, without raising deferred errors.
    pub fn wait_for_device(&self) -> Result<()> {
        let Device::Gpu(id) = self.context.device() else { return Ok(()) };
        gpu::get(id)?.wait_for(self.last_use.load(Relaxed))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Owner::Foreign { .. } = self.owner {
            // The owner may reuse the memory on another stream, so our work must finish first.
            let _ = self.wait_for_device();
        }
    }
}

fn gpu_of(context: Context) -> Option<&'static Gpu> {
    if let Device::Gpu(id) = context.device() { gpu::get(id).ok() } else { None }
}

enum Guard<'a> {
    Read { _held: RwLockReadGuard<'a, ()> },
    Write { _held: RwLockWriteGuard<'a, ()> },
}

/// The right to read some storages and write others.
pub struct Access<'a> {
    held: SmallVec<[(&'a Storage, Guard<'a>); 6]>,
    generator: Option<Arc<Marks>>,
}

impl<'a> Access<'a> {
    /// Locks the storages, which may repeat. They are locked in one global order, so threads cannot
    /// deadlock.
    pub fn new(
        reads: impl IntoIterator<Item = &'a Storage>, writes: impl IntoIterator<Item = &'a Storage>,
    ) -> Self {
        // This is on every call's path, and for so few items `push` is far cheaper than `extend`.
        let mut wanted: SmallVec<[(&Storage, bool); 6]> = SmallVec::new();
        writes.into_iter().for_each(|storage| wanted.push((storage, true)));
        reads.into_iter().for_each(|storage| wanted.push((storage, false)));
        wanted.sort_unstable_by_key(|(storage, write)| (storage.id, !write));
        let lock = |(storage, write): (&'a Storage, bool)| {
            if !write {
                return (storage, Guard::Read { _held: sync::read(&storage.order) });
            }
            let guard = Guard::Write { _held: sync::write(&storage.order) };
            storage.version.fetch_add(1, Relaxed);
            (storage, guard)
        };
        let mut access = Self { held: SmallVec::new(), generator: None };
        let each_once = wanted.chunk_by(|a, b| a.0.id == b.0.id);
        each_once.for_each(|uses| access.held.push(lock(uses[0])));
        access
    }

    /// Takes note that work on these storages has just been queued on their devices.
    pub fn note_queued(&self) {
        for (storage, guard) in &self.held {
            if let Some(serial) = gpu_of(storage.context).map(Gpu::next_serial) {
                storage.last_use.fetch_max(serial, Relaxed);
                if let Guard::Write { .. } = guard {
                    storage.last_write.store(serial, Relaxed);
                }
            }
        }
    }

    /// After [`note_queued`](Self::note_queued), notes that a storage is complete once the work
    /// with this serial number is. `None` stands for all of the queued work.
    pub fn note_written_by(&self, storage: &Storage, serial: Option<u64>) {
        storage.last_write.store(serial.unwrap_or(storage.last_use.load(Relaxed)), Relaxed);
    }

    /// Advances the context's random generator, which then counts as written for deferred errors.
    pub fn draw(&mut self, context: Context) -> RngOffset {
        let (rng, marks) = random::draw(context);
        self.generator = Some(marks);
        rng
    }

    /// Passes the deferred errors of every storage on to the written ones. Returns whether one has
    /// already happened, in which case the work is to be skipped.
    pub fn inherit_faults(&self) -> bool {
        if !fault::any_outstanding() {
            return false;
        }
        let marks =
            self.held.iter().map(|(storage, _)| &storage.marks).chain(self.generator.as_deref());
        let faults: Vec<_> = marks.flat_map(Marks::live).collect();
        faults.iter().for_each(|fault| self.mark(fault));
        faults.iter().any(|fault| fault.has_happened())
    }

    /// Marks the written storages with a deferred error.
    pub fn mark(&self, fault: &Arc<Fault>) {
        self.generator.iter().for_each(|marks| marks.add(fault));
        for (storage, guard) in &self.held {
            if let Guard::Write { .. } = guard {
                storage.marks.add(fault);
            }
        }
    }
}
