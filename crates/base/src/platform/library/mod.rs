//! The binding to the dynamic loader.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::path::{Path, PathBuf};

pub use libloading::Library;

/// The library with this file name or path, if the process has loaded it already.
pub fn loaded(file: &Path) -> Option<Library> {
    system::loaded(file)
}

/// The host program, whose symbols take the place of a library's own.
pub fn of_host() -> Option<Library> {
    system::of_host()
}

/// Opens the library at a path, or else the one of that name on the loader's own search path.
///
/// The libraries that it needs may lie in `folders`. Windows has to be told so, whereas on Unix a
/// library says where they are.
///
/// # Safety
/// The library's initialisers must be sound on this thread.
pub unsafe fn open(file: &Path, folders: &[PathBuf]) -> Option<Library> {
    // SAFETY: by the contract above.
    unsafe { system::open(file, folders) }
}

/// Like [`open`], for a library whose plug-ins expect to find its symbols.
///
/// # Safety
/// As for [`open`].
pub unsafe fn open_for_plugins(file: &Path) -> Option<Library> {
    // SAFETY: by the contract above.
    unsafe { system::open_for_plugins(file) }
}

/// Returns the library with the path of the file that the loader opened.
pub fn with_path(library: Library) -> (Library, String) {
    system::with_path(library)
}

/// The paths of the libraries in the process. Their separator is `/` on every system.
pub fn loaded_paths() -> Vec<String> {
    system::loaded_paths()
}
