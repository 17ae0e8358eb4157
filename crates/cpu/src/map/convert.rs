//! Moving elements between arrays and a map's registers, and between dtypes.

use std::convert::identity;
use std::slice;

use base::simd::{CACHE_LINE, keep_iterations_apart, truncate, vectorized};
use base::{Class, DType, Scalar};
use bytemuck::Pod;
use engine::Address;
use half::{bf16, f16};

use super::tiled::STRIP;
use crate::lanes::{LANES, WIDE};
use crate::transpose::copy_block;

/// The type of a register's values. Unlike a [`Class`], it keeps integers in 32 bits where they fit.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    F32,
    F64,
    I32,
    I64,
}

impl Lane {
    #[inline]
    pub fn of(dtype: DType) -> Self {
        match dtype.class() {
            Class::F32 => Self::F32,
            Class::F64 => Self::F64,
            Class::I64 if dtype == DType::I64 => Self::I64,
            Class::I64 => Self::I32,
        }
    }

    pub fn size(self) -> usize {
        if matches!(self, Self::F32 | Self::I32) { 4 } else { 8 }
    }
}

/// An array's element type, with the type that it is computed in.
trait Element: Pod {
    type Register: Register;
    /// Whether a cast to this type tests for zero, as one to bool does, instead of truncating.
    const TESTS_FOR_ZERO: bool = false;

    fn widen(self) -> Self::Register;
    fn narrow(value: Self::Register) -> Self;

    /// Converts as a cast does, keeping the result in a register's type.
    #[inline(always)]
    fn cast_from<R: Register>(value: R) -> Self::Register {
        let converted = match R::IS_FLOAT && !Self::Register::IS_FLOAT {
            true => Self::Register::convert(truncate(value.as_f64(), size_of::<Self>())),
            false => Self::Register::convert(value),
        };
        Self::narrow(converted).widen()
    }
}

trait Register: Pod + PartialEq {
    const IS_FLOAT: bool;

    fn fits_i32(self) -> bool;
    /// # Safety
    /// It must fit.
    unsafe fn as_i32(self) -> i32;
    fn convert<R: Register>(value: R) -> Self;
    fn wrapped_to_i32(self) -> i32;
    fn as_f32(self) -> f32;
    fn as_f64(self) -> f64;
    fn as_i64(self) -> i64;
}

macro_rules! register {
    ($($type:ty: $convert:ident, $to_i32:expr);+) => {$(
        impl Register for $type {
            const IS_FLOAT: bool = 0.5 as $type != 0 as $type;

            #[inline(always)]
            fn fits_i32(self) -> bool { (self > i32::MIN as $type) & (self < i32::MAX as $type) }
            #[inline(always)]
            unsafe fn as_i32(self) -> i32 { $to_i32(self) }
            #[inline(always)]
            fn convert<R: Register>(value: R) -> Self { value.$convert() }
            #[inline(always)]
            fn wrapped_to_i32(self) -> i32 { self as i32 }
            #[inline(always)]
            fn as_f32(self) -> f32 { self as f32 }
            #[inline(always)]
            fn as_f64(self) -> f64 { self as f64 }
            #[inline(always)]
            fn as_i64(self) -> i64 { self as i64 }
        }
    )+};
}

register! {
    // SAFETY: by the contract of `as_i32`.
    f32: as_f32, |x: f32| unsafe { x.to_int_unchecked() };
    // SAFETY: as above.
    f64: as_f64, |x: f64| unsafe { x.to_int_unchecked() };
    i32: wrapped_to_i32, identity;
    i64: as_i64, |x| x as i32
}

macro_rules! element {
    ($($type:ty => $register:ty, $narrow:expr;)+) => {$(
        impl Element for $type {
            type Register = $register;

            #[inline(always)]
            fn widen(self) -> $register { self.into() }
            #[inline(always)]
            fn narrow(value: $register) -> Self { $narrow(value) }
        }
    )+};
}

element! {
    f32 => f32, identity;
    f64 => f64, identity;
    i64 => i64, identity;
    f16 => f32, f16::from_f32;
    i32 => i32, identity;
    i8 => i32, |value| value as i8;
    u8 => i32, |value| value as u8;
}

impl Element for bf16 {
    type Register = f32;

