//! On Hopper, lets our own kernel compete for a product that recurs, with all that follows it as its epilogue.
//!
//! Its rival is the library's algorithm and then the map. The faster serves all products of about that size.

use std::sync::{Arc, Mutex};

use backend::{Followed, Kernel, Launch, MapOperand, MapTask, Source, Task};
use base::sync::lock;
use base::{DType, ErrorKind, Result};
use engine::Address;
use once_cell::sync::OnceCell;
use smallvec::SmallVec;

use super::{Product, epilogue_task, following, timer, tuning};
use crate::hopper::{self, Division, Factors};
use crate::map::{self, Totals};
use crate::map_pattern::{self, Pattern, Share};
use crate::unfused::FusedMap;
use crate::{Cuda, capture, disk, map_source, recurrence, tensor_map};

/// The loads of 16 bytes that a thread has registers for, beside the sums.
const MOST_LOADS: usize = 12;

/// `None` for a product that does not compete.
pub fn factors(task: &Task) -> Option<Factors> {
    let factors = Factors::of(task)?;
    let is_exact_enough = match factors.dtype {
        DType::F32 => tuning::allows_tf32(task.multiply_adds()),
        dtype => dtype.is_half() && task.multiply_adds() >= tuning::WORTH_TF32,
    };
    (is_exact_enough && hopper::setting().unwrap_or_else(tuning::is_allowed)).then_some(factors)
}

/// What our kernel is asked to compute.
pub struct Entry {
    pub product: Arc<Task>,
    pub factors: Factors,
    pub followed: Option<Followed>,
}

/// The entries of one plan, whose kernels are compiled together when the first is needed.
#[derive(Default)]
pub struct Entries(Mutex<Vec<Arc<Entry>>>);

/// An entry as our kernel computes it.
pub struct Layout {
    division: Division,
    /// All that follows the sums. It stores each block's totals apart.
    epilogue: MapTask,
    totals: Option<MapTask>,
    constants: Vec<u64>,
    pub source: String,
}

impl Entry {
    pub fn layout(&self, multiprocessors: usize) -> Layout {
        let own = epilogue_task(&self.product, DType::F32);
        let mut epilogue = following::after_sums(own, self.followed.as_ref());
        let is_whole = |it: &&MapOperand| it.source == Source::Memory && !it.strides.contains(&0);
        let sizes = epilogue.operands().skip(1).filter(is_whole).map(|it| it.dtype.size());
        let lanes = if sizes.min() < Some(4) { hopper::MOST_LANES } else { 4 };
        let loads = epilogue.inputs.iter().filter(is_whole).map(|it| it.dtype.size() * lanes / 16);
        let parts = 1 << (2 * MOST_LOADS / loads.sum::<usize>()).clamp(1, 8).ilog2();
        let share = Share { parts: parts.min(32 / lanes), lanes };
        let division =
            Division::new(self.factors.clone(), multiprocessors, share, epilogue.reduces());
        let totals = epilogue.reduces().then(|| map::split_totals(&mut epilogue, division.splits()));
        let printed = map_source::print_finisher(Pattern::of(&epilogue, division.share, true));
        let source = division.source(&printed.source, map_pattern::extent(&epilogue));
let constants = map_pattern::values(&printed.constants, &epilogue, lanes);
        Layout { division, epilogue, totals, constants, source }
    }

    /// Sizes count alike if their three leading bits are the same.
    fn family(&self) -> [usize; 7] {
        let g = &self.factors.geometry;
        let rounded = |size: usize| size >> size.ilog2().saturating_sub(2) << size.ilog2().saturating_sub(2);
        let [rows, columns, depth] = [g.pixels(), g.output_channels, g.input_channels].map(rounded);
        let is_rearranged = self.factors.rearrangement.is_some().into();
        [rows, columns, depth, g.kernel[1], g.kernel[2], g.stride[2], is_rearranged]
    }
}

struct Ours {
    product: hopper::Product,
    epilogue: MapTask,
    constants: Vec<u64>,
    totals: Option<Totals>,
}

pub struct Contest {
    cuda: &'static Cuda,
    entry: Arc<Entry>,
    entries: Arc<Entries>,
    library: Product,
    map: Option<FusedMap>,
    /// `None` if the library has won.
    winner: OnceCell<Option<Ours>>,
    /// Whether our kernel is to win untimed, from the first run on.
    is_forced: bool,
}

impl Contest {
    pub fn new(
        cuda: &'static Cuda, library: Product, factors: Factors, followed: Option<Followed>,
        entries: &Arc<Entries>,
    ) -> Result<Self> {
        let map = followed.as_ref().map(|it| FusedMap::new(cuda, it.map.clone())).transpose()?;
        let entry = Arc::new(Entry { product: library.task.clone(), factors, followed });
        lock(&entries.0).push(entry.clone());
        let (entries, is_forced) = (entries.clone(), hopper::setting() == Some(true));
        Ok(Self { cuda, entry, entries, library, map, winner: OnceCell::new(), is_forced })
    }

