//! NVIDIA's libraries, which are opened at first use. All come from one major version of CUDA.

mod call;
mod places;
mod version;

use std::ffi::c_void;

use base::{Result, err};
pub use call::{address_of, with_prototype};
use libloading::os::unix::Library;
use once_cell::sync::OnceCell;
use places::Place;
pub use places::mapped_files;
use version::Major;
pub use version::{OLDEST_GPU, architecture, major, require_supported};

pub struct CudaLibrary {
    title: &'static str,
    /// What the names of its functions start with.
    prefix: &'static str,
    /// For each [`Major`], its file and the pip package that holds it.
    releases: [(&'static str, &'static str); 2],
    /// The name prefix of a file in the same folder that this library opens by name.
    companion: Option<&'static str>,
    opened: OnceCell<Option<Opened>>,
}

struct Opened {
    library: Library,
    path: String,
    _companions: Vec<Library>,
    /// Whether the host had opened it before we did.
    was_loaded: bool,
}

pub static DRIVER: CudaLibrary =
    CudaLibrary::new("the NVIDIA driver", "cu", [("libcuda.so.1", ""); 2]);

pub static NVRTC: CudaLibrary = CudaLibrary {
    companion: Some("libnvrtc-builtins.so."),
    opened: OnceCell::new(),
    title: "NVRTC",
    prefix: "nvrtc",
    releases: [
        ("libnvrtc.so.12", "nvidia-cuda-nvrtc-cu12"),
        ("libnvrtc.so.13", "nvidia-cuda-nvrtc"),
    ],
};

pub static CUBLASLT: CudaLibrary = CudaLibrary::new(
    "cuBLASLt",
    "cublasLt",
    [("libcublasLt.so.12", "nvidia-cublas-cu12"), ("libcublasLt.so.13", "nvidia-cublas")],
);

pub static CUBLAS: CudaLibrary = CudaLibrary::new(
    "cuBLAS",
    "cublas",
    [("libcublas.so.12", "nvidia-cublas-cu12"), ("libcublas.so.13", "nvidia-cublas")],
);

pub static CUSOLVER: CudaLibrary = CudaLibrary::new(
    "cuSOLVER",
    "cusolver",
    [("libcusolver.so.11", "nvidia-cusolver-cu12"), ("libcusolver.so.12", "nvidia-cusolver")],
);

pub static CUFFT: CudaLibrary = CudaLibrary::new(
    "cuFFT",
    "cufft",
    [("libcufft.so.11", "nvidia-cufft-cu12"), ("libcufft.so.12", "nvidia-cufft")],
);

pub static CUDNN: CudaLibrary = CudaLibrary::new(
    "cuDNN 9",
    "cudnn",
    [("libcudnn.so.9", "nvidia-cudnn-cu12"), ("libcudnn.so.9", "nvidia-cudnn-cu13")],
);

pub static NCCL: CudaLibrary = CudaLibrary::new(
    "NCCL",
    "nccl",
    [("libnccl.so.2", "nvidia-nccl-cu12"), ("libnccl.so.2", "nvidia-nccl-cu13")],
);

/// The toolkit's libraries. If one's prefix starts with another's, the longer prefix comes first.
pub static TOOLKIT: [&CudaLibrary; 7] =
    [&NVRTC, &CUBLASLT, &CUDNN, &CUBLAS, &CUSOLVER, &CUFFT, &NCCL];

impl CudaLibrary {
    const fn new(
        title: &'static str, prefix: &'static str, releases: [(&'static str, &'static str); 2],
    ) -> Self {
        Self { title, prefix, releases, companion: None, opened: OnceCell::new() }
    }

    pub fn load(&self) -> Result<()> {
        self.opened().map(drop)
    }

    /// Whether the host had opened the library before we first used it.
    pub fn was_loaded(&self) -> bool {
        self.opened().is_ok_and(|opened| opened.was_loaded)
    }

    /// The command that installs the library for the version of CUDA in use.
    pub fn remedy(&self) -> String {
        match self.release().1 {
            "" => "install the driver".into(),
            package => format!("pip install {package}"),
        }
    }

    /// A line for users that says where the library was found, or how to install it.
    pub fn describe(&self) -> String {
        match self.opened() {
            Ok(opened) => format!("Found {}: {}", self.title, opened.path),
            Err(missing) => missing.message().into(),
        }
    }

    /// # Safety
    /// `T` must be a pointer to what the symbol is.
    pub(super) unsafe fn symbol<T: Copy>(&self, name: &str) -> Result<T> {
        // SAFETY: by the contract above. The library is never closed.
        let symbol = unsafe { self.opened()?.library.get::<T>(name.as_bytes()) };
        symbol.map(|symbol| *symbol).map_err(|_| err!("{} lacks {name}", self.title))
    }

    fn address(&self, name: &str) -> Result<usize> {
        // SAFETY: only the symbol's address is taken.
        unsafe { self.symbol::<*const c_void>(name) }.map(|address| address as usize)
    }

    fn file(&self, major: Major) -> &'static str {
        self.releases[major as usize].0
    }

    /// The driver is special: it is the same for every version of CUDA, and decides which to use.
    fn is_driver(&self) -> bool {
        std::ptr::eq(self, &DRIVER)
    }

    fn release(&self) -> (&'static str, &'static str) {
        self.releases[if self.is_driver() { 0 } else { major() as usize }]
    }

    fn opened(&self) -> Result<&Opened> {
        let file = self.release().0;
        let suits = |place: &Place| self.is_driver() || !version::is_of_another_major(place);
        let open = |place: Place| {
            let _companions = self.companion.map_or(Vec::new(), |it| place.open_beside(file, it));
            let (library, path) = places::with_path(place.open(file)?);
            Some(Opened { library, path, _companions, was_loaded: matches!(place, Place::Loaded) })
        };
        let opened = self.opened.get_or_init(|| places::all().filter(suits).find_map(open));
        let missing = || err!("{} is missing ({file} not found): {}", self.title, self.remedy());
        opened.as_ref().ok_or_else(missing)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_missing_library_is_named_with_its_remedy() {
        let absent = super::CudaLibrary::new("cuNone", "cunone", [("libcunone.so.1", "it"); 2]);
        let message = "cuNone is missing (libcunone.so.1 not found): pip install it";
        assert_eq!(absent.load().unwrap_err().message(), message);
    }
}
