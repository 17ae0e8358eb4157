//! The types that a convolution's operands and result are stored in.

use base::simd;
use bytemuck::Pod;
use pulp::{Simd, WithSimd};

use crate::real::Real;

/// A vector of the sums of a convolution of `T`.
pub type Sums<T, S> = <<T as Element>::Sum as Real>::Vector<S>;

pub trait Element: Pod + Send + Sync {
    /// The type that products are summed in.
    type Sum: Real;

    /// How many elements fit in a lane of sums. [`dot`](Self::dot) takes that many channels at once.
    const PER_LANE: usize = size_of::<Self::Sum>() / size_of::<Self>();

    /// Runs a kernel on the instruction set that the other functions need.
    fn dispatch(kernel: impl WithSimd<Output = ()>);

    /// Adds to each lane of `sums` the products of the elements in that lane of the factors.
    fn dot<S: Simd>(simd: S, factors: [Sums<Self, S>; 2], sums: Sums<Self, S>) -> Sums<Self, S>;

    /// Loads `len` elements into a lane each.
    ///
    /// # Safety
    /// They must be there to read, and be no more than the lanes.
    unsafe fn read_sums<S: Simd>(simd: S, from: *const Self, len: usize) -> Sums<Self, S>;

    /// Stores the first `len` lanes, rounded to this type.
    ///
    /// # Safety
    /// The elements must be there to write, and be no more than the lanes.
    unsafe fn write_sums<S: Simd>(simd: S, to: *mut Self, len: usize, sums: Sums<Self, S>);
}

impl<T: Real> Element for T {
    type Sum = T;

    #[inline(always)]
    fn dispatch(kernel: impl WithSimd<Output = ()>) {
        simd::arch().dispatch(kernel);
    }

    #[inline(always)]
    fn dot<S: Simd>(simd: S, factors: [T::Vector<S>; 2], sums: T::Vector<S>) -> T::Vector<S> {
        T::multiply_add(simd, factors, sums)
    }

    #[inline(always)]
    unsafe fn read_sums<S: Simd>(simd: S, from: *const T, len: usize) -> T::Vector<S> {
        // SAFETY: the contract is this function's own.
        unsafe { T::read(simd, from, len) }
    }

    #[inline(always)]
    unsafe fn write_sums<S: Simd>(simd: S, to: *mut T, len: usize, sums: T::Vector<S>) {
        // SAFETY: the contract is this function's own.
        unsafe { T::write(simd, to, len, sums) }
    }
}

/// Whether convolutions are computed on bfloat16 as it is stored, instead of on float32 copies.
///
/// AMD's processors multiply pairs of bfloat16 as fast as single float32. Intel's have the
/// instruction too, but run it too slowly to gain; they are the ones without SSE4a.
pub fn multiplies_bfloat16() -> bool {
    #[cfg(target_arch = "x86_64")]
    if let pulp::Arch::V4(_) = simd::arch() {
        return is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("sse4a");
    }
    false
}
