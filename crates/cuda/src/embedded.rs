//! The primitives whose kernels are written out in `kernels/`.

use std::borrow::Cow;
use std::ffi::CStr;

use backend::geometry::Geometry;
use backend::{Kernel, Launch, Task};
use base::{DType, Result, bail, shape};
use engine::fault::Fault;
use ir::print::joined;
use ir::{Accumulator, Composite, Pool, Prim, RegionPool};
use once_cell::sync::OnceCell;

use super::module::{Function, Grid, THREADS, index_type, type_name};
use super::nvrtc::kernels;
use super::{Cuda, capture};
use crate::lower::OrderedScatter;
use crate::unfolding::{self, Unfold};

const CHECK: &str = kernels!("check.cu");
const INDEXING: &str = kernels!("indexing.cu");
const POOL: &str = kernels!("window.cuh", "pool.cu");
const REGIONS: &str = kernels!("regions.cu");
pub const RESAMPLE: &str = kernels!("resample.cu");
pub const SAMPLE: &str = kernels!("sample.cu");
const CONV: &str = kernels!("window.cuh", "conv.cu");
const UNFOLD: &str = kernels!("unfold.cu");
const MATMUL: &str = kernels!("matmul.cu");
pub const DELAY: &str = kernels!("delay.cu");
pub const LINALG: &str = kernels!("linalg.cu");
pub const GREEDY: &str = kernels!("greedy.cu");
pub const SCAN: &str = kernels!("prefix.cuh", "scan.cu");
pub const SORT: &str = kernels!("sort.cuh", "sort.cu");
pub const RADIX_SORT: &str = kernels!("prefix.cuh", "sort.cuh", "radix_sort.cu");
pub const WIDEN: &str = kernels!("widen.cu");
#[cfg(test)]
pub const FILES: [&str; 13] = [
    CHECK, INDEXING, REGIONS, CONV, UNFOLD, MATMUL, DELAY, LINALG, GREEDY, SCAN, SORT, RADIX_SORT,
    WIDEN,
];

/// The updates that a thread of a crowded scatter takes. `kernels/indexing.cu` has room for a quarter of a block's.
const CROWD: usize = 16;

/// A file with the definitions that it is written in terms of.
pub fn specialize(file: &str, dtype: DType, extent: usize, lanes: usize) -> String {
    let (element, register, index) =
        (type_name(dtype), type_name(dtype.widened()), index_type(extent));
    format!(
        "typedef {element} E;\ntypedef {register} T;\ntypedef {index} I;\n#define LANES {lanes}\n{file}"
    )
}

/// Which kernel computes a task. Its arguments are the operands' addresses, then `constants`.
struct Recipe {
    file: Cow<'static, str>,
    name: &'static CStr,
    /// The number of work items, of which a thread takes `lanes`.
    items: usize,
    lanes: usize,
    constants: Vec<usize>,
}

pub struct Embedded {
    cuda: &'static Cuda,
    prim: Prim,
    recipe: Recipe,
    dtype: DType,
    extent: usize,
    /// The size of the first output, if the kernel adds to it.
    zeroed_bytes: Option<usize>,
    /// With one lane, for operands that are not aligned, and with all of them.
    functions: [OnceCell<Function>; 2],
}

impl Embedded {
    /// A product's epilogue is left to the caller.
    pub fn new(cuda: &'static Cuda, task: &Task) -> Result<Self> {
        Self::following(cuda, task, recipe(task)?)
    }

    /// For a convolution or its input's gradient, the kernel that computes again the results that are NaN.
    pub fn repairing(cuda: &'static Cuda, task: &Task) -> Result<Self> {
        let name =
            if let Prim::Conv(..) = task.prim { c"repair_conv" } else { c"repair_conv_input_grad" };
        let lanes = 16 / task.output.dtype.size();
        let lanes = if task.output.count().is_multiple_of(lanes) { lanes } else { 1 };
        Self::following(cuda, task, Recipe { name, lanes, ..recipe(task)? })
    }

