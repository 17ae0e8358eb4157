//! Launches the passes of the merge sort in `kernels/sort.cu`.

use backend::{Kernel, Launch, Task};
use base::{Device, Result};
use engine::Memory;

use super::module::Function;
use super::{Cuda, embedded};

const RUN: usize = 16;
const ENTRY_BYTES: usize = 16;

pub struct Sort {
    cuda: &'static Cuda,
    /// The number of rows, their length, and how many positions are wanted of each.
    sizes: [usize; 3],
    descending: bool,
    sort_runs: Function,
    merge_runs: Function,
    leading_positions: Function,
}

impl Sort {
    pub fn new(cuda: &'static Cuda, task: &Task, descending: bool) -> Result<Self> {
        let input = &task.inputs[0].ty;
        let source = embedded::specialize(embedded::SORT, input.dtype, input.count(), 1);
        Ok(Self {
            cuda,
            sizes: [input.shape[0], input.shape[1], task.output.shape[1]],
            descending,
            sort_runs: cuda.function(&source, c"sort_runs")?,
            merge_runs: cuda.function(&source, c"merge_runs")?,
            leading_positions: cuda.function(&source, c"leading_positions")?,
        })
    }
}

impl Kernel for Sort {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let [rows, n, k] = self.sizes;
        let bytes = rows * n * ENTRY_BYTES;
        let workspace = Memory::new(Device::Gpu(self.cuda.gpu.id), 2 * bytes)?;
        let (mut sorted, mut spare) = (workspace.address(), workspace.address() + bytes);
        let (input, output) = (launch.inputs[0], launch.outputs[0]);
        // SAFETY: each call lists its kernel's arguments, and both halves of the workspace hold an
        // entry for every element.
        unsafe {
            let descending = self.descending.into();
            self.sort_runs.launch_over(rows * n, &[input, sorted, rows, n, descending])?;
            let (mut run, runs) = (RUN, rows * n.div_ceil(RUN));
            while run < n {
                self.merge_runs.launch_over(runs, &[sorted, spare, rows, n, k, run])?;
                (sorted, spare, run) = (spare, sorted, 2 * run);
            }
            self.leading_positions.launch_over(rows * k, &[sorted, output, rows, n, k])
        }
    }
}
