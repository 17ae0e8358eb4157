//! Creating sparse arrays, and reading their parts. Auxiliary array 0 of a row-sparse array is its
//! indices; those of a CSR array are its indptr and then its indices.

use base::{Context, DType, StorageType, Type};
use tensor::{Pattern, Sparse, Tensor, Value};

use super::NDArrayHandle;
use crate::capi::boundary::*;
use crate::runtime::NDArray;

unsafe fn create(
    storage_type: c_int, ty: Type, [dev_type, dev_id]: [c_int; 2], aux_types: &[c_int],
    out: *mut NDArrayHandle,
) -> Result<()> {
    let (context, storage) =
        (Context::from_codes(dev_type, dev_id)?, StorageType::from_code(storage_type)?);
    ensure!(
        aux_types.iter().all(|&code| code == DType::I64.code()),
        "the indices of a sparse array must be int64"
    );
    out!(out)?.give(new_handle(NDArray::from(Value::from(Sparse::zeros(context, storage, &ty)?))))
}

/// An array of zeros, whose `storage_type` is MXRS_STORAGE_ROW_SPARSE or MXRS_STORAGE_CSR.
/// `aux_type` lists the dtypes of its `num_aux` auxiliary arrays, which must be int64. Those take
/// their shapes from MXNDArraySyncCopyFromNDArray, so `aux_ndims` and `aux_shape` are ignored. The
/// other arguments are as for MXNDArrayCreateEx.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreateSparseEx(
    storage_type: c_int, shape: *const u32, ndim: u32, dev_type: c_int, dev_id: c_int,
    _delay_alloc: c_int, dtype: c_int, num_aux: u32, aux_type: *mut c_int, _aux_ndims: *mut u32,
    _aux_shape: *const u32, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let ty = to_type(shape, ndim, dtype)?;
        create(storage_type, ty, [dev_type, dev_id], list!(aux_type, num_aux)?, out)
    })
}

/// MXNDArrayCreateSparseEx, with 64-bit sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCreateSparseEx64(
    storage_type: c_int, shape: *const i64, ndim: c_int, dev_type: c_int, dev_id: c_int,
    _delay_alloc: c_int, dtype: c_int, num_aux: u32, aux_type: *mut c_int, _aux_ndims: *mut c_int,
    _aux_shape: *const i64, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let ty = to_type(shape, ndim, dtype)?;
        create(storage_type, ty, [dev_type, dev_id], list!(aux_type, num_aux)?, out)
    })
}

fn auxiliary(array: &Value, i: usize) -> Result<Tensor> {
    let found = match array {
        Value::Dense(_) => None,
        Value::Sparse(cell) => cell.get().pattern.arrays().nth(i).cloned(),
    };
    found.ok_or_else(|| err!("a {} array has no auxiliary array {i}", array.storage_type()))
}

/// Makes a copy of `part` a sparse array's auxiliary array `i`, or without one its values.
pub(crate) fn replace_part(array: &Value, i: Option<usize>, part: &Tensor) -> Result<()> {
    let old = i.map_or_else(|| Ok(array.stored()), |i| auxiliary(array, i))?;
    let Value::Sparse(cell) = array else { bail!("the array must be sparse") };
    let part = Value::from(part.clone()).cast(old.dtype())?.stored();
    let (mut sparse, part) = (cell.get(), part.copied_to(array.context())?);
    part.wait()?;
    let Pattern { indices, offsets, .. } = sparse.pattern.clone();
    match i {
        None => sparse.values = part,
        Some(0) if offsets.is_some() => sparse.pattern = Pattern::unchecked(indices, Some(part)),
        Some(_) => sparse.pattern = Pattern::unchecked(part, offsets),
    }
    cell.set(sparse);
    Ok(())
}

/// The mxrs_dtype of auxiliary array `i`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetAuxType(
    handle: NDArrayHandle, i: u32, out_type: *mut c_int,
) -> c_int {
    guard(|| {
        out!(out_type)?.give(auxiliary(&get!(NDArray, handle)?.value()?, size!(i)?)?.dtype().code())
    })
}

unsafe fn give_copy(part: &Tensor, out: *mut NDArrayHandle) -> Result<()> {
    out!(out)?.give(new_handle(NDArray::from(part.copied_to(part.context())?)))
}

/// A copy of auxiliary array `i`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetAuxNDArray(
    handle: NDArrayHandle, i: u32, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| give_copy(&auxiliary(&get!(NDArray, handle)?.value()?, size!(i)?)?, out))
}

/// A dense copy of the values that an array stores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayGetDataNDArray(
    handle: NDArrayHandle, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| give_copy(&get!(NDArray, handle)?.value()?.stored(), out))
}

/// Fails unless the shapes of a sparse array's parts fit each other, and with `full_check` unless
/// its indices are in range and ascend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySyncCheckFormat(
    handle: NDArrayHandle, full_check: bool,
) -> c_int {
    guard(|| match get!(NDArray, handle)?.value()? {
        Value::Sparse(cell) if !full_check => cell.get().check_shapes(),
        array => array.check_format(),
    })
}
