//! A GPU through the driver API: its context, its stream and its memory.
//!
//! All work goes on the one stream, so a freed block can be reused at once: whatever is queued on
//! it runs before whatever is queued later.

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use once_cell::sync::OnceCell;

use super::pool::Pool;
use super::{Address, library};
use crate::base::sync::lock;
use crate::base::{Result, ensure, err};

pub struct Gpu {
    pub id: usize,
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
    pub multiprocessors: usize,
    context: Address,
    stream: Address,
    pool: Mutex<Pool>,
    idle_flags: Mutex<Vec<&'static AtomicU32>>,
}

static DEVICES: OnceCell<Result<Vec<OnceCell<Gpu>>>> = OnceCell::new();
/// CUDA does not survive `fork`.
static LOST_IN_FORK: AtomicBool = AtomicBool::new(false);

pub fn check(status: CUresult, action: &str) -> Result<()> {
    ensure!(status == CUresult::CUDA_SUCCESS, "the GPU failed to {action}: {status:?}");
    Ok(())
}

/// Calls a driver function that returns one value through a pointer.
pub fn query<T>(initial: T, action: &str, call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut value = initial;
    check(call(&mut value), action)?;
    Ok(value)
}

fn devices() -> Result<&'static [OnceCell<Gpu>]> {
    ensure!(!LOST_IN_FORK.load(Ordering::Relaxed), "a forked process cannot use its parent's GPUs");
    let start = || {
        library::DRIVER.load()?;
        // SAFETY: the driver is loaded, and `query` passes a valid pointer.
        let count = unsafe {
            check(sys::cuInit(0), "start")?;
            query(0, "count devices", |count| sys::cuDeviceGetCount(count))?
        };
        Ok((0..count).map(|_| OnceCell::new()).collect())
    };
    DEVICES.get_or_init(start).as_deref().map_err(Clone::clone)
}

/// 0 when there is no driver.
pub fn count() -> usize {
    devices().map_or(0, <[_]>::len)
}

pub fn get(id: usize) -> Result<&'static Gpu> {
    let devices = devices().map_err(|error| error.about(format_args!("cannot use gpu({id})")))?;
    let slot = devices
        .get(id)
        .ok_or_else(|| err!("cannot use gpu({id}): there are {} GPUs", devices.len()))?;
    slot.get_or_try_init(|| Gpu::open(id))
}

fn opened() -> impl Iterator<Item = &'static Gpu> {
    DEVICES.get().into_iter().flatten().flatten().filter_map(OnceCell::get)
}

pub(super) fn in_use() -> impl Iterator<Item = &'static Gpu> {
    opened().filter(|_| !LOST_IN_FORK.load(Ordering::Relaxed))
}

pub(super) fn forget_devices() {
    if matches!(DEVICES.get(), Some(Ok(_))) {
        LOST_IN_FORK.store(true, Ordering::Relaxed);
    }
}

pub(super) fn release(id: usize, address: Address, size: usize) {
    if let Some(gpu) = opened().find(|gpu| gpu.id == id) {
        lock(&gpu.pool).give(address, size);
    }
}

impl Gpu {
    fn open(id: usize) -> Result<Self> {
        // SAFETY: the driver has started, and `query` passes valid pointers.
        unsafe {
            let device = query(0, "open", |device| sys::cuDeviceGet(device, id as i32))?;
            let attribute = |which| {
                query(0, "describe itself", |v| sys::cuDeviceGetAttribute(v, which, device))
            };
            let context =
                query(ptr::null_mut(), "open", |c| sys::cuDevicePrimaryCtxRetain(c, device))?;
            check(sys::cuCtxSetCurrent(context), "open")?;
            let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
            let stream =
                query(ptr::null_mut(), "create a stream", |s| sys::cuStreamCreate(s, flags))?;
            let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
            let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
            Ok(Self {
                id,
                architecture: (10 * major + minor) as u32,
                multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
                    as usize,
                context: context as Address,
                stream: stream as Address,
                pool: Mutex::new(Pool::new()),
                idle_flags: Mutex::default(),
            })
        }
    }

