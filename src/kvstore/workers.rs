//! Keeps the workers of a distributed job in step.
//!
//! Pushes and pulls wait in one queue, so that small arrays can be sent together. The queue is
//! settled, or carried out, when it is full and before any other call into the library. That need
//! not be at the same point in every worker: each round compares their queues, and carries out the
//! steps that all have reached.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, Once, OnceLock};

use base::platform::process::at_exit;
use base::sync::lock;
use base::{Error, Result, ensure, env, err, mode};
use engine::gate;
use engine::mpi::Mpi;
use tensor::Value;

use super::launch;
use super::link::Link;
use super::message::Message;
use crate::runtime::foreign::computing;

/// The queue is full when it holds this many bytes on the host, or `BUCKET_STEPS` collective steps.
const BUCKET_BYTES: usize = 4 << 20;
const BUCKET_STEPS: usize = 1024;
const ENDING: &str = "has ended";

static WORKERS: OnceLock<Result<Option<Workers>>> = OnceLock::new();
static IS_UNSETTLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Whether this thread is carrying out the queue. An updater calls into the library during
    /// that.
    static IS_SETTLING: Cell<bool> = const { Cell::new(false) };
}

type Action = Box<dyn FnOnce(Option<Value>) -> Result<()> + Send>;

struct Exchange {
    kind: Kind,
    /// Takes the combination of the workers' messages.
    action: Action,
}

enum Kind {
    /// A collective step: a description that must be the same in every worker, and what this one
    /// sends.
    Shared(String, Option<Message>),
    /// A local step, which writes this array.
    Own(Value),
}

impl Exchange {
    fn meeting(what: &str) -> Self {
        Self { kind: Kind::Shared(what.into(), None), action: Box::new(|_| Ok(())) }
    }

    fn what(&self) -> Option<&String> {
        if let Kind::Shared(what, _) = &self.kind { Some(what) } else { None }
    }

    fn message(&self) -> Option<&Message> {
        if let Kind::Shared(_, message) = &self.kind { message.as_ref() } else { None }
    }
}

#[derive(Default)]
struct Load {
    shared_steps: usize,
    bytes: usize,
}

impl Load {
    fn add(&mut self, step: &Exchange) {
        self.shared_steps += usize::from(step.what().is_some());
        self.bytes += step.message().map_or(0, Message::bytes);
    }

    fn is_full(&self) -> bool {
        self.shared_steps >= BUCKET_STEPS || self.bytes >= BUCKET_BYTES
    }
}

struct Queue {
    link: Link,
    steps: VecDeque<Exchange>,
    load: Load,
    /// The error after which no collective step is possible any more.
    failure: Option<Error>,
    /// Whether the other workers know of any such failure too.
    is_agreed: bool,
}

pub struct Workers {
    pub rank: usize,
    pub count: usize,
    process: u32,
    queue: Mutex<Queue>,
}

/// The job's workers, which the first call connects. It is `None` for a process that runs alone.
pub fn get() -> Result<Option<&'static Workers>> {
    let start = |mpi: Mpi| {
        at_exit(end);
        let (rank, count, process) = (mpi.rank, mpi.size, std::process::id());
        let queue = Queue {
            link: Link::new(mpi),
            steps: VecDeque::new(),
            load: Load::default(),
            failure: None,
            is_agreed: true,
        };
        Workers { rank, count, process, queue: Mutex::new(queue) }
    };
    // MPI may start a process, and waits for the other workers.
    let workers = gate::outside(|| WORKERS.get_or_init(|| Ok(launch::connect()?.map(start))));
    workers.as_ref().map(Option::as_ref).map_err(Error::clone)
}

fn connected() -> Option<&'static Workers> {
    WORKERS.get()?.as_ref().ok()?.as_ref().filter(|workers| workers.process == std::process::id())
}

/// Carries out all that is queued, and gives the first error.
#[inline]
pub fn settle() -> Result<()> {
    if !IS_UNSETTLED.load(Ordering::Acquire) || IS_SETTLING.get() {
        return Ok(());
    }
    connected().map_or(Ok(()), |workers| workers.lock()?.settle())
}

/// Tells the other workers that this one is exiting, so that none waits for it. If they cannot be
/// told, it exits without disconnecting, which makes the launcher stop them.
///
/// Exit handlers run in reverse order, so this one is registered again after each library that it
/// needs has registered its own: MPI, the GPU's driver and NCCL.
extern "C" fn end() {
    static HAS_ENDED: AtomicBool = AtomicBool::new(false);
    if HAS_ENDED.swap(true, Ordering::Relaxed) {
        return;
    }
    let Some(mut queue) = connected().and_then(|workers| workers.lock().ok()) else { return };
    let mut end = || {
        if !queue.link.mpi.is_running() {
            return;
        }
        // The frontend's updaters may be gone.
        queue.steps.iter_mut().for_each(|step| step.action = Box::new(|_| Ok(())));
        if queue.failure.is_none() {
            // The others must not end before our GPU has all that they sent.
            let _ = queue.link.has_ring().then(engine::wait_all);
            if queue.link.is_broken() {
                return;
            }
            queue.steps.push_back(Exchange::meeting(ENDING));
            queue.settle().unwrap_or_else(|error| env::warn(error.message()));
        }
        if queue.is_agreed {
            let _ = queue.link.mpi.disconnect();
        }
    };
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut end));
}

