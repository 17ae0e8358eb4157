//! Launches several maps that differ only in their lengths as one kernel.

use backend::{Kernel, Launch, MapOperand, MapTask, Schedule, Step, Work};
use base::{ErrorKind, Result};
use once_cell::sync::OnceCell;

use super::Cuda;
use super::map::{self, is_aligned, operand_words};
use super::map_pattern::{Pattern, Share};
use super::map_source;
use super::module::{Function, Grid, THREADS};
use super::unfused::FusedMap;

/// A longer map takes far more time than its launch.
const LONGEST: usize = 1 << 22;
/// What the arguments of a kernel may hold.
const MOST_WORDS: usize = 512;

/// Gathers the like maps of one operator, such as an optimiser's updates of several weights, into one step.
pub fn gather(schedule: &mut Schedule) {
    schedule.steps.dedup_by(|next, step| {
        let Some(tasks) = together(step, next).filter(|it| admits(it)) else {
            return false;
        };
        step.work = Work::Batch(tasks);
        step.inputs.append(&mut next.inputs);
        step.outputs.append(&mut next.outputs);
        step.labels.append(&mut next.labels);
        true
    });
}

/// The maps of both steps, if they could run at the same time.
fn together(step: &Step, next: &Step) -> Option<Vec<MapTask>> {
    let Work::Map(added) = &next.work else { return None };
    let disturbs = |writer: &Step, other: &Step| {
        let mut used = other.inputs.iter().chain(&other.outputs);
        used.any(|view| writer.outputs.iter().any(|written| written.place == view.place))
    };
    if step.labels.first() != next.labels.first() || disturbs(step, next) || disturbs(next, step) {
        return None;
    }
    let mut tasks = match &step.work {
        Work::Map(nest) if nest.expr == added.expr => {
            vec![nest.clone().task(&step.inputs, &step.outputs)]
        }
        Work::Batch(tasks) if tasks[0].expr == added.expr => tasks.clone(),
        _ => return None,
    };
    tasks.push(added.clone().task(&next.inputs, &next.outputs));
    // A copy may turn out to have nothing to do.
    Some(tasks).filter(|tasks| !tasks[0].is_copy())
}

/// The maps must be flat and fill their lanes, so that they all have one source.
pub fn admits(tasks: &[MapTask]) -> bool {
    let first = &tasks[0];
    let is_like = |(a, b): (&MapOperand, &MapOperand)| {
        matches!(a.strides[..], [0 | 1])
            && (a.dtype, &a.strides) == (b.dtype, &b.strides)
            && std::mem::discriminant(&a.source) == std::mem::discriminant(&b.source)
    };
    let fits = |task: &MapTask| {
        task.count() <= LONGEST
            && task.count().is_multiple_of(map::MOST_LANES)
            && task.operands().zip(first.operands()).all(is_like)
    };
    // Each map also has its length and its first block.
    tasks.len() * (first.operands().count() + 2) <= MOST_WORDS
        && !first.reduces()
        && !first.draws_random_numbers()
        && !first.expr.has_totals()
        && tasks.iter().all(fits)
}

pub struct Batch {
    cuda: &'static Cuda,
    tasks: Vec<MapTask>,
    share: Share,
    /// `None` if it did not compile.
    function: Option<Function>,
    /// For then, and for operands that are not aligned.
    separate: OnceCell<Vec<FusedMap>>,
}

impl Batch {
    pub fn new(cuda: &'static Cuda, tasks: Vec<MapTask>) -> Result<Self> {
        let share = map::share(&tasks[0]);
        let printed = map_source::print_batch(&Pattern::of(&tasks[0], share, true), tasks.len());
        let function = match cuda.function(&printed.source, c"map") {
            Err(error) if error.kind() == ErrorKind::Compiler => None,
            function => {
                Some(function?.overlapping_if_short(tasks.iter().map(MapTask::count).sum()))
            }
        };
        Ok(Self { cuda, tasks, share, function, separate: OnceCell::new() })
    }
}

impl Kernel for Batch {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (inputs, outputs, count) = (launch.inputs, launch.outputs, self.tasks.len());
        let operands =
            inputs.chunks(inputs.len() / count).zip(outputs.chunks(outputs.len() / count));
        let members = || {
            let addresses = operands.clone().map(|(a, b)| a.iter().chain(b).copied());
            self.tasks.iter().zip(addresses)
        };
        if let Some(function) = &self.function
            && members().all(|(task, addresses)| is_aligned(task, self.share, addresses))
        {
            let (mut words, mut first_blocks, mut blocks) = (Vec::new(), Vec::new(), 0);
            for (task, addresses) in members() {
                let threads = task.count() / self.share.lanes;
                words
                    .extend(operand_words(task, addresses, launch.scalars).chain([threads as u64]));
                first_blocks.push(blocks as u64);
                blocks += threads.div_ceil(THREADS);
            }
            words.extend(first_blocks);
            // SAFETY: these are the words that the source was printed for.
            return unsafe {
                function.launch(Grid { blocks: [blocks, 1], threads: [THREADS, 1] }, &words)
            };
        }
        let compile = || self.tasks.iter().map(|it| FusedMap::new(self.cuda, it.clone())).collect();
        let maps: &Vec<_> = self.separate.get_or_try_init(compile)?;
        maps.iter().zip(operands).try_for_each(|(map, (inputs, outputs))| {
            // SAFETY: each map is given its own share of the operands.
            unsafe { map.launch(&mut Launch { inputs, outputs, queued: launch.queued, ..*launch }) }
        })
    }

    fn is_repeatable(&self) -> bool {
        self.function.is_some()
    }
}
