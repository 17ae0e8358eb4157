//! Kernels whose bodies take their operands as slices.

use backend::{Kernel, Launch, Operand, Task};
use base::Result;
use bytemuck::Pod;
use engine::random::RngOffset;
use engine::{heap, parallel};
use smallvec::SmallVec;

/// A kernel's operands as slices.
pub struct Io<'a> {
    pub inputs: SmallVec<[&'a [u8]; 4]>,
    pub output: &'a mut [u8],
    pub further_outputs: Vec<&'a mut [u8]>,
    pub rng: RngOffset,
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

/// A body that allocates `len` elements on each thread. It fails early if there is no room for
/// them.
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
    output_bytes: Vec<usize>,
}

impl OnSlices {
    pub fn new(task: &Task, body: Body) -> Self {
        let input_bytes = task.inputs.iter().map(Operand::extent).collect();
        let outputs = [&task.output].into_iter().chain(&task.further_outputs);
        Self { body, input_bytes, output_bytes: outputs.map(|ty| ty.bytes()).collect() }
    }
}

impl Kernel for OnSlices {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        use std::slice::{from_raw_parts, from_raw_parts_mut};
        let inputs = launch.inputs.iter().zip(&self.input_bytes);
        let outputs = launch.outputs.iter().zip(&self.output_bytes);
        // SAFETY: by `launch`'s contract the operands have these extents, and the outputs are
        // apart.
        let (inputs, mut outputs) = unsafe {
            (
                inputs.map(|(&at, &len)| from_raw_parts(at as *const u8, len)).collect(),
                outputs.map(|(&at, &len)| from_raw_parts_mut(at as *mut u8, len)),
            )
        };
        let output = outputs.next().unwrap_or_default();
        (self.body)(Io { inputs, output, further_outputs: outputs.collect(), rng: launch.rng })
    }
}
