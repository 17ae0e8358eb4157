//! Applying a function to registers.

use std::hint::select_unpredictable;
use std::slice;

use base::simd::vectorized;
use engine::Address;
use ir::{Func, SliceKernel};

use super::convert::{Lane, Rows, copy_row};

/// Applies a function of up to three arguments.
///
/// # Safety
/// Each address must hold `len` values of the lane's type, and `to` must be apart from the rest.
#[inline]
pub unsafe fn function(func: Func, lane: Lane, arguments: [Address; 3], to: Address, len: usize) {
    unsafe fn call<T>(kernel: SliceKernel<T>, [a, b, c]: [Address; 3], to: Address, len: usize) {
        // SAFETY: by the contract of `function`.
        unsafe {
            let values = |at: Address| slice::from_raw_parts(at as *const T, len);
            kernel([values(a), values(b), values(c)], slice::from_raw_parts_mut(to as *mut T, len));
        }
    }

    const FLOATS_ONLY: &str = "tracing casts such integers";
    let kernels = &func.row().cpu;
    // SAFETY: by this function's contract.
    unsafe {
        match lane {
            Lane::F32 => call(kernels.f32, arguments, to, len),
            Lane::F64 => call(kernels.f64, arguments, to, len),
            Lane::I32 => call(kernels.i32.expect(FLOATS_ONLY), arguments, to, len),
            Lane::I64 => call(kernels.i64.expect(FLOATS_ONLY), arguments, to, len),
        }
    }
}

/// Combines each row of a register of float32 with one value: `(values, register, to)`. The values' rows must be
/// valid, the register must hold as many elements, and `to` must be apart from both.
pub type ByRows = unsafe fn(&Rows, Address, Address);

/// The kernel for arithmetic whose argument on that `side` is the row's value.
pub fn by_rows(func: Func, side: usize) -> Option<ByRows> {
    macro_rules! kernel {
        ($function:expr) => {
            // SAFETY: by the contract of `ByRows`.
            |rows, from, to| unsafe { combine_rows(rows, from as _, to as _, $function) }
        };
    }
    Some(match (func, side) {
        (Func::Add, _) => kernel!(|x, value| x + value),
        (Func::Mul, _) => kernel!(|x, value| x * value),
        (Func::Sub, 0) => kernel!(|x, value| value - x),
        (Func::Sub, _) => kernel!(|x, value| x - value),
        (Func::Div, 1) => kernel!(|x, value| x / value),
        _ => return None,
    })
}

/// # Safety
/// As for [`ByRows`].
unsafe fn combine_rows(
    rows: &Rows, from: *const f32, to: *mut f32, function: impl Fn(f32, f32) -> f32,
) {
    let Rows { base, starts, len, .. } = *rows;
    // SAFETY: by this function's contract.
    vectorized(
        #[inline(always)]
        move || unsafe {
            for (row, &start) in starts.iter().enumerate() {
                let (value, from) =
                    ((base as *const f32).offset(start).read(), from.add(row * len));
                copy_row(to.add(row * len), len, true, |i| function(from.add(i).read(), value));
            }
        },
    );
}

/// Compares two registers, and takes the third where that holds and the fourth elsewhere:
/// `(arguments, to, len)`. Its contract is that of [`function`].
pub type Choice = unsafe fn([Address; 4], Address, usize);

/// The comparison must be `Eq`, `Lt` or `Le`.
pub fn choice(comparison: Func, lane: Lane) -> Choice {
    fn typed<T: Copy + PartialOrd>(comparison: Func) -> Choice {
        match comparison {
            Func::Eq => choose::<T, false, true>,
            Func::Lt => choose::<T, true, false>,
            _ => choose::<T, true, true>,
        }
    }

    match lane {
        Lane::F32 => typed::<f32>(comparison),
        Lane::F64 => typed::<f64>(comparison),
        Lane::I32 => typed::<i32>(comparison),
        Lane::I64 => typed::<i64>(comparison),
    }
}

unsafe fn choose<T: Copy + PartialOrd, const IF_LESS: bool, const IF_EQUAL: bool>(
    arguments: [Address; 4], to: Address, len: usize,
) {
    // SAFETY: by the contract of `Choice`.
    let ([a, b, yes, no], out) = unsafe {
        let values = |at: Address| slice::from_raw_parts(at as *const T, len);
        (arguments.map(values), slice::from_raw_parts_mut(to as *mut T, len))
    };
    vectorized(
        #[inline(always)]
        move || {
            let (a, b, yes, no) =
                (&a[..out.len()], &b[..out.len()], &yes[..out.len()], &no[..out.len()]);
            for i in 0..out.len() {
                let holds = IF_LESS & (a[i] < b[i]) | IF_EQUAL & (a[i] == b[i]);
                out[i] = select_unpredictable(holds, yes[i], no[i]);
            }
        },
    );
}
