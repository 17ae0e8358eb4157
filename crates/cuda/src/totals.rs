//! A long reduction is split over many blocks, and a second kernel combines their totals, always in the same order.

use backend::{Expr, Launch, MapOperand, MapResult, MapTask, TermKind};
use base::{Result, shape};
use engine::Address;

use super::Cuda;
use super::map::{Map, share};
use super::map_source::total_dtype;

/// The second kernel of a reduction that is split over several blocks.
pub struct Totals(Box<Map>);

impl Totals {
    pub fn new(cuda: &'static Cuda, combination: MapTask) -> Result<Self> {
        let share = share(&combination);
        Ok(Self(Box::new(Map::compiled(cuda, combination, share, 0)?)))
    }

    /// Runs the first kernel with a workspace for the task's reduced outputs, and combines what it leaves there.
    ///
    /// # Safety
    /// As for [`backend::Kernel::launch`] of the task.
    pub unsafe fn after(
        &self, task: &MapTask, outputs: &[Address], launch: &mut Launch,
        first: impl FnOnce(&[Address], &mut Launch) -> Result<()>,
    ) -> Result<()> {
        let Map { cuda, task: combination, .. } = &*self.0;
        let bytes = (combination.count() * size_of::<f64>()).next_multiple_of(256);
        let workspace = cuda.workspace(bytes * combination.inputs.len())?;
        let (mut outputs, mut partials, mut totals) = (outputs.to_vec(), Vec::new(), Vec::new());
        let results = outputs.iter_mut().zip(&task.expr.results);
        for (output, _) in results.filter(|(_, result)| result.reduction.is_some()) {
            partials.push(workspace.address() + partials.len() * bytes);
            totals.push(std::mem::replace(output, partials[partials.len() - 1]));
        }
        first(&outputs, launch)?;
        // SAFETY: by the contract, with the workspace standing between the two kernels.
        unsafe { self.0.launch_alone(&partials, &totals, launch) }
    }
}

/// Makes the task store so many sets of totals, and returns the task that combines them.
pub fn split(task: &mut MapTask, splits: usize) -> MapTask {
    let combination = combination(task, splits);
    store_partial(task);
    combination
}

/// Redirects the task's reduced outputs to `[split, kept…]` totals.
pub fn store_partial(task: &mut MapTask) {
    let totals = task.total_strides();
    for (result, output) in task.expr.results.iter().zip(&mut task.outputs) {
        if let Some(reduction) = result.reduction {
            *output = MapOperand::memory(total_dtype(reduction, output.dtype), totals.clone());
        }
    }
}

/// The task that reduces those totals into the real outputs.
pub fn combination(task: &MapTask, splits: usize) -> MapTask {
    let (kept, totals) = (task.kept_sizes(), task.total_strides());
    let outer =
        |first: isize, rest: &[isize]| [first].into_iter().chain(rest.iter().copied()).collect();
    let mut combination = MapTask {
        expr: Expr::default(),
        sizes: [splits].into_iter().chain(kept.iter().copied()).collect(),
        reduced: (0..=kept.len()).map(|axis| axis == 0).collect(),
        inputs: Vec::new(),
        outputs: Vec::new(),
    };
    for (result, output) in task.expr.results.iter().zip(&task.outputs) {
        let Some(reduction) = result.reduction else { continue };
        let dtype = total_dtype(reduction, output.dtype);
        let term = combination.expr.push(TermKind::Load(combination.inputs.len()), dtype);
        combination.expr.results.push(MapResult { term, ..*result });
        combination
            .inputs
            .push(MapOperand::memory(dtype, outer(shape::count(&kept) as isize, &totals)));
        combination.outputs.push(MapOperand::memory(output.dtype, outer(0, &output.strides)));
    }
    combination.nested(&shape::identity(kept.len() + 1))
}
