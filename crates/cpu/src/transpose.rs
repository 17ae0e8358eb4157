//! Transposing copies, whose source and target are contiguous along different axes. They are done
//! in blocks that fit the cache.
//!
//! Short axes are joined until each side has a long run of adjacent elements, which makes any such
//! copy a stack of matrix transpositions with unevenly spaced rows.

use std::marker::PhantomData;
use std::ops::Range;

use backend::{Kernel, Launch, MapTask};
use base::Result;
use engine::parallel;

/// The side of a square block. A narrower block may be up to `LONGEST` long.
const BLOCK: usize = 64;
const LONGEST: usize = 512;
/// The side of a square that is transposed in registers.
const SQUARE: usize = 8;
/// The same with AVX-512, where each row of a square is a whole cache line.
const WIDE_SQUARE: usize = 16;

const FROM: usize = 0;
const TO: usize = 1;

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    /// The strides in the source and in the target, indexed by `FROM` and `TO`.
    strides: [isize; 2],
}

/// Axes that together are contiguous on one side of the copy, innermost first.
struct Run(Vec<Axis>);

impl Run {
    fn len(&self) -> usize {
        self.0.iter().map(|axis| axis.size).product()
    }

    /// If the run is still short, moves into it the axis that continues it on `side`.
    fn extend(&mut self, axes: &mut Vec<Axis>, side: usize) -> bool {
        let len = self.len();
        let next = axes.iter().position(|axis| axis.strides[side] == len as isize && len < BLOCK);
        next.map(|next| self.0.push(axes.remove(next))).is_some()
    }

    fn offset(&self, mut position: usize, side: usize) -> isize {
        let term = |axis: &Axis| {
            let index = position % axis.size;
            position /= axis.size;
            index as isize * axis.strides[side]
        };
        self.0.iter().map(term).sum()
    }

    fn offsets(&self, mut positions: Range<usize>, side: usize, offsets: &mut Vec<isize>) {
        let Axis { size, strides } = self.0[0];
        offsets.clear();
        while !positions.is_empty() {
            let first = self.offset(positions.start, side);
            let count = (size - positions.start % size).min(positions.len());
            offsets.extend((0..count as isize).map(|i| first + i * strides[side]));
            positions.start += count;
        }
    }
}

pub struct Layout {
    /// For each side, the run of axes that is contiguous on that side.
    runs: [Run; 2],
    stack: Run,
    /// The offsets of the first element, after reversing the axes along which the source runs
    /// backwards.
    origin: [isize; 2],
    /// The size of the unit that is moved: one element, or a few that are adjacent on both sides.
    element_bytes: usize,
}

impl Layout {
    /// Returns `None` unless the task is a transposing copy.
    pub fn new(task: &MapTask) -> Option<Self> {
        let ([from], [to]) = (&task.inputs[..], &task.outputs[..]) else { return None };
        let (inner, dtype) = (task.sizes.len() - 1, to.dtype);
        let stays_whole = |strides: &[isize]| {
            strides[inner] == 1
                && strides[..inner].iter().all(|it| it % task.sizes[inner] as isize == 0)
        };
        let is_packet = matches!(task.sizes[inner].saturating_mul(dtype.size()), 2 | 4 | 8)
            && stays_whole(&from.strides)
            && stays_whole(&to.strides);
        let (rank, packet) = if is_packet { (inner, task.sizes[inner]) } else { (inner + 1, 1) };
        if !task.is_copy() || from.strides[..rank].last()?.unsigned_abs() <= packet {
            return None;
        }
        let (mut origin, mut axes) = ([0; 2], Vec::new());
        for (index, &size) in task.sizes[..rank].iter().enumerate().rev() {
            let mut strides = [from, to].map(|side| side.strides[index] / packet as isize);
            if strides[FROM] < 0 && strides[TO] != 1 {
                origin = [FROM, TO].map(|side| origin[side] + (size - 1) as isize * strides[side]);
                strides = strides.map(|stride| -stride);
            }
            axes.push(Axis { size, strides });
        }
        let mut runs = [Run(Vec::new()), Run(Vec::new())];
        while runs[TO].extend(&mut axes, TO) | runs[FROM].extend(&mut axes, FROM) {}
        let (stack, element_bytes) = (Run(axes), packet * dtype.size());
        // A map is faster for a stack of tiny matrices.
        let suits = runs.iter().all(|run| run.len() > 1)
            && runs[FROM].len() * runs[TO].len() >= SQUARE * SQUARE;
        suits.then_some(Self { runs, stack, origin, element_bytes })
    }

