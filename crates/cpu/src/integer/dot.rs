//! The micro-kernels: sums of products of bytes, which are exact on every instruction set.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use base::DType;
use bytemuck::Pod;

use crate::conv::tile::best_width;

/// How many channels one lane multiplies at once.
pub const QUAD: usize = 4;
const MAX_ROWS: usize = 6;
const MAX_WIDTH: usize = 64;
pub const SUMS: usize = MAX_ROWS * MAX_WIDTH;

/// A tile's sums: for each pixel, a panel's width.
#[repr(align(64))]
pub struct Sums(pub [i32; SUMS]);

/// The operands of a micro-kernel: one panel of the filter, and a few pixels.
pub struct Tile<'a> {
    /// For each pixel and then each tap, a pointer to the first channel of the input.
    pub sources: &'a [*const u8],
    pub taps: usize,
    /// The first input channel of the panel's group.
    pub first_channel: usize,
    /// How many consecutive input values one tap reads.
    pub depth: usize,
    pub panel: &'a [i8],
    pub start: [i32; MAX_WIDTH],
}

/// The caller must ensure that each source has `depth` readable bytes from `first_channel` on.
pub type MicroKernel = unsafe fn(&Tile, &mut Sums);

#[derive(Clone, Copy)]
pub enum Isa {
    #[cfg(target_arch = "x86_64")]
    Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    DotProduct,
    Portable,
}

impl Isa {
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        match base::simd::arch() {
            pulp::Arch::V4(_) if is_x86_feature_detected!("avx512vnni") => return Self::Vnni,
            pulp::Arch::V4(_) | pulp::Arch::V3(_) => return Self::Avx2,
            _ => {}
        }
        #[cfg(target_arch = "aarch64")]
        if matches!(base::simd::arch(), pulp::Arch::Neon(_))
            && std::arch::is_aarch64_feature_detected!("dotprod")
        {
            return Self::DotProduct;
        }
        Self::Portable
    }

    /// What the kernels add to data of this dtype, to bring it into the range that their
    /// instructions take. The weights are always signed.
    pub fn offset(self, data: DType) -> i32 {
        match self {
            #[cfg(target_arch = "aarch64")]
            Self::DotProduct => -128 * i32::from(data == DType::U8),
            _ => 128 * i32::from(data == DType::I8),
        }
    }

    /// The lanes of a vector, and the most vectors in a panel.
    fn vectors(self) -> (usize, usize) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Vnni => (16, 4),
            #[cfg(target_arch = "aarch64")]
            Self::DotProduct => (4, 4),
            _ => (8, 2),
        }
    }

    pub fn panel_width(self, filters: usize) -> usize {
        let (lanes, most) = self.vectors();
        best_width(filters, lanes, most)
    }

    /// The kernels for tiles of 1, 2, … pixels.
    pub fn micro_kernels(self, width: usize, data: DType) -> Vec<MicroKernel> {
        macro_rules! table {
            ($kernel:ident, $rows:tt, $($vectors:literal)+) => {
                match (width / self.vectors().0, self.offset(data) != 0) {
                    $(($vectors, false) => table!(@ $kernel, $rows, $vectors, false),
                    ($vectors, true) => table!(@ $kernel, $rows, $vectors, true),)+
                    _ => unreachable!("`panel_width` chose for this instruction set"),
                }
            };
            (@ $kernel:ident, [$($rows:literal)+], $vectors:literal, $offset:literal) => {
                vec![$($kernel::<$rows, $vectors, $offset> as MicroKernel),+]
            };
        }
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Vnni => table!(vnni, [1 2 3 4 5 6], 1 2 3 4),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => table!(avx2, [1 2 3 4], 1 2),
            #[cfg(target_arch = "aarch64")]
            Self::DotProduct => table!(dot_product, [1 2 3 4 5 6], 1 2 3 4),
            Self::Portable => table!(portable, [1 2], 1 2),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn vnni<const ROWS: usize, const VECTORS: usize, const OFFSET: bool>(
    tile: &Tile, sums: &mut Sums,
) {
    let splat = |quad| match OFFSET {
        true => _mm512_xor_si512(_mm512_set1_epi32(quad), _mm512_set1_epi8(i8::MIN)),
        false => _mm512_set1_epi32(quad),
    };
    // SAFETY: by the contract of `MicroKernel`.
    unsafe {
        multiply::<_, _, ROWS, VECTORS>(tile, sums, splat, |sum, x, w| {
            _mm512_dpbusd_epi32(sum, x, w)
        })
    }
}

/// AVX2's own product of bytes saturates, so this multiplies even and odd bytes as 16-bit words.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn avx2<const ROWS: usize, const VECTORS: usize, const OFFSET: bool>(
    tile: &Tile, sums: &mut Sums,
) {
    let splat = |quad| {
        let offset = _mm256_set1_epi8(if OFFSET { i8::MIN } else { 0 });
        let x = _mm256_xor_si256(_mm256_set1_epi32(quad), offset);
        (_mm256_and_si256(x, _mm256_set1_epi16(0xFF)), _mm256_srli_epi16::<8>(x))
    };
    let add = |sum, (even, odd), w| {
        let even = _mm256_madd_epi16(even, _mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(w)));
        let odd = _mm256_madd_epi16(odd, _mm256_srai_epi16::<8>(w));
        _mm256_add_epi32(sum, _mm256_add_epi32(even, odd))
    };
    // SAFETY: by the contract of `MicroKernel`.
    unsafe { multiply::<_, _, ROWS, VECTORS>(tile, sums, splat, add) }
}

