//! Loading data: RecordIO, the text formats, and the iterators that make batches of them.
//!
//! An iterator is a [`Dataset`](batches::Dataset) behind two threads. One reads examples in order
//! and groups them, and the other turns each group into arrays, with helpers if that is worth it.
//! What an example becomes depends only on the seed and on its position, so batches do not depend
//! on the threads, and they can be stopped and started again anywhere: after a `fork`, for one.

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
