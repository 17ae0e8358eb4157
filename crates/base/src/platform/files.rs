//! Paths, and what replacing a file needs from the system.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::{Result, env};

/// The path that a C string or a line of a file names. Unix takes any bytes, and Windows UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> Result<&Path> {
    #[cfg(unix)]
    return Ok(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)));
    #[cfg(windows)]
    return str::from_utf8(bytes)
        .map(Path::new)
        .map_err(|_| crate::err!("the path '{}' is not in UTF-8", String::from_utf8_lossy(bytes)));
}

/// The folder in which the user's programs keep their caches.
pub fn cache_folder() -> Option<PathBuf> {
    let given = |name| env::get::<PathBuf>(name).filter(|path| path.is_absolute());
    if cfg!(windows) {
        return given("LOCALAPPDATA");
    }
    given("XDG_CACHE_HOME").or_else(|| Some(given("HOME")?.join(".cache")))
}

/// Fails unless the process may write to this existing file, which stays as it is.
pub fn require_writable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?);
    #[cfg(windows)]
    return File::options().write(true).open(path).map(drop);
}

/// Creates a file, has `fill` write it, and leaves it at `path`. On Linux it has no name until it
/// is whole, so a process that is killed leaves nothing behind.
pub fn create_filled(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    #[cfg(target_os = "linux")]
    if let Some((file, link)) = path.parent().and_then(open_nameless) {
        use rustix::fs::{AtFlags, CWD, linkat};
        fill(&file)?;
        return Ok(linkat(CWD, link, CWD, path, AtFlags::SYMLINK_FOLLOW).map_err(io::Error::from)?);
    }
    fill(&File::create_new(path)?)
}

/// An unnamed file and a link that leads to it, if the folder's file system has such files.
#[cfg(target_os = "linux")]
fn open_nameless(folder: &Path) -> Option<(File, PathBuf)> {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    let file = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder).ok()?;
    let link = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    link.exists().then_some((file, link))
}
