//! The kernel level: what the compiler asks of a device's backend, and what it gets back.

mod epilogue;
pub mod geometry;
mod kernel;
mod looping;
pub mod lowering;
mod map;
mod schedule;
mod sequence;
mod task;
mod view;

use std::sync::Arc;

use base::{Result, Type};
use engine::Address;
pub use epilogue::{Epilogue, Fused, Role};
use ir::{Composite, Graph, Loop, Val};
pub use kernel::{Kernel, Launch};
pub use looping::{Track, WholeLoop};
pub use lowering::Site;
pub use map::{Expr, MapOperand, MapResult, MapTask, Source, Term, TermKind};
pub use schedule::{Buffer, Home, Nest, Schedule, Step, Work};
pub use sequence::{Command, Location, Sequence};
pub use task::{Followed, Job, Operand, Task};
pub use view::{Place, View};

/// A device's part of the compiler. The methods are in the order in which a plan calls them.
pub trait Backend: Sync {
    /// Whether the backend has a kernel for the composite on such operands. If not, the composite's
    /// body is inlined.
    fn has_kernel(&self, _: &Composite, _: &[&Type]) -> bool {
        false
    }

    /// Traces a composite that has no kernel.
    fn inline(&self, composite: &Composite, operands: &[Val]) -> Vec<Val> {
        composite.body(operands)
    }

    /// The size of the scores that attention should compute at a time, in loops. `None` for a backend
    /// that leaves it to its kernels.
    fn attention_block_bytes(&self) -> Option<usize> {
        None
    }

    /// Whether the product's epilogue can run inside its kernel.
    fn absorbs(&self, product: &Site) -> bool;

    /// Traces a primitive as others that this backend prefers, or gives `None` to keep it.
    fn lower(&self, site: &Site, inputs: &[Val]) -> Option<Val>;

    /// Runs the backend's own passes over a lowered graph, which may fuse nodes.
    fn fuse_graph(&self, graph: Graph) -> Result<Graph> {
        Ok(graph)
    }

    /// Whether a map draws the random numbers that it reads, so that they take no memory.
    fn maps_draw(&self) -> bool {
        false
    }

    /// One kernel for all the steps of a loop whose body has this schedule, if the backend has one.
    fn whole_loop(&self, _: &Loop, _: &Schedule) -> Result<Option<Box<dyn WholeLoop>>> {
        Ok(None)
    }

    /// Runs the backend's own passes over a schedule, which may fuse steps.
    fn fuse_schedule(&self, _: &mut Schedule) {}

    /// How many later steps may run beside a step that they share no memory with.
    fn overlap(&self) -> usize {
        0
    }

    /// Compiles a kernel for each job. No two of the jobs are the same.
    fn compile(&'static self, jobs: Vec<Job>) -> Result<Vec<Box<dyn Kernel>>>;

    /// A kernel that does what the sequence does, perhaps in fewer launches.
    fn link(&'static self, sequence: Arc<Sequence>) -> Arc<dyn Kernel> {
        sequence
    }

    /// Calls `launches` with the device ready for kernels. If their work `is_long`, an event is
    /// recorded first, so that earlier results can be read without waiting for this work.
    fn issue(&self, is_long: bool, launches: &mut dyn FnMut() -> Result<()>) -> Result<()>;

    /// Inside [`issue`](Self::issue), records an event after the launches so far and returns its
    /// number. Another stream can wait for that event. See
    /// [`Access::note_written_by`](engine::Access::note_written_by).
    fn record_event(&self) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Inside [`issue`](Self::issue), waits for the launches so far and reads booleans from the
    /// device.
    ///
    /// # Safety
    /// The address must hold as many as `flags` has room for.
    unsafe fn read_flags(&self, address: Address, flags: &mut [u8]) -> Result<()>;
}
