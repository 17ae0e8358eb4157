//! Lists of int64 positions: finding them, grouping them, and their two forms in CSR.

use base::{DType, Device, Result};
use ir::Val;

use super::{compute, read_count};
use crate::{Tensor, host};

/// The flat positions of the nonzero elements.
pub fn nonzero_positions(mask: &Tensor) -> Result<Tensor> {
    if let Some(positions) = host::few_nonzero_positions(mask)? {
        return Tensor::from_integers(mask.context().for_results(), &[positions.len()], &positions);
    }
    of_nonzero_positions(mask, |positions| positions)
}

/// A function of those positions, computed in the plan that lists them. The mask must not be empty.
pub fn of_nonzero_positions(mask: &Tensor, function: impl FnOnce(Val) -> Val) -> Result<Tensor> {
    let hits = |mask: Val| mask.flatten().not_equal(0).cast(DType::I64);
    let [totals] = compute([mask], |[mask]| [hits(mask).cumsum(0, false)])?;
    let count = read_count(&totals.rows(mask.count() - 1..mask.count())?)?;
    // A search takes fewer kernels, and a GPU has the threads for it.
    let searches = mask.device() != Device::Cpu && count > 0;
    let [result] = compute([mask, &totals], |[mask, totals]| {
        if searches {
            return [function(totals.expand(0).count_up_to(Val::iota(count).expand(0)).flatten())];
        }
        // The nonzero elements are numbered from 1, and the rest get 0.
        let (slots, numbers) = (Val::zeros(DType::I64, &[count + 1]), totals * hits(mask));
        [function(slots.put_rows(numbers, numbers.positions(0), false).narrow(0, 1, count))]
    })?;
    Ok(result)
}

/// The positions in a list, grouped by equal keys.
pub struct Groups {
    /// The distinct keys, ascending.
    pub keys: Tensor,
    /// The positions in the list, one group after another.
    pub members: Tensor,
    /// Where each group starts among the members, and where the last one ends.
    pub offsets: Tensor,
}

impl Groups {
    /// Groups a list of keys, which may have any shape and dtype.
    pub fn of(keys: &Tensor) -> Result<Self> {
        let count = keys.count();
        let [members, sorted, is_start] = compute([keys], |[keys]| {
            let keys = keys.flatten().cast(DType::I64);
            let members = keys.expand(0).arg_sort(count, false).flatten();
            let sorted = keys.take(0, members);
            let changes = neighbours(sorted, |earlier, later| later.not_equal(earlier));
            // The first member starts a group, and so does the end.
            let ends = |count: usize| Val::full(1, DType::I64, &[count]);
            [members, sorted, Val::concat(&[ends(count.min(1)), changes, ends(1)], 0)]
        })?;
        let offsets = nonzero_positions(&is_start)?;
        let [keys] = compute([&sorted, &offsets], |[sorted, offsets]| {
            [sorted.take(0, offsets.narrow(0, 0, offsets.count() - 1))]
        })?;
        Ok(Self { keys, members, offsets })
    }
}

/// Applies a function to each pair of adjacent elements of a vector.
pub(super) fn neighbours(vector: Val, function: impl FnOnce(Val, Val) -> Val) -> Val {
    let pairs = vector.count().saturating_sub(1);
    function(vector.narrow(0, 0, pairs), vector.narrow(0, vector.count() - pairs, pairs))
}
