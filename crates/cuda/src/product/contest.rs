//! On Hopper, lets our own kernel compete for a product that recurs, with all that follows it as its epilogue.
//!
//! Its rival is the library's algorithm and then the map. The faster serves all products of about that size.

use std::sync::{Arc, Mutex};

use backend::{Followed, Kernel, Launch, Task};
use base::sync::lock;
use base::{DType, ErrorKind, Result};
use engine::Address;
use once_cell::sync::OnceCell;
use smallvec::SmallVec;

use super::entry::{Entrant, Entry};
use super::{Product, timer, tuning};
use crate::hopper::{self, Factors};
use crate::unfused::FusedMap;
use crate::{Cuda, capture, disk, recurrence, tensor_map};

/// `None` for a product that does not compete.
pub fn factors(task: &Task) -> Option<Factors> {
    let factors = Factors::of(task)?;
    let is_exact_enough = match factors.dtype {
        DType::F32 => tuning::allows_tf32(task.multiply_adds()),
        dtype => dtype.is_half() && task.multiply_adds() >= tuning::WORTH_TF32,
    };
    (is_exact_enough && hopper::setting().unwrap_or_else(tuning::is_allowed)).then_some(factors)
}

/// The entries of one plan, whose kernels are compiled together when the first is needed.
#[derive(Default)]
pub struct Entries(Mutex<Vec<Arc<Entry>>>);

pub struct Contest {
    cuda: &'static Cuda,
    entry: Arc<Entry>,
    entries: Arc<Entries>,
    library: Product,
    map: Option<FusedMap>,
    /// `None` if the library has won.
    winner: OnceCell<Option<Entrant>>,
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
        // A product with a specialist is so small that the host's time counts, which timing leaves out.
        let is_spared = library.specialist.is_some() && !is_forced;
        let winner = if is_spared { OnceCell::with_value(None) } else { OnceCell::new() };
        Ok(Self { cuda, entry, entries, library, map, winner, is_forced })
    }

    /// Tells whether it has launched our kernel.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn launch_if_ours(&self, launch: &mut Launch) -> Result<bool> {
        let mut addresses = launch.inputs.iter().chain(launch.outputs);
        if !addresses.all(|address| address.is_multiple_of(tensor_map::ALIGNMENT)) {
            return Ok(false);
        }
        // SAFETY: by the contract, and the addresses are aligned.
        unsafe {
            if (recurrence::recurs(launch) || self.is_forced) && !capture::is_on() {
                // After a shortage of memory, the contest is held again.
                self.winner.get_or_try_init(|| match self.decide(launch) {
                    Err(error) if error.kind() != ErrorKind::OutOfMemory && !self.is_forced => {
                        Ok(None)
                    }
                    winner => winner,
                })?;
            }
            let Some(Some(ours)) = self.winner.get() else { return Ok(false) };
            ours.launch(&self.entry.product, launch).map(|()| true)
        }
    }

    /// # Safety
    /// As for [`Kernel::launch`], with aligned addresses.
    unsafe fn decide(&self, launch: &mut Launch) -> Result<Option<Entrant>> {
        let (cuda, multiprocessors) = (self.cuda, self.cuda.gpu.multiprocessors);
        let entries = std::mem::take(&mut *lock(&self.entries.0));
        let sources = entries.iter().map(|entry| entry.layout(multiprocessors).source);
        cuda.load_all(&sources.filter(|source| cuda.modules.get(source).is_none()).collect());

        let layout = self.entry.layout(multiprocessors);
        let version = self.library.library()?.map(|library| library.version());
        let key = disk::digest((&layout.source, self.entry.family(), version, cuda.platform()?));
        let stored = || disk::load(&key).map(|verdict| verdict == [1]);
        let known = self
            .is_forced
            .then_some(true)
            .or_else(|| cuda.tuning.verdicts.get(&key))
            .or_else(stored);
        if known == Some(false) {
            return Ok(None);
        }
        let ours = Entrant::new(cuda, layout)?;
        if known.is_some() {
            return Ok(Some(ours));
        }
        // The first run tunes the library's algorithm, or loads our kernel.
        let mut time = |run: &dyn Fn(&mut Launch) -> Result<()>| {
            run(launch).and_then(|()| timer::time(cuda, &mut || run(launch)))
        };
        // SAFETY: the contract is this function's own, and the step reads nothing that it writes.
        let wins = unsafe {
            time(&|launch| ours.launch(&self.entry.product, launch))?
                < time(&|launch| self.launch_library(launch))?
        };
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
            self.library.launch(&mut Launch {
                inputs,
                outputs,
                queued: launch.queued,
                ..*launch
            })?;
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
}

impl Kernel for Contest {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        // SAFETY: the contract is this function's own.
        unsafe {
            match self.launch_if_ours(launch) {
                Ok(true) => Ok(()),
                Err(error) if self.is_forced || capture::is_on() => Err(error),
                // The library may manage, or else gives its own error.
                _ => self.launch_library(launch),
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
