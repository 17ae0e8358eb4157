//! Chooses a product's algorithm: a quick guess for a new shape, and the best for one that recurs.
//!
//! A choice is made at a launch, when there are operands to try it on, and leaves the result computed.

use std::time::Duration;

use backend::Launch;
use base::{Error, ErrorKind, Result};
use ir::Prim;

use super::tuning::{self, Record};
use super::{Choice, OWN_KERNEL, Product, timer};
use crate::algorithm::{Problem, Request, Search};

/// One attempt to choose. An algorithm that fails is passed over.
pub struct Chooser<'a, 'b> {
    product: &'a Product,
    problem: &'a Problem,
    launch: &'a mut Launch<'b>,
    /// The last error, unless an earlier one was for want of memory.
    failure: Option<Error>,
}

impl<'a, 'b> Chooser<'a, 'b> {
    /// # Safety
    /// As for [`backend::Kernel::launch`] of the product.
    pub unsafe fn new(
        product: &'a Product, problem: &'a Problem, launch: &'a mut Launch<'b>,
    ) -> Self {
        Self { product, problem, launch, failure: None }
    }

    /// If every algorithm fails while memory is short, so does the choice, which is then made again
    /// on a later call.
    pub fn choose(mut self, recurs: bool) -> Result<Choice> {
        let (product, switches) = (self.product, self.problem.switches);
        let mut choice = if switches.is_tunable { self.recalled(recurs)? } else { None };
        // A product that is never tuned needs a guess only because cuDNN's first suggestion may be
        // slow to set up. A deterministic one gets none, since its bits would change later.
        let is_final = !switches.is_tunable
            && (switches.is_deterministic || product.is_matmul() || self.specialist().is_some());
        if choice.is_none() && !recurs && !is_final {
            choice = self.guess()?.map(|guess| Choice { is_guess: true, ..guess });
        }
        if choice.is_none()
            && recurs
            && switches.is_tunable
            && product.cuda.tuning.admits(&product.task)
        {
            choice = self.fastest()?;
        }
        if choice.is_none() {
            choice = self
                .first(Search::First)?
                .map(|it| Choice { is_guess: !recurs && !is_final, ..it });
        }
        match (choice, self.failure.take()) {
            (Some(choice), _) => Ok(choice),
            _ if product.cuda.gpu.is_nearly_full() => Err(Error::out_of_memory("no algorithm ran")),
            (_, Some(error)) if error.kind() == ErrorKind::OutOfMemory => Err(error),
            (_, failure) => {
                product.warn_of_stand_in(failure);
                self.run(&OWN_KERNEL).map(|()| OWN_KERNEL)
            }
        }
    }

    /// What an earlier timing chose, in this process or another.
    fn recalled(&mut self, recurs: bool) -> Result<Option<Choice>> {
        let (cuda, Some(library)) = (self.product.cuda, self.product.library()?) else {
            return Ok(None);
        };
        let Some(record) = tuning::load(cuda, library, self.problem) else { return Ok(None) };
        let choice =
            self.rebuilt(&record, if recurs { Search::First } else { Search::Precompiled })?;
        // It counts against the products of its size that may be timed, as it did when it was timed.
        Ok(choice.inspect(|_| _ = cuda.tuning.admits(&self.product.task)))
    }

    /// Asking cuDNN takes far longer than setting up the algorithm that served a similar size.
    fn guess(&mut self) -> Result<Option<Choice>> {
        let tuning = &self.product.cuda.tuning;
        if let Some(record) = tuning.guess_for(self.problem)
            && let Some(choice) = self.rebuilt(&record, Search::Precompiled)?
        {
            return Ok(Some(choice));
        }
        let choice = self.first(Search::Precompiled)?;
        if let Some(record) = choice.as_ref().and_then(Choice::record) {
            tuning.note_guess(self.problem, record);
        }
        Ok(choice)
    }

    fn rebuilt(
        &mut self, Record { fused, recipe }: &Record, search: Search,
    ) -> Result<Option<Choice>> {
        if recipe.is_empty() {
            return Ok(self.specialist().filter(|it| self.works(it)));
        }
        let Some(library) = self.product.library()? else { return Ok(None) };
        // SAFETY: by the contract of `new`, and records are kept by their library's version.
        let algorithm = unsafe { library.rebuild(self.request(*fused), recipe, search) };
        let choice = self.unless_failed(algorithm)?.map(|it| Choice::new(it.into(), *fused));
        Ok(choice.filter(|it| self.works(it)))
    }

