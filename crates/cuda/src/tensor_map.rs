//! Describes arrays to Hopper's copy engine, for `kernels/bulk_copies.cuh`.

use std::ffi::c_void;

use base::{DType, Result};
use cudarc::driver::sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE as ZEROS_OUTSIDE;
use cudarc::driver::sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE as NOT_INTERLEAVED;
use cudarc::driver::sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B as WHOLE_LINES;
use cudarc::driver::sys::{self, CUtensorMap, CUtensorMapDataType, CUtensorMapSwizzle};
use engine::gpu::query;
use engine::{Address, nvidia};

/// What the copy engine needs of every address and stride, in bytes.
pub const ALIGNMENT: usize = 16;

/// A kernel's argument.
pub type TensorMap = [u64; 16];

/// An array whose axes are listed innermost first. That one is contiguous, and its stride is ignored.
pub struct Array<const RANK: usize> {
    pub address: Address,
    pub dtype: DType,
    pub sizes: [usize; RANK],
    pub strides: [usize; RANK],
}

impl<const RANK: usize> Array<RANK> {
    /// For copies of boxes with these sides. A box's rows take 32, 64 or 128 bytes.
    pub fn in_boxes(&self, sides: [usize; RANK]) -> Result<TensorMap> {
        let (element, swizzle, sizes, strides) = self.terms(sides[0]);
        let (sides, steps) = (sides.map(|side| side as u32), [1; RANK]);
        // SAFETY: each list has the length that the rank implies, and nothing is read at the address.
        #[rustfmt::skip]
        let encode = |map| unsafe { nvidia!(sys::cuTensorMapEncodeTiled(
            map, element, RANK as u32, self.address as *mut c_void, sizes.as_ptr(), strides[1..].as_ptr(),
            sides.as_ptr(), steps.as_ptr(), NOT_INTERLEAVED, swizzle, WHOLE_LINES, ZEROS_OUTSIDE,
        )) };
        Ok(query(CUtensorMap { opaque: [0; 16] }, "describe an array", encode)?.opaque)
    }

    /// The driver's terms for the array, if so many elements of a row are copied at a time.
    fn terms(
        &self, width: usize,
    ) -> (CUtensorMapDataType, CUtensorMapSwizzle, [u64; RANK], [u64; RANK]) {
        let size = self.dtype.size();
        let element = match size {
            1 => CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT8,
            2 => CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT16,
            // The copy rounds to the nearest, where tensor cores would cut the digits off.
            _ => CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
        };
        let swizzle = match width * size {
            32 => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_32B,
            64 => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_64B,
            _ => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_128B,
        };
        (
            element,
            swizzle,
            self.sizes.map(|it| it as u64),
            self.strides.map(|it| (it * size) as u64),
        )
    }
}

impl Array<4> {
    /// For copies of one tap of several windows over images. `corners` says where the first window starts from
    /// the first position, and the last from the last. It and `stride` give the width's and then the height's.
    pub fn in_taps(
        &self, [channels, windows]: [usize; 2], corners: [[isize; 2]; 2], stride: [usize; 2],
    ) -> Result<TensorMap> {
        let (element, swizzle, sizes, strides) = self.terms(channels);
        let [first, last] = [0, 1].map(|end| corners.map(|axis| axis[end] as i32));
        let steps = [1, stride[0] as u32, stride[1] as u32, 1];
        // SAFETY: each list has the length that the rank implies, and nothing is read at the address.
        #[rustfmt::skip]
        let encode = |map| unsafe { nvidia!(sys::cuTensorMapEncodeIm2col(
            map, element, 4, self.address as *mut c_void, sizes.as_ptr(), strides[1..].as_ptr(),
            first.as_ptr(), last.as_ptr(), channels as u32, windows as u32, steps.as_ptr(),
            NOT_INTERLEAVED, swizzle, WHOLE_LINES, ZEROS_OUTSIDE,
        )) };
        Ok(query(CUtensorMap { opaque: [0; 16] }, "describe images", encode)?.opaque)
    }
}
