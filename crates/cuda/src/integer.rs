//! Launches the convolutions of 8-bit integers, with their requantising epilogue.

use backend::geometry::Geometry;
use backend::{Epilogue, Kernel, Launch, Role, Task};
use base::{DType, ErrorKind, Result};
use ir::Conv;
use once_cell::sync::OnceCell;

use super::hopper::{self, Division, Factors};
use super::map_pattern::Share;
use super::module::{Function, Grid, type_name};
use super::nvrtc::{AMPERE, kernels};
use super::{Cuda, embedded};

const PLAIN: &str = kernels!("window.cuh", "requantize.cuh", "integer_conv.cu");
const TILED: &str =
    kernels!("window.cuh", "requantize.cuh", "shared_memory.cuh", "integer_tiles.cu");
const FINISHER: &str = kernels!("requantize.cuh", "requantize_tiles.cuh");
const NAME: &std::ffi::CStr = c"integer_conv";
const ON_HOPPER: Share = Share { parts: 8, lanes: hopper::MOST_LANES };
/// Tensor cores are given this many channels at a time.
pub const CHANNELS: usize = 16;
/// The pixels of a block on tensor cores, and the filters of a warp.
const TILE: [usize; 2] = [128, 64];

/// Whether tensor cores take the convolution, once its channels are a multiple of [`CHANNELS`].
pub fn can_tile(cuda: &Cuda, conv: &Conv) -> bool {
    cuda.gpu.architecture >= AMPERE && conv.groups == 1
}

/// The files, after the definitions that `requantize.cuh` needs.
fn with_epilogue(Task { inputs, epilogue, output, .. }: &Task, files: &str) -> String {
    let Epilogue { start, requantize, residual, .. } = epilogue;
    let added = epilogue.position(Role::Residual).map_or(DType::I8, |at| inputs[at].ty.dtype);
    let [added, result] = [added, output.dtype].map(type_name);
    format!(
        "typedef {added} Residual;\ntypedef {result} Result;
constexpr bool HAS_START = {start}, REQUANTIZES = {requantize}, HAS_RESIDUAL = {residual};\n{files}"
    )
}

fn extent(task: &Task) -> usize {
    let (g, _) = Geometry::of_convolution(task);
    // A window may start far outside the data.
    let reach = (0..3).map(|axis| g.input[axis].saturating_add(2 * g.pad[axis]));
    let padded = reach.fold(g.batch * g.input_channels, usize::saturating_mul);
    let counts = [task.inputs[1].ty.count(), task.output.count()];
    counts.into_iter().chain(embedded::geometry_words(&g)).fold(padded, usize::max)
}

/// On tensor cores, `across` is how many warps lie side by side along the filters.
pub fn source(task: &Task, across: Option<usize>) -> String {
    let file = across.map_or(PLAIN.into(), |it| format!("constexpr int ACROSS = {it};\n{TILED}"));
    embedded::specialize(&with_epilogue(task, &file), task.inputs[0].ty.dtype, extent(task), 1)
}

/// With its source. `None` if Hopper's kernel cannot compute the task.
pub fn on_hopper(task: &Task, multiprocessors: usize) -> Option<(Division, String)> {
    let factors = Factors::of(task)?;
    let division = Division::new(factors, multiprocessors, ON_HOPPER, false);
    let source = division.source(&with_epilogue(task, FINISHER), extent(task));
    Some((division, source))
}

pub struct Convolution {
    cuda: &'static Cuda,
    task: Task,
    /// The kernels' arguments that give the window and the sizes.
    geometry: Vec<usize>,
    fast: Option<Fast>,
    /// For other convolutions, and for operands that are not aligned.
    plain: OnceCell<Function>,
}

/// A kernel on tensor cores.
enum Fast {
    Hopper(Box<hopper::Product>),
    Tiled(Function, Grid),
}

impl Convolution {
    pub fn new(cuda: &'static Cuda, task: &Task, conv: &Conv) -> Result<Self> {
        let (g, _) = Geometry::of_convolution(task);
        let on_hopper = (cuda.is_hopper() && hopper::setting() != Some(false))
            .then(|| on_hopper(task, cuda.gpu.multiprocessors));
        let compile =
            |(division, source): (_, String)| hopper::Product::new(cuda, division, &source);
        let on_hopper = match on_hopper.flatten().map(compile).transpose() {
            Err(error) if error.kind() == ErrorKind::Compiler => None,
            product => product?,
        };
        let fast = if let Some(product) = on_hopper {
            Some(Fast::Hopper(product.into()))
        } else if can_tile(cuda, conv) && g.input_channels.is_multiple_of(CHANNELS) {
            let across = if g.output_channels > TILE[1] { 2 } else { 1 };
            let blocks =
                g.pixels().div_ceil(TILE[0]) * g.output_channels.div_ceil(across * TILE[1]);
            let grid = Grid { blocks: [blocks, 1], threads: [128 * across, 1] };
            Some(Fast::Tiled(cuda.function(&source(task, Some(across)), NAME)?, grid))
        } else {
            None
        };
        let (task, geometry) = (task.clone(), embedded::geometry_words(&g));
        let kernel = Self { cuda, task, geometry, fast, plain: OnceCell::new() };
        if kernel.fast.is_none() {
            kernel.plain()?;
        }
        Ok(kernel)
    }

    fn plain(&self) -> Result<&Function> {
        self.plain.get_or_try_init(|| self.cuda.function(&source(&self.task, None), NAME))
    }
}

impl Kernel for Convolution {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let Task { inputs, epilogue, output: ty, .. } = &self.task;
        let operand = |role| epilogue.position(role).map_or(0, |at| launch.inputs[at]);
        let roles = [Role::Start, Role::Scale, Role::Bias, Role::Limits, Role::Residual];
        let epilogue = [&roles.map(operand), launch.outputs].concat();
        let (factors, filters) = (&launch.inputs[..2], inputs[1].ty.shape[0]);
        let arguments = |last| [factors, &epilogue, &self.geometry, &[last]].concat();
        let are_aligned = |numbers: &[usize]| numbers.iter().all(|it| it.is_multiple_of(16));
        // SAFETY: these are the kernels' arguments.
        unsafe {
            match self.fast.as_ref().filter(|_| are_aligned(factors)) {
                Some(Fast::Hopper(product)) if are_aligned(&epilogue) => product
                    .launch(launch, bytemuck::cast_slice(&[&epilogue[..], &[filters]].concat())),
                Some(Fast::Tiled(function, grid)) => {
                    let in_vectors = are_aligned(&epilogue) && are_aligned(&[filters]);
                    function.launch(*grid, bytemuck::cast_slice(&arguments(in_vectors.into())))
                }
                _ => {
                    let (_, groups) = Geometry::of_convolution(&self.task);
                    self.plain()?.launch_over(ty.count(), &arguments(groups))
                }
            }
        }
    }

    fn is_repeatable(&self) -> bool {
        true
    }
}
