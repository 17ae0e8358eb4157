//! A matrix product or a convolution as a problem, and what the libraries that solve one have in common.

use std::sync::Arc;

use backend::{Epilogue, Task};
use base::Result;
use engine::Address;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    pub task: Arc<Task>,
    /// The largest power of two, up to 16 bytes, that divides every operand's address.
    pub alignment: usize,
    pub workspace_limit: usize,
    pub switches: Switches,
}

/// What the environment's variables allow for one product.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Switches {
    pub tf32: bool,
    pub is_deterministic: bool,
    /// Whether its algorithms are timed if it recurs.
    pub is_tunable: bool,
}

/// A problem with or without its epilogue, as it is put to a library.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub problem: &'a Problem,
    pub fused: bool,
    /// The memory of the result, which the library may use for trials.
    pub output: Address,
}

impl Request<'_> {
    pub fn epilogue(&self) -> Epilogue {
        if self.fused { self.problem.task.epilogue } else { Epilogue::default() }
    }
}

/// Which of a library's suggestions are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// The first that needs no compiler.
    Precompiled,
    First,
    /// The first few, to be timed.
    Several {
        may_compile: bool,
    },
}

pub trait Library: Sync {
    fn version(&self) -> usize;

    /// The likeliest comes first. There are none if the library refuses the problem.
    ///
    /// # Safety
    /// The request's output must be free for its result.
    unsafe fn suggest(
        &'static self, request: Request, search: Search,
    ) -> Result<Vec<Box<dyn Algorithm>>>;

    /// The algorithm of a [recipe](Algorithm::recipe), if it suits the request and the search.
    ///
    /// # Safety
    /// As for [`suggest`](Self::suggest). The recipe must come from this version of the library.
    unsafe fn rebuild(
        &'static self, request: Request, recipe: &[u64], search: Search,
    ) -> Result<Option<Box<dyn Algorithm>>>;
}

/// One way to solve a problem.
pub trait Algorithm: Send + Sync {
    fn workspace_bytes(&self) -> usize {
        0
    }

    /// What names it to its library, in any process. That of a kernel of our own is empty.
    fn recipe(&self) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }

    /// # Safety
    /// As for [`backend::Kernel::launch`], with a workspace of the size that it asks for.
    unsafe fn run(&self, inputs: &[Address], output: Address, workspace: Address) -> Result<()>;
}

/// A kernel of our own that takes the place of a library's first suggestion for some problems.
pub struct Specialist {
    pub algorithm: Arc<dyn Algorithm>,
    /// What every operand's address must be a multiple of.
    alignment: usize,
    /// Whether it applies the epilogue too.
    pub fused: bool,
}

impl Specialist {
    pub fn new(algorithm: impl Algorithm + 'static, vector_bytes: usize, fused: bool) -> Self {
        Self { algorithm: Arc::new(algorithm), alignment: vector_bytes.min(16), fused }
    }

    pub fn suits(&self, problem: &Problem) -> bool {
        self.alignment <= problem.alignment
            && self.algorithm.workspace_bytes() <= problem.workspace_limit
    }
}
