//! The parameters that every iterator has, and checks that several iterators use.

use base::shape::{self, Tuple};
use base::{DType, Result, Shape, ensure};
use ops::{Argument, Attributes, NumericDType, Params, choices, params};

choices! {
    pub enum Consumer { Cpu = "cpu", Gpu = "gpu" }
}

params! {
    pub struct Batching {
        /// The number of examples in a batch.
        batch_size: u32,
        /// Whether the last batch is filled from the start of the data, so that the next epoch
        /// begins after those examples.
        round_batch: bool = true,
    }

    pub struct Delivery {
        /// How many batches are prepared ahead.
        prefetch_buffer: u64 = 4,
        /// With cpu, images are prepared on as many threads as operators use, instead of on
        /// preprocess_threads.
        ctx: Consumer = Consumer::Gpu,
        /// The data's dtype. None is float32.
        dtype: Option<NumericDType> = None,
    }
}

impl Delivery {
    pub fn dtype(&self) -> DType {
        self.dtype.map_or(DType::F32, |dtype| dtype.0)
    }
}

/// Parses one group of an iterator's parameters, ignoring the keys of the other groups.
pub fn pick<P: Params>(attributes: &Attributes) -> Result<P> {
    let arguments = P::arguments();
    let is_own = |(key, _): &(&str, &str)| arguments.iter().any(|argument| argument.name == *key);
    P::parse(&attributes.iter().copied().filter(is_own).collect::<Vec<_>>())
}

/// The arguments of `P`, less those in `without`. Each argument of `Own` replaces the one of its
/// name, or else is appended.
pub fn adapted<P: Params, Own: Params>(without: &[&str]) -> Vec<Argument> {
    let mut arguments = P::arguments();
    arguments.retain(|argument| !without.contains(&argument.name));
    for own in Own::arguments() {
        match arguments.iter_mut().find(|argument| argument.name == own.name) {
            Some(argument) => *argument = own,
            None => arguments.push(own),
        }
    }
    arguments
}

pub fn positive(name: &str, value: impl Into<i64>) -> Result<usize> {
    let value = value.into();
    ensure!(value > 0, "{name} must be positive, not {value}");
    Ok(value as usize)
}

/// The shape of one example or label.
pub fn example_shape(name: &str, sizes: &[i64]) -> Result<Shape> {
    ensure!(sizes.iter().all(|&size| size > 0), "{name} {} must have positive sizes", Tuple(sizes));
    let sizes: Shape = sizes.iter().map(|&size| size as usize).collect();
    shape::checked_count(&sizes).map(|_| sizes)
}

/// An optional path. It is `None` if the text is empty or equals `none`.
pub fn given<'a>(path: &'a str, none: &str) -> Option<&'a str> {
    (path != none && !path.is_empty()).then_some(path)
}
