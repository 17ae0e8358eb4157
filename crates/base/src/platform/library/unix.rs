//! `dlopen`, on Linux and macOS.

use std::ffi::{CStr, c_char, c_int};
use std::path::{Path, PathBuf};

use libloading::Library;
use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};

unsafe fn open_with(file: &Path, flags: c_int) -> Option<Library> {
    // SAFETY: the caller vouches for the library.
    unsafe { unix::Library::open(Some(file), flags) }.ok().map(Library::from)
}

pub fn loaded(file: &Path) -> Option<Library> {
    // SAFETY: nothing is loaded, so no initialiser runs.
    unsafe { open_with(file, RTLD_LAZY | RTLD_LOCAL | libc::RTLD_NOLOAD) }
}

pub fn of_host() -> Option<Library> {
    Some(unix::Library::this().into())
}

pub unsafe fn open(file: &Path, _: &[PathBuf]) -> Option<Library> {
    // SAFETY: the caller vouches for the library.
    unsafe { open_with(file, RTLD_LAZY | RTLD_LOCAL) }
}

pub unsafe fn open_for_plugins(file: &Path) -> Option<Library> {
    // SAFETY: the caller vouches for the library.
    unsafe { open_with(file, RTLD_NOW | RTLD_GLOBAL) }
}

pub fn with_path(library: Library) -> (Library, String) {
    let handle = unix::Library::from(library).into_raw();
    // SAFETY: the handle is that of an open library, which we own again afterwards.
    let (path, library) = unsafe { (path_of(handle), unix::Library::from_raw(handle)) };
    (library.into(), path.unwrap_or_default())
}

#[cfg(target_os = "linux")]
unsafe fn path_of(handle: *mut libc::c_void) -> Option<String> {
    /// The start of glibc's `link_map`.
    #[repr(C)]
    struct Link(usize, *const c_char);

    let mut link = std::ptr::null::<Link>();
    // SAFETY: the library is open, so `dlinfo` gives its entry, which has a name.
    unsafe {
        libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut link).cast());
        link.as_ref().map(|link| CStr::from_ptr(link.1).to_string_lossy().into())
    }
}

#[cfg(target_os = "linux")]
pub fn loaded_paths() -> Vec<String> {
    unsafe extern "C" fn list(
        library: *mut libc::dl_phdr_info, _: usize, paths: *mut libc::c_void,
    ) -> c_int {
        // SAFETY: the loader gives an entry whose name is a C string, and passes our vector on.
        unsafe {
            let path = CStr::from_ptr((*library).dlpi_name).to_string_lossy();
            (*paths.cast::<Vec<String>>()).push(path.into());
        }
        0
    }

    let mut paths = Vec::<String>::new();
    // SAFETY: the vector outlasts the call.
    unsafe { libc::dl_iterate_phdr(Some(list), (&raw mut paths).cast()) };
    paths
}

#[cfg(target_os = "macos")]
unsafe fn path_of(handle: *mut libc::c_void) -> Option<String> {
    let is_it = |other: Library| unix::Library::from(other).into_raw() == handle;
    loaded_paths().into_iter().find(|path| loaded(path.as_ref()).is_some_and(is_it))
}

#[cfg(target_os = "macos")]
pub fn loaded_paths() -> Vec<String> {
    unsafe extern "C" {
        /// Gives NULL past the last image.
        safe fn _dyld_get_image_name(index: u32) -> Option<std::ptr::NonNull<c_char>>;
    }

    let names = (0..).map_while(|index| _dyld_get_image_name(index));
    // SAFETY: each name is a C string, which the loader keeps.
    names.map(|name| unsafe { CStr::from_ptr(name.as_ptr()) }.to_string_lossy().into()).collect()
}
