//! KVStore: sums gradients from several devices, updates a stored value, and hands that back.

mod compression;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex};

use compression::Compression;

use crate::base::sync::lock;
use crate::base::{Context, Result, ResultExt, StorageType, bail, ensure, env, err};
use crate::ops::Attributes;
use crate::tensor::{Tensor, Value};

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

/// Takes a key, the sum that was pushed, and the stored value to update. No lock is held.
pub type Updater = Arc<dyn Fn(&Key, &Value, &Value) -> Result<()> + Send + Sync>;

/// A store within one process.
pub struct KVStore {
    /// Whether sums stay on the devices that pushed them, instead of going through the host.
    on_device: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    values: BTreeMap<Key, Value>,
    /// The keys of which a pull has been ignored.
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

    fn value(&self, key: &Key) -> Result<Value> {
        self.check_kind(key)?;
        self.values.get(key).cloned().ok_or_else(|| err!("it has not been initialised"))
    }
}

impl KVStore {
    pub fn new(kind: &str) -> Result<Self> {
        if kind.contains("dist") || kind.contains("nccl") {
            bail!("KVStore '{kind}': mxrs does not support distributed and NCCL stores yet");
        }
        Ok(Self { on_device: kind.contains("device"), state: Mutex::default() })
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

    pub fn init(&self, entries: &[(Key, Value)]) -> Result<()> {
        let mut state = lock(&self.state);
        for (key, value) in entries {
            state.check_kind(key).about(|| key)?;
            ensure!(!state.values.contains_key(key), "{key} has been initialised already");
            state.values.insert(key.clone(), value.copied_to(self.home(value))?);
        }
        Ok(())
    }

    /// Values with the same key are summed.
    pub fn push(&self, entries: &[(Key, Value)]) -> Result<()> {
        let mut grouped = BTreeMap::<_, Vec<_>>::new();
        entries.iter().for_each(|(key, value)| grouped.entry(key).or_default().push(value.clone()));
        grouped.into_iter().try_for_each(|(key, values)| self.push_one(key, values).about(|| key))
    }

    fn push_one(&self, key: &Key, mut values: Vec<Value>) -> Result<()> {
        let mut state = lock(&self.state);
        let (stored, home) = (state.value(key)?, self.home(&values[0]));
        values.iter().try_for_each(|value| check_shape(value, &stored))?;
        if let Some(compression) = state.compression.as_mut().filter(|_| self.on_device) {
            values = compression.apply(key, &values)?;
        }
        let values = values.iter().map(|value| value.on(home)).collect::<Result<Vec<_>>>()?;
        let sum = Value::sum(&values)?;

        let Some(updater) = state.updater.clone() else {
            state.values.insert(key.clone(), sum);
            return Ok(());
        };
        let stored = stored.on(home)?;
        state.values.insert(key.clone(), stored.clone());
        drop(state);
        updater(key, &sum, &stored)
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
        let pull =
            |key: &Key, destination: &Value| destination.assign(&self.source(key, destination)?);
        entries.iter().try_for_each(|(key, destination)| pull(key, destination).about(|| key))
    }

    /// Copies just these rows of a key's value. It and the destination must be row-sparse.
    pub fn pull_rows(&self, key: &Key, destination: &Value, rows: &Tensor) -> Result<()> {
        let pull = || {
            let stored = self.source(key, destination)?;
            for (what, array) in [("the stored value", &stored), ("the destination", destination)] {
                let found = array.storage_type();
                ensure!(found == StorageType::RowSparse, "{what} must be row_sparse, not {found}");
            }
            destination.assign(&stored.retain(&rows.on(stored.context())?)?.into())
        };
        pull().about(|| key)
    }

    fn source(&self, key: &Key, destination: &Value) -> Result<Value> {
        let stored = lock(&self.state).value(key)?;
        check_shape(destination, &stored).map(|()| stored)
    }

    fn home(&self, value: &Value) -> Context {
        if self.on_device { value.context().for_results() } else { Context::HOST }
    }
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
