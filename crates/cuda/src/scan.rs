//! Launches the running sums of `kernels/scan.cu`.

use backend::{Kernel, Launch, Task};
use base::Result;

use super::module::{Function, THREADS};
use super::{Cuda, capture, embedded};

/// A line of at most this length is left to one thread.
const SHORT: usize = 64;
/// So many lines side by side fill the device with a thread each.
const MANY: usize = 1 << 15;
/// The size of a total that a tile posts.
const POSTED_BYTES: usize = 16;

pub struct Scan {
    cuda: &'static Cuda,
    /// The shape, and whether the sums run backwards.
    lines: [usize; 4],
    /// How many tiles a line has, unless a thread takes all of it.
    tiles: Option<usize>,
    function: Function,
}

impl Scan {
    pub fn new(cuda: &'static Cuda, task: &Task, reverse: bool) -> Result<Self> {
        let (ty, [a, n, b]) = (&task.output, [0, 1, 2].map(|axis| task.output.shape[axis]));
        let is_tiled = n > SHORT && (b < 32 || a * b < MANY);
        let lanes = if is_tiled && n > 2 * THREADS { 16 } else { 2 };
        let source = embedded::specialize(embedded::SCAN, ty.dtype, ty.count(), lanes);
        let name = if is_tiled { c"scan_by_tile" } else { c"scan_by_thread" };
        Ok(Self {
            cuda,
            lines: [a, n, b, reverse.into()],
            tiles: is_tiled.then(|| n.div_ceil(lanes * THREADS)),
            function: cuda.function(&source, name)?,
        })
    }

    fn workspace_bytes(&self) -> usize {
        let tiles = self.tiles.filter(|&tiles| tiles > 1);
        tiles.map_or(0, |tiles| (1 + 2 * self.lines[0] * self.lines[2] * tiles) * POSTED_BYTES)
    }
}

impl Kernel for Scan {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (arrays, lines) =
            ([launch.inputs[0], launch.outputs[0]], self.lines[0] * self.lines[2]);
        // SAFETY: these are the kernels' arguments, and the workspace is as large as they need.
        unsafe {
            let Some(tiles) = self.tiles else {
                return self.function.launch_over(lines, &[&arrays[..], &self.lines].concat());
            };
            let posted = self.cuda.zeroed_workspace(self.workspace_bytes())?;
            let arguments = [&arrays[..], &[posted.address()], &self.lines].concat();
            self.function.launch_blocks(lines * tiles, &arguments)
        }
    }

    fn is_repeatable(&self) -> bool {
        self.workspace_bytes() <= capture::WORKSPACE_LIMIT
    }
}
