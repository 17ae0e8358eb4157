//! Deferred errors.
//!
//! An error that a kernel detects does not fail the call. It marks the outputs, spreads to whatever
//! is computed from them, and is raised once, by the first wait on any marked array.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use base::sync::lock;
use base::{Error, Result};

/// Tells whether a queued check failed, or `None` while the device has not reached it.
pub type Probe = Box<dyn Fn() -> Option<bool> + Send>;

enum State {
    Queued(Probe, Error),
    Happened(Error),
    Cleared,
}

pub struct Fault(Mutex<State>);

/// Faults not yet raised, oldest first. They stay here after their arrays are freed.
static OUTSTANDING: Mutex<Vec<Arc<Fault>>> = Mutex::new(Vec::new());
static ANY_OUTSTANDING: AtomicBool = AtomicBool::new(false);
/// Above this many outstanding faults, those that mark no array are dropped, except for the oldest.
const REMEMBERED: usize = 256;

impl Fault {
    pub fn happened(error: Error) -> Arc<Self> {
        Self::register(State::Happened(error))
    }

    /// A fault for a queued check: the error counts as having happened once `probe` says so.
    pub fn queued(probe: Probe, error: Error) -> Arc<Self> {
        Self::register(State::Queued(probe, error))
    }

    fn register(state: State) -> Arc<Self> {
        let fault = Arc::new(Self(Mutex::new(state)));
        let mut outstanding = lock(&OUTSTANDING);
        outstanding.retain(|fault| fault.is_live());
        if outstanding.len() >= REMEMBERED {
            let mut seen_one = false;
            outstanding.retain(|fault| {
                let spare = fault.has_happened() && std::mem::replace(&mut seen_one, true);
                !spare || Arc::weak_count(fault) > 0
            });
        }
        outstanding.push(fault.clone());
        ANY_OUTSTANDING.store(true, Relaxed);
        fault
    }

    fn with_state<R>(&self, action: impl FnOnce(&mut State) -> R) -> R {
        let mut state = lock(&self.0);
        if let State::Queued(probe, error) = &*state
            && let Some(failed) = probe()
        {
            *state = if failed { State::Happened(error.clone()) } else { State::Cleared };
        }
        action(&mut state)
    }

    fn is_live(&self) -> bool {
        self.with_state(|state| !matches!(state, State::Cleared))
    }

    pub(super) fn has_happened(&self) -> bool {
        self.with_state(|state| matches!(state, State::Happened(_)))
    }

    fn take(&self) -> Option<Error> {
        self.with_state(|state| {
            let State::Happened(error) = state else { return None };
            let error = error.clone();
            *state = State::Cleared;
            Some(error)
        })
    }
}

/// The faults that mark one storage.
#[derive(Default)]
pub(super) struct Marks(Mutex<Vec<Weak<Fault>>>);

impl Marks {
    pub fn add(&self, fault: &Arc<Fault>) {
        let (mut marks, fault) = (lock(&self.0), Arc::downgrade(fault));
        if !marks.iter().any(|mark| mark.ptr_eq(&fault)) {
            marks.push(fault);
        }
    }

    pub fn live(&self) -> Vec<Arc<Fault>> {
        let mut marks = lock(&self.0);
        let live: Vec<_> = marks.iter().filter_map(Weak::upgrade).filter(|f| f.is_live()).collect();
        *marks = live.iter().map(Arc::downgrade).collect();
        live
    }

    pub fn raise(&self) -> Result<()> {
        if any_outstanding() { raise_first(self.live()) } else { Ok(()) }
    }
}

/// Whether any deferred error may be waiting to be raised.
pub fn any_outstanding() -> bool {
    ANY_OUTSTANDING.load(Relaxed)
}

pub(super) fn raise_outstanding() -> Result<()> {
    if !any_outstanding() {
        return Ok(());
    }
    let faults = lock(&OUTSTANDING).clone();
    raise_first(faults)
}

/// Clears all of `faults` that have happened, and raises the first.
fn raise_first(faults: Vec<Arc<Fault>>) -> Result<()> {
    let errors: Vec<_> = faults.iter().filter_map(|fault| fault.take()).collect();
    let mut outstanding = lock(&OUTSTANDING);
    outstanding.retain(|fault| fault.is_live());
    ANY_OUTSTANDING.store(!outstanding.is_empty(), Relaxed);
    errors.into_iter().next().map_or(Ok(()), Err)
}
