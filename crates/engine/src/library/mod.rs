//! NVIDIA's libraries, which are opened at first use. All come from one major version of CUDA.

mod call;
mod places;
mod version;

use std::ffi::c_void;

use base::platform::library::{Library, with_path};
use base::platform::unix_or_windows;
use base::{Result, err};
pub use call::{address_of, with_prototype};
use once_cell::sync::OnceCell;
use places::Place;
use version::Major;
pub use version::{OLDEST_GPU, architecture, driver_version, major, require_supported};

pub struct CudaLibrary {
    title: &'static str,
    /// What the names of its functions start with.
    prefix: &'static str,
    /// For each [`Major`], its file and the pip package that holds it.
    releases: [(&'static str, &'static str); 2],
    /// The name prefix of the files in the same folder that this library opens by name.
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

pub static DRIVER: CudaLibrary = CudaLibrary::new(
    "the NVIDIA driver",
    "cu",
    [(unix_or_windows("libcuda.so.1", "nvcuda.dll"), ""); 2],
);

pub static NVRTC: CudaLibrary = CudaLibrary {
    companion: Some(unix_or_windows("libnvrtc-builtins.so.", "nvrtc-builtins64_")),
    opened: OnceCell::new(),
    title: "NVRTC",
    prefix: "nvrtc",
    releases: [
        (unix_or_windows("libnvrtc.so.12", "nvrtc64_120_0.dll"), "nvidia-cuda-nvrtc-cu12"),
        (unix_or_windows("libnvrtc.so.13", "nvrtc64_130_0.dll"), "nvidia-cuda-nvrtc"),
    ],
};

pub static CUBLASLT: CudaLibrary = CudaLibrary::new(
    "cuBLASLt",
    "cublasLt",
    [
        (unix_or_windows("libcublasLt.so.12", "cublasLt64_12.dll"), "nvidia-cublas-cu12"),
        (unix_or_windows("libcublasLt.so.13", "cublasLt64_13.dll"), "nvidia-cublas"),
    ],
);

pub static CUBLAS: CudaLibrary = CudaLibrary::new(
    "cuBLAS",
    "cublas",
    [
        (unix_or_windows("libcublas.so.12", "cublas64_12.dll"), "nvidia-cublas-cu12"),
        (unix_or_windows("libcublas.so.13", "cublas64_13.dll"), "nvidia-cublas"),
    ],
);

pub static CUSOLVER: CudaLibrary = CudaLibrary::new(
    "cuSOLVER",
    "cusolver",
    [
        (unix_or_windows("libcusolver.so.11", "cusolver64_11.dll"), "nvidia-cusolver-cu12"),
        (unix_or_windows("libcusolver.so.12", "cusolver64_12.dll"), "nvidia-cusolver"),
    ],
);

pub static CUFFT: CudaLibrary = CudaLibrary::new(
    "cuFFT",
    "cufft",
    [
        (unix_or_windows("libcufft.so.11", "cufft64_11.dll"), "nvidia-cufft-cu12"),
        (unix_or_windows("libcufft.so.12", "cufft64_12.dll"), "nvidia-cufft"),
    ],
);

pub static CUDNN: CudaLibrary = CudaLibrary {
    companion: unix_or_windows(None, Some("cudnn_")),
    opened: OnceCell::new(),
    title: "cuDNN 9",
    prefix: "cudnn",
    releases: [
        (unix_or_windows("libcudnn.so.9", "cudnn64_9.dll"), "nvidia-cudnn-cu12"),
        (unix_or_windows("libcudnn.so.9", "cudnn64_9.dll"), "nvidia-cudnn-cu13"),
    ],
};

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
            _ if unix_or_windows(false, std::ptr::eq(self, &NCCL)) => "Windows has none".into(),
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
            let (library, path) = with_path(place.open(file)?);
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