    /// The kernel moves arrays of bytes, since a unit of several elements need not be aligned.
    pub fn kernel(self) -> Box<dyn Kernel> {
        match self.element_bytes {
            1 => Box::new(Transpose::<[u8; 1]>(self, PhantomData)),
            2 => Box::new(Transpose::<[u8; 2]>(self, PhantomData)),
            4 => Box::new(Transpose::<[u8; 4]>(self, PhantomData)),
            _ => Box::new(Transpose::<[u8; 8]>(self, PhantomData)),
        }
    }
}

struct Transpose<T>(Layout, PhantomData<T>);

impl<T: Copy + Send + Sync> Kernel for Transpose<T> {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let Layout { runs, stack, origin, .. } = &self.0;
        let (source, target) = (launch.inputs[0], launch.outputs[0]);
        let lens = [FROM, TO].map(|side| runs[side].len());
        let block = [TO, FROM].map(|other| (BLOCK * BLOCK / lens[other]).clamp(BLOCK, LONGEST));
        let block = block.map(|len| len / WIDE_SQUARE * WIDE_SQUARE);
        let [down, across] = [FROM, TO].map(|side| lens[side].div_ceil(block[side]));
        let work = stack.len() * lens[FROM] * lens[TO];
        parallel::for_ranges(stack.len() * down * across, work, |blocks| {
            let (mut reads, mut writes, mut listed) = (Vec::new(), Vec::new(), [None; 2]);
            for index in blocks {
                let firsts = [index % down * block[FROM], index / down % across * block[TO]];
                let span = |side: usize| firsts[side]..lens[side].min(firsts[side] + block[side]);
                for (side, other, offsets) in [(TO, FROM, &mut reads), (FROM, TO, &mut writes)] {
                    if listed[side].replace(firsts[side]) != Some(firsts[side]) {
                        runs[side].offsets(span(side), other, offsets);
                    }
                }
                let [from, to] = [FROM, TO].map(|side| {
                    origin[side] + stack.offset(index / down / across, side) + firsts[side] as isize
                });
                let source = (source as *const T).wrapping_offset(from);
                let target = (target as *mut T).wrapping_offset(to);
                // SAFETY: by `launch`'s contract; the two sides differ in layout, so they are
                // apart.
                unsafe { copy_block(source, &reads, target, &writes) };
            }
        });
        Ok(())
    }
}

/// Copies element `i` of the source's row at `reads[j]` to element `j` of the target's at
/// `writes[i]`.
///
/// # Safety
/// All of those must be valid, and the two sides apart.
pub unsafe fn copy_block<T: Copy>(
    source: *const T, reads: &[isize], target: *mut T, writes: &[isize],
) {
    #[cfg(target_arch = "x86_64")]
    if size_of::<T>() == 4 {
        let (source, target, side) = (source.cast(), target.cast(), reads.len().min(writes.len()));
        if side >= WIDE_SQUARE && matches!(base::simd::arch(), pulp::Arch::V4(_)) {
            // SAFETY: the contract is this function's own, and the processor has the instructions.
            return unsafe { copy_wide_squares(source, reads, target, writes) };
        }
        if side >= SQUARE && is_x86_feature_detected!("avx") {
            // SAFETY: as above.
            return unsafe { copy_squares(source, reads, target, writes) };
        }
    }
    // SAFETY: the contract is this function's own.
    let copy = |i: usize, read: isize, j: usize, write: isize| unsafe {
        *target.wrapping_offset(write).wrapping_add(j) =
            *source.wrapping_offset(read).wrapping_add(i);
    };
    if reads.len() < writes.len() {
        for (j, &read) in reads.iter().enumerate() {
            writes.iter().enumerate().for_each(|(i, &write)| copy(i, read, j, write));
        }
    } else {
        for (i, &write) in writes.iter().enumerate() {
            reads.iter().enumerate().for_each(|(j, &read)| copy(i, read, j, write));
        }
    }
}

