//! What a backend is asked to compile.

use base::Type;
use base::shape::Strides;
use ir::Prim;

use crate::geometry::Geometry;
use crate::{Epilogue, MapTask};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Job {
    Map(MapTask),
    /// Maps that the backend has put into one step. The kernel's inputs are those of each map in
    /// turn, and so are its outputs.
    Batch(Vec<MapTask>),
    Primitive(Task),
    Followed(Box<Followed>),
}

/// A product and a map that reads its result, which the backend has put into one step.
///
/// The kernel's inputs are the product's, then the map's other inputs. Its outputs are the
/// product's result, then the map's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Followed {
    pub product: Task,
    pub map: MapTask,
    /// For each input of the map, whether it is the product's result.
    pub reads_result: Vec<bool>,
    /// Whether anything else reads that result. If not, the kernel need not store it.
    pub keeps_result: bool,
}

/// A primitive other than a map, with its operands.
///
/// Operands are row-major, except for the two factors of a matrix product. Those have rank 3, no
/// negative stride, and a unit stride on one of the last two axes. A `Scatter` finds its base
/// already in the output, and a `Check` has only the condition and no output.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Task {
    pub prim: Prim,
    pub epilogue: Epilogue,
    pub inputs: Vec<Operand>,
    pub output: Type,
    /// The types of a composite's results after the first.
    pub further_outputs: Vec<Type>,
}

impl Task {
    /// The number of multiply-adds in a matrix product or a convolution.
    pub fn multiply_adds(&self) -> usize {
        if self.prim == Prim::Matmul {
            return self.output.count().saturating_mul(self.inputs[0].ty.shape[2]);
        }
        let (g, groups) = Geometry::of_convolution(self);
        (g.pixels() * g.output_channels).saturating_mul(g.taps() * g.input_channels / groups)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub ty: Type,
    pub strides: Strides,
}

impl Operand {
    /// The number of bytes from the operand's first element to the end of its last.
    pub fn extent(&self) -> usize {
        let last =
            self.ty.shape.iter().zip(&self.strides).map(|(&n, &step)| (n - 1) * step as usize);
        (last.sum::<usize>() + 1) * self.ty.dtype.size()
    }
}
