//! Environment variables. They are read when used, because `MXSetEnv` can change them.

use std::str::FromStr;

/// The variable's value, if it is set and parses.
pub fn get<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.trim().parse().ok()
}

pub fn flag(name: &str, default: bool) -> bool {
    match get::<String>(name) {
        Some(text) if !text.is_empty() => text != "0" && !text.eq_ignore_ascii_case("false"),
        _ => default,
    }
}

/// Tells the user something on standard error. A closed stream is not our failure.
pub fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "mxrs: {message}");
}
