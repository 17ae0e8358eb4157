//! Functions that MXNet declares but does not export. Nor does mxrs, so a call fails to link.

use std::ffi::c_int;

use super::NDArrayHandle;

unsafe extern "C" {
    /// Use MXNDArrayGetAuxType.
    pub fn MXNDArrayGetAuxType64(handle: NDArrayHandle, i: i64, out_type: *mut c_int) -> c_int;

    /// Use MXNDArrayGetAuxNDArray.
    pub fn MXNDArrayGetAuxNDArray64(
        handle: NDArrayHandle, i: i64, out: *mut NDArrayHandle,
    ) -> c_int;
}
