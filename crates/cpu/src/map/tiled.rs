//! A reduction with many results, as many smaller reductions. The totals of each stay in the cache,
//! and one thread has them to itself, so none need merging.

use std::sync::OnceLock;

use backend::{Kernel, Launch, MapOperand, MapTask, Source};
use base::{Result, shape};
use engine::{Address, parallel};
use smallvec::SmallVec;

use super::{Arguments, BLOCK, Map};

/// About how many results a tile has.
const RESULTS: usize = 2 * BLOCK;
/// With fewer tiles, threads share the work more evenly by dividing the reduced loops.
const FEWEST: usize = 8;

pub struct Tiled {
    /// The whole task, for when there are more threads than tiles.
    whole: Map,
    /// The loop that is cut. A tile has one position of each kept loop outside it.
    axis: usize,
    /// How many positions of that loop a tile has.
    len: usize,
    /// For each loop, the number of tiles along it.
    counts: SmallVec<[usize; 5]>,
    /// The map of a full tile, and of the last one along the loop.
    tiles: [Map; 2],
    operands: Vec<MapOperand>,
}

impl Tiled {
    /// Returns `None` unless the task is a reduction with many results.
    pub fn new(task: &MapTask) -> Option<Self> {
        let kept = task.reduces().then(|| task.kept_sizes())?;
        let axis = (0..kept.len()).rfind(|&axis| shape::count(&kept[axis..]) >= RESULTS)?;
        let len = RESULTS.div_ceil(shape::count(&kept[axis + 1..]));
        let mut counts = SmallVec::from_elem(1, kept.len());
        counts[..axis].copy_from_slice(&kept[..axis]);
        counts[axis] = kept[axis].div_ceil(len);
        // Only an operand in memory can be moved to a tile by its address.
        let stays = |operand: &MapOperand| {
            !matches!(operand.source, Source::Index(_))
                || operand.strides.iter().zip(&counts).all(|(&step, &n)| step == 0 || n == 1)
        };
        if shape::count(&counts) < FEWEST || !task.inputs.iter().all(stays) {
            return None;
        }
        let tile = |len: usize| {
            let mut tile = task.clone();
            (0..axis).filter(|&it| !task.reduced[it]).for_each(|it| tile.sizes[it] = 1);
            tile.sizes[axis] = len;
            Map::new(tile.nested(&shape::identity(kept.len())))
        };
        let tiles = [len, kept[axis] - (counts[axis] - 1) * len].map(tile);
        let operands = task.operands().cloned().collect();
        Some(Self { whole: Map::new(task.clone()), axis, len, counts, tiles, operands })
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn run(&self, mut index: usize, arguments: Arguments) -> Result<()> {
        let mut addresses: SmallVec<[Address; 8]> =
            arguments.inputs.iter().chain(arguments.outputs).copied().collect();
        let mut is_last = false;
        for (axis, &count) in self.counts.iter().enumerate().rev() {
            let mut position = index % count;
            index /= count;
            if axis == self.axis {
                (is_last, position) = (position == count - 1, position * self.len);
            }
            for (address, operand) in addresses.iter_mut().zip(&self.operands) {
                let bytes = operand.strides[axis] * (position * operand.dtype.size()) as isize;
                *address = address.wrapping_add_signed(bytes);
            }
        }
        let (inputs, outputs) = addresses.split_at(arguments.inputs.len());
        // SAFETY: the tile lies inside the operands, and tiles write different elements.
        unsafe {
            self.tiles[usize::from(is_last)].run(Arguments { inputs, outputs, ..arguments }, 1)
        }
    }
}

impl Kernel for Tiled {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (count, work) = (shape::count(&self.counts), self.whole.work);
        if count < parallel::threads_for(work) {
            // SAFETY: the contract is this function's own.
            return unsafe { self.whole.launch(launch) };
        }
        let (arguments, failure) = (Arguments::of(launch), OnceLock::new());
        parallel::for_ranges(count, work, |mut tiles| {
            // SAFETY: as above.
            if let Err(error) = tiles.try_for_each(|tile| unsafe { self.run(tile, arguments) }) {
                drop(failure.set(error));
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}
