//! Launches `kernels/thin_matmul.cu`. A product as small as a recurrent layer's step is over sooner than
//! the host can queue it through cuBLASLt.

use backend::{Epilogue, Operand, Role, Task};
use base::{DType, Result};
use engine::Address;
use ir::Prim;

use super::algorithm::{Algorithm, Specialist};
use super::module::{Function, Grid, THREADS};
use super::nvrtc::kernels;
use super::{Cuda, embedded};

/// The side of a block's tile of the result.
const SIDE: usize = 8;
const LANES: usize = 4;
const WARP: usize = 32;
const MOST_ROWS: usize = 32;
/// A shorter sum costs less than combining its parts, and a longer one may be left to too few blocks.
const DEPTHS: std::ops::RangeInclusive<usize> = 32..=2048;
/// With more multiply-adds for each multiprocessor, cuBLASLt's larger tiles are faster.
const MOST_WORK: usize = 1 << 16;

struct Thin {
    function: Function,
    grid: Grid,
    epilogue: Epilogue,
    /// The kernel's arguments after the addresses.
    sizes: [usize; 5],
}

/// `None` unless the task is one small float32 product of few rows, whose factors can be read in vectors.
/// With half types, cuBLASLt's tensor cores are faster.
pub fn specialist(cuda: &Cuda, task: &Task) -> Result<Option<Specialist>> {
    let (Prim::Matmul, [a, b, ..]) = (&task.prim, &task.inputs[..]) else { return Ok(None) };
    let (dtype, [stack, rows, depth], columns) =
        (task.output.dtype, [0, 1, 2].map(|axis| a.ty.shape[axis]), b.ty.shape[2]);
    let is_transposed = b.strides[1] == 1;
    let a_stride = if rows == 1 { 0 } else { a.strides[1] as usize };
    let b_stride = b.strides[if is_transposed { 2 } else { 1 }] as usize;
    let suits = dtype == DType::F32
        && stack == 1
        && rows <= MOST_ROWS
        && DEPTHS.contains(&depth)
        && (rows.next_multiple_of(SIDE) * depth).saturating_mul(columns)
            <= MOST_WORK * cuda.gpu.multiprocessors
        && a.strides[2] == 1
        && columns.is_multiple_of(SIDE)
        && [depth, a_stride, b_stride].iter().all(|it| it.is_multiple_of(LANES));
    if !suits {
        return Ok(None);
    }
    let extent = [a, b].map(Operand::extent).into_iter().fold(task.output.count(), usize::max);
    let function = cuda.function(&source(extent, is_transposed), c"thin_matmul")?.overlapping();
    let threads = (depth / LANES).next_multiple_of(WARP).min(THREADS);
    let grid = Grid { blocks: [columns / SIDE, rows.div_ceil(SIDE)], threads: [threads, 1] };
    let sizes = [rows, depth, columns, a_stride, b_stride];
    let algorithm = Thin { function, grid, epilogue: task.epilogue, sizes };
    Ok(Some(Specialist::new(algorithm, LANES * dtype.size(), true)))
}

pub fn source(extent: usize, is_transposed: bool) -> String {
    let file =
        format!("constexpr bool IS_TRANSPOSED = {is_transposed};\n{}", kernels!("thin_matmul.cu"));
    embedded::specialize(&file, DType::F32, extent, LANES)
}

impl Algorithm for Thin {
    unsafe fn run(&self, inputs: &[Address], output: Address, _: Address) -> Result<()> {
        let addend = |role| self.epilogue.position(role).map_or(0, |input| inputs[input]);
        let addresses = [inputs[0], inputs[1], output, addend(Role::Bias), addend(Role::Residual)];
        // SAFETY: these are the kernel's arguments.
        unsafe { self.function.launch(self.grid, bytemuck::cast_slice(&[addresses, self.sizes])) }
    }
}
