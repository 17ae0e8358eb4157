//! Prints the source of attention's kernels for one scoring and one layout of its operands.

use std::fmt::Write;

use backend::{Operand, Task};
use base::Type;
use base::shape::{self, Strides};
use engine::Address;
use ir::{Prim, SWAP_HEADS, Scoring};

use crate::module::type_name;
use crate::nvrtc::{self, HOPPER, kernels};
use crate::{embedded, map_source};

const COMMON: &str = kernels!("shared_memory.cuh", "tensor_cores.cuh", "attention.cuh");
const BY_WARPS: &str = kernels!("warp_products.cuh", "attention_by_threads.cuh");
const BY_WARPGROUPS: &str =
    kernels!("bulk_copies.cuh", "warpgroup_products.cuh", "attention_in_bulk.cuh");
pub const WARPS: usize = 4;
/// The rows of a block, for each band that its warps hold.
pub const ROWS: usize = 16 * WARPS;
/// A thread's registers hold no longer rows.
pub const MOST_ROW_BYTES: usize = 256;
/// Attention has as many results as its gradient.
const RESULTS: usize = 3;

/// What the kernels' source depends on.
pub struct Layout {
    scoring: Scoring,
    pub is_gradient: bool,
    architecture: u32,
    /// The inputs and then the outputs, all with the heads before the positions.
    pub operands: Vec<Operand>,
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

    pub fn sides(&self) -> std::ops::Range<usize> {
        Scoring::first_side(self.is_gradient)..self.operands.len() - RESULTS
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

    pub fn is_aligned(&self, addresses: &[Address]) -> bool {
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
    pub fn bands(&self) -> usize {
        let shape = &self.operands[0].ty.shape;
        let is_large = shape[2] >= 4 * ROWS && shape::count(&shape[..3]) >= 1 << 15;
        let is_full = |side: &Operand| side.strides[2] != 0 && side.strides[3] != 0;
        let has_room = self.row_bytes() <= MOST_ROW_BYTES / 2
            && !self.operands[self.sides()].iter().any(is_full);
        1 + usize::from(!self.is_gradient && is_large && has_room)
    }

    /// Whether Hopper's warpgroups multiply, and its copy engine loads the tiles.
    pub fn is_by_warpgroups(&self, is_aligned: bool) -> bool {
        let fills_tiles = |Operand { ty, strides }: &Operand| {
            ty.shape[3].next_multiple_of(16) == ROWS
                && (0..3).all(|axis| ty.shape[axis] == 1 || strides[axis] > 0)
        };
        self.architecture == HOPPER
            && is_aligned
            && self.operands[0].ty.dtype.is_half()
            && self.operands[..3 + usize::from(self.is_gradient)].iter().all(fills_tiles)
    }

    /// The dynamic shared memory of a block: with warpgroups, the tiles that last through its products.
    pub fn shared_bytes(&self, is_aligned: bool) -> usize {
        let tiles = if self.is_gradient { 2 } else { self.bands() };
        let tile_bytes = ROWS * ROWS * self.operands[0].ty.dtype.size();
        if self.is_by_warpgroups(is_aligned) { tiles * tile_bytes } else { 0 }
    }

    pub fn source(&self, is_aligned: bool) -> String {
        let [depth, value_depth] = [0, 2].map(|at| self.operands[at].ty.shape[3]);
        let step = if self.row_bytes() <= MOST_ROW_BYTES / 2 { 64 } else { 32 };
        let (bands, sides, is_gradient) =
            (self.bands(), self.sides().len().max(1), self.is_gradient);
        let by_warpgroups = self.is_by_warpgroups(is_aligned);
        let (files, target) =
            if by_warpgroups { (BY_WARPGROUPS, nvrtc::FOR_HOPPER) } else { (BY_WARPS, "") };
        let resident = if by_warpgroups { 3 } else { 2 };
        let source = format!(
            "{target}#define IS_GRADIENT {is_gradient}
constexpr int WARPS = {WARPS}, RESIDENT_BLOCKS = {resident};
constexpr bool IS_ALIGNED = {is_aligned};
constexpr int DEPTH = {depth}, VALUE_DEPTH = {value_depth}, BANDS = {bands}, STEP = {step}, SIDES = {sides};
{COMMON}{files}{}{}",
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
        let mut prefetches = String::new();
        for (side, position) in self.sides().enumerate() {
            let Operand { ty, strides } = &self.operands[position];
            let (element, varies) = (type_name(ty.dtype), strides[2] != 0);
            if varies && strides[3] == 1 {
                let _ = writeln!(prefetches, "cells.prefetch<{element}>(sides[{side}]);");
            }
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
                Prim::Cast => {
                    map_source::cast(id, dtype, node.inputs[0], graph[node.inputs[0]].ty.dtype)
                }
                Prim::Number(number) => map_source::definition(
                    id,
                    dtype,
                    &map_source::constant(dtype, number.resolve(&[])),
                ),
                _ => map_source::definition(id, dtype, &format!("widen(in{}.lane[lane])", input())),
            };
            text.push('\n');
        }
        let [logit, factor, slope] = [0, 1, 2].map(|result| graph.outputs[result]);
        format!(
            "INLINE void prefetch_sides(const Strided* sides, Cells cells) {{\n{prefetches}}}
INLINE ScoredPair score(const Strided* sides, Cells cells, Vector<float, 2> in0) {{
{text}pair.lane[lane] = {{t{logit}, t{factor}, t{slope}}};\n}}\nreturn pair;\n}}\n"
        )
    }
}
