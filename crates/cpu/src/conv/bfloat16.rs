//! Convolution of bfloat16 with AVX-512's dot products, which sum in float32. These instructions
//! treat numbers below 1.2e-38, the denormal ones, as zero.
//!
//! They are written as assembly because their intrinsics could not be inlined into kernels that
//! are compiled for plain AVX-512.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;
use half::bf16;
use pulp::{Arch, Simd, WithSimd};

use super::element::{Element, multiplies_bfloat16};

const LANES: usize = 16;

impl Element for bf16 {
    type Sum = f32;

    #[inline(always)]
    fn dispatch(kernel: impl WithSimd<Output = ()>) {
        match base::simd::arch() {
            Arch::V4(simd) if multiplies_bfloat16() => Simd::vectorize(simd, kernel),
            _ => unreachable!("on other processors, lowering widens bfloat16"),
        }
    }

    #[inline(always)]
    fn dot<S: Simd>(_: S, [a, b]: [S::f32s; 2], sums: S::f32s) -> S::f32s {
        // SAFETY: `dispatch` has checked the processor.
        cast(unsafe { dot(cast(sums), cast(a), cast(b)) })
    }

    #[inline(always)]
    unsafe fn read_sums<S: Simd>(_: S, from: *const Self, len: usize) -> S::f32s {
        // SAFETY: as above, and by this function's contract.
        unsafe {
            let halves = match len {
                LANES => _mm256_loadu_si256(from.cast()),
                _ => _mm256_maskz_loadu_epi16((1 << len) - 1, from.cast()),
            };
            cast(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(halves)))
        }
    }

    #[inline(always)]
    unsafe fn write_sums<S: Simd>(_: S, to: *mut Self, len: usize, sums: S::f32s) {
        // SAFETY: as above.
        unsafe {
            let halves = rounded(cast(sums));
            match len {
                LANES => _mm256_storeu_si256(to.cast(), halves),
                _ => _mm256_mask_storeu_epi16(to.cast(), (1 << len) - 1, halves),
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn dot(mut sums: __m512, a: __m512, b: __m512) -> __m512 {
    // SAFETY: the instruction uses only these registers.
    unsafe {
        asm!(
            "vdpbf16ps {}, {}, {}",
            inout(zmm_reg) sums, in(zmm_reg) a, in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// Rounds to the nearest bfloat16, and ties to even.
#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn rounded(floats: __m512) -> __m256i {
    let halves;
    // SAFETY: the instruction uses only these registers.
    unsafe {
        asm!(
            "vcvtneps2bf16 {}, {}",
            lateout(ymm_reg) halves, in(zmm_reg) floats,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    halves
}
