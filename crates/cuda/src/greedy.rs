//! Launches the rounds of the greedy selection in `kernels/greedy.cu`.

use backend::{Kernel, Launch, Task};
use base::Result;
use ir::Conflict;

use super::module::{Function, THREADS};
use super::{Cuda, capture, embedded};

const TILE: usize = THREADS;
/// Each item has a bit for every other of its tile.
const CONFLICT_BYTES: usize = TILE / 8;

pub struct Greedy {
    cuda: &'static Cuda,
    /// The number of lists, of fields, and of items in a list.
    sizes: [usize; 3],
    limit: f64,
    find_conflicts: Function,
    round: Function,
}

impl Greedy {
    pub fn new(cuda: &'static Cuda, task: &Task, conflict: Conflict) -> Result<Self> {
        let items = &task.inputs[1].ty;
        let source = embedded::specialize(embedded::GREEDY, items.dtype, items.count(), 1);
        Ok(Self {
            cuda,
            sizes: [0, 1, 2].map(|axis| items.shape[axis]),
            limit: if let Conflict::Overlap(limit) = conflict { limit.to_f64() } else { 0.0 },
            find_conflicts: cuda.function(&source, c"find_conflicts")?,
            round: cuda.function(&source, c"greedy_round")?,
        })
    }

    /// The conflicts of each item, and then whether each is alive.
    fn workspace_bytes(&self) -> usize {
        self.sizes[0] * self.sizes[2] * (CONFLICT_BYTES + 1)
    }
}

impl Kernel for Greedy {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let ([lists, fields, n], workspace) =
            (self.sizes, self.cuda.workspace(self.workspace_bytes())?);
        let (conflicts, tiles) = (workspace.address(), n.div_ceil(TILE));
        let is_alive = conflicts + lists * n * CONFLICT_BYTES;
        let items = [launch.inputs[1], fields, n, self.limit.to_bits() as usize];
        let arguments = [&items[..], &[launch.inputs[0], conflicts, is_alive]].concat();
        // SAFETY: these are the kernels' arguments, with the blocks that they describe.
        unsafe {
            self.find_conflicts.launch_blocks(lists * tiles * TILE / 32, &arguments)?;
            (0..tiles).try_for_each(|round| {
                // Where few items are left, several threads share each.
                let later = n.saturating_sub((round + 1) * TILE);
                let is_few = lists * later < TILE * self.cuda.gpu.multiprocessors;
                let width = if is_few { 32 } else { TILE };
                let blocks = 1 + later.div_ceil(width);
                let rest = [conflicts, is_alive, launch.outputs[0], round, blocks, width];
                self.round.launch_blocks(lists * blocks, &[&items[..], &rest].concat())
            })
        }
    }

    fn is_repeatable(&self) -> bool {
        self.workspace_bytes() <= capture::WORKSPACE_LIMIT
    }

    fn launches(&self) -> usize {
        1 + self.sizes[2].div_ceil(TILE)
    }
}