    fn first(&mut self, search: Search) -> Result<Option<Choice>> {
        if let Some(choice) = self.specialist().filter(|it| self.works(it)) {
            return Ok(Some(choice));
        }
        for fused in self.fusions() {
            if let Some(choice) =
                self.suggestions(fused, search)?.into_iter().find(|it| self.works(it))
            {
                return Ok(Some(choice));
            }
        }
        Ok(None)
    }

    fn fastest(&mut self) -> Result<Option<Choice>> {
        let (cuda, mut timed) = (self.product.cuda, Vec::new());
        timed.extend(self.time_each(self.specialist())?);
        // For a depthwise gradient, what cuDNN compiles is slower than our kernel or a precompiled one.
        let may_compile = timed.is_empty() || matches!(self.product.task.prim, Prim::Conv(..));
        for fused in self.fusions() {
            let suggestions = self.suggestions(fused, Search::Several { may_compile })?;
            timed.extend(self.time_each(suggestions)?);
            if self.product.is_matmul() && !timed.is_empty() {
                break;
            }
        }
        // The pool would otherwise keep a block of each size that was tried.
        if timed.iter().any(|(_, choice)| choice.has_large_workspace()) {
            cuda.gpu.empty_cache()?;
        }
        let fastest = timed.into_iter().min_by_key(|(time, _)| *time).map(|(_, choice)| choice);
        let fastest = fastest.filter(|it| self.works(it));
        // A better algorithm may have been passed over for want of memory, which a later process has.
        if let (Some(record), Some(library), false) = (
            fastest.as_ref().and_then(Choice::record),
            self.product.library()?,
            self.lacked_memory(),
        ) {
            tuning::store(cuda, library, self.problem, &record);
        }
        Ok(fastest)
    }

    /// Leaves out the choices that do not work.
    fn time_each(
        &mut self, choices: impl IntoIterator<Item = Choice>,
    ) -> Result<Vec<(Duration, Choice)>> {
        let (cuda, mut timed) = (self.product.cuda, Vec::new());
        for choice in choices {
            if self.works(&choice) {
                timed.push((timer::time(cuda, &mut || self.run(&choice))?, choice));
            }
        }
        Ok(timed)
    }

    /// Whether to ask for the epilogue as well, in the order of trying.
    fn fusions(&self) -> impl Iterator<Item = bool> + use<> {
        let task = &self.product.task;
        let is_worth_it =
            !task.epilogue.is_empty() && (self.product.is_matmul() || tuning::is_large(task));
        // The fast engines for narrow groups serve only without it, since their results must be repaired.
        let channels = task.inputs[1].ty.shape.last();
        let is_narrow = matches!(&task.prim, Prim::Conv(it, _) if it.groups > 1)
            && matches!(channels, Some(2..16));
        [true, false].into_iter().skip(usize::from(!is_worth_it || is_narrow))
    }

    fn request(&self, fused: bool) -> Request<'a> {
        Request { problem: self.problem, fused, output: self.launch.outputs[0] }
    }

    fn suggestions(&mut self, fused: bool, search: Search) -> Result<Vec<Choice>> {
        let Some(library) = self.product.library()? else { return Ok(Vec::new()) };
        // SAFETY: by the contract of `new`.
        let algorithms = unsafe { library.suggest(self.request(fused), search) };
        Ok(self
            .unless_failed(algorithms)?
            .into_iter()
            .map(|it| Choice::new(it.into(), fused))
            .collect())
    }

    fn specialist(&self) -> Option<Choice> {
        let kernel = self.product.specialist.as_ref().filter(|it| it.suits(self.problem))?;
        Some(Choice::new(kernel.algorithm.clone(), kernel.fused))
    }

    /// A library's error means that it has nothing to offer, unless it lacked only memory.
    fn unless_failed<T: Default>(&mut self, offer: Result<T>) -> Result<T> {
        match offer {
            Err(error) if error.kind() != ErrorKind::OutOfMemory => {
                self.note(error);
                Ok(T::default())
            }
            offer => offer,
        }
    }

    fn works(&mut self, choice: &Choice) -> bool {
        self.run(choice).map_err(|error| self.note(error)).is_ok()
    }

    fn run(&mut self, choice: &Choice) -> Result<()> {
        // SAFETY: by the contract of `new`, and each run writes only the output.
        unsafe { self.product.run(choice, self.launch) }
    }

    fn note(&mut self, error: Error) {
        if !self.lacked_memory() {
            self.failure = Some(error);
        }
    }

    fn lacked_memory(&self) -> bool {
        self.failure.as_ref().is_some_and(|error| error.kind() == ErrorKind::OutOfMemory)
    }
}
