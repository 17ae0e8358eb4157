//! The record of primitives that an operator's body leaves, and its derivatives.
//!
//! Inside [`record`], methods and arithmetic on [`Val`] append nodes to a [`Graph`]. Nothing is
//! computed here: the plan layer turns a graph into kernels.

mod arithmetic;
mod custom;
mod derivative;
mod functions;
mod gradient;
mod graph;
mod kernels;
mod linalg;
mod movement;
mod ordering;
mod primitive;
mod recorder;
mod selection;
mod special;
mod variates;

pub use arithmetic::Operand;
pub use custom::CustomGradient;
pub use functions::{Func, SliceKernel, SliceKernels};
pub use gradient::{Joint, differentiate};
pub use graph::{Graph, Id, Node, Replayed};
pub use linalg::{Factorization, Linalg, Lu, Triangle};
pub use primitive::{
    Conv, Epilogue, FilterFormat, Link, Number, Pool, Prim, Reduction, Region, Span, Window,
};
pub use recorder::{Val, draws, fail, record, resume, set_labels};
pub use selection::{Conflict, RegionPool};
pub use variates::philox;
