//! From a graph of primitives to kernels that run: the passes, the schedule and the caches.
//!
//! A [`Function`] is a graph on a device. For each pattern of write requests it has a plan, made
//! by these passes in turn: `rescale`, `epilogue`, `siblings`, `lower`, `chains`, `weights`,
//! `fusion`, `schedule`, `rows`, `batches`, `milestones` and `arena`.

mod arena;
mod batches;
mod call;
mod chains;
mod derivative;
mod epilogue;
mod executable;
mod function;
mod fusion;
mod hazards;
mod kernels;
mod lower;
mod milestones;
mod replay;
mod rescale;
mod rows;
mod schedule;
mod siblings;
mod step;
mod view;
mod weights;

use backend::Backend;
use base::{Device, Result};
pub use call::{Call, Request, Target, Tensors};
pub use derivative::{Derivative, Kept};
pub use function::{Function, evaluate};
pub use fusion::fusion_is_on;
pub use weights::{WeightStore, Weights};

fn backend_for(device: Device) -> Result<&'static dyn Backend> {
    Ok(match device {
        Device::Cpu => &cpu::Cpu,
        Device::Gpu(id) => cuda::for_gpu(id)?,
    })
}
