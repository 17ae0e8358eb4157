//! A bounded, thread-safe LRU cache, used wherever the library memoises a result.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::Mutex;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::Result;
use super::sync::lock;

/// Keeps the most recently used entries whose sizes fit its capacity, and always the newest entry.
/// An entry's size is 1 unless one is given. Values must be cheap to clone, typically an `Arc`.
pub struct Cache<K, V> {
    capacity: usize,
    entries: Mutex<Option<Entries<K, V>>>,
}

struct Entries<K, V> {
    sized: LruCache<K, (V, usize), FxBuildHasher>,
    total: usize,
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub const fn new(capacity: usize) -> Self {
        Self { capacity, entries: Mutex::new(None) }
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        lock(&self.entries).as_mut()?.sized.get(key).map(|(value, _)| value.clone())
    }

    pub fn insert(&self, key: K, value: V) {
        self.insert_sized(key, value, 1);
    }

    fn insert_sized(&self, key: K, value: V, size: usize) {
        // What leaves the cache is dropped after the lock is released.
        let mut displaced = Vec::new();
        let mut entries = lock(&self.entries);
        let Entries { sized, total } = entries.get_or_insert_with(|| Entries {
            sized: LruCache::unbounded_with_hasher(FxBuildHasher),
            total: 0,
        });
        *total += size;
        let mut leaving = sized.put(key, (value, size));
        loop {
            *total -= leaving.as_ref().map_or(0, |(_, size)| *size);
            displaced.extend(leaving);
            if *total <= self.capacity || sized.len() == 1 {
                break;
            }
            leaving = sized.pop_lru().map(|(_, entry)| entry);
        }
    }

    /// No lock is held during `make`, so two threads may both make a missing value.
    pub fn get_or_make<Q>(&self, key: &Q, make: impl FnOnce() -> Result<V>) -> Result<V>
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        self.get_or_make_sized(key, || Ok((make()?, 1)))
    }

    /// Like [`get_or_make`](Self::get_or_make), with a `make` that also returns the value's size.
    pub fn get_or_make_sized<Q>(
        &self, key: &Q, make: impl FnOnce() -> Result<(V, usize)>,
    ) -> Result<V>
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let (value, size) = make()?;
        self.insert_sized(key.to_owned(), value.clone(), size);
        Ok(value)
    }

    pub fn clear(&self) {
        let _dropped_after_the_lock = lock(&self.entries).take();
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    #[test]
    fn the_least_recently_used_entries_make_room() {
        let cache = Cache::new(100);
        let add = |key: usize, size| cache.get_or_make_sized(&key, || Ok(((), size))).unwrap();
        let held = || (0..5).filter(|key| cache.get(key).is_some()).collect::<Vec<_>>();
        [(0, 40), (1, 30), (2, 30), (0, 40), (3, 30)]
            .into_iter()
            .for_each(|(key, size)| add(key, size));
        assert_eq!(held(), [0, 2, 3]);
        add(4, 1000);
        assert_eq!(held(), [4]);
        cache.clear();
        assert_eq!(held(), []);
    }
}
