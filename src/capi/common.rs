//! Codes, basic types and errors, for both `mxnet/c_api.h` and `mxnet/c_predict_api.h`. The enums
//! name the codes that functions take and return as integers; MXNet's own headers lack them.

use super::boundary::*;

pub type mx_uint = u32;
pub type mx_float = f32;

/// An array. MXNDArrayFree, in `mxnet/c_api.h`, frees it.
pub type NDArrayHandle = *mut c_void;

/// The type of an array's elements.
#[repr(C)]
pub enum mxrs_dtype {
    MXRS_DTYPE_UNKNOWN = -1,
    MXRS_DTYPE_FLOAT32 = 0,
    MXRS_DTYPE_FLOAT64 = 1,
    MXRS_DTYPE_FLOAT16 = 2,
    MXRS_DTYPE_UINT8 = 3,
    MXRS_DTYPE_INT32 = 4,
    MXRS_DTYPE_INT8 = 5,
    MXRS_DTYPE_INT64 = 6,
    MXRS_DTYPE_BOOL = 7,
    MXRS_DTYPE_BFLOAT16 = 12,
}

/// Where an array's memory is.
#[repr(C)]
pub enum mxrs_device_type {
    MXRS_DEVICE_CPU = 1,
    MXRS_DEVICE_GPU = 2,
    /// Host memory for transfers to and from a GPU.
    MXRS_DEVICE_CPU_PINNED = 3,
    /// Host memory that other processes can map.
    MXRS_DEVICE_CPU_SHARED = 5,
}

/// Which of an array's elements are stored.
#[repr(C)]
pub enum mxrs_storage_type {
    MXRS_STORAGE_UNDEFINED = -1,
    /// All of them: the array is dense.
    MXRS_STORAGE_DEFAULT = 0,
    MXRS_STORAGE_ROW_SPARSE = 1,
    MXRS_STORAGE_CSR = 2,
}

/// What a backward pass does with an array's gradient.
#[repr(C)]
pub enum mxrs_request {
    /// It computes none.
    MXRS_REQUEST_NULL = 0,
    /// It overwrites the gradient's array.
    MXRS_REQUEST_WRITE = 1,
    /// The same as MXRS_REQUEST_WRITE.
    MXRS_REQUEST_INPLACE = 2,
    /// It adds to the gradient's array.
    MXRS_REQUEST_ADD = 3,
}

/// The message of this thread's last failure, or an empty string. It is valid until the thread's
/// next failure, and a call that succeeds does not clear it.
#[unsafe(no_mangle)]
pub extern "C" fn MXGetLastError() -> *const c_char {
    last_error()
}
