//! Chooses a map's lanes and grid, and launches it. A long reduction is split over many blocks,
//! and a second kernel combines their totals, always in the same order.

use once_cell::sync::OnceCell;
use smallvec::SmallVec;

use super::Cuda;
use super::map_source::{self, is_vector, total_dtype};
use super::module::{Function, Grid, THREADS};
use crate::backend::{Expr, Kernel, Launch, MapOperand, MapResult, MapTask, Source, TermKind};
use crate::base::{Class, DType, Result, Scalar, shape};
use crate::engine::Address;

pub struct Map {
    cuda: &'static Cuda,
    task: MapTask,
    lanes: usize,
    grid: Grid,
    /// For aligned operands, and for the rest, which are rare enough to compile on demand.
    variants: [OnceCell<(Function, Vec<u64>)>; 2],
    finisher: Option<Box<Map>>,
}

impl Map {
    pub fn new(cuda: &'static Cuda, task: MapTask) -> Result<Self> {
        Self::with_splitting(cuda, task, true)
    }

    fn with_splitting(cuda: &'static Cuda, mut task: MapTask, may_split: bool) -> Result<Self> {
        let lanes = lanes(&task);
        let grid = grid(&task, lanes, if may_split { 8 * cuda.gpu.multiprocessors } else { 0 });
        let finisher = match grid.blocks[1] {
            1 => None,
            splits => Some(Box::new(Self::with_splitting(
                cuda,
                split_off_finisher(&mut task, splits),
                false,
            )?)),
        };
        let map = Self { cuda, task, lanes, grid, variants: Default::default(), finisher };
        map.variant(true)?;
        Ok(map)
    }

    fn variant(&self, aligned: bool) -> Result<&(Function, Vec<u64>)> {
        self.variants[usize::from(aligned)].get_or_try_init(|| {
            let printed = map_source::print(
                &self.task,
                self.lanes,
                aligned,
                shape::count(&self.task.kept_sizes()),
            );
            Ok((self.cuda.function(&printed.source, c"map")?, printed.constants))
        })
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn launch_alone(
        &self, inputs: &[Address], outputs: &[Address], scalars: &[Scalar],
    ) -> Result<()> {
        let operands = || self.task.operands().zip(inputs.iter().chain(outputs).copied());
        let suits = |(operand, address): (&MapOperand, Address)| {
            !is_vector(operand, self.lanes)
                || address.is_multiple_of((self.lanes * operand.dtype.size()).min(16))
        };
        let (function, constants) = self.variant(operands().all(suits))?;
        let word = |(operand, address): (&MapOperand, Address)| match operand.source {
            Source::Memory => address as u64,
            Source::Index(first) => first as u64,
            Source::Number(number) => number_bits(number.resolve(scalars), operand.dtype),
        };
        let words: SmallVec<[u64; 32]> =
            operands().map(word).chain(constants.iter().copied()).collect();
        // SAFETY: these are the words that the source was printed for.
        unsafe { function.launch(self.grid, &words) }
    }
}

impl Kernel for Map {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let Some(finisher) = &self.finisher else {
            // SAFETY: the contract is this function's own.
            return unsafe { self.launch_alone(launch.inputs, launch.outputs, launch.scalars) };
        };
        let bytes = (finisher.task.count() * size_of::<f64>()).next_multiple_of(256);
        let workspace = self.cuda.workspace(bytes * finisher.task.inputs.len())?;
        let (mut outputs, mut partials, mut totals) =
            (launch.outputs.to_vec(), Vec::new(), Vec::new());
        for (output, _) in outputs
            .iter_mut()
            .zip(&self.task.expr.results)
            .filter(|(_, result)| result.reduction.is_some())
        {
            partials.push(workspace.address() + partials.len() * bytes);
            totals.push(std::mem::replace(output, partials[partials.len() - 1]));
        }
        // SAFETY: as above, with the workspace standing between the two kernels.
        unsafe {
            self.launch_alone(launch.inputs, &outputs, launch.scalars)?;
            finisher.launch_alone(&partials, &totals, &[])
        }
    }
}

fn number_bits(value: Scalar, dtype: DType) -> u64 {
    match dtype.class() {
        Class::F32 => (value.to_f64() as f32).to_bits().into(),
        Class::F64 => value.to_f64().to_bits(),
        Class::I64 if dtype == DType::Bool => (value.to_f64() != 0.0).into(),
        Class::I64 => value.to_i64() as u64,
    }
}

/// Enough for 16-byte accesses, if they divide the innermost loop and some operand can use them.
pub fn lanes(task: &MapTask) -> usize {
    let inner = task.sizes[task.sizes.len() - 1];
    let useful = |&lanes: &usize| {
        inner.is_multiple_of(lanes)
            && task.operands().any(|o| is_vector(o, lanes) && lanes * o.dtype.size() <= 16)
    };
    [8, 4, 2].into_iter().find(useful).unwrap_or(1)
}

/// A reduction is split until there are about `wanted_blocks`.
fn grid(task: &MapTask, lanes: usize, wanted_blocks: usize) -> Grid {
    /// The fewest steps for each thread that make more threads worthwhile.
    const STEPS: usize = 4;
    let along_rows = task.reduced[task.reduced.len() - 1];
    let mut kept = shape::count(&task.kept_sizes());
    let mut reduced = task.count() / kept;
    *if along_rows { &mut reduced } else { &mut kept } /= lanes;
    if task.expr.results.iter().all(|result| result.reduction.is_none()) {
        return Grid { blocks: [kept.div_ceil(THREADS), 1], threads: [THREADS, 1] };
    }
    // Across rows, a warp should read one stretch of memory, unless no more blocks can be had.
    let side_by_side = if along_rows {
        1
    } else {
        kept.next_power_of_two().min(if wanted_blocks == 0 { 4 } else { 32 })
    };
    let reducers = reduced.div_ceil(STEPS).next_power_of_two().min(THREADS / side_by_side);
    let keepers = THREADS / reducers;
    let blocks = kept.div_ceil(keepers);
    let splits = (wanted_blocks / blocks).min(reduced / (reducers * 4 * STEPS)).max(1);
    Grid {
        blocks: [blocks, splits],
        threads: if along_rows { [reducers, keepers] } else { [keepers, reducers] },
    }
}

/// Redirects the task's reduced outputs to `[split, kept…]` totals, and returns the task that
/// reduces those into the real outputs.
fn split_off_finisher(task: &mut MapTask, splits: usize) -> MapTask {
    let (kept, totals) = (task.kept_sizes(), task.total_strides());
    let outer =
        |first: isize, rest: &[isize]| [first].into_iter().chain(rest.iter().copied()).collect();
    let mut finisher = MapTask {
        expr: Expr::default(),
        sizes: [splits].into_iter().chain(kept.iter().copied()).collect(),
        reduced: (0..=kept.len()).map(|axis| axis == 0).collect(),
        inputs: Vec::new(),
        outputs: Vec::new(),
    };
    for (result, output) in task.expr.results.iter().zip(&mut task.outputs) {
        let Some(reduction) = result.reduction else { continue };
        let dtype = total_dtype(reduction, output.dtype);
        let term = finisher.expr.push(TermKind::Load(finisher.inputs.len()), dtype);
        finisher.expr.results.push(MapResult { term, ..*result });
        finisher
            .inputs
            .push(MapOperand::memory(dtype, outer(shape::count(&kept) as isize, &totals)));
        finisher.outputs.push(MapOperand::memory(output.dtype, outer(0, &output.strides)));
        *output = MapOperand::memory(dtype, totals.clone());
    }
    finisher.nested(&shape::identity(kept.len() + 1))
}
