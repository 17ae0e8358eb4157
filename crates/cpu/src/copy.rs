//! Copies whole rows of a narrow dtype directly, where a map would widen and narrow each element.

use backend::{Kernel, Launch, MapOperand, MapTask};
use base::Result;
use engine::{Address, parallel};

/// The shortest row that is worth a `memcpy` call of its own.
const SHORTEST: usize = 32;

pub struct RowCopy(MapTask);

impl RowCopy {
    /// Returns `None` unless the task copies long contiguous rows of a narrow dtype.
    pub fn new(task: &MapTask) -> Option<Self> {
        let dtype = task.outputs[0].dtype;
        let suits = task.is_copy()
            && dtype != dtype.widened()
            && task.sizes[task.sizes.len() - 1] >= SHORTEST
            && task.operands().all(|operand| operand.strides.last() == Some(&1));
        suits.then(|| Self(task.clone()))
    }

    /// The address of an operand's element at position `index` in the order of the loops.
    fn locate(&self, operand: &MapOperand, base: Address, mut index: usize) -> *mut u8 {
        let mut offset = 0;
        for (&size, &stride) in self.0.sizes.iter().zip(&operand.strides).rev() {
            offset += (index % size) as isize * stride;
            index /= size;
        }
        base.wrapping_add_signed(offset * operand.dtype.size() as isize) as _
    }
}

impl Kernel for RowCopy {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (task, source, target) = (&self.0, launch.inputs[0], launch.outputs[0]);
        let (row, size) = (task.sizes[task.sizes.len() - 1], task.outputs[0].dtype.size());
        parallel::for_ranges(task.count(), task.count() * size / 16, |mut left| {
            while !left.is_empty() {
                let len = left.len().min(row - left.start % row);
                let from = self.locate(&task.inputs[0], source, left.start);
                let to = self.locate(&task.outputs[0], target, left.start);
                // SAFETY: by `launch`'s contract, and the elements lie within one row.
                unsafe { std::ptr::copy(from, to, len * size) };
                left.start += len;
            }
        });
        Ok(())
    }
}
