//! Spreads a kernel's work over the calling thread and a shared team.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use base::env;
use base::sync::lock;

use super::cores;
use super::team::Team;

/// The number of threads that one kernel may use; 0 until first asked for.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static TEAM: Mutex<Option<Arc<Team>>> = Mutex::new(None);

const MAX_THREADS: usize = 1024;
/// The least work, in simple operations, that pays for handing it to another thread.
const GRAIN: usize = 1 << 15;

thread_local! {
    /// Whether this thread is doing its part of some work that has been divided already.
    static HAS_PART: Cell<bool> = const { Cell::new(false) };
}

pub fn threads() -> usize {
    if THREADS.load(Ordering::Relaxed) == 0 {
        // OpenMP takes a list, whose further numbers are for nested work.
        let outermost = |list: String| list.split(',').next()?.trim().parse().ok();
        let asked = env::get("OMP_NUM_THREADS").and_then(outermost).filter(|&n| n > 0);
        let wanted = asked.unwrap_or_else(cores::count);
        set_threads(wanted.min(env::get("MXNET_OMP_MAX_THREADS").unwrap_or(MAX_THREADS)));
    }
    THREADS.load(Ordering::Relaxed)
}

pub fn set_threads(count: usize) {
    let count = count.clamp(1, MAX_THREADS);
    if THREADS.swap(count, Ordering::Relaxed) != count {
        lock(&TEAM).take();
    }
}

/// How many threads `work` simple operations are worth.
pub fn threads_for(work: usize) -> usize {
    if work < 2 * GRAIN || HAS_PART.get() { 1 } else { (work / GRAIN).min(threads()) }
}

/// Drops the team in a forked child, where its threads no longer exist. A child is usually one
/// of many data loaders, so it computes on a single thread unless told otherwise.
pub(super) fn forget_workers() {
    std::mem::forget(lock(&TEAM).take());
    THREADS.store(1, Ordering::Relaxed);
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
    together(threads, &|_| std::iter::from_fn(next).for_each(&run));
}

/// Like [`for_each`], for a few tasks that are in the order of their data. Each thread starts on
/// the same range of tasks in every call, and so finds in its cache what it wrote in the last call.
pub fn in_shares<T: Send>(threads: usize, tasks: impl Iterator<Item = T>, run: impl Fn(T) + Sync) {
    in_shares_with(vec![(); threads], tasks, |(), task| run(task));
}

/// Like [`in_shares`], with one thread for each of the `states`, which only that thread uses.
pub fn in_shares_with<S: Send, T: Send>(
    mut states: Vec<S>, tasks: impl Iterator<Item = T>, run: impl Fn(&mut S, T) + Sync,
) {
    if let [state] = &mut states[..] {
        return tasks.for_each(|task| run(state, task));
    }
    let (threads, mut tasks) = (states.len(), tasks.collect::<Vec<_>>().into_iter());
    let count = tasks.len();
    let share = |thread| tasks.by_ref().take(part(thread, threads, count).len()).collect();
    let shares: Vec<Mutex<VecDeque<T>>> = (0..threads).map(share).map(Mutex::new).collect();
    let states: Vec<_> = states.into_iter().map(Mutex::new).collect();
    together(threads, &|thread| {
        let own = || lock(&shares[thread]).pop_front();
        let stolen = || (1..threads).find_map(|i| lock(&shares[(thread + i) % threads]).pop_back());
        let mut state = lock(&states[thread]);
        std::iter::from_fn(|| own().or_else(stolen)).for_each(|task| run(&mut state, task));
    });
}

/// One of `parts` nearly equal ranges that cover `0..total`.
pub fn part(index: usize, parts: usize, total: usize) -> Range<usize> {
    index * total / parts..(index + 1) * total / parts
}

/// The number of threads for `work`, and the length of the pieces to cut `count` items into.
/// Several pieces per thread balance the load when some threads start late.
fn pieces(count: usize, work: usize) -> (usize, usize) {
    let threads = threads_for(work);
    (threads, if threads == 1 { count } else { count.div_ceil(4 * threads) }.max(1))
}

/// Calls `run` on ranges that cover `0..count`, which together cost `work`.
pub fn for_ranges(count: usize, work: usize, run: impl Fn(Range<usize>) + Sync) {
    let (threads, piece) = pieces(count, work);
    in_shares(threads, (0..count).step_by(piece), |first| run(first..count.min(first + piece)));
}

/// Calls `run(index of the first row, rows)` on pieces of `data`, whose rows have `row` elements
/// and cost `work_per_row` each.
pub fn for_rows<T: Send>(
    data: &mut [T], row: usize, work_per_row: usize, run: impl Fn(usize, &mut [T]) + Sync,
) {
    let rows = data.len().div_ceil(row);
    let (threads, piece) = pieces(rows, rows.saturating_mul(work_per_row));
    in_shares(threads, data.chunks_mut(piece * row).enumerate(), |(i, rows)| run(i * piece, rows));
}

/// Runs `drain` on this thread, and on others that are free, each with its own number below `threads`.
fn together(threads: usize, drain: &(dyn Fn(usize) + Sync)) {
    /// Restores `HAS_PART`, after a panic too.
    struct Part(bool);

    impl Drop for Part {
        fn drop(&mut self) {
            HAS_PART.set(self.0);
        }
    }

    let members = self::threads() - 1;
    let team = lock(&TEAM).get_or_insert_with(|| Arc::new(Team::new(members))).clone();
    team.run(threads, &|thread| {
        let _part = Part(HAS_PART.replace(true));
        drain(thread);
    });
}
