//! What frontends ask while they load, about parts of the library that cannot be used yet.

use std::ffi::CStr;

use super::{DataIterCreator, give_arguments};

use crate::capi::boundary::*;

/// Python imports each of these by name. A creator is the address of its entry.
static ITERATORS: [&CStr; 9] = [
    c"CSVIter",
    c"LibSVMIter",
    c"MNISTIter",
    c"ImageRecordIter",
    c"ImageRecordIter_v1",
    c"ImageRecordUInt8Iter",
    c"ImageRecordUInt8Iter_v1",
    c"ImageRecordInt8Iter",
    c"ImageDetRecordIter",
];

fn creator_of(iterator: &'static &CStr) -> DataIterCreator {
    std::ptr::from_ref(iterator).cast_mut().cast()
}

/// The kinds of data iterator. Creating one is not supported yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXListDataIters(
    out_size: *mut u32, out_array: *mut *mut DataIterCreator,
) -> c_int {
    static CREATORS: once_cell::sync::Lazy<[usize; 9]> =
        once_cell::sync::Lazy::new(|| ITERATORS.each_ref().map(|name| creator_of(name) as usize));
    guard(|| {
        out!(out_size)?.set_number(CREATORS.len())?;
        out!(out_array)?.give(CREATORS.as_ptr().cast_mut().cast())
    })
}

/// A data iterator's name, help and parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXDataIterGetIterInfo(
    creator: DataIterCreator, name: *mut *const c_char, description: *mut *const c_char,
    num_args: *mut u32, arg_names: *mut *mut *const c_char,
    arg_type_infos: *mut *mut *const c_char, arg_descriptions: *mut *mut *const c_char,
) -> c_int {
    guard(|| {
        let iterator = ITERATORS.iter().find(|iterator| creator_of(iterator) == creator);
        out!(name)?.set(
            iterator
                .ok_or_else(|| err!("argument 'creator' is NULL or not an iterator's creator"))?
                .as_ptr(),
        );
        out!(description)?.set(c"This iterator is not supported yet.".as_ptr());
        give_arguments(
            &mut Scratch::new(Kind::OperatorInfo),
            &[],
            num_args,
            arg_names,
            arg_type_infos,
            arg_descriptions,
        )
    })
}
