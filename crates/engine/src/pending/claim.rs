//! The marks that deferred calls leave on the storages that they read and write.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};

use crate::{Storage, Tensor};

const READER: u64 = 1;
const WRITER: u64 = 1 << 32;

/// Counts a storage's claims: those that read it in the low half, and those that write it in the
/// high half.
#[derive(Default)]
pub struct Claims(AtomicU64);

impl Claims {
    /// Whether any claim must come before a read, or a write.
    #[inline]
    pub fn block(&self, writes: bool) -> bool {
        blocks(self.0.load(Acquire), writes)
    }
}

#[inline]
fn blocks(claims: u64, writes: bool) -> bool {
    claims >= if writes { READER } else { WRITER }
}

/// While this lives, a conflicting use of the storage flushes the deferred calls. It does not keep
/// the storage alive.
pub struct Claim {
    storage: Weak<Storage>,
    weight: u64,
}

impl Claim {
    pub fn to_read(tensor: &Tensor) -> Self {
        tensor.storage().claims.0.fetch_add(READER, Release);
        Self { storage: Arc::downgrade(tensor.shared_storage()), weight: READER }
    }

    /// Makes this a claim to write, and notes that the contents of its `storage` have changed.
    pub fn write(&mut self, storage: &Storage) {
        storage.claims.0.fetch_add(WRITER - self.weight, Release);
        self.weight = WRITER;
        storage.note_change();
    }

    /// Whether this claim must come before a read, or a write.
    pub fn blocks(&self, writes: bool) -> bool {
        blocks(self.weight, writes)
    }

    /// Whether a claim other than `own` must come before a read, or a write.
    pub fn another_blocks(own: Option<&Self>, storage: &Storage, writes: bool) -> bool {
        blocks(storage.claims.0.load(Acquire) - own.map_or(0, |own| own.weight), writes)
    }

    /// The number of tensors over the storage. Clones of a tensor count as one.
    pub fn tensors(&self) -> usize {
        self.storage.strong_count()
    }

    /// See [`Storage::stamp`].
    pub fn stamp(&self) -> Option<[u64; 2]> {
        self.storage.upgrade()?.stamp()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(storage) = self.storage.upgrade() {
            storage.claims.0.fetch_sub(self.weight, Release);
        }
    }
}
