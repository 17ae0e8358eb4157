//! The intermediate representation: graphs of primitives, which operators' bodies trace, and their
//! derivatives.
//!
//! Inside [`trace`], methods and arithmetic on [`Val`] append nodes to a [`Graph`]. Nothing is
//! computed here: the crate `plan` turns a graph into kernels.

mod arithmetic;
mod builders;
mod composite;
mod custom;
mod derivative;
mod functions;
mod gradient;
mod graph;
mod linalg;
mod loops;
mod lowered;
mod movement;
mod offsets;
mod ordering;
mod primitive;
pub mod print;
mod pullback;
mod selection;
mod special;
pub mod taps;
mod tracer;
mod variates;
mod verify;

pub use arithmetic::Operand;
pub use composite::{Composite, SWAP_HEADS, Scoring};
pub use custom::CustomGradient;
pub use functions::{Func, SliceKernel, SliceKernels, common_divisor};
pub use gradient::{Joint, differentiate};
pub use graph::{Graph, Id, Node, Retraced};
pub use linalg::{Factorization, Linalg, Lu, Triangle};
pub use loops::{Loop, Scan};
pub use lowered::Lowered;
pub use offsets::{offsets_from_rows, rows_from_offsets};
pub use primitive::{Accumulator, Conv, Number, Pool, Prim, Reduction, Region, Span, Window};
pub use pullback::pull_back;
pub use selection::{Conflict, RegionPool};
pub use tracer::{Val, draws, fail, resume, set_labels, trace, trace_function};
pub use variates::philox;
