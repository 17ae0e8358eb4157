//! Environment variables. They are read when used, because `MXSetEnv` can change them.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::platform::signals;
use super::{Result, err};

/// The variable's value, if it is set and parses.
pub fn get<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.trim().parse().ok()
}

/// The variable as a number, or `default` if it is not set. A value outside `range` is an error.
pub fn within(name: &str, default: usize, range: RangeInclusive<usize>) -> Result<usize> {
    let Some(text) = get::<String>(name).filter(|text| !text.is_empty()) else {
        return Ok(default);
    };
    let value = text.parse().ok().filter(|value| range.contains(value));
    value.ok_or_else(|| err!("{name}='{text}' must be from {} to {}", range.start(), range.end()))
}

/// Whether the variable turns something on, if it is set.
pub fn switch(name: &str) -> Option<bool> {
    let text = get::<String>(name).filter(|text| !text.is_empty())?;
    Some(text != "0" && !text.eq_ignore_ascii_case("false"))
}

pub fn flag(name: &str, default: bool) -> bool {
    switch(name).unwrap_or(default)
}

/// Prints a message for the user on standard error. A failure to write it is ignored.
pub fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    // One write, so that the host's own output cannot land inside the line.
    let line = format!("mxrs: {message}\n");
    let _ = signals::writing(|| std::io::stderr().write_all(line.as_bytes()));
}
