//! Finds NVIDIA's libraries, in the system or in its pip packages.
//!
//! cudarc opens a library by name and panics if that fails, so each is located and opened here
//! first; the dynamic loader then answers cudarc with the copy that is already open.

use std::path::{Path, PathBuf};
use std::{env, fs};

use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};
use once_cell::sync::OnceCell;

use crate::base::{Result, err};

pub struct CudaLibrary {
    title: &'static str,
    /// Usable file names, the preferred first.
    files: &'static [&'static str],
    /// The start of the name of a file beside it that it opens by name.
    companion: Option<&'static str>,
    remedy: &'static str,
    opened: OnceCell<Option<Vec<Library>>>,
}

pub static DRIVER: CudaLibrary =
    CudaLibrary::new("the NVIDIA driver", &["libcuda.so.1"], None, "install the driver");

pub static NVRTC: CudaLibrary = CudaLibrary::new(
    "NVRTC",
    &["libnvrtc.so.13", "libnvrtc.so.12"],
    Some("libnvrtc-builtins.so."),
    "pip install nvidia-cuda-nvrtc (for CUDA 12: nvidia-cuda-nvrtc-cu12)",
);

pub static CUBLASLT: CudaLibrary = CudaLibrary::new(
    "cuBLASLt",
    &["libcublasLt.so.13", "libcublasLt.so.12"],
    None,
    "pip install nvidia-cublas (for CUDA 12: nvidia-cublas-cu12)",
);

pub static CUBLAS: CudaLibrary = CudaLibrary::new(
    "cuBLAS",
    &["libcublas.so.13", "libcublas.so.12"],
    None,
    "pip install nvidia-cublas (for CUDA 12: nvidia-cublas-cu12)",
);

pub static CUSOLVER: CudaLibrary = CudaLibrary::new(
    "cuSOLVER",
    &["libcusolver.so.12", "libcusolver.so.11"],
    None,
    "pip install nvidia-cusolver (for CUDA 12: nvidia-cusolver-cu12)",
);

pub static CUFFT: CudaLibrary = CudaLibrary::new(
    "cuFFT",
    &["libcufft.so.12", "libcufft.so.11"],
    None,
    "pip install nvidia-cufft (for CUDA 12: nvidia-cufft-cu12)",
);

pub static CUDNN: CudaLibrary = CudaLibrary::new(
    "cuDNN 9",
    &["libcudnn.so.9"],
    None,
    "pip install nvidia-cudnn-cu13 (for CUDA 12: nvidia-cudnn-cu12)",
);

pub static NCCL: CudaLibrary = CudaLibrary::new(
    "NCCL",
    &["libnccl.so.2"],
    None,
    "pip install nvidia-nccl-cu13 (for CUDA 12: nvidia-nccl-cu12)",
);

pub static TOOLKIT: [&CudaLibrary; 7] =
    [&NVRTC, &CUBLASLT, &CUDNN, &CUBLAS, &CUSOLVER, &CUFFT, &NCCL];

impl CudaLibrary {
    const fn new(
        title: &'static str, files: &'static [&'static str], companion: Option<&'static str>,
        remedy: &'static str,
    ) -> Self {
        Self { title, files, companion, remedy, opened: OnceCell::new() }
    }

    pub fn load(&self) -> Result<()> {
        self.handle().map(drop)
    }

    /// # Safety
    /// `T` must be a pointer to what the symbol is.
    pub(super) unsafe fn symbol<T: Copy>(&'static self, name: &str) -> Result<T> {
        // SAFETY: by the contract above. The library is never closed.
        let symbol = unsafe { self.handle()?.get::<T>(name.as_bytes()) };
        symbol.map(|symbol| *symbol).map_err(|_| err!("{} lacks {name}", self.title))
    }

    fn handle(&self) -> Result<&Library> {
        let Self { title, files, remedy, opened, .. } = self;
        let opened = opened.get_or_init(|| files.iter().find_map(|file| self.search(file)));
        let missing = || err!("{title} is missing ({} not found): {remedy}", files.join(" or "));
        opened.as_ref().and_then(|with_companions| with_companions.last()).ok_or_else(missing)
    }

    /// Where it was found, or how to get it.
    pub fn describe(&self) -> String {
        if let Err(missing) = self.load() {
            return missing.message().into();
        }
        // The file that is mapped may have a longer version than the name that was asked for.
        let stem = self.files[0].trim_end_matches(|c: char| c.is_ascii_digit());
        let path = mapped_files().into_iter().find(|path| path.contains(&format!("/{stem}")));
        format!("Found {}: {}", self.title, path.as_deref().unwrap_or(stem))
    }

    fn search(&self, file: &str) -> Option<Vec<Library>> {
        if let Some(library) = open(Path::new(file)) {
            return Some(vec![library]);
        }
        let folder = folders().into_iter().find(|folder| folder.join(file).exists())?;
        let companions = self.companion.into_iter().flat_map(|prefix| entries(&folder, prefix));
        let mut opened: Vec<_> = companions.filter_map(|path| open(&path)).collect();
        opened.push(open(&folder.join(file))?);
        Some(opened)
    }
}

fn open(path: &Path) -> Option<Library> {
    // SAFETY: these are NVIDIA's libraries, whose initialisers are sound on any thread.
    unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_LOCAL) }.ok()
}

/// Where to look after the dynamic loader's own places.
fn folders() -> Vec<PathBuf> {
    let packages =
        python_package_folders().into_iter().flat_map(|site| entries(&site.join("nvidia"), ""));
    let toolkits =
        paths_in("CUDA_HOME").chain(paths_in("CUDA_PATH")).chain(["/usr/local/cuda".into()]);
    let conda = paths_in("CONDA_PREFIX").map(|prefix| prefix.join("lib"));
    packages
        .map(|package| package.join("lib"))
        .chain(conda)
        .chain(toolkits.map(|root| root.join("lib64")))
        .collect()
}

/// The package folders of the Python that loaded us, then of the active environment.
fn python_package_folders() -> Vec<PathBuf> {
    let site = |path: &String| Some(path[..path.find("-packages/")? + "-packages".len()].into());
    let mut folders: Vec<PathBuf> = mapped_files().iter().filter_map(site).collect();
    folders.dedup();
    folders.extend(paths_in("PYTHONPATH"));
    let on_path = paths_in("PATH").filter_map(|bin| Some(bin.parent()?.to_owned()));
    for prefix in paths_in("VIRTUAL_ENV").chain(paths_in("CONDA_PREFIX")).chain(on_path) {
        folders.extend(
            entries(&prefix.join("lib"), "python3")
                .iter()
                .map(|python| python.join("site-packages")),
        );
    }
    folders
}

fn mapped_files() -> Vec<String> {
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_missing_library_is_named_with_its_remedy() {
        let absent = super::CudaLibrary::new("cuNone", &["libcunone.so.1"], None, "pip install it");
        let message = "cuNone is missing (libcunone.so.1 not found): pip install it";
        assert_eq!(absent.load().unwrap_err().message(), message);
    }
}
