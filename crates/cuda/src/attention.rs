//! Prints and launches the kernels of `kernels/attention.cu`.

use std::fmt::Write;

use backend::{Kernel, Launch, Operand, Task};
use base::shape::{self, Strides};
use base::{Result, Type};
use engine::Address;
use ir::print::joined;
use ir::{Prim, SWAP_HEADS, Scoring};
use once_cell::sync::OnceCell;

use super::module::{Function, Grid, type_name};
use super::nvrtc::{self, AMPERE, HOPPER, kernels};
use super::product::tuning;
use super::{Cuda, embedded, map, map_source};

const BY_WARPS: &str =
    kernels!("shared_memory.cuh", "tensor_cores.cuh", "warp_products.cuh", "attention.cuh");
const BY_WARPGROUPS: &str =
    kernels!("shared_memory.cuh", "tensor_cores.cuh", "warpgroup_products.cuh", "attention.cuh");
const WARPS: usize = 4;
/// The rows of a block, for each band that its warps hold.
const ROWS: usize = 16 * WARPS;
/// A thread's registers hold no longer rows.
const MOST_ROW_BYTES: usize = 256;
/// With fewer scores, the kernels would not repay their compilation.
const FEWEST_SCORES: usize = 1 << 14;
/// With fewer queries or keys, most of a tile would be padding.
const FEWEST_ROWS: usize = 16;

/// Whether the kernels take attention over these queries, keys and values.
pub fn suits(cuda: &Cuda, operands: &[&Type]) -> bool {
    let ([queries, keys, _], dtype) =
        ([0, 1, 2].map(|at| operands[at].shape[2]), operands[0].dtype);
    let scores = shape::count(&operands[0].shape[..3]).saturating_mul(keys);
    let is_narrow = |operand: &&Type| {
        let bytes = operand.shape[3] * dtype.size();
        bytes.is_multiple_of(16) && (16..=MOST_ROW_BYTES).contains(&bytes)
    };
    cuda.gpu.architecture >= AMPERE
        && (dtype.is_half() || tuning::allows_tf32(scores.saturating_mul(operands[0].shape[3])))
        && operands[..3].iter().all(is_narrow)
        && queries.min(keys) >= FEWEST_ROWS
        && scores >= FEWEST_SCORES
}

/// What the kernels' source depends on.
pub struct Layout {
    scoring: Scoring,
    is_gradient: bool,
    architecture: u32,
    /// The inputs and then the outputs, all with the heads before the positions.
    operands: Vec<Operand>,
}

impl Layout {
    pub fn new(task: &Task, scoring: &Scoring, is_gradient: bool, architecture: u32) -> Self {
        let outputs = [&task.output].into_iter().chain(&task.further_outputs);
        let outputs = outputs.enumerate().map(|(index, ty)| {
            let axes = if is_gradient || index == 0 { SWAP_HEADS } else { [0, 1, 2, 3] };
            let strides: Strides = shape::permuted(&shape::contiguous_strides(&ty.shape), &axes);
            Operand { ty: Type::new(ty.dtype, &shape::permuted(&ty.shape, &axes)), strides }
        });
        let operands = task.inputs.iter().cloned().chain(outputs).collect();
        Self { scoring: scoring.clone(), is_gradient, architecture, operands }
    }

    fn sides(&self) -> std::ops::Range<usize> {
        (if self.is_gradient { 7 } else { 3 })..self.operands.len() - 3
    }

    /// How many adjacent elements of an operand the aligned kernels read at once.
    fn lanes(&self, position: usize) -> usize {
        let Operand { ty, strides } = &self.operands[position];
        if self.sides().contains(&position) {
            let is_even = |axis: usize| ty.shape[axis] == 1 || strides[axis] % 2 == 0;
            let has_pairs = strides[3] == 1 && ty.shape[3].is_multiple_of(2) && (0..3).all(is_even);
            return 1 + usize::from(has_pairs);
        }
        if ty.shape[3] == 1 { 1 } else { 16 / ty.dtype.size() }
    }

