//! Run-time choice of the instruction set.

use once_cell::sync::Lazy;
use pulp::{Arch, Simd, WithSimd};

static ARCH: Lazy<Arch> = Lazy::new(|| {
    // `MXRS_CPU_ISA` caps the choice, so that one machine can test every path.
    match super::env::get::<String>("MXRS_CPU_ISA").map(|name| name.to_lowercase()).as_deref() {
        Some("portable") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Some("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    }
});

/// The widest of AVX-512, AVX2 and NEON that this processor has.
#[inline]
pub fn arch() -> Arch {
    *ARCH
}

pub fn arch_name() -> &'static str {
    match arch() {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        Arch::V3(_) => "AVX2",
        #[cfg(target_arch = "aarch64")]
        Arch::Neon(_) => "NEON",
        _ => "portable code",
    }
}

/// Runs `body` compiled for [`arch`]. Only code inlined into it benefits, so mark the closure and
/// what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    arch().dispatch(body)
}

/// Whether the code being compiled has a fused multiply-add. Emulating one would be far slower than
/// a product and a sum.
#[derive(Clone, Copy)]
pub struct Fma(pub bool);

/// Like [`vectorized`], and tells `body` what it is compiled for.
#[inline(always)]
pub fn vectorized_with<R>(body: impl FnOnce(Fma) -> R) -> R {
    struct Call<F>(F);

    impl<R, F: FnOnce(Fma) -> R> WithSimd for Call<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> R {
            // All of the vector instruction sets have it.
            (self.0)(Fma(size_of::<S::f32s>() > size_of::<f32>()))
        }
    }

    arch().dispatch(Call(body))
}

pub const CACHE_LINE: usize = 64;

/// Hints that a cache line will be read soon. The address need not be valid.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T1);
    }
}

/// Goes in a loop whose body already works on a vector's worth of elements. Without it, for AVX-512
/// the compiler vectorises across the iterations too, with gathers and scatters that are far slower.
#[inline(always)]
pub fn keep_iterations_apart() {
    // SAFETY: there is no instruction.
    unsafe { std::arch::asm!("", options(nomem, nostack, preserves_flags)) };
}

/// Fully unrolls a loop over up to six constant indices, which the compiler does not promise for a
/// `for` loop. An array stays in registers only if every index into it is constant.
#[macro_export]
macro_rules! unroll {
    ($outer:ident in $rows:ident, $inner:ident in $columns:ident, $body:block) => {
        unroll!($outer in $rows, { unroll!($inner in $columns, $body) })
    };
    ($index:ident in $count:ident, $body:block) => {
        unroll!($index in $count, $body, 0 1 2 3 4 5)
    };
    ($index:ident in $count:ident, $body:block, $($value:literal)+) => {{
        const { assert!($count <= 6) };
        $(if const { $value < $count } {
            let $index: usize = $value;
            $body
        })+
    }};
}

/// Truncates a float to an integer of `size` bytes. As on x86-64, NaN and values out of range give
/// the lowest int64, or for any narrower integer the lowest int32. It is written to vectorise.
#[inline(always)]
pub fn truncate(x: f64, size: usize) -> i64 {
    let lowest = if size == size_of::<i64>() { i64::MIN } else { i32::MIN.into() } as f64;
    let fitting = std::hint::select_unpredictable(x.abs() < -lowest, x, lowest);
    // SAFETY: the value is in range.
    unsafe { fitting.to_int_unchecked() }
}

/// [`truncate`] for int32, which more processors have a vector instruction for.
#[inline(always)]
pub fn truncate_to_i32(x: f64) -> i32 {
    let lowest = f64::from(i32::MIN);
    let fitting = std::hint::select_unpredictable(x.abs() < -lowest, x, lowest);
    // SAFETY: the value is in range.
    unsafe { fitting.to_int_unchecked() }
}
