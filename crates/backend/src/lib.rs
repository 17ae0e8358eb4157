//! The primitives' kernels, for the CPU and for CUDA.

pub mod geometry;
pub mod lowering;
mod map;

use std::sync::Arc;

use base::shape::Strides;
use base::{Result, Scalar, Type, bail};
use engine::Address;
use engine::fault::Fault;
use engine::random::Ticket;
use ir::{Epilogue, Link, Prim, Val};
pub use map::{Expr, MapOperand, MapResult, MapTask, Source, Term, TermKind};

pub trait Backend: Sync {
    /// Whether the product's epilogue can run inside its kernel.
    fn absorbs(&self, product: &Site) -> bool;

    /// Records a primitive as others that this backend prefers, or `None` to keep it.
    fn lower(&self, site: &Site, inputs: &[Val]) -> Option<Val>;

    /// Whether these lowered convolutions of an input run faster as one [`Prim::Chain`].
    fn chains(&self, _: &Type, _: &[Link]) -> bool {
        false
    }

    /// The most elements that a [`TermKind::Total`] may span, if its maps can have any.
    fn longest_row(&self) -> Option<usize> {
        None
    }

    fn compile_map(&'static self, task: MapTask) -> Result<Box<dyn Kernel>>;

    /// Whether these independent maps of one expression run faster as one kernel.
    fn batches(&self, _: &[MapTask]) -> bool {
        false
    }

    /// That kernel. Its inputs are those of each map in turn, and so are its outputs.
    fn compile_batch(&'static self, _: Vec<MapTask>) -> Result<Box<dyn Kernel>> {
        bail!("internal error: this backend makes no batches")
    }

    fn compile(&'static self, task: Task) -> Result<Box<dyn Kernel>>;

    /// Calls `launches` with the device ready for kernels. If their work `is_long`, earlier results
    /// can be read without waiting for it.
    fn issue(&self, is_long: bool, launches: &mut dyn FnMut() -> Result<()>) -> Result<()>;

    /// Inside [`issue`](Self::issue), numbers the launches so far, which another stream can then
    /// follow. See [`Access::note_written_by`](engine::Access::note_written_by).
    fn milestone(&self) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Inside [`issue`](Self::issue), turns launches of repeatable kernels into one kernel without
    /// operands, instead of running them. They must outlive it.
    fn record(&'static self, _: &mut dyn FnMut() -> Result<()>) -> Option<Box<dyn Kernel>> {
        None
    }
}

/// A primitive as the passes see it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub prim: &'a Prim,
    pub ty: &'a Type,
    /// Whether rearranging its second input is paid once for many uses: that comes from weights
    /// alone, or several products share it.
    pub weighted: bool,
}

/// A primitive other than a map, with its operands.
///
/// They are row-major, except for the two factors of a matrix product. Those have rank 3, no
/// negative stride, and a unit stride on one of the last two axes. A `Scatter` finds its base
/// already in the output, and a `Check` has only the condition and no output.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Task {
    pub prim: Prim,
    pub inputs: Vec<Operand>,
    pub output: Type,
}

impl Task {
    pub fn epilogue(&self) -> Epilogue {
        match self.prim {
            Prim::Matmul(epilogue) | Prim::Conv(_, epilogue, _) => epilogue,
            _ => Epilogue::default(),
        }
    }

    /// The work of a matrix product or a convolution.
    pub fn multiply_adds(&self) -> usize {
        if let Prim::Matmul(_) = self.prim {
            return self.output.count().saturating_mul(self.inputs[0].ty.shape[2]);
        }
        let (g, groups) = geometry::Geometry::of_convolution(self);
        (g.pixels() * g.output_channels).saturating_mul(g.taps() * g.input_channels / groups)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub ty: Type,
    pub strides: Strides,
}

impl Operand {
    /// The bytes from its first element to the end of its last.
    pub fn extent(&self) -> usize {
        let last =
            self.ty.shape.iter().zip(&self.strides).map(|(&n, &step)| (n - 1) * step as usize);
        (last.sum::<usize>() + 1) * self.ty.dtype.size()
    }
}

/// What varies from one run of a kernel to the next.
pub struct Launch<'a> {
    /// Each operand's first element; 0 for those that are not in memory.
    pub inputs: &'a [Address],
    pub outputs: &'a [Address],
    pub scalars: &'a [Scalar],
    pub ticket: Ticket,
    /// Where a kernel that only queues a check leaves it.
    pub queued: &'a mut Vec<Arc<Fault>>,
}

pub trait Kernel: Send + Sync {
    /// # Safety
    /// The addresses must hold the operands that the kernel was compiled for, on its device, and
    /// their storages must be locked. Outputs overlap nothing, except that a map's output may
    /// coincide, element for element, with some of its inputs.
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()>;

    /// Whether a launch only queues work, and the same for the same addresses and scalars. It is
    /// asked after the first.
    fn is_repeatable(&self) -> bool {
        false
    }
}
