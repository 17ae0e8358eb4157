//! Launches `kernels/hopper_product.cuh`: a product on Hopper's tensor cores, with a finisher for its sums.

mod factors;

use backend::{Kernel, Launch};
use base::{DType, Result, env};
use engine::Address;
pub use factors::Factors;
use ir::print::joined;

use crate::map::Map;
use crate::map_pattern::Share;
use crate::module::{Function, Grid};
use crate::nvrtc::{FOR_HOPPER, kernels};
use crate::{Cuda, embedded};

const FILES: &str =
    kernels!("window.cuh", "shared_memory.cuh", "bulk_copies.cuh", "hopper_product.cuh");
const WARPGROUP: usize = 128;
/// What a block may have of shared memory, but for its barriers.
const SHARED_BYTES: usize = 224 << 10;
const BARRIER_BYTES: usize = 1 << 10;
const MOST_STAGES: usize = 12;
/// The columns of a result must be a multiple of this.
pub const MOST_LANES: usize = 8;

/// Whether the user has asked for this kernel wherever it can run, or nowhere.
pub fn setting() -> Option<bool> {
    env::switch("MXRS_HOPPER_PRODUCTS")
}

/// A block's part of the result, and how many bytes of each row's terms are copied at a time.
#[derive(Clone, Copy)]
pub struct Tile {
    rows: usize,
    columns: usize,
    slab: usize,
    /// How many warpgroups take the tiles in turn.
    turns: usize,
}

impl Tile {
    /// The largest that leaves work for most multiprocessors. A product of short sums spends its time
    /// in finishing, which goes faster with more warpgroups, and they have registers only for smaller tiles.
    fn of(factors: &Factors, multiprocessors: usize) -> Self {
        let row_bytes = factors.geometry.input_channels * factors.dtype.size();
        let (slab, bytes) =
            (row_bytes.next_power_of_two().clamp(32, 128), factors.geometry.taps() * row_bytes);
        let tile = |rows, columns, turns| Self { rows, columns, slab, turns };
        let larger = [
            if bytes <= 512 { tile(64, 128, 4) } else { tile(128, 128, 2) },
            tile(128, 64, if bytes <= 256 { 4 } else { 2 }),
        ];
        let suits = |tile: &Self| {
            factors.result()[1] > tile.columns - 64 && 2 * tile.count(factors) > multiprocessors
        };
        larger.into_iter().find(suits).unwrap_or(tile(64, 64, 4))
    }

    fn across(self, factors: &Factors) -> usize {
        factors.result()[1].div_ceil(self.columns)
    }

    fn count(self, factors: &Factors) -> usize {
        factors.result()[0].div_ceil(self.rows) * self.across(factors)
    }

    fn stage_bytes(self) -> usize {
        (self.rows + self.columns) * self.slab
    }

    /// Each warpgroup holds 64 rows of sums.
    fn sums_bytes(self) -> usize {
        self.turns * 64 * self.columns * size_of::<f32>()
    }

    fn stages(self) -> usize {
        ((SHARED_BYTES - self.sums_bytes()) / self.stage_bytes()).min(MOST_STAGES)
    }
}

/// How a product is divided among the blocks and the threads.
pub struct Division {
    factors: Factors,
    tile: Tile,
    pub share: Share,
    blocks: usize,
}

impl Division {
    /// A thread finishes `lanes` adjacent columns, of up to `parts` rows at a time. Each block keeps to the
    /// same columns if the finisher `has_totals`.
    pub fn new(
        factors: Factors, multiprocessors: usize, Share { parts, lanes }: Share, has_totals: bool,
    ) -> Self {
        let tile = Tile::of(&factors, multiprocessors);
        let parts = (2 * parts / tile.turns).max(1);
        let share = Share { parts: parts.min(16 * tile.columns / lanes / 32), lanes };
        let unit = if has_totals { tile.across(&factors) } else { 1 };
        let blocks = ((multiprocessors / unit).max(1) * unit).min(tile.count(&factors));
        Self { factors, tile, share, blocks }
    }

    /// How many blocks have totals for each column.
    pub fn splits(&self) -> usize {
        self.blocks / self.tile.across(&self.factors)
    }

