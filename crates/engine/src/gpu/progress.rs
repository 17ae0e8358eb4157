//! How far the compute stream has got, so that a wait for one array need not be a wait for all.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};

use base::sync::lock;
use base::{Error, Result};

use super::{Event, Gpu};

const EVENTS: usize = 64;

/// Tracks the compute stream's work by serial numbers, which start at 1.
#[derive(Default)]
pub(super) struct Progress {
    queued: AtomicU64,
    finished: AtomicU64,
    /// Recent events, oldest first, each with the serial number of the last work before it.
    events: Mutex<VecDeque<(u64, Arc<Event>)>>,
    /// An error after which no further work can be trusted; see [`Gpu::condemn`].
    failure: OnceLock<Error>,
}

impl Gpu {
    /// A number for the work that was just queued.
    pub(crate) fn next_serial(&self) -> u64 {
        self.progress.queued.fetch_add(1, SeqCst) + 1
    }

    pub(crate) fn last_serial(&self) -> u64 {
        self.progress.queued.load(SeqCst)
    }

    /// Records an event, so that a wait for the work so far need not wait for later work. It costs
    /// about as much as a launch, so it is only worth doing before long work.
    pub fn record_event(&self) -> Result<()> {
        let (mut events, queued) = (lock(&self.progress.events), self.last_serial());
        if self.progress.finished.load(SeqCst) < queued {
            self.bind()?;
            events.push_back((queued, Arc::new(self.compute.mark()?)));
            if events.len() > EVENTS {
                events.pop_front();
            }
        }
        Ok(())
    }

    /// Records an event in the middle of some work, and returns a serial number for the part before
    /// it.
    pub fn record_partial_event(&self) -> Result<u64> {
        let serial = self.next_serial();
        self.record_event().map(|()| serial)
    }

    fn recorded_after(&self, serial: u64) -> Option<(u64, Arc<Event>)> {
        lock(&self.progress.events).iter().find(|(covered, _)| *covered >= serial).cloned()
    }

    /// The first event that follows the work with this number. The device must be current.
    pub fn event_after(&self, serial: u64) -> Result<Arc<Event>> {
        let made = || self.compute.mark().map(Arc::new);
        self.recorded_after(serial).map_or_else(made, |(_, event)| Ok(event))
    }

    /// Returns once the work with this number has finished.
    pub(crate) fn wait_for(&self, serial: u64) -> Result<()> {
        if self.progress.finished.load(SeqCst) >= serial {
            return Ok(());
        }
        let Some((covered, event)) = self.recorded_after(serial) else {
            return self.synchronize();
        };
        self.bind()?;
        event.wait().and_then(|()| self.finish(covered))
    }

    /// Returns once all the queued work has finished.
    pub fn synchronize(&self) -> Result<()> {
        let queued = self.last_serial();
        self.bind()?;
        self.compute.synchronize().and_then(|()| self.finish(queued))
    }

    fn finish(&self, serial: u64) -> Result<()> {
        self.require_sound().map(|()| _ = self.progress.finished.fetch_max(serial, SeqCst))
    }

    /// From now on, every wait for work that is not yet known to have finished raises this error.
    pub fn condemn(&self, error: Error) {
        self.progress.failure.get_or_init(|| error);
    }

    pub fn require_sound(&self) -> Result<()> {
        self.progress.failure.get().cloned().map_or(Ok(()), Err)
    }
}
