//! The bounded, thread-safe cache behind every memoised thing.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::Mutex;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::Result;
use super::sync::lock;

type Lru<K, V> = LruCache<K, V, FxBuildHasher>;

/// Keeps the most recently used entries. Values are cheap to clone, typically an `Arc`.
pub struct Cache<K, V> {
    /// The capacities of `recent` and `proven`.
    capacities: [usize; 2],
    entries: Mutex<Option<Entries<K, V>>>,
}

struct Entries<K, V> {
    recent: Lru<K, V>,
    /// Those that were needed again after they had left `recent`.
    proven: Lru<K, V>,
    /// The hashes of the keys that have left it.
    departed: Lru<u64, ()>,
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub const fn new(capacity: usize) -> Self {
        Self { capacities: [capacity, 0], entries: Mutex::new(None) }
    }

    /// For keys that may never recur, such as shapes: those take only a sixteenth of the room. The
    /// price is that values beyond that many are made twice.
    pub const fn selective(capacity: usize) -> Self {
        Self { capacities: [capacity / 16, capacity], entries: Mutex::new(None) }
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let mut entries = lock(&self.entries);
        let Entries { recent, proven, .. } = entries.as_mut()?;
        recent.get(key).or_else(|| proven.get(key)).cloned()
    }

    pub fn insert(&self, key: K, value: V) {
        // What leaves the cache is dropped after the lock is released.
        let _displaced = {
            let mut entries = lock(&self.entries);
            let Entries { recent, proven, departed } = entries.get_or_insert_with(|| Entries {
                recent: empty(),
                proven: empty(),
                departed: empty(),
            });
            let [few, many] = self.capacities;
            if departed.pop(&FxBuildHasher.hash_one(&key)).is_some() || proven.contains(&key) {
                put(proven, many, key, value)
            } else {
                let displaced = put(recent, few, key, value);
                if let (Some((key, _)), 1..) = (&displaced.1, many) {
                    put(departed, many, FxBuildHasher.hash_one(key), ());
                }
                displaced
            }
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

fn empty<K: Hash + Eq, V>() -> Lru<K, V> {
    Lru::unbounded_with_hasher(FxBuildHasher)
}

/// Returns the key's old value, and the entry that had to leave.
fn put<K: Hash + Eq, V>(
    entries: &mut Lru<K, V>, capacity: usize, key: K, value: V,
) -> (Option<V>, Option<(K, V)>) {
    (entries.put(key, value), (entries.len() > capacity).then(|| entries.pop_lru()).flatten())
}

#[cfg(test)]
mod tests {
    use super::Cache;

    fn misses(cache: &Cache<usize, ()>, keys: std::ops::Range<usize>) -> usize {
        keys.filter(|key| cache.get(key).is_none()).map(|key| cache.insert(key, ())).count()
    }

    #[test]
    fn a_selective_cache_keeps_what_recurs() {
        let cache = Cache::selective(160);
        assert_eq!([(); 4].map(|()| misses(&cache, 0..150)), [150, 140, 0, 0]);
        assert_eq!(misses(&cache, 1000..2000), 1000);
        assert_eq!((1000..2000).filter(|key| cache.get(key).is_some()).count(), 10);
        assert_eq!(misses(&cache, 0..140), 0);
    }
}