    fn following(cuda: &'static Cuda, task: &Task, recipe: Recipe) -> Result<Self> {
        let dtype = if matches!(
            task.prim,
            Prim::Pool(..) | Prim::PoolRegions(_) | Prim::Conv(..) | Prim::Composite(_)
        ) {
            task.inputs[0].ty.dtype
        } else {
            task.output.dtype
        };
        let reach = task
            .inputs
            .iter()
            .map(|input| input.ty.count().max(input.extent() / input.ty.dtype.size()));
        // A window's stride and padding may far exceed the arrays, and kernels add a few of them.
        let constants = recipe.constants.iter().map(|constant| constant.saturating_mul(4));
        let extent = reach.chain(constants).fold(task.output.count(), usize::max);
        let adds = matches!(&task.prim, Prim::Composite(it) if **it == Composite::SampleGrad);
        let kernel = Self {
            zeroed_bytes: adds.then(|| task.output.bytes()),
            cuda,
            prim: task.prim.clone(),
            recipe,
            dtype,
            extent,
            functions: Default::default(),
        };
        kernel.function(kernel.recipe.lanes)?;
        Ok(kernel)
    }

    fn function(&self, lanes: usize) -> Result<&Function> {
        let source = || specialize(&self.recipe.file, self.dtype, self.extent, lanes);
        self.functions[usize::from(lanes > 1)]
            .get_or_try_init(|| self.cuda.function(&source(), self.recipe.name))
    }
}

impl Kernel for Embedded {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let has_epilogue = matches!(self.prim, Prim::Matmul | Prim::Conv(..));
        let inputs = if has_epilogue { &launch.inputs[..2] } else { launch.inputs };
        let addresses = || inputs.iter().chain(launch.outputs);
        let lanes = if addresses().all(|address| address.is_multiple_of(16)) {
            self.recipe.lanes
        } else {
            1
        };
        let mut words: Vec<_> =
            addresses().chain(&self.recipe.constants).map(|&word| word as u64).collect();
        let mut grid = Grid::covering(self.recipe.items / lanes);
        let flag = matches!(self.prim, Prim::Check(_)).then(|| self.cuda.gpu.flag()).transpose()?;
        if let Some(flag) = &flag {
            words.push(flag.address() as u64);
            grid.threads = [1, 1];
        }
        if let Some(bytes) = self.zeroed_bytes {
            // SAFETY: the output is that long, and its elements are whole words.
            unsafe { capture::stream(self.cuda.gpu).fill(launch.outputs[0], 0, bytes / 4)? };
        }
        // SAFETY: `recipe` lists the arguments that each kernel declares.
        unsafe { self.function(lanes)?.launch(grid, &words)? };
        if let (Some(flag), Prim::Check(error)) = (flag, &self.prim) {
            let probe = move || Some(flag.read()).filter(|&word| word != 0).map(|word| word != 1);
            launch.queued.push(Fault::queued(Box::new(probe), error.clone()));
        }
        Ok(())
    }

    fn is_repeatable(&self) -> bool {
        !matches!(self.prim, Prim::Check(_))
    }
}

pub fn geometry_words(g: &Geometry) -> Vec<usize> {
    let channels = [g.input_channels, g.output_channels];
    [&[g.batch][..], &g.input, &g.output, &channels, &g.kernel, &g.stride, &g.pad, &g.dilate]
        .concat()
}

/// Whether a scatter has so many updates for so few elements that each block should total its own first.
fn is_crowded(Task { inputs, output, .. }: &Task) -> bool {
    output.count() <= CROWD * THREADS / 4 && inputs[1].ty.count() >= 4 * CROWD * output.count()
}

pub fn pooling(g: &Geometry) -> String {
    let [kernel, stride, dilate] = [g.kernel, g.stride, g.dilate].map(|sizes| joined(sizes, ", "));
    format!(
        "struct Window {{
static constexpr I KERNEL_SIZE[] = {{{kernel}}}, STRIDE[] = {{{stride}}}, DILATE[] = {{{dilate}}};\n}};\n{POOL}"
    )
}

