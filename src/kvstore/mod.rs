//! KVStore: sums gradients from several devices and workers, updates a stored value, and hands that
//! back. Every worker of a distributed job keeps the whole store, and makes the same updates.

mod collective;
mod compression;
mod launch;
mod link;
mod message;
mod nccl;
mod watchdog;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use base::sync::lock;
use base::{Context, DType, Result, ResultExt, StorageType, ensure, env, err};
use compression::Compression;
pub use launch::role;
use message::{Combination, Message};
use ops::Attributes;
use tensor::{Tensor, Value};
use workers::Workers;
pub use workers::settle;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Number(i32),
    Name(String),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "key {number}"),
            Self::Name(name) => write!(f, "key '{name}'"),
        }
    }
}

/// The frontend's update function. It takes a key, the number of keys that were initialised before
/// it, the sum that was pushed, and the stored value to update. The store's state is not locked
/// during the call.
pub type Updater = Arc<dyn Fn(&Key, usize, &Value, &Value) -> Result<()> + Send + Sync>;

/// How many distributed stores exist.
static DISTRIBUTED: AtomicUsize = AtomicUsize::new(0);

pub fn has_distributed_store() -> bool {
    DISTRIBUTED.load(Relaxed) > 0
}

pub struct KVStore {
    /// Whether sums stay on the devices that pushed them, instead of going through the host.
    on_device: bool,
    /// Whether NCCL makes those sums.
    is_nccl: bool,
    pub is_distributed: bool,
    /// The job's workers, or `None` in a process that runs alone.
    workers: Option<&'static Workers>,
    state: Arc<Mutex<State>>,
}

impl Drop for KVStore {
    fn drop(&mut self) {
        DISTRIBUTED.fetch_sub(self.is_distributed.into(), Relaxed);
    }
}

#[derive(Default)]
struct State {
    values: BTreeMap<Key, Value>,
    /// Each key's position in the order of initialisation.
    positions: BTreeMap<Key, usize>,
    /// The keys for which an ignored pull has already been warned about.
    ignored: BTreeSet<Key>,
    updater: Option<Updater>,
    compression: Option<Compression>,
}

impl State {
    fn check_kind(&self, key: &Key) -> Result<()> {
        let same_kind = |known: &Key| std::mem::discriminant(known) == std::mem::discriminant(key);
        ensure!(
            self.values.keys().next().is_none_or(same_kind),
            "a store cannot mix numbers and names as keys"
        );
        Ok(())
    }

    fn check_new(&self, key: &Key) -> Result<()> {
        self.check_kind(key).about(|| key)?;
        ensure!(!self.values.contains_key(key), "{key} has been initialised already");
        Ok(())
    }

    fn value(&self, key: &Key) -> Result<Value> {
        self.check_kind(key)?;
        self.values.get(key).cloned().ok_or_else(|| err!("it has not been initialised"))
    }
}

impl KVStore {
    pub fn new(kind: &str) -> Result<Self> {
        let is_distributed = kind.contains("dist");
        let connect = || {
            ensure!(
                !kind.contains("async"),
                "workers update together, without servers: use dist_sync"
            );
            workers::get()
        };
        let workers =
            if is_distributed { connect().about(|| format!("KVStore '{kind}'"))? } else { None };
        DISTRIBUTED.fetch_add(is_distributed.into(), Relaxed);
        let is_nccl = kind.contains("nccl");
        let on_device = is_nccl || kind.contains("device");
        Ok(Self { on_device, is_nccl, is_distributed, workers, state: Arc::default() })
    }

    pub fn rank(&self) -> usize {
        self.workers.map_or(0, |workers| workers.rank)
    }

    pub fn worker_count(&self) -> usize {
        self.workers.map_or(1, |workers| workers.count)
    }

    pub fn barrier(&self) -> Result<()> {
        self.workers.map_or(Ok(()), Workers::barrier)
    }

