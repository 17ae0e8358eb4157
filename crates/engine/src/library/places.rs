//! Where NVIDIA's libraries are looked for.

use std::path::{Path, PathBuf};
use std::{env, fs};

use base::platform::library::{self, Library, loaded_paths};
use base::platform::unix_or_windows;

/// The folders that hold the libraries in a pip package, a conda environment and a toolkit. On
/// Windows, CUDA 13 has moved them one level down.
const IN_PACKAGE: &[&str] = unix_or_windows(&["lib"], &["bin", r"bin\x86_64"]);
const IN_CONDA: &[&str] = unix_or_windows(&["lib"], &[r"Library\bin", r"Library\bin\x64"]);
const IN_TOOLKIT: &[&str] = unix_or_windows(&["lib64"], &["bin", r"bin\x64"]);
const USUAL_TOOLKIT: Option<&str> = unix_or_windows(Some("/usr/local/cuda"), None);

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
    let of_pip = |site: PathBuf| Place::under(&entries(&site.join("nvidia"), ""), IN_PACKAGE);
    let conda = paths_in("CONDA_PREFIX").map(|prefix| Place::under(&[prefix], IN_CONDA));
    let toolkits =
        paths_in("CUDA_HOME").chain(paths_in("CUDA_PATH")).chain(USUAL_TOOLKIT.map(PathBuf::from));
    [Place::Loaded]
        .into_iter()
        .chain(running_python().into_iter().map(of_pip))
        .chain([Place::Loader])
        .chain(other_pythons().map(of_pip))
        .chain(conda)
        .chain(toolkits.map(|root| Place::under(&[root], IN_TOOLKIT)))
}

impl Place {
    fn under(roots: &[PathBuf], folders: &[&str]) -> Self {
        Self::Folders(
            roots.iter().flat_map(|root| folders.iter().map(|it| root.join(it))).collect(),
        )
    }

    pub fn has(&self, file: &str) -> bool {
        match self {
            Self::Folders(_) => self.folder_of(file).is_some(),
            _ => self.open(file).is_some(),
        }
    }

    pub fn open(&self, file: &str) -> Option<Library> {
        match self {
            Self::Loaded => library::loaded(file.as_ref()),
            Self::Loader => self.load(file.as_ref()),
            Self::Folders(_) => self.load(&self.folder_of(file)?.join(file)),
        }
    }

    /// Opens the libraries whose names start with `prefix`, in the folder that holds `file`. The
    /// dynamic loader would not find them there.
    pub fn open_beside(&self, file: &str, prefix: &str) -> Vec<Library> {
        let paths = self.folder_of(file).into_iter().flat_map(|folder| entries(folder, prefix));
        paths.filter_map(|path| self.load(&path)).collect()
    }

    fn folder_of(&self, file: &str) -> Option<&PathBuf> {
        let Self::Folders(folders) = self else { return None };
        folders.iter().find(|folder| folder.join(file).exists())
    }

    fn load(&self, path: &Path) -> Option<Library> {
        let folders = if let Self::Folders(folders) = self { &folders[..] } else { &[] };
        // SAFETY: these are NVIDIA's libraries, whose initialisers are sound on any thread.
        unsafe { library::open(path, folders) }
    }
}

/// The package folders from which the process has loaded any library.
fn running_python() -> Vec<PathBuf> {
    let site = |path: &String| Some(path[..path.find("-packages/")? + "-packages".len()].into());
    let mut folders: Vec<PathBuf> = loaded_paths().iter().filter_map(site).collect();
    folders.retain(|folder| folder.is_absolute());
    folders.dedup();
    folders
}

/// The package folders of the active environment, and then of each Python on the path.
fn other_pythons() -> impl Iterator<Item = PathBuf> {
    let on_path = paths_in("PATH").filter_map(|bin| Some(bin.parent()?.to_owned()));
    let prefixes = paths_in("VIRTUAL_ENV").chain(paths_in("CONDA_PREFIX")).chain(on_path);
    let of_unix: fn(PathBuf) -> _ = |prefix| entries(&prefix.join("lib"), "python3");
    let pythons = prefixes.flat_map(unix_or_windows(of_unix, |prefix| vec![prefix.join("Lib")]));
    paths_in("PYTHONPATH").chain(pythons.map(|python| python.join("site-packages")))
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
