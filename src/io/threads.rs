//! The threads that load data. They are separate from the kernels' pool, which they would starve.

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, Builder, JoinHandle};

use base::sync::lock;
use base::{Result, ResultExt};
use engine::{cores, gate, heap, reserve};

/// Runs the tasks on up to `threads` threads, and gives their results in order, or the first error.
pub fn map<T, R: Send>(
    threads: usize, tasks: impl ExactSizeIterator<Item = T> + Send,
    run: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let count = tasks.len();
    let (mut outcomes, mut results) = (heap::with_capacity(count)?, heap::with_capacity(count)?);
    outcomes.resize_with(count, || None);
    let pending = Mutex::new(Some(tasks.zip(&mut outcomes)));
    let drain = || {
        for (task, outcome) in std::iter::from_fn(|| lock(&pending).as_mut()?.next()) {
            if outcome.insert(reserve::require_whole().and_then(|()| run(task))).is_err() {
                lock(&pending).take();
            }
        }
    };
    thread::scope(|scope| {
        // If the system refuses more threads, the caller does all of the work.
        let spawn = |_| {
            Builder::new()
                .spawn_scoped(scope, || {
                    cores::unbind();
                    drain()
                })
                .ok()
        };
        let helpers: Vec<_> = (1..threads.min(count)).filter_map(spawn).collect();
        drain();
        for helper in helpers {
            helper.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
    });
    drop(pending);
    for outcome in outcomes.into_iter().flatten() {
        results.push(outcome?);
    }
    Ok(results)
}

/// An iterator that runs ahead on a thread of its own, whose panic reaches the caller of `next`.
pub struct Prefetched<T> {
    running: Option<(Receiver<T>, JoinHandle<()>)>,
    peeked: Option<T>,
    process: u32,
}

impl<T: Send + 'static> Prefetched<T> {
    pub fn new(ahead: usize, mut items: impl Iterator<Item = T> + Send + 'static) -> Result<Self> {
        let (sender, receiver) = sync_channel(ahead);
        let produce = move || {
            cores::unbind();
            drop(items.try_for_each(|item| sender.send(item)))
        };
        let thread = Builder::new().name("mxrs-loader".into()).spawn(produce);
        let thread = thread.about(|| "cannot start a thread")?;
        Ok(Self { running: Some((receiver, thread)), peeked: None, process: std::process::id() })
    }
}

impl<T> Prefetched<T> {
    /// Whether this is a forked child, in which the thread does not exist and the queue may be
    /// locked.
    pub fn is_orphaned(&self) -> bool {
        self.process != std::process::id()
    }

    /// The next item, if it is ready.
    pub fn peek(&mut self) -> Option<&T> {
        self.peeked = self.peeked.take().or_else(|| self.running.as_ref()?.0.try_recv().ok());
        self.peeked.as_ref()
    }

    fn stop(&mut self) -> thread::Result<()> {
        let Some((receiver, thread)) = self.running.take() else { return Ok(()) };
        // The thread may be waiting for a fork to finish, so the fork must not wait for this
        // thread.
        gate::outside(|| {
            drop(receiver);
            thread.join()
        })
    }
}

impl<T> Iterator for Prefetched<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let item = self.peeked.take().or_else(|| self.running.as_ref()?.0.recv().ok());
        if item.is_none() {
            self.stop().unwrap_or_else(|panic| resume_unwind(panic));
        }
        item
    }
}

impl<T> Drop for Prefetched<T> {
    fn drop(&mut self) {
        if self.is_orphaned() {
            std::mem::forget(self.running.take());
        }
        // A panic over an item that nobody asked for is no failure.
        let _ = self.stop();
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    #[test]
    fn a_helpers_panic_reaches_the_consumer_after_the_items_before_it() {
        let task = |n, task| {
            assert!(n < 2 || task != 5, "task five");
            Ok(())
        };
        let item = move |n| map(3, 0..8, |number| task(n, number)).unwrap().len();
        let mut items = Prefetched::new(4, (0..).map(item)).unwrap();
        assert_eq!([items.next(), items.next()], [Some(8), Some(8)]);
        let panic = catch_unwind(AssertUnwindSafe(|| items.next())).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"task five"));
    }
}
