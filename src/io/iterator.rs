//! A data iterator as its caller sees it: the current batch, epochs and resetting.

use std::sync::Arc;

use base::{Result, ResultExt, ensure, err, simd};
use engine::{SentAhead, gate};

use super::batches::{Batch, Dataset, Groups, Position, Progress};
use super::options::{Batching, Delivery};
use super::threads::Prefetched;

const MAX_BATCH_SIZE: u32 = 1 << 24;
const MAX_PREFETCH: u64 = 256;

type Feed = Prefetched<Result<(Batch, Progress)>>;

pub struct DataIter {
    pub(super) name: &'static str,
    start: Box<dyn Fn(Position) -> Result<Feed> + Send>,
    /// The batches from `progress.next` on. If it is `None`, asking for a batch starts a new feed.
    feed: Option<Feed>,
    batch: Option<Batch>,
    progress: Progress,
    /// The data of this batch and of the next, if it is on its way to a GPU.
    sent: [Option<Arc<SentAhead>>; 2],
}

impl DataIter {
    pub(super) fn new(dataset: impl Dataset, batching: Batching, how: &Delivery) -> Result<Self> {
        let size = batching.batch_size;
        let valid = (1..=MAX_BATCH_SIZE).contains(&size);
        ensure!(valid, "batch_size must be from 1 to {MAX_BATCH_SIZE}, not {size}");
        // The instruction set is detected now, so that no fork can interrupt a loader's thread that
        // is detecting it.
        simd::arch();

        let (dataset, ahead) = (Arc::new(dataset), how.prefetch_buffer.min(MAX_PREFETCH) as usize);
        let start = move |position| {
            let dataset = dataset.clone();
            let mut groups = Groups::new(dataset.clone(), batching.clone(), position);
            let groups = Prefetched::new(1, std::iter::repeat_with(move || groups.take()))?;
            let batches = groups.map(move |group| {
                let (examples, progress) = group?;
                Ok((dataset.batch(&examples)?, progress))
            });
            Prefetched::new(ahead, batches)
        };
        let progress = Progress::default();
        let feed = Some(start(progress.next)?);
        Ok(Self {
            name: "",
            start: Box::new(start),
            feed,
            batch: None,
            progress,
            sent: [None, None],
        })
    }

    /// Moves to the next batch, unless the epoch is over. After an error it has not moved.
    pub fn advance(&mut self) -> Result<bool> {
        if self.progress.ends_epoch {
            return Ok(false);
        }
        let (batch, progress) = self.receive().about(|| self.name)?;
        gate::inside(|| {
            let previous = self.batch.replace(batch);
            self.sent = [self.sent[1].take(), None];
            self.sent[1] = previous.and_then(|previous| self.send_next(&previous));
        });
        self.progress = progress;
        Ok(true)
    }

    /// The next batch is likely to go where the previous one went.
    fn send_next(&mut self, previous: &Batch) -> Option<Arc<SentAhead>> {
        let gpu = previous.data.as_dense()?.uploaded_to()?;
        let (next, _) = self.feed.as_mut()?.peek()?.as_ref().ok()?;
        next.data.as_dense()?.send_ahead(gpu)
    }

    fn receive(&mut self) -> Result<(Batch, Progress)> {
        let running = self.feed.take().filter(|feed| !feed.is_orphaned());
        let mut feed = running.map_or_else(|| (self.start)(self.progress.next), Ok)?;
        let received = feed.next().expect("a feed has no end")?;
        self.feed = Some(feed);
        Ok(received)
    }

    /// Starts the next epoch. After a whole epoch it goes on where that one stopped, and otherwise
    /// it starts at the beginning of the data.
    pub fn reset(&mut self) -> Result<()> {
        let Progress { ends_epoch, next, .. } = &mut self.progress;
        if !std::mem::take(ends_epoch) && next.place > 0 {
            (*next, self.feed) = (next.next_pass(), None);
            self.feed = Some((self.start)(*next)?);
        }
        Ok(())
    }

    pub fn batch(&self) -> Result<&Batch> {
        self.batch.as_ref().ok_or_else(|| err!("{}: there is no batch before Next", self.name))
    }

    /// How many examples at the end of the batch are padding.
    pub fn pad(&self) -> Result<usize> {
        self.batch().map(|_| self.progress.pad)
    }
}
