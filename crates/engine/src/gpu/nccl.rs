//! The few collectives of NCCL that the stores need.

use std::ffi::{CStr, c_char, c_int};

use base::{DType, Result, bail, err};

use super::{Gpu, Stream};
use crate::Address;
use crate::library::NCCL;

type Handle = usize;

const SUM: c_int = 0;

/// Calls a function of the library, with arguments of the given types.
macro_rules! call {
    ($name:ident $(, $argument:expr => $type:ty)*) => {
        NCCL.symbol::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name))
            .and_then(|function| check(stringify!($name), function($($argument),*)))
    };
}

fn check(function: &str, status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: these are NCCL's prototypes, and both return strings that it keeps.
    let text = unsafe {
        let last = NCCL.symbol::<unsafe extern "C" fn(Handle) -> *const c_char>("ncclGetLastError");
        let last = last.map(|last| CStr::from_ptr(last(0)));
        let kind = NCCL
            .symbol::<unsafe extern "C" fn(c_int) -> *const c_char>("ncclGetErrorString")?(
            status
        );
        last.ok().filter(|text| !text.is_empty()).unwrap_or(CStr::from_ptr(kind))
    };
    Err(err!("{function} failed: {}", text.to_string_lossy().trim()))
}

/// NCCL's unique id, by which the members of a new communicator find each other. One member creates
/// it and sends it to the others.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct UniqueId(pub [u8; 128]);

impl UniqueId {
    pub fn new() -> Result<Self> {
        let mut venue = Self([0; _]);
        // SAFETY: this is NCCL's prototype, and the pointer is to our own variable.
        unsafe { call!(ncclGetUniqueId, &mut venue => *mut Self) }.map(|()| venue)
    }
}

/// One GPU's NCCL communicator. It lives as long as the process.
pub struct Communicator {
    pub gpu: &'static Gpu,
    handle: Handle,
}

/// The elements that a collective reads, and where it writes their sums.
#[derive(Clone, Copy)]
pub struct Terms {
    pub from: Address,
    pub to: Address,
    pub count: usize,
    pub dtype: DType,
}

impl Terms {
    fn code(&self) -> Result<c_int> {
        Ok(match self.dtype {
            DType::F32 => 7,
            DType::F64 => 8,
            other => bail!("internal error: {other} reached NCCL"),
        })
    }
}

impl Communicator {
    /// Joins a communicator, waiting for the other processes. No two members may use the same
    /// device.
    pub fn join(gpu: &'static Gpu, venue: UniqueId, rank: usize, size: usize) -> Result<Self> {
        let mut handle = 0;
        gpu.bind()?;
        // SAFETY: this is NCCL's prototype, and the pointer is to our own variable.
        unsafe {
            call!(ncclCommInitRank, &mut handle => *mut Handle, size as c_int => c_int,
                venue => UniqueId, rank as c_int => c_int)?;
        }
        Ok(Self { gpu, handle })
    }

    /// Creates a communicator for each of this process's GPUs, which must be different devices.
    pub fn among(gpus: &[&'static Gpu]) -> Result<Vec<Self>> {
        let ordinals: Vec<_> = gpus.iter().map(|gpu| gpu.ordinal as c_int).collect();
        let mut handles = vec![0; gpus.len()];
        // SAFETY: this is NCCL's prototype, and both lists have that length.
        unsafe {
            call!(ncclCommInitAll, handles.as_mut_ptr() => *mut Handle,
                gpus.len() as c_int => c_int, ordinals.as_ptr() => *const c_int)?;
        }
        Ok(gpus.iter().zip(handles).map(|(&gpu, handle)| Self { gpu, handle }).collect())
    }

    /// Raises any asynchronous error of the queued collectives, such as a lost connection.
    pub fn check(&self) -> Result<()> {
        const IN_PROGRESS: c_int = 7;
        let mut status = 0;
        // SAFETY: this is NCCL's prototype, and it may be called while other threads use the
        // handle.
        unsafe { call!(ncclCommGetAsyncError, self.handle => Handle, &mut status => *mut c_int)? };
        if status == IN_PROGRESS { Ok(()) } else { check("NCCL", status) }
    }

    /// Aborts the queued collectives, finished or not.
    ///
    /// # Safety
    /// No further call may be made on the communicator.
    pub unsafe fn abort(&self) -> Result<()> {
        // SAFETY: by the contract above; this is NCCL's prototype.
        unsafe { call!(ncclCommAbort, self.handle => Handle) }
    }

    /// Queues a sum that every member gets.
    ///
    /// # Safety
    /// Both ranges must be valid on its GPU until the stream has passed the sum, and no other
    /// thread may be using the communicator.
    pub unsafe fn all_reduce(&self, terms: Terms, stream: &Stream) -> Result<()> {
        let (Terms { from, to, count, .. }, code) = (terms, terms.code()?);
        // SAFETY: by the contract above; this is NCCL's prototype.
        unsafe {
            call!(ncclAllReduce, from => Address, to => Address, count => usize, code => c_int,
                SUM => c_int, self.handle => Handle, stream.raw() as Handle => Handle)
        }
    }

    /// Queues on the compute stream a sum that only the first member gets.
    ///
    /// # Safety
    /// As for [`all_reduce`](Self::all_reduce), but the others write nothing.
    pub unsafe fn reduce(&self, terms: Terms) -> Result<()> {
        let (Terms { from, to, count, .. }, code) = (terms, terms.code()?);
        // SAFETY: by the contract above; this is NCCL's prototype.
        unsafe {
            call!(ncclReduce, from => Address, to => Address, count => usize, code => c_int,
                SUM => c_int, 0 => c_int, self.handle => Handle,
                self.gpu.compute.raw() as Handle => Handle)
        }
    }
}

/// Runs `calls` in an NCCL group, so that their collectives are queued together at the end.
pub fn together(calls: impl FnOnce() -> Result<()>) -> Result<()> {
    // SAFETY: these are NCCL's prototypes, and the group is always ended.
    unsafe {
        call!(ncclGroupStart)?;
        calls().and(call!(ncclGroupEnd))
    }
}
