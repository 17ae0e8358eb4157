//! Saving and loading arrays.

use base::file;
use engine::heap;
use tensor::params::{self, Saved};

use super::NDArrayHandle;
use crate::capi::boundary::*;
use crate::runtime::NDArray;

/// Writes the arrays `args` to the .params file `fname`. `keys` has a name for each, or is NULL. On
/// failure an existing file stays as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySave(
    fname: *const c_char, num_args: u32, args: *mut NDArrayHandle, keys: *mut *const c_char,
) -> c_int {
    guard(|| {
        let names = if keys.is_null() { Vec::new() } else { texts!(keys, num_args)? };
        let saved = Saved {
            arrays: get_all!(NDArray, args, num_args)?
                .into_iter()
                .map(NDArray::try_value)
                .collect(),
            names: names.into_iter().map(String::from).collect(),
        };
        file::write(to_path(fname, "fname")?, |out| saved.write(out))
    })
}

unsafe fn give_loaded(
    saved: Saved, out_size: *mut u32, out_arr: *mut *mut NDArrayHandle, out_name_size: *mut u32,
    out_names: *mut *mut *const c_char,
) -> Result<()> {
    let mut scratch = Scratch::new(Kind::Loaded);
    out!(out_size)?.set_number(saved.arrays.len())?;
    out!(out_name_size)?.set_number(saved.names.len())?;
    out!(out_names)?.set(scratch.strings(saved.names));
    out!(out_arr)?.give(scratch.handles(saved.arrays.into_iter().map(NDArray::or_placeholder)))
}

/// Reads the .params file `fname`, of any version. `*out_arr` lists `*out_size` arrays.
/// `*out_names` lists `*out_name_size` names: one for each array, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayLoad(
    fname: *const c_char, out_size: *mut u32, out_arr: *mut *mut NDArrayHandle,
    out_name_size: *mut u32, out_names: *mut *mut *const c_char,
) -> c_int {
    guard(|| {
        let saved = file::read(to_path(fname, "fname")?, Saved::parse)?;
        give_loaded(saved, out_size, out_arr, out_name_size, out_names)
    })
}

/// MXNDArrayLoad, from the `size` bytes of a file in `ndarray_buffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayLoadFromBuffer(
    ndarray_buffer: *const c_void, size: usize, out_size: *mut u32,
    out_arr: *mut *mut NDArrayHandle, out_name_size: *mut u32, out_names: *mut *mut *const c_char,
) -> c_int {
    guard(|| {
        let saved = Saved::parse(to_slice(ndarray_buffer.cast(), size, "ndarray_buffer")?)?;
        give_loaded(saved, out_size, out_arr, out_name_size, out_names)
    })
}

/// One array as a .params file would store it: `*out_buf` has `*out_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArraySaveRawBytes(
    handle: NDArrayHandle, out_size: *mut usize, out_buf: *mut *const c_char,
) -> c_int {
    guard(|| {
        let mut bytes = heap::Bytes::default();
        params::write_array(get!(NDArray, handle)?.try_value().as_ref(), &mut bytes)?;
        let heap::Bytes(bytes) = bytes;
        out!(out_size)?.set(bytes.len());
        out!(out_buf)?.give(Scratch::new(Kind::RawBytes).array(bytes).cast())
    })
}

/// An array from the `size` bytes in `buf` that MXNDArraySaveRawBytes gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayLoadFromRawBytes(
    buf: *const c_void, size: usize, out: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let array = params::parse_array(to_slice(buf.cast(), size, "buf")?)?;
        out!(out)?.give(new_handle(NDArray::or_placeholder(array)))
    })
}