    /// The crate's own conversion also makes each NaN quiet, which takes longer than the rest.
    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    #[inline(always)]
    fn narrow(value: f32) -> Self {
        Self::from_f32(value)
    }
}

/// A byte that is true unless it is zero.
#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Truth(u8);

impl Element for Truth {
    type Register = i32;
    const TESTS_FOR_ZERO: bool = true;

    #[inline(always)]
    fn widen(self) -> i32 {
        (self.0 != 0).into()
    }

    #[inline(always)]
    fn narrow(value: i32) -> Self {
        Self((value != 0).into())
    }

    #[inline(always)]
    fn cast_from<R: Register>(value: R) -> i32 {
        (value != R::zeroed()).into()
    }
}

macro_rules! for_dtype {
    ($dtype:expr, $function:ident $(, $extra:ty)?) => {
        match $dtype {
            DType::F32 => $function::<f32 $(, $extra)?>,
            DType::F64 => $function::<f64 $(, $extra)?>,
            DType::F16 => $function::<f16 $(, $extra)?>,
            DType::BF16 => $function::<bf16 $(, $extra)?>,
            DType::I64 => $function::<i64 $(, $extra)?>,
            DType::I32 => $function::<i32 $(, $extra)?>,
            DType::I8 => $function::<i8 $(, $extra)?>,
            DType::U8 => $function::<u8 $(, $extra)?>,
            DType::Bool => $function::<Truth $(, $extra)?>,
        }
    };
}

/// Equally long rows of an array, which lie one after another in a register.
pub struct Rows<'a> {
    pub base: Address,
    /// Where each row starts, in elements from the base.
    pub starts: &'a [isize],
    pub len: usize,
    pub stride: isize,
}

impl Rows<'_> {
    fn count(&self) -> usize {
        self.starts.len() * self.len
    }
}

/// Moves rows to or from a register. The rows and the register must be valid, and must not overlap.
pub type Transfer = unsafe fn(&Rows, Address);
/// Converts values: `(from, to, len)`. Both registers must be valid. They may be the same register
/// if their lane is the same.
pub type Conversion = unsafe fn(Address, Address, usize);
/// Fills a register: `(value, register, len)`. The register must be valid.
pub type Fill = unsafe fn(Scalar, Address, usize);

/// The function that loads `dtype` into a register, whose lane is the dtype's own or float32.
pub fn loader(dtype: DType, register: Lane) -> Transfer {
    if register == Lane::of(dtype) {
        for_dtype!(dtype, load)
    } else {
        for_dtype!(dtype, load_as, f32)
    }
}

/// The function that stores a register as `dtype`, with the same lanes as for [`loader`].
pub fn storer(dtype: DType, register: Lane) -> Transfer {
    if register == Lane::of(dtype) {
        for_dtype!(dtype, store)
    } else {
        for_dtype!(dtype, store_cast)
    }
}

pub fn filler(dtype: DType) -> Fill {
    for_dtype!(dtype, fill)
}

pub fn conversion(from: Lane, to: DType) -> Conversion {
    match from {
        Lane::F32 => for_dtype!(to, cast, f32),
        Lane::F64 => for_dtype!(to, cast, f64),
        Lane::I32 => for_dtype!(to, cast, i32),
        Lane::I64 => for_dtype!(to, cast, i64),
    }
}

unsafe fn register<'a, R>(address: Address, len: usize) -> &'a mut [R] {
    // SAFETY: the callers' contracts promise a valid register.
    unsafe { slice::from_raw_parts_mut(address as *mut R, len) }
}

unsafe fn load<T: Element>(rows: &Rows, to: Address) {
    // SAFETY: by the contract of `Transfer`.
    unsafe { load_as::<T, T::Register>(rows, to) }
}

unsafe fn load_as<T: Element, R: Register>(rows: &Rows, to: Address) {
    // SAFETY: by the contract of `Transfer`.
    vectorized(
        #[inline(always)]
        || unsafe {
            let Rows { base, starts, len, stride } = *rows;
            let at = |offset: isize| R::convert((base as *const T).offset(offset).read().widen());
            let rows = starts
                .iter()
                .enumerate()
                .map(|(row, &start)| (start, (to as *mut R).add(row * len)));
            match stride {
                0 if len <= LANES => repeat_each::<R, LANES>(starts, len, to as _, at),
                0 => repeat_each::<R, WIDE>(starts, len, to as _, at),
                1 => {
                    for (start, to) in rows {
                        copy_row(to, len, true, |i| at(start + i as isize));
                    }
                }
                -1 => {
                    for (start, to) in rows {
                        copy_row(to, len, true, |i| at(start - i as isize));
                    }
                }
                _ => {
                    for (start, to) in rows {
                        (0..len).for_each(|i| to.add(i).write(at(start + i as isize * stride)));
                    }
                }
            }
        },
    );
}

