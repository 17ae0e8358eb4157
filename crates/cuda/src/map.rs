//! Chooses a map's lanes and grid, and launches it.

use backend::{Kernel, Launch, MapOperand, MapTask, Source};
use base::{Class, DType, Result, Scalar, shape};
use engine::Address;
use once_cell::sync::OnceCell;
use smallvec::SmallVec;

use super::map_pattern::{self, Pattern, Share, is_vector};
use super::map_source::{self, Printed};
use super::module::{Function, Grid, THREADS};
use super::totals::{self, Totals};
use super::{Cuda, compile};

/// A block then has 32 elements of a row in each thread.
pub const LONGEST_ROW: usize = 32 * THREADS;
/// Of a half type, they fill the widest access.
pub const MOST_LANES: usize = 8;
/// The fewest steps for each thread that make more threads worthwhile.
const STEPS: usize = 4;
/// A reduction is not split if each thread has fewer steps.
const UNSPLIT_STEPS: usize = 4 * STEPS;
/// A smaller reduction across rows is over sooner with one total for each of many threads.
const WORTH_LANES: usize = 1 << 18;
/// A smaller map needs all the threads that it can get.
const WORTH_BANDS: usize = 1 << 21;
/// A smaller map is seldom one whose lengths keep changing.
const WORTH_FORESEEING: usize = 1 << 14;

pub struct Map {
    pub cuda: &'static Cuda,
    pub task: MapTask,
    share: Share,
    grid: Grid,
    /// For aligned operands, and for the rest, which are rare enough to compile on demand.
    variants: [OnceCell<(Function, Vec<u64>)>; 2],
    totals: Option<Totals>,
}

impl Map {
    pub fn new(cuda: &'static Cuda, task: MapTask) -> Result<Self> {
        let task = in_bands(in_tiles(task));
        let (share, processors) = (share(&task), cuda.gpu.multiprocessors);
        let mut map = Self::compiled(cuda, task.clone(), share, 8 * processors)?;
        if let [blocks, splits @ (2..)] = map.grid.blocks {
            // Blocks that had to wait for others would leave most of the device idle at the end.
            let resident = map.variant(true)?.0.resident_blocks()? * processors;
            map.grid.blocks[1] = (resident / blocks).clamp(2, splits);
            map.totals = Some(Totals::new(cuda, totals::combination(&task, map.grid.blocks[1]))?);
        }
        Ok(map)
    }

    pub(super) fn compiled(
        cuda: &'static Cuda, mut task: MapTask, share: Share, wanted_blocks: usize,
    ) -> Result<Self> {
        let grid = grid(&task, share, wanted_blocks);
        if grid.blocks[1] > 1 {
            totals::store_partial(&mut task);
        }
        let map = Self { cuda, task, share, grid, variants: Default::default(), totals: None };
        map.variant(true)
            .inspect_err(|_| compile::foresee(|| sources_for_other_lengths(&map.task)))?;
        Ok(map)
    }

    fn variant(&self, aligned: bool) -> Result<&(Function, Vec<u64>)> {
        self.variants[usize::from(aligned)].get_or_try_init(|| {
            let (cuda, task) = (self.cuda, &self.task);
            let pattern = Pattern::of(task, self.share, aligned);
            let (function, constants) = cuda.maps.get_or_make(&pattern, || {
                let Printed { source, constants } = map_source::print(&pattern);
                cuda.function(&source, c"map").map(|function| (function, constants.into()))
            })?;
            let values = map_pattern::values(&constants, task, self.share.lanes);
            Ok((function.overlapping_if_short(task.count()), values))
        })
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    pub(super) unsafe fn launch_alone(
        &self, inputs: &[Address], outputs: &[Address], launch: &Launch,
    ) -> Result<()> {
        let addresses = inputs.iter().chain(outputs).copied();
        let (function, constants) = self.variant(is_aligned(&self.task, self.share, addresses))?;
        // SAFETY: these are the words that the source was printed for.
        unsafe {
            function.launch(self.grid, &words(&self.task, constants, inputs, outputs, launch))
        }
    }
}

impl Kernel for Map {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        // SAFETY: the contract is this function's own.
        unsafe {
            let run = |outputs: &[Address], launch: &mut Launch| {
                self.launch_alone(launch.inputs, outputs, launch)
            };
            match &self.totals {
                Some(totals) => totals.after(&self.task, launch.outputs, launch, run),
                None => run(launch.outputs, launch),
            }
        }
    }
}

