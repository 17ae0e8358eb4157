//! Creating arrays, reading their properties, copying their contents, and views. A view shares the
//! memory of the dense array that it is made from.

use base::shape::Tuple;
use base::{Context, DType, StorageType, Type, mode};
use tensor::{Tensor, Value};

use super::{NDArrayHandle, dim_t, replace_part};
use crate::capi::boundary::*;
use crate::runtime::NDArray;

/// A placeholder, with no shape, dtype or device until an operator writes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreateNone(out: *mut NDArrayHandle) -> c_int {
    guard(|| out!(out)?.give(new_handle(NDArray::placeholder())))
}

unsafe fn create(ty: Type, dev_type: c_int, dev_id: c_int, out: *mut NDArrayHandle) -> Result<()> {
    let tensor = Tensor::new(Context::from_codes(dev_type, dev_id)?, ty)?;
    out!(out)?.give(new_handle(NDArray::from(tensor)))
}

/// A dense float32 array with the `ndim` sizes in `shape`, whose contents are unspecified.
/// `delay_alloc` is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreate(
    shape: *const u32, ndim: u32, dev_type: c_int, dev_id: c_int, _delay_alloc: c_int,
    out: *mut NDArrayHandle,
) -> c_int {
    guard(|| create(to_type(shape, ndim, DType::F32.code())?, dev_type, dev_id, out))
}

/// MXNDArrayCreate, with an mxrs_dtype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreateEx(
    shape: *const u32, ndim: u32, dev_type: c_int, dev_id: c_int, _delay_alloc: c_int,
    dtype: c_int, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| create(to_type(shape, ndim, dtype)?, dev_type, dev_id, out))
}

/// MXNDArrayCreateEx, with 64-bit sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreateEx64(
    shape: *const i64, ndim: c_int, dev_type: c_int, dev_id: c_int, _delay_alloc: c_int,
    dtype: c_int, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| create(to_type(shape, ndim, dtype)?, dev_type, dev_id, out))
}

/// Frees a handle. The memory lives on while anything else uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayFree(handle: NDArrayHandle) -> c_int {
    free::<NDArray>(handle)
}

/// Another handle to the same memory and the same place in the autograd graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXShallowCopyNDArray(
    src: NDArrayHandle, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| out!(out)?.give(new_handle(get!(NDArray, src)?.clone())))
}

/// The tensor's size in bytes, if `size` is its number of elements.
pub(crate) fn sized(tensor: &Tensor, size: usize) -> Result<usize> {
    let count = tensor.count();
    ensure!(
        size == count,
        "size is {size}, but an array of shape {} has {count} elements",
        Tuple(tensor.shape())
    );
    Ok(tensor.ty().bytes())
}

/// Overwrites a dense array with `data`, which may be reused once the call returns. `size` counts
/// elements of the array's dtype, not bytes, and must be the array's count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySyncCopyFromCPU(
    handle: NDArrayHandle, data: *const c_void, size: usize,
) -> c_int {
    guard(|| {
        let tensor = get!(NDArray, handle)?.tensor()?;
        tensor.write(to_slice(data.cast(), sized(&tensor, size)?, "data")?)
    })
}

/// Waits for a dense array, and copies it into `data`. `size` counts elements of the array's dtype,
/// not bytes, and must be the array's count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySyncCopyToCPU(
    handle: NDArrayHandle, data: *mut c_void, size: usize,
) -> c_int {
    guard(|| {
        let tensor = get!(NDArray, handle)?.tensor()?;
        tensor.read(to_mut_slice(data.cast(), sized(&tensor, size)?, "data")?)
    })
}

/// Copies `handle_src`, or its values if it is sparse, into `handle_dst`, and waits. A dense
/// destination must have the same dtype and element count, and `i` is -1. In a sparse one the copy
/// replaces auxiliary array `i`, or with -1 the values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySyncCopyFromNDArray(
    handle_dst: NDArrayHandle, handle_src: NDArrayHandle, i: c_int,
) -> c_int {
    guard(|| {
        let (to, from) =
            (get!(NDArray, handle_dst)?.value()?, get!(NDArray, handle_src)?.value()?.stored());
        let Some(to) = to.as_dense().filter(|_| i < 0) else {
            return replace_part(&to, i.try_into().ok(), &from);
        };
        ensure!(to.dtype() == from.dtype(), "cannot copy {} into {}", from.dtype(), to.dtype());
        sized(to, from.count())?;
        to.copy_from(&from).and_then(|()| to.wait())
    })
}

/// Waits until the array can be read, and fails if it has a deferred error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayWaitToRead(handle: NDArrayHandle) -> c_int {
    guard(|| get!(NDArray, handle)?.try_value().map_or(Ok(()), |value| value.stored().wait()))
}

/// Waits until the array can be written, and fails if it has a deferred error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayWaitToWrite(handle: NDArrayHandle) -> c_int {
    MXNDArrayWaitToRead(handle)
}

/// Waits for all work. It fails with the first deferred error, and clears the rest.
#[unsafe(no_mangle)]
pub extern "C" fn MXNDArrayWaitAll() -> c_int {
    guard(engine::wait_all)
}

