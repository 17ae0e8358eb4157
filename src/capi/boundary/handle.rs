//! Handles: the pointers through which callers own our objects. Every cast of one is here.

use std::ffi::{c_int, c_void};

use base::{Result, ensure};

use super::guard::{Needs, guard_for};
use crate::runtime::{CachedOp, Executor, NDArray};
use crate::symbol::Symbol;

/// An object that callers own until they free it.
pub trait Handle: Sized + Send + Sync {
    const NAME: &str;

    /// In C all handles have one type. This tells ours apart, so that mixing them up is an error.
    const TAG: u64 = {
        let (name, mut tag, mut i) = (Self::NAME.as_bytes(), 0x6D78_7273_u64, 0);
        while i < name.len() {
            tag = tag.wrapping_mul(0x100_0000_01B3) ^ name[i] as u64;
            i += 1;
        }
        tag
    };

    unsafe fn borrow<'a>(handle: *mut c_void, argument: &str) -> Result<&'a Self> {
        ensure!(!handle.is_null(), "argument '{argument}' is NULL");
        ensure!(
            is_object(handle) && handle.cast::<u64>().read() == Self::TAG,
            "argument '{argument}' is not a handle of kind {}",
            Self::NAME
        );
        Ok(&(*handle.cast::<Tagged<Self>>()).value)
    }

    /// NULL stands for none.
    unsafe fn borrow_optional<'a>(handle: *mut c_void, argument: &str) -> Result<Option<&'a Self>> {
        (!handle.is_null()).then(|| Self::borrow(handle, argument)).transpose()
    }
}

/// False for the small or odd numbers that a frontend passes in error.
fn is_object(handle: *mut c_void) -> bool {
    (1 << 16..=isize::MAX as usize).contains(&handle.addr()) && handle.cast::<u64>().is_aligned()
}

#[repr(C)]
struct Tagged<T> {
    tag: u64,
    value: T,
}

impl Handle for NDArray {
    const NAME: &str = "NDArray";
}

impl Handle for Symbol {
    const NAME: &str = "Symbol";
}

impl Handle for CachedOp {
    const NAME: &str = "CachedOp";
}

impl Handle for Executor {
    const NAME: &str = "Executor";
}

pub fn new_handle<T: Handle>(value: T) -> *mut c_void {
    Box::into_raw(Box::new(Tagged { tag: T::TAG, value })).cast()
}

/// Makes a checked handle stand for another object. Nothing may be borrowing the old one.
pub unsafe fn replace<T: Handle>(handle: *mut c_void, value: T) {
    (*handle.cast::<Tagged<T>>()).value = value;
}

/// A whole C function. Freeing NULL succeeds.
pub unsafe fn free<T: Handle>(handle: *mut c_void) -> c_int {
    guard_for(Needs::Nothing, || {
        if T::borrow_optional(handle, "handle")?.is_some() {
            drop(Box::from_raw(handle.cast::<Tagged<T>>()));
        }
        Ok(())
    })
}

macro_rules! get {
    ($type:ty, $handle:ident) => {
        <$type>::borrow($handle, stringify!($handle))
    };
}

macro_rules! get_all {
    ($type:ty, $handles:ident, $len:ident) => {
        list!($handles, $len).and_then(|handles| {
            let mut all = smallvec::SmallVec::<[_; 8]>::new();
            for &handle in handles {
                all.push(<$type>::borrow(handle, stringify!($handles))?);
            }
            Ok(all)
        })
    };
}

pub(crate) use get;
pub(crate) use get_all;
