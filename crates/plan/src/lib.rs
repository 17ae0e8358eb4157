//! The compiler: from a graph of primitives to kernels that run.
//!
//! A [`Function`] is a graph on a device. For each pattern of write requests it has a plan.
//! `passes` lowers the graph to the kernel level, `weights` splits off what is computed only once,
//! `scheduler` turns the rest into steps over buffers, and `routine` compiles those steps.
//! `deferral` joins the functions of consecutive calls into one.

mod arena;
mod attention;
mod cache;
mod call;
mod deferral;
mod derivative;
mod dump;
mod epilogue;
mod events;
mod executable;
mod expression;
mod function;
mod fusion;
mod hazards;
mod loops;
mod lower;
mod passes;
mod requests;
mod routine;
mod saving;
mod scheduler;
mod siblings;
#[cfg(test)]
mod tests;
mod thinning;
mod weights;

pub use cache::{PlanCache, forget_plans};
pub use call::{Call, Request, Target, Tensors};
pub use deferral::flush_this_thread;
pub use derivative::{Derivative, SavedTensor};
pub use function::{Function, evaluate};
pub use fusion::fusion_is_on;
pub use weights::{WeightStore, Weights};
