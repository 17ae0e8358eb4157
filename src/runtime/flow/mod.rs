//! Loops and branches. A loop becomes one node of a plan if its body can be traced. Any other loop,
//! and a branch, runs its graphs one call at a time.

mod stepwise;
mod traced;

use base::mode::Mode;
use base::{Result, Type};
pub use stepwise::Stepwise;
pub use traced::trace_loop;

use super::run::Run;
use super::tape::Arrays;
use crate::symbol::Indexed;

/// One of the graphs that a control-flow operator holds, ready to run.
pub trait Subprogram {
    fn graph(&self) -> &Indexed;
    fn run(&self, run: &Run) -> Result<Arrays>;
}

/// The type that a loop's body sees for one row of an array that the loop runs over.
fn row_type(ty: &Type, mode: Mode) -> Type {
    let row = &ty.shape[1..];
    Type::new(ty.dtype, if row.is_empty() && !mode.numpy { &[1] } else { row })
}
