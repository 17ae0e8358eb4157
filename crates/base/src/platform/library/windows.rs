//! `LoadLibrary`, which here never searches the working directory.

use std::env;
use std::os::windows::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use libloading::Library;
use libloading::os::windows;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::{
    AddDllDirectory, GetModuleFileNameW, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS,
    LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, RemoveDllDirectory,
};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

const LONGEST_PATH: usize = 1 << 15;
const MOST_MODULES: usize = 1 << 12;

pub fn loaded(file: &Path) -> Option<Library> {
    windows::Library::open_already_loaded(file).ok().map(Library::from)
}

pub fn of_host() -> Option<Library> {
    windows::Library::this().ok().map(Library::from)
}

pub unsafe fn open(file: &Path, folders: &[PathBuf]) -> Option<Library> {
    let load = |file: PathBuf| {
        let beside = if file.is_absolute() { LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR } else { 0 };
        let flags = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside;
        // SAFETY: the caller vouches for the library.
        unsafe { windows::Library::load_with_flags(file, flags) }.ok()
    };
    let add = |folder: &PathBuf| {
        let wide: Vec<_> = folder.as_os_str().encode_wide().chain([0]).collect();
        // SAFETY: the string ends with a NUL.
        Some(unsafe { AddDllDirectory(wide.as_ptr()) }).filter(|cookie| !cookie.is_null())
    };
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path =
        env::split_paths(&search_path).filter(|it| it.is_absolute() && file.is_relative());

    let added: Vec<_> = folders.iter().filter_map(add).collect();
    let library = load(file.into()).or_else(|| on_path.map(|it| it.join(file)).find_map(load));
    // SAFETY: `AddDllDirectory` gave each cookie.
    added.into_iter().for_each(|cookie| _ = unsafe { RemoveDllDirectory(cookie) });
    library.map(Library::from)
}

pub unsafe fn open_for_plugins(file: &Path) -> Option<Library> {
    // SAFETY: the caller vouches for the library. A plug-in names the libraries that it needs.
    unsafe { open(file, &[]) }
}

pub fn with_path(library: Library) -> (Library, String) {
    let handle = windows::Library::from(library).into_raw();
    // SAFETY: the handle is the one that was just taken out.
    (unsafe { windows::Library::from_raw(handle) }.into(), path_of(handle as HMODULE))
}

pub fn loaded_paths() -> Vec<String> {
    let (mut modules, mut bytes) = (vec![null_mut(); MOST_MODULES], 0);
    let room = size_of_val(&modules[..]) as u32;
    // SAFETY: the list has that many bytes.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut bytes) };
    modules.truncate(bytes as usize / size_of::<HMODULE>());
    modules.into_iter().map(|module| path_of(module).replace('\\', "/")).collect()
}

fn path_of(module: HMODULE) -> String {
    let mut path = vec![0; LONGEST_PATH];
    // SAFETY: the buffer has that length. A module that has been unloaded gives an empty path.
    let len = unsafe { GetModuleFileNameW(module, path.as_mut_ptr(), LONGEST_PATH as u32) };
    String::from_utf16_lossy(&path[..len as usize])
}
