//! Finds the gradient arrays that a backward pass must not write until it has finished.
//!
//! Arrays are compared by their memory, since views and tied weights give one array many names.

use std::ops::Range;

use base::Result;
use engine::Address;
use rustc_hash::FxHashSet;
use tensor::Value;

use super::tape::{Entry, Invocation};

/// The gradient arrays of a pass's variables.
#[derive(Default)]
pub(super) struct Destinations {
    /// The memory that the arrays cover, in order of address. Arrays that overlap make one range.
    ranges: Vec<Range<Address>>,
    /// The serial numbers of the variables whose array the pass touches for no other purpose.
    private: FxHashSet<u64>,
}

impl Destinations {
    pub fn new<'a>(
        variables: &[Entry], steps: impl Iterator<Item = &'a Invocation>,
    ) -> Result<Self> {
        // An array that has no memory yet then overlaps none of these.
        for variable in variables.iter().filter_map(Entry::as_variable) {
            variable.gradient.stored().storage().allocate()?;
        }
        let locate =
            |entry: &Entry| Some((entry.as_variable()?.gradient.addresses(), entry.node.serial));
        let mut arrays: Vec<_> = variables.iter().filter_map(locate).collect();
        arrays.sort_unstable_by_key(|(range, _)| range.start);

        // For each range, its variable if it has only one.
        let (mut all, mut owners) = (Self::default(), Vec::new());
        for (range, serial) in arrays {
            match all.ranges.last_mut().zip(owners.last_mut()) {
                Some((last, owner)) if range.start < last.end => {
                    (last.end, *owner) = (last.end.max(range.end), None)
                }
                _ => {
                    all.ranges.push(range);
                    owners.push(Some(serial));
                }
            }
        }
        steps.flat_map(Invocation::reads).for_each(|read| owners[all.touched_by(&read)].fill(None));
        Ok(Self { private: owners.into_iter().flatten().collect(), ..all })
    }

    /// Whether a variable's gradient may be stored while the pass is still running.
    pub fn is_private(&self, variable: &Entry) -> bool {
        self.private.contains(&variable.node.serial)
    }

    pub fn overlap(&self, array: &Value) -> bool {
        !self.touched_by(&array.addresses()).is_empty()
    }

    /// The positions in `ranges` of those that overlap `other`.
    fn touched_by(&self, other: &Range<Address>) -> Range<usize> {
        let first = self.ranges.partition_point(|range| range.end <= other.start);
        first..first + self.ranges[first..].partition_point(|range| range.start < other.end)
    }
}
