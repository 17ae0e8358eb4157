//! Data iterators.

use once_cell::sync::Lazy;

use super::{DataIterCreator, DataIterHandle, NDArrayHandle, give_arguments};
use crate::capi::boundary::*;
use crate::io::{DataIter, Exclusive, ITERATORS, IteratorKind};
use crate::runtime::NDArray;

type Iterator = Exclusive<DataIter>;

impl Handle for Iterator {
    const NAME: &str = "DataIter";
}

/// A creator is the address of its kind.
fn creator_of(kind: &'static IteratorKind) -> DataIterCreator {
    std::ptr::from_ref(kind).cast_mut().cast()
}

fn kind_of(creator: DataIterCreator) -> Result<&'static IteratorKind> {
    let kind = ITERATORS.iter().find(|kind| creator_of(kind) == creator);
    kind.ok_or_else(|| err!("argument 'creator' is NULL or not an iterator's creator"))
}

/// The kinds of data iterator. The list lasts as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXListDataIters(
    out_size: *mut u32, out_array: *mut *mut DataIterCreator,
) -> c_int {
    static CREATORS: Lazy<Vec<usize>> =
        Lazy::new(|| ITERATORS.iter().map(|kind| creator_of(kind) as usize).collect());
    guard(|| {
        out!(out_size)?.set_number(CREATORS.len())?;
        out!(out_array)?.give(CREATORS.as_ptr().cast_mut().cast())
    })
}

/// The name and help of a kind of iterator, and the name, type and help of each of its `*num_args`
/// parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterGetIterInfo(
    creator: DataIterCreator, name: *mut *const c_char, description: *mut *const c_char,
    num_args: *mut u32, arg_names: *mut *mut *const c_char,
    arg_type_infos: *mut *mut *const c_char, arg_descriptions: *mut *mut *const c_char,
) -> c_int {
    guard(|| {
        let (kind, mut scratch) = (kind_of(creator)?, Scratch::new(Kind::OperatorInfo));
        out!(name)?.set(kind.name.as_ptr());
        out!(description)?.set(scratch.string(kind.help));
        let all = (kind.arguments)();
        give_arguments(&mut scratch, &all, num_args, arg_names, arg_type_infos, arg_descriptions)
    })
}

/// An iterator of the kind `creator`, with the parameters in `keys` and `vals`; unknown keys are
/// ignored. It stands before its first batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterCreateIter(
    creator: DataIterCreator, num_param: u32, keys: *mut *const c_char, vals: *mut *const c_char,
    out: *mut DataIterHandle,
) -> c_int {
    guard(|| {
        let (out, attributes) = (out!(out)?, pairs!(keys, vals, num_param)?);
        out.give(new_handle(Iterator::new(kind_of(creator)?.open(&attributes)?)))
    })
}

/// Stops an iterator's threads and frees it. Arrays that it gave stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterFree(handle: DataIterHandle) -> c_int {
    free::<Iterator>(handle)
}

/// Moves to the next batch, and sets `*out` to 1; or to 0 if the epoch is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterNext(handle: DataIterHandle, out: *mut c_int) -> c_int {
    guard(|| out!(out)?.give(get!(Iterator, handle)?.with(DataIter::advance)?.into()))
}

/// Starts the next epoch. MXDataIterNext then moves to its first batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterBeforeFirst(handle: DataIterHandle) -> c_int {
    guard(|| get!(Iterator, handle)?.with(DataIter::reset))
}

/// A new handle to the batch's data, which later batches do not overwrite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterGetData(
    handle: DataIterHandle, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let data = get!(Iterator, handle)?.with(|iterator| Ok(iterator.batch()?.data.clone()))?;
        out!(out)?.give(new_handle(NDArray::from(data)))
    })
}

/// A new handle to the batch's labels. They are a vector if each is one number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterGetLabel(
    handle: DataIterHandle, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let label = get!(Iterator, handle)?.with(|iterator| Ok(iterator.batch()?.label.clone()))?;
        out!(out)?.give(new_handle(NDArray::from(label)))
    })
}

/// The id or row of each example in the batch: `*out_index` lists `*out_size` of them, and is valid
/// until the next batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterGetIndex(
    handle: DataIterHandle, out_index: *mut *mut u64, out_size: *mut u64,
) -> c_int {
    guard(|| {
        get!(Iterator, handle)?.with(|iterator| {
            let index = &iterator.batch()?.index;
            out!(out_size)?.set_number(index.len())?;
            out!(out_index)?.give(index.as_ptr().cast_mut())
        })
    })
}

/// How many examples at the end of the batch only fill it up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterGetPadNum(handle: DataIterHandle, pad: *mut c_int) -> c_int {
    guard(|| out!(pad)?.set_number(get!(Iterator, handle)?.with(|iterator| iterator.pad())?))
}
