//! Applies a convolution's epilogue to its sums while they are in registers.

use backend::{Epilogue, Role};
use base::simd::{CACHE_LINE, prefetch};
use base::unroll;
use pulp::Simd;

use super::element::{Element, Sums};
use crate::real::Real;

/// An epilogue with its operands.
#[derive(Clone, Copy)]
pub struct Finish<'a, T: Element> {
    bias: Option<&'a [T]>,
    residual: Option<&'a [T]>,
    bounds: Option<[T::Sum; 2]>,
}

/// Where some sums lie in the output.
#[derive(Clone, Copy)]
pub struct Patch<T> {
    pub output: *mut T,
    /// The first sum's offset in the output, and its channel.
    pub offset: usize,
    pub channel: usize,
    /// The distance between rows in elements, and the number of channels in each row.
    pub step: usize,
    pub channels: usize,
    /// Whether the output holds earlier terms of the same sums.
    pub resumes: bool,
}

impl<'a, T: Element> Finish<'a, T> {
    pub const NOTHING: Self = Self { bias: None, residual: None, bounds: None };

    pub(super) fn new(epilogue: &Epilogue, inputs: &[&'a [u8]]) -> Self {
        let operand =
            |role| epilogue.position(role).map(|input| bytemuck::cast_slice(inputs[input]));
        Self {
            bias: operand(Role::Bias),
            residual: operand(Role::Residual),
            bounds: epilogue.clamp.map(|_| epilogue.bounds().map(Real::from_f64)),
        }
    }

    /// Prefetches what storing `rows` of a patch will read and write.
    #[inline(always)]
    pub fn prefetch(&self, patch: Patch<T>, rows: usize) {
        for array in [patch.output.cast_const()].into_iter().chain(self.residual.map(<[T]>::as_ptr))
        {
            for row in (0..rows).map(|row| array.wrapping_add(patch.offset + row * patch.step)) {
                let channels = (0..patch.channels).step_by(CACHE_LINE / size_of::<T>());
                channels.for_each(|channel| prefetch(row.wrapping_add(channel)));
            }
        }
    }

    /// Applies the epilogue to the sums and stores them.
    ///
    /// # Safety
    /// The patch must lie in the output, and no other thread may use it.
    #[inline(always)]
    pub unsafe fn store<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self, simd: S, patch: Patch<T>, sums: [[Sums<T, S>; VECTORS]; ROWS],
    ) {
        let lanes = T::Sum::lanes::<S>();
        if patch.channels == VECTORS * lanes {
            // SAFETY: the contract is this function's own.
            return unsafe { self.store_vectors(simd, patch, sums, lanes) };
        }
        // Only this copy is indexed at run time, so the sums themselves can stay in registers.
        let copy = sums;
        // SAFETY: as above.
        unsafe { self.store_partly(simd, patch, copy.as_flattened(), VECTORS) };
    }

    /// [`store`](Self::store) for a patch that does not fill its rows of `vectors`.
    #[inline(never)]
    unsafe fn store_partly<S: Simd>(
        &self, simd: S, patch: Patch<T>, sums: &[Sums<T, S>], vectors: usize,
    ) {
        let lanes = T::Sum::lanes::<S>();
        simd.vectorize(
            #[inline(always)]
            || {
                for (row, sums) in sums.chunks(vectors).enumerate() {
                    for (first, &sum) in (0..patch.channels).step_by(lanes).zip(sums) {
                        let offset = patch.offset + row * patch.step + first;
                        let part = Patch { offset, channel: patch.channel + first, ..patch };
                        let len = lanes.min(patch.channels - first);
                        // SAFETY: the contract is this function's own.
                        unsafe { self.store_vectors(simd, part, [[sum]], len) };
                    }
                }
            },
        );
    }

    /// [`store`](Self::store) for `len` lanes of each vector.
    #[inline(always)]
    unsafe fn store_vectors<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self, simd: S, patch: Patch<T>, mut sums: [[Sums<T, S>; VECTORS]; ROWS], len: usize,
    ) {
        let (lanes, output) = (T::Sum::lanes::<S>(), patch.output.wrapping_add(patch.offset));
        macro_rules! add {
            ($first:expr, $step:expr) => {
                unroll!(row in ROWS, v in VECTORS, {
                    let addend = T::read_sums(simd, $first.add(row * $step + v * lanes), len);
                    sums[row][v] = T::Sum::add_vectors(simd, sums[row][v], addend);
                })
            };
        }
        // SAFETY: the bias has the output's channels, and the residual its shape.
        unsafe {
            if patch.resumes {
                add!(output, patch.step);
            }
            if let Some(bias) = self.bias {
                add!(bias.as_ptr().add(patch.channel), 0);
            }
            if let Some(residual) = self.residual {
                add!(residual.as_ptr().add(patch.offset), patch.step);
            }
            if let Some(bounds) = self.bounds {
                unroll!(row in ROWS, v in VECTORS, {
                    sums[row][v] = T::Sum::clamp_vector(simd, sums[row][v], bounds);
                });
            }
            unroll!(row in ROWS, v in VECTORS, {
                T::write_sums(simd, output.add(row * patch.step + v * lanes), len, sums[row][v]);
            });
        }
    }
}
