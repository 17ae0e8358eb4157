//! Tells a plan whose shapes recur from one that merely runs several times in one pass.
//!
//! A network that is not hybridized runs one plan for all its identical layers. Each of them brings
//! weights of its own, whereas a later pass brings mostly inputs that the plan has had before.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use backend::{Kernel, Launch};
use base::Result;
use base::sync::lock;
use engine::Address;
use rustc_hash::FxHashSet;

/// A plan recurs after this many runs, if at most one in `FRESH_SHARE` of its inputs is new.
const FEWEST_RUNS: usize = 2;
const FRESH_SHARE: usize = 4;
/// After this many it recurs whatever its inputs are.
const MOST_RUNS: usize = 64;

/// Whether the launch is worth tuning and capturing. Once it is, all later ones of its plan are.
pub fn recurs(launch: &Launch) -> bool {
    launch.earlier_runs >= FEWEST_RUNS
}

/// Presents every run of a kernel as its first, until its plan recurs.
pub struct Recurrence {
    kernel: Arc<dyn Kernel>,
    has_recurred: AtomicBool,
    inputs_seen: Mutex<FxHashSet<Address>>,
}

impl Recurrence {
    pub fn new(kernel: Arc<dyn Kernel>) -> Self {
        Self { kernel, has_recurred: AtomicBool::new(false), inputs_seen: Mutex::default() }
    }

    fn note(&self, launch: &Launch) -> bool {
        let mut seen = lock(&self.inputs_seen);
        let fresh = launch.inputs.iter().filter(|&&address| seen.insert(address)).count();
        let is_familiar = fresh * FRESH_SHARE <= launch.inputs.len();
        let has_recurred = recurs(launch) && is_familiar || launch.earlier_runs >= MOST_RUNS;
        if has_recurred {
            self.has_recurred.store(true, Relaxed);
            *seen = FxHashSet::default();
        }
        has_recurred
    }
}

impl Kernel for Recurrence {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let has_recurred = self.has_recurred.load(Relaxed) || self.note(launch);
        let earlier_runs = if has_recurred { launch.earlier_runs.max(FEWEST_RUNS) } else { 0 };
        // SAFETY: the contract is this function's own.
        unsafe {
            self.kernel.launch(&mut Launch { earlier_runs, queued: launch.queued, ..*launch })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Notes whether each launch recurs.
    #[derive(Default)]
    struct Witness(Mutex<Vec<bool>>);

    impl Kernel for Witness {
        unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
            lock(&self.0).push(recurs(launch));
            Ok(())
        }
    }

    fn first_to_recur(inputs_of_run: impl Fn(usize) -> Vec<Address>) -> usize {
        let witness = Arc::new(Witness::default());
        let kernel = Recurrence::new(witness.clone());
        for earlier_runs in 0..2 * MOST_RUNS {
            let (inputs, queued) = (&inputs_of_run(earlier_runs), &mut Vec::new());
            let rng = Default::default();
            let mut launch =
                Launch { inputs, outputs: &[], scalars: &[], rng, earlier_runs, queued };
            // SAFETY: the witness reads no memory.
            unsafe { kernel.launch(&mut launch) }.unwrap();
        }
        let runs = lock(&witness.0);
        assert!(runs.is_sorted());
        runs.partition_point(|recurs| !recurs)
    }

    #[test]
    fn a_network_recurs_at_its_third_run_on_any_data() {
        assert_eq!(first_to_recur(|run| vec![100 + run, 1, 2, 3]), 2);
    }

    #[test]
    fn identical_layers_recur_in_their_second_pass() {
        assert_eq!(first_to_recur(|run| vec![100 + run % 2, run % 23]), 23);
    }

    #[test]
    fn inputs_that_never_repeat_only_delay_it() {
        assert_eq!(first_to_recur(|run| vec![run]), MOST_RUNS);
    }
}
