//! The locks that order accesses to storages, and what an access leaves behind on them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLockReadGuard, RwLockWriteGuard};

use base::{Result, sync};
use smallvec::SmallVec;

use super::fault::{self, Fault, Marks};
use super::gpu::Gpu;
use super::random::{Draw, RngOffset};
use super::{Storage, pending};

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
    /// Like [`settled`](Self::settled), after the pending calls that must come first.
    pub fn new(
        reads: impl IntoIterator<Item = &'a Storage>, writes: impl IntoIterator<Item = &'a Storage>,
    ) -> Result<Self> {
        let (reads, writes): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            (reads.into_iter().collect(), writes.into_iter().collect());
        for (storages, are_written) in [(&reads, false), (&writes, true)] {
            for storage in storages {
                pending::settle((storage, are_written));
                storage.allocate()?;
            }
        }
        Ok(Self::settled(reads, writes))
    }

    /// Locks storages that have their memory, and may repeat. They are locked in one global order, so
    /// threads cannot deadlock.
    pub fn settled(
        reads: impl IntoIterator<Item = &'a Storage>, writes: impl IntoIterator<Item = &'a Storage>,
    ) -> Self {
        // This is on every call's path, and for so few items `push` is far cheaper than `extend`.
        let mut wanted: SmallVec<[(&Storage, bool); 6]> = SmallVec::new();
        writes.into_iter().for_each(|storage| wanted.push((storage, true)));
        reads.into_iter().for_each(|storage| wanted.push((storage, false)));
        wanted.sort_unstable_by_key(|(storage, write)| (storage.id(), !write));
        let lock = |(storage, write): (&'a Storage, bool)| {
            if !write {
                return (storage, Guard::Read { _held: sync::read(&storage.order) });
            }
            let guard = Guard::Write { _held: sync::write(&storage.order) };
            storage.note_change();
            (storage, guard)
        };
        let mut access = Self { held: SmallVec::new(), generator: None };
        let each_once = wanted.chunk_by(|a, b| a.0.id() == b.0.id());
        each_once.for_each(|uses| access.held.push(lock(uses[0])));
        access
    }

    /// Takes note that work on these storages has just been queued on their devices.
    pub fn note_queued(&self) {
        for (storage, guard) in &self.held {
            if let Some(serial) = storage.gpu().map(Gpu::next_serial) {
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

    /// Uses a draw from a random generator, which then counts as written for deferred errors.
    pub fn draw(&mut self, Draw { rng, marks }: Draw) -> RngOffset {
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
