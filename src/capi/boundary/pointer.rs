//! Reading and writing through the caller's pointers. The macros name the argument in errors.

use std::ffi::{CStr, CString, c_char, c_int};
use std::fmt::Display;
use std::path::Path;

use base::platform::files::path_from_bytes;
use base::shape::{MAX_RANK, Tuple};
use base::{DType, Result, Shape, Type, ensure, err};

/// The longest list that a caller may pass. Nothing is read from one that claims to be longer.
const MAX_COUNT: usize = 1 << 20;
/// No buffer has more bytes.
const ADDRESS_SPACE: usize = 1 << 47;

/// An out-parameter that is known not to be NULL.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub unsafe fn new(pointer: *mut T, name: &str) -> Result<Self> {
        Self::optional(pointer).ok_or_else(|| err!("argument '{name}' is NULL"))
    }

    pub unsafe fn optional(pointer: *mut T) -> Option<Self> {
        (!pointer.is_null()).then_some(Self(pointer))
    }

    pub fn set(&self, value: T) {
        // SAFETY: whoever made this promised a valid pointer.
        unsafe { self.0.write(value) };
    }

    /// Stores a number, if the parameter's type can hold it.
    pub fn set_number<N: Copy + Display + TryInto<T>>(&self, value: N) -> Result<()> {
        self.set(narrow(value)?);
        Ok(())
    }

    /// The last step of a function.
    pub fn give(&self, value: T) -> Result<()> {
        self.set(value);
        Ok(())
    }
}

/// C cannot hold a NUL inside a string, so it is spelled out.
pub fn c_string(text: &str) -> CString {
    CString::new(text)
        .unwrap_or_else(|_| CString::new(text.replace('\0', "\\0")).unwrap_or_default())
}

pub fn narrow<T, N: Copy + Display + TryInto<T>>(value: N) -> Result<T> {
    value.try_into().map_err(|_| {
        err!("{value} is out of range for this function's integer type; use its 64-bit variant")
    })
}

pub fn to_size<N: Copy + Display + TryInto<usize>>(value: N, name: &str) -> Result<usize> {
    value.try_into().map_err(|_| err!("argument '{name}' must not be negative, but it is {value}"))
}

pub fn to_count<N: Copy + Display + TryInto<usize>>(value: N, name: &str) -> Result<usize> {
    let count = to_size(value, name)?;
    ensure!(count <= MAX_COUNT, "argument '{name}' is {count}, above the limit of {MAX_COUNT}");
    Ok(count)
}

pub unsafe fn to_slice<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    ensure!(!pointer.is_null(), "argument '{name}' is NULL");
    ensure!(len <= ADDRESS_SPACE / size_of::<T>(), "argument '{name}' cannot have {len} elements");
    Ok(std::slice::from_raw_parts(pointer, len))
}

pub unsafe fn to_mut_slice<'a, T>(pointer: *mut T, len: usize, name: &str) -> Result<&'a mut [T]> {
    let empty = to_slice(pointer, len, name)?.is_empty();
    Ok(if empty { &mut [] } else { std::slice::from_raw_parts_mut(pointer, len) })
}

pub unsafe fn to_bytes<'a>(pointer: *const c_char, name: &str) -> Result<&'a [u8]> {
    ensure!(!pointer.is_null(), "argument '{name}' is NULL");
    Ok(CStr::from_ptr(pointer).to_bytes())
}

pub unsafe fn to_text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    str::from_utf8(to_bytes(pointer, name)?)
        .map_err(|_| err!("argument '{name}' is not valid UTF-8"))
}

pub unsafe fn to_path<'a>(pointer: *const c_char, name: &str) -> Result<&'a Path> {
    path_from_bytes(to_bytes(pointer, name)?)
}

pub unsafe fn to_texts<'a>(pointers: &[*const c_char], name: &str) -> Result<Vec<&'a str>> {
    let mut texts = Vec::with_capacity(pointers.len());
    for &pointer in pointers {
        texts.push(to_text(pointer, name)?);
    }
    Ok(texts)
}

pub unsafe fn to_type<D, N>(shape: *const D, ndim: N, dtype: c_int) -> Result<Type>
where
    D: Copy + Display + TryInto<usize>,
    N: Copy + Display + TryInto<usize>,
{
    let rank = to_size(ndim, "ndim")?;
    ensure!(rank <= MAX_RANK, "{ndim} dimensions exceed the limit of {MAX_RANK}");
    let dims = to_slice(shape, rank, "shape")?;
    let shape: Option<Shape> = dims.iter().map(|&dim| dim.try_into().ok()).collect();
    Ok(Type {
        dtype: DType::from_code(dtype)?,
        shape: shape.ok_or_else(|| err!("shape {} has a negative size", Tuple(dims)))?,
    })
}

/// Splits `values` at the `count + 1` offsets.
pub unsafe fn to_rows<O, V>(
    offsets: *const O, values: *const V, count: usize,
) -> Result<Vec<Vec<i64>>>
where
    O: Copy + Display + TryInto<usize>,
    V: Copy + Into<i64>,
{
    if count == 0 {
        return Ok(Vec::new());
    }
    let offsets = to_slice(offsets, to_count(count, "number of shapes")? + 1, "shape offsets")?
        .iter()
        .map(|&offset| to_size(offset, "shape offsets"));
    let offsets = offsets.collect::<Result<Vec<_>>>()?;
    let ordered =
        offsets.windows(2).all(|pair| pair[0] <= pair[1] && pair[1] - pair[0] <= MAX_RANK);
    ensure!(ordered, "the shape offsets must rise, by no more than an array's greatest rank");
    let values = to_slice(values, offsets[count], "shape data")?;
    Ok(offsets
        .windows(2)
        .map(|pair| values[pair[0]..pair[1]].iter().map(|&value| value.into()).collect())
        .collect())
}

macro_rules! out {
    ($pointer:ident) => {
        Out::new($pointer, stringify!($pointer))
    };
}

macro_rules! size {
    ($value:ident) => {
        to_size($value, stringify!($value))
    };
}

macro_rules! count {
    ($value:ident) => {
        to_count($value, stringify!($value))
    };
}

macro_rules! text {
    ($pointer:ident) => {
        to_text($pointer, stringify!($pointer))
    };
}

macro_rules! list {
    ($pointer:ident, $len:ident) => {
        count!($len).and_then(|len| to_slice($pointer, len, stringify!($pointer)))
    };
}

macro_rules! texts {
    ($pointers:ident, $len:ident) => {
        list!($pointers, $len).and_then(|pointers| to_texts(pointers, stringify!($pointers)))
    };
}

/// Keys and values, side by side.
macro_rules! pairs {
    ($keys:ident, $values:ident, $len:ident) => {
        texts!($keys, $len)
            .and_then(|keys| Ok(keys.into_iter().zip(texts!($values, $len)?).collect::<Vec<_>>()))
    };
}

pub(crate) use count;
pub(crate) use list;
pub(crate) use out;
pub(crate) use pairs;
pub(crate) use size;
pub(crate) use text;
pub(crate) use texts;
