//! Creating arrays, reading their properties, copying their contents, and views.

use super::{NDArrayHandle, dim_t, replace_part};
use crate::base::shape::Tuple;
use crate::base::{Context, DType, StorageType, mode};
use crate::capi::boundary::*;
use crate::engine;
use crate::ir::Type;
use crate::runtime::NDArray;
use crate::tensor::{Tensor, Value};

/// A placeholder, with no shape, dtype or device until an operator writes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreateNone(out: *mut NDArrayHandle) -> c_int {
    guard(|| out!(out)?.give(new_handle(NDArray::placeholder())))
}

unsafe fn create(ty: Type, dev_type: c_int, dev_id: c_int, out: *mut NDArrayHandle) -> Result<()> {
    let tensor = Tensor::new(Context::from_codes(dev_type, dev_id)?, ty)?;
    out!(out)?.give(new_handle(NDArray::from(tensor)))
}

/// A float32 array whose contents are unspecified. Memory is always allocated at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreate(
    shape: *const u32, ndim: u32, dev_type: c_int, dev_id: c_int, _delay_alloc: c_int,
    out: *mut NDArrayHandle,
) -> c_int {
    guard(|| create(to_type(shape, ndim, DType::F32.code())?, dev_type, dev_id, out))
}

/// MXNDArrayCreate, with a dtype.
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

/// Overwrites the array with `size` elements of its dtype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySyncCopyFromCPU(
    handle: NDArrayHandle, data: *const c_void, size: usize,
) -> c_int {
    guard(|| {
        let tensor = get!(NDArray, handle)?.tensor()?;
        tensor.write(to_slice(data.cast(), sized(&tensor, size)?, "data")?)
    })
}

/// Waits for the array, and copies its `size` elements out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySyncCopyToCPU(
    handle: NDArrayHandle, data: *mut c_void, size: usize,
) -> c_int {
    guard(|| {
        let tensor = get!(NDArray, handle)?.tensor()?;
        tensor.read(to_mut_slice(data.cast(), sized(&tensor, size)?, "data")?)
    })
}

/// Copies one array into another of its dtype and element count, and waits. In a sparse array it
/// replaces auxiliary array `i`, or with -1 the values. Of a sparse source the values are copied.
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

/// Waits until the array can be read, and raises its deferred error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayWaitToRead(handle: NDArrayHandle) -> c_int {
    guard(|| get!(NDArray, handle)?.try_value().map_or(Ok(()), |value| value.stored().wait()))
}

/// Waits until the array can be written, and raises its deferred error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayWaitToWrite(handle: NDArrayHandle) -> c_int {
    MXNDArrayWaitToRead(handle)
}

/// Waits for all work, raises the first deferred error, and clears the rest.
#[unsafe(no_mangle)]
pub extern "C" fn MXNDArrayWaitAll() -> c_int {
    guard(engine::wait_all)
}

/// A view of a range of the first axis.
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

/// A view of one position of the first axis.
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

/// A view in another shape, where 0 copies a size and -1 is inferred.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayReshape(
    handle: NDArrayHandle, ndim: c_int, dims: *mut c_int, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let codes: Vec<i64> = list!(dims, ndim)?.iter().map(|&code| code.into()).collect();
        out!(out)?.give(new_handle(get!(NDArray, handle)?.reshaped(&codes, false)?))
    })
}

/// A view in another shape, with all the special values of the Reshape operator.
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
        out!(out_pdata)?.give(Scratch::new(Kind::Shape).array(dims))
    })
}

/// The array's shape, valid until this thread next asks for one.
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

/// The address of the elements, on the array's device. A dense array's never moves; a
/// sparse array's values move when it is written, and a placeholder's address is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetData(
    handle: NDArrayHandle, out_pdata: *mut *mut c_void,
) -> c_int {
    guard(|| {
        out!(out_pdata)?
            .give(get!(NDArray, handle)?.try_value().map_or(0, |value| value.stored().expose())
                as *mut c_void)
    })
}

/// The code of the array's dtype; -1 for a placeholder.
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

/// The code of the array's storage type; -1 for a placeholder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetStorageType(
    handle: NDArrayHandle, out_storage_type: *mut c_int,
) -> c_int {
    guard_for(Needs::Memory, || out!(out_storage_type)?.give(storage_code(get!(NDArray, handle)?)))
}

/// The array's device; (0, 0) for a placeholder.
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
