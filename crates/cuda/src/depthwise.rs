//! Launches `kernels/depthwise.cu`. cuDNN's good engines for such a convolution and its gradients are
//! compiled for each shape, and leave out the epilogue.

use backend::geometry::Geometry;
use backend::{Epilogue, Role, Task};
use base::{DType, Result};
use engine::Address;
use ir::Prim;

use super::algorithm::{Algorithm, Specialist};
use super::module::{Function, Grid, THREADS};
use super::nvrtc::kernels;
use super::{Cuda, embedded};

/// The pixels along a row that one thread takes at a time.
const STRIP: usize = 4;
/// A thread keeps its weights in registers, so they may take only this many bytes.
const WEIGHT_BYTES: usize = 400;
/// The kernels unroll loops whose lengths grow with the stride and the dilation.
const LONGEST_STRIDE: usize = 8;
const LONGEST_DILATION: usize = 64;
/// The threads of a block that read adjacent memory in the filter's gradient. The others share a sum.
const SIDE_BY_SIDE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Forward,
    InputGrad,
    FilterGrad,
}

struct Depthwise {
    function: Function,
    grid: Grid,
    /// The kernel's `Layer`.
    layer: [usize; 9],
    ending: Ending,
}

enum Ending {
    Epilogue(Epilogue),
    /// A second kernel adds up the gradient of the filter that each row of blocks has left in the workspace.
    Sum {
        function: Function,
        weights: usize,
        workspace_bytes: usize,
    },
}

impl Pass {
    fn strip(self, g: &Geometry) -> usize {
        if self == Self::InputGrad { STRIP.next_multiple_of(g.stride[2]) } else { STRIP }
    }
}

/// The pass, and the channels that a thread takes, if the kernels can compute the task.
fn classify(task: &Task) -> Option<(Pass, Geometry, usize)> {
    let pass = match task.prim {
        Prim::Conv(..) => Pass::Forward,
        Prim::ConvInputGrad(_) => Pass::InputGrad,
        Prim::ConvFilterGrad(_) => Pass::FilterGrad,
        _ => return None,
    };
    let ((g, groups), dtype) = (Geometry::of_convolution(task), task.output.dtype);
    let suits = dtype.is_float()
        && groups > 1
        && [g.input_channels, g.output_channels] == [groups; 2]
        && [g.input[0], g.output[0], g.kernel[0], g.pad[0] + 1] == [1; 4]
        && g.stride[1].max(g.stride[2]) <= LONGEST_STRIDE
        && g.dilate[1].max(g.dilate[2]) <= LONGEST_DILATION;
    let fits = |&lanes: &usize| {
        groups.is_multiple_of(lanes) && lanes * g.taps() * dtype.widened().size() <= WEIGHT_BYTES
    };
    [4, 2, 1].into_iter().find(fits).filter(|_| suits).map(|lanes| (pass, g, lanes))
}

/// `None` unless the task convolves each channel on its own, with a small window of one or two axes.
pub fn specialist(cuda: &Cuda, task: &Task) -> Result<Option<Specialist>> {
    let Some((pass, g, lanes)) = classify(task) else { return Ok(None) };
    let (dtype, vectors, strip) = (task.output.dtype, g.input_channels / lanes, pass.strip(&g));
    let (height, strips) = match pass {
        Pass::InputGrad => (g.input[1], (g.pad[2] % strip + g.input[2]).div_ceil(strip)),
        _ => (g.output[1], g.output[2].div_ceil(strip)),
    };
    // Padding may far exceed the arrays.
    let counts = task.inputs.iter().map(|input| input.ty.count()).chain([task.output.count()]);
    let extent = counts.fold((g.pad[1] + g.pad[2]).saturating_mul(4), usize::max);
    let source = source(pass, &g, dtype, extent, lanes);
    let (function, all_strips) = (cuda.function(&source, c"depthwise")?, g.batch * height * strips);
    let (mut grid, mut ending) =
        (Grid::covering(all_strips * vectors), Ending::Epilogue(task.epilogue));
    if pass == Pass::FilterGrad {
        grid = side_by_side(vectors);
        let resident = function.resident_blocks()? * cuda.gpu.multiprocessors;
        grid.blocks[1] = (resident / grid.blocks[0]).clamp(1, all_strips.div_ceil(grid.threads[1]));
        let (function, weights) = (cuda.function(&source, c"sum_partials")?, task.output.count());
        let workspace_bytes = grid.blocks[1] * weights * dtype.widened().size();
        ending = Ending::Sum { function, weights, workspace_bytes };
    }
    let ([_, rows, columns], [_, out_rows, out_columns]) = (g.input, g.output);
    let layer =
        [g.batch, vectors, strips, rows, columns, out_rows, out_columns, g.pad[1], g.pad[2]];
    let algorithm = Depthwise { function, grid, layer, ending };
    Ok(Some(Specialist::new(algorithm, lanes * dtype.size(), pass != Pass::FilterGrad)))
}

fn side_by_side(items: usize) -> Grid {
    Grid {
        blocks: [items.div_ceil(SIDE_BY_SIDE), 1],
        threads: [SIDE_BY_SIDE, THREADS / SIDE_BY_SIDE],
    }
}

/// It depends on the window, but not on the sizes of the images.
pub fn source(pass: Pass, g: &Geometry, dtype: DType, extent: usize, lanes: usize) -> String {
    let name = ["FORWARD", "INPUT_GRAD", "FILTER_GRAD"][pass as usize];
    let ([_, rows, columns], [_, row_stride, stride], [_, row_dilate, dilate]) =
        (g.kernel, g.stride, g.dilate);
    let (strip, files) = (pass.strip(g), kernels!("depthwise.cuh", "depthwise.cu"));
    let file = format!(
        "#define {name}
constexpr int STRIP = {strip}, ROWS = {rows}, COLUMNS = {columns};
constexpr int STRIDE = {stride}, DILATE = {dilate}, ROW_STRIDE = {row_stride}, ROW_DILATE = {row_dilate};
{files}"
    );
    embedded::specialize(&file, dtype, extent, lanes)
}

impl Algorithm for Depthwise {
    fn workspace_bytes(&self) -> usize {
        if let Ending::Sum { workspace_bytes, .. } = self.ending { workspace_bytes } else { 0 }
    }

    unsafe fn run(&self, inputs: &[Address], output: Address, workspace: Address) -> Result<()> {
        // SAFETY: each call lists its kernel's arguments.
        unsafe {
            let launch = |result: Address, epilogue: &[usize]| {
                let words = [&[inputs[0], inputs[1], result], &self.layer[..], epilogue].concat();
                self.function.launch(self.grid, bytemuck::cast_slice(&words))
            };
            match &self.ending {
                Ending::Epilogue(epilogue) => {
                    let addend = |role| epilogue.position(role).map_or(0, |input| inputs[input]);
                    let [low, high] = epilogue.bounds().map(|bound| bound.to_bits() as usize);
                    launch(output, &[addend(Role::Bias), addend(Role::Residual), low, high])
                }
                Ending::Sum { function, weights, .. } => {
                    launch(workspace, &[])?;
                    let words = [workspace, output, *weights, self.grid.blocks[1]];
                    function.launch(side_by_side(*weights), bytemuck::cast_slice(&words))
                }
            }
        }
    }
}
