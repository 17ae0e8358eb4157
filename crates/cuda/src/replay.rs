//! Replays the kernels of a plan that keeps running on the same memory. Issuing a short kernel takes
//! longer than running it, and even long ones then have gaps between them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use backend::{Command, Kernel, Launch, Sequence};
use base::Result;
use base::cache::Cache;

use crate::Cuda;
use crate::capture::{self, Graph};

/// The fewest launches that are worth a graph.
const SHORTEST: usize = 6;
/// A capture costs as much as several runs, so it waits until the addresses have come up this often.
const RUNS_BEFORE_CAPTURE: usize = 2;
/// The pools hand a loop the same few sets of addresses in turn.
const SETS_OF_ADDRESSES: usize = 8;
/// The driver keeps a few kilobytes for each launch in a graph, so all graphs together hold no more.
const MOST_LAUNCHES: usize = 1 << 17;

static LAUNCHES: AtomicUsize = AtomicUsize::new(0);

pub fn link(cuda: &'static Cuda, sequence: Arc<Sequence>) -> Arc<dyn Kernel> {
    if sequence.launches() < SHORTEST {
        return sequence;
    }
    Arc::new(Replay { cuda, states: Cache::new(SETS_OF_ADDRESSES), sequence })
}

struct Replay {
    cuda: &'static Cuda,
    /// By the addresses and the scalars. The graphs refer to the kernels, so they are dropped first.
    states: Cache<Vec<u64>, State>,
    sequence: Arc<Sequence>,
}

#[derive(Clone)]
enum State {
    Counting(usize),
    Captured(Arc<[Captured]>),
}

/// A graph that stands for a range of the commands.
struct Captured {
    commands: Range<usize>,
    graph: Graph,
    launches: usize,
}

impl Drop for Captured {
    fn drop(&mut self) {
        LAUNCHES.fetch_sub(self.launches, Relaxed);
    }
}

impl Replay {
    /// # Safety
    /// As for [`Kernel::launch`]. Nothing runs.
    unsafe fn capture(&self, launch: &mut Launch) -> Arc<[Captured]> {
        let (mut graphs, mut end) = (Vec::new(), 0);
        let is_repeatable = |command: &Command| command.kernel.is_repeatable();
        for run in self.sequence.0.chunk_by(|a, b| is_repeatable(a) && is_repeatable(b)) {
            end += run.len();
            let launches = run.iter().map(|it| it.kernel.launches()).fold(0, usize::saturating_add);
            let room = MOST_LAUNCHES.saturating_sub(LAUNCHES.load(Relaxed));
            if is_repeatable(&run[0])
                && (SHORTEST..room).contains(&launches)
                // SAFETY: the contract is this function's own.
                && let Ok(graph) = self.cuda.graph_of(&mut || unsafe { launch_each(run, launch) })
            {
                LAUNCHES.fetch_add(launches, Relaxed);
                graphs.push(Captured { commands: end - run.len()..end, graph, launches });
            }
        }
        graphs.into()
    }
}

/// # Safety
/// As for [`Command::launch`].
unsafe fn launch_each(commands: &[Command], launch: &mut Launch) -> Result<()> {
    // SAFETY: the contract is this function's own.
    commands.iter().try_for_each(|command| unsafe { command.launch(launch) })
}

impl Kernel for Replay {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let addresses = launch.inputs.iter().chain(launch.outputs).map(|&address| address as u64);
        let key: Vec<_> =
            addresses.chain(launch.scalars.iter().flat_map(|it| it.words())).collect();
        let graphs = match self.states.get(&key).unwrap_or(State::Counting(0)) {
            State::Captured(graphs) => graphs,
            State::Counting(runs) if runs < RUNS_BEFORE_CAPTURE => {
                self.states.insert(key, State::Counting(runs + 1));
                Arc::default()
            }
            State::Counting(_) => {
                // SAFETY: the contract is this function's own.
                let graphs = capture::is_wanted().then(|| unsafe { self.capture(launch) });
                let graphs = graphs.unwrap_or_default();
                self.states.insert(key, State::Captured(graphs.clone()));
                graphs
            }
        };
        let (all, mut next) = (&self.sequence.0, 0);
        // SAFETY: as above, and a graph holds launches with the same addresses and scalars.
        unsafe {
            for Captured { commands, graph, .. } in &*graphs {
                launch_each(&all[next..commands.start], launch)?;
                graph.launch(launch)?;
                next = commands.end;
            }
            launch_each(&all[next..], launch)
        }
    }
}