    /// `finisher` defines `Words` and `Finisher`, whose offsets go up to `extent`.
    pub fn source(&self, finisher: &str, extent: usize) -> String {
        let (Tile { rows, columns, slab, turns }, Share { parts, lanes }) = (self.tile, self.share);
        let (stages, is_pointwise) = (self.tile.stages(), self.factors.is_pointwise());
        let file = format!(
            "{FOR_HOPPER}constexpr int ROWS = {rows}, COLUMNS = {columns}, SLAB = {slab};
constexpr int STAGES = {stages}, TURNS = {turns}, PARTS = {parts};\nconstexpr bool IS_POINTWISE = {is_pointwise};
{}{FILES}{finisher}\nPRODUCT_KERNEL\n",
            tensor_core_functions(self.factors.dtype, columns)
        );
        embedded::specialize(&file, self.factors.dtype, extent, lanes)
    }
}

/// `multiply_add` takes 32 bytes of terms for 64 rows. `pin` keeps the compiler from reading the sums earlier.
fn tensor_core_functions(dtype: DType, columns: usize) -> String {
    let (types, options) = match dtype {
        DType::F16 => ("k16.f32.f16.f16", ", 1, 1, 0, 0"),
        DType::BF16 => ("k16.f32.bf16.bf16", ", 1, 1, 0, 0"),
        DType::F32 => ("k8.f32.tf32.tf32", ", 1, 1"),
        DType::U8 => ("k32.s32.u8.s8", ""),
        _ => ("k32.s32.s8.s8", ""),
    };
    let (sum, register) = if dtype.is_float() { ("float32", 'f') } else { ("int32", 'r') };
    let (count, after) = (columns / 2, columns / 2 + 1);
    let places = joined((0..count).map(|at| format!("%{at}")), ", ");
    let sums = joined((0..count).map(|at| format!("\"+{register}\"(sums[{at}])")), ", ");
    format!(
        r#"typedef {sum} Accumulator;
INLINE void multiply_add(Accumulator (&sums)[{count}], uint64 left, uint64 right) {{
asm volatile("wgmma.mma_async.sync.aligned.m64n{columns}{types} {{{places}}}, %{count}, %{after}, 1{options};"
: {sums} : "l"(left), "l"(right));
}}
INLINE void pin(Accumulator (&sums)[{count}]) {{ asm volatile("" : {sums} :: "memory"); }}
"#
    )
}

pub struct Product {
    cuda: &'static Cuda,
    pub division: Division,
    function: Function,
    rearrangement: Option<Map>,
}

impl Product {
    /// The source must be the division's.
    pub fn new(cuda: &'static Cuda, division: Division, source: &str) -> Result<Self> {
        let copy = division.factors.rearrangement.as_ref();
        let rearrangement = copy.map(|(copy, _)| Map::new(cuda, copy.clone())).transpose()?;
        Ok(Self {
            cuda,
            division,
            function: cuda.function(source, c"product")?.overlapping(),
            rearrangement,
        })
    }

    /// # Safety
    /// As for [`Kernel::launch`], with the factors as the first two inputs and the finisher's own
    /// `words`. Every address must be a multiple of [`ALIGNMENT`](crate::tensor_map::ALIGNMENT).
    pub unsafe fn launch(&self, launch: &mut Launch, words: &[u64]) -> Result<()> {
        let Division { factors, tile, blocks, .. } = &self.division;
        let mut addresses: [Address; 2] = [launch.inputs[0], launch.inputs[1]];
        let filters = self.cuda.workspace(factors.rearranged_bytes())?;
        if let (Some(map), Some((_, first))) = (&self.rearrangement, &factors.rearrangement) {
            let (inputs, outputs) = (&[addresses[1] + first], &[filters.address()]);
            // SAFETY: the map copies the second factor into a block of its size.
            unsafe {
                map.launch(&mut Launch { inputs, outputs, queued: launch.queued, ..*launch })?
            };
            addresses[1] = outputs[0];
        }
        // Each of the kernel's two structs is filled up to a multiple of a tensor map's alignment.
        let fill = |words: &mut Vec<u64>| words.resize(words.len().next_multiple_of(8), 0);
        let maps = factors.tensor_maps(*tile, addresses)?;
        let mut arguments: Vec<_> = maps.concat();
        arguments.extend(embedded::geometry_words(&factors.geometry).iter().map(|&it| it as u64));
        fill(&mut arguments);
        arguments.extend(words);
        fill(&mut arguments);
        let mut shape =
            Grid { blocks: [*blocks, 1], threads: [(1 + tile.turns) * WARPGROUP, 1] }.shape()?;
        shape.shared_bytes =
            (tile.stages() * tile.stage_bytes() + tile.sums_bytes() + BARRIER_BYTES) as u32;
        // SAFETY: by the contract, and that is the kernel's one argument.
        unsafe { self.function.launch_with(shape, &[&arguments]) }
    }
}
