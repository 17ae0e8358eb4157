//! Chooses the major version of CUDA, from the driver, the GPUs and what is installed.

use std::sync::OnceLock;

use base::{Result, ensure};
use cudarc::driver::sys::CUresult::CUDA_SUCCESS;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};

use super::places::{self, Place};
use super::{CUBLASLT, DRIVER, NVRTC};
use crate::nvidia;

/// The compute capability of Pascal, as in `sm_60`.
pub const OLDEST_GPU: u32 = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Major {
    Twelve,
    Thirteen,
}

impl Major {
    const NEWEST_FIRST: [Self; 2] = [Self::Thirteen, Self::Twelve];

    pub fn number(self) -> usize {
        12 + self as usize
    }

    fn oldest_gpu(self) -> u32 {
        [OLDEST_GPU, 75][self as usize]
    }
}

/// The major version in use: of those that the machine can run, the one whose NVRTC is found first.
pub fn major() -> Major {
    static CHOSEN: OnceLock<Major> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let (driver, oldest) = (driver_major(), oldest_gpu());
        let runs = |major: &Major| {
            driver.is_none_or(|driver| driver >= major.number())
                && oldest.is_none_or(|oldest| oldest >= major.oldest_gpu())
        };
        let usable: Vec<_> = Major::NEWEST_FIRST.into_iter().filter(runs).collect();
        let installed = |majors: &[Major]| {
            let within =
                |place: Place| majors.iter().copied().find(|&it| place.has(NVRTC.file(it)));
            places::all().find_map(within)
        };
        // The host's version is preferred: cuDNN has one file name in both, so we would get its
        // copy.
        let of_host = usable.iter().find(|&&major| Place::Loaded.has(CUBLASLT.file(major)));
        let chosen = of_host.and_then(|&major| installed(&[major])).or_else(|| installed(&usable));
        chosen.or(usable.first().copied()).unwrap_or(Major::Twelve)
    })
}

/// Whether an environment has only the other version's NVRTC, and so that version's cuDNN and NCCL.
pub(super) fn is_of_another_major(place: &Place) -> bool {
    let has = |major: Major| place.has(NVRTC.file(major));
    matches!(place, Place::Folders(_)) && !has(major()) && Major::NEWEST_FIRST.into_iter().any(has)
}

/// Fails for a driver or a compute capability that no version serves.
pub fn require_supported(architecture: u32) -> Result<()> {
    let driver = driver_major().unwrap_or(0);
    ensure!(driver >= 12, "the driver is for CUDA {driver}: install version 525 or later");
    ensure!(
        architecture >= OLDEST_GPU,
        "its compute capability is {:.1}, and mxrs needs {:.1} or higher",
        f64::from(architecture) / 10.0,
        f64::from(OLDEST_GPU) / 10.0
    );
    Ok(())
}

/// The compute capability of the driver's device with this number, as in `sm_90`.
pub fn architecture(ordinal: i32) -> Option<u32> {
    let (mut device, mut major, mut minor) = (0, 0, 0);
    DRIVER.load().ok()?;
    // SAFETY: the driver is loaded, and the pointers are to our own variables.
    let statuses = unsafe {
        let ask =
            |value, attribute, device| nvidia!(sys::cuDeviceGetAttribute(value, attribute, device));
        [
            nvidia!(sys::cuInit(0)),
            nvidia!(sys::cuDeviceGet(&mut device, ordinal)),
            ask(&raw mut major, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
            ask(&raw mut minor, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device),
        ]
    };
    (statuses == [CUDA_SUCCESS; 4]).then_some((10 * major + minor) as u32)
}

/// The lowest compute capability among the GPUs that are supported at all.
fn oldest_gpu() -> Option<u32> {
    (0..).map_while(architecture).filter(|&architecture| architecture >= OLDEST_GPU).min()
}

fn driver_major() -> Option<usize> {
    driver_version().map(|(major, _)| major)
}

/// The newest version of CUDA that the driver runs, major and minor.
pub fn driver_version() -> Option<(usize, usize)> {
    let mut version = 0;
    DRIVER.load().ok()?;
    // SAFETY: the driver is loaded, and the pointer is to our own variable.
    let status = unsafe { nvidia!(sys::cuDriverGetVersion(&mut version)) };
    (status == CUDA_SUCCESS).then_some((version as usize / 1000, version as usize % 1000 / 10))
}
