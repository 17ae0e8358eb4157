//! A GPU through the driver API.
//!
//! Arrays are written only by the device's one compute stream, so a freed block can be reused at
//! once: work that is queued on it runs before any later work. A second stream carries copies to
//! and from the host while the compute stream is busy.

mod allocator;
mod context;
mod flag;
pub mod nccl;
mod progress;
mod stream;
mod transfer;

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use base::{Error, Result, ResultExt, ensure, env, err};
pub use context::{is_shared, restore_context};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
pub use flag::Flag;
use once_cell::sync::OnceCell;
pub use stream::{Event, Stream};
pub(crate) use transfer::Staged;

use super::{Address, library};
use crate::nvidia;

pub struct Gpu {
    /// The device's id in contexts, as in `gpu(0)`.
    pub id: usize,
    /// The driver's number for the hardware, which several ids may share.
    pub ordinal: usize,
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
    pub multiprocessors: usize,
    pub compute: Stream,
    pub copies: Stream,
    context: Address,
    progress: progress::Progress,
    allocator: allocator::Allocator,
    staging: Mutex<transfer::Staging>,
    sources: Mutex<transfer::Sources>,
    flags: flag::IdleFlags,
}

/// Each id's ordinal, and its device once that is in use.
type Devices = Vec<(usize, OnceCell<Gpu>)>;

static DEVICES: OnceCell<Result<Devices>> = OnceCell::new();
/// Set in a forked child whose parent had started CUDA, which does not survive `fork`.
static LOST_IN_FORK: AtomicBool = AtomicBool::new(false);

pub fn check(status: CUresult, action: &str) -> Result<()> {
    if status == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
        return Err(Error::out_of_memory(format_args!("the GPU failed to {action}")));
    }
    ensure!(status == CUresult::CUDA_SUCCESS, "the GPU failed to {action}: {status:?}");
    Ok(())
}

/// Calls a driver function that returns one value through a pointer.
pub fn query<T>(initial: T, action: &str, call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut value = initial;
    check(call(&mut value), action)?;
    Ok(value)
}

fn devices() -> Result<&'static Devices> {
    ensure!(!LOST_IN_FORK.load(Relaxed), "a forked process cannot use its parent's GPUs");
    let start = || {
        library::DRIVER.load()?;
        // SAFETY: the driver is loaded, and `query` passes a valid pointer.
        let count = unsafe {
            check(nvidia!(sys::cuInit(0)), "start")?;
            query(0, "count devices", |count| nvidia!(sys::cuDeviceGetCount(count)))?
        };
        Ok(ordinals(count as usize)?.into_iter().map(|at| (at, OnceCell::new())).collect())
    };
    DEVICES.get_or_init(start).as_ref().map_err(Clone::clone)
}

fn ordinals(count: usize) -> Result<Vec<usize>> {
    let Some(list) = env::get::<String>("MXRS_GPUS").filter(|list| !list.is_empty()) else {
        return Ok((0..count).collect());
    };
    let ordinal = |text: &str| text.trim().parse().ok().filter(|&ordinal| ordinal < count);
    let ordinals: Option<Vec<_>> = list.split(',').map(ordinal).collect();
    ordinals.ok_or_else(|| err!("MXRS_GPUS='{list}' must list numbers below {count}, like 0,0"))
}

/// The number of GPUs; 0 when there is no driver.
pub fn count() -> usize {
    devices().map_or(0, Vec::len)
}

/// The first id of the driver's device with this number.
pub fn id_of(ordinal: usize) -> Result<usize> {
    let id = devices()?.iter().position(|(other, _)| *other == ordinal);
    id.ok_or_else(|| err!("the driver's device {ordinal} is not among the GPUs"))
}

pub fn get(id: usize) -> Result<&'static Gpu> {
    let open = || {
        let devices = devices()?;
        let (ordinal, gpu) =
            devices.get(id).ok_or_else(|| err!("there are {} GPUs", devices.len()))?;
        gpu.get_or_try_init(|| Gpu::open(id, *ordinal))
    };
    open().about(|| format!("cannot use gpu({id})"))
}

pub(super) fn in_use() -> impl Iterator<Item = &'static Gpu> {
    let devices = DEVICES.get().filter(|_| !LOST_IN_FORK.load(Relaxed));
    devices.into_iter().flatten().flatten().filter_map(|(_, gpu)| gpu.get())
}

pub(super) fn forget_devices() {
    if matches!(DEVICES.get(), Some(Ok(_))) {
        LOST_IN_FORK.store(true, Relaxed);
    }
}

impl Gpu {
    fn open(id: usize, ordinal: usize) -> Result<Self> {
        let allocator = allocator::Allocator::from_environment()?;
        let architecture = library::architecture(ordinal as i32)
            .ok_or_else(|| err!("the GPU failed to describe itself"))?;
        library::require_supported(architecture)?;
        // SAFETY: the driver has started, and `query` passes valid pointers.
        unsafe {
            let device =
                query(0, "open", |device| nvidia!(sys::cuDeviceGet(device, ordinal as i32)))?;
            let attribute = |which| {
                query(0, "describe itself", |v| {
                    nvidia!(sys::cuDeviceGetAttribute(v, which, device))
                })
            };
            let context = query(ptr::null_mut(), "open", |c| {
                nvidia!(sys::cuDevicePrimaryCtxRetain(c, device))
            })?;
            context::make_current(context)?;
            Ok(Self {
                id,
                ordinal,
                architecture,
                multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
                    as usize,
                compute: Stream::new()?,
                copies: Stream::new()?,
                context: context as Address,
                progress: Default::default(),
                allocator,
                staging: Mutex::default(),
                sources: Mutex::default(),
                flags: Default::default(),
            })
        }
    }

    /// Makes this the calling thread's device, until the current C API call returns.
    pub fn bind(&self) -> Result<()> {
        context::make_current(self.context as sys::CUcontext)
    }
}
