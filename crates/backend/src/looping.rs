//! What a backend needs to run all the steps of a loop by itself.

use base::Result;
use engine::Address;

/// Where an input or an output of a loop's body lies in each step.
#[derive(Clone, Copy)]
pub struct Track {
    pub first: Address,
    /// In the later steps, it lies at `base`, plus `step` for each step, plus `odd` in the odd ones.
    pub base: Address,
    pub step: isize,
    pub odd: isize,
}

impl Track {
    pub fn new(first: Address, step: isize, odd: isize) -> Self {
        Self { first, base: first, step, odd }
    }

    /// The track of a state that starts at `first`, and is then this output of the step before.
    pub fn one_behind(self, first: Address) -> Self {
        let base = self.base.wrapping_add_signed(self.odd - self.step);
        Self { first, base, step: self.step, odd: -self.odd }
    }

    #[inline]
    pub fn at(&self, step: usize) -> Address {
        let offset = step as isize * self.step + step as isize % 2 * self.odd;
        if step == 0 { self.first } else { self.base.wrapping_add_signed(offset) }
    }
}

pub trait WholeLoop: Send + Sync {
    /// # Safety
    /// The tracks must be those of the body's inputs and then its outputs. In each step, they must meet the
    /// contract of [`Kernel::launch`](crate::Kernel::launch).
    unsafe fn launch(&self, tracks: &[Track], steps: usize) -> Result<()>;
}
