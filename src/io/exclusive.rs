//! A lock for objects that may wait for a file or a thread. Holding it does not block `fork`.

use std::sync::{Mutex, TryLockError};

use base::sync::lock;
use base::{Result, ensure};
use engine::gate;

pub struct Exclusive<T> {
    /// It is `None` only while the lock is being dropped.
    value: Option<Mutex<T>>,
    process: u32,
}

impl<T> Exclusive<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(Mutex::new(value)), process: std::process::id() }
    }

    /// Runs `body` with the lock held and outside the fork gate. `body` must therefore use
    /// `gate::inside` to take any of the library's locks.
    pub fn with<R>(&self, body: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let value = self.value.as_ref().expect("it has not been dropped");
        gate::outside(|| {
            // The thread that holds the lock may not exist in this process.
            ensure!(
                !is_held(value) || self.process == std::process::id(),
                "another thread is using this handle, or was when the process forked"
            );
            body(&mut lock(value))
        })
    }
}

fn is_held<T>(value: &Mutex<T>) -> bool {
    matches!(value.try_lock(), Err(TryLockError::WouldBlock))
}

impl<T> Drop for Exclusive<T> {
    fn drop(&mut self) {
        // A value that was in use when the process forked may be half changed, so it is leaked.
        std::mem::forget(self.value.take_if(|value| is_held(value)));
    }
}