fn recipe(task: &Task) -> Result<Recipe> {
    let (output, shape) = (&task.output.shape[..], |input: usize| &task.inputs[input].ty.shape[..]);
    let plain = |file: &'static str, name, constants| Recipe {
        file: file.into(),
        name,
        items: task.output.count(),
        lanes: 1,
        constants,
    };
    let conv = |name| {
        let (geometry, groups) = Geometry::of_convolution(task);
        plain(CONV, name, [geometry_words(&geometry), vec![groups]].concat())
    };
    let lanes_for = |length: usize| {
        let widest = if task.inputs[0].ty.dtype.size() < 4 { 8 } else { 4 };
        if length.is_multiple_of(widest) { widest } else { 1 }
    };
    let scatter = |name| Recipe {
        items: shape::count(shape(1)),
        ..plain(INDEXING, name, [output, shape(0)].concat())
    };
    // Where an index stands for a whole row, a thread takes several of its elements.
    let in_rows = |index: &[usize], recipe| match index[2] {
        1 => Recipe { lanes: lanes_for(output[2]), ..recipe },
        _ => recipe,
    };
    Ok(match &task.prim {
        Prim::Check(_) => plain(CHECK, c"check", Vec::new()),
        Prim::Gather => {
            in_rows(shape(1), plain(INDEXING, c"gather", [shape(0), shape(1)].concat()))
        }
        Prim::Scatter { add: true } if is_crowded(task) => {
            Recipe { items: shape::count(shape(1)) / CROWD, ..scatter(c"scatter_add_crowded") }
        }
        Prim::Scatter { add: true } => scatter(c"scatter_add"),
        Prim::Scatter { add: false } => in_rows(shape(0), scatter(c"scatter_set")),
        Prim::Lowered(operation) => match operation.get() {
            Some(OrderedScatter { add: true }) => scatter(c"scatter_add_in_order"),
            Some(OrderedScatter { add: false }) => scatter(c"scatter_set_in_order"),
            None => match operation.get::<Unfold>() {
                Some(unfold) => Recipe {
                    items: task.output.count() / unfolding::RUN,
                    lanes: 16 / task.output.dtype.size(),
                    ..plain(UNFOLD, c"unfold", unfold.arguments(shape(0), output))
                },
                None => bail!("internal error: {} reached the CUDA backend", task.prim),
            },
        },
        Prim::SumSegments => Recipe {
            lanes: lanes_for(output[1]),
            ..plain(INDEXING, c"sum_segments", [shape(0), shape(1), &output[..1]].concat())
        },
        Prim::Resample => Recipe {
            lanes: lanes_for(output[2]),
            ..plain(RESAMPLE, c"resample", [shape(0), &output[1..]].concat())
        },
        Prim::Composite(it) if matches!(**it, Composite::ResampleGrad { .. }) => {
            plain(RESAMPLE, c"resample_grad", [output, &shape(0)[1..]].concat())
        }
        Prim::Composite(it) if **it == Composite::Search => {
            plain(INDEXING, c"search", [shape(0), &output[1..]].concat())
        }
        Prim::Composite(it) if matches!(**it, Composite::Sample | Composite::SampleGrad) => {
            let name = if **it == Composite::Sample { c"sample" } else { c"sample_grad" };
            let sizes = [shape(0), &[shape::count(&shape(1)[1..])]].concat();
            Recipe { items: shape::count(shape(1)), ..plain(SAMPLE, name, sizes) }
        }
        Prim::Pool(pool, window) => {
            let positions = task.inputs.get(1).map_or(&task.output, |maxima| &maxima.ty).dtype;
            let name = match (pool, positions) {
                (Pool::Max, _) => c"pool_max",
                (Pool::Sum, _) => c"pool_sum",
                (Pool::Spread, _) => c"pool_spread",
                (Pool::ArgMax, DType::I32) => c"pool_arg_max_int32",
                (Pool::ArgMax, _) => c"pool_arg_max_int64",
                (Pool::Route, DType::I32) => c"pool_route_int32",
                (Pool::Route, _) => c"pool_route_int64",
            };
            let geometry = match pool {
                Pool::Spread | Pool::Route => Geometry::new(window, output, shape(0)),
                _ => Geometry::new(window, shape(0), output),
            };
            let lanes = lanes_for(geometry.input_channels);
            Recipe {
                lanes,
                file: pooling(&geometry).into(),
                ..plain(POOL, name, geometry_words(&geometry))
            }
        }
        Prim::PoolRegions(pool) => {
            let name = if *pool == RegionPool::Sum { c"region_sum" } else { c"region_arg_max" };
            plain(REGIONS, name, [shape(0), &output[..1]].concat())
        }
        Prim::Conv(_, Accumulator::Same) => conv(c"conv"),
        Prim::ConvInputGrad(_) => conv(c"conv_input_grad"),
        Prim::ConvFilterGrad(_) => conv(c"conv_filter_grad"),
        Prim::Matmul => {
            let strides = task.inputs[..2]
                .iter()
                .flat_map(|factor| &factor.strides)
                .map(|&stride| stride as usize);
            plain(
                MATMUL,
                c"matmul",
                shape(0).iter().copied().chain([shape(1)[2]]).chain(strides).collect(),
            )
        }
        other => bail!("internal error: {other} reached the CUDA backend"),
    })
}
