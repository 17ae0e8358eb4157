//! Lays out a product of floats, and all that follows it, for Hopper's kernel.

use std::sync::Arc;

use backend::{Followed, Launch, MapOperand, MapTask, Source, Task};
use base::{DType, Result};
use engine::Address;

use super::{epilogue_task, following};
use crate::hopper::{self, Division, Factors};
use crate::map_pattern::{self, Pattern, Share};
use crate::totals::{self, Totals};
use crate::{Cuda, map, map_source};

/// The loads of 16 bytes that a thread has registers for, beside the sums.
const MOST_LOADS: usize = 12;

/// What our kernel is asked to compute.
pub struct Entry {
    pub product: Arc<Task>,
    pub factors: Factors,
    pub followed: Option<Followed>,
}

/// An entry as our kernel computes it.
pub struct Layout {
    division: Division,
    /// All that follows the sums. It stores each block's totals apart.
    epilogue: MapTask,
    totals: Option<MapTask>,
    constants: Vec<u64>,
    pub source: String,
}

impl Entry {
    pub fn layout(&self, multiprocessors: usize) -> Layout {
        let own = epilogue_task(&self.product, DType::F32);
        let mut epilogue = following::after_sums(own, self.followed.as_ref());
        let is_whole = |it: &&MapOperand| it.source == Source::Memory && !it.strides.contains(&0);
        let sizes = epilogue.operands().skip(1).filter(is_whole).map(|it| it.dtype.size());
        let lanes = if sizes.min() < Some(4) { hopper::MOST_LANES } else { 4 };
        let loads = epilogue.inputs.iter().filter(is_whole).map(|it| it.dtype.size() * lanes / 16);
        let parts = 1 << (2 * MOST_LOADS / loads.sum::<usize>()).clamp(1, 8).ilog2();
        let share = Share { parts: parts.min(32 / lanes), lanes };
        let division =
            Division::new(self.factors.clone(), multiprocessors, share, epilogue.reduces());
        let totals = epilogue.reduces().then(|| totals::split(&mut epilogue, division.splits()));
        let printed = map_source::print_finisher(Pattern::of(&epilogue, division.share, true));
        let source = division.source(&printed.source, map_pattern::extent(&epilogue));
        let constants = map_pattern::values(&printed.constants, &epilogue, lanes);
        Layout { division, epilogue, totals, constants, source }
    }

    /// Sizes count alike if their three leading bits are the same.
    pub fn family(&self) -> [usize; 7] {
        let g = &self.factors.geometry;
        let rounded = |size: usize| size & usize::MAX << size.ilog2().saturating_sub(2);
        let [rows, columns, depth] = [g.pixels(), g.output_channels, g.input_channels].map(rounded);
        let is_rearranged = self.factors.rearrangement.is_some().into();
        [rows, columns, depth, g.kernel[1], g.kernel[2], g.stride[2], is_rearranged]
    }
}

/// A layout, compiled.
pub struct Entrant {
    product: hopper::Product,
    epilogue: MapTask,
    constants: Vec<u64>,
    totals: Option<Totals>,
}

impl Entrant {
    pub fn new(cuda: &'static Cuda, layout: Layout) -> Result<Self> {
        let Layout { division, epilogue, totals, constants, source } = layout;
        let totals = totals.map(|task| Totals::new(cuda, task)).transpose()?;
        Ok(Self {
            product: hopper::Product::new(cuda, division, &source)?,
            epilogue,
            constants,
            totals,
        })
    }

    /// # Safety
    /// As for [`backend::Kernel::launch`] of the entry with this product, with aligned addresses.
    pub unsafe fn launch(&self, task: &Task, launch: &mut Launch) -> Result<()> {
        let Self { product, epilogue, constants, totals } = self;
        let (own, others) = launch.inputs[2..].split_at(task.inputs.len() - 2);
        let bounds = if task.epilogue.clamp.is_some() { &[0, 0][..] } else { &[] };
        let inputs = [&[0], own, bounds, others].concat();
        let outputs = &launch.outputs[launch.outputs.len() - epilogue.outputs.len()..];
        let run = |outputs: &[Address], launch: &mut Launch| {
            let words = map::words(epilogue, constants, &inputs, outputs, launch);
            // SAFETY: by the contract, and these are the words that the finisher was printed for.
            unsafe { product.launch(launch, &words) }
        };
        match totals {
            // SAFETY: the contract is this function's own.
            Some(totals) => unsafe { totals.after(epilogue, outputs, launch, run) },
            None => run(outputs, launch),
        }
    }
}