    fn is_aligned(&self, addresses: &[Address]) -> bool {
        self.operands.iter().zip(addresses).enumerate().all(|(position, (operand, address))| {
            let (Operand { ty, strides }, lanes) = (operand, self.lanes(position));
            let steps_well =
                |axis: usize| ty.shape[axis] == 1 || strides[axis] % lanes as isize == 0;
            lanes == 1
                || address.is_multiple_of(lanes * ty.dtype.size())
                    && strides[3] == 1
                    && (0..3).all(steps_well)
        })
    }

    fn row_bytes(&self) -> usize {
        let width = self.operands[0].ty.shape[3].max(self.operands[2].ty.shape[3]);
        width * self.operands[0].ty.dtype.size()
    }

    /// Two bands share each tile that a warp reads, but leave half as many blocks.
    fn bands(&self) -> usize {
        let shape = &self.operands[0].ty.shape;
        let is_large = shape[2] >= 4 * ROWS && shape::count(&shape[..3]) >= 1 << 15;
        let has_room =
            self.row_bytes() <= MOST_ROW_BYTES / 2 && self.large_sides().all(|it| it == 0);
        1 + usize::from(!self.is_gradient && is_large && has_room)
    }

    /// For each side, the size of its elements if it varies with both queries and keys, and otherwise 0.
    fn large_sides(&self) -> impl Iterator<Item = usize> {
        let is_large = |side: &Operand| side.strides[2] != 0 && side.strides[3] == 1;
        self.operands[self.sides()]
            .iter()
            .map(move |it| if is_large(it) { it.ty.dtype.size() } else { 0 })
    }

    pub fn source(&self, is_aligned: bool) -> String {
        let [depth, value_depth] = [0, 2].map(|at| self.operands[at].ty.shape[3]);
        let step = if self.row_bytes() <= MOST_ROW_BYTES / 2 { 64 } else { 32 };
        let (bands, sides, is_gradient) =
            (self.bands(), self.sides().len().max(1), self.is_gradient);
        let fills_tiles = |width: usize| width.next_multiple_of(16) == 64;
        let by_warpgroups = self.architecture == HOPPER
            && self.operands[0].ty.dtype.is_half()
            && [depth, value_depth].into_iter().all(fills_tiles);
        let (files, target) =
            if by_warpgroups { (BY_WARPGROUPS, nvrtc::FOR_HOPPER) } else { (BY_WARPS, "") };
        let large = joined(self.large_sides().chain([0]), ", ");
        let resident = if by_warpgroups { 3 } else { 2 };
        let source = format!(
            "{target}#define IS_GRADIENT {is_gradient}
#define LARGE_SIDE_BYTES {{{large}}}
constexpr int WARPS = {WARPS}, RESIDENT_BLOCKS = {resident};
constexpr bool IS_ALIGNED = {is_aligned};
constexpr int DEPTH = {depth}, VALUE_DEPTH = {value_depth}, BANDS = {bands}, STEP = {step}, SIDES = {sides};
{files}{}{}",
            self.score(is_aligned),
            kernels!("attention.cu")
        );
        let reach = |Operand { ty, strides }: &Operand| {
            ty.shape.iter().zip(strides).map(|(&len, step)| len * step.unsigned_abs()).sum()
        };
        let extent = self.operands.iter().map(reach).fold(0, usize::max);
        embedded::specialize(&source, self.operands[0].ty.dtype, extent, 1)
    }