/// Fills rows of `len` with the value at each start. They are written in whole vectors of `N`, whose
/// excess the next rows overwrite, as far as there are any.
///
/// # Safety
/// The rows must be there to write, and `value` must not read them.
#[inline(always)]
unsafe fn repeat_each<R: Pod, const N: usize>(
    starts: &[isize], len: usize, mut to: *mut R, value: impl Fn(isize) -> R,
) {
    let excess = len.next_multiple_of(N) - len;
    let (in_vectors, last) = starts.split_at(starts.len().saturating_sub(excess.div_ceil(len)));
    // SAFETY: by this function's contract.
    unsafe {
        for &start in in_vectors {
            let (vector, end) = ([value(start); N], to.add(len));
            loop {
                keep_iterations_apart();
                to.cast::<[R; N]>().write(vector);
                to = to.add(N);
                if to >= end {
                    break;
                }
            }
            to = end;
        }
        for &start in last {
            slice::from_raw_parts_mut(to, len).fill(value(start));
            to = to.add(len);
        }
    }
}

/// The longest rows that [`load_across`] takes.
pub const LONGEST_ACROSS: usize = 2 * STRIP;

/// Loads short rows of float32 that mostly start at adjacent elements, by transposing squares.
pub unsafe fn load_across(rows: &Rows, to: Address) {
    let (mut reads, mut writes) = ([0; LONGEST_ACROSS], [0; LONGEST_ACROSS]);
    for (i, (read, write)) in (0..).zip(reads.iter_mut().zip(&mut writes)) {
        (*read, *write) = (i * rows.stride, i * rows.len as isize);
    }
    let mut to = to as *mut f32;
    for run in rows.starts.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(LONGEST_ACROSS)) {
        let from = (rows.base as *const f32).wrapping_offset(run[0]);
        // SAFETY: by the contract of `Transfer`.
        unsafe { copy_block(from, &reads[..rows.len], to, &writes[..run.len()]) };
        to = to.wrapping_add(run.len() * rows.len);
    }
}

/// Writes `value(i)` to each of `len` elements. A short row goes in whole vectors, of which the last
/// may overlap the one before it; a plain loop would spend longer on its preparations. They are
/// `wide` ones only if that is allowed.
///
/// # Safety
/// The elements must be there to write, and `value` must not read them.
#[inline(always)]
pub unsafe fn copy_row<T: Pod>(to: *mut T, len: usize, wide: bool, value: impl Fn(usize) -> T) {
    // SAFETY: by this function's contract.
    unsafe {
        match len {
            0..LANES => {
                (0..LANES - 1).take_while(|&i| i < len).for_each(|i| to.add(i).write(value(i)))
            }
            WIDE..=256 if wide => write_vectors::<T, WIDE>(to, len, value),
            LANES..=256 => write_vectors::<T, LANES>(to, len, value),
            _ => (0..len).for_each(|i| to.add(i).write(value(i))),
        }
    }
}

/// # Safety
/// As for [`copy_row`], for at least `N` elements.
#[inline(always)]
unsafe fn write_vectors<T: Pod, const N: usize>(
    to: *mut T, len: usize, value: impl Fn(usize) -> T,
) {
    for first in (0..len.div_ceil(N)).map(|chunk| (chunk * N).min(len - N)) {
        keep_iterations_apart();
        let mut values = [T::zeroed(); N];
        for (lane, to) in values.iter_mut().enumerate() {
            *to = value(first + lane);
        }
        // SAFETY: by this function's contract.
        unsafe { to.add(first).cast::<[T; N]>().write(values) };
    }
}

unsafe fn store<T: Element>(rows: &Rows, from: Address) {
    // SAFETY: by the contract of `Transfer`.
    vectorized(
        #[inline(always)]
        || unsafe { write(rows, slice::from_raw_parts(from as _, rows.count()), T::narrow) },
    );
}

