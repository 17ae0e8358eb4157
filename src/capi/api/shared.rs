//! Handing arrays to other processes, through shared memory.

use base::platform::shared::SegmentId;
use base::{Context, Type};
use tensor::Tensor;

use super::NDArrayHandle;
use crate::capi::boundary::*;
use crate::runtime::NDArray;

/// Waits for an array, and gives this process's id in `shared_pid` and a file descriptor of the
/// array's memory in `shared_id`. The array owns that: duplicate it for another process. An array
/// that does not start a block on `cpu_shared` is copied into one, which lasts until this thread's
/// next such call.
///
/// On Windows the two numbers name the memory, and any process can use them as they are. It lasts
/// until one has done so, or this process ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetSharedMemHandle(
    handle: NDArrayHandle, shared_pid: *mut c_int, shared_id: *mut c_int,
) -> c_int {
    guard(|| {
        let mut tensor = get!(NDArray, handle)?.tensor()?;
        if tensor.segment().is_none() {
            tensor = tensor.copied_to(Context::Shared(0))?;
            Scratch::new(Kind::SharedCopy).array([tensor.clone()]);
        }
        tensor.wait()?;
        let (process, number) = (out!(shared_pid)?, out!(shared_id)?);
        let id = tensor.segment().ok_or_else(|| err!("the array has no shared memory"))?.export();
        process.set(id.process);
        number.give(id.number)
    })
}

unsafe fn open(process: c_int, number: c_int, ty: Type, out: *mut NDArrayHandle) -> Result<()> {
    let id = SegmentId { process, number };
    out!(out)?.give(new_handle(NDArray::from(Tensor::from_shared(id, ty)?)))
}

/// An array of this shape and dtype over the memory of the descriptor `shared_id`, which on success
/// is the array's to close. Linux ignores `shared_pid`, and on macOS it must be this process's id. On
/// Windows both numbers are those that MXNDArrayGetSharedMemHandle gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreateFromSharedMem(
    shared_pid: c_int, shared_id: c_int, shape: *const u32, ndim: u32, dtype: c_int,
    out: *mut NDArrayHandle,
) -> c_int {
    guard(|| open(shared_pid, shared_id, to_type(shape, ndim, dtype)?, out))
}

/// MXNDArrayCreateFromSharedMem, with signed sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreateFromSharedMemEx(
    shared_pid: c_int, shared_id: c_int, shape: *const c_int, ndim: c_int, dtype: c_int,
    out: *mut NDArrayHandle,
) -> c_int {
    guard(|| open(shared_pid, shared_id, to_type(shape, ndim, dtype)?, out))
}
