//! Grouping a dataset's examples into batches, one pass after another.

use std::iter::Peekable;
use std::sync::Arc;

use base::{Result, err};
use engine::{heap, reserve};
use tensor::Value;

use super::options::Batching;

pub type Examples<E> = Box<dyn Iterator<Item = Result<E>> + Send>;

pub trait Dataset: Send + Sync + 'static {
    /// An example as it is stored, not yet parsed or decoded.
    type Example: Clone + Send + Sync;

    /// Yields every example once. The same pass number gives the same order.
    fn pass(&self, number: u32) -> Examples<Self::Example>;

    fn batch(&self, examples: &[(Position, Self::Example)]) -> Result<Batch>;
}

pub struct Batch {
    pub data: Value,
    pub label: Value,
    /// Each example's id or row.
    pub index: Vec<u64>,
}

/// The position of an example: the number of a pass over the data, and a place in that pass.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub pass: u32,
    pub place: u64,
}

impl Position {
    pub fn next_pass(self) -> Self {
        Self { pass: self.pass.wrapping_add(1), place: 0 }
    }
}

/// Where in the data a batch ends.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// How many of the batch's examples are padding.
    pub pad: usize,
    pub ends_epoch: bool,
    pub next: Position,
}

type Group<D> = Arc<Vec<(Position, <D as Dataset>::Example)>>;

/// Groups the examples into batches, one pass after another without end.
pub struct Groups<D: Dataset> {
    dataset: Arc<D>,
    batching: Batching,
    examples: Peekable<Examples<D::Example>>,
    next: Position,
    previous: Group<D>,
}

impl<D: Dataset> Groups<D> {
    pub fn new(dataset: Arc<D>, batching: Batching, start: Position) -> Self {
        let rest: Examples<_> = Box::new(dataset.pass(start.pass).skip(start.place as usize));
        Self { dataset, batching, examples: rest.peekable(), next: start, previous: Arc::default() }
    }

    pub fn take(&mut self) -> Result<(Group<D>, Progress)> {
        let size = self.batching.batch_size as usize;
        let mut group = heap::with_capacity(size)?;
        let ends_epoch = self.fill(&mut group)?;
        let pad = size - group.len();
        while group.len() < size {
            if self.batching.round_batch {
                self.fill(&mut group)?;
            } else {
                // MXNet documents that the padding is what the previous batch held there.
                group.push(self.previous.get(group.len()).unwrap_or(&group[0]).clone());
            }
        }
        self.previous = Arc::new(group);
        Ok((self.previous.clone(), Progress { pad, ends_epoch, next: self.next }))
    }

    /// Adds examples until the group is full or the pass ends, and says whether it ended.
    fn fill(&mut self, group: &mut Vec<(Position, D::Example)>) -> Result<bool> {
        while group.len() < self.batching.batch_size as usize {
            reserve::require_whole()?;
            let example = self.examples.next();
            group.push((self.next, example.ok_or_else(|| err!("the data has no examples"))??));
            self.next.place += 1;
            if self.examples.peek().is_none() {
                self.next = self.next.next_pass();
                self.examples = self.dataset.pass(self.next.pass).peekable();
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The examples of each source in turn. A source is opened when its turn comes.
pub fn chained<S: Send + 'static, E: Send + 'static, I>(
    sources: Vec<S>, open: impl Fn(S) -> Result<I> + Send + 'static,
) -> Examples<E>
where
    I: Iterator<Item = Result<E>> + Send + 'static,
{
    Box::new(sources.into_iter().flat_map(move |source| -> Examples<E> {
        match open(source) {
            Ok(examples) => Box::new(examples),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }))
}