    /// Without an updater, a push replaces the stored value.
    pub fn set_updater(&self, updater: Option<Updater>) {
        lock(&self.state).updater = updater;
    }

    pub fn set_compression(&self, parameters: &Attributes) -> Result<()> {
        lock(&self.state).compression =
            Compression::new(parameters).about(|| "gradient compression")?;
        Ok(())
    }

    /// Initialises keys. In a distributed store, every worker gets the values of worker 0.
    pub fn init(&self, entries: &[(Key, Value)]) -> Result<()> {
        self.settle_before_reading(entries)?;
        for (key, value) in entries {
            let (state, home) = (self.state.clone(), self.home(value));
            lock(&state).check_new(key)?;
            let (own, storage) = (key.clone(), value.storage_type());
            let store = move |value: Value| {
                let (value, mut state) = (value.stored_as(storage)?.copied_to(home)?, lock(&state));
                state.check_new(&own)?;
                let position = state.positions.len();
                state.positions.insert(own.clone(), position);
                state.values.insert(own, value);
                Ok(())
            };
            self.combine("initialises", key, value.clone(), Combination::First, store)?;
        }
        settle()
    }

    /// Carries out the queued steps if a pull among them would write one of these arrays.
    fn settle_before_reading(&self, entries: &[(Key, Value)]) -> Result<()> {
        let Some(workers) = self.workers else { return settle() };
        entries.iter().try_for_each(|(_, value)| workers.settle_writes_to(value))
    }

    /// Combines the workers' values and passes the result to `action`. With other workers, that may
    /// happen after this call has returned.
    fn combine(
        &self, verb: &str, key: &Key, value: Value, how: Combination,
        action: impl FnOnce(Value) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let Some(workers) = self.workers else { return action(value) };
        let form = match (how, value.storage_type()) {
            (Combination::CompressedSum(threshold), _) => format!(", compressed at {threshold}"),
            (_, StorageType::Dense) => String::new(),
            (_, storage) => format!(", stored as {storage}"),
        };
        let what = format!("{verb} {key} with {}{form}", value.ty());
        workers.share(what, Message::new(&value, how, workers.rank)?, action)
    }

    /// Values with the same key are summed.
    pub fn push(&self, entries: &[(Key, Value)]) -> Result<()> {
        self.settle_before_reading(entries)?;
        let mut grouped = BTreeMap::<_, Vec<_>>::new();
        entries.iter().for_each(|(key, value)| grouped.entry(key).or_default().push(value.clone()));
        grouped.into_iter().try_for_each(|(key, values)| self.push_one(key, values).about(|| key))
    }

    fn push_one(&self, key: &Key, mut values: Vec<Value>) -> Result<()> {
        let mut state = lock(&self.state);
        let (stored, home) = (state.value(key)?, self.home(&values[0]));
        values.iter().try_for_each(|value| check_shape(value, &stored))?;
        let mut compression = state.compression.as_mut();
        if let Some(compression) = compression.take_if(|_| self.on_device && !self.is_distributed) {
            values = compression.apply(key, &values)?;
        }
        let (mut sum, mut how) = (self.sum(&values)?, Combination::Sum);
        if let Some(compression) = compression.filter(|_| self.is_distributed) {
            sum = compression.apply(key, &[sum.on(home)?])?.remove(0);
            how = Combination::CompressedSum(compression.threshold);
        }
        drop(state);
        // Half-precision sparse values are updated in float32, as on MXNet's servers. The
        // optimisers' own float32 copies would make the updates dense.
        let widens = self.is_distributed && stored.as_dense().is_none() && sum.dtype().is_half();
        let (state, own) = (self.state.clone(), key.clone());
        self.combine("pushes", key, sum, how, move |sum| {
            update(&state, &own, sum.on(home)?, widens)
        })
    }

