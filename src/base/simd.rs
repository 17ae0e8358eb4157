//! Run-time choice of the instruction set.

use once_cell::sync::Lazy;
use pulp::Arch;

static ARCH: Lazy<Arch> = Lazy::new(|| {
    // `MXRS_CPU_ISA` caps the choice, so that one machine can test every path.
    match super::env::get::<String>("MXRS_CPU_ISA").as_deref() {
        Some("portable") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Some("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    }
});

/// The widest of AVX-512, AVX2 and NEON that this processor has.
pub fn arch() -> Arch {
    *ARCH
}

/// Runs `body` compiled for [`arch`]. Only code inlined into it benefits, so mark the closure and
/// what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    arch().dispatch(body)
}