    /// # Safety
    /// As for [`Kernel::launch`], with aligned addresses.
    unsafe fn decide(&self, launch: &mut Launch) -> Result<Option<Ours>> {
        let (cuda, multiprocessors) = (self.cuda, self.cuda.gpu.multiprocessors);
        let entries = std::mem::take(&mut *lock(&self.entries.0));
        let sources = entries.iter().map(|entry| entry.layout(multiprocessors).source);
        cuda.load_all(&sources.filter(|source| cuda.modules.get(source).is_none()).collect());

        let layout = self.entry.layout(multiprocessors);
        let version = self.library.library()?.map(|library| library.version());
        let key = disk::digest((&layout.source, self.entry.family(), version, cuda.platform()?));
        let stored = || disk::load(&key).map(|verdict| verdict == [1]);
        let known = self.is_forced.then_some(true).or_else(|| cuda.tuning.verdicts.get(&key)).or_else(stored);
        if known == Some(false) {
            return Ok(None);
        }
        let ours = match Ours::new(cuda, layout) {
            Err(error) if error.kind() != ErrorKind::OutOfMemory && !self.is_forced => {
                return Ok(None);
            }
            ours => ours?,
        };
        if known.is_some() {
            return Ok(Some(ours));
        }
        // The first run tunes the library's algorithm, or loads our kernel.
        let mut time = |run: &dyn Fn(&mut Launch) -> Result<()>| {
            run(launch).and_then(|()| timer::time(cuda, &mut || run(launch)))
        };
        // SAFETY: the contract is this function's own, and the step reads nothing that it writes.
        let times = unsafe {
            [time(&|launch| self.launch_ours(&ours, launch))?, time(&|launch| self.launch_library(launch))?]
        };
        let wins = times[0] < times[1];
        if std::env::var("SHOW").is_ok() { eprintln!("CONTEST {} {:?} {}{} terms {} ins {} outs {}: {:.1} {:.1}", self.entry.factors.dtype, (self.entry.factors.result(), self.entry.factors.geometry.input_channels), self.entry.product.prim, self.entry.product.epilogue, ours.epilogue.expr.terms.len(), ours.epilogue.inputs.len(), ours.epilogue.outputs.len(), times[0].as_secs_f64()*25e4, times[1].as_secs_f64()*25e4); } // TEMP
        cuda.tuning.verdicts.insert(key, wins);
        disk::store(&key, &[wins.into()]);
        Ok(wins.then_some(ours))
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn launch_library(&self, launch: &mut Launch) -> Result<()> {
        let (inputs, others) = launch.inputs.split_at(self.entry.product.inputs.len());
        let (outputs, results) = launch.outputs.split_at(1);
        // SAFETY: the product and the map are each given their own share of the operands.
        unsafe {
            self.library.launch(&mut Launch { inputs, outputs, queued: launch.queued, ..*launch })?;
            let (Some(map), Some(followed)) = (&self.map, &self.entry.followed) else {
                return Ok(());
            };
            let mut others = others.iter();
            let next = |&is_result: &bool| if is_result { outputs.first() } else { others.next() };
            let inputs: &SmallVec<[Address; 8]> =
                &followed.reads_result.iter().filter_map(next).copied().collect();
            map.launch(&mut Launch { inputs, outputs: results, queued: launch.queued, ..*launch })
        }
    }

    /// # Safety
    /// As for [`Kernel::launch`], with aligned addresses.
    unsafe fn launch_ours(&self, ours: &Ours, launch: &mut Launch) -> Result<()> {
        let (Ours { product, epilogue, constants, totals }, task) = (ours, &self.entry.product);
        let (own, others) = launch.inputs[2..].split_at(task.inputs.len() - 2);
        let bounds = if task.epilogue.clamp.is_some() { &[0, 0][..] } else { &[] };
        let inputs = [&[0], own, bounds, others].concat();
        let outputs = &launch.outputs[launch.outputs.len() - epilogue.outputs.len()..];
        let run = |outputs: &[Address], launch: &mut Launch| {
            let words = map::words(epilogue, constants, &inputs, outputs, launch);
            // SAFETY: by the contract, and these are the words that the finisher was printed for.
            unsafe { product.launch(launch, &words) }
        };
        match totals {
            // SAFETY: the contract is this function's own.
            Some(totals) => unsafe { totals.after(epilogue, outputs, launch, run) },
            None => run(outputs, launch),
        }
    }
}

impl Ours {
    fn new(cuda: &'static Cuda, layout: Layout) -> Result<Self> {
        let Layout { division, epilogue, totals, constants, source } = layout;
        let totals = totals.map(|task| Totals::new(cuda, task)).transpose()?;
        Ok(Self { product: hopper::Product::new(cuda, division, &source)?, epilogue, constants, totals })
    }
}

impl Kernel for Contest {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let mut addresses = launch.inputs.iter().chain(launch.outputs);
        let is_aligned = addresses.all(|address| address.is_multiple_of(tensor_map::ALIGNMENT));
        let is_due = (recurrence::recurs(launch) || self.is_forced) && !capture::is_on();
        // SAFETY: the contract is this function's own, and our kernel gets only aligned addresses.
        unsafe {
            let winner = match self.winner.get() {
                None if is_aligned && is_due => {
                    match self.winner.get_or_try_init(|| self.decide(launch)) {
                        Err(error) if error.kind() == ErrorKind::OutOfMemory => None,
                        winner => Some(winner?),
                    }
                }
                winner => winner.filter(|_| is_aligned),
            };
            match winner.and_then(Option::as_ref).map(|ours| self.launch_ours(ours, launch)) {
                // The library can do without a workspace.
                Some(Err(error)) if error.kind() == ErrorKind::OutOfMemory && !capture::is_on() => {
                    self.launch_library(launch)
                }
                outcome => outcome.unwrap_or_else(|| self.launch_library(launch)),
            }
        }
    }

    fn is_repeatable(&self) -> bool {
        let has_won = matches!(self.winner.get(), Some(Some(_)));
        (has_won || self.library.is_repeatable()) && self.map.iter().all(Kernel::is_repeatable)
    }

    fn launches(&self) -> usize {
        1 + usize::from(self.map.is_some())
    }
}