/// A view of the first axis from `slice_begin` up to but not including `slice_end`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySlice(
    handle: NDArrayHandle, slice_begin: u32, slice_end: u32, out: *mut NDArrayHandle,
) -> c_int {
    MXNDArraySlice64(handle, slice_begin.into(), slice_end.into(), out)
}

/// MXNDArraySlice, with 64-bit positions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySlice64(
    handle: NDArrayHandle, slice_begin: i64, slice_end: i64, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        out!(out)?
            .give(new_handle(get!(NDArray, handle)?.rows(size!(slice_begin)?..size!(slice_end)?)?))
    })
}

/// A view of position `idx` of the first axis, without that axis. Outside NumPy mode an element of
/// a vector has shape (1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayAt(
    handle: NDArrayHandle, idx: u32, out: *mut NDArrayHandle,
) -> c_int {
    MXNDArrayAt64(handle, idx.into(), out)
}

/// MXNDArrayAt, with a 64-bit position.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayAt64(
    handle: NDArrayHandle, idx: i64, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| out!(out)?.give(new_handle(get!(NDArray, handle)?.row(size!(idx)?)?)))
}

/// A view with the `ndim` sizes in `dims`, where 0 copies the array's size on that axis and -1 is
/// inferred. A smaller shape views the leading elements, but is an error while recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayReshape(
    handle: NDArrayHandle, ndim: c_int, dims: *mut c_int, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let codes: Vec<i64> = list!(dims, ndim)?.iter().map(|&code| code.into()).collect();
        out!(out)?.give(new_handle(get!(NDArray, handle)?.reshaped(&codes, false)?))
    })
}

/// MXNDArrayReshape, with 64-bit sizes, which may be any special value of the Reshape operator.
/// With `reverse` those are matched to the array's axes from the right.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayReshape64(
    handle: NDArrayHandle, ndim: c_int, dims: *mut dim_t, reverse: bool, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        out!(out)?.give(new_handle(get!(NDArray, handle)?.reshaped(list!(dims, ndim)?, reverse)?))
    })
}

unsafe fn get_shape<N: TryFrom<i64>, D: TryFrom<usize> + 'static>(
    handle: NDArrayHandle, out_dim: *mut N, out_pdata: *mut *const D, unknown_rank: i64,
) -> c_int {
    guard(|| {
        let value = get!(NDArray, handle)?.try_value();
        let dims = value
            .iter()
            .flat_map(Value::shape)
            .map(|&dim| narrow(dim))
            .collect::<Result<Vec<D>>>()?;
        out!(out_dim)?.set_number(if value.is_none() && mode::is_numpy() {
            unknown_rank
        } else {
            dims.len() as i64
        })?;
        out!(out_pdata)?.give(Scratch::list(Kind::Shape, dims))
    })
}

/// The array's shape: `*out_pdata` has `*out_dim` sizes. A placeholder has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetShape(
    handle: NDArrayHandle, out_dim: *mut u32, out_pdata: *mut *const u32,
) -> c_int {
    get_shape(handle, out_dim, out_pdata, 0)
}

/// MXNDArrayGetShape, where in NumPy mode a placeholder has rank -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetShapeEx(
    handle: NDArrayHandle, out_dim: *mut c_int, out_pdata: *mut *const c_int,
) -> c_int {
    get_shape(handle, out_dim, out_pdata, -1)
}

/// MXNDArrayGetShapeEx, with 64-bit sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetShapeEx64(
    handle: NDArrayHandle, out_dim: *mut c_int, out_pdata: *mut *const i64,
) -> c_int {
    get_shape(handle, out_dim, out_pdata, -1)
}

/// The address of the elements, on the array's device. Call MXNDArrayWaitToRead or
/// MXNDArrayWaitToWrite before using it. A dense array's never moves; a sparse array's values move
/// when it is written, and a placeholder's address is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetData(
    handle: NDArrayHandle, out_pdata: *mut *mut c_void,
) -> c_int {
    guard(|| {
        out!(out_pdata)?.give(
            get!(NDArray, handle)?.try_value().map_or(Ok(0), |value| value.stored().expose())?
                as *mut c_void,
        )
    })
}

/// The array's mxrs_dtype, which is unknown for a placeholder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetDType(handle: NDArrayHandle, out_dtype: *mut c_int) -> c_int {
    guard(|| {
        out!(out_dtype)?
            .give(get!(NDArray, handle)?.try_value().map_or(-1, |value| value.dtype().code()))
    })
}

pub(crate) fn storage_code(array: &NDArray) -> c_int {
    array.storage_type().map_or(-1, StorageType::code)
}

/// The array's mxrs_storage_type, which is undefined for a placeholder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetStorageType(
    handle: NDArrayHandle, out_storage_type: *mut c_int,
) -> c_int {
    guard_for(Needs::Memory, || out!(out_storage_type)?.give(storage_code(get!(NDArray, handle)?)))
}

/// The array's mxrs_device_type and device number; both are 0 for a placeholder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetContext(
    handle: NDArrayHandle, out_dev_type: *mut c_int, out_dev_id: *mut c_int,
) -> c_int {
    guard(|| {
        let (kind, id) =
            get!(NDArray, handle)?.try_value().map_or((0, 0), |value| value.context().codes());
        out!(out_dev_type)?.set(kind);
        out!(out_dev_id)?.give(id)
    })
}
