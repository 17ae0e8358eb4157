//! Devices, their memory, and the ordering of work on it.
//!
//! The calling thread issues all work: at once on the CPU, and onto the device's stream on a GPU.
//! It holds the locks of the storages involved while it does, which orders their accesses. Calls
//! that run later than they are made are [`pending`].

mod access;
pub mod cores;
pub mod fault;
pub mod fork;
pub mod gate;
pub mod gpu;
pub mod heap;
mod host;
pub mod library;
mod memory;
pub mod mpi;
pub mod parallel;
pub mod pending;
mod pool;
pub mod profiler;
pub mod random;
pub mod reserve;
mod storage;
mod team;
mod tensor;

pub use access::Access;
use base::Result;
pub use memory::{Memory, Scratch, empty_cache};
pub use storage::{Dependent, Storage};
pub use tensor::{SentAhead, Tensor};

/// A host or device address.
pub type Address = usize;

/// Waits for every device, and raises the first deferred error while clearing them all.
pub fn wait_all() -> Result<()> {
    pending::settle_all();
    gpu::in_use().try_for_each(gpu::Gpu::synchronize)?;
    fault::raise_outstanding()
}
