//! A map as many smaller maps, each of which stays in the cache.
//!
//! A reduction with many results is cut so that one thread has each tile's totals to itself, and none
//! need merging. A map that reads an array across its rows is cut into narrow strips, so that the
//! rest of each cache line is still there for the next rows.

use std::sync::OnceLock;

use backend::{Kernel, Launch, MapOperand, MapTask, Source};
use base::simd::CACHE_LINE;
use base::{Result, shape};
use engine::{Address, parallel};
use smallvec::SmallVec;

use super::{Arguments, BLOCK, Map};

/// About how many results a tile has.
const RESULTS: usize = 2 * BLOCK;
/// With fewer tiles, threads share the work more evenly by dividing the reduced loops.
const FEWEST: usize = 8;
/// The width of a strip.
pub const STRIP: usize = 32;

pub struct Tiled {
    /// The whole task, for when there are more threads than tiles.
    whole: Map,
    /// The loop that is cut. A tile has all of any other loop, or one position of it.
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
    /// Returns `None` unless the task gains from tiles.
    pub fn new(task: &MapTask) -> Option<Self> {
        let kept = task.kept_sizes();
        let mut counts = SmallVec::from_elem(1, kept.len());
        let (axis, len, fewest) = if reads_across_rows(task) {
            (kept.len() - 1, STRIP, 3)
        } else if task.reduces() {
            let axis = (0..kept.len()).rfind(|&axis| shape::count(&kept[axis..]) >= RESULTS)?;
            counts[..axis].copy_from_slice(&kept[..axis]);
            (axis, RESULTS.div_ceil(shape::count(&kept[axis + 1..])), FEWEST)
        } else {
            return None;
        };
        counts[axis] = kept[axis].div_ceil(len);
        // Only an operand in memory can be moved to a tile by its address.
        let stays = |operand: &MapOperand| {
            !matches!(operand.source, Source::Index(_))
                || operand.strides.iter().zip(&counts).all(|(&step, &n)| step == 0 || n == 1)
        };
        if shape::count(&counts) < fewest || !task.inputs.iter().all(stays) {
            return None;
        }
        let tile = |len: usize| {
            let mut tile = task.clone();
            (0..axis).filter(|&it| counts[it] > 1).for_each(|it| tile.sizes[it] = 1);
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

fn reads_across_rows(task: &MapTask) -> bool {
    let is_across = |input: &MapOperand| match input.strides[..] {
        [.., 1, step] => step.unsigned_abs() * input.dtype.size() >= CACHE_LINE,
        _ => false,
    };
    matches!(task.sizes[..], [.., rows, _] if rows >= STRIP)
        && !task.reduces()
        && task.inputs.iter().any(is_across)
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
