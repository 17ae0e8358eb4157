//! The flags that frontends set per thread: recording, training and NumPy shape semantics.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::LocalKey;

use super::Device;

thread_local! {
    static RECORDING: Cell<bool> = const { Cell::new(false) };
    static TRAINING: Cell<bool> = const { Cell::new(false) };
    static NUMPY: Cell<bool> = const { Cell::new(false) };
}

static NUMPY_EVERYWHERE: AtomicBool = AtomicBool::new(false);

/// The flags that change what an operator computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode {
    pub training: bool,
    pub numpy: bool,
    /// Whether running statistics, such as BatchNorm's, stay as they are even in training.
    pub holds_statistics: bool,
}

impl Mode {
    /// The mode of a call that this thread makes now on `device`.
    pub fn current(device: Device) -> Self {
        Self::new(is_training(), is_numpy()).on(device, is_recording())
    }

    pub fn new(training: bool, numpy: bool) -> Self {
        Self { training, numpy, holds_statistics: false }
    }

    /// Adapts the mode to a device. MXNet's CPU kernels update running statistics in their backward
    /// pass, so on the CPU a forward pass that autograd does not record leaves them unchanged.
    pub fn on(self, device: Device, is_recorded: bool) -> Self {
        Self { holds_statistics: self.training && device == Device::Cpu && !is_recorded, ..self }
    }
}

pub fn is_recording() -> bool {
    RECORDING.get()
}

/// Returns the previous setting.
pub fn set_recording(on: bool) -> bool {
    RECORDING.replace(on)
}

pub fn is_training() -> bool {
    TRAINING.get()
}

/// Returns the previous setting.
pub fn set_training(on: bool) -> bool {
    TRAINING.replace(on)
}

/// Where NumPy shape semantics apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumpyScope {
    Off = 0,
    Thread = 1,
    Process = 2,
}

pub fn numpy_scope() -> NumpyScope {
    match (NUMPY_EVERYWHERE.load(Relaxed), NUMPY.get()) {
        (true, _) => NumpyScope::Process,
        (_, true) => NumpyScope::Thread,
        _ => NumpyScope::Off,
    }
}

pub fn is_numpy() -> bool {
    numpy_scope() != NumpyScope::Off
}

pub fn set_numpy_scope(scope: NumpyScope) {
    NUMPY.set(scope != NumpyScope::Off);
    if scope != NumpyScope::Thread {
        NUMPY_EVERYWHERE.store(scope == NumpyScope::Process, Relaxed);
    }
}

/// Runs `work` with this thread's NumPy flag set to `on`.
pub fn with_numpy<R>(on: bool, work: impl FnOnce() -> R) -> R {
    with(&NUMPY, on, work)
}

pub fn with_training<R>(on: bool, work: impl FnOnce() -> R) -> R {
    with(&TRAINING, on, work)
}

pub fn without_recording<R>(work: impl FnOnce() -> R) -> R {
    with(&RECORDING, false, work)
}

fn with<R>(flag: &'static LocalKey<Cell<bool>>, on: bool, work: impl FnOnce() -> R) -> R {
    struct Restore(&'static LocalKey<Cell<bool>>, bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    let _before = Restore(flag, flag.replace(on));
    work()
}
