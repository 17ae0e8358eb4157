//! Launches the convolutions of 8-bit integers, with their requantising epilogue.

use backend::geometry::Geometry;
use backend::{Epilogue, Kernel, Launch, Role, Task};
use base::{DType, Result};
use ir::Conv;
use once_cell::sync::OnceCell;

use super::module::{Function, Grid, type_name};
use super::nvrtc::{AMPERE, kernels};
use super::{Cuda, embedded};

const PLAIN: &str = kernels!("window.cuh", "requantize.cuh", "integer_conv.cu");
const TILED: &str =
    kernels!("window.cuh", "requantize.cuh", "shared_memory.cuh", "integer_tiles.cu");
/// Tensor cores are given this many channels at a time.
pub const CHANNELS: usize = 16;
/// The pixels of a block on tensor cores, and the filters of a warp.
const TILE: [usize; 2] = [128, 64];

/// Whether tensor cores take the convolution, once its channels are a multiple of [`CHANNELS`].
pub fn can_tile(cuda: &Cuda, conv: &Conv) -> bool {
    cuda.gpu.architecture >= AMPERE && conv.groups == 1
}

/// The dtypes are those of the data, the residual and the result. On tensor cores, `across` is how many
/// warps lie side by side along the filters.
pub fn source(
    dtypes: [DType; 3], epilogue: Epilogue, extent: usize, across: Option<usize>,
) -> String {
    let (Epilogue { start, requantize, residual, .. }, [_, added, result]) =
        (epilogue, dtypes.map(type_name));
    let file = across.map_or(PLAIN.into(), |it| format!("constexpr int ACROSS = {it};\n{TILED}"));
    let source = format!(
        "typedef {added} Residual;\ntypedef {result} Result;
constexpr bool HAS_START = {start}, REQUANTIZES = {requantize}, HAS_RESIDUAL = {residual};\n{file}"
    );
    embedded::specialize(&source, dtypes[0], extent, 1)
}

pub struct Convolution {
    cuda: &'static Cuda,
    task: Task,
    /// The function on tensor cores, with its grid.
    tiled: Option<(Function, Grid)>,
    /// For other convolutions, and for operands that are not aligned.
    plain: OnceCell<Function>,
}

impl Convolution {
    pub fn new(cuda: &'static Cuda, task: &Task, conv: &Conv) -> Result<Self> {
        let mut kernel = Self { cuda, task: task.clone(), tiled: None, plain: OnceCell::new() };
        let (g, _) = Geometry::of_convolution(task);
        if can_tile(cuda, conv) && g.input_channels.is_multiple_of(CHANNELS) {
            let across = if g.output_channels > TILE[1] { 2 } else { 1 };
            let blocks =
                g.pixels().div_ceil(TILE[0]) * g.output_channels.div_ceil(across * TILE[1]);
            let grid = Grid { blocks: [blocks, 1], threads: [128 * across, 1] };
            kernel.tiled = Some((kernel.function(Some(across))?, grid));
        } else {
            kernel.plain.get_or_try_init(|| kernel.function(None))?;
        }
        Ok(kernel)
    }

    fn function(&self, across: Option<usize>) -> Result<Function> {
        let Task { inputs, epilogue, output, .. } = &self.task;
        let residual =
            epilogue.position(Role::Residual).map_or(DType::I8, |at| inputs[at].ty.dtype);
        let (g, _) = Geometry::of_convolution(&self.task);
        // A window may start far outside the data.
        let reach = (0..3).map(|axis| g.input[axis].saturating_add(2 * g.pad[axis]));
        let padded = reach.fold(g.batch * g.input_channels, usize::saturating_mul);
        let extent = [inputs[1].ty.count(), output.count()]
            .into_iter()
            .chain(embedded::geometry_words(&g))
            .fold(padded, usize::max);
        let dtypes = [inputs[0].ty.dtype, residual, output.dtype];
        self.cuda.function(&source(dtypes, *epilogue, extent, across), c"integer_conv")
    }
}

impl Kernel for Convolution {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (g, groups) = Geometry::of_convolution(&self.task);
        let operand = |role| self.task.epilogue.position(role).map_or(0, |at| launch.inputs[at]);
        let epilogue =
            [Role::Start, Role::Scale, Role::Bias, Role::Limits, Role::Residual].map(operand);
        let (factors, output) = (&launch.inputs[..2], launch.outputs[0]);
        let arguments =
            |last| [factors, &epilogue, &[output], &embedded::geometry_words(&g), &[last]].concat();
        let are_aligned = |numbers: &[usize]| numbers.iter().all(|it| it.is_multiple_of(16));
        // SAFETY: these are the kernels' arguments.
        unsafe {
            if let Some((function, grid)) = self.tiled.as_ref().filter(|_| are_aligned(factors)) {
                let in_vectors = are_aligned(&[g.output_channels, output, operand(Role::Residual)]);
                return function.launch(*grid, bytemuck::cast_slice(&arguments(in_vectors.into())));
            }
            let plain = self.plain.get_or_try_init(|| self.function(None))?;
            plain.launch_over(self.task.output.count(), &arguments(groups))
        }
    }

    fn is_repeatable(&self) -> bool {
        true
    }
}