    /// The scoring as a function of two adjacent products.
    fn score(&self, is_aligned: bool) -> String {
        let (graph, mut text) = (self.scoring.graph(), String::new());
        for (side, position) in self.sides().enumerate() {
            let Operand { ty, strides } = &self.operands[position];
            let (element, varies) = (type_name(ty.dtype), strides[2] != 0);
            let along = match strides[3] {
                0 => "CONSTANT",
                _ if is_aligned && self.lanes(position) == 2 => "IN_PAIRS",
                _ => "ANYHOW",
            };
            let read = format!("cells.read<{element}, {varies}, Cells::{along}>(sides[{side}])");
            let _ = writeln!(text, "const auto in{} = {read};", side + 1);
        }
        text += "ScoredPair pair;\nUNROLLED(lane, 2) {\n";
        for (id, node) in graph.nodes.iter().enumerate() {
            let dtype = node.ty.dtype;
            let input = || graph.inputs.iter().position(|&input| input == id).unwrap_or_default();
            text += &match node.prim {
                Prim::Map(func) => map_source::application(id, dtype, func, &node.inputs),
                Prim::Cast => map_source::cast(id, dtype, node.inputs[0]),
                Prim::Number(number) => {
                    let word =
                        format!("int64({}ULL)", map::number_bits(number.resolve(&[]), dtype));
                    map_source::definition(id, dtype, &map_source::number(dtype, &word))
                }
                _ => map_source::definition(id, dtype, &format!("widen(in{}.lane[lane])", input())),
            };
            text.push('\n');
        }
        let [logit, factor, slope] = [0, 1, 2].map(|result| graph.outputs[result]);
        format!(
            "INLINE ScoredPair score(const Strided* sides, Cells cells, Vector<float, 2> in0) {{
{text}pair.lane[lane] = {{t{logit}, t{factor}, t{slope}}};\n}}\nreturn pair;\n}}\n"
        )
    }
}

pub struct Attention {
    cuda: &'static Cuda,
    layout: Layout,
    /// For operands that are not aligned, which are rare enough to compile on demand, and for the rest.
    variants: [OnceCell<Vec<Function>>; 2],
}

impl Attention {
    pub fn new(cuda: &'static Cuda, layout: Layout) -> Result<Self> {
        let kernel = Self { cuda, layout, variants: Default::default() };
        kernel.functions(kernel.layout.is_aligned(&vec![0; kernel.layout.operands.len()]))?;
        Ok(kernel)
    }

    fn functions(&self, is_aligned: bool) -> Result<&Vec<Function>> {
        self.variants[usize::from(is_aligned)].get_or_try_init(|| {
            let source = self.layout.source(is_aligned);
            let names = match self.layout.is_gradient {
                true => &[c"query_grad", c"key_and_value_grads"][..],
                false => &[c"attention"],
            };
            names.iter().map(|name| self.cuda.function(&source, name)).collect()
        })
    }
}

impl Kernel for Attention {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (layout, addresses) = (&self.layout, [launch.inputs, launch.outputs].concat());
        let functions = self.functions(layout.is_aligned(&addresses))?;
        let strided = |position: usize| {
            let strides = layout.operands[position].strides.iter().map(|&step| step as u64);
            [addresses[position] as u64].into_iter().chain(strides)
        };
        let [batch, heads, queries] = [0, 1, 2].map(|axis| layout.operands[0].ty.shape[axis]);
        let (keys, sides) = (layout.operands[1].ty.shape[2], layout.sides());
        let outputs = sides.end;
        // C++ has no empty arrays, so without sides the queries fill that place.
        let listed = if sides.is_empty() { 0..1 } else { sides.clone() };
        let shared = (0..3).chain(listed).chain(3..sides.start).flat_map(strided);
        let shared: Vec<_> =
            [heads, queries, keys].map(|it| it as u64).into_iter().chain(shared).collect();
        let parts = match layout.is_gradient {
            true => vec![(queries, outputs..outputs + 1), (keys, outputs + 1..outputs + 3)],
            false => vec![(queries, outputs..outputs + 3)],
        };
        functions.iter().zip(parts).try_for_each(|(function, (rows, outputs))| {
            let blocks = batch * heads * rows.div_ceil(ROWS * layout.bands());
            let words: Vec<_> = shared.iter().copied().chain(outputs.flat_map(strided)).collect();
            // SAFETY: these are the kernel's arguments, with a block for each band of each matrix.
            unsafe {
                function.launch(Grid { blocks: [blocks, 1], threads: [32 * WARPS, 1] }, &words)
            }
        })
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn launches(&self) -> usize {
        1 + usize::from(self.layout.is_gradient)
    }
}
