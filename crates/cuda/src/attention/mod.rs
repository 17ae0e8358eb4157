//! Launches the kernels of `kernels/attention.cu`.

mod layout;

use std::ops::Range;

use backend::{Kernel, Launch, Operand};
use base::{Result, Type, shape};
use engine::Address;
pub use layout::Layout;
use layout::{MOST_ROW_BYTES, ROWS, WARPS};
use once_cell::sync::OnceCell;

use super::Cuda;
use super::module::{Function, Grid};
use super::nvrtc::AMPERE;
use super::product::tuning;
use super::tensor_map::{Array, TensorMap};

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
        let is_aligned = layout.is_aligned(&addresses);
        let strided = |position: usize| {
            let strides = layout.operands[position].strides.iter().map(|&step| step as u64);
            [addresses[position] as u64].into_iter().chain(strides)
        };
        let of = |positions: Range<usize>| positions.flat_map(strided).collect::<Vec<_>>();
        let walked = |positions: [usize; 2]| -> Result<Vec<u64>> {
            if !layout.is_by_warpgroups(is_aligned) {
                return Ok(positions.into_iter().flat_map(strided).collect());
            }
            let [array, other] = positions.map(|at| in_tiles(&layout.operands[at], addresses[at]));
            Ok([array?, other?].concat())
        };
        let [batch, heads, queries] = [0, 1, 2].map(|axis| layout.operands[0].ty.shape[axis]);
        let (keys, sides) = (layout.operands[1].ty.shape[2], layout.sides());
        // C++ has no empty arrays, so without sides the queries fill that place.
        let listed = if sides.is_empty() { 0..1 } else { sides.clone() };
        let shared =
            [[heads, queries, keys].map(|it| it as u64).into(), of(0..3), of(listed)].concat();
        let [first, second, third] = [0, 1, 2].map(|output| strided(sides.end + output).collect());
        let kernels = match layout.is_gradient {
            true => vec![
                (queries, [1, 2], vec![of(3..4), of(4..sides.start), first]),
                (keys, [0, 3], vec![of(4..sides.start), second, third]),
            ],
            false => vec![(queries, [1, 2], vec![first, second, third])],
        };
        self.functions(is_aligned)?.iter().zip(kernels).try_for_each(
            |(function, (rows, tiled, own))| {
                let blocks = batch * heads * rows.div_ceil(ROWS * layout.bands());
                let mut shape = Grid { blocks: [blocks, 1], threads: [32 * WARPS, 1] }.shape()?;
                shape.shared_bytes = layout.shared_bytes(is_aligned) as u32;
                // SAFETY: these are the kernel's arguments, with a block for each band of each matrix.
                unsafe {
                    function
                        .launch_with(shape, &[&walked(tiled)?, &shared, &own[0], &own[1], &own[2]])
                }
            },
        )
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn launches(&self) -> usize {
        1 + usize::from(self.layout.is_gradient)
    }
}

fn in_tiles(Operand { ty, strides }: &Operand, address: Address) -> Result<TensorMap> {
    // The stride of an axis with one position may be anything here, but not there.
    let stride = |axis: usize| if ty.shape[axis] == 1 { ROWS } else { strides[axis] as usize };
    let (sizes, strides) = ([3, 2, 1, 0].map(|axis| ty.shape[axis]), [3, 2, 1, 0].map(stride));
    Array { address, dtype: ty.dtype, sizes, strides }.in_boxes([ROWS, ROWS, 1, 1])
}