/// The arguments of a printed kernel.
pub fn words(
    task: &MapTask, constants: &[u64], inputs: &[Address], outputs: &[Address], launch: &Launch,
) -> SmallVec<[u64; 32]> {
    let generator = task.draws_random_numbers().then_some([launch.rng.seed, launch.rng.offset]);
    operand_words(task, inputs.iter().chain(outputs).copied(), launch.scalars)
        .chain(constants.iter().copied())
        .chain(generator.into_iter().flatten())
        .collect()
}

/// A map's lanes must divide its innermost loop. A length that the most lanes do not divide is likely to
/// be that of a sentence or an image, and to be followed by lengths for each number of lanes.
pub fn sources_for_other_lengths(task: &MapTask) -> Vec<String> {
    let (last, mut other) = (task.sizes.len() - 1, task.clone());
    if task.count() < WORTH_FORESEEING
        || task.sizes[last].is_multiple_of(MOST_LANES)
        || task.sizes[last] < MOST_LANES
    {
        return Vec::new();
    }
    for operand in other.inputs.iter_mut().chain(&mut other.outputs) {
        let long_strides = operand.strides.iter_mut().filter(|stride| **stride > 1);
        long_strides.for_each(|stride| *stride += (-*stride).rem_euclid(MOST_LANES as isize));
    }
    let source = |lanes: usize| {
        other.sizes[last] = task.sizes[last] / MOST_LANES * MOST_LANES + lanes;
        map_source::print(&Pattern::of(&other, share(&other), true)).source
    };
    [1, 2, 4, MOST_LANES].map(source).into()
}

/// Whether each operand that can be read in vectors has an address for them.
pub fn is_aligned(task: &MapTask, share: Share, addresses: impl Iterator<Item = Address>) -> bool {
    task.operands().zip(addresses).all(|(operand, address)| {
        operand.source != Source::Memory
            || !is_vector(operand, share.lanes)
            || address.is_multiple_of((share.lanes * operand.dtype.size()).min(16))
    })
}

/// A kernel's argument for each operand.
pub fn operand_words(
    task: &MapTask, addresses: impl Iterator<Item = Address>, scalars: &[Scalar],
) -> impl Iterator<Item = u64> {
    task.operands().zip(addresses).map(|(operand, address)| match operand.source {
        Source::Memory => address as u64,
        Source::Index(first) | Source::Random { first, .. } => first as u64,
        Source::Number(number) => number_bits(number.resolve(scalars), operand.dtype),
    })
}

pub fn number_bits(value: Scalar, dtype: DType) -> u64 {
    match dtype.class() {
        Class::F32 => (value.to_f64() as f32).to_bits().into(),
        Class::F64 => value.to_f64().to_bits(),
        Class::I64 if dtype == DType::Bool => (value.to_f64() != 0.0).into(),
        Class::I64 => value.to_integer(dtype.size()) as u64,
    }
}

/// Makes neighbouring threads take a small tile, if a map reads along one axis and writes along
/// another. They then use all of each 32 bytes that they read.
fn in_tiles(mut task: MapTask) -> MapTask {
    let last = task.sizes.len() - 1;
    let across = |input: &MapOperand| {
        let is_scattered = input.source == Source::Memory && input.strides[last].abs() >= 8;
        input.strides[..last].iter().position(|&stride| stride == 1).filter(|_| is_scattered)
    };
    let Some(axis) = task.inputs.iter().find_map(across) else { return task };
    let largest_part = |axis: usize, most: usize| most.min(1 << task.sizes[axis].trailing_zeros());
    let (height, width) = (largest_part(axis, 8), largest_part(last, 4 * lanes(&task)));
    if task.reduced.contains(&true) || height < 4 {
        return task;
    }
    task.sizes[axis] /= height;
    task.sizes[last] /= width;
    task.sizes.extend([height, width]);
    task.reduced.extend([false; 2]);
    for MapOperand { strides, .. } in task.inputs.iter_mut().chain(&mut task.outputs) {
        let inner = [strides[axis], strides[last]];
        strides.extend(inner);
        strides[axis] *= height as isize;
        strides[last] *= width as isize;
    }
    task
}

