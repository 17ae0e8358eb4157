//! The profiler: what is being watched, and where the events go.
//!
//! While it is off, each place that reports to it costs one atomic load.

mod clock;
mod operators;
mod summary;
mod trace;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use base::sync::lock;
use base::{Device, Result, ensure, env};
pub use operators::{Run, callback, kernel, operator};
pub use summary::{Format, Order};
use summary::{Kind, Summary};
pub use trace::Reach;
use trace::{Lane, Trace};

use super::{gate, pending};

/// What can be watched.
#[derive(Clone, Copy)]
pub enum Subject {
    /// The operators of a symbol.
    Symbolic = 1,
    Imperative = 2,
    Memory = 4,
    /// The calls of the C API.
    Calls = 8,
    /// The spans, counters and markers that programs make.
    User = 16,
}

#[derive(Clone)]
pub struct Settings {
    pub subjects: Vec<Subject>,
    /// The path of the trace file; empty for none.
    pub path: PathBuf,
    /// How often the file is brought up to date without being asked.
    pub period: Option<Duration>,
    pub summarizes: bool,
}

struct Profiler {
    settings: Settings,
    is_running: bool,
    is_paused: bool,
    has_run: bool,
    /// The runs of plans that have not been reported, since a GPU may not have their times yet.
    runs: Vec<Run>,
    last_saved: Instant,
    trace: Trace,
    summary: Summary,
    /// For each device, the bytes allocated while the profiler watched, minus those freed.
    memory: BTreeMap<String, i64>,
}

/// The bit mask of the subjects that are being watched.
static WATCHED: AtomicU8 = AtomicU8::new(0);
static PROFILER: Mutex<Option<Profiler>> = Mutex::new(None);

/// The most runs that are left unreported, which bounds the number of live GPU events.
const PENDING_RUNS: usize = 256;

pub fn watches(subject: Subject) -> bool {
    WATCHED.load(Relaxed) & subject as u8 != 0
}

/// Whether the profiler watches anything.
pub fn is_watching() -> bool {
    WATCHED.load(Relaxed) != 0
}

fn with_profiler<R>(action: impl FnOnce(&mut Profiler) -> R) -> R {
    let mut profiler = lock(&PROFILER);
    let profiler = profiler.get_or_insert_with(Profiler::new);
    let result = action(profiler);
    let bits = profiler.settings.subjects.iter().fold(0, |bits, &subject| bits | subject as u8);
    let is_on = profiler.is_running && !profiler.is_paused;
    WATCHED.store(if is_on { bits | Subject::User as u8 } else { 0 }, Relaxed);
    result
}

/// Adds events, and saves the trace if that is due.
fn record(add: impl FnOnce(&mut Profiler)) {
    with_profiler(|profiler| {
        add(profiler);
        if profiler.runs.len() >= PENDING_RUNS {
            profiler.collect();
        }
        if profiler.settings.period.is_some_and(|period| profiler.last_saved.elapsed() >= period)
            && let Err(error) = profiler.save()
        {
            // The events are kept, and the next dump that is asked for tries again.
            profiler.settings.period = None;
            env::warn(error.message());
        }
    });
}

impl Profiler {
    fn new() -> Self {
        let mut subjects = vec![Subject::Symbolic, Subject::Memory, Subject::Calls];
        subjects.extend(env::flag("MXNET_PROFILER_MODE", false).then_some(Subject::Imperative));
        let path = std::path::absolute("profile.json").unwrap_or_default();
        let period = Some(Duration::from_secs(1));
        Self {
            settings: Settings { subjects, path, period, summarizes: false },
            is_running: false,
            is_paused: false,
            has_run: false,
            runs: Vec::new(),
            last_saved: *trace::EPOCH,
            trace: Trace::default(),
            summary: Summary::default(),
            memory: BTreeMap::new(),
        }
    }

    fn collect(&mut self) {
        std::mem::take(&mut self.runs).into_iter().for_each(|run| run.report(self));
    }

    fn save(&mut self) -> Result<()> {
        self.collect();
        self.last_saved = Instant::now();
        self.trace.save(&self.settings.path)
    }

    fn sample(&mut self, kind: Kind, category: &str, name: &str, value: f64) {
        if self.settings.summarizes {
            self.summary.add(kind, category, name, value);
        }
    }

    fn span(&mut self, category: &str, lane: Lane, name: &str, start: Instant) {
        let end = Instant::now();
        self.trace.slice((category, lane), category, name, start..end, &[]);
        self.sample(Kind::Time, category, name, (end - start).as_secs_f64() * 1e6);
    }

