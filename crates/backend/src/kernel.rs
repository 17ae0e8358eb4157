//! The interface of a compiled kernel, and the arguments of a launch.

use std::sync::Arc;

use base::{Result, Scalar};
use engine::Address;
use engine::fault::Fault;
use engine::random::RngOffset;

/// What varies from one run of a kernel to the next.
pub struct Launch<'a> {
    /// The address of each operand's first element; 0 for operands that are not in memory.
    pub inputs: &'a [Address],
    pub outputs: &'a [Address],
    pub scalars: &'a [Scalar],
    pub rng: RngOffset,
    /// How many times the plan that the kernel belongs to has run before.
    pub earlier_runs: usize,
    /// A kernel that queues a check, instead of making it at once, adds the pending fault here.
    pub queued: &'a mut Vec<Arc<Fault>>,
}

pub trait Kernel: Send + Sync {
    /// # Safety
    /// The addresses must hold the operands that the kernel was compiled for, on its device, and
    /// their storages must be locked. Outputs overlap nothing, except that a map's output may
    /// coincide, element for element, with some of its inputs.
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()>;

    /// Whether a launch only queues work, and the same work for the same addresses and scalars, so
    /// that it can be captured. This is asked only after the first launch.
    fn is_repeatable(&self) -> bool {
        false
    }

    /// How many kernel launches one call of `launch` amounts to.
    fn launches(&self) -> usize {
        1
    }
}
