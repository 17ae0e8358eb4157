//! The queues of all threads, and the thread that runs deferred calls which nobody waits for.

use std::cell::{Cell, OnceCell};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use base::sync::lock;
use engine::gate;
use engine::pending::{self, Use};

use super::issued::Issued;
use super::queue::Queue;

/// How often the watcher looks at the queues. A complete series runs once it has not grown for this
/// long.
const TICK: Duration = Duration::from_millis(2);
/// A series that stops short of its usual end runs after this long. It is also how long the watcher
/// looks on after the last deferred call.
const STALL: Duration = Duration::from_millis(250);

type Shared = Arc<Mutex<Queue>>;

static QUEUES: Mutex<Vec<Shared>> = Mutex::new(Vec::new());
/// The watcher, with the id of its process: a forked child needs one of its own.
static WATCHER: Mutex<Option<(u32, Thread)>> = Mutex::new(None);

thread_local! {
    static OWN: OnceCell<Shared> = const { OnceCell::new() };
    /// It may still be set after another thread has ended the series.
    static IS_LOGGING: Cell<bool> = const { Cell::new(false) };
    /// How many calls could have started a series since this thread last ran a plan for one.
    static CHANCES: Cell<usize> = const { Cell::new(0) };
}

/// Whether this thread has a series going.
#[inline]
pub fn is_logging() -> bool {
    IS_LOGGING.get()
}

/// Whether to take a chance to start a series. A thread whose series come to nothing takes only one run
/// of chances in 16, so that it hardly pays for the log.
pub fn keeps_looking() -> bool {
    (CHANCES.replace(CHANCES.get().wrapping_add(1)) / 512).is_multiple_of(16)
}

/// Makes this thread take its next chances to start a series, whatever came of the earlier ones.
pub fn look_again() {
    CHANCES.set(0);
}

/// Gives a call to this thread's queue. Returns it if it is to run now.
pub fn submit(call: Issued) -> Option<Issued> {
    let uses = || call.operands.iter().map(|(tensor, role)| (tensor.storage(), role.writes()));
    let Ok(shared) = OWN.try_with(|own| own.get_or_init(register).clone()) else {
        uses().for_each(pending::settle);
        return Some(call);
    };
    let mut queue = lock(&shared);
    if uses().any(|used| queue.another_blocks(used)) {
        drop(queue);
        uses().for_each(pending::settle);
        queue = lock(&shared);
    }
    let was_deferring = queue.is_deferring();
    let call = queue.submit(call);
    IS_LOGGING.set(queue.is_logging());
    if std::mem::take(&mut queue.has_run_a_plan) {
        look_again();
    }
    if queue.is_deferring() && !was_deferring && !wake_watcher() {
        queue.run_each();
    }
    call
}

/// Ends this thread's series, at a point where a program's steps naturally end.
pub fn flush_this_thread() {
    if IS_LOGGING.replace(false) {
        let _ = OWN.try_with(|own| own.get().inspect(|queue| lock(queue).flush()).is_some());
    }
}

fn register() -> Shared {
    pending::set_flush(flush_before);
    let (shared, mut all) = (Shared::default(), lock(&QUEUES));
    // The queue of a thread that has ended goes once its calls have run.
    all.retain(|other| Arc::strong_count(other) > 1 || lock(other).is_deferring());
    all.push(shared.clone());
    shared
}

fn all_queues() -> Vec<Shared> {
    lock(&QUEUES).clone()
}

/// Ends each series that must come before a use, or with `None` all of them.
fn flush_before(used: Option<Use>) {
    let blocks = |queue: &Shared| used.is_none_or(|used| lock(queue).blocks(used));
    if OWN.try_with(|own| own.get().is_some_and(blocks)) == Ok(true) {
        flush_this_thread();
    }
    if used.is_none_or(pending::is_claimed) {
        for shared in all_queues() {
            let mut queue = lock(&shared);
            if used.is_none_or(|used| queue.blocks(used)) {
                queue.flush();
            }
        }
    }
}

/// Returns whether there is a watcher.
fn wake_watcher() -> bool {
    let (mut watcher, process) = (lock(&WATCHER), std::process::id());
    if watcher.as_ref().is_none_or(|(owner, _)| *owner != process) {
        let spawned = thread::Builder::new().name("mxrs-deferred".into()).spawn(watch);
        *watcher = spawned.ok().map(|handle| (process, handle.thread().clone()));
    }
    watcher.as_ref().inspect(|(_, thread)| thread.unpark()).is_some()
}

fn watch() {
    // For each queue that has deferred calls: its address, its count of calls, and since when.
    let mut waiting = Vec::<((*const Mutex<Queue>, u64), Instant)>::new();
    let mut last_busy = Instant::now();
    loop {
        let earlier = std::mem::take(&mut waiting);
        let mut look_at = |shared: Shared| {
            let Some(mut queue) = base::sync::try_lock(&shared) else {
                return last_busy = Instant::now();
            };
            if !queue.is_deferring() {
                return;
            }
            last_busy = Instant::now();
            let state = (Arc::as_ptr(&shared), queue.calls);
            match earlier.iter().find(|(other, _)| *other == state) {
                Some(_) if queue.is_complete() => queue.flush(),
                Some((_, since)) if since.elapsed() >= STALL => queue.run_each(),
                seen => waiting.push(seen.copied().unwrap_or((state, last_busy))),
            }
        };
        gate::inside(|| all_queues().into_iter().for_each(&mut look_at));
        if last_busy.elapsed() >= STALL {
            thread::park();
        }
        thread::sleep(TICK);
    }
}