unsafe fn store_cast<T: Element>(rows: &Rows, from: Address) {
    // SAFETY: by the contract of `Transfer`; `as_i32` is only given values that fit.
    vectorized(
        #[inline(always)]
        || unsafe {
            let values = slice::from_raw_parts(from as *const f32, rows.count());
            if goes_by_i32::<T, _>(values) {
                write(rows, values, |x| T::narrow(T::cast_from(x.as_i32())));
            } else {
                write(rows, values, |x| T::narrow(T::cast_from(x)));
            }
        },
    );
}

/// # Safety
/// The rows must be valid for `T`, and apart from the values.
#[inline(always)]
unsafe fn write<T: Pod, R: Copy>(rows: &Rows, values: &[R], convert: impl Fn(R) -> T) {
    // An array's rows seldom start a cache line, so a vector as long as one would mostly span two.
    let wide = WIDE * size_of::<T>() < CACHE_LINE;
    for (row, &start) in values.chunks_exact(rows.len).zip(rows.starts) {
        let to = (rows.base as *mut T).wrapping_offset(start);
        // SAFETY: by this function's contract.
        let put = |at, &x| unsafe { to.offset(at).write(convert(x)) };
        match rows.stride {
            // SAFETY: as above, and `copy_row` asks only for positions in the row.
            1 => unsafe { copy_row(to, row.len(), wide, |i| convert(*row.get_unchecked(i))) },
            -1 if row.len() >= WIDE => {
                // SAFETY: by this function's contract.
                let to = unsafe { slice::from_raw_parts_mut(to.sub(row.len() - 1), row.len()) };
                to.iter_mut().zip(row.iter().rev()).for_each(|(to, &x)| *to = convert(x));
            }
            stride => (0..).zip(row).for_each(|(i, x)| put(i * stride, x)),
        }
    }
}

/// Whether a cast can go through int32. Most processors have vector conversions only for that.
#[inline(always)]
fn goes_by_i32<T: Element, R: Register>(values: &[R]) -> bool {
    R::IS_FLOAT != T::Register::IS_FLOAT
        && (R::IS_FLOAT || size_of::<R>() > size_of::<i32>())
        && !T::TESTS_FOR_ZERO
        && values.iter().fold(true, |all, value| all & value.fits_i32())
}

/// Loads an operand whose elements are their own offsets. `rows.base` is the first offset.
pub unsafe fn load_indices(rows: &Rows, to: Address) {
    // SAFETY: by the contract of `Transfer`.
    let to = unsafe { register::<i64>(to, rows.count()) };
    let Rows { base, starts, len, stride } = *rows;
    vectorized(
        #[inline(always)]
        || {
            for (row, &start) in to.chunks_exact_mut(len).zip(starts) {
                let first = base as isize + start;
                (0..).zip(row).for_each(|(i, to)| *to = (first + i * stride) as i64);
            }
        },
    );
}

unsafe fn fill<T: Element>(value: Scalar, to: Address, len: usize) {
    let value = match value {
        Scalar::Float(value) if T::Register::IS_FLOAT || T::TESTS_FOR_ZERO => T::cast_from(value),
        _ => T::cast_from(value.to_integer(size_of::<T>())),
    };
    // SAFETY: by the contract of `Fill`.
    let to = unsafe { register(to, len) };
    vectorized(
        #[inline(always)]
        || to.fill(value),
    );
}

unsafe fn cast<T: Element, R: Register>(from: Address, to: Address, len: usize) {
    let (from, to) = (from as *const R, to as *mut T::Register);
    // SAFETY: by the contract of `Conversion`.
    vectorized(
        #[inline(always)]
        || unsafe {
            let values = slice::from_raw_parts(from, len);
            if goes_by_i32::<T, R>(values) {
                let pairs = register(to as Address, len).iter_mut().zip(values);
                pairs.for_each(|(to, x)| *to = T::cast_from(x.as_i32()));
            } else if from.addr() == to.addr() {
                // With one pointer, the compiler can see that the overlap is harmless.
                (0..len).for_each(|i| to.add(i).write(T::cast_from(to.add(i).cast::<R>().read())));
            } else {
                (0..len).for_each(|i| to.add(i).write(T::cast_from(from.add(i).read())));
            }
        },
    );
}