/// The instruction is written as assembly because its intrinsic is not in stable Rust.
#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon,dotprod")]
unsafe fn dot_product<const ROWS: usize, const VECTORS: usize, const OFFSET: bool>(
    tile: &Tile, sums: &mut Sums,
) {
    let offset = vreinterpretq_s32_s8(vdupq_n_s8(if OFFSET { i8::MIN } else { 0 }));
    let add = |mut sum: int32x4_t, x: int32x4_t, w: int32x4_t| {
        // SAFETY: the instruction uses only these registers.
        unsafe {
            std::arch::asm!(
                "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                inout(vreg) sum, in(vreg) x, in(vreg) w,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sum
    };
    let splat = |quad| veorq_s32(vdupq_n_s32(quad), offset);
    // SAFETY: by the contract of `MicroKernel`.
    unsafe { multiply::<_, _, ROWS, VECTORS>(tile, sums, splat, add) }
}

unsafe fn portable<const ROWS: usize, const VECTORS: usize, const OFFSET: bool>(
    tile: &Tile, sums: &mut Sums,
) {
    #[inline(always)]
    fn add(mut sums: [i32; 8], x: i32, w: [i32; 8]) -> [i32; 8] {
        for shift in [0, 8, 16, 24] {
            let x = i16::from((x >> shift) as u8);
            for (sum, w) in sums.iter_mut().zip(&w) {
                *sum = sum.wrapping_add(i32::from(x) * ((w << (24 - shift)) >> 24));
            }
        }
        sums
    }

    let offset = if OFFSET { i32::from_ne_bytes([0x80; QUAD]) } else { 0 };
    // SAFETY: by the contract of `MicroKernel`.
    unsafe { multiply::<_, _, ROWS, VECTORS>(tile, sums, |quad| quad ^ offset, add) }
}

/// `add(sums, splat(four inputs), four weights for each lane)` gives the next sums.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "counted loops unroll, and keep sums in registers")]
unsafe fn multiply<V: Pod, X: Copy, const ROWS: usize, const VECTORS: usize>(
    tile: &Tile, out: &mut Sums, splat: impl Fn(i32) -> X, add: impl Fn(V, X, V) -> V,
) {
    let &Tile { taps, depth, .. } = tile;
    assert!(size_of::<[[V; VECTORS]; ROWS]>() <= size_of::<Sums>() && depth.is_multiple_of(QUAD));
    assert_eq!(tile.panel.len(), taps * depth / QUAD * size_of::<[V; VECTORS]>());
    let start = &bytemuck::bytes_of(&tile.start)[..size_of::<[V; VECTORS]>()];
    let mut panel = tile.panel.as_ptr().cast::<[V; VECTORS]>();
    // SAFETY: the sizes of `start`, the panel and `out` were just checked, and the caller vouches
    // for the sources.
    unsafe {
        let mut sums = [start.as_ptr().cast::<[V; VECTORS]>().read_unaligned(); ROWS];
        for tap in 0..taps {
            let mut sources = [std::ptr::null(); ROWS];
            for row in 0..ROWS {
                sources[row] = tile.sources[row * taps + tap].add(tile.first_channel).cast::<i32>();
            }
            for quad in 0..depth / QUAD {
                let weights = panel.read_unaligned();
                panel = panel.add(1);
                for row in 0..ROWS {
                    let x = splat(sources[row].add(quad).read_unaligned());
                    for v in 0..VECTORS {
                        sums[row][v] = add(sums[row][v], x, weights[v]);
                    }
                }
            }
        }
        out.0.as_mut_ptr().cast::<[[V; VECTORS]; ROWS]>().write_unaligned(sums);
    }
}