/// Gives each thread a band of rows, if most of what it loads would be the same for all of them.
/// The band is a loop that counts as reduced, though no result is.
fn in_bands(mut task: MapTask) -> MapTask {
    let Some(rows) = task.sizes.len().checked_sub(2) else { return task };
    let bytes = |is_steady: bool| -> usize {
        let arrays = task.operands().filter(|it| it.source == Source::Memory);
        let along_row = arrays.filter(|it| it.strides[rows + 1] != 0);
        along_row.filter(|it| (it.strides[rows] == 0) == is_steady).map(|it| it.dtype.size()).sum()
    };
    if task.reduces()
        || task.expr.has_totals()
        || task.count() < WORTH_BANDS
        || !task.sizes[rows].is_multiple_of(STEPS)
        || bytes(true) <= bytes(false)
    {
        return task;
    }
    task.sizes[rows] /= STEPS;
    task.sizes.insert(rows + 1, STEPS);
    task.reduced.insert(rows + 1, true);
    for operand in task.inputs.iter_mut().chain(&mut task.outputs) {
        operand.strides.insert(rows, operand.strides[rows] * STEPS as isize);
    }
    task
}

pub fn share(task: &MapTask) -> Share {
    let lanes = lanes(task);
    let parts = if task.expr.has_totals() {
        let steps = task.count() / shape::count(&task.kept_sizes()) / lanes;
        // Widths such as 768 are common, and would leave a quarter of the threads idle.
        let fills_thirds = [32, 64, 128, THREADS].contains(&(steps / 3)) && steps.is_multiple_of(3);
        if fills_thirds { 3 } else { steps.div_ceil(THREADS).next_power_of_two().max(STEPS) }
    } else if task.reduces() {
        // Some sixteen loads in flight use all the bandwidth, and more would spill registers.
        let loads = task.inputs.iter().filter(|input| task.varies_when_reduced(input)).count();
        (16 / loads.max(1)).clamp(1, STEPS)
    } else {
        task.count() / shape::count(&task.kept_sizes())
    };
    Share { parts, lanes }
}

/// Enough for 16-byte accesses, if they divide the innermost loop and some operand can use them.
fn lanes(task: &MapTask) -> usize {
    let last = task.sizes.len() - 1;
    if task.reduces() && !task.reduced[last] && task.count() < WORTH_LANES {
        return 1;
    }
    let inner = task.sizes[last];
    // Random numbers share much of the work of drawing them.
    let gains =
        |it: &MapOperand, lanes| it.source != Source::Memory || lanes * it.dtype.size() <= 16;
    let useful = |&lanes: &usize| {
        inner.is_multiple_of(lanes)
            && task.operands().any(|it| is_vector(it, lanes) && gains(it, lanes))
    };
    [MOST_LANES, 4, 2].into_iter().find(useful).unwrap_or(1)
}

/// A reduction is split until there are about `wanted_blocks`.
fn grid(task: &MapTask, Share { parts, lanes }: Share, wanted_blocks: usize) -> Grid {
    let along_rows = task.reduced[task.reduced.len() - 1];
    let mut kept = shape::count(&task.kept_sizes());
    let mut reduced = task.count() / kept;
    *if along_rows { &mut reduced } else { &mut kept } /= lanes;
    if task.expr.has_totals() {
        let threads = reduced.div_ceil(parts).next_power_of_two();
        let rows = THREADS / threads;
        return Grid { blocks: [kept.div_ceil(rows), 1], threads: [threads, rows] };
    }
    if !task.reduces() {
        return Grid { blocks: [kept.div_ceil(THREADS), 1], threads: [THREADS, 1] };
    }
    // Across rows, a warp should read one stretch of memory, unless no more blocks can be had.
    let side_by_side = kept.next_power_of_two().min(match wanted_blocks {
        _ if along_rows => 1,
        0 => 4,
        // A narrower stretch spares a short reduction the second kernel that a split needs.
        _ if reduced < UNSPLIT_STEPS * THREADS / 8 && kept / 32 < wanted_blocks / 2 => 8,
        _ => 32,
    });
    let reducers = reduced.div_ceil(STEPS).next_power_of_two().min(THREADS / side_by_side);
    let keepers = THREADS / reducers;
    let blocks = kept.div_ceil(keepers);
    let splits = (wanted_blocks / blocks).min(2 * reduced / (reducers * UNSPLIT_STEPS)).max(1);
    Grid {
        blocks: [blocks, splits],
        threads: if along_rows { [reducers, keepers] } else { [keepers, reducers] },
    }
}