/// Where squares start along a block's side. The last may overlap the one before it.
#[cfg(target_arch = "x86_64")]
fn starts(len: usize, side: usize) -> impl Iterator<Item = usize> {
    (0..len).step_by(side).map(move |first| first.min(len - side))
}

/// [`copy_block`] for blocks of at least `WIDE_SQUARE` by `WIDE_SQUARE`.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
unsafe fn copy_wide_squares(
    source: *const f32, reads: &[isize], target: *mut f32, writes: &[isize],
) {
    use std::arch::x86_64::*;
    const HALF: usize = WIDE_SQUARE / 2;
    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    let high = _mm512_add_epi32(low, _mm512_set1_epi32(HALF as i32));
    for i in starts(writes.len(), WIDE_SQUARE) {
        for j in starts(reads.len(), WIDE_SQUARE) {
            let (reads, writes) = (&reads[j..][..WIDE_SQUARE], &writes[i..][..WIDE_SQUARE]);
            let mut rows = [_mm512_setzero_ps(); WIDE_SQUARE];
            for (row, &read) in rows.iter_mut().zip(reads) {
                // SAFETY: by the contract of `copy_block`.
                *row = unsafe { _mm512_loadu_ps(source.wrapping_offset(read).wrapping_add(i)) };
            }
            // Each round interleaves the upper rows with the lower, which rotates the bits of an
            // element's position in the square by one place.
            for _ in 0..WIDE_SQUARE.ilog2() {
                let before = rows;
                for row in 0..HALF {
                    let (upper, lower) = (before[row], before[row + HALF]);
                    rows[2 * row] = _mm512_permutex2var_ps(upper, low, lower);
                    rows[2 * row + 1] = _mm512_permutex2var_ps(upper, high, lower);
                }
            }
            for (&row, &write) in rows.iter().zip(writes) {
                // SAFETY: as above.
                unsafe { _mm512_storeu_ps(target.wrapping_offset(write).wrapping_add(j), row) };
            }
        }
    }
}

/// [`copy_block`] for blocks of at least `SQUARE` by `SQUARE`.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx")]
unsafe fn copy_squares(source: *const f32, reads: &[isize], target: *mut f32, writes: &[isize]) {
    use std::arch::x86_64::*;
    for i in starts(writes.len(), SQUARE) {
        for j in starts(reads.len(), SQUARE) {
            let (reads, writes) = (&reads[j..j + SQUARE], &writes[i..i + SQUARE]);
            // Each half of a register holds a 4 by 4 corner, which needs no shuffle across halves.
            for half in [0, 4] {
                let from = |row: usize| source.wrapping_offset(reads[row]).wrapping_add(i + half);
                // SAFETY: by the contract of `copy_block`.
                let load = |row: usize| unsafe { _mm256_loadu2_m128(from(row + 4), from(row)) };
                let (a, b, c, d) = (load(0), load(1), load(2), load(3));
                let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                let rows = [
                    _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
                    _mm256_shuffle_ps::<0xee>(ab_low, cd_low),
                    _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
                    _mm256_shuffle_ps::<0xee>(ab_high, cd_high),
                ];
                for (row, &write) in rows.into_iter().zip(&writes[half..]) {
                    // SAFETY: as above.
                    unsafe { _mm256_storeu_ps(target.wrapping_offset(write).wrapping_add(j), row) };
                }
            }
        }
    }
}
