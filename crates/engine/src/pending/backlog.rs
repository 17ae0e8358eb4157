//! Calls that wait for other devices, and the calls that depend on them.
//!
//! One thread may issue a whole forward pass for one device before it starts on the next. If a layer
//! needs data from all devices, the rest of that pass cannot run yet. Its calls wait here, ordered by
//! the storages that they use, and each is run by the thread that supplies the last thing it needs.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

use base::Result;
use base::sync::lock;
use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

use super::gather::Rounds;
use super::{IS_RUNNING, Use, flush, running};
use crate::{Tensor, gate};

/// How long a wait goes on while no thread adds to the backlog. The devices that are still missing
/// then count as absent.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);
const POLL_PERIOD: Duration = Duration::from_micros(100);
/// With this many calls waiting, a thread waits for them before it adds another.
const MOST_JOBS: usize = 1 << 16;

pub type Work = Box<dyn FnOnce() -> Result<()> + Send>;
pub(super) type JobId = u64;

struct Job {
    work: Work,
    reads: Vec<u64>,
    writes: Vec<Tensor>,
    /// The number of things that must happen before it runs.
    waits: usize,
    followers: Vec<JobId>,
}

/// The waiting jobs that use one storage: the last that writes it, and those that read it after.
#[derive(Default)]
struct Users {
    writer: Option<JobId>,
    readers: BTreeSet<JobId>,
}

#[derive(Default)]
pub(super) struct Backlog {
    jobs: FxHashMap<JobId, Job>,
    users: FxHashMap<u64, Users>,
    added: JobId,
    pub rounds: Rounds,
}

static BACKLOG: Lazy<Mutex<Backlog>> = Lazy::new(Mutex::default);
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn is_in_use() -> bool {
    IS_IN_USE.load(Acquire)
}

/// Whether a call with these uses has to join the backlog.
#[inline]
pub fn blocks<'a>(uses: impl IntoIterator<Item = Use<'a>>) -> bool {
    is_in_use() && !IS_RUNNING.get() && {
        let backlog = lock(&BACKLOG);
        uses.into_iter().any(|used| backlog.before(used).next().is_some())
    }
}

/// Runs `work` once the jobs before it have. If it fails, what it `writes` gets a deferred error.
pub fn submit(reads: &[Tensor], writes: &[Tensor], work: Work) {
    prepare(reads, writes);
    edit(|backlog| {
        let job = backlog.add(reads, writes, work);
        backlog.release(job);
    });
}

/// Makes room in the backlog, and runs the deferred calls that must come before a new job.
pub(super) fn prepare(reads: &[Tensor], writes: &[Tensor]) {
    wait_until(|backlog| backlog.jobs.len() < MOST_JOBS);
    uses(reads, writes).for_each(|used| flush(Some(used)));
}

fn uses<'a>(reads: &'a [Tensor], writes: &'a [Tensor]) -> impl Iterator<Item = Use<'a>> {
    let each = |all: &'a [Tensor], writes| all.iter().map(move |it| (it.storage(), writes));
    each(reads, false).chain(each(writes, true))
}

pub(super) fn edit<R>(change: impl FnOnce(&mut Backlog) -> R) -> R {
    let mut backlog = lock(&BACKLOG);
    let result = running(|| change(&mut backlog));
    IS_IN_USE.store(!backlog.jobs.is_empty(), Release);
    result
}

/// Waits for the jobs that must come before a use, or with `None` for all of them.
pub(super) fn wait_for(used: Option<Use>) {
    wait_until(|backlog| match used {
        Some(used) => backlog.before(used).next().is_none(),
        None => backlog.jobs.is_empty(),
    });
}

fn wait_until(is_done: impl Fn(&Backlog) -> bool) {
    let mut last_progress = None;
    let mut must_wait = |backlog: &mut Backlog| {
        if is_done(backlog) {
            return false;
        }
        match last_progress {
            Some((added, since)) if added == backlog.added => {
                if Instant::elapsed(&since) >= PATIENCE {
                    backlog.abandon_rounds();
                }
            }
            _ => last_progress = Some((backlog.added, Instant::now())),
        }
        true
    };
    while is_in_use() && edit(&mut must_wait) {
        gate::outside(|| std::thread::sleep(POLL_PERIOD));
    }
}

impl Backlog {
    /// The jobs that must come before a use.
    fn before(&self, (storage, writes): Use) -> impl Iterator<Item = JobId> {
        self.users.get(&storage.id()).into_iter().flat_map(move |users| {
            users
                .writer
                .into_iter()
                .chain(users.readers.iter().copied().take_while(move |_| writes))
        })
    }

    /// Adds a job that waits for those before it, and for one [`release`](Self::release).
    pub fn add(&mut self, reads: &[Tensor], writes: &[Tensor], work: Work) -> JobId {
        self.added += 1;
        let id = self.added;
        let earlier: Vec<_> = uses(reads, writes).flat_map(|used| self.before(used)).collect();
        for (storage, writes) in uses(reads, writes) {
            let users = self.users.entry(storage.id()).or_default();
            if writes {
                *users = Users { writer: Some(id), readers: BTreeSet::new() };
                storage.note_change();
            } else {
                users.readers.insert(id);
            }
        }
        let reads = reads.iter().map(|tensor| tensor.storage().id()).collect();
        let job = Job { work, reads, writes: writes.to_vec(), waits: 1, followers: Vec::new() };
        self.jobs.insert(id, job);
        earlier.into_iter().for_each(|earlier| self.order(earlier, id));
        id
    }

    /// Makes one job wait for another, unless either has run.
    pub fn order(&mut self, first: JobId, second: JobId) {
        if let [Some(first), Some(follower)] = self.jobs.get_disjoint_mut([&first, &second]) {
            first.followers.push(second);
            follower.waits += 1;
        }
    }

    /// Takes one wait off a job, and runs whatever can then run.
    pub fn release(&mut self, id: JobId) {
        self.run_from(id, 1);
    }

    /// Runs a job whatever it waits for, and then whatever else can run.
    pub fn force(&mut self, id: JobId) {
        self.run_from(id, usize::MAX);
    }

    fn run_from(&mut self, id: JobId, waits: usize) {
        let mut ready = BTreeSet::from_iter(self.lessen(id, waits));
        while let Some((id, job)) = ready.pop_first().and_then(|id| self.jobs.remove_entry(&id)) {
            Tensor::defer_failure(&job.writes, job.work);
            let written = job.writes.iter().map(|tensor| tensor.storage().id());
            job.reads.iter().copied().chain(written).for_each(|storage| self.leave(storage, id));
            ready.extend(job.followers.iter().filter_map(|&follower| self.lessen(follower, 1)));
        }
    }

    /// Returns the job if it is ready.
    fn lessen(&mut self, id: JobId, waits: usize) -> Option<JobId> {
        let job = self.jobs.get_mut(&id)?;
        job.waits = job.waits.saturating_sub(waits);
        (job.waits == 0).then_some(id)
    }

    fn leave(&mut self, storage: u64, id: JobId) {
        let Some(users) = self.users.get_mut(&storage) else { return };
        users.writer.take_if(|writer| *writer == id);
        users.readers.remove(&id);
        if users.writer.is_none() && users.readers.is_empty() {
            self.users.remove(&storage);
        }
    }
}