    /// Makes this the calling thread's device, which other libraries may have changed.
    pub fn bind(&self) -> Result<()> {
        // SAFETY: the context is retained for the life of the process.
        check(unsafe { sys::cuCtxSetCurrent(self.context as sys::CUcontext) }, "become current")
    }

    pub fn stream(&self) -> sys::CUstream {
        self.stream as sys::CUstream
    }

    pub fn synchronize(&self) -> Result<()> {
        self.bind()?;
        // SAFETY: the stream lives as long as the process.
        check(unsafe { sys::cuStreamSynchronize(self.stream()) }, "finish its work")
    }

    /// Free and total bytes.
    pub fn memory(&self) -> Result<(usize, usize)> {
        self.bind()?;
        let mut total = 0;
        // SAFETY: both pointers are valid.
        let free = query(0, "report its memory", |free| unsafe {
            sys::cuMemGetInfo_v2(free, &mut total)
        })?;
        Ok((free, total))
    }

    pub(super) fn allocate(&self, size: usize) -> Result<Address> {
        if let Some(address) = lock(&self.pool).take(size) {
            return Ok(address);
        }
        self.bind()?;
        let mut address = 0;
        // SAFETY: the pointer is valid.
        let mut attempt = || unsafe { sys::cuMemAlloc_v2(&mut address, size) };
        let mut status = attempt();
        if status == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
            self.empty_cache()?;
            status = attempt();
        }
        ensure!(
            status != CUresult::CUDA_ERROR_OUT_OF_MEMORY,
            "out of memory: cannot allocate {size} bytes on gpu({})",
            self.id
        );
        check(status, "allocate memory")?;
        lock(&self.pool).note_live(size);
        Ok(address as Address)
    }

    pub(super) fn empty_cache(&self) -> Result<()> {
        let idle = lock(&self.pool).drain();
        self.synchronize()?;
        // SAFETY: the blocks came from `cuMemAlloc`, and the work that used them has finished.
        let free =
            |(address, _)| check(unsafe { sys::cuMemFree_v2(address as u64) }, "free memory");
        idle.into_iter().try_for_each(free)
    }

    /// Queues a copy between any two of the host and the GPUs.
    ///
    /// # Safety
    /// Both ranges must be valid and apart, and stay so until the stream has passed the copy.
    pub unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        self.bind()?;
        // SAFETY: by the contract above; with unified addressing the driver knows each side.
        check(
            unsafe { sys::cuMemcpyAsync(to as u64, from as u64, bytes, self.stream()) },
            "copy memory",
        )
    }

    /// A zeroed word that kernels can write and the host can read without waiting.
    pub fn flag(&'static self) -> Result<Flag> {
        const WORDS: usize = 1024;
        let mut idle = lock(&self.idle_flags);
        if idle.is_empty() {
            self.bind()?;
            // SAFETY: the page is never freed, and it is zeroed before it is seen as atomics.
            idle.extend(unsafe {
                let pin =
                    |page| sys::cuMemHostAlloc(page, 4 * WORDS, sys::CU_MEMHOSTALLOC_DEVICEMAP);
                let page = query(ptr::null_mut(), "pin memory", pin)?.cast::<AtomicU32>();
                page.write_bytes(0, WORDS);
                std::slice::from_raw_parts(page, WORDS)
            });
        }
        let word = idle.pop().ok_or_else(|| err!("no flag is free"))?;
        word.store(0, Ordering::Release);
        Ok(Flag { gpu: self, word })
    }
}

/// Drop it only once the kernel that writes it has run.
pub struct Flag {
    gpu: &'static Gpu,
    word: &'static AtomicU32,
}

impl Flag {
    pub fn address(&self) -> Address {
        self.word.as_ptr() as Address
    }

    pub fn read(&self) -> u32 {
        self.word.load(Ordering::Acquire)
    }
}

impl Drop for Flag {
    fn drop(&mut self) {
        lock(&self.gpu.idle_flags).push(self.word);
    }
}
