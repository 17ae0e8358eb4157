//! Loading data: RecordIO, the text formats, and the iterators that make batches of them.
//!
//! An iterator runs a [`Dataset`](batches::Dataset) on two threads. One reads examples in order and
//! groups them. The other turns each group into arrays, on more threads where that pays. An
//! example's result depends only on the seed and on its position. So batches do not depend on the
//! threads, which can be stopped and restarted at any position, as after a `fork`.

mod batches;
mod buffer;
mod catalogue;
mod csv;
mod exclusive;
mod files;
mod images;
mod iterator;
mod libsvm;
pub mod list;
mod mnist;
mod number;
mod options;
mod random;
pub mod record;
mod text;
pub mod threads;

pub use catalogue::{ITERATORS, IteratorKind};
pub use exclusive::Exclusive;
pub use files::Part;
pub use images::{Header, Resampling};
pub use iterator::DataIter;
pub use random::Random;
