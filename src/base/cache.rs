//! The bounded, thread-safe cache behind every memoised thing.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::Mutex;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::{Result, sync::lock};

/// Keeps the most recently used entries. Values are cheap to clone, typically an `Arc`.
pub struct Cache<K, V> {
    capacity: usize,
    entries: Mutex<Option<LruCache<K, V, FxBuildHasher>>>,
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub const fn new(capacity: usize) -> Self {
        Self { capacity, entries: Mutex::new(None) }
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        lock(&self.entries).as_mut()?.get(key).cloned()
    }

    pub fn insert(&self, key: K, value: V) {
        // What leaves the cache is dropped after the lock is released.
        let _displaced = {
            let mut entries = lock(&self.entries);
            let entries =
                entries.get_or_insert_with(|| LruCache::unbounded_with_hasher(FxBuildHasher));
            let replaced = entries.put(key, value);
            (replaced, (entries.len() > self.capacity).then(|| entries.pop_lru()))
        };
    }

    /// No lock is held during `make`, so two threads may both make a missing value.
    pub fn get_or_make<Q>(&self, key: &Q, make: impl FnOnce() -> Result<V>) -> Result<V>
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let value = make()?;
        self.insert(key.to_owned(), value.clone());
        Ok(value)
    }
}
