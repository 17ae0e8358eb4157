//! Checking the patterns that come from outside the library.

use base::{DType, Result, bail, ensure};
use ir::Val;

use super::positions::neighbours;
use super::{compute, read_count};
use crate::{Sparse, Tensor, Value};

impl Value {
    /// A sparse array's contents, after checking that its entries lie inside it.
    pub fn sparse(&self) -> Result<Sparse> {
        let Self::Sparse(cell) = self else { bail!("the array must be sparse") };
        let sparse = cell.get();
        sparse.check_shapes()?;
        sparse.pattern.ascends.get_or_try_init(|| sparse.check_pattern())?;
        Ok(sparse)
    }

    /// Fails unless the array is in canonical form, which is more than operators need.
    pub fn check_format(&self) -> Result<()> {
        ensure!(
            self.as_dense().is_some() || self.sparse()?.ascends(),
            "the indices of a {} array must ascend, without repeats",
            self.storage_type()
        );
        Ok(())
    }
}

impl Sparse {
    /// Fails unless the entries lie inside the array, and returns whether they ascend.
    fn check_pattern(&self) -> Result<bool> {
        if let Some(offsets) = &self.pattern.offsets {
            let runs_through = holds(offsets, |offsets| {
                let at = |position| offsets.narrow(0, position, 1);
                let ends = at(0).equal(0) * at(offsets.count() - 1).equal(self.entries());
                Val::concat(&[ends, neighbours(offsets, |a, b| a.less_equal(b))], 0)
            })?;
            ensure!(
                runs_through,
                "the indptr of a csr array must run from 0 to its {} indices without falling",
                self.entries()
            );
        }
        let size = self.ty.shape[usize::from(self.pattern.offsets.is_some())];
        ensure!(
            holds(&self.pattern.indices, |index| index.greater_equal(0) * index.less(size))?,
            "a {} array has an index that is negative or not below {size}",
            self.storage_type()
        );
        holds(&self.keys()?, |keys| neighbours(keys, |a, b| a.less(b)))
    }
}

fn holds(tensor: &Tensor, condition: impl FnOnce(Val) -> Val) -> Result<bool> {
    let [all] = compute([tensor], |[x]| [condition(x).all().cast(DType::I64)])?;
    Ok(read_count(&all)? != 0)
}
