//! Where NVIDIA's libraries are looked for.

use std::ffi::{CStr, c_char, c_int};
use std::path::{Path, PathBuf};
use std::{env, fs, ptr};

use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};

pub enum Place {
    /// What the process has open already.
    Loaded,
    /// The dynamic loader's own search path.
    Loader,
    /// The folders of one Python environment or toolkit.
    Folders(Vec<PathBuf>),
}

/// The places to search, starting with the one that the user most likely intends.
pub fn all() -> impl Iterator<Item = Place> {
    let of_pip = |site: PathBuf| {
        let packages = entries(&site.join("nvidia"), "");
        Place::Folders(packages.iter().map(|package| package.join("lib")).collect())
    };
    let conda = paths_in("CONDA_PREFIX").map(|prefix| prefix.join("lib"));
    let toolkits =
        paths_in("CUDA_HOME").chain(paths_in("CUDA_PATH")).chain(["/usr/local/cuda".into()]);
    let folders = conda.chain(toolkits.map(|root| root.join("lib64")));
    [Place::Loaded]
        .into_iter()
        .chain(running_python().into_iter().map(of_pip))
        .chain([Place::Loader])
        .chain(other_pythons().map(of_pip))
        .chain(folders.map(|folder| Place::Folders(vec![folder])))
}

impl Place {
    pub fn has(&self, file: &str) -> bool {
        match self {
            Self::Folders(_) => self.folder_of(file).is_some(),
            _ => self.open(file).is_some(),
        }
    }

    pub fn open(&self, file: &str) -> Option<Library> {
        match self {
            Self::Loaded => open(Path::new(file), libc::RTLD_NOLOAD),
            Self::Loader => open(Path::new(file), 0),
            Self::Folders(_) => open(&self.folder_of(file)?.join(file), 0),
        }
    }

    /// Opens the libraries whose names start with `prefix`, in the folder that holds `file`. The
    /// dynamic loader would not find them there.
    pub fn open_beside(&self, file: &str, prefix: &str) -> Vec<Library> {
        let paths = self.folder_of(file).into_iter().flat_map(|folder| entries(folder, prefix));
        paths.filter_map(|path| open(&path, 0)).collect()
    }

    fn folder_of(&self, file: &str) -> Option<&PathBuf> {
        let Self::Folders(folders) = self else { return None };
        folders.iter().find(|folder| folder.join(file).exists())
    }
}

fn open(path: &Path, flags: c_int) -> Option<Library> {
    // SAFETY: these are NVIDIA's libraries, whose initialisers are sound on any thread.
    unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_LOCAL | flags) }.ok()
}

/// Returns the library with the path of the file that the loader opened.
pub fn with_path(library: Library) -> (Library, String) {
    /// The start of glibc's `link_map`.
    #[repr(C)]
    struct Link(usize, *const c_char);

    let (handle, mut link) = (library.into_raw(), ptr::null::<Link>());
    // SAFETY: the library is open, so `dlinfo` gives its entry, which has a name.
    unsafe {
        libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut link).cast());
        let path = link.as_ref().map(|link| CStr::from_ptr(link.1).to_string_lossy().into());
        (Library::from_raw(handle), path.unwrap_or_default())
    }
}

/// The package folders from which the process has loaded any library.
fn running_python() -> Vec<PathBuf> {
    let site = |path: &String| Some(path[..path.find("-packages/")? + "-packages".len()].into());
    let mut folders: Vec<PathBuf> = mapped_files().iter().filter_map(site).collect();
    folders.dedup();
    folders
}

/// The package folders of the active environment, and then of each Python on the path.
fn other_pythons() -> impl Iterator<Item = PathBuf> {
    let on_path = paths_in("PATH").filter_map(|bin| Some(bin.parent()?.to_owned()));
    let prefixes = paths_in("VIRTUAL_ENV").chain(paths_in("CONDA_PREFIX")).chain(on_path);
    let pythons = prefixes.flat_map(|prefix| entries(&prefix.join("lib"), "python3"));
    paths_in("PYTHONPATH").chain(pythons.map(|python| python.join("site-packages")))
}

pub fn mapped_files() -> Vec<String> {
    let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    maps.lines().filter_map(|line| Some(line[line.find('/')?..].into())).collect()
}

fn paths_in(variable: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let value = env::var_os(variable).unwrap_or_default();
    // A relative entry would make what gets loaded depend on the working directory.
    env::split_paths(&value).filter(|path| path.is_absolute()).collect::<Vec<_>>().into_iter()
}

fn entries(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    let matching = listed.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    matching.map(|entry| entry.path()).collect()
}