    fn counter(&mut self, kind: Kind, category: &str, name: &str, value: i64) {
        self.trace.counter(category, name, value);
        self.sample(kind, category, name, value as f64);
    }
}

/// Starts a new trace. Events that are waiting for a periodic save first go to the old one.
pub fn configure(settings: Settings) {
    with_profiler(|profiler| {
        profiler.collect();
        if profiler.trace.is_started() {
            profiler.save().unwrap_or_else(|error| env::warn(error.message()));
        }
        if !settings.summarizes {
            profiler.summary = Summary::default();
        }
        (profiler.settings, profiler.trace) = (settings, Trace::default());
        profiler.last_saved = Instant::now();
    });
}

pub fn set_running(is_running: bool) {
    extern "C" fn at_exit() {
        let _ = std::panic::catch_unwind(|| gate::inside(shut_down));
    }

    pending::flush(None);
    static AT_EXIT: Once = Once::new();
    AT_EXIT.call_once(|| base::platform::process::at_exit(at_exit));
    with_profiler(|profiler| {
        (profiler.is_running, profiler.is_paused) = (is_running, false);
        profiler.has_run |= is_running;
        profiler.last_saved = Instant::now();
    });
}

pub fn set_paused(is_paused: bool) {
    pending::flush(None);
    with_profiler(|profiler| profiler.is_paused = is_paused);
}

/// Starts the profiler on the first call, if `MXNET_PROFILER_AUTOSTART` is set.
pub fn start_if_asked() {
    static ASKED: Once = Once::new();
    ASKED.call_once(|| {
        if env::flag("MXNET_PROFILER_AUTOSTART", false) {
            set_running(true);
        }
    });
}

/// Brings the file up to date. With `finished`, the profiler also stops.
pub fn dump(finished: bool) -> Result<()> {
    with_profiler(|profiler| {
        ensure!(profiler.has_run, "the profiler has not been run: set its state to 'run' first");
        profiler.is_running &= !finished;
        profiler.save()
    })
}

/// Saves whatever has not been saved.
pub fn shut_down() {
    if let Some(profiler) = lock(&PROFILER).as_mut() {
        profiler.collect();
        if profiler.trace.has_news() {
            profiler.save().unwrap_or_else(|error| env::warn(error.message()));
        }
    }
}

/// Resets and stops the profiler in a forked child, since the trace file belongs to the parent.
pub(super) fn forget() {
    WATCHED.store(0, Relaxed);
    std::mem::forget(lock(&PROFILER).take());
}

/// The totals since they were last reset; empty unless the settings ask for them.
pub fn summarize(format: Format, order: Order, ascending: bool, reset: bool) -> String {
    with_profiler(|profiler| {
        profiler.collect();
        let text =
            profiler.settings.summarizes.then(|| profiler.summary.print(format, order, ascending));
        if reset {
            profiler.summary = Summary::default();
        }
        text.unwrap_or_default()
    })
}

/// Reports a call of the C API that ends now.
pub fn call(function: &str, start: Instant) {
    record(|profiler| profiler.span("MXNET_C_API", Lane::this_thread(), function, start));
}

/// Reports a program's span that ends now. Such spans need not nest, so each name has a lane.
pub fn span(domain: &str, name: &str, start: Instant) {
    if watches(Subject::User) {
        record(|profiler| profiler.span(domain, Lane::Named(name.into()), name, start));
    }
}

pub fn counter(domain: &str, name: &str, value: i64) {
    if watches(Subject::User) {
        record(|profiler| profiler.counter(Kind::Counter, domain, name, value));
    }
}

pub fn marker(domain: &str, name: &str, reach: Reach) {
    if watches(Subject::User) {
        record(|profiler| profiler.trace.marker(domain, name, reach));
    }
}

pub(super) fn count_memory(device: Device, change: i64) {
    if watches(Subject::Memory) {
        record(|profiler| {
            let name = format!("Memory: {}", device_name(device));
            let held = profiler.memory.entry(name.clone()).or_default();
            *held = (*held + change).max(0);
            let held = *held;
            profiler.counter(Kind::Memory, "Device Storage", &name, held);
        });
    }
}

fn device_name(device: Device) -> String {
    match device {
        Device::Cpu => "cpu/0".into(),
        Device::Gpu(id) => format!("gpu/{id}"),
    }
}
