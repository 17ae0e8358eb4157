//! Kernels whose bodies take their operands as slices.

use backend::{Kernel, Launch, Operand, Task};
use base::Result;
use bytemuck::Pod;
use engine::random::Ticket;
use engine::{heap, parallel};
use smallvec::SmallVec;

/// A kernel's operands as slices.
pub struct Io<'a> {
    pub inputs: SmallVec<[&'a [u8]; 4]>,
    pub output: &'a mut [u8],
    pub ticket: Ticket,
}

impl<'a> Io<'a> {
    pub fn input<T: Pod>(&self, index: usize) -> &'a [T] {
        bytemuck::cast_slice(self.inputs[index])
    }

    pub fn output<T: Pod>(self) -> &'a mut [T] {
        bytemuck::cast_slice_mut(self.output)
    }
}

pub type Body = Box<dyn Fn(Io) -> Result<()> + Send + Sync>;

pub fn body(run: impl Fn(Io) -> Result<()> + Send + Sync + 'static) -> Body {
    Box::new(run)
}

/// A body that cannot fail.
pub fn infallible(run: impl Fn(Io) + Send + Sync + 'static) -> Body {
    body(move |io| {
        run(io);
        Ok(())
    })
}

/// A body that cannot fail if each thread finds room for `len` elements of its own.
pub fn allocating<T>(len: usize, run: impl Fn(Io) + Send + Sync + 'static) -> Body {
    body(move |io| require_room_each::<T>(len).map(|()| run(io)))
}

pub fn require_room_each<T>(len: usize) -> Result<()> {
    heap::require_room::<T>(len.saturating_mul(parallel::threads()))
}

/// Turns addresses into slices, so that the body can be safe code.
pub struct OnSlices {
    body: Body,
    input_bytes: Vec<usize>,
    output_bytes: usize,
}

impl OnSlices {
    pub fn new(task: &Task, body: Body) -> Self {
        let input_bytes = task.inputs.iter().map(Operand::extent).collect();
        Self { body, input_bytes, output_bytes: task.output.bytes() }
    }
}

impl Kernel for OnSlices {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        use std::slice::{from_raw_parts, from_raw_parts_mut};
        let inputs = launch.inputs.iter().zip(&self.input_bytes);
        // SAFETY: by `launch`'s contract the operands have these extents, and the output is apart.
        let (inputs, output) = unsafe {
            (
                inputs.map(|(&at, &len)| from_raw_parts(at as *const u8, len)).collect(),
                launch
                    .outputs
                    .first()
                    .map(|&at| from_raw_parts_mut(at as *mut u8, self.output_bytes)),
            )
        };
        (self.body)(Io { inputs, output: output.unwrap_or_default(), ticket: launch.ticket })
    }
}
