//! Aborts sums that NCCL would wait on for ever, as it does when the network fails during one.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use base::sync::lock;
use base::{Result, ensure, err};
use engine::gate;
use engine::gpu::nccl::Communicator;
use engine::gpu::{Event, Stream};

const POLL_PERIOD: Duration = Duration::from_millis(1);
/// How long a running NCCL call may take to return before its communicator is aborted anyway.
const GRACE: Duration = Duration::from_secs(5);

/// The event that follows some sums. It is set once they are all queued.
type End = Arc<OnceLock<Result<Event>>>;

pub struct Watchdog {
    shared: Arc<Shared>,
    ends: SyncSender<End>,
}

struct Shared {
    communicator: Communicator,
    /// Held while NCCL is called.
    in_use: Mutex<()>,
}

impl Watchdog {
    pub fn start(communicator: Communicator, patience: Duration) -> Result<Self> {
        // The channel is short because a host that ran further ahead could fill NCCL's queue and
        // block inside NCCL.
        let (ends, queued) = sync_channel(2);
        let shared = Arc::new(Shared { communicator, in_use: Mutex::default() });
        let watched = shared.clone();
        let thread = std::thread::Builder::new().name("mxrs-nccl".into());
        thread.spawn(move || watched.watch(queued, patience))?;
        Ok(Self { shared, ends })
    }

    /// Calls `send` to queue sums on the stream, and has the watchdog's thread wait for them.
    pub fn watching(
        &self, stream: &Stream, send: impl FnOnce(&Communicator) -> Result<()>,
    ) -> Result<()> {
        let (Shared { communicator, in_use }, end) = (&*self.shared, End::default());
        // Sending fails only if the thread has ended after a failure, which is raised below.
        let _ = self.ends.send(end.clone());
        let _turn = lock(in_use);
        let sent = communicator.gpu.require_sound().and_then(|()| send(communicator));
        end.get_or_init(|| stream.mark());
        communicator.gpu.require_sound().and(sent)
    }
}

impl Shared {
    /// Waits for each sum, and aborts the communicator if one fails. An aborted sum leaves garbage
    /// that queued work goes on to read, so the GPU is marked as unusable.
    fn watch(&self, queued: Receiver<End>, patience: Duration) {
        let Err(error) = queued.iter().try_for_each(|end| self.wait(&end, patience)) else {
            return;
        };
        self.communicator.gpu.condemn(err!("a sum over the workers failed: {}", error.message()));
        drop(queued);
        let start = Instant::now();
        while self.in_use.try_lock().is_err() && start.elapsed() < GRACE {
            std::thread::sleep(POLL_PERIOD);
        }
        // SAFETY: no call starts on a condemned GPU, and NCCL lets one that is stuck be aborted.
        let _ = unsafe { self.communicator.abort() };
    }

    fn wait(&self, end: &End, patience: Duration) -> Result<()> {
        let start = Instant::now();
        let has_ended = || -> Result<bool> {
            self.communicator.gpu.bind()?;
            let end = end.get().map(|end| end.as_ref().map_err(Clone::clone)).transpose()?;
            Ok(end.is_some_and(Event::is_reached) || self.communicator.check().map(|()| false)?)
        };
        while !gate::inside(has_ended)? {
            ensure!(
                start.elapsed() < patience,
                "the others have not answered for {} s (MXRS_KVSTORE_TIMEOUT)",
                patience.as_secs()
            );
            std::thread::sleep(POLL_PERIOD);
        }
        Ok(())
    }
}
