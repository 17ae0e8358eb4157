//! Applies the epilogue of an integer convolution to its int32 sums.

use std::ops::Range;

use backend::{Epilogue, Role, Task};
use base::DType;
use base::simd::vectorized;
use bytemuck::Pod;
use engine::Address;

use crate::Io;

const LANES: usize = 16;

/// The operands of an epilogue. Those that a task lacks are empty.
pub struct Finish<'a> {
    scale: &'a [f32],
    bias: &'a [f32],
    /// The two bounds, and the residual's weight.
    limits: &'a [f32],
    residual: &'a [u8],
    output: Address,
    channels: usize,
}

impl<'a> Finish<'a> {
    pub fn new(io: Io<'a>, epilogue: Epilogue, channels: usize) -> Self {
        let floats = |role| epilogue.position(role).map_or(&[][..], |input| io.input::<f32>(input));
        Self {
            scale: floats(Role::Scale),
            bias: floats(Role::Bias),
            limits: floats(Role::Limits),
            residual: epilogue.position(Role::Residual).map_or(&[], |input| io.inputs[input]),
            channels,
            output: io.output.as_mut_ptr() as Address,
        }
    }
}

/// The sums of some channels of some pixels, in rows that lie `width` apart.
pub struct Patch<'a> {
    pub sums: &'a [i32],
    pub width: usize,
    pub pixels: Range<usize>,
    pub filters: Range<usize>,
}

/// Applies the epilogue to a patch and stores it. The patch must lie in the output, and no other
/// thread may be writing it.
pub type Writer = unsafe fn(&Finish, &Patch);

pub fn writer(task: &Task) -> Writer {
    fn by_residual<T: Output>(task: &Task) -> Writer {
        match task.epilogue.position(Role::Residual).map(|input| task.inputs[input].ty.dtype) {
            None => requantize::<T, u8, false>,
            Some(DType::U8) => requantize::<T, u8, true>,
            Some(DType::I8) => requantize::<T, i8, true>,
            Some(_) => requantize::<T, f32, true>,
        }
    }

    match task.output.dtype {
        DType::I32 => copy,
        DType::F32 => by_residual::<f32>(task),
        _ => by_residual::<u8>(task),
    }
}

trait Output: Pod {
    fn narrow(value: f32) -> Self;
}

impl Output for f32 {
    #[inline(always)]
    fn narrow(value: f32) -> Self {
        value
    }
}

/// This also serves int8, whose bits are the same.
impl Output for u8 {
    /// Adding 1.5 × 2²³ rounds half to even, and leaves the integer in the lowest bits.
    #[inline(always)]
    fn narrow(value: f32) -> Self {
        (value + 12_582_912.0).to_bits() as u8
    }
}

unsafe fn copy(finish: &Finish, patch: &Patch) {
    for (pixel, sums) in patch.pixels.clone().zip(patch.sums.chunks(patch.width)) {
        let (sums, offset) =
            (&sums[..patch.filters.len()], pixel * finish.channels + patch.filters.start);
        // SAFETY: by the contract of `Writer`.
        unsafe { (finish.output as *mut i32).add(offset).copy_from(sums.as_ptr(), sums.len()) };
    }
}

unsafe fn requantize<T: Output, R: Pod + Into<f32>, const ADDS: bool>(
    finish: &Finish, patch: &Patch,
) {
    vectorized(
        #[inline(always)]
        || {
            let whole = patch.filters.len() / LANES * LANES;
            // SAFETY: by the contract of `Writer`.
            unsafe {
                for column in (0..whole).step_by(LANES) {
                    columns::<T, R, ADDS, LANES>(finish, patch, column);
                }
                for column in whole..patch.filters.len() {
                    columns::<T, R, ADDS, 1>(finish, patch, column);
                }
            }
        },
    );
}

/// Applies the epilogue to `N` of the patch's columns.
#[inline(always)]
unsafe fn columns<T: Output, R: Pod + Into<f32>, const ADDS: bool, const N: usize>(
    finish: &Finish, patch: &Patch, column: usize,
) {
    #[inline(always)]
    fn lanes<T: Copy, const N: usize>(values: &[T], first: usize) -> [T; N] {
        *values[first..].first_chunk().expect("the operands cover the output")
    }

    let channel = patch.filters.start + column;
    let (scale, bias) = (lanes::<_, N>(finish.scale, channel), lanes::<_, N>(finish.bias, channel));
    let [low, high, weight] = lanes(finish.limits, 0);
    let residual: &[R] = if ADDS { bytemuck::cast_slice(finish.residual) } else { &[] };
    for (row, pixel) in patch.pixels.clone().enumerate() {
        let offset = pixel * finish.channels + channel;
        let sums = lanes::<_, N>(patch.sums, row * patch.width + column);
        let added = if ADDS { lanes(residual, offset) } else { [R::zeroed(); N] };
        let mut results = [T::zeroed(); N];
        for lane in 0..N {
            let mut y = sums[lane] as f32 * scale[lane] + bias[lane];
            if ADDS {
                y += added[lane].into() * weight;
            }
            y = if y < low { low } else { y };
            results[lane] = T::narrow(if y > high { high } else { y });
        }
        // SAFETY: by the contract of `Writer`.
        unsafe { (finish.output as *mut T).add(offset).cast::<[T; N]>().write_unaligned(results) };
    }
}
