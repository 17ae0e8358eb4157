//! All that differs between Linux, macOS and Windows. No code elsewhere asks which system it is on.

pub mod exceptions;
pub mod files;
pub mod library;
pub mod memory;
pub mod process;
pub mod shared;
pub mod signals;

/// Chooses between two values, such as a library's file names.
pub const fn unix_or_windows<T: Copy>(unix: T, windows: T) -> T {
    if cfg!(windows) { windows } else { unix }
}
