//! Kernels that run one after the other, as one kernel.

use std::ops::Range;
use std::sync::Arc;

use base::{Labels, Result};
use engine::Address;
use smallvec::SmallVec;

use crate::{Home, Kernel, Launch};

/// Where an operand lies, in bytes from the start of its home. One that is not in memory has no home.
#[derive(Default)]
pub struct Location {
    pub home: Option<Home>,
    pub first: isize,
    /// The whole buffer that it is a view of.
    pub buffer: Range<usize>,
}

/// A kernel, with the places of its operands.
pub struct Command {
    pub kernel: Arc<dyn Kernel>,
    pub inputs: Vec<Location>,
    pub outputs: Vec<Location>,
    /// Whether the kernel is a copy, which is skipped when both sides are the same memory.
    pub is_plain_copy: bool,
    /// The labels of each primitive that the kernel computes.
    pub labels: Vec<Labels>,
}

/// A sequence's inputs and outputs are those of its schedule, with the scratch memory as one more
/// output at the end.
pub struct Sequence(pub Vec<Command>);

impl Command {
    /// Whether this command has nothing to do in the given launch of its sequence.
    pub fn is_idle(&self, whole: &Launch) -> bool {
        self.is_plain_copy && self.inputs[0].resolve(whole) == self.outputs[0].resolve(whole)
    }

    /// # Safety
    /// As for [`Kernel::launch`] of the whole sequence, whose earlier commands must have
    /// been launched.
    pub unsafe fn launch(&self, whole: &mut Launch) -> Result<()> {
        if self.is_idle(whole) {
            return Ok(());
        }
        let mut addresses = SmallVec::<[Address; 16]>::new();
        self.inputs.iter().chain(&self.outputs).for_each(|it| addresses.push(it.resolve(whole)));
        let (inputs, outputs) = addresses.split_at(self.inputs.len());
        let mut launch = Launch { inputs, outputs, queued: whole.queued, ..*whole };
        // SAFETY: the schedule has placed the operands as the kernel expects them.
        unsafe { self.kernel.launch(&mut launch) }.map_err(|error| self.labels[0].blame(error))
    }
}

impl Location {
    fn resolve(&self, whole: &Launch) -> Address {
        self.base(whole).wrapping_add_signed(self.first)
    }

    /// The addresses of its buffer, in the given launch of its sequence.
    pub fn extent(&self, whole: &Launch) -> Range<Address> {
        self.base(whole) + self.buffer.start..self.base(whole) + self.buffer.end
    }

    fn base(&self, whole: &Launch) -> Address {
        match self.home {
            Some(Home::Input(index)) => whole.inputs[index],
            Some(Home::Output(index)) => whole.outputs[index],
            Some(Home::Scratch) => whole.outputs[whole.outputs.len() - 1],
            None => 0,
        }
    }
}

impl Kernel for Sequence {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        // SAFETY: the contract is this function's own.
        self.0.iter().try_for_each(|command| unsafe { command.launch(launch) })
    }

    fn is_repeatable(&self) -> bool {
        self.0.iter().all(|command| command.kernel.is_repeatable())
    }

    fn launches(&self) -> usize {
        self.0.iter().map(|command| command.kernel.launches()).fold(0, usize::saturating_add)
    }
}
