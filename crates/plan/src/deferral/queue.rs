//! One thread's series, with those of its calls that have not run.

use std::sync::Arc;

use base::{ErrorKind, Result, catch_panic, env};
use engine::pending::{self, Use};
use engine::{Tensor, fault};
use once_cell::sync::Lazy;

use super::fate::{Fate, fates};
use super::history::History;
use super::issued::Issued;
use super::series::{Places, Series};
use super::splice::Spliced;
use crate::PlanCache;

/// From this size on, a series' new plan empties the memory pool.
const LARGE_BYTES: usize = 64 << 20;

/// A series' key, and the fate of each of its slots.
type Variant = (Vec<u64>, Vec<Fate>);

/// The plans of all threads. `None` stands for a series that could not be compiled.
static PLANS: Lazy<PlanCache<Variant, Option<Arc<Spliced>>>> =
    Lazy::new(|| PlanCache::new(64 << 20));

pub struct Deferred {
    pub call: Issued,
    pub places: Places,
}

#[derive(Default)]
pub struct Queue {
    series: Series,
    /// Either all of the series' calls, or none.
    deferred: Vec<Deferred>,
    history: History,
    /// Rises with each call.
    pub calls: u64,
    pub has_run_a_plan: bool,
}

impl Queue {
    pub fn is_logging(&self) -> bool {
        !self.series.is_empty()
    }

    pub fn is_deferring(&self) -> bool {
        !self.deferred.is_empty()
    }

    pub fn blocks(&self, used: Use) -> bool {
        self.series.slots.block(used)
    }

    pub fn another_blocks(&self, used: Use) -> bool {
        self.series.slots.another_blocks(used)
    }

    /// Logs a call. Returns it if it is to run now.
    pub fn submit(&mut self, mut call: Issued) -> Option<Issued> {
        self.calls += 1;
        let places = self.series.add(&call).or_else(|| {
            self.flush();
            self.series.add(&call)
        });
        let has_run_none = self.deferred.len() + 1 == self.series.prefixes.len();
        let Some(places) = places.filter(|_| has_run_none && self.history.expects(&self.series))
        else {
            self.run_each();
            return Some(call);
        };
        call.operands.iter_mut().for_each(|(tensor, _)| self.series.slots.hold(tensor));
        self.deferred.push(Deferred { call, places });
        None
    }

    /// Runs the deferred calls one by one. The series goes on.
    pub fn run_each(&mut self) {
        if self.is_deferring() {
            self.deferred.drain(..).for_each(|deferred| deferred.call.run_late());
            self.series.slots.let_go();
        }
    }

    /// Runs the deferred calls, and ends the series.
    pub fn flush(&mut self) {
        // A plan would spread an error to results that do not depend on it.
        if self.is_deferring() && !fault::any_outstanding() {
            self.plan().inspect(|plan| self.run_together(plan));
        }
        self.run_each();
        self.history.learn(&self.series);
        self.series.clear();
    }

    /// Whether the series is at the end that it usually has, so that a flush now changes nothing but
    /// the time.
    pub fn is_complete(&self) -> bool {
        self.history.is_complete(&self.series)
            && self.variant().is_some_and(|variant| PLANS.get(&variant).is_some())
    }

    fn variant(&self) -> Option<Variant> {
        Some((self.series.key.clone(), fates(&self.series, &self.deferred, &self.history)?))
    }

    fn plan(&mut self) -> Option<Arc<Spliced>> {
        let variant = self.variant()?;
        if let Some(plan) = PLANS.get(&variant) {
            return plan;
        }
        if !self.history.has_recurred(&self.series, &variant, 1) {
            return None;
        }
        let compile = || match catch_panic(|| Spliced::new(&self.deferred, &variant.1)) {
            Ok((spliced, bytes)) => {
                Ok((Some(Arc::new(spliced)), bytes + size_of_val(&variant.0[..])))
            }
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(error),
            Err(error) => {
                env::warn(format_args!(
                    "some calls run one by one, which is slower: {}",
                    error.message()
                ));
                Ok((None, size_of_val(&variant.0[..])))
            }
        };
        let plan = PLANS.get_or_make(&variant, compile).ok()?;
        // The plan takes one block in place of the many that its calls have left idle.
        if self.series.bytes >= LARGE_BYTES {
            engine::empty_cache(self.deferred[0].call.context.device()).ok()?;
        }
        plan
    }

    /// If memory does not suffice for the plan, the calls stay deferred.
    fn run_together(&mut self, plan: &Spliced) {
        let (deferred, mut lacks_memory) = (&self.deferred, false);
        let run = || -> Result<()> {
            let outcome = pending::running(|| plan.run(deferred));
            lacks_memory = outcome.as_ref().is_err_and(|it| it.kind() == ErrorKind::OutOfMemory);
            if lacks_memory { Ok(()) } else { outcome }
        };
        Tensor::defer_failure(&plan.outputs(deferred).cloned().collect::<Vec<_>>(), run);
        if !lacks_memory {
            self.deferred.clear();
            self.has_run_a_plan = true;
        }
    }
}
