//! Running things: single operators, autograd, and whole symbols.

mod application;
pub mod backward;
mod cached_op;
mod compute;
mod destinations;
mod executor;
mod flow;
pub mod foreign;
mod functions;
mod gradient_flow;
mod history;
mod invoke;
mod monitor;
mod ndarray;
mod operation;
mod predictor;
mod program;
mod run;
mod segments;
mod simple_bind;
mod snapshot;
pub mod tape;
mod trace;
mod types;

use base::mode::Mode;
use base::{Context, Device, Result, ensure};
pub use cached_op::CachedOp;
pub use compute::filled;
pub use executor::{Binding, Executor};
pub use functions::{LEGACY_FUNCTIONS, LegacyFunction};
pub use history::symbol_of;
pub use invoke::invoke;
pub use monitor::{Detail, Monitor, Observed};
pub use ndarray::NDArray;
use ops::Key;
pub use predictor::{Model, Predictor};
pub use simple_bind::{BindRequest, Reshaping};
pub use tape::Array;
use tensor::Value;

/// Adds what decides a plan besides the operator or graph: the device, the mode and the types.
fn extend_key<'a>(
    key: &mut Key, context: Context, mode: Mode,
    arrays: impl IntoIterator<Item = Option<&'a Value>>,
) {
    let device = match context.device() {
        Device::Cpu => 0,
        Device::Gpu(id) => 1 + id as u64,
    };
    let flags = [mode.training, mode.numpy, mode.holds_statistics];
    key.push(flags.into_iter().fold(device, |word, flag| word << 1 | u64::from(flag)));
    for array in arrays {
        let ty = array.map(Value::ty);
        key.push(ty.map_or(u64::MAX, |ty| (ty.shape.len() as u64) << 8 | ty.dtype as u64));
        ty.inspect(|ty| ty.shape.iter().for_each(|&size| key.push(size as u64)));
    }
}

fn require_on<S: std::fmt::Display>(
    context: Context, array: &Value, what: impl FnOnce() -> S,
) -> Result<()> {
    let found = array.context();
    ensure!(
        found.device() == context.device(),
        "{} is on {found}, but the computation runs on {context}",
        what()
    );
    Ok(())
}
