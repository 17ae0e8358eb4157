//! Numbers as text files spell them. Whatever a dtype cannot hold is an error.

use base::{DType, Error, Result, err};
use bytemuck::Pod;
use half::{bf16, f16};

/// The field without the spaces and quotes around it.
pub fn bare(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside.trim_ascii(),
        field => field,
    }
}

/// The start of a field, for a message.
pub fn quoted(field: &[u8]) -> String {
    const SHOWN: usize = 40;
    let start = String::from_utf8_lossy(&field[..field.len().min(SHOWN)]);
    format!("'{}{}'", start.escape_debug(), if field.len() > SHOWN { "..." } else { "" })
}

fn parsed<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    str::from_utf8(field).ok()?.parse().ok()
}

#[cold]
fn refused(field: &[u8], dtype: &str) -> Error {
    match parsed::<f64>(field) {
        Some(_) => err!("{} does not fit {dtype}", quoted(field)),
        None if field.is_empty() => err!("a value is missing"),
        None if field.contains(&b',') => {
            err!("{} is not a number; write decimals with a point", quoted(field))
        }
        None => err!("{} is not a number", quoted(field)),
    }
}

/// Checks the `value` that was parsed from a [`bare`] field. It may be infinite only if the field
/// spells out infinity, and not by overflow.
fn real<T: Copy + Into<f64>>(field: &[u8], dtype: DType, value: Option<T>) -> Result<T> {
    let fits = |&value: &T| !value.into().is_infinite() || !field.iter().any(u8::is_ascii_digit);
    value.filter(fits).ok_or_else(|| refused(field, dtype.name()))
}

pub fn float(field: &[u8]) -> Result<f32> {
    real(field, DType::F32, fast_float2::parse(field).ok())
}

/// The finite number that the text starts with, and what follows it. Reading a line with this
/// avoids looking for the end of each field first, which costs as much as parsing it.
#[inline]
pub fn leading_float(text: &[u8]) -> Option<(f32, &[u8])> {
    let (value, len) = fast_float2::parse_partial::<f32, _>(text).ok()?;
    value.is_finite().then(|| (value, &text[len..]))
}

/// Parses an integer. It may be written with a point or an exponent, as NumPy does by default.
pub fn integer<T: TryFrom<i128>>(field: &[u8], kind: &str) -> Result<T> {
    let is_exact = |value: &f64| value.fract() == 0.0 && value.abs() < (1u64 << 53) as f64;
    let value = parsed(field).or_else(|| parsed(field).filter(is_exact).map(|whole| whole as i128));
    value.and_then(|value| value.try_into().ok()).ok_or_else(|| refused(field, kind))
}

/// Parses a field as `dtype`, and writes the bytes of that one element.
pub fn parse_into(dtype: DType, field: &[u8], element: &mut [u8]) -> Result<()> {
    fn put<T: Pod>(element: &mut [u8], value: Result<T>) -> Result<()> {
        value.map(|value| element.copy_from_slice(bytemuck::bytes_of(&value)))
    }
    match dtype {
        DType::F32 => put(element, float(field)),
        DType::F64 => put(element, real::<f64>(field, dtype, parsed(field))),
        DType::F16 => put(element, real(field, dtype, parsed(field).map(f16::from_f64))),
        DType::BF16 => put(element, real(field, dtype, parsed(field).map(bf16::from_f64))),
        DType::I64 => put(element, integer::<i64>(field, dtype.name())),
        DType::I32 => put(element, integer::<i32>(field, dtype.name())),
        DType::I8 => put(element, integer::<i8>(field, dtype.name())),
        DType::U8 | DType::Bool => put(element, integer::<u8>(field, dtype.name())),
    }
}

/// The runs of bytes between spaces and tabs.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The first of the [`words`], and the text from the second on.
pub fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let word = words(text).next().unwrap_or_default();
    (word, text.trim_ascii_start()[word.len()..].trim_ascii_start())
}
