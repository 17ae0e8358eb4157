//! The plan caches. Each is bounded in bytes and is freed with its owner, and all of them can be
//! emptied at once.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};

use base::Result;
use base::cache::Cache;
use base::sync::lock;

use crate::deferral;

trait Clear: Send + Sync {
    fn clear(&self);
}

impl<K: Hash + Eq + Send, V: Clone + Send> Clear for Cache<K, V> {
    fn clear(&self) {
        Cache::clear(self);
    }
}

static ALL: Mutex<Vec<Weak<dyn Clear>>> = Mutex::new(Vec::new());

/// Frees every plan that is not running, with the weights that it has prepared.
pub fn forget_plans() {
    let all: Vec<_> = lock(&ALL).iter().filter_map(Weak::upgrade).collect();
    all.iter().for_each(|cache| cache.clear());
    deferral::look_again();
}

pub struct PlanCache<K, V>(Arc<Cache<K, V>>);

impl<K: Hash + Eq + Send + 'static, V: Clone + Send + 'static> PlanCache<K, V> {
    pub fn new(bytes: usize) -> Self {
        let (cache, mut all) = (Arc::new(Cache::new(bytes)), lock(&ALL));
        if all.len() == all.capacity() {
            all.retain(|cache| cache.strong_count() > 0);
            let alive = all.len();
            all.reserve(alive);
        }
        all.push(Arc::downgrade(&cache) as Weak<dyn Clear>);
        Self(cache)
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.0.get(key)
    }

    /// If the key is missing, `make` gives the value and an estimate of its size in bytes.
    pub fn get_or_make<Q>(&self, key: &Q, make: impl FnOnce() -> Result<(V, usize)>) -> Result<V>
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        self.0.get_or_make_sized(key, make)
    }
}
