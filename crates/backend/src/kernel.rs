//! Compiled work, and what it is launched with.

use std::sync::Arc;

use base::{Result, Scalar};
use engine::Address;
use engine::fault::Fault;
use engine::random::RngOffset;

/// What varies from one run of a kernel to the next.
pub struct Launch<'a> {
    /// Each operand's first element; 0 for those that are not in memory.
    pub inputs: &'a [Address],
    pub outputs: &'a [Address],
    pub scalars: &'a [Scalar],
    pub rng: RngOffset,
    /// How often the plan that the kernel belongs to has run before.
    pub earlier_runs: usize,
    /// Where a kernel that only queues a check leaves it.
    pub queued: &'a mut Vec<Arc<Fault>>,
}

pub trait Kernel: Send + Sync {
    /// # Safety
    /// The addresses must hold the operands that the kernel was compiled for, on its device, and
    /// their storages must be locked. Outputs overlap nothing, except that a map's output may
    /// coincide, element for element, with some of its inputs.
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()>;

    /// Whether a launch only queues work, and the same for the same addresses and scalars. It is
    /// asked after the first.
    fn is_repeatable(&self) -> bool {
        false
    }

    /// How many launches of other kernels it stands for.
    fn launches(&self) -> usize {
        1
    }
}
