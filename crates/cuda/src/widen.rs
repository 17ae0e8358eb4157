//! Widens half types outside any plan, for a stream that must not wait for the compute stream.

use base::{Result, Type};
use engine::Address;
use engine::gpu::{Gpu, Stream};

use super::embedded::{WIDEN, specialize};
use super::for_gpu;
use super::module::Grid;

/// Queues the conversion of an array of this type to its widened dtype.
///
/// # Safety
/// Both ranges must be valid on the GPU and apart, until the stream has passed.
pub unsafe fn widen_on(
    gpu: &Gpu, stream: &Stream, ty: &Type, from: Address, to: Address,
) -> Result<()> {
    let source = specialize(WIDEN, ty.dtype, ty.count(), 1);
    let function = for_gpu(gpu.id)?.function(&source, c"widen_all")?;
    let (shape, arguments) = (Grid::covering(ty.count()).shape()?, [from, to, ty.count()]);
    // SAFETY: by the contract above; these are the kernel's arguments, and `function` has made the
    // device current.
    unsafe { function.launch_on(stream, shape, bytemuck::cast_slice(&arguments)) }
}