impl Workers {
    /// Queues a step that every worker takes. `what` must be the same in all of them.
    pub fn share(
        &self, what: String, message: Message,
        action: impl FnOnce(Value) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        if message.on_gpu.is_some() {
            static AFTER_THE_DRIVER: Once = Once::new();
            AFTER_THE_DRIVER.call_once(|| at_exit(end));
        }
        let action = Box::new(move |combined: Option<Value>| combined.map_or(Ok(()), action));
        self.enqueue(Exchange { kind: Kind::Shared(what, Some(message)), action })
    }

    /// Runs `action`, which writes an array, after the steps that are queued.
    pub fn then(
        &self, written: Value, action: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<()> {
        if IS_SETTLING.get() || !IS_UNSETTLED.load(Ordering::Acquire) {
            return action();
        }
        self.enqueue(Exchange { kind: Kind::Own(written), action: Box::new(|_| action()) })
    }

    pub fn barrier(&self) -> Result<()> {
        self.enqueue(Exchange::meeting("waits at a barrier")).and_then(|()| settle())
    }

    pub fn settle_writes_to(&self, array: &Value) -> Result<()> {
        let mut queue = self.lock()?;
        let writes = |step: &Exchange| matches!(&step.kind, Kind::Own(it) if it.overlaps(array));
        if queue.steps.iter().any(writes) { queue.settle() } else { Ok(()) }
    }

    fn enqueue(&self, Exchange { kind, action }: Exchange) -> Result<()> {
        let mut queue = self.lock()?;
        queue.failure.clone().map_or(Ok(()), Err)?;
        // Whichever thread settles the queue, the action runs with this thread's shape semantics.
        let numpy = mode::is_numpy();
        let action = move |value| mode::with_numpy(numpy, || computing(false, || action(value)));
        let step = Exchange { kind, action: Box::new(action) };
        queue.load.add(&step);
        queue.steps.push_back(step);
        IS_UNSETTLED.store(true, Ordering::Release);
        if queue.load.is_full() { queue.settle() } else { Ok(()) }
    }

    fn lock(&self) -> Result<MutexGuard<'_, Queue>> {
        ensure!(
            self.process == std::process::id(),
            "a forked child cannot use a distributed store"
        );
        ensure!(!IS_SETTLING.get(), "an updater cannot use a distributed store, except to pull");
        // The thread that holds the lock may be in an updater, waiting for a fork to finish.
        Ok(gate::outside(|| lock(&self.queue)))
    }
}

impl Queue {
    fn settle(&mut self) -> Result<()> {
        struct Settling;

        impl Drop for Settling {
            fn drop(&mut self) {
                IS_SETTLING.set(false);
                IS_UNSETTLED.store(false, Ordering::Release);
            }
        }

        let (_settling, mut outcome) = (Settling, Ok(()));
        IS_SETTLING.set(true);
        self.load = Load::default();
        while !self.steps.is_empty() && self.failure.is_none() {
            match self.round() {
                Ok(ours) => outcome = outcome.and(ours),
                Err(error) => (self.failure, self.is_agreed) = (Some(error), false),
            }
        }
        self.steps.clear();
        outcome.and(self.failure.clone().map_or(Ok(()), Err))
    }

    /// Carries out the steps that all workers have reached. After the outer error the workers are
    /// out of step, and after the inner one they can go on.
    fn round(&mut self) -> Result<Result<()>> {
        let shared: Vec<_> = (self.steps.iter())
            .filter_map(|step| Some((step.what()?.as_str(), step.message())))
            .collect();
        let (turns, is_disputed) =
            if shared.is_empty() { Default::default() } else { self.link.compare(&shared)? };
        let mut shared = (0..self.steps.len()).filter(|&at| self.steps[at].what().is_some());
        let end = shared.nth(turns.len()).unwrap_or(self.steps.len());

        let (mut turns, mut messages, mut actions) = (turns.into_iter(), Vec::new(), Vec::new());
        for Exchange { kind, action } in self.steps.drain(..end) {
            let sent =
                if let Kind::Shared(_, message) = kind { message.zip(turns.next()) } else { None };
            actions.push((action, sent.is_some()));
            messages.extend(sent);
        }
        let had_ring = self.link.has_ring();
        let mut combined = self.link.exchange(messages)?.into_iter();
        if self.link.has_ring() && !had_ring {
            at_exit(self::end);
        }
        let mut outcome = Ok(());
        for (action, receives) in actions {
            outcome = outcome.and(action(receives.then(|| combined.next()).flatten()));
        }
        Ok(if is_disputed { outcome.and(Err(self.dispute()?)) } else { outcome })
    }

    /// Drops the next step, on which the workers differ, and says how they do.
    fn dispute(&mut self) -> Result<Error> {
        let own = self.steps.pop_front().and_then(|step| step.what().cloned()).unwrap_or_default();
        let all = self.link.mpi.gather_uneven(own.into_bytes())?;
        let other = all.iter().position(|what| *what != all[0]).unwrap_or(0);
        let [first, differing] = [0, other].map(|worker| String::from_utf8_lossy(&all[worker]));
        let error = err!("the workers differ: worker 0 {first}, but worker {other} {differing}");
        if all.iter().any(|what| what == ENDING.as_bytes()) {
            self.failure = Some(error.clone());
        }
        Ok(error)
    }
}
