//! Spreads a kernel's work over the calling thread and a shared pool of workers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::base::env;
use crate::base::sync::lock;

/// The number of threads that one kernel may use; 0 until first asked for.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static WORKERS: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);

const MAX_THREADS: usize = 1024;
/// The least work, in simple operations, that pays for handing it to another thread.
const GRAIN: usize = 1 << 15;

pub fn threads() -> usize {
    if THREADS.load(Ordering::Relaxed) == 0 {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let wanted = env::get("OMP_NUM_THREADS").filter(|&n| n > 0).unwrap_or_else(cores);
        set_threads(wanted.min(env::get("MXNET_OMP_MAX_THREADS").unwrap_or(MAX_THREADS)));
    }
    THREADS.load(Ordering::Relaxed)
}

pub fn set_threads(count: usize) {
    let count = count.clamp(1, MAX_THREADS);
    if THREADS.swap(count, Ordering::Relaxed) != count {
        lock(&WORKERS).take();
    }
}

/// How many threads `work` simple operations are worth.
pub fn threads_for(work: usize) -> usize {
    if work < 2 * GRAIN { 1 } else { (work / GRAIN).min(threads()) }
}

/// In a forked child the workers no longer exist. Children are usually one of many loaders, so
/// they compute on a single thread unless told otherwise.
pub(super) fn forget_workers() {
    std::mem::forget(lock(&WORKERS).take());
    THREADS.store(1, Ordering::Relaxed);
}

fn workers() -> Option<Arc<ThreadPool>> {
    let count = threads() - 1;
    let mut workers = lock(&WORKERS);
    if workers.is_none() && count > 0 {
        let builder = ThreadPoolBuilder::new().num_threads(count);
        // If the system refuses more threads, the caller does all of the work.
        *workers = builder.thread_name(|i| format!("mxrs-{i}")).build().ok().map(Arc::new);
    }
    workers.clone()
}

/// Calls `run` on every task, on up to `threads` threads.
pub fn for_each<T>(
    threads: usize, mut tasks: impl Iterator<Item = T> + Send, run: impl Fn(T) + Sync,
) {
    if threads <= 1 {
        return tasks.by_ref().for_each(run);
    }
    let tasks = Mutex::new(tasks);
    let next = || lock(&tasks).next();
    together(threads, &|| std::iter::from_fn(next).for_each(&run));
}

/// Calls `run(index of the first row, rows)` on pieces of `data`, whose rows have `row` elements
/// and cost `work_per_row` each.
pub fn for_rows<T: Send>(
    data: &mut [T], row: usize, work_per_row: usize, run: impl Fn(usize, &mut [T]) + Sync,
) {
    let rows = data.len().div_ceil(row);
    let threads = threads_for(rows.saturating_mul(work_per_row));
    // Several pieces for each thread even out the ones that start late.
    let piece = if threads == 1 { rows } else { rows.div_ceil(4 * threads) }.max(1);
    for_each(threads, data.chunks_mut(piece * row).enumerate(), |(i, rows)| run(i * piece, rows));
}

/// Runs `drain` on this thread and on others at once.
fn together(threads: usize, drain: &(dyn Fn() + Sync)) {
    struct Busy<'a>(&'a AtomicUsize);

    impl Drop for Busy<'_> {
        fn drop(&mut self) {
            self.0.fetch_sub(1, Ordering::Release);
        }
    }

    let Some(workers) = workers() else { return drain() };
    let helpers = (threads - 1).min(workers.current_num_threads());
    let busy = AtomicUsize::new(helpers + 1);
    let take_part = || {
        let part = Busy(&busy);
        drain();
        drop(part);
        // Waking a sleeping thread costs more than a small kernel, so whoever finishes early stays
        // awake a little, and is still there when the next kernel starts.
        for _ in 0..512 {
            if busy.load(Ordering::Acquire) == 0 {
                break;
            }
            std::thread::yield_now();
        }
    };
    workers.in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| take_part()));
        take_part();
    });
}
