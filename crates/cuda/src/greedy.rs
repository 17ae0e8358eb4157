//! Launches the rounds of the greedy selection in `kernels/selection.cu`.

use backend::{Kernel, Launch, Task};
use base::Result;
use ir::Conflict;

use super::module::{Function, Grid, THREADS};
use super::{Cuda, embedded};

const TILE: usize = THREADS;

pub struct Greedy {
    /// The number of lists, of fields, and of items in a list.
    sizes: [usize; 3],
    limit: f64,
    round: Function,
}

impl Greedy {
    pub fn new(cuda: &'static Cuda, task: &Task, conflict: Conflict) -> Result<Self> {
        let items = &task.inputs[1].ty;
        let source = embedded::specialize(embedded::SELECTION, items.dtype, items.count(), 1);
        Ok(Self {
            sizes: [0, 1, 2].map(|axis| items.shape[axis]),
            limit: if let Conflict::Overlap(limit) = conflict { limit.to_f64() } else { 0.0 },
            round: cuda.function(&source, c"greedy_round")?,
        })
    }
}

impl Kernel for Greedy {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let [lists, fields, n] = self.sizes;
        let tiles = n.div_ceil(TILE);
        (0..tiles).try_for_each(|round| {
            let sizes = [launch.inputs[0], launch.inputs[1], launch.outputs[0], fields, n, round];
            let words = [&sizes.map(|word| word as u64)[..], &[self.limit.to_bits()]].concat();
            let grid = Grid { blocks: [lists * (tiles - round), 1], threads: [TILE, 1] };
            // SAFETY: these are the kernel's arguments, and it has a block for each tile left.
            unsafe { self.round.launch(grid, &words) }
        })
    }
}
