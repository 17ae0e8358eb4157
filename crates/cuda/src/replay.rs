//! Replays the kernels of a plan that keeps running on the same memory. Issuing a short kernel takes
//! longer than running it, and even long ones then have gaps between them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use backend::{Command, Home, Kernel, Launch, Schedule, Sequence, Step, View, Work};
use base::cache::Cache;
use base::{ErrorKind, Result};
use ir::Prim;

use crate::capture::{self, Graph};
use crate::lanes::{self, Footprint};
use crate::{Cuda, recurrence};

/// The fewest launches that are worth a graph.
const SHORTEST: usize = 6;
/// A capture costs as much as several runs, so it waits until the addresses have come up this often.
/// The last of those runs must be one in which the plan recurs, since products are tuned in it.
const RUNS_BEFORE_CAPTURE: usize = 2;
/// The pools hand a loop the same few sets of addresses in turn.
const SETS_OF_ADDRESSES: usize = 8;
/// The driver keeps a few kilobytes for each launch in a graph, so all graphs together hold no more.
const MOST_LAUNCHES: usize = 1 << 17;

static LAUNCHES: AtomicUsize = AtomicUsize::new(0);

/// Moves the checks that read only inputs to the front. A check cannot be captured, so one among the other
/// steps would split their graph.
pub fn check_inputs_first(Schedule { steps, buffers, .. }: &mut Schedule) {
    let is_input =
        |view: &View| view.buffer().is_some_and(|it| matches!(buffers[it].home, Home::Input(_)));
    let is_check = |step: &Step| matches!(&step.work, Work::Primitive(task) if matches!(task.prim, Prim::Check(_)));
    steps.sort_by_key(|step| !(is_check(step) && step.inputs.iter().all(is_input)));
}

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
    /// `None` if memory is short, so that a later attempt may do better.
    ///
    /// # Safety
    /// As for [`Kernel::launch`]. Nothing runs.
    unsafe fn capture(&self, launch: &mut Launch) -> Option<Arc<[Captured]>> {
        let (mut graphs, mut end) = (Vec::new(), 0);
        let is_repeatable = |command: &Command| command.kernel.is_repeatable();
        for run in self.sequence.0.chunk_by(|a, b| is_repeatable(a) && is_repeatable(b)) {
            end += run.len();
            let launches = run.iter().map(|it| it.kernel.launches()).fold(0, usize::saturating_add);
            let room = MOST_LAUNCHES.saturating_sub(LAUNCHES.load(Relaxed));
            if !is_repeatable(&run[0]) || !(SHORTEST..room).contains(&launches) {
                continue;
            }
            let footprints: Vec<_> = run.iter().map(|it| Footprint::of(it, launch)).collect();
            let slots = lanes::assign(&footprints);
            // SAFETY: the contract is this function's own.
            match self.cuda.graph_of(&slots, &mut |at| unsafe { run[at].launch(launch) }) {
                Ok(graph) => {
                    LAUNCHES.fetch_add(launches, Relaxed);
                    graphs.push(Captured { commands: end - run.len()..end, graph, launches });
                }
                Err(error) if error.kind() == ErrorKind::OutOfMemory => return None,
                Err(_) => {}
            }
        }
        Some(graphs.into())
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
                let most = RUNS_BEFORE_CAPTURE - usize::from(!recurrence::recurs(launch));
                self.states.insert(key, State::Counting(most.min(runs + 1)));
                Arc::default()
            }
            State::Counting(_) => {
                let graphs = match capture::is_wanted() {
                    // SAFETY: the contract is this function's own.
                    true => unsafe { self.capture(launch) },
                    false => Some(Arc::default()),
                };
                self.states.insert(key, graphs.clone().map_or(State::Counting(0), State::Captured));
                graphs.unwrap_or_default()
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
