//! Threads that stand by to join a kernel.
//!
//! A small kernel takes microseconds, so handing it out must cost less than a general pool's queue
//! does. Each member watches a slot of its own. A caller posts its job in the free slots and starts
//! on it at once; it then takes back the posts that nobody has taken up. So it never waits for a member
//! that is asleep, or that works for another caller.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use base::sync::lock;

use super::cores;

/// How long a thread that waits keeps its core to itself.
const SPINNING: Duration = Duration::from_micros(20);
/// How long an idle member stays awake. Waking a thread costs more than a small kernel, and this time is longer
/// than what a frontend does between two calls.
const AWAKE: Duration = Duration::from_millis(2);

/// The state of a slot without a job. Otherwise the state is the job's address, with the `TAKEN` bit
/// while the member works on it.
const FREE: usize = 0;
const TAKEN: usize = 1;

/// Its alignment keeps two slots out of one pair of cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    state: AtomicUsize,
    is_asleep: AtomicBool,
    is_dismissed: AtomicBool,
}

struct Job<'a> {
    run: &'a (dyn Fn(usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

pub struct Team(Vec<(Arc<Slot>, Thread)>);

impl Team {
    /// If the system refuses some threads, the team is smaller.
    pub fn new(members: usize) -> Self {
        // A new thread shares any binding of this one, and would get no time to leave that core.
        let (starting, all_started) = mpsc::channel::<()>();
        let start = move |number| {
            let slot = Arc::new(Slot::default());
            let (own, starting) = (slot.clone(), starting.clone());
            let spawned = thread::Builder::new().name(format!("mxrs-{number}")).spawn(move || {
                cores::unbind();
                drop(starting);
                serve(&own, number);
            });
            Some((slot, spawned.ok()?.thread().clone()))
        };
        let team = Self((1..=members).map_while(start).collect());
        let _ = all_started.recv();
        team
    }

    /// Calls `run(0)` on this thread. Meanwhile each free member whose number is below `threads` may call
    /// `run` with that number. So any one call must be able to do all the work.
    pub fn run(&self, threads: usize, run: &(dyn Fn(usize) + Sync)) {
        let job = Job { run, panic: Mutex::default() };
        let posted = (&raw const job).expose_provenance();
        let members = &self.0[..self.0.len().min(threads - 1)];
        for (slot, thread) in members {
            let is_free = slot.state.compare_exchange(FREE, posted, SeqCst, Relaxed).is_ok();
            if is_free && slot.is_asleep.load(SeqCst) {
                thread.unpark();
            }
        }
        job.take_part(0);
        for (slot, _) in members {
            if slot.state.compare_exchange(posted, FREE, Acquire, Acquire).is_err() {
                wait_until(|| slot.state.load(Acquire) != posted | TAKEN, thread::yield_now);
            }
        }
        if let Some(payload) = lock(&job.panic).take() {
            panic::resume_unwind(payload);
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        for (slot, thread) in &self.0 {
            slot.is_dismissed.store(true, SeqCst);
            thread.unpark();
        }
    }
}

impl Job<'_> {
    fn take_part(&self, number: usize) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| (self.run)(number))) {
            *lock(&self.panic) = Some(payload);
        }
    }
}

fn serve(slot: &Slot, number: usize) {
    let is_called = || slot.state.load(SeqCst) != FREE || slot.is_dismissed.load(SeqCst);
    while !slot.is_dismissed.load(Relaxed) {
        wait_until(is_called, || {
            slot.is_asleep.store(true, SeqCst);
            if !is_called() {
                thread::park();
            }
            slot.is_asleep.store(false, Relaxed);
        });
        let take = |state| (state != FREE).then_some(state | TAKEN);
        if let Ok(posted) = slot.state.fetch_update(Acquire, Relaxed, take) {
            // SAFETY: `Team::run` keeps the job alive until this slot no longer has it as taken.
            unsafe { &*std::ptr::with_exposed_provenance::<Job>(posted) }.take_part(number);
            slot.state.store(FREE, Release);
        }
    }
}

/// Spins, then yields, and at last calls `sleep`, until `is_done`. After each sleep it starts again: a
/// member that wakes too late for one kernel is then in time for the next.
fn wait_until(is_done: impl Fn() -> bool, sleep: impl Fn()) {
    let mut start = Instant::now();
    while !is_done() {
        match start.elapsed() {
            waited if waited < SPINNING => std::hint::spin_loop(),
            waited if waited < AWAKE => thread::yield_now(),
            _ => {
                sleep();
                start = Instant::now();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts to 100 on the team, and returns how many counts were made.
    fn count(team: &Team) -> usize {
        let [next, made] = [0; 2].map(AtomicUsize::new);
        team.run(4, &|_| {
            while next.fetch_add(1, Relaxed) < 100 {
                thread::yield_now();
                made.fetch_add(1, Relaxed);
            }
        });
        made.into_inner()
    }

    #[test]
    fn several_callers_share_the_members() {
        let team = Team::new(3);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert!((0..200).all(|_| count(&team) == 100)));
            }
        });
    }

    #[test]
    fn a_member_wakes_and_its_panic_reaches_the_caller() {
        let (team, has_joined) = (Team::new(1), AtomicBool::new(false));
        while !team.0[0].0.is_asleep.load(SeqCst) {
            thread::yield_now();
        }
        let run = |number| match number {
            0 => wait_until(|| has_joined.load(SeqCst), thread::yield_now),
            _ => assert!(has_joined.swap(true, SeqCst)),
        };
        assert!(panic::catch_unwind(AssertUnwindSafe(|| team.run(2, &run))).is_err());
        assert_eq!(count(&team), 100);
    }
}