    /// Sums this process's values. The result is a new array, except that a single dense value that
    /// only goes on to the other workers is returned as it is.
    fn sum(&self, values: &[Value]) -> Result<Value> {
        let home = match (values, self.workers) {
            ([only @ Value::Dense(_)], Some(_)) => return Ok(only.clone()),
            (_, Some(_)) if nccl::accepts(&values[0]).is_some() => values[0].context(),
            _ => self.home(&values[0]),
        };
        if self.is_nccl
            && let Some(sum) = nccl::sum(values)?
        {
            return Ok(sum);
        }
        Value::sum(&values.iter().map(|value| value.on(home)).collect::<Result<Vec<_>>>()?)
    }

    /// Copies each key's value into its array, unless that is sparse.
    pub fn pull_dense(&self, entries: &[(Key, Value)]) -> Result<()> {
        let (dense, sparse): (Vec<_>, Vec<_>) =
            entries.iter().cloned().partition(|(_, array)| array.as_dense().is_some());
        for (key, _) in sparse {
            if lock(&self.state).ignored.insert(key.clone()) {
                env::warn(format_args!(
                    "a pull of {key} into a sparse array is ignored: use row_sparse_pull, or ignore_sparse=False"
                ));
            }
        }
        self.pull(&dense)
    }

    /// Copies each key's value into its array.
    pub fn pull(&self, entries: &[(Key, Value)]) -> Result<()> {
        for entry in entries {
            let (state, (key, destination)) = (self.state.clone(), entry.clone());
            let pull = move || {
                let stored = source(&state, &key, &destination);
                stored.and_then(|it| destination.assign(&it)).about(|| &key)
            };
            match (self.workers, entry) {
                (Some(workers), (key, written @ Value::Dense(_))) => {
                    // The pull is checked now, so that its error comes from this call and not from
                    // the later one that carries it out.
                    source(&self.state, key, written).about(|| key)?;
                    workers.then(written.clone(), pull)?;
                }
                _ => settle().and_then(|()| pull())?,
            }
        }
        Ok(())
    }

    /// Copies just these rows of a key's value. It and the destination must be row-sparse.
    pub fn pull_rows(&self, key: &Key, destination: &Value, rows: &Tensor) -> Result<()> {
        let pull = || {
            let stored = source(&self.state, key, destination)?;
            for (what, array) in [("the stored value", &stored), ("the destination", destination)] {
                let found = array.storage_type();
                ensure!(found == StorageType::RowSparse, "{what} must be row_sparse, not {found}");
            }
            destination.assign(&stored.retain(&rows.on(stored.context())?)?.into())
        };
        pull().about(|| key)
    }

    fn home(&self, value: &Value) -> Context {
        if self.on_device { value.context().for_results() } else { Context::HOST }
    }
}

/// Applies a pushed sum to a key's value. With `widens`, the updater works in float32, and the
/// stored value stays float32.
fn update(state: &Mutex<State>, key: &Key, sum: Value, widens: bool) -> Result<()> {
    let mut state = lock(state);
    let Some(updater) = state.updater.clone() else {
        state.values.insert(key.clone(), sum);
        return Ok(());
    };
    let widened = |value: Value| if widens { value.cast(DType::F32) } else { Ok(value) };
    let (stored, sum) = (widened(state.value(key)?.on(sum.context())?)?, widened(sum)?);
    state.values.insert(key.clone(), stored.clone());
    let position = state.positions[key];
    drop(state);
    updater(key, position, &sum, &stored)
}

fn source(state: &Mutex<State>, key: &Key, destination: &Value) -> Result<Value> {
    let stored = lock(state).value(key)?;
    check_shape(destination, &stored).map(|()| stored)
}

fn check_shape(given: &Value, stored: &Value) -> Result<()> {
    ensure!(
        given.shape() == stored.shape(),
        "the array is {}, but the stored value is {}",
        given.ty(),
        stored.ty()
    );
    Ok(())
}
