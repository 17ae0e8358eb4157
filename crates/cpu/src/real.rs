//! The element types that kernels compute in.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;
use pulp::Simd;

/// float32, float64 or int64; for a maximum, also an 8-bit integer.
pub trait Wide: Pod + PartialOrd + Send + Sync {
    const ZERO: Self;
    const ONE: Self;
    const LOWEST: Self;
    const HIGHEST: Self;

    /// Addition, which wraps for integers.
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// The larger of the two, or NaN if either is NaN.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        (if other > self { other } else { self }).or_nan(other)
    }

    /// The smaller of the two, or NaN if either is NaN.
    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        (if other < self { other } else { self }).or_nan(other)
    }

    /// This number, or some NaN if `other` is one. It works on bits because the compiler would turn
    /// a choice between the two into a masked store, which is very slow on some processors.
    fn or_nan(self, other: Self) -> Self;
}

macro_rules! wide {
    ($type:ty, $bits:ty, $lowest:ident, $highest:ident, $plus:ident, $times:ident) => {
        impl Wide for $type {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const LOWEST: Self = Self::$lowest;
            const HIGHEST: Self = Self::$highest;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.$plus(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.$times(other)
            }

            #[inline(always)]
            fn or_nan(self, other: Self) -> Self {
                let mask = <$bits>::from(Wide::is_nan(other)).wrapping_neg();
                bytemuck::cast(bytemuck::cast::<_, $bits>(self) | mask >> 1)
            }
        }
    };
}

wide!(f32, u32, NEG_INFINITY, INFINITY, add, mul);
wide!(f64, u64, NEG_INFINITY, INFINITY, add, mul);
wide!(i64, u64, MIN, MAX, wrapping_add, wrapping_mul);
wide!(i8, u8, MIN, MAX, wrapping_add, wrapping_mul);
wide!(u8, u8, MIN, MAX, wrapping_add, wrapping_mul);

/// `c = alpha c + beta a b`. It takes m, n and k; `c`, `a` and `b`, each with its two strides; alpha
/// and beta; and whether to conjugate `a` and `b`.
#[rustfmt::skip]
pub type SmallProduct<T> = unsafe fn(
    usize, usize, usize, *mut T, isize, isize, *const T, isize, isize, *const T, isize, isize,
    T, T, bool, bool,
);

/// float32 or float64, with its vector operations on any instruction set.
pub trait Real: Wide + Sub<Output = Self> + Div<Output = Self> {
    type Vector<S: Simd>: Pod;

    /// The product of small matrices, from the `nano-gemm` crate.
    const SMALL_PRODUCT: SmallProduct<Self>;

    fn from_f64(value: f64) -> Self;
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn add_vectors<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `a * b + c`, fused where the processor can.
    fn multiply_add<S: Simd>(
        simd: S, factors: [Self::Vector<S>; 2], c: Self::Vector<S>,
    ) -> Self::Vector<S>;
    /// Clamps each lane to the bounds. NaN passes through.
    fn clamp_vector<S: Simd>(simd: S, x: Self::Vector<S>, bounds: [Self; 2]) -> Self::Vector<S>;
    /// Loads a vector from the start of `from`, padded with zeros if that is too short.
    fn load<S: Simd>(simd: S, from: &[Self]) -> Self::Vector<S>;
    /// Stores as many lanes as fit in `to`.
    fn store<S: Simd>(simd: S, to: &mut [Self], vector: Self::Vector<S>);

    #[inline(always)]
    fn lanes<S: Simd>() -> usize {
        size_of::<Self::Vector<S>>() / size_of::<Self>()
    }

    /// [`load`](Self::load) without a check of bounds.
    ///
    /// # Safety
    /// `len` elements must be there to read.
    #[inline(always)]
    unsafe fn read<S: Simd>(simd: S, from: *const Self, len: usize) -> Self::Vector<S> {
        // SAFETY: by the contract above.
        Self::load(simd, unsafe { std::slice::from_raw_parts(from, len) })
    }

    /// [`store`](Self::store) without a check of bounds.
    ///
    /// # Safety
    /// `len` elements must be there to write.
    #[inline(always)]
    unsafe fn write<S: Simd>(simd: S, to: *mut Self, len: usize, vector: Self::Vector<S>) {
        // SAFETY: by the contract above.
        Self::store(simd, unsafe { std::slice::from_raw_parts_mut(to, len) }, vector);
    }
}

macro_rules! real {
    ($type:ty, $small:ident, $vector:ident: $splat:ident $add:ident $fma:ident $min:ident $max:ident $less:ident $select:ident $load:ident $store:ident) => {
        impl Real for $type {
            type Vector<S: Simd> = S::$vector;

            const SMALL_PRODUCT: SmallProduct<Self> = nano_gemm::planless::$small;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn add_vectors<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn multiply_add<S: Simd>(
                simd: S, [a, b]: [S::$vector; 2], c: S::$vector,
            ) -> S::$vector {
                simd.$fma(a, b, c)
            }

            #[inline(always)]
            fn clamp_vector<S: Simd>(simd: S, x: S::$vector, [low, high]: [Self; 2]) -> S::$vector {
                let (low, high) = (simd.$splat(low), simd.$splat(high));
                if cfg!(target_arch = "x86_64") && Self::lanes::<S>() > 1 {
                    // These instructions give their second operand if it is NaN.
                    return simd.$min(high, simd.$max(low, x));
                }
                let x = simd.$select(simd.$less(x, low), low, x);
                simd.$select(simd.$less(high, x), high, x)
            }

            #[inline(always)]
            fn load<S: Simd>(simd: S, from: &[Self]) -> S::$vector {
                match from.get(..Self::lanes::<S>()) {
                    Some(lanes) => bytemuck::pod_read_unaligned(bytemuck::cast_slice(lanes)),
                    None => simd.$load(from),
                }
            }

            #[inline(always)]
            fn store<S: Simd>(simd: S, to: &mut [Self], vector: S::$vector) {
                match to.get_mut(..Self::lanes::<S>()) {
                    Some(lanes) => lanes.copy_from_slice(bytemuck::cast_slice(&[vector])),
                    None => simd.$store(to, vector),
                }
            }
        }
    };
}

real!(f32, execute_f32, f32s: splat_f32s add_f32s mul_add_e_f32s min_f32s max_f32s less_than_f32s select_f32s partial_load_f32s partial_store_f32s);
real!(f64, execute_f64, f64s: splat_f64s add_f64s mul_add_e_f64s min_f64s max_f64s less_than_f64s select_f64s partial_load_f64s partial_store_f64s);
