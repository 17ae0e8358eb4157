//! Compiles CUDA C++ with NVRTC.

use std::ffi::{CStr, CString};
use std::ptr;

use base::{Error, ErrorKind, Result, ensure, env, err};
use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};
use engine::{library, nvidia};

use super::disk;

/// The text of these files of `kernels/`.
macro_rules! kernels {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../kernels/", $file))),+)
    };
}

pub(super) use kernels;

const PRELUDE: &str = kernels!("prelude.cuh", "functions.cuh", "variates.cuh");

pub const AMPERE: u32 = 80;
pub const HOPPER: u32 = 90;
/// One of our kernels that has this line is compiled [for Hopper](Source::is_for_hopper) alone.
pub const FOR_HOPPER: &str = "// For sm_90a.\n";

/// An architecture later than all, which gives PTX that any recent GPU can finish.
pub const ANY_GPU: u32 = u32::MAX;

#[derive(Hash)]
pub struct Source {
    pub text: CString,
    pub options: Vec<CString>,
    /// C++ names of kernels, whose mangled names are wanted.
    pub exports: Vec<CString>,
    /// Whether it uses the instructions that Hopper has and later GPUs lack.
    pub is_for_hopper: bool,
}

pub struct Compiled {
    pub image: Vec<u8>,
    /// The mangled name of each export.
    pub names: Vec<CString>,
}

impl Source {
    /// One of the library's own kernels.
    pub(super) fn ours(kernel: &str) -> Result<Self> {
        let extra = env::get::<String>("MXRS_NVRTC_OPTIONS").unwrap_or_default();
        // Without contraction, a fused kernel rounds as its separate steps and the CPU do.
        let options =
            ["--std=c++17", "--device-as-default-execution-space", "--fmad=false"].into_iter();
        // Leaving out textures and the device runtime saves a third of the time.
        let options = options.chain((version()? >= (12, 4)).then_some("--minimal"));
        let text =
            |text: &str| CString::new(text).map_err(|_| err!("a kernel's source holds a NUL"));
        Ok(Self {
            text: text(&[PRELUDE, kernel].concat())?,
            options: options.chain(extra.split_whitespace()).map(text).collect::<Result<_>>()?,
            exports: Vec::new(),
            is_for_hopper: kernel.contains(FOR_HOPPER),
        })
    }
}

fn check(status: nvrtcResult) -> Result<()> {
    ensure!(status == nvrtcResult::NVRTC_SUCCESS, "NVRTC failed: {status:?}");
    Ok(())
}

/// Major and minor.
pub fn version() -> Result<(i32, i32)> {
    library::NVRTC.load()?;
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the library is loaded, and both pointers are valid.
    check(unsafe { nvidia!(sys::nvrtcVersion(&mut major, &mut minor)) }).map(|()| (major, minor))
}

/// What the driver can load for a GPU of this architecture, from the cache if it is there.
pub fn image(kernel: &str, architecture: u32) -> Result<Vec<u8>> {
    let source = &Source::ours(kernel)?;
    let key = (source, architecture, version()?);
    if let Some(image) = disk::load(&key) {
        return Ok(image);
    }
    let image = compile(source, architecture)?.image;
    disk::store(&key, &image);
    Ok(image)
}

struct Program(nvrtcProgram);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program was created, and is not used again.
        unsafe { nvidia!(sys::nvrtcDestroyProgram(&mut self.0)) };
    }
}

/// Fetches one of a program's texts, by the pair of functions that give its size and its bytes.
macro_rules! output {
    ($program:expr, $size:ident, $fetch:ident) => {{
        let mut len = 0;
        check(nvidia!(sys::$size($program.0, &mut len)))?;
        let mut bytes = vec![0u8; len];
        check(nvidia!(sys::$fetch($program.0, bytes.as_mut_ptr().cast())))?;
        bytes
    }};
}

/// Machine code; or, for a GPU that this NVRTC does not know, PTX for the driver to finish.
pub fn compile(source: &Source, architecture: u32) -> Result<Compiled> {
    library::NVRTC.load()?;
    let target = known_architectures()?.into_iter().filter(|&known| known <= architecture).max();
    let target =
        target.ok_or_else(|| err!("this version of NVRTC no longer supports sm_{architecture}"))?;
    let names_target = |option: &CString| {
        ["-arch", "--gpu-architecture"]
            .iter()
            .any(|it| option.to_bytes().starts_with(it.as_bytes()))
    };
    let has_target = source.options.iter().any(names_target);
    let is_native = target == architecture && !has_target;
    let kind = if is_native { "sm" } else { "compute" };
    let suffix = if source.is_for_hopper { "a" } else { "" };
    let gpu = format!("--gpu-architecture={kind}_{target}{suffix}\0");
    let mut options: Vec<_> = source.options.iter().map(|option| option.as_ptr()).collect();
    options.extend((!has_target).then(|| gpu.as_ptr().cast()));

    // SAFETY: the strings end in NUL and outlive the calls; a mangled name lives with its program.
    unsafe {
        let (mut raw, text, none) = (ptr::null_mut(), source.text.as_ptr(), ptr::null());
        check(nvidia!(sys::nvrtcCreateProgram(
            &mut raw,
            text,
            c"kernel.cu".as_ptr(),
            0,
            none,
            none
        )))?;
        let program = Program(raw);
        for export in &source.exports {
            check(nvidia!(sys::nvrtcAddNameExpression(raw, export.as_ptr())))?;
        }
        let status = nvidia!(sys::nvrtcCompileProgram(raw, options.len() as i32, options.as_ptr()));
        if status != nvrtcResult::NVRTC_SUCCESS {
            let log = output!(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            let message = format!("a GPU kernel failed to compile ({status:?}):\n{log}");
            return Err(Error::new(ErrorKind::Compiler, message));
        }
        let mangle = |export: &CString| {
            let mut name = ptr::null();
            check(nvidia!(sys::nvrtcGetLoweredName(raw, export.as_ptr(), &mut name)))?;
            Ok(CStr::from_ptr(name).to_owned())
        };
        let image = match is_native {
            true => output!(program, nvrtcGetCUBINSize, nvrtcGetCUBIN),
            false => output!(program, nvrtcGetPTXSize, nvrtcGetPTX),
        };
        Ok(Compiled { image, names: source.exports.iter().map(mangle).collect::<Result<_>>()? })
    }
}

fn known_architectures() -> Result<Vec<u32>> {
    let mut count = 0;
    // SAFETY: the library is loaded, and the list is as long as it says.
    unsafe {
        check(nvidia!(sys::nvrtcGetNumSupportedArchs(&mut count)))?;
        let mut known = vec![0u32; count as usize];
        check(nvidia!(sys::nvrtcGetSupportedArchs(known.as_mut_ptr().cast())))?;
        Ok(known)
    }
}
